//! Records and classes under the Microsoft ABI.

mod bases;
mod builder;
mod finish;
mod members;

pub(super) use members::measure;

use super::layout::{Layout, LayoutError, Layouts};
use super::target::Target;
use crate::model::Declaration;
use builder::Builder;

pub(super) fn lay_out(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    members_end: Option<u64>,
) -> Result<Layout, LayoutError> {
    let mut builder = Builder::new(declaration, target, known);
    builder.place_non_virtual_bases()?;
    builder.place_members(members_end)?;
    builder.insert_pointers();
    builder.place_virtual_bases()?;
    builder.finish()
}
