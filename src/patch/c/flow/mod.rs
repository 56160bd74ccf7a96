//! Follows every address through the program, to find what is done with each record's memory.
//!
//! The method is unification, as in Steensgaard's analysis. Each value leads to a node of a `graph`,
//! which stands for some memory and collects marks for what is done with it. Copying a value merges two
//! nodes. The `solver` takes functions from the callees up, and gives each call a copy of the callee's
//! nodes, so that two lists which share their code do not share their elements.
//!
//! `overlays` links the members of two records that are cast to each other. `round_trips` merges the
//! addresses that leave the process with those that come back. `exposure` spreads the reach of code that
//! was not analysed. `objects` and `members` then judge the marks on each node.

mod call_order;
mod exposure;
mod graph;
mod members;
mod objects;
mod overlays;
mod round_trips;
mod shapes;
mod solver;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::facts::{Cell, Key, Linked, Mark};
use super::finding::Finding;
use super::rules::Plugins;
use graph::{Graph, Memory};
use shapes::Shapes;
use solver::Solver;

/// A call through a pointer that can lead to more functions than this is never made direct.
const MOST_TARGETS: usize = 8;

/// What a first pass shows, so that a second one can keep more memory apart.
#[derive(Default)]
struct Refinements {
    /// The functions that each call through a pointer can reach, where all of them are known. All calls
    /// through one pointer share their arguments and their result, so an allocator that is called that
    /// way would merge all that it allocates.
    targets: HashMap<Key, Vec<Key>>,
    /// The conversions at which a tagged pointer only carries other data, as in a table that stores a
    /// lone key in place of an entry. Taking that data for an entry would merge all such tables.
    carriers: HashSet<Key>,
}

pub fn follow(linked: &Linked, plugins: &Plugins) -> Vec<Finding> {
    let shapes = Shapes::new(linked, plugins);
    let mut graph = Solver::solve(&shapes, &Refinements::default());
    let mut refinements =
        Refinements { targets: known_targets(&graph, linked), carriers: carriers(&graph) };
    // A pointer may seem to be open to outsiders only because its own calls merged too much. So each is
    // first taken to be closed, and is given up if it is still open then.
    let mut is_settled = refinements.targets.is_empty() && refinements.carriers.is_empty();
    while !is_settled {
        graph = Solver::solve(&shapes, &refinements);
        let before = refinements.targets.len();
        open_calls(&graph).for_each(|call| _ = refinements.targets.remove(&call));
        is_settled = refinements.targets.len() == before;
    }
    let mut findings = Vec::new();
    for memory in graph.memories() {
        exposure::judge(&shapes, memory, &mut findings);
        if !memory.has_copies {
            objects::judge(&shapes, &graph, memory, &mut findings);
            members::judge(&shapes, &graph, memory, &mut findings);
        }
    }
    findings
}

fn carriers(graph: &Graph) -> HashSet<Key> {
    let data = graph.memories().filter(|memory| !memory.is_clear() && memory.has(Mark::Bytes));
    let conversion = |(mark, _)| if let Mark::Tagged(site) = mark { Some(site) } else { None };
    data.flat_map(Memory::marks).filter_map(conversion).collect()
}

fn calls_through(pointer: &Memory) -> impl Iterator<Item = Key> {
    pointer
        .marks()
        .filter_map(|(mark, _)| if let Mark::Called(call) = mark { Some(call) } else { None })
}

/// The calls through a pointer that code which was not analysed may have set.
fn open_calls(graph: &Graph) -> impl Iterator<Item = Key> {
    let is_open =
        |(mark, _)| matches!(mark, Mark::Unseen(_) | Mark::Handed(_) | Mark::FixedAddress);
    graph.memories().filter(move |pointer| pointer.marks().any(is_open)).flat_map(calls_through)
}

fn known_targets(graph: &Graph, linked: &Linked) -> HashMap<Key, Vec<Key>> {
    let mut pointers: HashMap<Key, Vec<&Memory>> = HashMap::default();
    let mut of_allocators = HashSet::default();
    for memory in graph.memories().filter(|memory| !memory.has_copies) {
        calls_through(memory).for_each(|call| pointers.entry(call).or_default().push(memory));
        // An allocator's other functions are members of the same struct.
        let is_member = |(cell, _): &(Cell, _)| matches!(cell, Cell::Member(_));
        let members = || memory.cells().filter(is_member).map(|(_, member)| &graph[member]);
        if members().any(|member| member.has(Mark::Allocates)) {
            of_allocators.extend(members().flat_map(calls_through));
        }
    }
    let targets_of = |(call, pointers): (Key, Vec<&Memory>)| {
        let marks = || pointers.iter().flat_map(|pointer| pointer.marks());
        let functions = marks()
            .filter_map(|(mark, _)| if let Mark::Function(key) = mark { Some(key) } else { None });
        let functions = functions.sorted().dedup().collect_vec();
        // A callback that differs from caller to caller must stay with its caller's data.
        let is_library = |function: &Key| !linked.symbols.contains_key(function);
        let is_shared = pointers.len() == 1
            || of_allocators.contains(&call)
            || functions.iter().all(is_library);
        let is_known =
            functions.len() <= MOST_TARGETS && marks().all(|(mark, _)| mark != Mark::Closure);
        (is_shared && is_known).then_some((call, functions))
    };
    pointers.into_iter().filter_map(targets_of).collect()
}
