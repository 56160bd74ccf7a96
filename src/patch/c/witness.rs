//! The compiler as a witness, for the C++ lists and bindings whose type a parser cannot tell.
//!
//! In a scratch copy, a class gets a first member that only one mark converts to, and each list that
//! is claimed for the class gets that mark. If the copy compiles, every claim is right and none is
//! missing. An error names a use that was missed.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::declarator::{arguments, callee};
use super::findings::Findings;
use super::scratch::{Checker, Complaint};
use super::ty::{ClassId, Ty};
use crate::input::Error;
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{Edit, FileId, FileKind, Node, Place, edited_files};

/// Each round of guesses costs a compilation.
const MOST_ROUNDS: usize = 4;

/// More than one, since a unit may be for another platform.
const UNITS_FOR_A_HEADER: usize = 3;

const PRELUDE: &str = r#"#ifndef PADSCAN_WITNESS
#define PADSCAN_WITNESS
extern "C++" {
template <int> struct padscan_mark {};
template <int N> struct padscan_witness {
  padscan_witness() = default;
  constexpr padscan_witness(padscan_mark<N>) {}
  template <class T> padscan_witness(const T &) = delete;
  constexpr bool operator==(const padscan_witness &) const { return true; }
};
}
#endif
#line 1
"#;

/// Standard functions that pass their arguments on in parentheses, which C++20 lets an aggregate take.
const FORWARDERS: [&str; 4] = ["emplace", "make_unique", "make_shared", "construct_at"];

fn has_auto(declarator: Node) -> bool {
    declarator
        .field("parameters")
        .is_some_and(|parameters| parameters.tokens().any(|token| token.text() == "auto"))
}

impl<'a> Findings<'a> {
    /// Settles every open list and binding: by the compiler where it can, and else by caution.
    pub fn settle_open(&mut self, checker: &Checker) -> Result<(), Error> {
        let index = self.index;
        let (includes, sources) = (index.project.includes, index.project.sources);
        let in_parentheses: Vec<Node> = index
            .nodes()
            .filter(|&node| checker.may_be_cpp20() && self.may_build_by_position(node))
            .collect();
        let mut units: BTreeMap<ClassId, BTreeSet<FileId>> = BTreeMap::new();
        for class in self.ids() {
            let is_settled = self.targets[&class].study.restrictions.iter().any(|known| {
                known.rule == Rule::Frozen || known.rule == Rule::Stay(0..index[class].fields.len())
            });
            if !index[class].is_cpp() || is_settled {
                continue;
            }
            self.claim_designated(class);
            let lists = self
                .open
                .iter()
                .filter(|&&open| self.could_be(class, open) && !self.is_claimed(open));
            let calls = in_parentheses.iter().filter(|&&call| {
                index[class].is_aggregate && index.is_visible(index[class].node, call)
            });
            let users = includes.above([index[class].node.tree.file]);
            let mut own = BTreeSet::new();
            for &doubt in lists.chain(calls) {
                let around = includes.above([doubt.tree.file]).into_iter();
                let around = around
                    .filter(|file| sources[*file].kind == FileKind::Cpp && users.contains(file));
                // Outside a template, code means the same in every unit, so a few do.
                let is_generic = doubt.ancestors().any(|outer| {
                    outer.is("template_declaration")
                        || outer.field("declarator").is_some_and(has_auto)
                });
                own.extend(around.take(if is_generic { usize::MAX } else { UNITS_FOR_A_HEADER }));
            }
            if !own.is_empty() {
                units.insert(class, own);
            }
        }
        let witnessed = self.witness(checker, &units)?;
        for class in self.ids() {
            let covered = includes.below(
                units
                    .get(&class)
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(|unit| witnessed.contains(unit)),
            );
            let is_unseen = |node: Node| {
                let Place { file, offset } = node.place();
                !covered.contains(&file) || index.project.conditional_at(file, 0, offset).is_some()
            };
            for open in self.open.clone() {
                // Designators, or `{}` for the added member, would compile without the mark.
                let is_silent = open
                    .children()
                    .next()
                    .is_some_and(|first| first.is("initializer_pair") || first.text() == "{}");
                let is_likely =
                    open.child("initializer_pair").is_some() || self.may_concern(class, open);
                if !self.is_claimed(open)
                    && (is_unseen(open) || is_silent)
                    && self.could_be(class, open)
                    && is_likely
                {
                    self.hold_for(class, open);
                }
            }
            for &call in in_parentheses.iter().filter(|&&call| is_unseen(call)) {
                if index[class].is_cpp()
                    && index[class].is_aggregate
                    && self.may_concern(class, call)
                {
                    self.stay_from(class, 0, Cause::UntypedInitialiser, call);
                }
            }
        }
        Ok(())
    }

    fn is_claimed(&self, list: Node<'a>) -> bool {
        self.targets.values().any(|target| target.claimed.contains(&list))
    }

    fn may_build_by_position(&self, node: Node<'a>) -> bool {
        let is_aggregate = |ty: Ty| {
            ty.classes()
                .iter()
                .any(|class| self.targets.contains_key(class) && self.index[*class].is_aggregate)
        };
        let is_copy = |given: &[Node<'a>]| matches!(given, [only] if !self.index.type_of(*only).classes().is_empty());
        let given: Vec<Node> = match node.kind() {
            _ if !super::initialisers::is_cpp(node) => return false,
            "call_expression" if FORWARDERS.iter().any(|name| callee(node).contains(name)) => {
                arguments(node)
            }
            "call_expression"
                if node
                    .field("function")
                    .is_some_and(|name| is_aggregate(self.index.resolve(name, 0))) =>
            {
                arguments(node)
            }
            "argument_list"
                if node.child("parameter_pack_expansion").is_some()
                    || node.words().any(|word| word.starts_with("in_place")) =>
            {
                return true;
            }
            "argument_list" if is_aggregate(self.index.expected_type(node)) => {
                node.children().collect()
            }
            _ => return false,
        };
        !given.is_empty() && !is_copy(&given)
    }

    /// Designators that fit no other class name this one.
    fn claim_designated(&mut self, class: ClassId) {
        for open in self.open.clone() {
            let is_only_fit =
                || self.index.ids().filter(|&other| self.could_be(other, open)).eq([class]);
            if open.child("initializer_pair").is_some() && is_only_fit() {
                self.visit_class(open, class);
            }
        }
    }

    /// Returns the units that compile as they are, and so can bear witness.
    fn witness(
        &mut self,
        checker: &Checker,
        units: &BTreeMap<ClassId, BTreeSet<FileId>>,
    ) -> Result<BTreeSet<FileId>, Error> {
        let mut witnessed: BTreeSet<FileId> = units.values().flatten().copied().collect();
        let all: Vec<ClassId> = units.keys().copied().collect();
        let mut failing: BTreeSet<FileId> =
            self.compile(checker, &all, &witnessed)?.into_keys().collect();
        for broken in self.compile(checker, &[], &failing)?.keys() {
            witnessed.remove(broken);
            failing.remove(broken);
        }
        for (&class, own) in units {
            let mut pending = own & &failing;
            for round in 1..=MOST_ROUNDS {
                let complaints = self.compile(checker, &[class], &pending)?;
                pending = complaints.keys().copied().collect();
                let complaints: Vec<Complaint> = complaints.into_values().flatten().collect();
                if !pending.is_empty() && (round == MOST_ROUNDS || !self.guess(class, &complaints))
                {
                    self.give_up(class, &complaints);
                    break;
                }
            }
        }
        Ok(witnessed)
    }

    fn give_up(&mut self, class: ClassId, complaints: &[Complaint]) {
        let (own, sources) = (&self.index[class], self.index.project.sources);
        let place = |complaint: &Complaint| Place {
            file: complaint.file,
            offset: sources[complaint.file].offset_of(complaint.line),
        };
        let place = complaints.first().map_or(own.node.place(), place);
        if let Some(target) = self.targets.get_mut(&class) {
            target.study.restrict(Rule::Stay(0..own.fields.len()), Cause::PositionalUse.at(place));
        }
    }

    /// Claims the likeliest lists in each statement that has an error. False if there is none left.
    fn guess(&mut self, class: ClassId, complaints: &[Complaint]) -> bool {
        let (sources, own) = (self.index.project.sources, &self.index[class]);
        let is_statement = |outer: &Node| {
            outer.kind().ends_with("_statement")
                || outer.is_any(&[
                    "declaration",
                    "field_declaration",
                    "field_initializer",
                    "for_range_loop",
                    "parameter_list",
                ])
        };
        let mut statements: Vec<(Node, Vec<Node>)> = Vec::new();
        for &open in self
            .open
            .iter()
            .filter(|&&open| self.could_be(class, open) && self.why_fixed(open).is_none())
        {
            let statement = open.ancestors().find(is_statement).unwrap_or(open);
            let (file, span) = (
                open.place().file,
                if open.is("initializer_list") { statement.span() } else { open.span() },
            );
            let line_at =
                |offset: usize| sources[file].line_at(offset.min(sources[file].text.len()));
            let is_blamed = |complaint: &Complaint| {
                complaint.file == file
                    && (line_at(span.start)..=line_at(span.end)).contains(&complaint.line)
            };
            if self.is_claimed(open) || !complaints.iter().any(is_blamed) {
                continue;
            }
            match statements.iter_mut().find(|(known, _)| *known == statement) {
                Some((_, lists)) => lists.push(open),
                None => statements.push((statement, vec![open])),
            }
        }
        for (_, lists) in &statements {
            let likeness = |list: &Node| {
                (
                    list.children().count() == own.bases.len() + own.fields.len(),
                    list.ancestors().count(),
                )
            };
            let best = lists.iter().map(likeness).max();
            for &list in lists.iter().filter(|list| Some(likeness(list)) == best) {
                if list.is("initializer_list") {
                    self.visit_class(list, class)
                } else {
                    self.claim_binding(class, list)
                }
            }
        }
        !statements.is_empty()
    }

    fn marks(&self, class: ClassId) -> Vec<Edit> {
        let (target, ClassId(number)) = (&self.targets[&class], class);
        let (body, mark) = (&target.study.body, format!("::padscan_mark<{number}>()"));
        let first = body.statements.first().map_or(body.close, |statement| statement.code.start);
        // A directive must stay at the start of its line.
        let line = self.index.project.sources[body.file].line_at(first);
        let member = format!("::padscan_witness<{number}> padscan_{number};\n#line {line}\n");
        let mut edits = vec![Edit::insert(body.file, first, member)];
        for list in &target.claimed {
            let Place { file, offset } = list.place();
            let bases = list.children().take(self.index[class].bases.len());
            let (at, text) = match bases.last() {
                _ if !list.first_origin().is_written => continue,
                _ if !list.is("initializer_list") => (offset + 1, format!("padscan_{offset}, ")),
                _ if list.child("initializer_pair").is_some() => {
                    (offset + 1, format!(".padscan_{number} = {mark}, "))
                }
                Some(base) => (base.span().end, format!(", {mark}")),
                None => (offset + 1, format!("{mark}, ")),
            };
            edits.push(Edit::insert(file, at, text));
        }
        edits.sort_by_key(|edit| (edit.file, edit.span.start));
        edits.dedup();
        edits
    }

    /// The errors of each unit that fails once these classes are marked.
    fn compile(
        &self,
        checker: &Checker,
        classes: &[ClassId],
        units: &BTreeSet<FileId>,
    ) -> Result<BTreeMap<FileId, Vec<Complaint>>, Error> {
        if units.is_empty() {
            return Ok(BTreeMap::new());
        }
        let project = self.index.project;
        let edits: Vec<Edit> = classes.iter().flat_map(|&class| self.marks(class)).collect();
        let mut texts = edited_files(project.sources, &edits);
        for file in project.includes.below(units.iter().copied()) {
            let is_marked = texts.contains_key(&file) || units.contains(&file);
            let text = texts.entry(file).or_insert_with(|| project.sources[file].text.clone());
            if is_marked && project.sources[file].kind != FileKind::Fragment {
                *text = [
                    PRELUDE.as_bytes(),
                    text.strip_prefix(super::lexer::BYTE_ORDER_MARK).unwrap_or(text),
                ]
                .concat();
            }
        }
        let copy = checker.copy(project, &texts)?;
        Ok(units.par_iter().filter_map(|&unit| Some((unit, copy.check(unit).err()?))).collect())
    }
}
