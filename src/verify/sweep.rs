//! Finds a fact for each member that needs one, in one pass over a record.
//!
//! The search lays the whole record out again for each fact, which would be quadratic for a register
//! map with reserved bits in every word. What the sweep finds is one hypothesis among the others,
//! and the engine still has to confirm it.

use super::hidden_fact::{HiddenFact, UnnamedBitField, overlaps_data};
use super::trial::{Revision, Trial};
use super::unnamed_bitfields::{BitGap, unit_bytes};
use crate::abi::{self, Cursor, Layout, Layouts, round_up};
use crate::model::{Declaration, Field, Record};

/// Returns the facts that place the members. The sweep stops at the first member that no fact about
/// that member alone can place.
pub fn sweep(trial: &Trial, record: &Record, plain: &Revision) -> Vec<HiddenFact> {
    let declaration = &plain.inferred.declaration;
    let probe = Declaration { fields: Vec::new(), ..declaration.clone() };
    let mut sweep = Sweep { trial, record, probe, cursor: Cursor::at_byte(0), facts: Vec::new() };
    if !declaration.is_union {
        sweep.run(&declaration.fields, &plain.layout);
    }
    sweep.facts
}

struct Sweep<'a> {
    trial: &'a Trial<'a>,
    record: &'a Record,
    /// The record's attributes without its fields, for asking the engine about a few at a time.
    probe: Declaration,
    cursor: Cursor,
    facts: Vec<HiddenFact>,
}

impl<'a> Sweep<'a> {
    fn run(&mut self, fields: &[Field], plain: &Layout) -> Option<()> {
        self.cursor = Cursor::at_byte(plain.members_start);
        if self.trial.verified.target.is_msvc() {
            // MSVC moves the members to make room for hidden pointers, and the first member shows
            // how far.
            let (unmoved, _) = self.after(&fields[..1])?;
            let moved_by = plain.fields[0].bit_offset.saturating_sub(unmoved) / 8;
            self.cursor = Cursor::at_byte(plain.members_start + moved_by);
        }
        let (next_data, mut previous) = (self.next_data(), None);
        for &(mut field) in fields {
            let Some(member) = field.member() else {
                (_, self.cursor) = self.after(&[field])?;
                continue;
            };
            let actual = self.record.observed.member_bits[member];
            if let Some(class) = self.class_of(&field) {
                let is_overlapped = next_data[member] < actual + class.size * 8
                    || (class.is_empty && actual < self.cursor.end());
                let keeps_its_data =
                    class.is_empty || !overlaps_data(class, actual, next_data[member]);
                if is_overlapped && keeps_its_data && !field.no_unique_address {
                    self.facts.push(HiddenFact::NoUniqueAddress(member));
                    field.no_unique_address = true;
                }
                if field.no_unique_address && class.is_empty {
                    continue;
                }
            }
            self.place(member, field, previous)?;
            previous = unit_bytes(&field);
        }
        Some(())
    }

    /// The layout of a member that could be `[[no_unique_address]]`.
    fn class_of(&self, field: &Field) -> Option<&'a Layout> {
        if self.probe.dialect.is_cpp() {
            self.trial.layout(field.ty.single_record()?)
        } else {
            None
        }
    }

    /// For each member, the offset of the next one that holds data, or else the record's end.
    fn next_data(&self) -> Vec<u64> {
        let Record { declaration, observed, .. } = self.record;
        let (mut next, mut offsets) = (observed.size * 8, observed.member_bits.clone());
        for (field, offset) in declaration.fields.iter().zip(&mut offsets).rev() {
            let own = std::mem::replace(offset, next);
            if !self.class_of(field).is_some_and(|class| class.is_empty) {
                next = own;
            }
        }
        offsets
    }

    /// Moves the cursor past a member, with the cheapest fact that puts it where the binary has it.
    fn place(&mut self, member: usize, field: Field, previous: Option<u32>) -> Option<()> {
        let actual = self.record.observed.member_bits[member];
        let (predicted, cursor) = self.after(&[field])?;
        if predicted == actual {
            self.cursor = cursor;
            return Some(());
        }
        let mut choices = self.choices(member, field, previous, predicted);
        choices.sort_by_key(|(fact, _)| fact.cost(self.record));
        let (fact, cursor) = choices.into_iter().find_map(|(fact, fields)| {
            let (offset, cursor) = self.after(&fields)?;
            (offset == actual).then_some((fact, cursor))
        })?;
        self.facts.push(fact);
        self.cursor = cursor;
        Some(())
    }

    /// Facts that may move a member from `predicted`, each with the fields that it would stand for.
    fn choices(
        &self,
        member: usize,
        field: Field,
        previous: Option<u32>,
        predicted: u64,
    ) -> Vec<(HiddenFact, Vec<Field>)> {
        let (observed, target) = (&self.record.observed, self.trial.verified.target);
        let (actual, mut choices) = (observed.member_bits[member], Vec::new());
        if actual < predicted && !target.is_msvc() {
            choices
                .push((HiddenFact::MemberPacked(member), vec![Field { is_packed: true, ..field }]));
        }
        let mut aligns = (1..=16).map(|power| 1u32 << power);
        if let Some(align) =
            aligns.find(|&align| round_up(predicted, u64::from(align) * 8) == actual)
            && field.bit_width.is_none()
            && observed.size.is_multiple_of(align.into())
        {
            let aligned = Field { align: Some(align), ..field };
            choices.push((HiddenFact::MemberAligned(member, align), vec![aligned]));
        }
        let gap = BitGap {
            start: self.cursor.next,
            previous,
            next: unit_bytes(&field),
            has_units: target.has_unit_bit_fields_in(&self.probe),
            unit_end: self.cursor.end(),
        };
        for run in gap.fillings(actual) {
            let fields = run.iter().map(UnnamedBitField::field).chain([field]).collect();
            choices.push((HiddenFact::UnnamedBits { before: member, fields: run }, fields));
        }
        choices
    }

    /// The offset of the last of `fields` if they came next, and the cursor after it.
    fn after(&mut self, fields: &[Field]) -> Option<(u64, Cursor)> {
        self.probe.fields = fields.to_vec();
        let footprints =
            abi::footprints(&self.probe, self.trial.verified.target, self.trial).ok()?;
        let (mut offset, mut cursor) = (0, self.cursor);
        for footprint in footprints {
            (offset, _) = cursor.place(footprint);
        }
        Some((offset, cursor))
    }
}
