//! Finds the pointers that are read through another record's member than the one that stored them,
//! as when a typed array is cast to a generic one.

use itertools::Itertools;

use super::graph::{Graph, Memory, Node};
use super::shapes::Shapes;
use crate::patch::c::facts::*;

/// A member of the object at a node.
pub type Member = (Node, FieldRef);

/// The pairs of such members in the nodes from `first_node` on, each with the site of the cast.
pub fn pointer_pairs(
    shapes: &Shapes,
    graph: &Graph,
    first_node: usize,
) -> Vec<([Member; 2], Site)> {
    let memories = graph.nodes_from(first_node).map(|node| &graph[node]);
    memories
        .filter(|memory| memory.is_direct())
        .flat_map(|memory| pairs_in(shapes, memory))
        .collect()
}

fn pairs_in(shapes: &Shapes, memory: &Memory) -> Vec<([Member; 2], Site)> {
    let is_copied = memory.has(Mark::Copied);
    let (mut made, mut read) = (Vec::new(), Vec::new());
    for (mark, site) in memory.marks() {
        match mark {
            Mark::MadeFrom(record) if is_copied => {
                made.push(record);
                read.push((record, site));
            }
            Mark::MadeFrom(record) => made.push(record),
            // A record that is also put there is taken to be what is read.
            Mark::TakenFor(record) if !memory.has(Mark::MadeFrom(record)) => {
                read.push((record, site))
            }
            _ => {}
        }
    }
    // Memory that is also read as what was put there is a callback's argument, and no cast's.
    if !is_copied && made.iter().any(|&record| memory.has(Mark::TakenFor(record))) {
        return Vec::new();
    }
    let pointers = |key: Key| {
        let object = shapes.get(key).and_then(|shape| memory.cell(Cell::Object(shape.head)));
        let record = shapes.linked.record(key).zip(object);
        let fields = record.into_iter().flat_map(|(record, object)| {
            let member = move |(at, field)| (field, (object, record.field_ref(at)));
            record.fields.iter().enumerate().map(member)
        });
        fields
            .filter(|(field, _): &(&Field, _)| matches!(field.class, FieldClass::Pointer(_)))
            .collect_vec()
    };
    let mut pairs = Vec::new();
    for (&one, &(other, site)) in made.iter().cartesian_product(&read) {
        if shapes.linked.is_same(one, other) {
            continue;
        }
        for ((own, first), (theirs, second)) in
            pointers(one).into_iter().cartesian_product(pointers(other))
        {
            // Two typed pointers at one place belong to records that share a header, and are alike.
            let is_untyped = own.led_to().is_none() || theirs.led_to().is_none();
            if own.bit_offset == theirs.bit_offset && is_untyped {
                pairs.push(([first, second], site));
            }
        }
    }
    pairs
}
