//! Has rustc report the uses of some variants and fields, by deprecating them for one build.

use foldhash::HashMap;

use super::code::{Code, arguments_after, follows, is_in_macro, precedes, previous_part};
use super::diagnostics::diagnostics;
use super::slots::{Kind, Slot};
use crate::input::Error;
use crate::patch::builder::Builder;
use crate::patch::rust::declaration::attributes;
use crate::patch::rust::field_order::last_name;
use crate::patch::text::{Edit, Node, NodeKey, Origin, edited_files};

/// A warning ends in this, and then in the number of the declaration.
const MARK: &str = "padscan ";

/// For each identifier that rustc reported, the declaration that it refers to.
#[derive(Default)]
pub struct Probe<'a>(HashMap<NodeKey, Node<'a>>);

impl<'a> Probe<'a> {
    pub fn run(
        code: &Code<'a>,
        slots: impl Iterator<Item = Slot<'a>>,
        builder: &mut Builder,
    ) -> Result<Self, Error> {
        let marked = declarations_to_mark(code, slots);
        if marked.is_empty() {
            return Ok(Self::default());
        }
        let mark = |(number, own): (usize, &Node)| {
            let attribute = format!("#[deprecated(note = \"{MARK}{number}\")] ");
            Edit::insert(own.tree.file, own.span().start, attribute)
        };
        let edits: Vec<Edit> = marked.iter().enumerate().map(mark).collect();
        let files = edited_files(code.sources, &edits);
        let built = builder.run(code.sources, &files, "to have rustc list the uses")?;
        if !built.is_success {
            builder.require_a_success(code.sources)?;
        }
        let found = diagnostics(&built.output).into_iter().filter_map(|warning| {
            let (subject, number) = warning.message.rsplit_once(MARK)?;
            let declaration = *marked.get(number.parse::<usize>().ok()?)?;
            // The fields of a deprecated variant get warnings of their own.
            subject
                .trim_end_matches(['`', ':', ' '])
                .strip_suffix(declaration.field_text("name"))?;
            let (file, Origin::Source(at)) = warning.locate(code.sources, &files, &edits)? else {
                return None;
            };
            // The warning points at the start of the path or the expression that ends in the name.
            let mut later = code.root(file)?.tokens().filter(|token| token.span().start >= at);
            let name = later.find(|token| token.text() == declaration.field_text("name"))?;
            Some((name.key(), declaration))
        });
        Ok(Self(found.collect()))
    }

    /// The identifiers that rustc reported for a slot, and those whose path spells its enum.
    pub fn uses(&self, code: &Code<'a>, slot: &Slot<'a>) -> Vec<Node<'a>> {
        let is_use = |word: &Node<'a>| match self.0.get(&word.key()) {
            Some(&declaration) => declaration == slot.declaration,
            None => slot.kind != Kind::Option && is_qualified(*word, slot),
        };
        code.words(slot.name()).filter(is_use).collect()
    }

    /// The identifiers that may refer to a slot, in code on which rustc said nothing.
    pub fn unreported(&self, code: &Code<'a>, slot: &Slot<'a>) -> Vec<Node<'a>> {
        let may_refer = |word: &Node<'a>| match slot.kind {
            Kind::Option => is_field(*word),
            _ => {
                is_qualified(*word, slot) || (!follows(*word, "::") && imports_variant(*word, slot))
            }
        };
        let is_declaration = |word: &Node| {
            word.parent().is_some_and(|own| own.is_any(&["enum_variant", "field_declaration"]))
                || word.enclosing(&["use_declaration"]).is_some()
        };
        let words = code.words(slot.name()).filter(|word| !self.0.contains_key(&word.key()));
        words.filter(|word| !is_declaration(word)).filter(may_refer).collect()
    }
}

/// The slots' variants and fields. Other fields of the same name are marked too, so that their uses
/// are not taken for code that was not compiled.
fn declarations_to_mark<'a>(
    code: &Code<'a>,
    slots: impl Iterator<Item = Slot<'a>>,
) -> Vec<Node<'a>> {
    let mut marked = Vec::new();
    for slot in slots.filter(|slot| slot.kind != Kind::Await) {
        let namesakes = code.words(slot.name()).filter_map(Node::parent);
        let namesakes =
            namesakes.filter(|own| slot.kind == Kind::Option && own.is("field_declaration"));
        for own in namesakes.chain([slot.declaration]) {
            let is_deprecated =
                attributes(own).iter().any(|own| own.words().next() == Some("deprecated"));
            if !marked.contains(&own) && !is_deprecated && code.sources[own.tree.file].is_editable {
                marked.push(own);
            }
        }
    }
    marked
}

/// Whether `word` ends the path `Enum::word`, or `Self::word` in an `impl` of the enum.
fn is_qualified(word: Node, slot: &Slot) -> bool {
    let name = slot.item().field_text("name");
    let colons = previous_part(word).filter(|before| before.text() == "::");
    let implemented = word.enclosing(&["impl_item"]).and_then(|item| item.field("type"));
    colons.and_then(previous_part).map(last_name).is_some_and(|scope| {
        scope == name || (scope == "Self" && implemented.map(last_name) == Some(name))
    })
}

/// Whether the file of `word` has a `use` that may bring the variant into scope.
fn imports_variant(word: Node, slot: &Slot) -> bool {
    let path = format!("{}::", slot.item().field_text("name"));
    let imports = |own: Node| {
        let after_the_enum = own.text().split_once(&path).map(|(_, rest)| rest);
        after_the_enum.is_some_and(|rest| rest.contains('*') || rest.contains(slot.name()))
    };
    word.tree.root().descendants().filter(|own| own.is("use_declaration")).any(imports)
}

fn is_field(word: Node) -> bool {
    let is_named_so = if is_in_macro(word) {
        follows(word, ".") || precedes(word, ":")
    } else {
        word.kind().ends_with("field_identifier")
            || word.parent().is_some_and(|own| own.is("shorthand_field_initializer"))
    };
    is_named_so && arguments_after(word).is_none()
}
