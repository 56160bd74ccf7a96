//! Rebuilds the anonymous unions and structs that a PDB lists flat, from offsets that step back.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::limits;

/// Where a member lies. All values are bits.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The start of a bit-field's unit, or of any other member.
    pub unit: u64,
    pub start: u64,
    pub end: u64,
    pub unit_end: u64,
    /// An estimate, which errs on the high side.
    pub align: u64,
}

#[derive(Debug, PartialEq)]
pub enum Node {
    Member(usize),
    Struct(Vec<Node>),
    Union(Vec<Node>),
}

/// A member that steps back to where nothing starts follows unnamed bit-fields, in an alternative
/// that starts earlier. Its `unit` becomes that start.
fn anchor(places: &mut [Place], is_union: bool) {
    let mut starts: BTreeSet<u64> = is_union.then_some(0).into_iter().collect();
    for at in 0..places.len() {
        if at.checked_sub(1).map_or(is_union, |previous| places[at].start < places[previous].end) {
            places[at].unit =
                starts.range(..=places[at].unit).next_back().copied().unwrap_or(places[at].unit);
            starts.split_off(&places[at].unit);
        }
        starts.insert(places[at].unit);
    }
}

pub fn regroup(places: &mut [Place], is_union: bool) -> Vec<Node> {
    anchor(places, is_union);
    let places = &*places;
    let (grouper, all) = (Grouper { places }, 0..places.len());
    if is_union && !places.is_empty() {
        let restarts =
            all.clone().filter(|&at| at == 0 || places[at].start == 0 || grouper.restarts(at, 0));
        grouper.alternatives(&restarts.chain([all.end]).collect::<Vec<_>>(), 0)
    } else {
        grouper.sequence(all, 0)
    }
}

struct Grouper<'a> {
    places: &'a [Place],
}

impl Grouper<'_> {
    fn steps_back(&self, at: usize) -> bool {
        self.places[at].start < self.places[at - 1].end
    }

    /// Whether the member at `at` begins another alternative of a union that starts at `origin`.
    fn restarts(&self, at: usize, origin: u64) -> bool {
        self.places[at].unit == origin && self.steps_back(at)
    }

    fn reach(&self, range: Range<usize>) -> u64 {
        self.places[range].iter().map(|place| place.unit_end).max().unwrap_or(0)
    }

    fn sequence(&self, range: Range<usize>, depth: usize) -> Vec<Node> {
        let mut steps_back: Vec<usize> =
            (range.start + 1..range.end).filter(|&at| self.steps_back(at)).collect();
        steps_back.sort_by_key(|&at| self.places[at].unit);
        let (mut nodes, mut first) = (Vec::new(), range.start);
        while first < range.end {
            let origin = self.places[first].unit;
            let here =
                &steps_back[steps_back.partition_point(|&at| self.places[at].unit < origin)..];
            let restarts = here
                .iter()
                .copied()
                .take_while(|&at| self.places[at].unit == origin)
                .filter(|&at| at > first);
            let mut bounds: Vec<usize> = [first].into_iter().chain(restarts).collect();
            if bounds.len() == 1 || depth > limits::NESTING / 4 {
                nodes.push(Node::Member(first));
                first += 1;
                continue;
            }
            bounds.push(self.union_end(first, bounds[bounds.len() - 1], range.end));
            nodes.push(Node::Union(self.alternatives(&bounds, depth)));
            first = bounds[bounds.len() - 1];
        }
        nodes
    }

    /// The last alternative runs on while its members lie in room that the union has anyway.
    fn union_end(&self, first: usize, last_restart: usize, limit: usize) -> usize {
        let (origin, so_far) = (self.places[first].unit, first..last_restart + 1);
        let mut align =
            self.places[so_far.clone()].iter().map(|place| place.align).fold(8, u64::max);
        let (mut reach, mut end) = (self.reach(so_far), last_restart + 1);
        while let Some(next) = self.places[..limit].get(end) {
            let room = reach.saturating_sub(origin).next_multiple_of(align);
            if next.unit < origin || next.start >= origin + room {
                break;
            }
            (reach, align, end) = (reach.max(next.unit_end), align.max(next.align), end + 1);
        }
        end
    }

    /// Each pair of neighbouring `bounds` holds one alternative.
    fn alternatives(&self, bounds: &[usize], depth: usize) -> Vec<Node> {
        let (mut nodes, mut reach) = (Vec::new(), 0);
        for (run, nested) in bounds.windows(2).map(|pair| pair[0]..pair[1]).zip(0..) {
            // A gap that only the earlier alternatives fill means that they form an inner union.
            let follows_them = |&at: &usize| {
                let (previous, next) = (self.places[at - 1], self.places[at]);
                next.unit >= reach && reach > previous.unit_end.next_multiple_of(next.align)
            };
            let may_nest = depth + nested < limits::NESTING / 4;
            let split = if may_nest { (run.start + 1..run.end).find(follows_them) } else { None };
            nodes.push(self.alternative(run.start..split.unwrap_or(run.end), depth));
            if let Some(split) = split {
                let inner = Node::Union(std::mem::take(&mut nodes));
                nodes.push(Node::Struct(
                    [inner].into_iter().chain(self.sequence(split..run.end, depth + 1)).collect(),
                ));
            }
            reach = reach.max(self.reach(run));
        }
        nodes
    }

    fn alternative(&self, run: Range<usize>, depth: usize) -> Node {
        match self.places[run.clone()] {
            [only] if only.start == only.unit => Node::Member(run.start),
            _ => Node::Struct(self.sequence(run, depth + 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Node::{Member, Struct, Union};
    use super::*;

    fn places(members: &[(u64, u64)]) -> Vec<Place> {
        let place = |&(offset, size): &(u64, u64)| {
            let (start, end) = (offset * 8, (offset + size) * 8);
            Place { unit: start, start, end, unit_end: end, align: size * 8 }
        };
        members.iter().map(place).collect()
    }

    #[test]
    fn a_union_ends_where_its_room_does() {
        let halves = Struct(vec![Member(2), Member(3)]);
        let grouped = regroup(&mut places(&[(0, 1), (8, 8), (8, 4), (12, 4), (16, 1)]), false);
        assert_eq!(grouped, [Member(0), Union(vec![Member(1), halves]), Member(4)]);
    }

    #[test]
    fn a_union_inside_an_alternative_is_found_by_its_gap() {
        let first = Struct(vec![Union(vec![Member(0), Member(1)]), Member(2)]);
        assert_eq!(
            regroup(&mut places(&[(0, 8), (0, 1), (8, 1), (0, 4)]), true),
            [first, Member(3)]
        );
    }
}
