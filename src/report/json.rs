//! JSON, with one type on each line, so that it streams and a baseline diffs well.

use std::borrow::Borrow;
use std::io::{Result, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::printable::is_unsafe;
use crate::schema::{Head, TypeEntry};

/// JSON lets some control characters stand as they are; a terminal would obey them.
#[derive(Clone, Copy)]
pub struct Escaping {
    /// Inside HTML, `<` could end the element that holds the JSON.
    pub is_in_html: bool,
}

impl Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f && !(self.is_in_html && byte == b'<')) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if is_unsafe(c) || (self.is_in_html && c == '<') {
                write!(writer, "\\u{:04x}", u32::from(c))
            } else {
                writer.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())
            }
        })
    }
}

impl Escaping {
    fn append(self, text: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
        Ok(value.serialize(&mut Serializer::with_formatter(text, self))?)
    }

    pub fn report(
        self,
        out: &mut dyn Write,
        head: &Head,
        entries: impl Iterator<Item = impl Borrow<TypeEntry>>,
    ) -> Result<()> {
        let mut text = Vec::new();
        self.append(&mut text, head)?;
        text.pop();
        text.extend(b",\"types\":[");
        for (position, entry) in entries.enumerate() {
            text.extend(if position == 0 { &b"\n"[..] } else { b",\n" });
            self.append(&mut text, entry.borrow())?;
            out.write_all(&text)?;
            text.clear();
        }
        text.extend(b"\n]}\n");
        out.write_all(&text)
    }
}

const PLAIN: Escaping = Escaping { is_in_html: false };

pub fn report(
    out: &mut dyn Write,
    head: &Head,
    entries: impl Iterator<Item = impl Borrow<TypeEntry>>,
) -> Result<()> {
    PLAIN.report(out, head, entries)
}

pub fn document(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    let mut text = Vec::new();
    PLAIN.append(&mut text, value)?;
    text.push(b'\n');
    out.write_all(&text)
}
