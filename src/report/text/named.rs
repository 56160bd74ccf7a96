//! Enums and typedefs, for `show`.

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases::{counted, number, place};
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
        page.say(
            Tone::Faint,
            format!("… and {} more enums and typedefs (--all lists them)", number(left)),
        );
    }
}

fn typedef(page: &mut Page, entry: &TypedefEntry) {
    let size = entry.size.map(|size| format!("   {}", counted(size, "byte"))).unwrap_or_default();
    page.gap();
    let title = format!("typedef {}{size}   {}", page.name(&entry.name, 10), place(&entry.source));
    page.say(Tone::Title, title.trim_end());
    entry.leads_to.iter().for_each(|step| page.line(format!("  → {step}")));
}

fn enumeration(page: &mut Page, entry: &EnumEntry, most: usize, is_hex: bool) {
    let sign = if entry.signed { "signed" } else { "unsigned" };
    let (name, size) = (page.name(&entry.name, 10), counted(entry.size, "byte"));
    page.gap();
    page.say(
        Tone::Title,
        format!("enum {name}   {size}, {sign}   {}", place(&entry.source)).trim_end(),
    );
    page.gap();
    let mut table = Table::new([("value", Kind::Number), ("name", Kind::Name)]);
    for enumerator in &entry.values {
        let value = match &enumerator.value {
            Some(value) => match value.as_u64() {
                Some(unsigned) if is_hex => format!("{unsigned:#x}"),
                _ => value.to_string(),
            },
            None => "?".to_owned(),
        };
        table.rows.push(vec![plain(value), plain(&enumerator.name)]);
    }
    page.table(table.cut(most));
}
