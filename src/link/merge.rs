//! Keeps one of each record that is repeated, and orders them so that each follows what it holds.
//! Neither the copy that is kept nor the order depends on the order of the input.

use std::cmp::{Ordering, Reverse};
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;

use super::error::LinkError;
use super::node::{Edge, Node};
use crate::model::{Member, Record, TypeId, limits};

const UNSEEN: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;

/// Returns the distinct nodes, and for each given node its position among them.
pub fn merge(nodes: Vec<Node>) -> Result<(Vec<Node>, Vec<u32>), LinkError> {
    let mut merger = Merger {
        survivor: vec![UNSEEN; nodes.len()],
        distinct: Vec::with_capacity(nodes.len()),
        repeats: Vec::new(),
        depths: Vec::with_capacity(nodes.len()),
        hashes: Vec::with_capacity(nodes.len()),
        by_hash: HashMap::with_capacity_and_hasher(nodes.len(), Default::default()),
        waiting: nodes.into_iter().map(Some).collect(),
    };
    for position in 0..merger.waiting.len() {
        merger.visit(position, 0)?;
    }
    let order = merger.order();
    let Merger { mut survivor, mut distinct, repeats, .. } = merger;
    // Freeing takes as long as merging, and nothing waits for it.
    rayon::spawn(move || drop(repeats));

    let mut moved_to = vec![0; order.len()];
    for (&old, new) in order.iter().zip(0..) {
        moved_to[old] = new;
    }
    survivor.iter_mut().for_each(|node| *node = moved_to[*node as usize]);
    distinct.par_iter_mut().flat_map_iter(|node| &mut node.edges).for_each(|edge| {
        if let Edge::To(node) = edge {
            *node = moved_to[*node as usize];
        }
    });
    let mut distinct: Vec<Option<Node>> = distinct.into_iter().map(Some).collect();
    Ok((order.into_iter().filter_map(|old| distinct[old].take()).collect(), survivor))
}

struct Merger {
    waiting: Vec<Option<Node>>,
    survivor: Vec<u32>,
    distinct: Vec<Node>,
    repeats: Vec<Node>,
    depths: Vec<usize>,
    /// Each covers the records that a distinct node holds, too.
    hashes: Vec<u64>,
    by_hash: HashMap<u64, u32>,
}

impl Merger {
    fn visit(&mut self, position: usize, level: usize) -> Result<u32, LinkError> {
        let Some(mut node) = self.waiting[position].take() else {
            return Ok(self.survivor[position]);
        };
        if level > limits::NESTING {
            return Err(LinkError::too_deep(&node.record));
        }
        self.survivor[position] = OPEN;
        let mut depth = 1;
        for edge in &mut node.edges {
            if let Edge::To(target) = edge {
                *target = self.visit(*target as usize, level + 1)?;
                if *target == OPEN {
                    let problem = "contains itself, so the debug info is damaged".to_owned();
                    return Err(LinkError::new(&node.record, problem));
                }
                depth = depth.max(self.depths[*target as usize] + 1);
            }
        }
        if depth > limits::NESTING {
            return Err(LinkError::too_deep(&node.record));
        }

        let next = self.distinct.len() as u32;
        let state = &mut FixedState::default().build_hasher();
        for id in node.record.declaration.dependencies() {
            match &node.edges[id.index()] {
                Edge::To(held) => self.hashes[*held as usize].hash(state),
                Edge::Declared(name) => name.hash(state),
            }
        }
        node.identity.hash(state);
        let kept = *self.by_hash.entry(state.finish()).or_insert(next);
        if kept == next {
            self.distinct.push(node);
            self.depths.push(depth);
            self.hashes.push(state.finish());
        } else {
            let earlier = &mut self.distinct[kept as usize];
            if preference(&node.record, &earlier.record).is_lt() {
                std::mem::swap(&mut node, earlier);
            }
            absorb(earlier, &node);
            self.repeats.push(node);
        }
        self.survivor[position] = kept;
        Ok(kept)
    }

    /// The distinct nodes by depth, and then as they stand in their files. Files and names count
    /// by a checksum, which is the same on every host and quick to compare.
    fn order(&self) -> Vec<usize> {
        let key = |(position, node): (usize, &Node)| {
            let (name, source) = (&node.record.name, node.record.source.as_ref());
            let place = source.map(|source| (crc32fast::hash(source.file.as_bytes()), source.line));
            let own = (
                crc32fast::hash(name.as_bytes()),
                node.record.observed.size,
                self.hashes[position],
            );
            (self.depths[position], place, own, position)
        };
        let mut keys: Vec<_> = self.distinct.par_iter().enumerate().map(key).collect();
        keys.par_sort_unstable();
        keys.into_iter().map(|(.., position)| position).collect()
    }
}

/// Orders two copies of one type. The copy that sorts first is kept, and a copy with more
/// information sorts first.
fn preference(one: &Record, other: &Record) -> Ordering {
    fn detail(record: &Record) -> impl Ord {
        let (dialect, functions) = (record.declaration.dialect, record.virtual_functions.len());
        let known = (dialect.is_cpp(), dialect.is_gcc(), functions, record.source.is_some());
        (
            Reverse(known),
            &record.source,
            dialect.version,
            dialect.standard,
            record.kind.keyword(),
            &record.name,
        )
    }
    // Nearly all repeats are spelled alike, so only the members that differ are printed.
    let pairs = one.members.iter().zip(&other.members);
    let differing = pairs.filter(|(one, other)| (&one.ty, one.line) != (&other.ty, other.line));
    let spelled = |member: &Member| (member.ty.spell(), member.line);
    let mut spellings = differing.map(|(one, other)| spelled(one).cmp(&spelled(other)));
    let dialect = |record: &Record| FixedState::default().hash_one(record.declaration.dialect);
    detail(one)
        .cmp(&detail(other))
        .then_with(|| spellings.find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
        .then_with(|| dialect(one).cmp(&dialect(other)))
}

/// Keeps what only the repeat knows.
fn absorb(kept: &mut Node, repeat: &Node) {
    note_rival_enums(&mut kept.record, &repeat.record);
    for (ours, theirs) in kept.record.members.iter_mut().zip(&repeat.record.members) {
        if let Some(ours) = ours.ty.innermost_mut().filter(|name| name.id().is_none())
            && let Some((theirs, _)) = theirs.ty.innermost().filter(|(name, _)| name.id().is_some())
        {
            ours.definition = theirs.definition;
        }
    }
    kept.has_constructor_template |= repeat.has_constructor_template;
    let Record { inputs, source, declaration: theirs, observed, .. } = &*repeat.record;
    // Inputs come in order, so a type that thousands of files define is seldom sorted.
    let stays_sorted = kept.record.inputs.last() <= inputs.first();
    let last = kept.record.inputs.last().copied();
    kept.record.inputs.extend(inputs.iter().filter(|&&input| Some(input) != last));
    if !stays_sorted {
        kept.record.inputs.sort_unstable();
        kept.record.inputs.dedup();
    }
    if kept.record.source.is_none() {
        kept.record.source.clone_from(source);
    }
    let ours = &mut kept.record.declaration;
    if ours.dialect.compiler == theirs.dialect.compiler {
        ours.specials |= theirs.specials;
    }
    if kept.record.observed.virtual_bases.is_empty() && kept.edges == repeat.edges {
        kept.record.observed.virtual_bases.clone_from(&observed.virtual_bases);
    }
}

fn note_rival_enums(kept: &mut Record, repeat: &Record) {
    let held = |member: &Member| match member.ty.named()?.target {
        TypeId::Enum(id) => Some(id),
        _ => None,
    };
    let mut rivals = repeat.rival_enums.clone();
    for ((ours, theirs), position) in kept.members.iter().zip(&repeat.members).zip(0..) {
        if let Some((ours, theirs)) = held(ours).zip(held(theirs)).filter(|(one, two)| one != two) {
            rivals.extend([(position, ours), (position, theirs)]);
        }
    }
    for rival in rivals {
        if !kept.rival_enums.contains(&rival) {
            kept.rival_enums.push(rival);
        }
    }
}
