//! Lines, white space and comments, in the stretches of a file that lie between its tokens.

use super::Span;

pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// Before the line's `\n` or `\r\n`.
pub fn line_end(text: &[u8], at: usize) -> usize {
    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    if end > at && text[end - 1] == b'\r' { end - 1 } else { end }
}

pub fn next_line(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length + 1)
}

/// What ends the line that holds `at`.
pub fn newline(text: &[u8], at: usize) -> &'static str {
    if text[line_end(text, at)..].starts_with(b"\r") { "\r\n" } else { "\n" }
}

pub fn newlines(text: &[u8], span: Span) -> usize {
    memchr::memchr_iter(b'\n', &text[span]).count()
}

pub fn is_blank(text: &[u8]) -> bool {
    text.trim_ascii().is_empty()
}

pub fn starts_line(text: &[u8], at: usize) -> bool {
    is_blank(&text[line_start(text, at)..at])
}

pub fn ends_line(text: &[u8], at: usize) -> bool {
    is_blank(&text[at..line_end(text, at)])
}

/// The first byte from `at` on that is no space or tab.
pub fn after_spaces(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

pub fn indentation(text: &[u8], at: usize) -> String {
    let start = line_start(text, at);
    String::from_utf8_lossy(&text[start..after_spaces(text, start)]).into_owned()
}

/// The end of the comment that starts at `at`, if one does.
pub fn comment_end(text: &[u8], at: usize) -> Option<usize> {
    match text.get(at..at + 2)? {
        b"//" => Some(line_end(text, at)),
        b"/*" => {
            let length = memchr::memmem::find(&text[at + 2..], b"*/");
            Some(length.map_or(text.len(), |length| at + length + 4))
        }
        _ => None,
    }
}

/// The comments that come before anything else in `span`, and where that other thing starts.
pub fn comments(text: &[u8], span: Span) -> (Vec<Span>, usize) {
    let (mut found, mut at) = (Vec::new(), span.start);
    while at < span.end {
        if text[at].is_ascii_whitespace() {
            at += 1;
        } else if let Some(end) = comment_end(text, at) {
            found.push(at..end);
            at = end;
        } else {
            break;
        }
    }
    (found, at)
}

pub fn is_trivia(text: &[u8], span: Span) -> bool {
    span.start <= span.end && comments(text, span.clone()).1 >= span.end
}

/// The comments on the lines right above `at`, or before it on its own line.
pub fn comments_above(text: &[u8], at: usize) -> Span {
    let mut start = line_start(text, at);
    while start > 0 {
        let above = line_start(text, start - 1);
        let line = text[above..start].trim_ascii();
        let opening = memchr::memmem::rfind(&text[..start], b"/*");
        start = match opening {
            _ if line.starts_with(b"//") => above,
            Some(opening) if line.ends_with(b"*/") && starts_line(text, opening) => {
                line_start(text, opening)
            }
            _ => break,
        };
    }
    start..at
}

/// Runs of letters, digits and underscores.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}
