//! The `padscan` command, run as a user runs it.
//!
//! A test that needs more than Rust is marked `#[ignore]`. CI runs those too, and there a missing
//! tool is a failure.

mod support;

mod advice;
mod advice_edits;
mod advice_weight;
mod bad_input;
mod cache;
mod cases;
mod check;
mod check_abi;
mod check_changes;
mod check_meaning;
mod conform;
mod declarations;
mod diff;
mod docs;
mod dwarf;
mod edited_dwarf;
mod fix;
mod heap;
mod inputs;
mod languages;
mod limits;
mod lookup;
mod ownership;
mod packaging;
mod padding;
mod page;
mod prebuilt;
mod predict;
mod reports;
mod rules;
mod same_answers;
mod sarif;
mod screen;
mod sources;
mod statics;
mod undefined;
mod verdicts;
mod vtables;
