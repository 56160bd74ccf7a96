//! What the user says about pointers that the debug info leaves open, from `padscan.toml`.
//!
//! `resolve` checks each hint against the program, with the help of `names` and `parse`, and either
//! turns it into a `rule` or refuses it. A rule's figures are each a `formula`.

mod formula;
mod names;
mod parse;
mod resolve;
mod rule;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use serde::Deserialize;

use super::graph::NodeId;
use super::process::Memory;
use super::site::Site;
pub use formula::{Formula, Frame};
pub use rule::{Cases, Outcome, Rule, case_for};

/// The `[heap]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// By `Type.member`, by a variable's name, by a type's name, or by `@` and a name of the user's.
    pub hints: BTreeMap<String, toml::Value>,
}

/// Whether a hint has met an object. Every rule and figure that comes from one hint shares the flag.
#[derive(Clone, Debug, Default)]
pub struct Usage(Arc<AtomicBool>);

impl Usage {
    pub fn note(&self) {
        if !self.0.load(Relaxed) {
            self.0.store(true, Relaxed);
        }
    }
}

/// A hint about a member or a variable.
pub struct SiteHint {
    pub site: Site,
    /// The type that the key starts from. None if the hint reads no member of it.
    pub holder: Option<NodeId>,
    /// From the start of the holder.
    pub offset: u64,
    pub effect: Effect,
    pub usage: Usage,
}

pub enum Effect {
    /// The length is for the site's own pointers, and the rule for the innermost that they lead to.
    /// `tail` is the number of pointers, if the site is a flexible array.
    Pointers { length: Option<Formula>, rule: Rule, tail: Option<Formula> },
    /// The position of the union's member that is in use, for each tag or for all others.
    Union { tag: Formula, cases: Cases<usize> },
    /// The length of a flexible array.
    Tail(Formula),
    /// What an array of bytes holds.
    Embedded(Rule),
}

/// A formula as a step reads it, from a place inside the holder.
pub struct Figure {
    formula: Formula,
    offset: u64,
    usage: Usage,
}

impl Figure {
    pub fn read(&self, memory: &Memory, at: u64) -> Option<u64> {
        self.usage.note();
        self.formula
            .read(memory, Frame { holder: at.wrapping_sub(self.offset), this: at, index: 0 })
    }
}

impl SiteHint {
    pub fn figure(&self, formula: &Formula) -> Figure {
        Figure { formula: formula.clone(), offset: self.offset, usage: self.usage.clone() }
    }
}

#[derive(Default)]
pub struct Hints {
    pub of_sites: Vec<SiteHint>,
    /// Positions in `of_sites`.
    by_site: HashMap<Site, Vec<u32>>,
    /// The rule for every pointer to a type.
    pub of_types: HashMap<NodeId, (Rule, Usage)>,
    keys: Vec<(String, Usage)>,
}

impl Hints {
    /// The position of the hint for a site. `is_inside` tells whether the site lies this far into
    /// such a type.
    pub fn at(&self, site: Site, is_inside: impl Fn(NodeId, u64) -> bool) -> Option<u32> {
        self.by_site.get(&site)?.iter().copied().find(|&position| {
            let hint = &self.of_sites[position as usize];
            hint.holder.is_none_or(|holder| is_inside(holder, hint.offset))
        })
    }

    /// The keys of the hints that have met no object.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().filter(|(_, usage)| !usage.0.load(Relaxed)).map(|(key, _)| &key[..])
    }
}
