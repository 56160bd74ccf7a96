//! The tokens and directives of a C or C++ file, as the preprocessor sees them.

use std::borrow::Cow;

use crate::patch::text::{FileId, Origin, Span, trivia};

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// A literal's contents are left out, and an operator comes one character at a time.
    pub text: Cow<'a, str>,
    pub origin: Origin,
    pub follows_space: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit())
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }

    /// 1 for an opening bracket, and -1 for a closing one.
    pub fn nesting(&self) -> isize {
        match &*self.text {
            "(" | "{" | "[" => 1,
            ")" | "}" | "]" => -1,
            _ => 0,
        }
    }

    /// Another token, which no one wrote, in this one's place.
    pub fn respelled(&self, text: &'static str) -> Self {
        let origin = Origin { is_written: false, ..self.origin.clone() };
        Self { text: text.into(), origin, follows_space: true }
    }
}

#[derive(Clone, Debug)]
pub struct Directive<'a> {
    pub span: Span,
    /// `if`, `define`, `include` and so on.
    pub name: Cow<'a, str>,
    pub arguments: Vec<Token<'a>>,
    /// How many of the file's tokens come before it.
    pub position: usize,
}

impl Directive<'_> {
    pub fn opens(&self) -> bool {
        self.name.starts_with("if")
    }

    pub fn is_alternative(&self) -> bool {
        self.name.starts_with("el")
    }

    pub fn closes(&self) -> bool {
        self.name == "endif"
    }

    /// The word that it defines, undefines or tests.
    pub fn subject(&self) -> &str {
        self.arguments.first().map_or("", |token| &token.text)
    }

    /// The path in an `#include`, and whether it is in quotes.
    pub fn included(&self, text: &[u8]) -> Option<(String, bool)> {
        if !matches!(&*self.name, "include" | "import") {
            return None;
        }
        let first = self.arguments.first()?;
        let rest = &text[first.origin.span.start..self.span.end];
        let length = rest[1..].iter().position(|byte| matches!(byte, b'"' | b'>'))?;
        Some((String::from_utf8_lossy(&rest[1..=length]).replace('\\', "/"), rest[0] == b'"'))
    }
}

pub struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub directives: Vec<Directive<'a>>,
}

pub fn lex(file: FileId, text: &[u8]) -> Lexed<'_> {
    let mut lexed = Lexed { tokens: Vec::new(), directives: Vec::new() };
    let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let (mut is_line_start, mut is_in_directive, mut follows_space) = (true, false, true);
    while let Some(&byte) = text.get(at) {
        if byte == b'\n' {
            (is_line_start, is_in_directive) = (true, false);
        }
        if let Some(end) = space_end(text, at) {
            (at, follows_space) = (end, true);
            continue;
        }
        let (end, spelling) = token_at(text, at);
        let origin = Origin { file, span: at..end, is_written: true };
        let token = Token { text: spelling, origin, follows_space };
        match lexed.directives.last_mut() {
            Some(directive) if is_in_directive => {
                directive.span.end = end;
                if directive.name.is_empty() {
                    directive.name = token.text;
                } else {
                    directive.arguments.push(token);
                }
            }
            _ if is_line_start && byte == b'#' => {
                let (position, arguments) = (lexed.tokens.len(), Vec::new());
                lexed.directives.push(Directive {
                    span: at..end,
                    name: "".into(),
                    arguments,
                    position,
                });
                is_in_directive = true;
            }
            _ => lexed.tokens.push(token),
        }
        (at, is_line_start, follows_space) = (end, false, false);
    }
    lexed
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The end of the white space, comment or line continuation at `at`.
fn space_end(text: &[u8], at: usize) -> Option<usize> {
    match text[at] {
        b' ' | b'\t'..=b'\r' => Some(at + 1),
        b'\\' if trivia::ends_line(text, at + 1) => Some(trivia::next_line(text, at)),
        b'/' => trivia::comment_end(text, at),
        _ => None,
    }
}

fn token_at(text: &[u8], start: usize) -> (usize, Cow<'_, str>) {
    let is_number = text[start].is_ascii_digit();
    let continues =
        |&&byte: &&u8| is_word_byte(byte) || (is_number && matches!(byte, b'.' | b'\''));
    let end = start + text[start..].iter().take_while(continues).count();
    let prefix = &text[start..end];
    let is_prefix = matches!(prefix, b"" | b"L" | b"u" | b"U" | b"u8");
    match text.get(end) {
        Some(b'"') if matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
            (raw_string_end(text, end), "\"C\"".into())
        }
        // Every string is spelled so, because `extern "C"` must still parse.
        Some(b'"') if is_prefix => (literal_end(text, end), "\"C\"".into()),
        Some(b'\'') if is_prefix => (literal_end(text, end), "'c'".into()),
        _ => {
            let end = end.max(start + 1);
            (end, String::from_utf8_lossy(&text[start..end]))
        }
    }
}

/// An unclosed quote, as in the text of an `#error`, ends with its line.
fn literal_end(text: &[u8], quote: usize) -> usize {
    let mut at = quote + 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' if text[at + 1..].starts_with(b"\r\n") => at += 3,
            b'\\' => at += 2,
            _ if byte == text[quote] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

fn raw_string_end(text: &[u8], quote: usize) -> usize {
    let rest = &text[quote + 1..];
    let delimiter = &rest[..memchr::memchr(b'(', rest).unwrap_or(0)];
    let closer = [b")", delimiter, b"\""].concat();
    memchr::memmem::find(rest, &closer).map_or(text.len(), |at| quote + 1 + at + closer.len())
}

/// The position of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += tokens[at].nesting();
        depth <= 0
    })
}
