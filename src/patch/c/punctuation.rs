//! Finds brackets, commas and directives in C and C++ text. libclang tells where things start, and this
//! tells where their text ends.

use crate::patch::text::{Span, trivia};

/// A word, a literal or one mark of punctuation.
#[derive(Clone, Debug)]
pub struct Token {
    pub span: Span,
    pub first: u8,
    /// How many brackets are open after it.
    pub depth: isize,
}

impl Token {
    pub fn is(&self, mark: u8) -> bool {
        self.first == mark && self.depth == 0
    }
}

/// A directive is one token, which starts with `#`.
pub fn tokens(text: &[u8], span: Span) -> impl Iterator<Item = Token> {
    let (mut at, mut depth) = (span.start, 0);
    std::iter::from_fn(move || {
        let start =
            Some(trivia::comments(text, at..span.end).1).filter(|&start| start < span.end)?;
        let first = text[start];
        at = match first {
            b'"' | b'\'' => literal_end(text, start),
            b'#' if trivia::starts_line(text, start) => directive_end(text, start),
            _ if is_word_byte(first) => word_end(text, start),
            _ => start + 1,
        };
        depth += isize::from(b"([{".contains(&first)) - isize::from(b")]}".contains(&first));
        Some(Token { span: start..at, first, depth })
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// A number may hold `'` between its digits.
fn word_end(text: &[u8], start: usize) -> usize {
    let goes_on =
        |byte: &&u8| is_word_byte(**byte) || (**byte == b'\'' && text[start].is_ascii_digit());
    start + text[start..].iter().take_while(goes_on).count()
}

fn literal_end(text: &[u8], start: usize) -> usize {
    let opening = memchr::memchr(b'(', &text[start..]).filter(|_| text[..=start].ends_with(b"R\""));
    if let Some(opening) = opening {
        let closing = [b")", &text[start + 1..start + opening], b"\""].concat();
        return memchr::memmem::find(&text[start..], &closing)
            .map_or(text.len(), |at| start + at + closing.len());
    }
    let mut at = start + 1;
    while at < text.len() && text[at] != text[start] && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

fn directive_end(text: &[u8], start: usize) -> usize {
    let mut at = start;
    loop {
        let end = trivia::line_end(text, at);
        match memchr::memmem::find(&text[at..end], b"/*")
            .and_then(|comment| trivia::comment_end(text, at + comment))
        {
            Some(after_comment) => at = after_comment,
            None if text[..end].ends_with(b"\\") && end < text.len() => {
                at = trivia::next_line(text, end)
            }
            None => return end,
        }
    }
}

/// The name of a directive, such as `ifdef`, and the word after it.
pub fn directive_words(text: &[u8], directive: &Token) -> [String; 2] {
    let line = String::from_utf8_lossy(&text[directive.span.clone()]);
    let mut words = trivia::words(&line).map(str::to_owned);
    [words.next().unwrap_or_default(), words.next().unwrap_or_default()]
}

pub fn has_directive(text: &[u8], span: Span) -> bool {
    tokens(text, span).any(|token| token.first == b'#')
}

/// Just past the bracket that closes the first one from `start` on.
pub fn closing(text: &[u8], start: usize) -> Option<usize> {
    let last = tokens(text, start..text.len())
        .find(|token| token.depth <= 0 && b")]};".contains(&token.first))?;
    (last.depth == 0 && last.first != b';').then_some(last.span.end)
}

/// The text of each item between a list's brackets, given a position in each. A comma that starts no
/// item lies between a template's arguments. It is `None` if a macro writes commas or brackets.
pub fn items(text: &[u8], inside: Span, positions: &[usize]) -> Option<Vec<Span>> {
    let all: Vec<Token> = tokens(text, inside).collect();
    let is_balanced = all.iter().all(|token| token.depth >= 0) && all.last()?.depth == 0;
    let mut items: Vec<Span> = Vec::new();
    for piece in all.split(|token| token.is(b',')).filter(|piece| !piece.is_empty()) {
        let span = piece[0].span.start..piece[piece.len() - 1].span.end;
        match positions.get(items.len()) {
            Some(position) if span.contains(position) => items.push(span),
            _ => {
                items.last_mut().filter(|last| text[(*last).clone()].contains(&b'<'))?.end =
                    span.end
            }
        }
    }
    (is_balanced && items.len() == positions.len()).then_some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split<'a>(list: &'a str, starts: &[&str]) -> Option<Vec<&'a str>> {
        let positions: Vec<usize> = starts.iter().map(|start| list.find(start).unwrap()).collect();
        let spans = items(list.as_bytes(), 0..list.len(), &positions)?;
        Some(spans.into_iter().map(|span| &list[span]).collect())
    }

    #[test]
    fn only_commas_between_items_split_a_list() {
        let list = r#"f(1, 2), /* , */ ",", pair<a, b>{}, 1'000, R"x(",)x", ',',"#;
        let expected = ["f(1, 2)", r#"",""#, "pair<a, b>{}", "1'000", r#"R"x(",)x""#, "','"];
        assert_eq!(split(list, &expected).unwrap(), expected);
    }

    #[test]
    fn a_macro_that_writes_two_items_is_noticed() {
        assert_eq!(split("BOTH, 3", &["BOTH", "BOTH", "3"]), None);
        assert_eq!(split("1, NOTHING, 3", &["1", "3"]), None);
    }
}
