//! A struct's own text: its fields, attributes and derives.

use crate::patch::study::{Cause, Obstacle, Rule, Study, Wanted};
use crate::patch::text::{Body, Fields, Node};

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

pub fn fields(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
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
