//! What makes a Rust future large.

use std::cmp::Reverse;

use super::naming::Namer;
use crate::advice::{Link, StoredTwice};
use crate::query::entry::source;
use crate::schema::{Future, Kept};

impl Namer<'_> {
    pub fn future(&self) -> Option<Future> {
        let chain = self.advisor.awaited_chain(self.id);
        let twice = chain.iter().flat_map(|link| self.advisor.stored_twice(link.future));
        let kept = |StoredTwice { future, argument }| self.kept(&Link { future, slot: argument });
        let mut stored_twice: Vec<Kept> = twice.map(kept).collect();
        stored_twice.sort_by_key(|kept| Reverse(kept.size));
        let chain: Vec<Kept> = chain.iter().map(|link| self.kept(link)).collect();
        (!chain.is_empty()).then_some(Future { chain, stored_twice })
    }

    fn kept(&self, Link { future, slot }: &Link) -> Kept {
        let record = self.advisor.analysis.record(*future);
        let member = &self.advisor.state_of(*future, slot).members[slot.member];
        Kept {
            future: record.name.clone(),
            state: record.members[slot.state].name.clone(),
            source: record.member_source(slot.state).as_ref().map(source),
            member: member.name.clone(),
            type_name: member.ty.spell(),
            size: slot.size,
            is_awaited: slot.is_awaited,
        }
    }

    /// Each state's `.await`, by its file and line where the debug info has them.
    pub fn awaits(&self, states: &[usize]) -> String {
        let place = |&state: &usize| match self.record().member_source(state) {
            Some(source) => {
                format!("{}:{}", source.file.rsplit('/').next().unwrap_or_default(), source.line)
            }
            None => self.labels[state].clone(),
        };
        states.iter().map(place).collect::<Vec<_>>().join(", ")
    }
}
