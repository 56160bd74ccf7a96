//! Addresses that leave the program as bytes or as text and come back, as through a pipe or `%p`.
//!
//! Nothing shows which write a read answers. So any address that comes in may be any that went out.

use itertools::Itertools;

use super::graph::{Graph, Memory, Node};
use crate::patch::c::facts::{Cell, Mark};

pub fn join(graph: &mut Graph) {
    let (mut out, mut back) = (Vec::new(), Vec::new());
    for node in graph.nodes_from(0).filter(|&node| !graph[node].has_copies) {
        let memory = &graph[node];
        out.extend(contents(memory).filter(|_| memory.has(Mark::Sent)));
        out.extend(memory.has(Mark::Printed).then_some((Cell::Content, node)));
        back.extend(contents(memory).filter(|_| memory.has(Mark::Received)));
        back.extend(is_parsed(memory).then_some((Cell::Content, node)));
    }
    // Most of the words that travel are numbers.
    out.retain(|&(cell, node)| cell != Cell::Content || leads_on(&graph[node]));
    back.retain(|&(cell, node)| cell != Cell::Content || is_followed(&graph[node]));
    let out = out.into_iter().into_group_map();
    for (cell, returning) in back {
        out.get(&cell).into_iter().flatten().for_each(|&leaving| graph.join(leaving, returning));
    }
}

/// The word that lies in some memory, and each record that does.
fn contents(memory: &Memory) -> impl Iterator<Item = (Cell, Node)> {
    memory.cells().filter(|(cell, _)| matches!(cell, Cell::Content | Cell::Object(_)))
}

/// Whether it is an address that is made from a library's number, such as that of `strtoul`.
fn is_parsed(memory: &Memory) -> bool {
    memory.has(Mark::FromInteger) && memory.marks().any(|(mark, _)| matches!(mark, Mark::Handed(_)))
}

/// Whether it may be the address of a record, of a member, or of another address.
fn leads_on(memory: &Memory) -> bool {
    let is_in_record =
        |(mark, _)| matches!(mark, Mark::MadeFrom(_) | Mark::Member(_) | Mark::ArrayMember(_));
    memory.marks().any(is_in_record) || contents(memory).next().is_some()
}

/// Whether the code takes it for an address.
fn is_followed(memory: &Memory) -> bool {
    use Mark::*;
    let follows = |(mark, _)| {
        matches!(mark, FromInteger | TakenFor(_) | Access { .. } | Bytes | Spanned | Unseen(_))
    };
    memory.marks().any(follows)
}
