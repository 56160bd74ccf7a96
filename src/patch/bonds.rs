//! Finds the members that a reader of the source would expect to stay together.

use std::ops::Range;

use super::study::Study;
use super::text::{Body, Place, trivia};
use crate::advice::Bond;

/// A heuristic: the words that mark a member as the number of elements in another.
const COUNT_WORDS: [&str; 14] = [
    "len",
    "length",
    "count",
    "cnt",
    "size",
    "sz",
    "n",
    "nr",
    "num",
    "cap",
    "capacity",
    "used",
    "alloc",
    "allocated",
];

pub struct SourceBond {
    pub bond: Bond,
    pub place: Place,
    /// Why the members belong together, as a clause.
    pub reason: &'static str,
}

/// The bonds between the members that the binary has, the most important first.
pub fn bonds(study: &Study, text: &[u8]) -> Vec<SourceBond> {
    let body = &study.body;
    let sections = body.statements.chunk_by(|one, next| one.access == next.access);
    let sections =
        sections.map(|section| section[0].members.start..section[section.len() - 1].members.end);
    let statements = body.statements.iter().map(|statement| statement.members.clone());
    let mut bonds = Vec::new();
    let mut add = |kind: fn(Range<usize>) -> Bond, reason, found: Vec<Range<usize>>| {
        for members in found.into_iter().filter(|members| members.len() < body.members.len()) {
            let [start, end] = [members.start, members.end]
                .map(|member| study.in_source.partition_point(|&built| built < member));
            if end - start > 1 {
                let place =
                    body.place(body.statements[body.statement_of(members.start)].code.start);
                bonds.push(SourceBond { bond: kind(start..end), place, reason });
            }
        }
    };
    add(Bond::Group, "the members under one access label stay together", sections.collect());
    add(Bond::Adjacent, "the members of one declaration stay together", statements.collect());
    add(Bond::Adjacent, "a pointer and its count stay together", counted_pointers(body, text));
    add(Bond::Group, "the members under one comment stay together", commented_groups(body, text));
    bonds
}

/// Each pointer or array with the counts that follow it, or else with a count just before it.
fn counted_pointers(body: &Body, text: &[u8]) -> Vec<Range<usize>> {
    let is_pointer = |member: usize| {
        let code = body.statements[body.statement_of(member)].code.clone();
        text[code].iter().any(|byte| matches!(byte, b'*' | b'['))
    };
    let counts = |count: usize, pointer: usize| {
        !is_pointer(count) && is_count_of(&body.members[count].name, &body.members[pointer].name)
    };
    let mut found: Vec<Range<usize>> = Vec::new();
    for pointer in (0..body.members.len()).filter(|&member| is_pointer(member)) {
        let following = (pointer + 1..body.members.len()).take_while(|&next| counts(next, pointer));
        let first_free = found.last().map_or(0, |earlier| earlier.end);
        if let Some(last) = following.last() {
            found.push(pointer..last + 1);
        } else if pointer > first_free && counts(pointer - 1, pointer) {
            found.push(pointer - 1..pointer + 1);
        }
    }
    found
}

/// Whether `name` is a count word alone, as `len`, or with the pointer's own name, as `nitems`.
fn is_count_of(name: &str, pointer: &str) -> bool {
    let plain = |name: &str| name.trim_start_matches("m_").replace('_', "").to_lowercase();
    let (name, pointer) = (plain(name), plain(pointer));
    let rests =
        COUNT_WORDS.iter().flat_map(|word| [name.strip_prefix(word), name.strip_suffix(word)]);
    rests.flatten().any(|rest| rest.is_empty() || (rest.len() > 2 && pointer.contains(rest)))
}

/// The members from each comment down to the next empty line or comment. A documentation comment
/// is about one member only, and starts no group.
fn commented_groups(body: &Body, text: &[u8]) -> Vec<Range<usize>> {
    let comment_above = |at: usize| text[trivia::comments_above(text, at)].trim_ascii();
    let paragraphs = body
        .statements
        .chunk_by(|one, next| trivia::newlines(text, one.whole.end..next.code.start) <= 1);
    let has_heading = |at: usize| {
        let comment = comment_above(at);
        let starts_with =
            |marks: &[&str]| marks.iter().any(|mark| comment.starts_with(mark.as_bytes()));
        starts_with(&["//", "/*"]) && !starts_with(&["/**", "///", "/*!", "//!"])
    };
    let groups = paragraphs.filter(|paragraph| has_heading(paragraph[0].code.start));
    groups.map(|group| group[0].members.start..group[group.len() - 1].members.end).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_count_is_known_by_its_name() {
        let counts_items = |name| super::is_count_of(name, "m_items");
        assert!(
            ["len", "size_", "nitems", "m_itemCount", "num_items"].into_iter().all(counts_items)
        );
        assert!(!["name", "ref_count", "flags", "next"].into_iter().any(counts_items));
    }
}
