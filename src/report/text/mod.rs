//! Reports for people. Each builds a `Page`, which goes to a terminal or becomes Markdown.

mod advice;
mod advice_future;
mod audit;
mod byte_map;
mod changes;
mod conform;
pub mod fit;
pub mod heading;
mod heap;
mod layout_table;
mod list;
pub mod named;
mod page;
mod predict;
mod show;
pub mod statics;
mod terminal;
mod verify;
mod vtables;

pub use advice::suggest;
pub use audit::audit;
pub use changes::outcome;
pub use conform::conformance;
pub use heap::census;
pub use list::list;
pub use page::{Block, Cell, Kind, Page, Table, Tone};
pub use predict::predictions;
pub use show::show;
pub use statics::statics;
pub use verify::verify;

use super::Terminal;
use crate::query::Findings;

/// Rows of a table that fit a screen with what stands around them.
pub const ROWS: usize = 20;

pub type TextReport = fn(&mut Page, &Findings);

pub fn findings(report: TextReport, findings: &Findings, terminal: Terminal) -> Page {
    let mut page = Page::new(terminal);
    report(&mut page, findings);
    page
}
