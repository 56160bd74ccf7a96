//! Orders records so that each follows its dependencies, and keeps one of each that is repeated.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, quality::FixedState};
use rayon::prelude::*;

use super::error::LinkError;
use super::node::{Edge, Node, Target};
use crate::model::{Compiler, Element, Language, Naming, Record, limits, names};

const UNSEEN: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;

/// Returns the distinct nodes, and for each given node its position among them.
pub fn merge(nodes: Vec<Node>) -> Result<(Vec<Node>, Vec<u32>), LinkError> {
    let compiler = |node: &Node| node.record.declaration.dialect.compiler;
    let is_mixed = nodes.iter().any(|node| compiler(node) == Compiler::Gcc)
        && nodes.iter().any(|node| compiler(node) != Compiler::Gcc);
    let mut merger = Merger {
        contents: nodes.par_iter().map(|node| content(node, is_mixed)).collect(),
        survivor: vec![UNSEEN; nodes.len()],
        distinct: Vec::with_capacity(nodes.len()),
        repeats: Vec::new(),
        depths: Vec::with_capacity(nodes.len()),
        by_content: HashMap::with_capacity_and_hasher(nodes.len(), Default::default()),
        waiting: nodes.into_iter().map(Some).collect(),
    };
    for position in 0..merger.waiting.len() {
        merger.visit(position, 0)?;
    }
    // Freeing takes as long as merging, and nothing waits for it.
    rayon::spawn(move || drop(merger.repeats));
    Ok((merger.distinct, merger.survivor))
}

struct Merger {
    contents: Vec<u64>,
    waiting: Vec<Option<Node>>,
    survivor: Vec<u32>,
    distinct: Vec<Node>,
    repeats: Vec<Node>,
    depths: Vec<usize>,
    by_content: HashMap<u64, u32>,
}

impl Merger {
    fn visit(&mut self, position: usize, level: usize) -> Result<u32, LinkError> {
        let Some(mut node) = self.waiting[position].take() else {
            return Ok(self.survivor[position]);
        };
        if level > limits::NESTING {
            return Err(LinkError::too_deep(&node.record));
        }
        self.survivor[position] = OPEN;
        let mut depth = 1;
        for edge in &mut node.edges {
            if let Edge::To(target) = edge {
                *target = self.visit(*target as usize, level + 1)?;
                if *target == OPEN {
                    let problem = "contains itself, so the debug info is damaged".to_owned();
                    return Err(LinkError::new(&node.record, problem));
                }
                depth = depth.max(self.depths[*target as usize] + 1);
            }
        }
        if depth > limits::NESTING {
            return Err(LinkError::too_deep(&node.record));
        }

        let next = self.distinct.len() as u32;
        let state = &mut FixedState::default().build_hasher();
        node.record.declaration.dependencies().for_each(|id| node.edges[id.index()].hash(state));
        self.contents[position].hash(state);
        let kept = *self.by_content.entry(state.finish()).or_insert(next);
        if kept == next {
            self.distinct.push(node);
            self.depths.push(depth);
        } else {
            absorb(&mut self.distinct[kept as usize], &node);
            self.repeats.push(node);
        }
        self.survivor[position] = kept;
        Ok(kept)
    }
}

/// Covers the name and all that the layout shows, but neither the records that it holds nor how a
/// member's type is spelled. `is_mixed` says that two compilers spelled the names.
fn content(node: &Node, is_mixed: bool) -> u64 {
    let record = &node.record;
    let state = &mut FixedState::default().build_hasher();
    if is_mixed {
        names::canonical(&record.name).hash(state);
    } else {
        record.name.hash(state);
    }
    if record.naming != Naming::Named {
        let file_name = |file: &str| file.rsplit(['/', '\\']).next().map(str::to_owned);
        record.source.as_ref().map(|source| (file_name(&source.file), source.line)).hash(state);
    }
    // A header gives one type to C and to C++; a Rust twin is another declaration.
    let language = Some(record.language()).filter(|&language| language != Language::Cpp);
    language.unwrap_or(Language::C).hash(state);

    let (declaration, observed) = (&record.declaration, &record.observed);
    (declaration.is_union, observed.size, observed.vptr, observed.vbptr).hash(state);
    (&observed.member_bits, &observed.base_bytes, &record.variants).hash(state);
    for element in declaration.elements() {
        match element {
            Element::Record(_) => 0u8.hash(state),
            // `size_t` in one unit and `unsigned long` in another are one type.
            Element::Scalar(scalar) => scalar.size.hash(state),
            other => other.hash(state),
        }
    }
    for (field, member) in declaration.fields.iter().zip(&record.members) {
        (&member.name, field.ty.extent.count(), field.bit_width).hash(state);
    }
    // Only gcc states the alignment that a record inherits, so that is left out.
    own_alignment(node, is_mixed).hash(state);
    state.finish()
}

fn own_alignment(node: &Node, is_mixed: bool) -> Option<u32> {
    let declaration = &node.record.declaration;
    let inherits = declaration.fields.iter().any(|field| field.align.is_some())
        || node.edges.iter().any(|edge| matches!(edge, Edge::To(_)));
    if is_mixed && inherits { None } else { declaration.align }
}

/// Keeps what only the repeat knows.
fn absorb(kept: &mut Node, repeat: &Node) {
    let known = kept.references.members.iter_mut().zip(&repeat.references.members);
    for ((member, ours), (other, theirs)) in known {
        if member == other
            && matches!(ours.target, Target::Declared(_))
            && !matches!(theirs.target, Target::Declared(_))
        {
            ours.clone_from(theirs);
        }
    }
    let Record { inputs, source, declaration: theirs, observed, .. } = &*repeat.record;
    kept.record.inputs.extend(inputs);
    kept.record.inputs.sort_unstable();
    kept.record.inputs.dedup();
    if kept.record.source.is_none() {
        kept.record.source.clone_from(source);
    }
    let ours = &mut kept.record.declaration;
    if theirs.dialect.is_cpp() && !ours.dialect.is_cpp() {
        ours.dialect = theirs.dialect;
    }
    // A constructor template shows only in the units that instantiate it.
    if ours.dialect.compiler == theirs.dialect.compiler {
        ours.specials |= theirs.specials;
    }
    if kept.record.observed.virtual_bases.is_empty() && kept.edges == repeat.edges {
        kept.record.observed.virtual_bases.clone_from(&observed.virtual_bases);
    }
}
