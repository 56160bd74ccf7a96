//! Code that may see a struct's field order. Types are not inferred: a function that names the
//! struct, or anything that leads to it, is taken to work on it.

use foldhash::HashSet;

use super::TYPE_ITEMS;
use super::declaration::{attributes, derives};
use crate::patch::study::{Cause, Rule, Study, Wanted};
use crate::patch::text::Node;

const RAW_ACCESS: [&str; 15] = [
    "transmute",
    "transmute_copy",
    "from_raw_parts",
    "from_raw_parts_mut",
    "cast",
    "read_unaligned",
    "write_unaligned",
    "copy_nonoverlapping",
    "align_to",
    "align_to_mut",
    "byte_add",
    "offset_from",
    "bytemuck",
    "zerocopy",
    "asm",
];
/// What these derive gives the same results in any order.
const INDIFFERENT_DERIVES: [&str; 5] = ["Clone", "Copy", "Default", "PartialEq", "Eq"];

/// A function, a constant or a macro, with the first of each thing in it that shows an order.
struct Unit<'a> {
    item: Node<'a>,
    words: HashSet<&'a str>,
    raw_access: Option<Node<'a>>,
    debug_print: Option<Node<'a>>,
}

impl Unit<'_> {
    /// It works on whatever type its caller gives it.
    fn is_generic(&self) -> bool {
        let has_types = |item: Node| {
            item.field("type_parameters").is_some_and(|list| list.child("type_parameter").is_some())
        };
        let mut parameters = self.item.field("parameters").into_iter().flat_map(Node::descendants);
        self.item.is("macro_definition")
            || has_types(self.item)
            || self.item.enclosing(&["impl_item"]).is_some_and(has_types)
            || self.item.enclosing(&["trait_item"]).is_some()
            || parameters.any(|part| part.is_any(&["abstract_type", "dynamic_type"]))
    }
}

pub struct Code<'a> {
    items: &'a [Node<'a>],
    units: Vec<Unit<'a>>,
}

impl<'a> Code<'a> {
    pub fn new(items: &'a [Node<'a>]) -> Self {
        let kinds =
            ["function_item", "const_item", "static_item", "macro_definition", "macro_invocation"];
        let unit = |&item: &Node<'a>| {
            let owner = item.enclosing(&["impl_item"]).and_then(|block| block.field("type"));
            let words = item.words().chain(owner.into_iter().flat_map(Node::words)).collect();
            Unit {
                item,
                words,
                raw_access: raw_access(item),
                debug_print: item.descendants().find(|&node| prints_debug(node)),
            }
        };
        let mut units: Vec<Unit> =
            items.iter().filter(|item| item.is_any(&kinds)).map(unit).collect();
        let generic: Vec<usize> = (0..units.len()).filter(|&at| units[at].is_generic()).collect();
        let mut is_spreading = true;
        while std::mem::take(&mut is_spreading) {
            for &callee in &generic {
                let Unit { item, raw_access, debug_print, .. } = units[callee];
                for caller in
                    units.iter_mut().filter(|unit| unit.words.contains(item.field_text("name")))
                {
                    let before = (caller.raw_access, caller.debug_print);
                    caller.raw_access = caller.raw_access.or(raw_access);
                    caller.debug_print = caller.debug_print.or(debug_print);
                    is_spreading |= before != (caller.raw_access, caller.debug_print);
                }
            }
        }
        Self { items, units }
    }

    /// The struct's name, and those of the types, functions and constants that lead to it.
    fn related_names(&self, name: &'a str) -> HashSet<&'a str> {
        let mut names: HashSet<&str> = [name].into_iter().collect();
        loop {
            let known = names.len();
            for item in self.items {
                let source = if item.is_any(&TYPE_ITEMS) {
                    Some(*item)
                } else {
                    item.field("return_type").or(item.field("type"))
                };
                if source.is_some_and(|source| source.words().any(|word| names.contains(word))) {
                    names.extend(item.field("name").map(Node::text));
                }
            }
            if names.len() == known {
                return names;
            }
        }
    }

    pub fn read_uses(&self, item: Node<'a>, wanted: &Wanted, study: &mut Study) {
        let related = self.related_names(item.field_text("name"));
        let mentions = |node: Node| node.words().any(|word| related.contains(word));
        let users: Vec<&Unit> =
            self.units.iter().filter(|unit| !unit.words.is_disjoint(&related)).collect();
        for derive in derives(item) {
            let seen_at = match derive.text() {
                "PartialOrd" | "Ord" => {
                    study.keep_order(Cause::Comparison.at(derive.place()));
                    continue;
                }
                "Debug" => users.iter().find_map(|unit| unit.debug_print),
                "Hash" => self
                    .units
                    .iter()
                    .find(|unit| unit.words.contains("finish") || unit.words.contains("hash_one"))
                    .map(|unit| unit.item),
                name if INDIFFERENT_DERIVES.contains(&name) => None,
                _ => Some(derive),
            };
            if let Some(at) = seen_at {
                study.keep_order(Cause::FieldsInOrder.at(at.place()));
            }
        }
        for unit in users {
            if let Some(at) = unit.raw_access {
                study.restrict(Rule::Frozen, Cause::Reinterpreted.at(at.place()));
            }
            for call in unit
                .item
                .descendants()
                .filter(|node| node.is("macro_invocation") && mentions(*node))
            {
                let has = |wanted: &str| call.words().any(|word| word == wanted);
                if call.field_text("macro").contains("assert")
                    && (has("size_of") || has("offset_of"))
                {
                    study.restrict(Rule::Frozen, Cause::AssertedLayout.at(call.place()));
                } else if has("offset_of") {
                    for member in 0..study.body.members.len() {
                        if has(&study.body.members[member].name) {
                            study.restrict(Rule::stay(member), Cause::Boundary.at(call.place()));
                        }
                    }
                }
            }
        }
        for &other in self.items {
            let is_exported = other
                .child("function_modifiers")
                .is_some_and(|words| words.child("extern_modifier").is_some());
            let signature =
                || ["parameters", "return_type"].into_iter().filter_map(|role| other.field(role));
            let is_foreign = (other.is("foreign_mod_item") && mentions(other))
                || (is_exported && !wanted.is_named && signature().any(mentions));
            let is_read_as_bytes = other.is("impl_item")
                && other.child("unsafe").is_some()
                && other.field("trait").is_some_and(|name| !matches!(name.text(), "Send" | "Sync"))
                && other.field("type").is_some_and(mentions);
            let is_overlaid = other.is("union_item") && mentions(other);
            let causes = [
                (is_foreign, Cause::ForeignCode),
                (is_read_as_bytes, Cause::RawBytes),
                (is_overlaid, Cause::Union),
            ];
            for (_, cause) in causes.into_iter().filter(|(applies, _)| *applies) {
                study.restrict(Rule::Frozen, cause.at(other.place()));
            }
        }
        let built_in = [
            "derive",
            "repr",
            "allow",
            "expect",
            "doc",
            "cfg",
            "cfg_attr",
            "must_use",
            "non_exhaustive",
            "deprecated",
            "rustfmt",
        ];
        let is_macro = |attribute: &Node| {
            attribute.words().next().is_some_and(|name| !built_in.contains(&name))
        };
        if let Some(attribute) = attributes(item).into_iter().find(is_macro) {
            study.keep_order(Cause::FieldsInOrder.at(attribute.place()));
        }
    }
}

/// A macro's arguments are not parsed, so this goes by tokens.
fn raw_access(item: Node<'_>) -> Option<Node<'_>> {
    let tokens: Vec<Node> = item.tokens().collect();
    let casts: Vec<Node> = tokens
        .windows(2)
        .filter(|pair| pair[0].text() == "as" && pair[1].text() == "*")
        .map(|pair| pair[0])
        .collect();
    let has = |word: &str| tokens.iter().any(|token| token.text() == word);
    // One cast in safe code only makes a pointer. A second one, or `unsafe`, may change what it points to.
    let cast = if casts.len() > 1 || has("unsafe") { casts.first() } else { None };
    let arithmetic = if has("unsafe") {
        tokens
            .iter()
            .find(|token| matches!(token.text(), "add" | "offset" | "addr_of" | "addr_of_mut"))
    } else {
        None
    };
    tokens.iter().find(|token| RAW_ACCESS.contains(&token.text())).or(cast).or(arithmetic).copied()
}

/// What a panic prints is no part of a program's results.
fn prints_debug(node: Node) -> bool {
    let call = node.ancestors().filter(|outer| outer.is("macro_invocation")).last();
    let is_panic = || {
        call.is_some_and(|call| {
            ["assert", "panic", "unreachable"]
                .iter()
                .any(|word| call.field_text("macro").contains(word))
        })
    };
    (node.is("string_content") && node.text().contains("?}") && !is_panic())
        || (node.is("identifier") && node.text() == "dbg")
}
