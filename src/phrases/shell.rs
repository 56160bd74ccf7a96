//! Commands that a report offers for the user to type.

use std::borrow::Cow;

/// Quotes an argument for this system's shell. Windows' `cmd` takes single quotes for plain text.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    if !cfg!(windows) {
        return shell_words::quote(word);
    }
    let is_plain = |c: char| c.is_alphanumeric() || r"\/:._-+".contains(c);
    if word.chars().all(is_plain) { word.into() } else { format!("\"{word}\"").into() }
}
