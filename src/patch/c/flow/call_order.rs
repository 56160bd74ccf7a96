//! Puts the functions in an order in which callees come before their callers.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Refinements;
use super::shapes::Shapes;
use crate::patch::c::facts::{Call, Callee, Function, Kind, Step};

/// Functions are known by their positions in `Linked::functions`.
pub struct CallOrder {
    /// The functions of a group call each other.
    pub groups: Vec<Vec<usize>>,
    /// For each function, whether all its callers share its nodes. Such a function need not come first.
    pub is_shared: Vec<bool>,
}

/// A failed assertion may log the whole state of a program, which puts nearly all functions in one
/// cycle. Sharing the functions that handle no untyped memory breaks such cycles, and loses little.
pub fn call_order(shapes: &Shapes, refinements: &Refinements) -> CallOrder {
    let functions = &shapes.linked.functions;
    let mut is_shared = vec![false; functions.len()];
    let cycles = groups(shapes, refinements, &is_shared).into_iter();
    for index in cycles.filter(|group| group.len() > 1).flatten() {
        is_shared[index] = !handles_untyped_memory(shapes, functions[index].function);
    }
    CallOrder { groups: groups(shapes, refinements, &is_shared), is_shared }
}

fn handles_untyped_memory(shapes: &Shapes, function: &Function) -> bool {
    let is_container = |kind| match kind {
        Kind::Record(record) => shapes.get(record).is_none_or(|shape| shape.is_container),
        _ => false,
    };
    function.passes_untyped_pointers
        || function.interface().map(|var| function.kind(var)).any(is_container)
}

fn groups(shapes: &Shapes, refinements: &Refinements, is_shared: &[bool]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = is_shared.iter().map(|_| graph.add_node(())).collect();
    for (definition, &caller) in shapes.linked.functions.iter().zip(&nodes) {
        for (position, step) in definition.function.steps.iter().enumerate() {
            let callees = match step {
                Step::Call(Call { callee: Callee::Function(key), .. })
                | Step::Address { function: key, .. } => std::slice::from_ref(key),
                Step::Call(_) => refinements
                    .targets
                    .get(&definition.function.call_key(position))
                    .map_or(&[][..], Vec::as_slice),
                _ => continue,
            };
            for callee in callees.iter().flat_map(|&callee| shapes.linked.bodies(callee)) {
                if !is_shared[callee] {
                    graph.add_edge(caller, nodes[callee], ());
                }
            }
        }
    }
    let groups = kosaraju_scc(&graph);
    groups.iter().map(|group| group.iter().map(|node| node.index()).collect()).collect()
}
