//! Takes apart the qualified names that compilers write.
//!
//! A member's type is a tree, and is never parsed. A template's arguments must be parsed: for a
//! type that is only declared, and for every type in a PDB, they exist only as text in the name.

use itertools::Itertools;

/// The words of a spelling that name nothing which a header must declare.
const KEYWORDS: &str = "void char short int long signed unsigned float double _Bool const volatile \
    __restrict _Atomic _Complex complex __int128 _Float16 _Float32 _Float64 _Float128 _Float32x \
    _Float64x __float128 __fp16 __bf16 _BitInt __attribute__ vector_size sizeof decltype nullptr \
    noexcept true false __ptr32 __ptr64 __int64 __unaligned __cdecl __stdcall __fastcall __thiscall \
    __vectorcall";
const TAG_KEYWORDS: [&str; 4] = ["struct", "class", "union", "enum"];
pub const ANONYMOUS_NAMESPACE: &str = "(anonymous namespace)";
/// How the made-up parts of names begin.
const MADE_UP: [&str; 7] =
    ["(anonymous", "(unnamed", "(type of", "(lambda", "<unnamed", "<lambda", "<anonymous"];

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, a number, a space or a punctuation mark.
    Plain(&'a str),
    Name {
        /// Qualified, with its template arguments.
        text: &'a str,
        /// The name followed `struct`, `class`, `union` or `enum`.
        is_tag: bool,
    },
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && word_length(text) == text.len() && !text.starts_with(char::is_numeric)
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(text.len())
}

/// The length of the bracketed group that `text` starts with.
fn group_length(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'<' | b'(' => depth += 1,
            b'>' | b')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}

/// The length of the qualified name that `text` starts with.
fn name_length(text: &str) -> Option<usize> {
    let mut end = 0;
    loop {
        let rest = &text[end..];
        let is_made_up = MADE_UP.iter().any(|start| rest.starts_with(start));
        end += if is_made_up { group_length(rest)? } else { word_length(rest) };
        if text[end..].starts_with('<') {
            end += group_length(&text[end..])?;
        }
        match text[end..].strip_prefix("::") {
            Some(rest) if !rest.starts_with('*') => end += 2,
            _ => return Some(end),
        }
    }
}

/// None if the text holds anything that could be more than a type to a compiler.
pub fn tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
    let (mut tokens, mut is_tag) = (Vec::new(), false);
    while !text.is_empty() {
        let word = &text[..word_length(text)];
        let mut length = word.len().max(1);
        // `class` is a plain name in C, as in the kernel's `struct class`.
        let starts_name = |c: char| c.is_alphabetic() || "_$(<".contains(c);
        let is_before_name =
            text[word.len()..].strip_prefix(' ').is_some_and(|rest| rest.starts_with(starts_name));
        if !is_tag && is_before_name && TAG_KEYWORDS.contains(&word) {
            (is_tag, length) = (true, text.len() - text[length..].trim_start().len());
        } else if word.starts_with(char::is_numeric)
            || KEYWORDS.split(' ').any(|known| known == word)
        {
            tokens.push(Token::Plain(if word == "complex" { "_Complex" } else { word }));
        } else if !word.is_empty() || MADE_UP.iter().any(|start| text.starts_with(start)) {
            length = name_length(text)?;
            tokens.push(Token::Name { text: &text[..length], is_tag: std::mem::take(&mut is_tag) });
        } else if let Some(mark) = ["::*", "..."].into_iter().find(|mark| text.starts_with(mark)) {
            length = mark.len();
            tokens.push(Token::Plain(mark));
        } else if text.starts_with([' ', '*', '&', '(', ')', '[', ']', ',', '-']) {
            tokens.push(Token::Plain(&text[..1]));
        } else {
            return None;
        }
        text = &text[length..];
    }
    Some(tokens)
}

/// Cuts `text` at each `separator` that stands outside all brackets.
pub fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, c) in text.char_indices() {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(text[start..at].trim());
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// A qualified name that C++ can write.
#[derive(Debug, PartialEq)]
pub struct Name<'a> {
    /// All before the last `::`.
    pub scope: &'a str,
    pub identifier: &'a str,
    pub arguments: Option<Vec<&'a str>>,
}

impl<'a> Name<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let segments = split(name, "::");
        let (last, scopes) = segments.split_last()?;
        let is_plain = |scope: &&str| {
            *scope == ANONYMOUS_NAMESPACE || is_identifier(scope.split('<').next().unwrap_or(scope))
        };
        let (identifier, rest) = last.split_at(word_length(last));
        let arguments = match rest.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            Some(list) if list.trim().is_empty() => Some(Vec::new()),
            Some(list) => Some(split(list, ",")),
            None if rest.is_empty() => None,
            None => return None,
        };
        // An address as an argument would need its variable or function declared.
        let is_writable = |argument: &&str| {
            !argument.starts_with('&') && !argument.starts_with("(&") && tokens(argument).is_some()
        };
        let scope = name.trim_end().strip_suffix(last)?.trim_end().trim_end_matches("::");
        let is_sound = is_identifier(identifier)
            && scopes.iter().all(is_plain)
            && arguments.iter().flatten().all(is_writable);
        is_sound.then_some(Self { scope, identifier, arguments })
    }
}

/// Whether a template argument is a value, such as `4`, `true` or `(Mode)2`, and not a type.
pub fn is_value(argument: &str) -> bool {
    let is_cast = argument.starts_with('(') && argument.ends_with(char::is_numeric);
    is_cast
        || argument.starts_with(|c: char| c.is_numeric() || c == '-')
        || ["true", "false", "nullptr"].contains(&argument)
}

/// An identifier that recalls any name.
pub fn flattened(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut flat = words.filter(|word| !word.is_empty()).join("_");
    flat.truncate(60);
    if is_identifier(&flat) { flat } else { format!("type_{flat}") }
}

/// Any text, as a comment that it cannot end.
pub fn comment(text: &str) -> String {
    let shown = |c: char| if (c.is_ascii_graphic() && c != '`') || c == ' ' { c } else { '?' };
    let text: String = text.chars().take(200).map(shown).collect();
    format!("/* {} */", text.replace('/', " / "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<(&str, bool)> {
        let name = |token| match token {
            Token::Name { text, is_tag } => Some((text, is_tag)),
            Token::Plain(_) => None,
        };
        tokens(text).unwrap().into_iter().filter_map(name).collect()
    }

    #[test]
    fn names_are_told_from_keywords() {
        assert_eq!(
            names("const struct page *(*)(gfp_t, long int)"),
            [("page", true), ("gfp_t", false)]
        );
        assert_eq!(
            names("a::Box<b::C, 2>::Node Owner::*"),
            [("a::Box<b::C, 2>::Node", false), ("Owner", false)]
        );
        assert_eq!(names("struct class *(*)(struct class)"), [("class", true); 2]);
        assert_eq!(names("Outer::(type of x)[2]"), [("Outer::(type of x)", false)]);
    }

    #[test]
    fn code_in_a_spelling_is_refused() {
        for text in ["int; void f() {}", "int\n#include <x>", "int /* */", "\"a\"", "a<b"] {
            assert_eq!(tokens(text), None, "{text}");
        }
        assert_eq!(Name::parse("Box<int; x>"), None);
        assert_eq!(comment("a*/b\n"), "/* a* / b? */");
    }

    #[test]
    fn a_name_has_a_scope_and_arguments() {
        let name = Name::parse("std::map<K, V>::pair<const K, Box<1, 2> >").unwrap();
        assert_eq!((name.scope, name.identifier), ("std::map<K, V>", "pair"));
        assert_eq!(name.arguments.unwrap(), ["const K", "Box<1, 2>"]);
    }
}
