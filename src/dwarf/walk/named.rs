//! Picks the typedefs and enums that have one of a few names, and lists the names of them all.
//!
//! Templates repeat their typedefs in every instance, so decoding them all doubles the time for C++.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::dwarf::decode::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, MAX_DEPTH, View};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{Declared, names};

pub struct Named<'w> {
    /// In lower case.
    identifiers: &'w [String],
    /// By a name's hash, which spares reading it again.
    is_wanted: HashMap<u64, bool>,
}

impl<'w> Named<'w> {
    pub fn new(identifiers: &'w [String]) -> Self {
        Self { identifiers, is_wanted: HashMap::default() }
    }

    /// If `subject` has one of the names: it, and the typedefs and the enum that it stands for.
    pub fn chain<'a>(&mut self, subject: Die<'a>) -> Result<Vec<Die<'a>>> {
        let is_declaration =
            |die: &Die| matches!(die.abbrev.role, Role::Typedef | Role::Enumeration);
        if !is_declaration(&subject) || !self.wants(subject)? {
            return Ok(Vec::new());
        }
        let (mut chain, mut next) = (Vec::new(), Some(subject));
        for _ in 0..MAX_DEPTH {
            let Some(die) = next.filter(|die| !die.is_pointer()) else { break };
            chain.extend(Some(die).filter(|die| is_declaration(die) && die.is_definition()));
            next = die.ty()?;
        }
        Ok(chain)
    }

    fn wants(&mut self, die: Die) -> Result<bool> {
        let named = with_the_name(die)?;
        Ok(match self.is_wanted.entry(named.text_hash(Attr::Name)?) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.identifiers.contains(&identifier(named)?)),
        })
    }
}

/// Collects what `Batch::declared` holds.
#[derive(Default)]
pub struct Lister {
    /// By a name's hash, which spares reading it again.
    identifiers: HashMap<u64, String>,
    has_failed: bool,
}

impl Lister {
    pub fn note_unit(&mut self, view: View) {
        let mut subjects = view.index.tables.subjects.iter();
        self.has_failed |= subjects.any(|&node| self.note(view.die(node)).is_err());
    }

    pub fn finish(self) -> Declared {
        Declared {
            identifiers: self.identifiers.into_values().collect(),
            is_partial: self.has_failed,
        }
    }

    fn note(&mut self, subject: Die) -> Result<()> {
        if !matches!(subject.abbrev.role, Role::Typedef | Role::Enumeration) {
            return Ok(());
        }
        let named = with_the_name(subject)?;
        let is_record = |ty: Die| ty.abbrev.role == Role::Record && ty.is_definition();
        if let Entry::Vacant(new) = self.identifiers.entry(named.text_hash(Attr::Name)?)
            && !subject.stripped()?.is_some_and(is_record)
        {
            new.insert(identifier(named)?);
        }
        Ok(())
    }
}

fn with_the_name(die: Die) -> Result<Die> {
    if die.abbrev.has(Attr::Name) { Ok(die) } else { die.declaration() }
}

fn identifier(named: Die) -> Result<String> {
    let name = text(named.name()?);
    // gcc appends a C++ module's name.
    Ok(names::lookup_key(name.split('@').next().unwrap_or_default()))
}
