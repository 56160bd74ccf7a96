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
        page.heading(phrases::table_title(vtable));
        let mut table = Table::new([
            ("slot", Kind::Number),
            ("holds", Kind::Name),
            ("", Kind::Word),
            ("", Kind::Prose),
        ]);
        for slot in &vtable.slots {
            let is_own = slot.origin.is_some_and(|origin| origin != SlotOrigin::Inherited);
            let tone = if is_own { Tone::Plain } else { Tone::Faint };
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
        let is_inherited = slot.origin == SlotOrigin::Inherited;
        let (tone, owner) =
            if is_inherited { (Tone::Faint, &*slot.owner) } else { (Tone::Plain, "") };
        table.row([plain(slot.slot), plain(&slot.name), tone.of(slot.origin), tone.of(owner)]);
    }
    page.table(table.cut(most));
    page.gap();
}
