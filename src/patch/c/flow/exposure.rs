//! What code that was not analysed can reach: all that the values which it is given lead to.

use itertools::Itertools;

use super::graph::{Graph, Memory, Node};
use super::shapes::{Shape, Shapes};
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};

struct Spreader<'a> {
    shapes: &'a Shapes<'a>,
    graph: &'a mut Graph,
    waiting: std::collections::VecDeque<(Node, Mark, Site)>,
    enters_globals: bool,
}

/// Passes on the marks of the nodes from `first_node` on. Global nodes can still gain cells, so they
/// pass theirs on only at the end.
pub fn spread(shapes: &Shapes, graph: &mut Graph, first_node: usize, enters_globals: bool) {
    let mut waiting = std::collections::VecDeque::new();
    for node in
        graph.nodes_from(first_node).filter(|&node| enters_globals || !graph[node].is_global)
    {
        let memory = &graph[node];
        let is_called = || memory.marks().any(|(mark, _)| matches!(mark, Mark::Called(_)));
        let firmware = memory.site_of(Mark::FixedAddress).filter(|_| is_called());
        waiting.extend(firmware.map(|site| (node, Mark::Unseen(Outsider::Firmware), site)));
        let access = memory.marks().find(|(mark, _)| matches!(mark, Mark::Access { .. }));
        let scan = access.filter(|_| memory.has(Mark::Shifted));
        waiting.extend(scan.map(|(_, site)| (node, Mark::Bytes, site)));
        let mut own: Vec<_> =
            memory.marks().filter(|&(mark, _)| kind_of_reach(mark).is_some()).collect();
        own.dedup_by_key(|(mark, _)| kind_of_reach(*mark));
        waiting.extend(own.into_iter().map(|(mark, site)| (node, mark, site)));
    }
    let mut spreader = Spreader { shapes, graph, waiting, enters_globals };
    while let Some((node, mark, site)) = spreader.waiting.pop_front() {
        spreader.pass_on(node, mark, site);
    }
}

/// Replaces the outsider in a mark by one that stands for all which spread alike.
fn kind_of_reach(mark: Mark) -> Option<Mark> {
    let like = |outsider| match outsider {
        Outsider::Plugin | Outsider::Transfer => outsider,
        Outsider::Beside(_) => Outsider::Beside(Key::default()),
        _ => Outsider::Hidden,
    };
    match mark {
        Mark::Unseen(outsider) => Some(Mark::Unseen(like(outsider))),
        Mark::Handed(outsider) => Some(Mark::Handed(like(outsider))),
        Mark::Exposed(record, outsider) => Some(Mark::Exposed(record, like(outsider))),
        Mark::Bytes | Mark::BytesOf(_) => Some(mark),
        _ => None,
    }
}

impl Spreader<'_> {
    fn reach(&mut self, node: Node, mark: Mark, site: Site) {
        let kind = kind_of_reach(mark);
        if self.graph[node].marks().all(|(own, _)| kind_of_reach(own) != kind) {
            self.graph.mark(node, mark, site);
            if self.enters_globals || !self.graph[node].is_global {
                self.waiting.push_back((node, mark, site));
            }
        }
    }

    fn pass_on(&mut self, node: Node, mark: Mark, site: Site) {
        // What is read or written from a header on may run into the memory behind it.
        if let (Some(tail), Mark::Bytes | Mark::BytesOf(_)) =
            (self.graph[node].cell(Cell::Tail), mark)
        {
            self.reach(tail, Mark::Bytes, site);
        }
        match mark {
            // A program's numbers and strings merge with much else. Only the records that such
            // memory may be are in doubt, and not all that their pointers lead to.
            Mark::Handed(_) | Mark::Unseen(Outsider::Transfer) if !self.graph[node].is_small() => {}
            Mark::Unseen(_) | Mark::Handed(_) => self.enter_untyped(node, mark, site),
            Mark::Bytes => {
                for (object, record) in self.objects(node) {
                    self.reach(object, Mark::BytesOf(record), site);
                }
            }
            Mark::BytesOf(record) => self.enter_arrays(node, record, site),
            Mark::Exposed(record, outsider) => {
                for record in self.shapes.linked.definitions(record) {
                    self.enter_record(node, record, outsider, site);
                }
            }
            _ => {}
        }
    }

    /// The records that some untyped memory is seen as, each with its node.
    fn objects(&self, node: Node) -> Vec<(Node, Key)> {
        let memory = &self.graph[node];
        let object = |(mark, _)| {
            let (Mark::MadeFrom(record) | Mark::TakenFor(record)) = mark else { return None };
            Some((memory.cell(Cell::Object(self.shapes.get(record)?.head))?, record))
        };
        memory.marks().filter_map(object).collect()
    }

    /// What a member holds. It is `None` if nothing has used the member.
    fn member(&self, object: Node, shape: &Shape, position: usize, field: &Field) -> Option<Node> {
        let is_start = position == 0 && field.held().is_some();
        let cell = || self.graph[object].cell(Cell::Member(shape.members[position]));
        if is_start { Some(object) } else { cell() }
    }

    fn enter_arrays(&mut self, node: Node, record: Key, site: Site) {
        let Some((record, shape)) = self.shapes.linked.record(record).zip(self.shapes.get(record))
        else {
            return;
        };
        for (position, field) in record.fields.iter().enumerate().take(shape.members.len()) {
            let mark = field.held().map(Mark::BytesOf).or(field.is_array.then_some(Mark::Bytes));
            if let Some((member, mark)) = self.member(node, shape, position, field).zip(mark) {
                self.reach(member, mark, site);
            }
        }
    }

    fn enter_untyped(&mut self, node: Node, mark: Mark, site: Site) {
        let (Mark::Unseen(outsider) | Mark::Handed(outsider)) = mark else { return };
        let memory = &self.graph[node];
        let is_open =
            |cell| matches!(cell, Cell::Content | Cell::Tail | Cell::Parameter(_) | Cell::Result);
        // What a library finds behind a `void *` is most often a number. A plugin may find functions there.
        let is_data = |cell| cell == Cell::Content && outsider != Outsider::Plugin;
        let cells = memory.cells().filter(|&(cell, _)| is_open(cell));
        let mark_in = |cell| if is_data(cell) { Mark::Handed(outsider) } else { mark };
        for (inner, mark) in cells.map(|(cell, inner)| (inner, mark_in(cell))).collect_vec() {
            self.reach(inner, mark, site);
        }
        for (object, record) in self.objects(node) {
            self.reach(object, Mark::Exposed(record, outsider), site);
        }
    }

    fn enter_record(&mut self, node: Node, record: &Record, outsider: Outsider, site: Site) {
        let shapes = self.shapes;
        let Some(shape) = shapes.get(record.key) else { return };
        let node = if shape.is_told_apart { node } else { self.graph.global(shape.family) };
        // To code that has no definition of a record, a pointer to it is only a handle.
        let is_handle = |inner: &Record| match outsider {
            Outsider::Plugin => !shapes.plugins.may_include(inner.site.file),
            _ => matches!(outsider, Outsider::Beside(_)),
        };
        for (position, field) in record.fields.iter().enumerate() {
            let value = self.member(node, shape, position, field);
            match field.led_to().and_then(|key| Some((key, shapes.linked.record(key)?))) {
                Some((_, inner)) if field.held().is_none() && is_handle(inner) => {}
                Some((key, inner)) => {
                    let object = value.unwrap_or_else(|| self.graph.global(inner.declared_key));
                    self.reach(object, Mark::Exposed(key, outsider), site);
                }
                None => {
                    let is_data = field.is_plain_data
                        || matches!(outsider, Outsider::Transfer | Outsider::Beside(_));
                    let mark =
                        if is_data { Mark::Handed(outsider) } else { Mark::Unseen(outsider) };
                    value.into_iter().for_each(|value| self.reach(value, mark, site));
                }
            }
        }
        // libclang does not list the bases of a tuple, whose members share the tuple's node.
        if record.is_standard && outsider == Outsider::Hidden {
            for (_, member) in self.graph[node].cells().collect_vec() {
                self.reach(member, Mark::Handed(outsider), site);
            }
        }
        let arguments = record.template_arguments.iter().filter(|_| record.is_standard);
        for inner in
            record.bases.iter().chain(arguments).filter_map(|&key| shapes.linked.record(key))
        {
            let object = self.graph.global(inner.declared_key);
            self.reach(object, Mark::Exposed(inner.key, outsider), site);
        }
        for &slot in &record.slots {
            let slot = self.graph.global(slot);
            self.reach(slot, Mark::Unseen(outsider), site);
        }
    }
}

pub fn judge(shapes: &Shapes, memory: &Memory, findings: &mut Vec<Finding>) {
    for (mark, site) in memory.marks() {
        if let Mark::Exposed(record, outsider) = mark {
            findings.push(Demand::Doubt(record, reason(shapes.linked, outsider)).at(site));
        }
    }
}

pub fn reason(linked: &Linked, outsider: Outsider) -> String {
    let name = |key| linked.symbols.get(&key).map_or("?", |symbol| &symbol.name);
    let subject = match outsider {
        Outsider::Symbol(key) => &format!("`{}`, whose definition was not seen,", name(key)),
        Outsider::Beside(key) => {
            &format!("`{}`, whose source the debug info does not list,", name(key))
        }
        Outsider::Transfer => "a system call that moves bytes in or out of the program",
        Outsider::Plugin => "a function that is looked up in a library at run time",
        Outsider::Assembly => "this assembly",
        Outsider::Caller => "the callers of this library function",
        Outsider::Section => "whatever reads this variable's section",
        Outsider::Firmware => "code at a constant address",
        Outsider::Hidden => "code that the compiler adds here",
    };
    format!("{subject} may reach it")
}
