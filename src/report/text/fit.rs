//! Shortens names and paths, and wraps prose, to a width in terminal columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub fn width(text: &str) -> usize {
    text.width()
}

fn take(chars: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
    let fits =
        |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
    chars.take_while(fits).collect()
}

fn tail(text: &str, room: usize) -> String {
    take(text.chars().rev(), room).into_iter().rev().collect()
}

/// Template arguments go first, the deepest before the rest. Then the middle goes.
pub fn name(name: &str, room: usize) -> String {
    let mut shorter = name.to_owned();
    for depth in (0..4).rev() {
        if width(&shorter) > room {
            shorter = without_arguments_past(name, depth);
        }
    }
    if width(&shorter) <= room {
        return shorter;
    }
    let start: String = take(shorter.chars(), room / 3).into_iter().collect();
    format!("{start}…{}", tail(&shorter, room.saturating_sub(room / 3 + 1)))
}

fn without_arguments_past(name: &str, kept: usize) -> String {
    let (mut text, mut depth) = (String::new(), 0usize);
    for c in name.chars() {
        depth -= usize::from(c == '>' && depth > 0);
        if depth <= kept {
            text.push(c);
        }
        depth += usize::from(c == '<');
        if c == '<' && depth == kept + 1 {
            text.push('…');
        }
    }
    text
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
        assert_eq!(name("型型型型型型型型", 9), "型…型型");
    }

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!(path("include/linux/sched.h:737", 20), "…/linux/sched.h:737");
    }
}
