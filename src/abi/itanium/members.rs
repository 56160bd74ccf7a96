//! Places the data members, after the non-virtual bases.

use super::builder::Builder;
use crate::abi::cursor::{Cursor, FieldNeeds, Footprint};
use crate::abi::layout::{
    EmptyCarrier, LayoutError, Layouts, PartRole, Placement, round_up, within_limit,
};
use crate::abi::rule::Rule;
use crate::abi::sysv;
use crate::model::{Field, RecordId};

impl<L: Layouts> Builder<'_, L> {
    pub fn place_members(&mut self, forced_end: Option<u64>) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        let size_of_bases = self.layout.size;
        self.layout.members_start = self.layout.dsize;
        self.layout.fields.reserve_exact(declaration.fields.len());
        let mut cursor = Cursor::at_byte(self.layout.dsize);
        let mut end = cursor.end();
        for field in &declaration.fields {
            let needs = self.needs(field, &cursor)?;
            let had_open_unit = cursor.has_open_unit() && !(declaration.is_union && self.is_gcc());
            if declaration.is_union {
                cursor = Cursor::at_byte(0);
            }
            let placement = self.place_member(field, &needs, &mut cursor)?;
            if had_open_unit || !matches!(needs.footprint, Footprint::UnitBreak { .. }) {
                self.layout.align = self.layout.align.max(needs.record_align);
            }
            let promoted =
                sysv::promoted_align(field, placement.bit_offset, declaration, self.target);
            self.layout.align = self.layout.align.max(promoted.unwrap_or(1));
            // With a forced end, any member may be the last.
            self.ends_with_nothing = forced_end.is_none() && needs.footprint.payload() == 0;
            self.layout.fields.push(placement);
            end = end.max(self.end_after(&cursor, needs.footprint));
            within_limit(end / 8)?;
        }
        if forced_end.is_some() {
            (self.layout.size, self.least_size) = (size_of_bases, 0);
        } else if self.is_gcc() {
            self.unit_rest = cursor.room_in_unit(cursor.open_unit());
            // gcc fills the unit out only if its bit-field is the very last member.
            if self.unit_rest > 0
                && declaration.fields.last().is_some_and(|last| last.bit_width.is_none())
                && !declaration.is_union
            {
                end = round_up(cursor.next, 8);
            }
        }
        self.layout.members_end_bit = forced_end.unwrap_or(end);
        self.layout.dsize = self.layout.members_end_bit.div_ceil(8);
        self.layout.size = self.layout.size.max(self.layout.dsize);
        Ok(())
    }

    /// What the field needs under System V, with gcc's own exceptions.
    fn needs(&mut self, field: &Field, cursor: &Cursor) -> Result<FieldNeeds, LayoutError> {
        let mut needs = sysv::measure(field, self.declaration, self.target, self.known)?;
        let class = self.class_of(field);
        let is_heeded = field.align.is_some_and(|align| align >= needs.record_align);
        self.layout.is_user_aligned |= is_heeded
            || field.ty.align.is_some()
            || class.is_some_and(|class| class.is_user_aligned);
        let may_overlap = field.is_potentially_overlapping();
        match (&mut needs.footprint, class) {
            _ if self.declaration.is_union => {}
            // clang closes a unit from its last used bit, which tells only in a packed one.
            (&mut Footprint::UnitBreak { align }, _)
                if !self.is_gcc() && align == cursor.open_unit() =>
            {
                needs.footprint = Footprint::Break { align };
            }
            _ if !self.is_gcc() => {}
            // A unit follows another of its size with no gap.
            (Footprint::UnitBits { unit, align, .. }, _) if *unit == cursor.open_unit() => {
                *align = 8
            }
            // An empty member is placed like a base, whatever its own attributes or any packing say.
            (Footprint::Whole { align, .. }, Some(class)) if may_overlap && class.is_empty => {
                *align = u64::from(class.align) * 8;
                let of_class = if class.is_user_aligned { class.align } else { 1 };
                needs.record_align = field.align.unwrap_or(1).max(of_class);
            }
            _ => {}
        }
        Ok(needs)
    }

    fn end_after(&self, cursor: &Cursor, footprint: Footprint) -> u64 {
        let is_gcc = self.is_gcc();
        match footprint {
            // In a union, gcc takes only the bytes that a Microsoft bit-field uses.
            Footprint::UnitBits { width, .. } if self.declaration.is_union && is_gcc => {
                round_up(width, 8)
            }
            Footprint::UnitBreak { .. } if self.declaration.is_union && !is_gcc => 8,
            _ => cursor.end(),
        }
    }

    fn place_member(
        &mut self,
        field: &Field,
        needs: &FieldNeeds,
        cursor: &mut Cursor,
    ) -> Result<Placement, LayoutError> {
        if let (Some(id), None) = (field.ty.element.record(), field.bit_width) {
            return self.place_class_member(id, field, needs, cursor);
        }
        self.layout.is_empty &= field.bit_width == Some(0);
        let (bit_offset, rule) = cursor.place(needs.footprint);
        let rule = match rule {
            Some(rule) if needs.rule != Rule::BitFieldTooWide => rule,
            _ => needs.rule,
        };
        Ok(Placement { bit_offset, align: needs.align(), rule })
    }

    /// A member of class type moves on where an empty class in it would meet another of its type.
    fn place_class_member(
        &mut self,
        id: RecordId,
        field: &Field,
        needs: &FieldNeeds,
        cursor: &mut Cursor,
    ) -> Result<Placement, LayoutError> {
        let (class, align, is_gcc) = (self.class(id)?, needs.align(), self.is_gcc());
        let carrier = EmptyCarrier {
            class: id,
            offset: 0,
            count: field.ty.extent.count(),
            role: PartRole::Member,
        };
        let may_overlap = field.is_potentially_overlapping();
        let vanishes = may_overlap && class.is_empty;
        self.layout.is_empty &= vanishes;
        let (offset, rule) = if self.declaration.is_union {
            (0, needs.rule)
        } else if !vanishes {
            let start = cursor.end() / 8;
            let offset = self.first_free(&[carrier], start, align, class.align)?;
            let has_moved = offset != round_up(start, align.into());
            (offset, if has_moved { Rule::DistinctAddress } else { needs.rule })
        } else if self.clashes_at(&[carrier], 0)? {
            // gcc lets an empty member start in a byte that bit-fields have only begun.
            let from = if is_gcc { cursor.next } else { cursor.end() };
            let step = class.align.max(field.align.unwrap_or(1));
            let start = round_up(from / 8, align.into());
            (self.first_free(&[carrier], start, align, step)?, Rule::DistinctAddress)
        } else {
            (0, Rule::EmptyMember)
        };
        self.empties.add(EmptyCarrier { offset, ..carrier }, vanishes || (may_overlap && !is_gcc));
        if vanishes {
            self.layout.size = self.layout.size.max(offset + class.size);
            if !is_gcc {
                *cursor = Cursor::at_byte(cursor.end() / 8);
            }
        } else {
            *cursor = Cursor::at_byte(offset);
            cursor.place(needs.footprint);
            if may_overlap && !is_gcc {
                self.least_size = self.least_size.max(offset + class.size);
            }
        }
        Ok(Placement::at_byte(offset, align, rule))
    }
}
