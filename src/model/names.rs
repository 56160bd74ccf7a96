//! Type names: one spelling for all compilers, and the pieces of a qualified name.

use super::limits;

const INTEGER_WORDS: [&str; 8] =
    ["signed", "unsigned", "short", "long", "int", "char", "__int64", "__int128"];

/// A spelling on which gcc, clang, MSVC and the demangler agree, for comparing names.
pub fn canonical(name: &str) -> String {
    let name = name.replace("`anonymous namespace'", "(anonymous namespace)");
    let name = name.replace("{anonymous}", "(anonymous namespace)");
    let tokens = tokens(&name);
    let mut out: Vec<&str> = Vec::with_capacity(tokens.len());
    // For each open bracket, where the type being spelled inside it starts in `out`.
    let mut starts = vec![0];
    let mut at = 0;
    while let Some(&token) = tokens.get(at) {
        at += 1;
        match token {
            "struct" | "class" | "union" | "enum" if tokens.get(at).is_some_and(|t| *t != ")") => {}
            "__ptr64" | "__cdecl" => {}
            "<" | "(" => {
                out.push(token);
                starts.push(out.len());
            }
            ">" | ")" => {
                out.push(token);
                starts.truncate(starts.len().max(2) - 1);
            }
            "," | "*" | "&" => {
                out.push(token);
                if let Some(start) = starts.last_mut() {
                    *start = out.len();
                }
            }
            "const" | "volatile" => {
                let start = starts.last().copied().unwrap_or(0);
                let after_const = token == "volatile" && out.get(start) == Some(&"const");
                let position = start + usize::from(after_const);
                // A baseline may repeat the qualifier of an array's element.
                if out.get(position) != Some(&token) {
                    out.insert(position, token);
                }
            }
            "_Bool" => out.push("bool"),
            word if INTEGER_WORDS.contains(&word) => {
                let run = tokens[at..].iter().take_while(|t| INTEGER_WORDS.contains(t)).count();
                out.extend(integer_type(&tokens[at - 1..at + run]));
                at += run;
            }
            number if number.starts_with(|c: char| c.is_ascii_digit()) => {
                out.push(number.trim_end_matches(['u', 'U', 'l', 'L']));
            }
            _ => out.push(token),
        }
    }
    let mut text = String::with_capacity(name.len());
    for token in out {
        if text.ends_with(is_word_char) && token.starts_with(is_word_char) {
            text.push(' ');
        }
        text.push_str(token);
    }
    text
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn tokens(name: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = name.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
        let (token, tail) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = tail.trim_start();
    }
    tokens
}

fn integer_type<'a>(words: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    let count = |word| words.iter().filter(|&&w| w == word).count();
    let width = if count("char") > 0 {
        if count("signed") > 0 { "signed char" } else { "char" }
    } else if count("short") > 0 {
        "short"
    } else if count("__int128") > 0 {
        "__int128"
    } else if count("long") > 1 || count("__int64") > 0 {
        "long long"
    } else if count("long") == 1 {
        "long"
    } else {
        "int"
    };
    (count("unsigned") > 0).then_some("unsigned").into_iter().chain([width])
}

/// The name with every `<…>` removed: what instances of one template have in common.
pub fn without_arguments(name: &str) -> String {
    let mut depth = 0usize;
    let outside = |&c: &char| {
        let was_outside = depth == 0;
        match c {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    };
    name.chars().filter(outside).collect()
}

/// The name and each shorter form of it, dropping one scope at a time.
pub fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let mut depth = 0usize;
    let starts = bytes.iter().enumerate().filter_map(move |(at, &byte)| {
        match byte {
            b'<' | b'(' | b'[' => depth += 1,
            b'>' | b')' | b']' => depth = depth.saturating_sub(1),
            b':' if depth == 0 && at > 0 && bytes[at - 1] == b':' => return Some(at + 1),
            // Go separates with these.
            b'.' | b'/' if depth == 0 => return Some(at + 1),
            _ => {}
        }
        None
    });
    std::iter::once(0).chain(starts).map(move |start| &name[start..])
}

/// For a spelling of a type that has no name of its own: what follows the name that stands in.
pub fn after_made_up_name(spelling: &str) -> Option<&str> {
    let (_, rest) = spelling.rsplit_once("::(").filter(|_| !spelling.contains('<'))?;
    let (label, after) = rest.split_once(')')?;
    let is_made_up = label.starts_with("type of ") || label.starts_with("anonymous ");
    (is_made_up && !after.contains("::")).then_some(after)
}

/// What each byte adds to the depth of brackets, read from the end. On Ceph's names, a table is
/// three times as fast as a `match`.
const DEPTH_BACKWARDS: [i8; 256] = {
    let mut steps = [0; 256];
    (steps[b'>' as usize], steps[b')' as usize], steps[b']' as usize]) = (1, 1, 1);
    (steps[b'<' as usize], steps[b'(' as usize], steps[b'[' as usize]) = (-1, -1, -1);
    steps
};

/// The name without its scopes.
pub fn unqualified(name: &str) -> &str {
    // The last scope is the one nearest the end, outside any brackets.
    let (bytes, mut depth) = (name.as_bytes(), 0);
    for (at, &byte) in bytes.iter().enumerate().rev() {
        depth += isize::from(DEPTH_BACKWARDS[usize::from(byte)]);
        if depth <= 0 {
            depth = 0;
            if matches!(bytes[..=at], [.., b':', b':'] | [.., b'.' | b'/']) {
                return &name[at + 1..];
            }
        }
    }
    name
}

/// The name without scopes or template arguments, as a constructor is spelled.
pub fn identifier(name: &str) -> &str {
    let name = unqualified(name);
    match name.split_once(['<', '[']) {
        // Go has its arguments in square brackets. Its maps and arrays have more after them.
        Some((generic, _)) if name.as_bytes()[generic.len()] == b'[' => {
            if name.ends_with(']') && !generic.is_empty() && generic.chars().all(is_word_char) {
                generic
            } else {
                name.split('<').next().unwrap_or(name)
            }
        }
        Some((template, _)) => template,
        None => name,
    }
}

/// The Rust module or the Go package in a type's name.
pub fn module(name: &str) -> Option<&str> {
    let plain = name.split(['<', '[', '{']).next()?;
    let scopes = &plain[..plain.len() - unqualified(plain).len()];
    scopes.strip_suffix("::").or(scopes.strip_suffix('.')).filter(|module| !module.contains(' '))
}

/// What a name is filed under. Every spelling that a user may type for it has the same key.
pub fn lookup_key(name: &str) -> String {
    match identifier(name) {
        word if word.chars().all(is_word_char) => word.to_lowercase(),
        // Such as a Rust tuple, or a Go map.
        phrase => identifier(&canonical(phrase)).to_lowercase(),
    }
}

/// Cuts a name that is past the limit. A digest of the whole keeps distinct names distinct.
pub fn bounded(mut name: String) -> String {
    if name.len() > limits::NAME_BYTES {
        let digest = crc32fast::hash(name.as_bytes());
        let end = (0..limits::NAME_BYTES / 2).rfind(|&end| name.is_char_boundary(end));
        name.truncate(end.unwrap_or(0));
        name.push_str(&format!("…#{digest:08x}"));
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_spellings_agree() {
        for (one, other) in [
            ("Box<long unsigned int, 3>", "Box<unsigned long, 3UL>"),
            ("Box<char const*>", "Box<const char *>"),
            ("A<B<short int> const, int* const>", "A<const B<short>, int *const>"),
            ("Box<struct Tag,unsigned __int64>", "Box<Tag, long long unsigned int>"),
            ("`anonymous namespace'::A", "(anonymous namespace)::A"),
            ("Box<unsigned>", "Box<unsigned int>"),
        ] {
            assert_eq!(canonical(one), canonical(other));
        }
    }

    #[test]
    fn different_types_stay_different() {
        for (one, other) in [
            ("Box<long>", "Box<long long>"),
            ("Box<char>", "Box<signed char>"),
            ("Box<const int *>", "Box<int *const>"),
            ("Box<long double>", "Box<double>"),
        ] {
            assert_ne!(canonical(one), canonical(other));
        }
    }

    #[test]
    fn scopes_inside_arguments_are_not_scopes() {
        let name = "a::Map<b::Key>::Node<c::d>";
        assert_eq!(suffixes(name).collect::<Vec<_>>(), [name, &name[3..], "Node<c::d>"]);
        assert_eq!(identifier(name), "Node");
        assert_eq!(without_arguments(name), "a::Map::Node");
    }
}
