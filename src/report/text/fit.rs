//! Shortens names and paths, and wraps prose, to a width in terminal columns.

use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use itertools::Itertools;
use rayon::prelude::*;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::names;

pub fn width(text: &str) -> usize {
    text.width()
}

/// Most long names are plainly too long. Not measuring them takes 7% off a list of all Ceph's types.
fn is_wider(text: &str, room: usize) -> bool {
    text.len() > room
        && (text.bytes().filter(u8::is_ascii_graphic).nth(room).is_some() || width(text) > room)
}

fn take(chars: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
    let fits =
        |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
    chars.take_while(fits).collect()
}

fn tail(text: &str, room: usize) -> String {
    take(text.chars().rev(), room).into_iter().rev().collect()
}

/// As much of the text's start as fits.
pub fn start(text: &str, room: usize) -> String {
    if !is_wider(text, room) {
        return text.to_owned();
    }
    take(text.chars(), room.saturating_sub(1)).into_iter().chain(['…']).collect()
}

/// Cuts a name where it says least. Template arguments go first, the deepest before the rest. The
/// outer scopes go next, and last the middle of the name itself.
pub fn name(name: &str, room: usize) -> String {
    let mut shorter = name.to_owned();
    for depth in (0..4).rev() {
        if is_wider(&shorter, room) {
            shorter = without_arguments_past(name, depth);
        }
    }
    if !is_wider(&shorter, room) {
        return shorter;
    }
    if let Some(tag) =
        ["const ", "struct ", "union "].iter().find_map(|word| name.strip_prefix(word))
    {
        return self::name(tag, room);
    }
    let is_telling = |end: &&str| end.len() < shorter.len() && !end.starts_with(['{', '(']);
    let mut ends = names::suffixes(&shorter).filter(is_telling);
    if let Some(end) = ends.find(|end| width(end) < room) {
        return format!("…{end}");
    }
    let start: String = take(shorter.chars(), room / 3).into_iter().collect();
    format!("{start}…{}", tail(&shorter, room.saturating_sub(room / 3 + 1)))
}

/// Each name cut to `room`, with the words that tell it from the others that are cut to the same.
pub fn names<'a>(names: &[&'a str], room: usize) -> Vec<(String, Vec<&'a str>)> {
    let mut labels: Vec<_> =
        names.par_iter().map(|whole| (name(whole, room), Vec::new())).collect();
    let short = |&position: &usize| &labels[position].0;
    let alike = (0..labels.len()).into_group_map_by_with_hasher(short, RandomState::default());
    let mut groups: Vec<Vec<usize>> = alike.into_values().collect();
    while let Some(group) = groups.pop() {
        let first = names[group[0]];
        let differences = group.iter().filter_map(|&other| first_difference(first, names[other]));
        let Some(at) = differences.min() else { continue };
        let mut by_word: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for position in group {
            let word = word_around(names[position], at);
            labels[position].1.push(word);
            by_word.entry(word).or_default().push(position);
        }
        groups.extend(by_word.into_values());
    }
    labels
}

fn first_difference(one: &str, other: &str) -> Option<usize> {
    const STEP: usize = 32;
    let (mine, theirs) = (one.as_bytes(), other.as_bytes());
    let chunks = mine.chunks_exact(STEP).zip(theirs.chunks_exact(STEP));
    let alike = STEP * chunks.take_while(|(mine, theirs)| mine == theirs).count();
    let more =
        mine[alike..].iter().zip(&theirs[alike..]).take_while(|(mine, theirs)| mine == theirs);
    let end = alike + more.count();
    (0..=end).rfind(|&at| one.is_char_boundary(at)).filter(|_| end < one.len().max(other.len()))
}

/// The character at byte `at`, and the rest of the word or words that it touches.
fn word_around(text: &str, at: usize) -> &str {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut after = text[at..].chars();
    after.next();
    let start = text[..at].trim_end_matches(is_in_word).len();
    &text[start..text.len() - after.as_str().trim_start_matches(is_in_word).len()]
}

/// The names of one column. Those that would look alike end in what sets them apart.
pub fn column(whole: &[&str], room: usize) -> Vec<String> {
    let label = |(whole, (short, words)): (&&str, (String, Vec<&str>))| {
        if words.is_empty() {
            return short;
        }
        let words = name(&words.join(" "), room / 2);
        format!("{} ‹{words}›", name(whole, room.saturating_sub(width(&words) + 3)))
    };
    whole.iter().zip(names(whole, room)).map(label).collect()
}

fn without_arguments_past(name: &str, kept: usize) -> String {
    let (mut text, mut depth, mut start) = (String::new(), 0usize, 0);
    for at in memchr::memchr2_iter(b'<', b'>', name.as_bytes()) {
        let opens = name.as_bytes()[at] == b'<';
        if opens && depth == kept {
            text.extend([&name[start..=at], "…"]);
        } else if !opens && depth == kept + 1 {
            start = at;
        }
        depth = if opens { depth + 1 } else { depth.saturating_sub(1) };
    }
    text + if depth <= kept { &name[start..] } else { "" }
}

pub fn path(path: &str, room: usize) -> String {
    if width(path) <= room {
        return path.to_owned();
    }
    let end = tail(path, room.saturating_sub(1));
    format!("…{}", &end[end.find('/').unwrap_or(0)..])
}

pub fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut lines = vec![(String::new(), 0)];
    for word in text.split_inclusive(' ') {
        let word = if width(word) > room { name(word, room) } else { word.to_owned() };
        match lines.last_mut() {
            Some((line, used)) if *used + width(word.trim_end()) <= room => {
                *used += width(&word);
                line.push_str(&word);
            }
            _ => lines.push((word.clone(), width(&word))),
        }
    }
    lines.into_iter().map(|(line, _)| line.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_arguments_go_first() {
        let long = "app::Map<app::Key<long>, Box<Box<char>>>::Node";
        assert_eq!(name(long, 40), "app::Map<app::Key<…>, Box<…>>::Node");
        assert_eq!(name(long, 20), "app::Map<…>::Node");
        assert_eq!(name("app::net::http::Request", 14), "…http::Request");
        assert_eq!(name("型型型型型型型型", 9), "型…型型");
    }

    #[test]
    fn names_that_are_cut_alike_keep_what_sets_them_apart() {
        let whole = ["Map<first_key, int>", "Map<first_key, long>", "Map<other_key, int>", "Set"];
        let words: Vec<_> = names(&whole, 8).into_iter().map(|(_, words)| words).collect();
        assert_eq!(words, [&["first_key", "int"][..], &["first_key", "long"], &["other_key"], &[]]);
        let pair = ["Table<a_long_argument, 1>", "Table<a_long_argument, 2>"];
        assert_eq!(column(&pair, 16), ["Table<…> ‹1›", "Table<…> ‹2›"]);
    }

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!(path("include/linux/sched.h:737", 20), "…/linux/sched.h:737");
    }
}
