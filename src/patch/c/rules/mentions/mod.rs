//! Judges what code that was not analysed says of a type, from its text alone.
//!
//! Declaring an object, using its members, and passing it to a function that is known to take it are
//! harmless. A list by position holds the type as it is. Any other mention makes it unproven.

mod discards;
mod names;

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::gaps::{Gap, GapKind};
use super::targets::Targets;
use crate::patch::c::extract::{Model, model_of};
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};
use crate::patch::c::project::key_of;
use crate::patch::c::punctuation::{directive_words, tokens};
use crate::patch::study::Cause;
use crate::patch::text::{FileId, FileKind, Grammar, Node, Tree, trivia};
use discards::Discards;

const DECLARATIONS: [&str; 7] = [
    "declaration",
    "parameter_declaration",
    "optional_parameter_declaration",
    "field_declaration",
    "function_definition",
    "type_definition",
    "for_range_loop",
];

/// The records that each word leads to.
type Words<'a> = HashMap<&'a str, Vec<(Key, NameKind)>>;

pub fn findings(targets: &Targets, gaps: &[Gap]) -> Vec<Finding> {
    if gaps.is_empty() {
        return Vec::new();
    }
    let linked = targets.linked;
    let tags = linked.records.values().filter(|record| record.outline.is_some());
    let tags = tags.map(|record| (record.name.as_str(), record.key, NameKind::Typedef));
    let names = notes_of!(&linked.notes, Note::Name).map(|own| (&*own.word, own.record, own.kind));
    let mut words = Words::default();
    for (word, record, kind) in tags.chain(names).unique() {
        words.entry(word).or_default().push((record, kind));
    }
    let is_aggregate =
        |record: &&Record| record.is_cpp && !record.has_constructor && record.slots.is_empty();
    let aggregates: Vec<&Record> = targets.records().into_iter().filter(is_aggregate).collect();
    let files: BTreeSet<FileId> = gaps.iter().map(|gap| gap.file).collect();
    let in_sight: HashMap<FileId, _> =
        files.into_iter().map(|file| (file, targets.project.includes.below(file))).collect();
    let discards = Discards::find(targets.sources);
    let judge = |gap: &Gap| {
        let start = Site { file: key_of(targets.sources, gap.file), offset: gap.span.start as u32 };
        let mut reader = Reader {
            targets,
            words: &words,
            aggregates: &aggregates,
            discards: &discards,
            gap,
            start,
            in_sight: &in_sight[&gap.file],
            types: HashMap::default(),
            values: HashMap::default(),
            findings: Vec::new(),
        };
        reader.read();
        reader.findings
    };
    gaps.par_iter().flat_map_iter(judge).collect()
}

/// Whether a value comes from a method or an operator. No macro for a list can stand there.
fn is_computed(value: Node) -> bool {
    value.is("binary_expression")
        || value.field("function").is_some_and(|function| function.is("field_expression"))
}

struct Reader<'a> {
    targets: &'a Targets<'a>,
    words: &'a Words<'a>,
    aggregates: &'a [&'a Record],
    discards: &'a Discards,
    gap: &'a Gap,
    start: Site,
    /// The gap's file, and all that it includes.
    in_sight: &'a BTreeSet<FileId>,
    /// What the gap itself declares. A name that leads to no record hides any outer one that does.
    types: HashMap<String, Option<Key>>,
    values: HashMap<String, Option<Key>>,
    findings: Vec<Finding>,
}

impl<'a> Reader<'a> {
    fn read(&mut self) {
        let source = &self.targets.sources[self.gap.file];
        let mut text = source.text[self.gap.span.clone()].to_vec();
        if self.gap.kind == GapKind::Assembly {
            return self.read_assembly(&text);
        }
        for directive in
            tokens(&source.text, self.gap.span.clone()).filter(|token| token.first == b'#')
        {
            let span = directive.span.start - self.gap.span.start
                ..(directive.span.end - self.gap.span.start).min(text.len());
            if directive_words(&source.text, &directive)[0] != "define" {
                text[span].fill(b' ');
            }
        }
        let is_cpp =
            source.kind != FileKind::C && self.targets.records().iter().any(|record| record.is_cpp);
        let tree =
            Tree::parse_bytes(self.gap.file, if is_cpp { Grammar::Cpp } else { Grammar::C }, &text);
        tree.iter().flat_map(|tree| tree.root().descendants()).for_each(|node| self.visit(node));
    }

    fn read_assembly(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        for word in trivia::words(&text) {
            let named = self.words.get(word).or_else(|| self.words.get(word.strip_prefix('_')?));
            let offset = word.as_ptr().addr() - text.as_ptr().addr();
            let site = Site { offset: self.start.offset + offset as u32, ..self.start };
            for &(record, kind) in named.into_iter().flatten() {
                if matches!(kind, NameKind::Global | NameKind::Function) {
                    let reason = format!("this assembly may reach it through `{word}`");
                    self.findings.push(Demand::Doubt(record, reason).at(site));
                }
            }
        }
    }

    fn site(&self, node: Node) -> Site {
        Site { offset: self.start.offset + node.span().start as u32, ..self.start }
    }

    /// `deed` says what the code does, as in "casts it".
    fn doubt(&mut self, record: Option<Key>, node: Node, deed: &str) {
        // Without the definition, code can only pass a pointer on.
        let Some(record) = record else { return };
        if self.is_in_sight(record) || node.kind().ends_with("_specifier") {
            let code = match self.gap.kind {
                GapKind::Disabled => "code under an `#if` that is off",
                _ => "code that could not be analysed",
            };
            self.findings.push(Demand::Doubt(record, format!("{code} {deed}")).at(self.site(node)));
        }
    }

    /// A header may rely on what is included before it.
    fn is_in_sight(&self, record: Key) -> bool {
        let file = self.record(record).and_then(|own| self.targets.project.file(own.site.file));
        let is_own_source =
            || file.is_some_and(|file| !self.targets.sources[file].kind.is_included());
        let is_header = self.targets.sources[self.gap.file].kind.is_included();
        file.is_some_and(|file| self.in_sight.contains(&file))
            || ((is_header || self.gap.kind == GapKind::Disabled) && !is_own_source())
    }

    fn visit(&mut self, node: Node) {
        match node.kind() {
            kind if DECLARATIONS.contains(&kind) => self.declaration(node),
            "compound_literal_expression" => {
                self.list(self.type_in(node.field("type")), node.field("value"), false)
            }
            "cast_expression" => {
                self.conversion(node, self.type_in(node.field("type")), node.field("value"))
            }
            "assignment_expression" => {
                let to = node.field("left").and_then(|left| self.value(left));
                self.conversion(node, to, node.field("right"));
            }
            "call_expression" => self.call(node),
            "offsetof_expression" => {
                self.doubt(self.type_in(node.field("type")), node, "takes an offset in it")
            }
            "sizeof_expression"
                if node.parent().is_some_and(|parent| parent.field_text("operator") == "==") =>
            {
                self.doubt(self.type_in(Some(node)), node, "checks its size");
            }
            "struct_specifier" | "class_specifier" if node.field("body").is_some() => {
                // In the same file, it is the declaration itself or one for another configuration.
                let is_elsewhere = |&record: &Key| {
                    self.record(record).is_some_and(|own| own.site.file != self.start.file)
                };
                let record = self.type_in(node.field("name")).filter(is_elsewhere);
                self.doubt(record, node, "declares it again");
            }
            "field_initializer_list" => {
                let name = node
                    .parent()
                    .and_then(|function| function.field("declarator")?.field("declarator"));
                self.doubt(self.type_in(name), node, "has a constructor for it");
            }
            "initializer_list" | "structured_binding_declarator" => self.untyped_list(node),
            "ERROR" | "gnu_asm_expression" | "preproc_arg" => {
                let is_own = |token: &Node| !node.is("ERROR") || token.parent() == Some(node);
                for word in
                    node.tokens().filter(is_own).flat_map(|token| trivia::words(token.text()))
                {
                    let value = self.look_up_value(word).filter(|_| node.is("gnu_asm_expression"));
                    self.doubt(self.look_up_type(word).or(value), node, "uses it");
                }
            }
            _ => {}
        }
    }

    fn declaration<'n>(&mut self, node: Node<'n>) {
        let is_deduced = node.field("type").is_some_and(|ty| ty.is("placeholder_type_specifier"));
        for declarator in node.fields("declarator") {
            let value = declarator.field("value").or(node.field("default_value"));
            let record = if is_deduced {
                value.and_then(|value| self.value(value))
            } else {
                self.type_in(node.field("type"))
            };
            let inner = |outer: &Node<'n>| {
                let first =
                    || outer.children().next().filter(|_| outer.kind().ends_with("_declarator"));
                outer.field("declarator").or_else(first)
            };
            let layers: Vec<Node> = std::iter::successors(Some(declarator), inner).collect();
            let has = |kind: &str| layers.iter().any(|layer| layer.is(kind));
            let is_pointer = has("pointer_declarator");
            match value {
                Some(list) if list.is("initializer_list") => {
                    self.list(record.filter(|_| !is_pointer), value, has("array_declarator"))
                }
                Some(value) if !is_pointer && is_computed(value) => {}
                // The value may be a macro for a list.
                Some(value) if !is_pointer && self.value(value).is_none() => {
                    let record = self.aggregate(record).filter(|_| !has("reference_declarator"));
                    self.doubt(
                        record.map(|own| own.key),
                        value,
                        "gives it a value that may be a list",
                    );
                }
                _ if is_pointer && !is_deduced => self.conversion(declarator, record, value),
                _ => {}
            }
            let names = if node.is("type_definition") { &mut self.types } else { &mut self.values };
            names.extend(layers.last().map(|name| (name.text().to_owned(), record)));
        }
    }

    fn list(&mut self, record: Option<Key>, list: Option<Node>, is_array: bool) {
        let Some((record, list)) = self.aggregate(record).zip(list) else { return };
        let is_by_position = |item: Node| match item.kind() {
            "initializer_pair" => record.is_cpp,
            "initializer_list" if is_array && item.parent() == Some(list) => false,
            _ => item.text() != "0" || item.parent().is_some_and(|own| own.children().count() > 1),
        };
        let lists = list.descendants().filter(|inner| inner.is("initializer_list"));
        if lists.flat_map(Node::children).any(is_by_position) {
            let cause = match self.gap.kind {
                GapKind::Disabled => Cause::ConditionalInitialiser,
                _ => Cause::UntypedInitialiser,
            };
            self.findings.push(Demand::Freeze(record.key, cause).at(self.site(list)));
        }
    }

    /// In C++, a list in a call or a `return`, or a binding, may be for any aggregate that is in sight.
    fn untyped_list(&mut self, list: Node) {
        let is_typed = list.is("initializer_list")
            && !list.parent().is_some_and(|parent| {
                parent.is_any(&["argument_list", "return_statement", "assignment_expression"])
            });
        let count = list.children().count();
        if is_typed || count == 0 || list.tree.grammar != Grammar::Cpp {
            return;
        }
        for record in self.aggregates.iter().filter(|record| count <= record.fields.len()) {
            let file = self.targets.project.file(record.site.file);
            if file.is_some_and(|file| self.in_sight.contains(&file)) {
                self.doubt(Some(record.key), list, "has a list that may be for it");
            }
        }
    }

    /// A value becomes one that leads to `to`, by a cast, an assignment or an initialiser.
    fn conversion(&mut self, node: Node, to: Option<Key>, value: Option<Node>) {
        let Some(value) = value.filter(|_| node.field_text("type") != "void") else { return };
        let (from, is_cast) =
            (self.value(value), !node.is_any(&["assignment_expression", "init_declarator"]));
        let is_same = from.zip(to).is_some_and(|(from, to)| self.targets.linked.is_same(from, to));
        let is_null = ["0", "NULL", "nullptr"].contains(&value.text());
        let is_allocation = value.is_any(&["call_expression", "new_expression"])
            && value.descendants().any(|inner| inner.is_any(&["sizeof_expression", "new"]));
        // C++ converts no `void *` to a record without a cast.
        let is_checked = !is_cast && node.tree.grammar == Grammar::Cpp;
        let is_list = value.is_any(&["initializer_list", "compound_literal_expression"]);
        if !(is_same || is_null || is_allocation || is_checked || is_list) {
            self.doubt(from, node, "converts its address");
            self.doubt(to, node, "may take other memory for it");
        }
    }

    fn call(&mut self, call: Node) {
        let parts = call.field("function").zip(call.field("arguments"));
        let Some((function, arguments)) = parts else { return };
        let name = function.field("name").unwrap_or(function).words().last().unwrap_or_default();
        if name == "reinterpret_cast" || name == "bit_cast" {
            let to = self.type_in(function.field("arguments"));
            return self.conversion(call, to, arguments.children().next());
        }
        // Only a macro takes a type as an argument.
        for argument in arguments.children().filter(|argument| argument.is("identifier")) {
            let is_value =
                self.values.contains_key(argument.text()) || self.value(argument).is_some();
            let record = self.look_up_type(argument.text()).filter(|_| !is_value);
            self.doubt(record, call, &format!("names it in a call of `{name}`"));
        }
        let model = model_of(name);
        let is_whole =
            arguments.children().last().is_some_and(|length| length.is("sizeof_expression"));
        let is_harmless = match model {
            Some(Model::Copy | Model::Fill { .. }) => is_whole,
            Some(Model::Ignore | Model::Format | Model::Scan) => true,
            _ => name == "assert" || self.discards.has(name, self.in_sight),
        };
        for argument in arguments.children().filter(|_| !is_harmless) {
            let Some(record) = self.value(argument) else { continue };
            let takes_it = |&(taken, kind): &(Key, NameKind)| {
                kind == NameKind::Function && self.targets.linked.is_same(taken, record)
            };
            let is_known = self.words.get(name).is_some_and(|names| names.iter().any(takes_it))
                || self.values.contains_key(name);
            // The bytes of an object that runs code when it is copied are of no use to a function.
            let is_plain = self.record(record).is_some_and(|own| {
                !self.targets.linked.contents(own.key).iter().any(|inner| inner.has_destructor)
            });
            if !is_known && (is_plain || model.is_some()) {
                self.doubt(Some(record), call, &format!("passes it to `{name}`"));
            }
        }
    }
}
