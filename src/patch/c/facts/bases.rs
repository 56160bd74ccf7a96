//! Takes the loops out of the bases that were guessed from templates' arguments.

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{Key, UnitFacts};

/// In `struct Sink : Base<Sink>`, the argument may be taken for a base of `Base<Sink>`. No class holds
/// itself, so such a guess is dropped, unless the argument is smaller and so cannot be what closes the loop.
pub fn drop_circular_bases(units: &mut [UnitFacts]) {
    let (mut graph, mut nodes) = (DiGraph::<Key, ()>::new(), HashMap::default());
    let records = units.iter().flat_map(|unit| &unit.records);
    let records: HashMap<Key, _> = records.map(|record| (record.key, record)).collect();
    nodes.extend(records.keys().map(|&key| (key, graph.add_node(key))));
    for (key, record) in &records {
        let held = record.held().filter_map(|inner| nodes.get(&inner));
        graph.extend_with_edges(held.map(|&inner| (nodes[key], inner)));
    }
    // For each record, the number of its loop, and its size.
    let mut facts: HashMap<Key, (usize, u64)> = HashMap::default();
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        let keys = members.into_iter().map(|node| graph[node]);
        facts.extend(keys.map(|key| (key, (number, records[&key].size))));
    }
    for record in units.iter_mut().flat_map(|unit| &mut unit.records) {
        let (own_loop, own_size) = facts[&record.key];
        let closes_loop = |base: &Key| {
            facts.get(base).is_some_and(|&(number, size)| number == own_loop && size >= own_size)
        };
        record
            .bases
            .retain(|base| !(record.template_arguments.contains(base) && closes_loop(base)));
    }
}
