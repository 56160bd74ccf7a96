//! Picks the typedefs and enums that have one of a few names.
//!
//! Templates repeat their typedefs in every instance, so decoding them all doubles the time for C++.

use foldhash::HashMap;

use crate::dwarf::decode::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, MAX_DEPTH};
use crate::dwarf::raw::{Attr, Role};
use crate::model::names;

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
        let named = if die.abbrev.has(Attr::Name) { die } else { die.declaration()? };
        let hash = named.text_hash(Attr::Name)?;
        if let Some(&known) = self.is_wanted.get(&hash) {
            return Ok(known);
        }
        let name = text(named.name()?);
        // gcc appends a C++ module's name.
        let identifier = names::lookup_key(name.split('@').next().unwrap_or_default());
        Ok(*self.is_wanted.entry(hash).or_insert(self.identifiers.contains(&identifier)))
    }
}
