//! Joins the variables of the debug info with the sections and symbols of the binary.
//!
//! `locate` finds where the linker put each variable, if it kept it. `account` then gives every byte
//! of each data section to one variable, to alignment, or to neither.

mod account;
mod locate;

use crate::input::DataMap;
use crate::model::statics::{StaticData, StaticVariable};
use crate::model::{Program, Qualifier, TypeExpr};

/// `program` is at `position` among the loaded programs.
pub fn place(
    variables: Vec<StaticVariable>,
    mut map: DataMap,
    (position, program): (usize, &Program),
) -> StaticData {
    let placed = locate::locate(variables, &mut map, program);
    StaticData { program: position, ..account::account(placed, map) }
}

/// Counts each record's global objects again. The debug info alone also describes objects that the
/// linker dropped, and describes some twice.
pub fn recount_globals<'a>(program: &mut Program, images: impl Iterator<Item = &'a StaticData>) {
    for record in program.records.iter_mut() {
        (record.globals, record.read_only_globals, record.array_globals) = (0, 0, 0);
    }
    for image in images {
        for variable in &image.variables {
            let Some(((id, count), ty)) = variable.objects.zip(variable.ty.as_ref()) else {
                continue;
            };
            let (record, section) =
                (&mut program.records[id.index()], &image.sections[variable.section].header);
            record.globals = record.globals.saturating_add(count);
            if !section.is_writable || section.is_constant_data() || ty.has(Qualifier::Const) {
                record.read_only_globals = record.read_only_globals.saturating_add(count);
            } else if is_array(ty) {
                record.array_globals = record.array_globals.saturating_add(count);
            }
        }
    }
}

fn is_array(ty: &TypeExpr) -> bool {
    !ty.dimensions().is_empty()
}
