//! A class's vtables and vbtables.

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases;
use crate::schema::{SlotOrigin, TypeEntry};

/// `most` rows of each table are shown.
pub fn vtables(page: &mut Page, entry: &TypeEntry, most: usize) {
    if !phrases::has_several_tables(entry) {
        return primary(page, entry, most);
    }
    for vtable in &entry.vtables {
        page.say(Tone::Title, phrases::table_title(vtable));
        let mut table = Table::new([
            ("slot", Kind::Number),
            ("holds", Kind::Name),
            ("", Kind::Word),
            ("", Kind::Prose),
        ]);
        for slot in &vtable.slots {
            let tone = if slot.origin.is_none_or(|origin| origin == SlotOrigin::Inherited) {
                Tone::Faint
            } else {
                Tone::Plain
            };
            let [holds, role, more] = phrases::table_slot(slot);
            table.row([plain(slot.slot), plain(holds), tone.of(role), plain(more)]);
        }
        page.table(table.cut(most));
        page.gap();
    }
}

fn primary(page: &mut Page, entry: &TypeEntry, most: usize) {
    let mut table = Table::new([
        ("slot", Kind::Number),
        ("virtual function", Kind::Name),
        ("", Kind::Word),
        ("from", Kind::Name),
    ]);
    for slot in &entry.vtable {
        let (tone, owner) = if slot.origin == SlotOrigin::Inherited {
            (Tone::Faint, slot.owner.as_str())
        } else {
            (Tone::Plain, "")
        };
        table.row([plain(slot.slot), plain(&slot.name), tone.of(slot.origin), tone.of(owner)]);
    }
    page.table(table.cut(most));
    page.gap();
}
