//! Lays out a type whose member has no definition, where the offsets show the room that it takes.
//!
//! The member stands as an array that reaches the next member. The type's verdict stays
//! "incomplete", but its other members can be reordered, and it can be declared.

use std::sync::Arc;

use super::difference::first_difference;
use super::inferred::InferredDeclaration;
use super::verified::{Outcome, Verified};
use crate::abi;
use crate::model::{Declaration, Element, Extent, Field, Record, ScalarKind, Type};

impl Verified {
    /// Gives a layout to each incomplete record that the rules reproduce with its stand-ins.
    pub(super) fn add_stand_ins(&mut self) {
        let program = Arc::clone(&self.program);
        for id in program.ids() {
            if self.outcome(id) != Outcome::Incomplete {
                continue;
            }
            let Some(declaration) = self.with_stand_ins(&program[id]) else { continue };
            let layout = abi::lay_out(&declaration, self.target, self).ok();
            let is_true =
                |layout: &_| first_difference(&program[id], &declaration, layout).is_none();
            if let Some(layout) = layout.filter(is_true) {
                self.layouts[id.index()] = Some(layout);
                self.inferred[id.index()] = Some(Box::new(InferredDeclaration::plain(declaration)));
            }
        }
    }

    fn with_stand_ins(&self, record: &Record) -> Option<Declaration> {
        let (read, observed) = (&record.declaration, &record.observed);
        let is_known = |held| self.predictive_layout(held).is_some();
        let has_plain_bases =
            read.bases.iter().all(|base| !base.is_virtual && base.class.record().is_some());
        if read.is_union
            || observed.is_regrouped
            || !has_plain_bases
            || !read.dependencies().all(is_known)
        {
            return None;
        }
        let mut declaration = read.clone();
        for (member, field) in declaration.fields.iter_mut().enumerate() {
            if field.ty.element != Element::Unknown {
                continue;
            }
            let start = observed.member_bits[member];
            let end = observed.member_bits.get(member + 1).copied().unwrap_or(observed.size * 8);
            if end <= start || (start | end) % 8 != 0 || field.bit_width.is_some() {
                return None;
            }
            // Its alignment divides its offset, its room and its owner's size. The strictest that
            // fits is the safe guess, up to that of a pointer.
            let bytes = (end - start) / 8;
            let limits = (start / 8) | bytes | observed.size | u64::from(self.target.pointer);
            let unit = 1 << limits.trailing_zeros();
            let extent = Extent::Array(bytes / u64::from(unit));
            *field =
                Field { ty: Type { extent, ..Type::scalar(ScalarKind::Fixed, unit) }, ..*field };
        }
        Some(declaration)
    }
}
