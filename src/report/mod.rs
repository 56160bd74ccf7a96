//! Writes what the analysis found as text, JSON, Markdown, SARIF or HTML. It decides nothing.

mod failures;
mod json;
mod markdown;
mod page;
mod patch;
mod phrases;
mod picture;
mod printable;
mod sarif;
#[cfg(test)]
mod schemas;
mod svg;
mod text;

use std::io::{Result, Write};

pub use patch::{PATCH_FORMATS, patch, patch_summary};
pub use printable::printable;
pub use text::ROWS;

use crate::header::Header;
use crate::query::{Findings, Predictions};
use crate::schema::{Conformance, Outcome, Part, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Html,
    /// For `show` only
    Svg,
}

/// Those of every command that has no list of its own.
pub const USUAL_FORMATS: [Format; 5] =
    [Format::Text, Format::Json, Format::Markdown, Format::Sarif, Format::Html];
pub const PREDICT_FORMATS: [Format; 4] =
    [Format::Text, Format::Json, Format::Markdown, Format::Html];
pub const CONFORM_FORMATS: [Format; 3] = [Format::Text, Format::Json, Format::Markdown];

/// Where text goes.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub has_colour: bool,
    /// None for Markdown and HTML, which get every name in full.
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
        Format::Json => json::findings(out, findings),
        Format::Sarif => sarif::findings(out, findings),
        Format::Html => page::findings(out, findings),
        Format::Svg => svg::types(out, findings.entries()),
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
        Format::Html => page::predictions(out, predictions),
        _ => json::report(out, &predictions.head, entries),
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
        Format::Text | Format::Svg => text::outcome(outcome, most, terminal).write(out),
        Format::Markdown => markdown::write(out, &text::outcome(outcome, most, Terminal::PLAIN)),
        Format::Json => json::document(out, outcome),
        Format::Sarif => sarif::outcome(out, outcome),
        Format::Html => page::outcome(out, outcome, most),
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

/// Its text holds only identifiers, punctuation and plain comments, so nothing needs escaping.
pub fn header(out: &mut dyn Write, header: &Header, format: Format) -> Result<()> {
    match format {
        Format::Markdown => {
            writeln!(out, "````{}\n{}````", if header.is_cpp { "cpp" } else { "c" }, header.text)
        }
        _ => out.write_all(header.text.as_bytes()),
    }
}

pub fn baseline(out: &mut dyn Write, mut report: Report) -> Result<()> {
    report.types.iter_mut().for_each(|entry| forget_lines(&mut entry.parts));
    json::baseline(out, &report.head, report.types.iter())
}

/// A new comment would otherwise change the line of every member below it.
fn forget_lines(parts: &mut [Part]) {
    for part in parts {
        part.line = None;
        forget_lines(part.parts.as_deref_mut().unwrap_or_default());
    }
}
