//! A binary's static data in words.

use super::figures::bytes;
use crate::schema::StaticTotals;

/// How much static data there is, and how much of it is padding.
pub fn static_data(totals: &StaticTotals) -> String {
    match totals.padding_bytes {
        _ if totals.bytes == 0 => "no static data".to_owned(),
        0 => format!("{} of static data, with no padding", bytes(totals.bytes)),
        padding => {
            format!("{} of static data, with {} of padding", bytes(totals.bytes), bytes(padding))
        }
    }
}

/// What the advised orders free in the static data. None if it has no padding to free.
pub fn static_savings(totals: &StaticTotals) -> Option<String> {
    let safe = totals.saves_bytes - totals.risky_bytes;
    Some(match (safe, totals.risky_bytes) {
        (0, 0) if totals.padding_bytes == 0 => return None,
        (0, 0) => "no advised order frees any of it".to_owned(),
        (0, risky) => format!("reordering frees {} of it, but only at a risk", bytes(risky)),
        (safe, 0) => format!("reordering frees {} of it", bytes(safe)),
        (safe, risky) => {
            format!("reordering frees {} of it, and {} more at a risk", bytes(safe), bytes(risky))
        }
    })
}
