//! Joins batches into one program: resolves declarations, orders records, and merges repeats.

mod hierarchy;
mod merge;
mod naming;
mod resolve;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::model::{Batch, Element, Link, OffsetTable, Program, Record, RecordId, limits};

/// A type that is past a limit, with the position of an input that holds it.
#[derive(Debug, thiserror::Error)]
#[error("type `{name}` {problem}")]
pub struct LinkError {
    pub input: usize,
    name: String,
    problem: String,
}

impl LinkError {
    fn new(record: &Record, problem: String) -> Self {
        let input = record.inputs.first().map_or(0, |&input| input as usize);
        Self { input, name: record.name.chars().take(200).collect(), problem }
    }

    fn too_deep(record: &Record) -> Self {
        let limit = limits::NESTING;
        Self::new(record, format!("nests types more than {limit} deep, which is the limit"))
    }
}

/// A reference between records that are all in one list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Edge {
    To(u32),
    Declared(String),
}

/// A record whose ids are positions in `edges`.
#[derive(Debug)]
struct Node {
    record: Box<Record>,
    edges: Vec<Edge>,
}

/// A typedef or a variable, and the record that it leads to.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Use {
    name: String,
    edge: Edge,
    /// For a variable: its identity and its number of objects.
    objects: Option<(u64, u64)>,
}

#[derive(Debug, Default)]
pub struct Linker {
    nodes: Vec<Node>,
    uses: Vec<Use>,
    offset_tables: Vec<OffsetTable>,
    /// How many nodes were left by the last merge.
    merged: usize,
}

impl Linker {
    pub fn add(&mut self, batch: Batch, input: usize) -> Result<(), LinkError> {
        // A build folder repeats its headers' types in every object, so repeats go as they come.
        if self.merged > 0 && self.nodes.len() > 2 * self.merged + 20_000 {
            self.merge()?;
        }
        let first = self.nodes.len() as u32;
        let position: HashMap<u64, u32> =
            batch.drafts.iter().map(|draft| draft.key).zip(first..).collect();
        let edge = |link: Link| match link {
            Link::Declared(name) => Edge::Declared(name),
            // The key is missing only if its unit was damaged.
            Link::Defined(key) => {
                position.get(&key).map_or(Edge::Declared(String::new()), |&node| Edge::To(node))
            }
        };
        self.nodes.extend(batch.drafts.into_iter().map(|mut draft| {
            draft.record.inputs = vec![input as u32];
            Node { record: draft.record, edges: draft.links.into_iter().map(edge).collect() }
        }));
        self.uses.extend(batch.aliases.into_iter().map(|alias| Use {
            name: alias.name,
            edge: edge(alias.target),
            objects: None,
        }));
        self.uses.extend(batch.globals.into_iter().map(|global| Use {
            name: global.name,
            edge: edge(global.element),
            objects: Some((global.identity, global.count)),
        }));
        self.offset_tables.extend(batch.offset_tables);
        if self.merged == 0 {
            self.merged = self.nodes.len();
        }
        Ok(())
    }

    fn merge(&mut self) -> Result<(), LinkError> {
        let (nodes, survivor) = merge::merge(std::mem::take(&mut self.nodes))?;
        self.nodes = nodes;
        self.merged = self.nodes.len();
        for used in &mut self.uses {
            if let Edge::To(node) = &mut used.edge {
                *node = survivor[*node as usize];
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Program, LinkError> {
        naming::borrow_typedef_names(&mut self.nodes, &self.uses);
        resolve::resolve(&mut self.nodes, &mut self.uses);
        self.merge()?;
        let mut program = Program {
            records: self.nodes.into_par_iter().map(Node::close).collect(),
            ..Program::default()
        };
        naming::attach_uses(&mut program, self.uses);
        naming::name_after_users(&mut program);
        hierarchy::complete(&mut program, self.offset_tables)?;
        Ok(program)
    }
}

impl Node {
    /// Turns positions in `edges` into the program's ids.
    fn close(self) -> Record {
        let Self { mut record, edges } = self;
        let target = |id: RecordId| match edges[id.index()] {
            Edge::To(node) => Some(RecordId(node)),
            Edge::Declared(_) => None,
        };
        for (base, info) in record.declaration.bases.iter().zip(&mut record.bases) {
            if let Some(Edge::Declared(name)) = base.class.record().map(|id| &edges[id.index()]) {
                info.declared_name.clone_from(name);
            }
        }
        for element in record.declaration.elements_mut() {
            if let Element::Record(id) = *element {
                *element = target(id).map_or(Element::Unknown, Element::Record);
            }
        }
        let read = &mut record.observed.virtual_bases;
        *read = read.iter().filter_map(|&(id, offset)| Some((target(id)?, offset))).collect();
        *record
    }
}
