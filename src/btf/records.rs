//! Decodes one struct or union into the model.

use super::table::{Fault, Result};
use super::types::{Types, record_kind};
use crate::model::{Access, Compiler, Dialect, Draft, Field, Language, Member, Naming, Record};

/// Where a struct's flag is set, a member's offset shares its word with a bit-field's width.
const OFFSET_BITS: u32 = 24;

pub fn decode(types: &Types, id: u32, language: Language) -> Result<Draft> {
    let (entry, table) = (types.table.get(id)?, &types.table);
    let dialect = Dialect::new(language, types.target.usual_compiler.unwrap_or(Compiler::Gcc));
    let name = table.text(entry.name)?.into_owned();
    let mut record = Record::new(name, record_kind(entry), dialect, entry.value.into());
    if record.name.is_empty() {
        (record.name, record.naming) = (record.kind.placeholder().to_owned(), Naming::Unnamed);
    }
    let mut draft = Draft::new(id.into(), record);
    for [name, type_id, place] in entry.groups() {
        let mut reduced = types.reduce(type_id)?;
        let (start, bit_width) = match reduced.bits {
            _ if entry.flag => {
                let width = place >> OFFSET_BITS;
                (place - (width << OFFSET_BITS), (width > 0).then_some(width))
            }
            Some((offset, width)) => {
                (place.checked_add(offset).ok_or(Fault::OutOfRange(place))?, Some(width))
            }
            None => (place, None),
        };
        let name = table.text(name)?;
        if name.is_empty() && bit_width.is_some() {
            continue;
        }
        if let Some(link) = reduced.record {
            reduced.ty.element = draft.refer_to(link);
        }
        let member = Member::new(name.into(), types.type_expr(type_id)?, Access::Public);
        let field = Field { bit_width, ..Field::new(0, reduced.ty) };
        draft.record.push_member(member, field, start.into());
    }
    Ok(draft)
}
