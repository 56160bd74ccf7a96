//! Records under the System V ABI, and classes under the Itanium C++ ABI.
//!
//! The steps are those of the ABI's section 2.4, with a file for each.

mod bases;
mod builder;
mod claims;
mod finish;
mod members;
mod virtual_bases;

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
    builder.survey_bases()?;
    builder.place_non_virtual_bases()?;
    builder.place_members(members_end)?;
    builder.close_non_virtual_part()?;
    builder.place_virtual_bases()?;
    builder.finish()
}
