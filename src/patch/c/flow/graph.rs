//! Nodes that stand for memory, and that are merged when they may be the same memory.

use foldhash::HashMap;

use crate::patch::c::facts::{Cell, Key, Mark, Site};

/// Memory that more values than this lead to is taken to have had several unrelated uses. The limit is
/// lower where functions share the memory, and lower again for the few values of a single cast.
const MOST_LOCAL_VALUES: u32 = 2000;
const MOST_SHARED_VALUES: u32 = 64;
const MOST_DIRECT_VALUES: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(u32);

#[derive(Clone, Default)]
pub struct Memory {
    /// Both are sorted. Each mark has the first site that gave it.
    cells: Vec<(Cell, Node)>,
    marks: Vec<(Mark, Site)>,
    /// How many nodes were merged into this one.
    merged: u32,
    /// A variable with static storage leads to it, so all calls of a function share it.
    pub is_global: bool,
    /// It belongs to a function whose callers have copies of it. Those know more, and are judged.
    pub has_copies: bool,
}

impl Memory {
    pub fn marks(&self) -> impl Iterator<Item = (Mark, Site)> {
        self.marks.iter().copied()
    }

    pub fn cells(&self) -> impl Iterator<Item = (Cell, Node)> {
        self.cells.iter().copied()
    }

    pub fn site_of(&self, mark: Mark) -> Option<Site> {
        Some(self.marks[self.marks.binary_search_by_key(&mark, |own| own.0).ok()?].1)
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.site_of(mark).is_some()
    }

    pub fn cell(&self, cell: Cell) -> Option<Node> {
        Some(self.cells[self.cells.binary_search_by_key(&cell, |own| own.0).ok()?].1)
    }

    /// Whether its marks can be taken to be about one piece of memory.
    pub fn is_clear(&self) -> bool {
        self.is_small() || (!self.is_global && self.merged <= MOST_LOCAL_VALUES)
    }

    pub fn is_small(&self) -> bool {
        self.merged <= MOST_SHARED_VALUES
    }

    pub fn is_direct(&self) -> bool {
        self.merged <= MOST_DIRECT_VALUES
    }

    fn mark(&mut self, mark: Mark, site: Site) {
        if let Err(position) = self.marks.binary_search_by_key(&mark, |own| own.0) {
            self.marks.insert(position, (mark, site));
        }
    }
}

#[derive(Default)]
pub struct Graph {
    parents: Vec<Node>,
    /// Only that of a node which is its own parent is in use.
    memories: Vec<Memory>,
    globals: HashMap<Key, Node>,
}

impl std::ops::Index<Node> for Graph {
    type Output = Memory;

    fn index(&self, node: Node) -> &Memory {
        &self.memories[self.root(node).0 as usize]
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn add(&mut self) -> Node {
        let node = Node(self.len() as u32);
        self.parents.push(node);
        self.memories.push(Memory::default());
        node
    }

    /// The smaller tree goes under the larger one, which keeps this walk short.
    fn root(&self, mut node: Node) -> Node {
        while self.parents[node.0 as usize] != node {
            node = self.parents[node.0 as usize];
        }
        node
    }

    fn memory_mut(&mut self, node: Node) -> &mut Memory {
        let root = self.root(node);
        &mut self.memories[root.0 as usize]
    }

    /// The nodes that are in use, from the `first` that was added on.
    pub fn nodes_from(&self, first: usize) -> impl Iterator<Item = Node> {
        (first..self.len()).map(|node| Node(node as u32)).filter(|&node| self.root(node) == node)
    }

    pub fn memories(&self) -> impl Iterator<Item = &Memory> {
        self.nodes_from(0).map(|node| &self[node])
    }

    pub fn global(&mut self, key: Key) -> Node {
        if let Some(&node) = self.globals.get(&key) {
            return node;
        }
        let node = self.add();
        self.make_global(node);
        *self.globals.entry(key).or_insert(node)
    }

    pub fn make_global(&mut self, node: Node) {
        let mut waiting = vec![node];
        while let Some(node) = waiting.pop() {
            let memory = self.memory_mut(node);
            if !std::mem::replace(&mut memory.is_global, true) {
                waiting.extend(memory.cells().map(|(_, inner)| inner));
            }
        }
    }

    pub fn mark(&mut self, node: Node, mark: Mark, site: Site) {
        self.memory_mut(node).mark(mark, site);
    }

    /// The memory that `value` leads to is also what a cell of `node` leads to.
    pub fn store(&mut self, node: Node, cell: Cell, value: Node) {
        if let Some(known) = self.put(node, cell, value) {
            self.join(known, value);
        }
    }

    /// Returns what the cell already leads to, if it is not new.
    fn put(&mut self, node: Node, cell: Cell, value: Node) -> Option<Node> {
        let memory = self.memory_mut(node);
        match memory.cells.binary_search_by_key(&cell, |own| own.0) {
            Ok(position) => return Some(memory.cells[position].1),
            Err(position) => memory.cells.insert(position, (cell, value)),
        }
        if memory.is_global {
            self.make_global(value);
        }
        None
    }

    pub fn cell(&mut self, node: Node, cell: Cell) -> Node {
        self[node].cell(cell).unwrap_or_else(|| {
            let value = self.add();
            self.store(node, cell, value);
            value
        })
    }

    pub fn join(&mut self, one: Node, other: Node) {
        let mut waiting = vec![(one, other)];
        while let Some((one, other)) = waiting.pop() {
            let mut pair = [self.root(one), self.root(other)];
            pair.sort_by_key(|&node| self[node].merged);
            let [small, large] = pair;
            if small == large {
                continue;
            }
            if self[small].is_global {
                self.make_global(large);
            }
            let taken = std::mem::take(self.memory_mut(small));
            self.parents[small.0 as usize] = large;
            let memory = self.memory_mut(large);
            memory.merged = memory.merged.saturating_add(taken.merged + 1);
            taken.marks().for_each(|(mark, site)| memory.mark(mark, site));
            for (cell, value) in taken.cells() {
                waiting.extend(self.put(large, cell, value).map(|known| (known, value)));
            }
        }
    }

    /// The nodes that `starts` lead to and that are not global, unless there are more than `most`.
    pub fn local_nodes(
        &self,
        starts: impl Iterator<Item = Node>,
        most: usize,
    ) -> Option<Vec<Node>> {
        let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(starts));
        while let Some(node) = waiting.pop().map(|node| self.root(node)) {
            if !self[node].is_global && !found.contains(&node) {
                found.push(node);
                waiting.extend(self[node].cells().map(|(_, inner)| inner));
            }
            if found.len() > most {
                return None;
            }
        }
        found.sort_unstable_by_key(|node| node.0);
        Some(found)
    }

    /// Copies the nodes that `local_nodes` returned. `Copies::of` then finds the copy of each.
    pub fn copy<'n>(&mut self, originals: &'n [Node]) -> Copies<'n> {
        let copies = Copies { originals, first: self.len() as u32 };
        for &original in originals {
            self.memory_mut(original).has_copies = true;
            let mut memory = Memory { has_copies: false, ..self[original].clone() };
            memory.cells.iter_mut().for_each(|(_, inner)| *inner = copies.of(self, *inner));
            let copy = self.add();
            *self.memory_mut(copy) = memory;
        }
        copies
    }
}

pub struct Copies<'n> {
    originals: &'n [Node],
    first: u32,
}

impl Copies<'_> {
    /// A global node is its own copy.
    pub fn of(&self, graph: &Graph, node: Node) -> Node {
        let position = self.originals.binary_search_by_key(&graph.root(node).0, |own| own.0);
        position.map_or(node, |position| Node(self.first + position as u32))
    }
}
