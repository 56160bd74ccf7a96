//! Enums and typedefs, for `show`.

use super::page::plain;
use super::{Kind, Page, Table};
use crate::phrases::{counted, number};
use crate::schema::{EnumEntry, Head, TypedefEntry};

/// Of each kind, without `--all`.
const TYPES: usize = 6;
const VALUES: usize = 100;

pub fn named(page: &mut Page, head: &Head, is_hex: bool) {
    let (types, values) =
        if head.selection.all { (usize::MAX, usize::MAX) } else { (TYPES, VALUES) };
    head.typedefs.iter().take(types).for_each(|entry| typedef(page, entry));
    head.enums.iter().take(types).for_each(|entry| enumeration(page, entry, values, is_hex));
    let left = head.typedefs.len().saturating_sub(types) + head.enums.len().saturating_sub(types);
    if left > 0 {
        page.gap();
        page.note(format!("… and {} more enums and typedefs (--all lists them)", number(left)));
    }
}

fn typedef(page: &mut Page, entry: &TypedefEntry) {
    let size = entry.size.map(|size| counted(size, "byte")).unwrap_or_default();
    page.title("typedef", &entry.name, &size, &entry.source);
    entry.leads_to.iter().for_each(|step| page.line(format!("  → {step}")));
}

fn enumeration(page: &mut Page, entry: &EnumEntry, most: usize, is_hex: bool) {
    let sign = if entry.signed { "signed" } else { "unsigned" };
    let facts = format!("{}, {sign}", counted(entry.size, "byte"));
    page.title("enum", &entry.name, &facts, &entry.source);
    page.gap();
    let mut table = Table::new([("value", Kind::Number), ("name", Kind::Name)]);
    for enumerator in &entry.values {
        let value =
            match (&enumerator.value, enumerator.value.as_ref().and_then(|own| own.as_u64())) {
                (_, Some(unsigned)) if is_hex => format!("{unsigned:#x}"),
                (Some(value), _) => value.to_string(),
                (None, _) => "?".to_owned(),
            };
        table.row([plain(value), plain(&enumerator.name)]);
    }
    page.table(table.cut(most));
}
