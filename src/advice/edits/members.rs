//! Proposes edits to members that keep every value: narrower enums, flags as bits, and the like.

use super::edit::Edit;
use crate::abi::Layouts;
use crate::advice::advisor::Advisor;
use crate::advice::hazards::is_uapi;
use crate::model::{
    Element, EnumId, Enumeration, Extent, Field, Language, Naming, Program, Record, RecordId,
    RecordKind, Type, names,
};
use crate::schema::Origin;

/// An edit, and the most bytes that it frees.
type Proposed = Option<(Edit, u64)>;

/// How much code an edit to `record` disturbs. Edits that disturb as much are offered as one kind.
pub fn disturbance(edit: &Edit, record: &Record) -> u8 {
    match *edit {
        Edit::ReorderHeld { .. } => 1,
        Edit::BitField { member, .. } if record.members[member].enumeration().is_none() => 2,
        Edit::SplitOptional { .. } => 3,
        _ => 0,
    }
}

impl Advisor<'_> {
    pub fn users_of_enum(&self, enumeration: EnumId) -> &[RecordId] {
        &self.overview.enum_users[enumeration.0 as usize]
    }

    /// The edit that gives a member's enum a smaller underlying type, if there is one.
    pub fn narrower_enum(&self, id: RecordId, member: usize) -> Option<Edit> {
        let (edit, _) = self.member_edit(id, member)?;
        matches!(edit, Edit::NarrowEnum { .. }).then_some(edit)
    }

    /// The edits for the members from `first` on, with the least disturbing first, and the most
    /// bytes that they free together.
    pub(super) fn member_edits(&self, id: RecordId, first: usize) -> (Vec<Edit>, u64) {
        let (record, mut edits, mut freed) = (self.analysis.record(id), Vec::new(), 0u64);
        for (edit, bytes) in (first..record.members.len()).filter_map(|at| self.member_edit(id, at))
        {
            let is_shared = matches!(edit, Edit::NarrowEnum { .. } | Edit::ReorderHeld { .. });
            if !(is_shared && edits.contains(&edit)) {
                edits.push(edit);
            }
            freed = freed.saturating_add(bytes);
        }
        edits.sort_by_key(|edit| disturbance(edit, record));
        (edits, freed)
    }

    fn member_edit(&self, id: RecordId, position: usize) -> Proposed {
        let (record, verified) = (self.analysis.record(id), self.verified());
        let (member, field) =
            (&record.members[position], &verified.declaration(id).fields[position]);
        if field.ty.is_atomic || member.is_volatile || member.name.is_empty() {
            return None;
        }
        if let Some(held) = field.ty.element.record() {
            return self.split_optional(position, field).or_else(|| self.reorder_held(held, field));
        }
        let is_c = matches!(record.language(), Language::C | Language::Cpp);
        if !is_c || field.align.or(field.ty.align).is_some() {
            return None;
        }
        if let Some(enumeration) = member.enumeration() {
            return self.narrow_enum(position, field, enumeration);
        }
        // In an instance of a template, the `bool` may be what a parameter stands for.
        let is_argument =
            record.name.split(['<', '>', ',', ' ']).skip(1).any(|word| word == "bool");
        let edit = Edit::BitField { member: position, width: 1 };
        (member.is_bool && could_be_bits(field) && !is_argument).then_some((edit, 1))
    }

    fn narrow_enum(&self, member: usize, field: &Field, id: EnumId) -> Proposed {
        let (verified, enumeration) = (self.verified(), self.verified().program.enumeration(id));
        let (width, size) = (bits_needed(enumeration)?, enumeration.size);
        let bytes = width.div_ceil(8).next_power_of_two();
        if bytes >= size || !matches!(field.ty.element, Element::Scalar(_)) {
            return None;
        }
        if self.may_narrow(id) {
            let saved = u64::from(size - bytes).saturating_mul(field.ty.extent.count());
            return Some((Edit::NarrowEnum { enumeration: id, bytes }, saved));
        }
        // A bit-field of a signed enum needs room for a sign that no value has.
        let is_signed = enumeration.is_signed || verified.target.is_msvc();
        let width = width + u32::from(is_signed && !has_negative(enumeration));
        could_be_bits(field).then_some((Edit::BitField { member, width }, size.into()))
    }

    /// False if the enum is the system's, or if narrowing it would change a public or kept type.
    fn may_narrow(&self, id: EnumId) -> bool {
        let enumeration = self.verified().program.enumeration(id);
        let is_fixed = |&user: &RecordId| {
            // The instance of a library's template is made from the user's enum, whatever its size.
            let is_library_template = self.analysis.origin(user) == Origin::System
                && self.analysis.record(user).name.contains('<');
            self.kept.contains(&user) || (self.exposure(user).is_some() && !is_library_template)
        };
        let is_theirs = enumeration.name.starts_with("std::")
            || enumeration
                .source
                .as_ref()
                .is_some_and(|source| is_uapi(source) || self.analysis.ownership.is_theirs(source));
        !is_theirs && !self.users_of_enum(id).iter().any(is_fixed)
    }

    /// An optional is recognised by its name, which is a heuristic.
    fn split_optional(&self, member: usize, field: &Field) -> Proposed {
        let (program, optional) = (&self.verified().program, field.ty.single_record()?);
        let is_optional = self.analysis.origin(optional) == Origin::System
            && names::identifier(&program[optional].name) == "optional";
        if !is_optional || field.align.is_some() {
            return None;
        }
        let bytes = u64::from(self.verified().layout(optional)?.align) - 1;
        Some((Edit::SplitOptional { member, value: value_in(program, optional)? }, bytes))
    }

    fn reorder_held(&self, held: RecordId, field: &Field) -> Proposed {
        let is_own = self.analysis.origin(held) == Origin::User
            && self.analysis.record(held).naming == Naming::Named;
        if !is_own || field.no_unique_address {
            return None;
        }
        let (_, size) = self.smaller(held)?;
        let bytes = (self.verified().size(held) - size).saturating_mul(field.ty.extent.count());
        let is_safe = self.dangers_of_advice(held).is_empty() && !self.risks_false_sharing(held);
        is_safe.then_some((Edit::ReorderHeld { held }, bytes))
    }
}

fn could_be_bits(field: &Field) -> bool {
    field.bit_width.is_none() && field.ty.extent == Extent::Single
}

pub fn has_negative(enumeration: &Enumeration) -> bool {
    enumeration.enumerators.iter().any(|enumerator| enumerator.value < 0)
}

/// None for an enum with fewer than two values, which is usually an integer under a name of its own.
fn bits_needed(enumeration: &Enumeration) -> Option<u32> {
    let magnitudes = enumeration.enumerators.iter().map(|one| one.value.max(!one.value));
    let bits =
        i128::BITS - magnitudes.max()?.leading_zeros() + u32::from(has_negative(enumeration));
    (enumeration.enumerators.len() > 1).then_some(bits.max(1))
}

/// Every library keeps an optional's value as the last alternative of a union at its start.
fn value_in(program: &Program, optional: RecordId) -> Option<Type> {
    let first_part = |&id: &RecordId| {
        let mut parts = program[id].declaration.dependencies();
        parts.find(|&part| program[part].declaration.elements().next().is_some())
    };
    let mut nested = std::iter::successors(Some(optional), first_part);
    let union = nested.find(|&id| program[id].kind == RecordKind::Union)?;
    Some(program[union].declaration.fields.last()?.ty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Enumerator;

    #[test]
    fn an_enum_needs_the_bits_of_its_widest_value() {
        let needed = |values: &[i128]| {
            let enumerator = |&value| Enumerator { name: String::new(), value };
            let enumerators = values.iter().map(enumerator).collect();
            bits_needed(&Enumeration { enumerators, ..Enumeration::default() })
        };
        let ranges = [[0, 1], [0, 255], [0, 256], [-128, 127], [-129, 0], [-1, 128]];
        assert_eq!(ranges.map(|range| needed(&range).unwrap()), [1, 8, 9, 8, 9, 9]);
        assert_eq!(needed(&[0]), None);
    }
}
