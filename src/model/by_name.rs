//! An index from a name to the positions that have it, built on all cores.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use rayon::prelude::*;

/// Ordered by its hash first, so that the long names of templates are seldom compared. That takes
/// about 4% off an audit of Ceph.
type Key<'a> = (u64, &'a str);

pub struct ByName<'a> {
    sorted: Vec<(Key<'a>, u32)>,
}

fn key(name: &str) -> Key<'_> {
    (FixedState::default().hash_one(name), name)
}

impl<'a> ByName<'a> {
    /// An item with no name is left out.
    pub fn new<T: Sync>(items: &'a [T], name: impl Fn(&'a T) -> Option<&'a str> + Sync) -> Self {
        let keyed = |(position, item)| Some((key(name(item)?), position as u32));
        let mut sorted: Vec<_> = items.par_iter().enumerate().filter_map(keyed).collect();
        sorted.par_sort_unstable();
        Self { sorted }
    }

    /// In rising order.
    pub fn positions<'s>(&'s self, name: &'s str) -> impl Iterator<Item = u32> + Clone {
        let wanted = key(name);
        let rest = &self.sorted[self.sorted.partition_point(|(key, _)| *key < wanted)..];
        rest.iter().take_while(move |(key, _)| *key == wanted).map(|&(_, position)| position)
    }

    /// Each name that several items have, with their positions in rising order.
    pub fn shared(&self) -> impl Iterator<Item = (&'a str, Vec<u32>)> {
        let groups = self.sorted.chunk_by(|(one, _), (other, _)| one == other);
        groups.filter(|group| group.len() > 1).map(|group| {
            let ((_, name), _) = group[0];
            (name, group.iter().map(|&(_, position)| position).collect())
        })
    }
}
