//! Finds the definition of each type that a unit only declares.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::identity::is_mixed;
use super::node::{Edge, Node, Use};
use crate::model::{Element, Naming, RecordId, names};

pub fn resolve(nodes: &mut [Node], uses: &mut [Use]) {
    let edges = nodes.iter().flat_map(|node| &node.edges);
    let declared: HashSet<&str> =
        edges.chain(uses.iter().map(|used| &used.edge)).filter_map(declared_name).collect();
    let mut by_name: HashMap<&str, Vec<u32>> = HashMap::default();
    for (node, position) in nodes.iter().zip(0..) {
        if node.record.naming == Naming::Named && declared.contains(node.record.name.as_str()) {
            by_name.entry(&node.record.name).or_default().push(position);
        }
    }
    // Only a binary from two compilers can spell one template instance in two ways.
    let is_mixed = is_mixed(nodes);
    let by_canonical_name = LazyCell::new(|| {
        let mut by_name: HashMap<String, Vec<u32>> = HashMap::default();
        for (node, position) in nodes.iter().zip(0..) {
            if is_mixed && node.record.name.contains('<') {
                by_name.entry(names::canonical(&node.record.name)).or_default().push(position);
            }
        }
        by_name
    });

    let mut found = Vec::new();
    for (user, node) in nodes.iter().enumerate() {
        for (position, edge) in node.edges.iter().enumerate() {
            let Some(name) = declared_name(edge) else { continue };
            let respelled = || is_mixed.then(|| by_canonical_name.get(&names::canonical(name)))?;
            if let Some(candidates) = by_name.get(name).or_else(respelled) {
                let others = candidates.iter().copied().filter(|&other| other as usize != user);
                let best = others.min_by_key(|&other| {
                    let other = &nodes[other as usize];
                    (misfit(node, position, other), tie_break(other))
                });
                found.extend(best.map(|best| (user, position, best)));
            }
        }
    }
    let found_uses: Vec<Option<u32>> = uses
        .iter()
        .map(|used| {
            by_name
                .get(declared_name(&used.edge)?)?
                .iter()
                .copied()
                .min_by_key(|&node| tie_break(&nodes[node as usize]))
        })
        .collect();

    for (user, position, definition) in found {
        nodes[user].edges[position] = Edge::To(definition);
    }
    for (used, definition) in uses.iter_mut().zip(found_uses) {
        if let Some(definition) = definition {
            used.edge = Edge::To(definition);
        }
    }
}

/// Chooses among definitions that fit equally well, whichever came first.
fn tie_break(definition: &Node) -> impl Ord {
    (&definition.record.source, definition.record.observed.size, definition.identity)
}

fn declared_name(edge: &Edge) -> Option<&str> {
    match edge {
        Edge::Declared(name) if !name.is_empty() => Some(name),
        _ => None,
    }
}

/// Ranks definitions that share a name: one from the same input first, then the one that best
/// fills the room which the user leaves for it.
fn misfit(user: &Node, edge: usize, definition: &Node) -> (bool, u64) {
    let (record, wanted) = (&user.record, Element::Record(RecordId::new(edge)));
    let observed = &record.observed;
    let bases = record.declaration.bases.iter().zip(&observed.base_bytes);
    let bases = bases.filter_map(|(base, &offset)| Some((base.class, offset?, 1)));
    let fields = record.declaration.fields.iter().zip(&observed.member_bits);
    let fields = fields.map(|(field, bits)| (field.ty.element, bits / 8, field.ty.extent.count()));
    let parts = bases.chain(fields);

    let held = parts.clone().find(|(element, ..)| *element == wanted);
    let (_, start, count) = held.unwrap_or((wanted, 0, 1));
    let next = parts.map(|(_, offset, _)| offset).filter(|&offset| offset > start).min();
    let room = next.unwrap_or(observed.size).saturating_sub(start);
    let needed = definition.record.observed.size.saturating_mul(count);
    let is_foreign =
        !record.inputs.iter().any(|input| definition.record.inputs.binary_search(input).is_ok());
    (is_foreign, room.abs_diff(needed))
}
