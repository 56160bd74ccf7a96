//! Finds the reads of a tagged union that do not know which member it holds.
//!
//! A function knows the member if it reads the tag, if it calls a function that does, or if that member
//! is the only one that it stores. So does a function whose callers all know the member.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::facts::*;

pub struct TagChecks {
    callers: HashMap<Key, Vec<Key>>,
    /// The functions that read each number.
    readers: HashMap<FieldRef, Vec<Key>>,
}

impl TagChecks {
    pub fn new(linked: &Linked) -> Self {
        let mut checks = Self { callers: HashMap::default(), readers: HashMap::default() };
        for Definition { function, .. } in &linked.functions {
            for &callee in &function.effects.callees {
                checks.callers.entry(callee).or_default().push(function.key);
            }
            for &number in &function.numbers_read {
                checks.readers.entry(number).or_default().push(function.key);
            }
        }
        checks
    }

    fn callers(&self, function: Key) -> &[Key] {
        self.callers.get(&function).map_or(&[], Vec::as_slice)
    }

    /// `uses` are all those of one union. A member that `is_header` may be read whatever was stored.
    pub fn first_blind_read(
        &self,
        uses: &[UnionUse],
        tags: &[FieldRef],
        is_header: impl Fn(FieldRef) -> bool,
    ) -> Option<Site> {
        let uses = || uses.iter().filter(|own| !is_header(own.member));
        if uses().map(|own| own.member).all_equal() {
            return None;
        }
        let readers = tags.iter().filter_map(|tag| self.readers.get(tag)).flatten();
        let checking: HashSet<Key> = readers
            .flat_map(|reader| self.callers(*reader).iter().chain([reader]))
            .copied()
            .collect();
        let stored = uses().filter(|own| own.writes).map(|own| (own.function, own.member));
        let stored = stored.unique().into_group_map();
        let is_blind = |&&(function, member): &&(Key, FieldRef)| {
            let knows = |own: Key| {
                checking.contains(&own) || stored.get(&own).is_some_and(|all| *all == [member])
            };
            self.is_reached_past(function, knows)
        };
        let reads =
            uses().filter(|own| own.reads).map(|own| ((own.function, own.member), own.site));
        let reads = reads.into_grouping_map().min();
        reads.iter().filter(|(read, _)| is_blind(read)).map(|(_, &site)| site).min()
    }

    /// Whether some chain of calls leads to `function` and passes no function that `knows` the member.
    fn is_reached_past(&self, function: Key, knows: impl Fn(Key) -> bool) -> bool {
        let (mut seen, mut waiting) = (HashSet::default(), vec![function]);
        while let Some(function) = waiting.pop() {
            if seen.insert(function) && !knows(function) {
                if self.callers(function).is_empty() {
                    return true;
                }
                waiting.extend(self.callers(function));
            }
        }
        false
    }
}
