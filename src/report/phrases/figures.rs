//! Numbers, lists and places in words.

use std::sync::LazyLock;

use crate::model::paths;
use crate::schema::SourceEntry;

/// With commas between the thousands.
pub fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    for end in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(end, ',');
    }
    text
}

pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Bytes, and after a colon any bits.
pub fn bytes_and_bits(bits: u64) -> String {
    if bits.is_multiple_of(8) {
        (bits / 8).to_string()
    } else {
        format!("{}:{}", bits / 8, bits % 8)
    }
}

pub fn amount(bits: u64) -> String {
    match (bits / 8, bits % 8) {
        (bytes, 0) => counted(bytes, "byte"),
        (0, bits) => counted(bits, "bit"),
        (bytes, bits) => format!("{} {}", counted(bytes, "byte"), counted(bits, "bit")),
    }
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let said = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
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
