//! Finds the definition of each type that a unit only declares.

use rayon::prelude::*;

use super::node::{Edge, Node, Use};
use crate::model::{ByName, Element, Naming, RecordId, names};

/// `is_mixed` says that two compilers made the nodes, and so may spell one instance in two ways.
pub fn resolve(nodes: &mut [Node], uses: &mut [Use], is_mixed: bool) {
    let by_name = ByName::new(nodes, |node| {
        (node.record.naming == Naming::Named).then_some(&*node.record.name)
    });
    let canonical = |Node { record, .. }: &Node| {
        record.name.contains('<').then(|| names::canonical(&record.name))
    };
    let canonical: Vec<_> =
        if is_mixed { nodes.par_iter().map(canonical).collect() } else { Vec::new() };
    let by_canonical_name = ByName::new(&canonical, Option::as_deref);

    let definition = |user: usize, position: usize| {
        let name = declared_name(&nodes[user].edges[position])?;
        let mut candidates: Vec<u32> = by_name.positions(name).collect();
        if candidates.is_empty() && is_mixed {
            candidates.extend(by_canonical_name.positions(&names::canonical(name)));
        }
        let others = candidates.into_iter().filter(|&other| other as usize != user);
        let best = others.min_by_key(|&other| {
            let other = &nodes[other as usize];
            (misfit(&nodes[user], position, other), tie_break(other))
        });
        Some((user, position, best?))
    };
    let of_node = |(user, node): (usize, &Node)| {
        (0..node.edges.len()).filter_map(move |position| definition(user, position))
    };
    let found: Vec<_> = nodes.par_iter().enumerate().flat_map_iter(of_node).collect();
    uses.par_iter_mut().for_each(|used| {
        let candidates =
            declared_name(&used.edge).into_iter().flat_map(|name| by_name.positions(name));
        if let Some(best) = candidates.min_by_key(|&node| tie_break(&nodes[node as usize])) {
            used.edge = Edge::To(best);
        }
    });
    for (user, position, definition) in found {
        nodes[user].edges[position] = Edge::To(definition);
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
