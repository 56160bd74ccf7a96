//! Writes what the analysis found as text, JSON, Markdown, SARIF or HTML.
//!
//! A report chooses how many rows fit, and lays them out. Its words come from `phrases`.

mod failures;
mod json;
mod markdown;
mod page;
mod patch;
mod picture;
mod printable;
mod sarif;
#[cfg(test)]
mod schemas;
mod svg;
mod text;

use std::io::{Result, Write};

pub use patch::{patch, patch_summary};
pub use printable::printable;
pub use text::{ROWS, TextReport, audit, census, list, show, statics, suggest, verify};

use crate::header::Header;
use crate::query::{Findings, Predictions};
use crate::schema::{Conformance, Outcome, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Html,
    Svg,
}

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

/// `text` is the command's own report for people. The other formats are the same for all commands.
pub fn findings(
    out: &mut dyn Write,
    findings: &Findings,
    text: TextReport,
    format: Format,
    terminal: Terminal,
) -> Result<()> {
    match format {
        Format::Text => text::findings(text, findings, terminal).write(out),
        Format::Markdown => markdown::write(out, &text::findings(text, findings, Terminal::PLAIN)),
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
        _ => json::report(out, json::Style::Plain, &predictions.head, entries),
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

pub fn baseline(out: &mut dyn Write, report: &Report) -> Result<()> {
    json::report(out, json::Style::Baseline, &report.head, report.types.iter())
}
