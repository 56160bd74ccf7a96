//! The HTML report: one file that needs no network.
//!
//! Everything is computed and worded here, and the scripts only draw it. Text from a binary reaches
//! the page as JSON, or through `templates/page.html`, which escapes every value by default.

mod advice;
mod census;
mod changes;
mod document;
mod index;
mod layout;
mod line;
mod links;
mod listing;
mod live;
mod predictions;
mod sheet;
mod sides;
mod statics;
mod types;

pub use changes::outcome;
pub use predictions::predictions;
pub use types::findings;
