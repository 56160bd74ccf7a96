//! JSON, with one type on each line so that it streams, or one member so that it diffs well.

use std::io::{Result, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::printable::is_unsafe;
use crate::query::Findings;
use crate::schema::{Head, TypeEntry};

/// Deeper lines are indented no further, or a long chain of bases would be mostly spaces.
const MOST_INDENT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    /// `<` could end the element that holds the JSON.
    InHtml,
    /// Each object in an array starts a line.
    Baseline,
}

struct Writer {
    style: Style,
    open_arrays: usize,
    /// An element of an array comes next.
    is_at_element: bool,
    /// An object has just ended.
    ends_in_object: bool,
}

impl Writer {
    fn new_line<W: ?Sized + Write>(&self, out: &mut W) -> Result<()> {
        write!(out, "\n{:1$}", "", self.open_arrays.min(MOST_INDENT))
    }
}

impl Formatter for Writer {
    /// JSON lets some control characters stand as they are; a terminal would obey them.
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> Result<()> {
        let is_in_html = self.style == Style::InHtml;
        if !fragment.is_ascii() || memchr::memchr(0x7f, fragment.as_bytes()).is_some() {
            return fragment.chars().try_for_each(|c| {
                if is_unsafe(c) || (is_in_html && c == '<') {
                    write!(out, "\\u{:04x}", u32::from(c))
                } else {
                    out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())
                }
            });
        }
        let mut rest = fragment.as_bytes();
        while is_in_html && let Some(at) = memchr::memchr(b'<', rest) {
            out.write_all(&rest[..at])?;
            out.write_all(br"\u003c")?;
            rest = &rest[at + 1..];
        }
        out.write_all(rest)
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.open_arrays += 1;
        self.ends_in_object = false;
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> Result<()> {
        self.is_at_element = true;
        out.write_all(if is_first { b"" } else { b"," })
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        if std::mem::take(&mut self.is_at_element) && self.style == Style::Baseline {
            self.new_line(out)?;
        }
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.ends_in_object = true;
        out.write_all(b"}")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.open_arrays -= 1;
        self.is_at_element = false;
        if std::mem::take(&mut self.ends_in_object) && self.style == Style::Baseline {
            self.new_line(out)?;
        }
        out.write_all(b"]")
    }
}

impl Style {
    pub fn append(self, text: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
        let writer =
            Writer { style: self, open_arrays: 0, is_at_element: false, ends_in_object: false };
        Ok(value.serialize(&mut Serializer::with_formatter(text, writer))?)
    }

    fn text(self, entry: &TypeEntry) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.append(&mut text, entry).map(|()| text)
    }

    fn report(
        self,
        out: &mut dyn Write,
        head: &Head,
        entries: impl Iterator<Item = Result<Vec<u8>>>,
    ) -> Result<()> {
        let mut text = Vec::new();
        self.append(&mut text, head)?;
        text.pop();
        text.extend(b",\"types\":[");
        out.write_all(&text)?;
        for (position, entry) in entries.enumerate() {
            out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
            out.write_all(&entry?)?;
        }
        out.write_all(b"\n]}\n")
    }
}

pub fn report<'a>(
    out: &mut dyn Write,
    style: Style,
    head: &Head,
    entries: impl Iterator<Item = &'a TypeEntry>,
) -> Result<()> {
    style.report(out, head, entries.map(|entry| style.text(entry)))
}

pub fn findings(out: &mut dyn Write, findings: &Findings) -> Result<()> {
    let entries = findings.map_entries(|entry| Style::Plain.text(&entry));
    Style::Plain.report(out, &findings.head, entries)
}

pub fn document(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    let mut text = Vec::new();
    Style::Plain.append(&mut text, value)?;
    text.push(b'\n');
    out.write_all(&text)
}
