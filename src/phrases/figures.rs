//! Numbers, lists and places in words.

use std::fmt::Display;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::model::paths;
use crate::schema::{Part, PartKind, SourceEntry, TypeEntry, TypeKind};

/// With commas between the thousands.
pub fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    for end in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(end, ',');
    }
    text
}

/// In the plural, unless there is one.
pub fn noun(count: u64, singular: &str) -> String {
    format!("{singular}{}", if count == 1 { "" } else { "s" })
}

pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// How offsets and sizes are written.
#[derive(Clone, Copy)]
pub struct Notation {
    pub is_hex: bool,
}

impl Notation {
    /// An offset: its bytes, and then any bits, as in `32 + 7 bits`.
    pub fn of(self, bits: u64) -> String {
        let bytes = if self.is_hex { format!("{:#x}", bits / 8) } else { (bits / 8).to_string() };
        match bits % 8 {
            0 => bytes,
            rest => format!("{bytes} + {}", counted(rest, "bit")),
        }
    }

    /// A size. A few bits are told as bits, the way that a bit-field declares them.
    pub fn size(self, bits: u64) -> String {
        if bits < 64 && !bits.is_multiple_of(8) { counted(bits, "bit") } else { self.of(bits) }
    }
}

pub fn bytes_and_bits(bits: u64) -> String {
    Notation { is_hex: false }.of(bits)
}

/// Padding, for a column of bytes: the whole bytes, or the bits if they make no byte.
pub fn padding(bits: u64) -> String {
    if (1..8).contains(&bits) { counted(bits, "bit") } else { number(bits / 8) }
}

/// An exact number of bytes up to a million, and about three digits above that.
pub fn bytes(bytes: u64) -> String {
    if bytes < 1_000_000 { counted(bytes, "byte") } else { super::memory(bytes) }
}

/// A part's name, with what it is unless that is a plain member.
pub fn label(part: &Part) -> String {
    match part.kind {
        PartKind::Base => format!("base {}", part.name),
        PartKind::VirtualBase => format!("virtual base {}", part.name),
        PartKind::Variant => format!("variant {}", part.name),
        PartKind::Member if !part.is_named_member() => {
            format!("{} {}", if part.overlapping { "union" } else { "struct" }, part.name)
        }
        _ => part.name.clone(),
    }
}

pub fn amount(bits: u64) -> String {
    match (bits / 8, bits % 8) {
        (bytes, 0) => counted(bytes, "byte"),
        (0, bits) => counted(bits, "bit"),
        (bytes, bits) => format!("{} {}", counted(bytes, "byte"), counted(bits, "bit")),
    }
}

/// What a type's bytes are used for, as in "8 bytes of data".
pub fn shares(entry: &TypeEntry) -> impl Iterator<Item = String> {
    let bits = &entry.bits;
    let shares = [
        (bits.data, "of data"),
        (bits.hidden, if entry.kind == TypeKind::Enum { "of tag" } else { "of hidden pointers" }),
        (bits.own_padding, "of padding"),
        (bits.inherited_padding, "of padding in bases"),
        (bits.nested_padding, "of padding in members"),
        (bits.unknown, "unknown"),
    ];
    let shares = shares.into_iter().filter(|&(bits, _)| bits > 0);
    shares.map(|(bits, what)| format!("{} {what}", amount(bits)))
}

/// Joins the parts that are not empty.
pub fn join_filled(
    parts: impl IntoIterator<Item: AsRef<str> + Display>,
    separator: &str,
) -> String {
    parts.into_iter().filter(|part| !part.as_ref().is_empty()).join(separator)
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let said = items.by_ref().take(most).join(", ");
    match items.count() {
        0 => said,
        more => format!("{said}, and {} more", number(more)),
    }
}

/// A file inside the current folder is named from there.
pub fn place(source: &Option<SourceEntry>) -> String {
    static HERE: LazyLock<String> = LazyLock::new(|| {
        paths::normalize(&std::env::current_dir().unwrap_or_default().to_string_lossy())
    });
    let Some(SourceEntry { file, line, .. }) = source else { return String::new() };
    let file = paths::inside(&HERE, file).unwrap_or(file);
    if *line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

/// The file's own name and the line, for a column that has no room for folders.
pub fn short_place(source: &Option<SourceEntry>) -> String {
    place(source).rsplit('/').next().unwrap_or_default().to_owned()
}

/// The name that a row gives a type. rustc calls the future of `run` `run::{async_fn_env#0}`.
pub fn row_name(name: &str) -> String {
    let (path, arguments) = name.split_at(name.find("}<").map_or(name.len(), |at| at + 1));
    if !path.ends_with('}') {
        return name.to_owned();
    }
    let spelled = [
        ("::{async_fn_env#0}", "()"),
        ("::{async_fn#0}", "()"),
        ("::{async_block_env#0}", "::{async}"),
        ("::{async_block#0}", "::{async}"),
        ("::{async_block_env#", "::{async#"),
    ];
    spelled.iter().fold(path.to_owned(), |path, (from, to)| path.replace(from, to)) + arguments
}

pub fn sentence(phrase: &str) -> String {
    let mut rest = phrase.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_separated() {
        assert_eq!(
            [7, 999, 1000, 1_234_567].map(super::number),
            ["7", "999", "1,000", "1,234,567"]
        );
    }
}
