//! Spells a type as the source would.

use super::table::{Kind, Result, Table};
use super::types::{array_of, record_kind};
use crate::model::Spelling;

/// Entries that one spelling may visit. Function types can nest exponentially.
const STEPS: usize = 256;
/// Parameters that are spelled for one function.
const PARAMETERS: usize = 64;

pub fn spell(table: &Table, id: u32) -> Result<Spelling> {
    spell_within(table, id, &mut { STEPS })
}

fn spell_within(table: &Table, id: u32, steps: &mut usize) -> Result<Spelling> {
    let Some(left) = steps.checked_sub(1) else { return Ok(Spelling::plain("…")) };
    *steps = left;
    if id == 0 {
        return Ok(Spelling::plain("void"));
    }
    let entry = table.get(id)?;
    let mut inner = |id| spell_within(table, id, steps);
    Ok(match entry.kind {
        Kind::Pointer => inner(entry.value)?.pointer("*"),
        Kind::Qualifier("") => inner(entry.value)?,
        Kind::Qualifier(word) => inner(entry.value)?.qualified(word),
        Kind::Array => match array_of(entry) {
            (element, 0) => inner(element)?.followed_by("[]"),
            (element, count) => inner(element)?.followed_by(&format!("[{count}]")),
        },
        Kind::Prototype => {
            let parameter = |[_name, ty]: [u32; 2]| {
                if ty == 0 { Ok("...".to_owned()) } else { Ok(inner(ty)?.text) }
            };
            let list =
                entry.groups().take(PARAMETERS).map(parameter).collect::<Result<Vec<_>>>()?;
            inner(entry.value)?.followed_by(&format!("({})", list.join(", ")))
        }
        Kind::Struct | Kind::Union | Kind::Forward | Kind::Enum(_) => {
            match (record_kind(entry), &*table.text(entry.name)?) {
                (kind, "") => Spelling::plain(kind.placeholder()),
                (kind, name) => Spelling::plain(format!("{} {name}", kind.keyword())),
            }
        }
        _ => Spelling::plain(table.text(entry.name)?),
    })
}
