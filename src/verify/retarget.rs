//! Carries verified declarations to another target.

use std::sync::{Arc, Mutex};

use super::inferred::InferredDeclaration;
use super::verified::{Outcome, Verified};
use crate::abi::{self, Target};
use crate::model::{Language, ScalarKind, Stored, Type};

/// The same declarations on another target. What the rules do not explain gets no layout.
pub fn retargeted(read: &Verified, target: &'static Target) -> Verified {
    let mut moved = Verified {
        program: Arc::clone(&read.program),
        target,
        users: Arc::clone(&read.users),
        outcomes: Vec::new(),
        inferred: Stored::default(),
        layouts: Stored::default(),
        vtable_checks: Vec::new(),
        wide_records: Mutex::default(),
    };
    for id in read.program.ids() {
        let enumeration = |member: usize| {
            Some(read.program.enumeration(read.program[id].members[member].enumeration()?))
        };
        let mut declaration = abi::retarget(read.declaration(id), read.target, target, enumeration);
        // Windows has a `time_t` of 64 bits, though its `long` has 32.
        let is_windows = target.is_msvc() || target.long < target.pointer;
        for &(member, _) in read.program[id]
            .library_typedefs
            .iter()
            .filter(|(_, name)| is_windows && *name == "time_t")
        {
            if let Some(field) =
                declaration.field_of(member as usize).filter(|_| target != read.target)
            {
                declaration.fields[field].ty.element = Type::scalar(ScalarKind::Fixed, 8).element;
            }
        }
        let is_predictable = read.outcome(id) == Outcome::Explained
            && declaration.dialect.language != Language::Rust;
        let layout =
            if is_predictable { abi::lay_out(&declaration, target, &moved).ok() } else { None };
        moved.outcomes.push(if layout.is_some() {
            Outcome::Explained
        } else {
            Outcome::Unpredicted
        });
        let mut inferred = InferredDeclaration::plain(declaration);
        if let Some(InferredDeclaration { own, pinned, .. }) = read.inferred(id) {
            (inferred.own, inferred.pinned) = (own.clone(), pinned.clone());
        }
        moved.inferred.push(Some(Box::new(inferred)));
        moved.layouts.push(layout);
    }
    moved
}
