//! The studies of the wanted classes, while the code that uses them is being read.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::declarator::Declared;
use super::index::{Index, Space};
use super::ty::{ClassId, Ty};
use crate::patch::remarks::is_type_kept;
use crate::patch::study::{Cause, Rule, Study, Wanted, Work};
use crate::patch::text::{Node, trivia};

pub struct Target<'a> {
    pub wanted: &'a Wanted,
    pub study: Study,
    /// One for each member.
    pub work: Vec<Work>,
    /// The names through which code can come by an object of the class.
    pub related: HashSet<&'a str>,
    /// C++ lists and bindings that are taken to be for the class. The compiler checks that.
    pub claimed: Vec<Node<'a>>,
}

pub struct Findings<'a> {
    pub index: &'a Index<'a>,
    pub targets: BTreeMap<ClassId, Target<'a>>,
    /// Lists and structured bindings whose type the parser cannot tell.
    pub open: Vec<Node<'a>>,
}

impl<'a> Findings<'a> {
    pub fn add(&mut self, class: ClassId, wanted: &'a Wanted, study: Study) {
        let related = related_names(self.index, class);
        let fields = 0..self.index[class].fields.len();
        let work =
            fields.map(|field| self.work_of(class, field, study.built(wanted, field))).collect();
        self.targets.insert(class, Target { wanted, study, work, related, claimed: Vec::new() });
    }

    pub fn ids(&self) -> Vec<ClassId> {
        self.targets.keys().copied().collect()
    }

    pub fn restrict(&mut self, class: ClassId, rule: Rule, cause: Cause, at: Node) {
        if let Some(target) = self.targets.get_mut(&class) {
            target.study.restrict(rule, cause.at(at.place()));
        }
    }

    /// The class's members stay where they are, from this one on.
    pub fn stay_from(&mut self, class: ClassId, first: usize, cause: Cause, at: Node) {
        let count = self.index[class].fields.len();
        self.restrict(class, Rule::Stay(first.min(count)..count), cause, at);
    }

    /// No byte of an object of this type may move.
    pub fn freeze(&mut self, ty: &Ty, cause: Cause, at: Node) {
        for class in ty.innermost().classes().iter().flat_map(|&class| self.index.contents(class)) {
            self.restrict(class, Rule::Frozen, cause, at);
        }
    }

    /// This type, and all that it holds, is used in a way that cannot be followed.
    pub fn doubt(&mut self, ty: &Ty, at: Node, reason: &str) {
        for class in ty.innermost().classes().iter().flat_map(|&class| self.index.contents(class)) {
            if let Some(target) = self.targets.get_mut(&class) {
                target.study.doubt(at.place(), reason);
            }
        }
    }

    /// The members keep their order, in this type and all that it holds.
    pub fn keep_order_within(&mut self, ty: &Ty, cause: Cause, at: Node) {
        for class in ty.held().into_iter().flat_map(|class| self.index.contents(class)) {
            self.stay_from(class, 0, cause, at);
        }
    }

    /// A type that is kept as it is keeps all that it holds.
    pub fn read_keep_comments(&mut self) {
        let index = self.index;
        for class in index.ids() {
            let (node, body) = (index[class].node, index[class].body);
            let source = &index.project.sources[node.place().file];
            let first = body.children().next().unwrap_or(body).place();
            let is_in_one_file =
                first.file == node.place().file && body.last_origin().file == first.file;
            let (head, close) = (node.place().offset..first.offset, body.last_origin().span.start);
            if is_in_one_file && head.start <= head.end && is_type_kept(&source.text, head, close) {
                self.freeze(&Ty::Class(class), Cause::Kept, node);
            }
        }
    }

    /// Whether the code around `node` names anything that leads to the class.
    pub fn may_concern(&self, class: ClassId, node: Node<'a>) -> bool {
        let related = &self.targets[&class].related;
        let function = node.ancestors().filter(|outer| outer.is("function_definition")).last();
        let place = node.place();
        let text = &self.index.project.sources[place.file].text;
        let line =
            String::from_utf8_lossy(&text[trivia::line_start(text, place.offset)..place.offset]);
        let nearby = trivia::words(&line).chain(trivia::words(node.lead_in()));
        nearby.chain(function.into_iter().flat_map(Node::words)).any(|word| related.contains(word))
    }
}

/// The class's names, those of the types that hold it, and of what is declared with any of these.
fn related_names<'a>(index: &Index<'a>, class: ClassId) -> HashSet<&'a str> {
    let mut types: HashSet<&str> = [index[class].name].into_iter().collect();
    let mut holders = vec![class];
    loop {
        let known = types.len() + holders.len();
        let names_one =
            |ty: Node<'a>, types: &HashSet<&str>, holders: &[ClassId]| match index.class_of(ty) {
                Some(defined) => holders.contains(&defined),
                None => ty.words().any(|word| types.contains(word)),
            };
        for (name, typedef) in index.all_globals(Space::Typedef) {
            if typedef.statement.field("type").is_some_and(|ty| names_one(ty, &types, &holders)) {
                types.insert(name);
            }
        }
        for other in index.ids() {
            let by_value = index[other].fields.iter().filter(|field| !field.declared.is_indirect());
            let mut parts = by_value
                .filter_map(|field| field.declared.statement.field("type"))
                .chain(index[other].bases.iter().copied());
            if !holders.contains(&other) && parts.any(|ty| names_one(ty, &types, &holders)) {
                holders.push(other);
                types.insert(index[other].name);
            }
        }
        if types.len() + holders.len() == known {
            break;
        }
    }
    let is_related = |declared: &Declared<'a>| {
        let signature = declared.statement.field("type").into_iter().chain(declared.as_function());
        signature.flat_map(Node::words).any(|word| types.contains(word))
    };
    let values = index.all_globals(Space::Value).filter(|(_, declared)| is_related(declared));
    let values: Vec<&str> = values.map(|(name, _)| name).collect();
    types.extend(values);
    types
}
