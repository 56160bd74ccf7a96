//! Measures and places the data members.

use super::builder::{Builder, capped};
use crate::abi::cursor::{Cursor, FieldNeeds, Footprint};
use crate::abi::layout::{
    EmptyCarrier, LayoutError, Layouts, PartRole, Placement, round_up, within_limit,
};
use crate::abi::measured::Measured;
use crate::abi::rule::Rule;
use crate::abi::target::Target;
use crate::model::{Declaration, Extent, Field};

pub(in crate::abi) fn measure(
    field: &Field,
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<FieldNeeds, LayoutError> {
    let measured = Measured::new(&field.ty, &declaration.dialect, target, known)?;
    let class = if field.ty.is_atomic { None } else { measured.class };
    let of_class = class.filter(|class| class.has_own_align).map(|class| class.align);
    let of_type = field.ty.align.or(of_class).unwrap_or(0);
    let inherited = class.map_or(0, |class| class.required_align);
    let required = field.align.unwrap_or(0).max(of_type).max(inherited);
    let packed = if field.is_packed { 1 } else { capped(measured.align, declaration, target) };
    let align = packed.max(required);

    let (unit, align_bits) = (measured.size * 8, u64::from(align) * 8);
    let footprint = match field.bit_width.map(u64::from) {
        None => Footprint::Whole { size: unit, align: align_bits },
        Some(0) => Footprint::UnitBreak { align: align_bits },
        Some(width) => Footprint::UnitBits { width: width.min(unit), unit, align: align_bits },
    };
    let rule = match align.cmp(&measured.align) {
        _ if declaration.is_union => Rule::UnionMember,
        std::cmp::Ordering::Less => Rule::Packing,
        std::cmp::Ordering::Greater => Rule::RequestedAlignment,
        std::cmp::Ordering::Equal if field.ty.extent == Extent::Flexible => Rule::FlexibleArray,
        std::cmp::Ordering::Equal => Rule::NaturalAlignment,
    };
    let is_bit_field = field.bit_width.is_some();
    Ok(FieldNeeds {
        footprint,
        record_align: if is_bit_field && declaration.is_union { 1 } else { align },
        required_align: if is_bit_field { 0 } else { required },
        rule,
    })
}

impl<L: Layouts> Builder<'_, L> {
    pub fn place_members(&mut self, forced_end: Option<u64>) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        self.layout.members_start = self.layout.size;
        self.layout.has_fields = !declaration.fields.is_empty();
        let mut cursor = Cursor::at_byte(self.layout.size);
        // Past the cursor only where an empty member is.
        let mut end = cursor.end();
        for field in &declaration.fields {
            let needs = measure(field, declaration, self.target, self.known)?;
            let is_break = matches!(needs.footprint, Footprint::UnitBreak { .. });
            let counts = cursor.has_open_unit() || !is_break;
            if declaration.is_union {
                cursor = Cursor::at_byte(0);
                if is_break && counts {
                    let (dialect, target) = (&declaration.dialect, self.target);
                    end = end.max(Measured::new(&field.ty, dialect, target, self.known)?.size * 8);
                }
            } else if field.bit_width.is_some() && end > cursor.end() && counts {
                cursor = Cursor::at_byte(end / 8);
            }
            let placement = self.place_member(field, &needs, &mut cursor)?;
            if counts && placement.rule != Rule::BitFieldJoinsUnit {
                self.layout.align = self.layout.align.max(needs.record_align);
            }
            self.layout.required_align = self.layout.required_align.max(needs.required_align);
            self.layout.is_empty &= is_break || placement.rule == Rule::EmptyMember;
            self.layout.fields.push(placement);
            end = end.max(cursor.end());
            if placement.rule == Rule::EmptyMember {
                end = end.max(placement.bit_offset + needs.footprint.payload());
            }
            within_limit(end / 8)?;
        }
        self.layout.members_end_bit = forced_end.unwrap_or(end);
        self.layout.size = self.layout.members_end_bit.div_ceil(8);
        Ok(())
    }

    fn place_member(
        &mut self,
        field: &Field,
        needs: &FieldNeeds,
        cursor: &mut Cursor,
    ) -> Result<Placement, LayoutError> {
        let (align, mut rule) = (needs.align(), needs.rule);
        if !field.ty.is_atomic && field.ty.element.record().is_some() {
            let (id, class) = self.known.of(field.ty.element)?;
            self.layout.ends_with_zero_size = class.ends_with_zero_size;
            if self.tracks_empties {
                let vanishes =
                    field.is_potentially_overlapping() && class.is_empty && !class.has_fields;
                let data_end = round_up(cursor.end() / 8, align.into());
                let start = if vanishes { 0 } else { data_end };
                let count = field.ty.extent.count();
                let mut carrier =
                    EmptyCarrier { class: id, offset: start, count, role: PartRole::Member };
                carrier.offset = self.first_free(carrier, data_end, align)?;
                self.empties.add(carrier, field.no_unique_address);
                if vanishes {
                    *cursor = Cursor::at_byte(cursor.end() / 8);
                    return Ok(Placement::at_byte(carrier.offset, align, Rule::EmptyMember));
                }
                *cursor = Cursor::at_byte(carrier.offset);
                if carrier.offset != start {
                    rule = Rule::DistinctAddress;
                }
            }
        }
        let (bit_offset, bit_field_rule) = cursor.place(needs.footprint);
        Ok(Placement { bit_offset, align, rule: bit_field_rule.unwrap_or(rule) })
    }

    /// The first offset from the carrier's own at which its empty classes meet none of their type.
    /// In a class with bases, a clash at offset 0 skips all the data so far.
    fn first_free(
        &self,
        mut carrier: EmptyCarrier,
        data_end: u64,
        align: u32,
    ) -> Result<u64, LayoutError> {
        while self.empties.clashes(&carrier)? {
            let skips_data =
                carrier.offset == 0 && data_end > 0 && !self.declaration.bases.is_empty();
            carrier.offset = if skips_data { data_end } else { carrier.offset + u64::from(align) };
        }
        Ok(carrier.offset)
    }
}
