//! A struct's own text.

use super::types::BASIC_TYPES;
use crate::patch::study::{Cause, Obstacle, Study, Wanted};
use crate::patch::text::{Body, Fields, Node, trivia};

/// The field declarations of a `struct_type`.
pub fn declarations(ty: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    ty.child("field_declaration_list").into_iter().flat_map(Node::children)
}

/// An embedded field is named after its type.
pub fn names(declaration: Node<'_>) -> Vec<Node<'_>> {
    let given: Vec<Node> = declaration.fields("name").collect();
    let embedded = declaration.descendants().filter(|node| node.is("type_identifier")).take(1);
    if given.is_empty() { embedded.collect() } else { given }
}

pub fn read(spec: Node, wanted: &Wanted, text: &[u8]) -> Result<Study, Obstacle> {
    let ty = spec
        .field("type")
        .filter(|ty| ty.is("struct_type"))
        .ok_or(Cause::NotFound.at(spec.place()))?;
    let unparsed = Cause::Unparsed.at(spec.place());
    let shares_lines = declarations(ty).any(|field| !trivia::starts_line(text, field.span().start));
    let mut all = Vec::new();
    for field in declarations(ty) {
        let semicolon = field.next_part().filter(|next| next.text() == ";");
        all.push(Fields {
            code: field.span().start..semicolon.unwrap_or(field).span().end,
            names: names(field),
            missing_separator: if shares_lines && semicolon.is_none() { ";" } else { "" },
            is_conditional: false,
        });
    }
    let list = ty.child("field_declaration_list").ok_or(unparsed.clone())?;
    let study =
        Study::new(Body::of_fields(spec.span().start, list, all, text).ok_or(unparsed)?, wanted)?;
    let fields = declarations(ty).flat_map(|field| names(field).into_iter().map(move |_| field));
    for (field, built) in fields.zip(&wanted.members) {
        let spelled = field.field_text("type");
        if BASIC_TYPES.contains(&spelled) && spelled != built.type_name {
            return Err(Cause::Stale.at(field.place()));
        }
    }
    Ok(study)
}
