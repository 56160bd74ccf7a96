//! Draws a hidden fact that a type could have, whether or not any difference points at it.

use super::hidden_fact::{HiddenFact, UnnamedBitField, overlaps_data};
use super::random::Random;
use super::trial::Trial;
use super::unnamed_bitfields::bytes_between;
use crate::abi::Layouts;
use crate::model::{RecordId, VtordispMode};

/// None where the kind of fact that was drawn does not apply to the type.
pub fn guess(random: &mut Random, trial: &Trial, id: RecordId) -> Option<HiddenFact> {
    let (record, layout) = (trial.record(id), trial.layout(id)?);
    let (declaration, is_msvc) = (&record.declaration, trial.verified.target.is_msvc());
    let member = random.below(record.members.len().max(1));
    let (field, is_cpp) = (declaration.fields.get(member), declaration.dialect.is_cpp());
    let (pack, align) = (1 << random.below(5), 2 << random.below(6));
    // On x86, MSVC may leave the size of a class with virtual bases unrounded.
    let suits_size = record.observed.size.is_multiple_of(align.into())
        || record.observed.is_regrouped
        || (is_msvc && !layout.virtual_bases.is_empty());
    let is_from_virtual_base = |recorded: u32| {
        pack < recorded && layout.virtual_bases.iter().any(|base| base.placement.align >= recorded)
    };
    Some(match random.below(12) {
        0 if is_cpp && is_msvc => HiddenFact::EmptyBases,
        0 if is_cpp && layout.is_pod => HiddenFact::NonPod,
        0 => trial.facts_for_pod(id)?.into_iter().find(|(about, _)| *about == id)?.1,
        1 if is_cpp && keeps_its_data(trial, id, member)? => HiddenFact::NoUniqueAddress(member),
        2 if is_msvc && !layout.virtual_bases.is_empty() => {
            HiddenFact::Vtordisp(random.pick(&[
                VtordispMode::Default,
                VtordispMode::Never,
                VtordispMode::Always,
            ])?)
        }
        2 if !is_msvc => HiddenFact::Packed,
        3 if !is_msvc && field.is_some() => HiddenFact::MemberPacked(member),
        4 | 5 => HiddenFact::Pack(pack),
        6 if declaration.align.is_some_and(is_from_virtual_base) => HiddenFact::WeakerAlignas(pack),
        6 if suits_size => HiddenFact::Aligned(record.observed.align.unwrap_or(align)),
        7 if suits_size && !declaration.dialect.records_alignment && field?.bit_width.is_none() => {
            HiddenFact::MemberAligned(member, align)
        }
        8 => HiddenFact::UnnamedBits { before: member, fields: vec![one_bit_field(random)] },
        9 => {
            let fields = (0..=random.below(2)).map(|_| one_bit_field(random)).collect();
            HiddenFact::UnnamedBits { before: record.members.len(), fields }
        }
        10 | 11 => {
            // Unnamed `char` bit-fields take some of the tail from a derived class, and raise no
            // alignment.
            let longest = 4 << random.below(3);
            let fields = bytes_between(0, 8 + 8 * random.below(longest) as u64).collect();
            HiddenFact::UnnamedBits { before: record.members.len(), fields }
        }
        _ => return None,
    })
}

/// Whether no scalar that follows the member starts inside its data. None if it is not a class.
fn keeps_its_data(trial: &Trial, id: RecordId, member: usize) -> Option<bool> {
    let (fields, starts) =
        (&trial.record(id).declaration.fields, &trial.record(id).observed.member_bits);
    let held = trial.layout(fields.get(member)?.ty.single_record()?)?;
    let is_scalar = fields.get(member + 1).is_some_and(|next| next.ty.element.record().is_none());
    Some(!(is_scalar && overlaps_data(held, starts[member], starts[member + 1])))
}

fn one_bit_field(random: &mut Random) -> UnnamedBitField {
    let type_bytes = 1 << random.below(4);
    let width = [0, 1, 1 + random.below(8 * type_bytes as usize)][random.below(3)];
    UnnamedBitField::new(type_bytes, width as u64)
}
