//! Writes what the analysis found as text, JSON, Markdown, SARIF or HTML. It decides nothing.

mod html;
mod json;
mod markdown;
mod phrases;
mod printable;
mod sarif;
#[cfg(test)]
mod schemas;
mod text;

use std::io::{Result, Write};

pub use printable::printable;
pub use text::ROWS;

use crate::query::{Findings, Predictions};
use crate::schema::{Conformance, Outcome, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Html,
}

pub const PREDICT_FORMATS: [Format; 4] =
    [Format::Text, Format::Json, Format::Markdown, Format::Html];
pub const CONFORM_FORMATS: [Format; 3] = [Format::Text, Format::Json, Format::Markdown];

/// Where text goes.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub has_colour: bool,
    /// None for a pipe or a file, which gets every name in full.
    pub width: Option<usize>,
}

impl Terminal {
    pub const PLAIN: Self = Self { has_colour: false, width: None };
}

pub fn findings(
    out: &mut dyn Write,
    findings: &Findings,
    format: Format,
    terminal: Terminal,
) -> Result<()> {
    match format {
        Format::Text => text::findings(findings, terminal).write(out),
        Format::Markdown => markdown::write(out, &text::findings(findings, Terminal::PLAIN)),
        Format::Json => json::report(out, &findings.head, findings.entries()),
        Format::Sarif => sarif::findings(out, findings),
        Format::Html => html::types(out, &findings.head, findings.entries()),
    }
}

pub fn predictions(
    out: &mut dyn Write,
    predictions: &Predictions,
    format: Format,
    terminal: Terminal,
) -> Result<()> {
    let entries = predictions.comparisons.iter().flat_map(|comparison| &comparison.predicted);
    match format {
        Format::Text => text::predictions(predictions, terminal).write(out),
        Format::Markdown => markdown::write(out, &text::predictions(predictions, Terminal::PLAIN)),
        Format::Html => html::types(out, &predictions.head, entries),
        Format::Json | Format::Sarif => json::report(out, &predictions.head, entries),
    }
}

/// `most` is how many changes the user asked to see.
pub fn outcome(
    out: &mut dyn Write,
    outcome: &Outcome,
    most: Option<usize>,
    format: Format,
    terminal: Terminal,
) -> Result<()> {
    match format {
        Format::Text => text::outcome(outcome, most, terminal).write(out),
        Format::Markdown => markdown::write(out, &text::outcome(outcome, most, Terminal::PLAIN)),
        Format::Json => json::document(out, outcome),
        Format::Sarif => sarif::outcome(out, outcome),
        Format::Html => {
            html::page(out, &text::outcome(outcome, most.or(Some(usize::MAX)), Terminal::PLAIN))
        }
    }
}

pub fn conformance(
    out: &mut dyn Write,
    tally: &Conformance,
    format: Format,
    terminal: Terminal,
) -> Result<()> {
    match format {
        Format::Json => json::document(out, tally),
        Format::Markdown => markdown::write(out, &text::conformance(tally, Terminal::PLAIN)),
        _ => text::conformance(tally, terminal).write(out),
    }
}

pub fn baseline(out: &mut dyn Write, report: Report) -> Result<()> {
    json::report(out, &report.head, report.types.iter())
}
