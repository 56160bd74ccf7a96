//! A struct's own text: its fields, its derives, and the order in which the fields are dropped.

use super::TYPE_ITEMS;
use crate::patch::study::{Cause, Obstacle, Rule, Study, Wanted};
use crate::patch::text::{Body, Fields, Node};

/// Standard types that do nothing when dropped, whatever their arguments are.
const NEVER_DROPPED: [&str; 7] =
    ["PhantomData", "NonNull", "ManuallyDrop", "MaybeUninit", "Duration", "Instant", "AtomicPtr"];
/// Standard types that drop their arguments, and do nothing else.
const TRANSPARENT: [&str; 7] =
    ["Option", "Result", "Cell", "RefCell", "UnsafeCell", "Range", "NonZero"];
const MOST_DEPTH: usize = 16;

/// The attributes that stand before an item or a field, nearest first.
pub fn attributes(item: Node<'_>) -> Vec<Node<'_>> {
    let siblings = item.parent().into_iter().flat_map(Node::parts);
    let before: Vec<Node> = siblings.take_while(|&sibling| sibling != item).collect();
    before.into_iter().rev().take_while(|sibling| sibling.is("attribute_item")).collect()
}

/// The names in an item's `derive` lists, those under `cfg_attr` too.
pub fn derives(item: Node<'_>) -> Vec<Node<'_>> {
    let words = attributes(item).into_iter().flat_map(Node::tokens);
    let lists = words.filter(|word| word.text() == "derive").filter_map(Node::next_part);
    let is_last_of_path = |name: &Node| name.next_part().is_none_or(|next| next.text() != "::");
    lists.flat_map(Node::children).filter(is_last_of_path).collect()
}

fn fields(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    item.field("body")
        .into_iter()
        .flat_map(Node::children)
        .filter(|part| part.is("field_declaration"))
}

pub fn read(item: Node, wanted: &Wanted, text: &[u8]) -> Result<Study, Obstacle> {
    let list = item.child("field_declaration_list").ok_or(Cause::TupleStruct.at(item.place()))?;
    let start = |node: Node| attributes(node).last().unwrap_or(&node).span().start;
    let mut all = Vec::new();
    for field in fields(item) {
        let comma = field.next_part().filter(|next| next.is(","));
        all.push(Fields {
            code: start(field)..comma.unwrap_or(field).span().end,
            names: field.fields("name").collect(),
            missing_separator: if comma.is_some() { "" } else { "," },
            is_conditional: attributes(field)
                .iter()
                .any(|attribute| attribute.words().next() == Some("cfg")),
        });
    }
    let body =
        Body::of_fields(start(item), list, all, text).ok_or(Cause::Unparsed.at(item.place()))?;
    let mut study = Study::new(body, wanted)?;
    let differs = |&(member, field): &(usize, Node)| {
        let primitive = field.field("type").filter(|ty| ty.is("primitive_type"));
        primitive
            .zip(study.built(wanted, member))
            .is_some_and(|(ty, built)| ty.text() != built.type_name)
    };
    let has_repr =
        attributes(item).iter().any(|attribute| attribute.words().any(|word| word == "repr"));
    match fields(item).enumerate().find(differs) {
        Some((_, field)) => return Err(Cause::Stale.at(field.place())),
        None if !has_repr => return Err(Cause::Stale.at(item.place())),
        None => {}
    }
    if let Some(bound) = item.descendants().find(|node| node.is("removed_trait_bound")) {
        study.restrict(Rule::stay(study.body.members.len() - 1), Cause::OpenEnd.at(bound.place()));
    }
    Ok(study)
}

pub fn keep_drop_order(item: Node, items: &[Node], study: &mut Study) {
    let is_dropped =
        |(_, field): &(usize, Node)| field.field("type").is_none_or(|ty| needs_drop(ty, items, 0));
    let dropped: Vec<(usize, Node)> = fields(item).enumerate().filter(is_dropped).collect();
    for pair in dropped.windows(2) {
        study.restrict(Rule::InOrder(pair[0].0, pair[1].0), Cause::Lifetimes.at(pair[1].1.place()));
    }
}

/// A type that is not known to be plain is taken to need dropping.
fn needs_drop(ty: Node, items: &[Node], depth: usize) -> bool {
    let inner = |part: Node| needs_drop(part, items, depth + 1);
    match ty.kind() {
        _ if depth > MOST_DEPTH => true,
        "primitive_type" | "pointer_type" | "reference_type" | "function_type" | "unit_type"
        | "lifetime" => false,
        "array_type" => ty.field("element").is_none_or(inner),
        "tuple_type" => ty.children().any(inner),
        _ => {
            let name = last_name(ty);
            let mut arguments = ty.field("type_arguments").into_iter().flat_map(Node::children);
            let is_it = |item: &&Node| item.is_any(&TYPE_ITEMS) && item.field_text("name") == name;
            let declarations: Vec<Node> = items.iter().filter(is_it).copied().collect();
            if declarations.is_empty() {
                let is_number =
                    ["c_", "Atomic", "NonZero"].iter().any(|start| name.starts_with(start));
                let is_plain = (is_number || TRANSPARENT.contains(&name)) && !arguments.any(inner);
                return !is_plain && !NEVER_DROPPED.contains(&name);
            }
            let is_its_drop = |item: &Node| {
                let names =
                    |role, wanted| item.field(role).is_some_and(|named| last_name(named) == wanted);
                item.is("impl_item") && names("trait", "Drop") && names("type", name)
            };
            let is_part = |part: &Node| {
                let owners = ["field_declaration", "ordered_field_declaration_list", "type_item"];
                part.role() == "type" && part.parent().is_some_and(|owner| owner.is_any(&owners))
            };
            let holds_one = |item: Node| {
                derives(item).iter().all(|derive| derive.text() != "Copy")
                    && item.descendants().filter(is_part).any(inner)
            };
            items.iter().any(is_its_drop)
                || arguments.any(inner)
                || declarations.into_iter().any(holds_one)
        }
    }
}

/// `C` for `a::b::C<D>`.
fn last_name(ty: Node<'_>) -> &str {
    let bare = if ty.is("generic_type") { ty.field("type").unwrap_or(ty) } else { ty };
    bare.field("name").unwrap_or(bare).text()
}
