//! The audit: where the wasted bytes are, and what to change.
//!
//! `screen` is the first screen, and `listing` has the tables that `--only`, `--type` and `--all`
//! ask for. Both take their rows from `rows`.

mod cache;
mod listing;
mod rows;
mod screen;

pub use rows::{Basis, Row, brief_table};
pub use screen::{WIDTH, next_step};

use super::{Page, heading};
use crate::query::Findings;

pub fn audit(page: &mut Page, findings: &Findings) {
    if findings.details.is_first_screen {
        return screen::first_screen(page, findings);
    }
    heading::heading(page, &findings.head);
    if findings.details.reports_cache {
        cache::cache_report(page, findings)
    } else {
        listing::listing(page, findings)
    }
}
