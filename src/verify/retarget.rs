//! Carries verified declarations to another target.

use std::sync::Arc;

use super::{InferredDeclaration, Outcome, Verified};
use crate::abi::{self, Target};
use crate::model::Language;

/// The same declarations on another target. What the rules do not explain gets no layout.
pub fn retargeted(read: &Verified, target: &'static Target) -> Verified {
    let mut moved = Verified {
        program: Arc::clone(&read.program),
        target,
        users: Arc::clone(&read.users),
        outcomes: Vec::new(),
        readings: Vec::new(),
        layouts: Vec::new(),
    };
    for id in read.program.ids() {
        let declaration = abi::retarget(read.declaration(id), read.target, target);
        let is_predictable =
            read.predictive_layout(id).is_some() && declaration.dialect.language != Language::Rust;
        let layout =
            is_predictable.then(|| abi::lay_out(&declaration, target, &moved).ok()).flatten();
        moved.outcomes.push(if layout.is_some() {
            Outcome::Explained
        } else {
            Outcome::Unpredicted
        });
        moved.readings.push(Some(
            InferredDeclaration::moved(read.readings[id.index()].as_deref(), declaration).into(),
        ));
        moved.layouts.push(layout);
    }
    moved
}
