//! Draws a hidden fact that a type could have, whether or not any difference points at it.

use super::dice::Dice;
use super::hidden_fact::{HiddenFact, UnnamedBitField};
use super::trial::Trial;
use super::unnamed_bitfields::bytes_between;
use crate::abi::Layouts;
use crate::model::{RecordId, VtordispMode};

/// None where the kind of fact that was drawn does not apply to the type.
pub fn guess(dice: &mut Dice, trial: &Trial, id: RecordId) -> Option<HiddenFact> {
    let (record, layout) = (trial.record(id), trial.layout(id)?);
    let (declaration, is_msvc) = (&record.declaration, trial.verified.target.is_msvc());
    let member = dice.below(record.members.len().max(1));
    let (field, is_cpp) = (declaration.fields.get(member), declaration.dialect.is_cpp());
    let (pack, align) = (1 << dice.below(5), 2 << dice.below(6));
    // On x86, MSVC may leave the size of a class with virtual bases unrounded.
    let suits_size = record.observed.size.is_multiple_of(align.into())
        || record.observed.is_regrouped
        || (is_msvc && !layout.virtual_bases.is_empty());
    let is_from_virtual_base = |recorded: u32| {
        pack < recorded && layout.virtual_bases.iter().any(|base| base.placement.align >= recorded)
    };
    Some(match dice.below(12) {
        0 if is_cpp && is_msvc => HiddenFact::EmptyBases,
        0 if is_cpp && layout.is_pod => HiddenFact::NonPod,
        0 => trial.facts_for_pod(id)?.into_iter().find(|(about, _)| *about == id)?.1,
        1 if is_cpp && keeps_its_data(trial, id, member)? => HiddenFact::NoUniqueAddress(member),
        2 if is_msvc && !layout.virtual_bases.is_empty() => HiddenFact::Vtordisp(*dice.pick(&[
            VtordispMode::Default,
            VtordispMode::Never,
            VtordispMode::Always,
        ])?),
        2 if !is_msvc => HiddenFact::Packed,
        3 if !is_msvc && field.is_some() => HiddenFact::MemberPacked(member),
        4 | 5 => HiddenFact::Pack(pack),
        6 if declaration.align.is_some_and(is_from_virtual_base) => HiddenFact::WeakerAlignas(pack),
        6 if suits_size => HiddenFact::Aligned(record.observed.align.unwrap_or(align)),
        7 if suits_size && !declaration.dialect.records_alignment && field?.bit_width.is_none() => {
            HiddenFact::MemberAligned(member, align)
        }
        8 => HiddenFact::UnnamedBits { before: member, fields: vec![one_bit_field(dice)] },
        9 => {
            let fields = (0..=dice.below(2)).map(|_| one_bit_field(dice)).collect();
            HiddenFact::UnnamedBits { before: record.members.len(), fields }
        }
        10 | 11 => {
            // These take some of the tail from a derived class, and raise no alignment.
            let longest = 4 << dice.below(3);
            let fields = bytes_between(0, 8 + 8 * dice.below(longest) as u64).collect();
            HiddenFact::UnnamedBits { before: record.members.len(), fields }
        }
        _ => return None,
    })
}

/// Whether the next member starts after this one's data. gcc 12 can let it start too soon, and
/// since that corrupts the data, it stays a mismatch. None if the member is no class.
fn keeps_its_data(trial: &Trial, id: RecordId, member: usize) -> Option<bool> {
    let (fields, starts) =
        (&trial.record(id).declaration.fields, &trial.record(id).observed.member_bits);
    let held = trial.layout(fields.get(member)?.ty.single_record()?)?;
    let data = starts[member] + 1..starts[member] + held.members_end_bit;
    let is_scalar = fields.get(member + 1).is_some_and(|next| next.ty.element.record().is_none());
    Some(!(is_scalar && starts.get(member + 1).is_some_and(|next| data.contains(next))))
}

fn one_bit_field(dice: &mut Dice) -> UnnamedBitField {
    let type_bytes = 1 << dice.below(4);
    let width = [0, 1, 1 + dice.below(8 * type_bytes as usize)][dice.below(3)];
    UnnamedBitField::new(type_bytes, width as u64)
}
