//! The chain of awaited futures, down to the largest local.

use super::page::plain;
use super::{Kind, Page, Table, Tone};
use crate::phrases::{counted, number, place};
use crate::schema::{Future, Kept};

/// A smaller argument is not worth a word for being stored twice.
const NOTABLE: u64 = 16;
const NAMED_ARGUMENTS: usize = 3;

pub fn future(page: &mut Page, future: &Future) {
    let mut table = Table::new([
        ("size", Kind::Number),
        ("in", Kind::Name),
        ("state", Kind::Word),
        ("where", Kind::Path),
        ("its largest value", Kind::Prose),
    ]);
    let row = |kept: &Kept| {
        let (name, type_name) = (&kept.member, &kept.type_name);
        let value = if kept.is_awaited {
            format!("awaits {type_name}")
        } else {
            format!("{name}: {type_name}")
        };
        let place = Tone::Faint.of(place(&kept.source));
        vec![plain(number(kept.size)), plain(&kept.future), plain(&kept.state), place, plain(value)]
    };
    table.rows.extend(future.chain.iter().map(row));
    page.table(table);
    page.gap();
    let notable = future.stored_twice.iter().filter(|argument| argument.size >= NOTABLE);
    for Kept { future, member, size, .. } in notable.take(NAMED_ARGUMENTS) {
        let size = counted(size, "byte");
        let advice = "Pass it by reference or in a Box";
        page.warn(format!("The argument {member} of {future}, {size}, is stored twice. {advice}."));
    }
}
