//! The rule engine: a declaration and a target give a layout.
//!
//! It is pure, and by its signature it cannot see an offset that was read from a binary.

mod cursor;
mod empties;
mod itanium;
mod layout;
mod machine_mode;
mod measured;
mod msvc;
pub mod passing;
mod platform;
mod pod;
mod retarget;
mod rule;
mod scalars;
mod sysv;
mod table;
mod target;
mod triple;
pub mod vtables;

pub use cursor::{Cursor, Footprint};
pub use layout::{Layout, LayoutError, Layouts, Placement, VirtualBase, round_up};
pub use measured::field_bits;
pub use platform::{Arch, System};
pub use pod::non_pod_reason;
pub use retarget::{dialect_on, retarget};
pub use rule::Rule;
pub use table::TARGETS;
pub use target::{Family, Target};

use crate::model::{Declaration, Language};

/// Lays out `declaration`, given the layouts of the records that it holds by value.
pub fn lay_out(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<Layout, LayoutError> {
    build(declaration, target, known, None)
}

/// The layout that `declaration` would have if its members, in some order, ended at `end_bit`.
/// The members themselves are not placed in it.
pub fn lay_out_ending_at(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    end_bit: u64,
) -> Result<Layout, LayoutError> {
    build(declaration, target, known, Some(end_bit))
}

/// How each field takes room, which is all that a search over their orders needs to know.
pub fn footprints(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<Vec<Footprint>, LayoutError> {
    let target = target.built_by(&declaration.dialect);
    let measure = |field| match family(declaration, target) {
        Family::Itanium => sysv::measure(field, declaration, target, known),
        Family::Msvc => msvc::measure(field, declaration, target, known),
    };
    declaration.fields.iter().map(|field| Ok(measure(field)?.footprint)).collect()
}

/// Go follows the System V rules on every system.
pub fn family(declaration: &Declaration, target: &Target) -> Family {
    if declaration.dialect.language == Language::Go { Family::Itanium } else { target.family }
}

fn build(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    members_end: Option<u64>,
) -> Result<Layout, LayoutError> {
    let target = target.built_by(&declaration.dialect);
    match family(declaration, target) {
        Family::Itanium => itanium::lay_out(declaration, target, known, members_end),
        Family::Msvc => msvc::lay_out(declaration, target, known, members_end),
    }
}

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;
