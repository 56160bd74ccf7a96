//! Unkeyed literals, and other structs that have the same fields.

use super::declaration::{declarations, names};
use super::packages::{Packages, holds};
use crate::patch::study::{Cause, Study};
use crate::patch::text::{Item, List, Node, Style};

struct Reader<'a, 'r> {
    packages: &'r Packages<'a>,
    /// The wanted `struct_type`.
    target: Node<'a>,
    study: &'r mut Study,
}

pub fn read<'a>(packages: &Packages<'a>, spec: Node<'a>, study: &mut Study) {
    let Some(target) = spec.field("type") else { return };
    let (mut reader, holders) = (Reader { packages, target, study }, packages.holders(spec));
    let field_names = |ty: Node<'a>| declarations(ty).flat_map(names).map(Node::text);
    for node in packages.nodes() {
        if node.is("struct_type") && node != target && field_names(node).eq(field_names(target)) {
            reader.study.keep_order(Cause::Conversion.at(node.place()));
        } else if node.is("ERROR") && node.words().any(|word| holders.contains(word)) {
            reader.study.keep_order(Cause::Unparsed.at(node.place()));
        } else if let ("composite_literal", Some(ty), Some(body)) =
            (node.kind(), node.field("type"), node.field("body"))
            && holds(ty, &holders)
        {
            reader.visit(body, ty);
        }
    }
}

impl<'a> Reader<'a, '_> {
    fn visit(&mut self, list: Node<'a>, ty: Node<'a>) {
        let meanings = self.packages.underlying(ty);
        let is_unkeyed = list.children().count() == self.study.body.members.len()
            && list.child("keyed_element").is_none();
        let is_parameter = meanings.is_empty() && ty.is("type_identifier");
        if is_unkeyed && meanings == [self.target] {
            self.add_keys(list);
        } else if is_unkeyed && (is_parameter || meanings.contains(&self.target)) {
            self.study.keep_order(Cause::UntypedInitialiser.at(list.place()));
        }
        // The elements and keys of an array, a slice or a map may leave out their type.
        for (meaning, item) in
            meanings.iter().flat_map(|meaning| list.children().map(move |item| (meaning, item)))
        {
            let value = (
                item.field("value").or(Some(item)),
                meaning.field("element").or(meaning.field("value")),
            );
            for (element, ty) in [value, (item.field("key"), meaning.field("key"))] {
                if let Some((inner, ty)) =
                    element.and_then(|element| element.child("literal_value")).zip(ty)
                {
                    self.visit(inner, ty);
                }
            }
        }
    }

    fn add_keys(&mut self, list: Node<'a>) {
        let (file, span) = (list.tree.file, list.span());
        if !self.packages.sources[file].is_editable {
            self.study.keep_order(Cause::UneditableInitialiser.at(list.place()));
        } else if self.study.body.members.iter().any(|member| member.name == "_") {
            self.study.keep_order(Cause::PositionalUse.at(list.place()));
        } else {
            let items = list
                .children()
                .enumerate()
                .map(|(member, item)| Item { span: item.span(), member })
                .collect();
            self.study.add_list(List {
                file,
                inside: span.start + 1..span.end - 1,
                items,
                style: Style::Keyed,
            });
        }
    }
}
