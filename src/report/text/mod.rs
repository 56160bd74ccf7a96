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
mod terminal;
mod verify;

pub use changes::outcome;
pub use conform::conformance;
pub use page::{Block, Cell, Kind, Page, Table, Tone};
pub use predict::predictions;

use super::Terminal;
use crate::query::{Findings, Purpose};

/// Rows of a table that fit a screen with what stands around them.
pub const ROWS: usize = 20;

pub fn findings(findings: &Findings, terminal: Terminal) -> Page {
    let mut page = Page::new(terminal);
    match findings.query.purpose {
        Purpose::Show => show::show(&mut page, findings),
        Purpose::List => list::list(&mut page, findings),
        Purpose::Suggest => advice::suggest(&mut page, findings),
        Purpose::Heap => heap::census(&mut page, findings),
        Purpose::Verify => verify::verify(&mut page, findings),
        _ => audit::audit(&mut page, findings),
    }
    page
}
