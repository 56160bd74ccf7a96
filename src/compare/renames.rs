//! Finds the added type that is a removed one under a new name.
//!
//! A wrong guess would fail a gate for growth that never happened, so a pair needs two signs: the
//! same members, and either the same place among the other types of its file or a shared typedef.
//! A type that also moved must have kept every member.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::differ::Differ;
use super::pairing::{Pairs, file_name, line};
use crate::model::names;
use crate::schema::{Part, PartKind, SlotOrigin, TypeEntry};

/// A type is compared with at most this many others that have the same clue.
const RIVALS: usize = 32;

/// Takes the renamed types out of those without a partner. The old one of each pair comes first.
pub fn take_renamed<'a>(pairs: &mut Pairs<'a>, differ: &Differ) -> Vec<[&'a TypeEntry; 2]> {
    if pairs.old.is_empty() || pairs.new.is_empty() {
        return Vec::new();
    }
    let [old, new] = [(0, &pairs.old), (1, &pairs.new)].map(|(side, unpaired)| {
        let kept = Neighbours::new(pairs.both.iter().map(|pair| pair[side]));
        let mut strays: Vec<Stray> =
            unpaired.iter().map(|entry| Stray::new(entry, &kept, differ)).collect();
        strays.sort_by_key(|stray| (file_name(stray.entry), line(stray.entry)));
        strays
    });
    let mut guesses = guesses(&old, &new);
    guesses.sort_by_key(|&(likeness, old, new)| (Reverse(likeness), old, new));
    let [mut old, mut new] =
        [old, new].map(|side| side.into_iter().map(|stray| Some(stray.entry)).collect::<Vec<_>>());
    let mut renamed = Vec::new();
    for (_, old_position, new_position) in guesses {
        if let Some(pair) = old[old_position].zip(new[new_position]) {
            renamed.push(pair.into());
            (old[old_position], new[new_position]) = (None, None);
        }
    }
    [pairs.old, pairs.new] = [old, new].map(|side| side.into_iter().flatten().collect());
    renamed
}

/// Each plausible pair of positions in `old` and `new`.
fn guesses(old: &[Stray], new: &[Stray]) -> Vec<(Likeness, usize, usize)> {
    let mut by_clue: HashMap<(&Clue, &str), [Vec<usize>; 2]> = HashMap::default();
    for (side, strays) in [old, new].into_iter().enumerate() {
        for (position, stray) in strays.iter().enumerate() {
            for clue in &stray.clues {
                by_clue.entry((clue, &stray.arguments)).or_default()[side].push(position);
            }
        }
    }
    let mut found = Vec::new();
    for ((clue, _), [old_positions, new_positions]) in by_clue {
        // A member's name that many types have says nothing about any of them.
        if matches!(clue, Clue::Member(_)) && old_positions.len().max(new_positions.len()) > RIVALS
        {
            continue;
        }
        for (rank, &old_position) in old_positions.iter().enumerate() {
            let nearest = new_positions.iter().skip(rank.saturating_sub(RIVALS / 2)).take(RIVALS);
            found.extend(nearest.filter_map(|&new_position| {
                let likeness = likeness(&old[old_position], &new[new_position], clue)?;
                Some((likeness, old_position, new_position))
            }));
        }
    }
    found
}

/// What a type may have in common with its old self, from the weakest sign to the strongest.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Clue<'a> {
    Member(String),
    /// It follows or precedes the same kept type in this file. None stands for the file's edge.
    After(&'a str, Option<usize>),
    Before(&'a str, Option<usize>),
    /// Its name, or that of a typedef.
    Name(&'a str),
}

/// Greater for a likelier pair.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    clue_strength: u8,
    lost_members: Reverse<usize>,
    shared_members: usize,
    name_distance: Reverse<usize>,
}

fn likeness(old: &Stray, new: &Stray, clue: &Clue) -> Option<Likeness> {
    // Two instances of one template are two types.
    if old.stem == new.stem || old.entry.kind.is_layered() != new.entry.kind.is_layered() {
        return None;
    }
    let shared = old.members.intersection(&new.members).count();
    let lost = old.members.len() - shared;
    let keeps_most = shared > lost && (shared > 1 || new.members.len() <= 3);
    let is_in_same_file = file_name(old.entry) == file_name(new.entry);
    let (clue_strength, is_plausible) = match clue {
        Clue::Name(_) => (2, shared > lost),
        Clue::After(..) | Clue::Before(..) => (1, keeps_most),
        Clue::Member(_) => {
            let least = if is_in_same_file { 3 } else { 4 };
            (0, lost == 0 && shared >= least && shared * 3 >= new.members.len())
        }
    };
    is_plausible.then(|| {
        let [old_name, new_name] = [old, new].map(|stray| names::identifier(&stray.stem));
        Likeness {
            clue_strength,
            lost_members: Reverse(lost),
            shared_members: shared,
            name_distance: Reverse(strsim::osa_distance(start(old_name), start(new_name))),
        }
    })
}

/// Bounds the cost of comparing two names, which is quadratic.
fn start(name: &str) -> &str {
    name.char_indices().nth(64).map_or(name, |(end, _)| &name[..end])
}

fn is_hidden(part: &Part) -> bool {
    matches!(part.kind, PartKind::Vptr | PartKind::Vbptr | PartKind::Vtordisp | PartKind::Tag)
}

/// A type that only one side has.
struct Stray<'a> {
    entry: &'a TypeEntry,
    /// Its name without template arguments, and those arguments.
    stem: String,
    arguments: String,
    members: BTreeSet<String>,
    clues: Vec<Clue<'a>>,
}

impl<'a> Stray<'a> {
    fn new(entry: &'a TypeEntry, kept: &Neighbours<'a>, differ: &Differ) -> Self {
        let name = names::canonical(&entry.name);
        let arguments = name.find('<').zip(name.rfind('>'));
        let arguments = arguments.and_then(|(open, close)| name.get(open..close));
        // Every dynamic class has a vptr, so its own virtual functions stand in for that.
        let parts = differ.declared(entry).into_iter().filter(|declared| !is_hidden(declared.part));
        let functions = entry
            .vtable
            .iter()
            .filter(|slot| slot.origin == SlotOrigin::New && !slot.name.starts_with('~'));
        let members: BTreeSet<String> = parts
            .map(|declared| declared.label)
            .chain(functions.map(|slot| format!("{}()", slot.name)))
            .collect();
        let names = entry.aliases.iter().chain([&entry.name]);
        let mut clues: Vec<Clue> = names.map(|name| Clue::Name(name)).collect();
        clues.extend(kept.around(entry).into_iter().flatten());
        clues.extend(members.iter().cloned().map(Clue::Member));
        Self {
            entry,
            stem: names::without_arguments(&name),
            arguments: arguments.unwrap_or_default().to_owned(),
            members,
            clues,
        }
    }
}

/// The types that both sides have, by file and line on one side. Each is known by its pair's number.
struct Neighbours<'a>(HashMap<&'a str, BTreeMap<u32, usize>>);

impl<'a> Neighbours<'a> {
    fn new(kept: impl Iterator<Item = &'a TypeEntry>) -> Self {
        let mut files: HashMap<&str, BTreeMap<u32, usize>> = HashMap::default();
        for (number, entry) in kept.enumerate() {
            if let Some((file, line)) = file_name(entry).zip(line(entry)) {
                files.entry(file).or_default().entry(line).or_insert(number);
            }
        }
        Self(files)
    }

    fn around(&self, entry: &'a TypeEntry) -> Option<[Clue<'a>; 2]> {
        let (file, line) = file_name(entry).zip(line(entry))?;
        let lines = self.0.get(file);
        let above = lines.and_then(|lines| lines.range(..line).next_back());
        let below = lines.and_then(|lines| lines.range(line..).next());
        let [above, below] = [above, below].map(|kept| kept.map(|(_, &number)| number));
        Some([Clue::After(file, above), Clue::Before(file, below)])
    }
}
