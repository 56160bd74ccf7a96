//! Works out a record's [`MachineMode`].

use super::layout::{Layouts, MachineMode};
use super::measured::Measured;
use super::target::Target;
use crate::model::{Declaration, Element, Extent, Specials};

pub(super) fn machine_mode(
    declaration: &Declaration,
    size: u64,
    target: &Target,
    known: &impl Layouts,
) -> MachineMode {
    let has_fitting_size =
        matches!(size, 1 | 2 | 4 | 8) || (size == 16 && is_one_complex(declaration, known));
    let needs_address = declaration.specials.any(Specials::USER_COPY_CTOR | Specials::USER_DTOR);
    if !has_fitting_size || needs_address {
        return MachineMode::Memory;
    }
    let mut mode = MachineMode::Integer;
    for part in parts(declaration, target, known) {
        match part {
            None | Some((MachineMode::Memory, _)) => return MachineMode::Memory,
            // A struct takes the mode of a part that fills it, and a union does not.
            Some(part) if part == (MachineMode::Vector, size) && !declaration.is_union => {
                mode = MachineMode::Vector;
            }
            Some(_) => {}
        }
    }
    mode
}

/// The mode and size of each base and member, where they are known.
fn parts(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> impl Iterator<Item = Option<(MachineMode, u64)>> {
    let bases = declaration.bases.iter().map(|base| {
        let class = known.layout(base.class.record()?)?;
        Some((class.mode, class.size))
    });
    let members = declaration.fields.iter().filter(|field| field.ty.extent != Extent::Array(0));
    bases.chain(members.map(|field| {
        let measured = Measured::new(&field.ty, &declaration.dialect, target, known).ok()?;
        let mode = match field.ty.element {
            _ if !measured.size.is_power_of_two() => MachineMode::Memory,
            Element::Vector { is_integer: false, .. } => MachineMode::Memory,
            Element::Vector { .. } if declaration.dialect.has_vector_unit => MachineMode::Vector,
            _ => measured.class.map_or(MachineMode::Integer, |class| class.mode),
        };
        Some((mode, measured.size))
    }))
}

fn is_one_complex(declaration: &Declaration, known: &impl Layouts) -> bool {
    let is_held = |id| known.layout(id).is_some_and(|class| class.mode == MachineMode::Integer);
    match &declaration.fields[..] {
        [only] if !declaration.is_union && only.ty.extent.count() == 1 => {
            matches!(only.ty.element, Element::Complex(_))
                || only.ty.element.record().is_some_and(is_held)
        }
        [] => matches!(&declaration.bases[..], [only] if only.class.record().is_some_and(is_held)),
        _ => false,
    }
}
