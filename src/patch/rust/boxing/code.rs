//! The Rust sources, and the questions that are asked of them both inside and outside macros.
//!
//! A macro's arguments are not parsed, so these helpers look at neighbouring tokens.

use crate::patch::by_name::ByName;
use crate::patch::rust::field_order::{Items, last_name};
use crate::patch::text::{FileId, Node, Sources, Span, Tree};

pub struct Code<'a> {
    pub sources: &'a Sources,
    trees: &'a [Tree],
    pub types: ByName<'a>,
    pub items: Items<'a>,
    functions: ByName<'a>,
    /// The traits that the sources implement for `Box`, or for any type at all.
    traits_of_boxes: Vec<&'a str>,
}

impl<'a> Code<'a> {
    pub fn new(sources: &'a Sources, trees: &'a [Tree]) -> Self {
        let nodes = || trees.iter().flat_map(|tree| tree.root().descendants());
        let of = |kinds: &'static [&str]| nodes().filter(move |node| node.is_any(kinds));
        let trait_of_boxes = |item: Node<'a>| {
            let name = last_name(item.field("type")?);
            let mut parameters = item.field("type_parameters").into_iter().flat_map(Node::words);
            let covers_boxes = name == "Box" || parameters.any(|word| word == name);
            item.field("trait").filter(|_| covers_boxes).map(last_name)
        };
        Self {
            sources,
            trees,
            types: ByName::new(of(&["struct_item", "enum_item"])),
            items: Items::new(nodes()),
            functions: ByName::new(of(&["function_item", "function_signature_item"])),
            traits_of_boxes: of(&["impl_item"]).filter_map(trait_of_boxes).collect(),
        }
    }

    pub fn root(&self, file: FileId) -> Option<Node<'a>> {
        self.trees.iter().find(|tree| tree.file == file).map(Tree::root)
    }

    /// Every identifier that is spelled so.
    pub fn words(&self, name: &'a str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let tokens = self.trees.iter().flat_map(|tree| tree.root().tokens());
        tokens.filter(move |token| token.text() == name && token.kind().ends_with("identifier"))
    }

    /// Whether the sources declare the function, and its parameters have one type each. A box that
    /// is passed to it is then either coerced to what it holds, or an error.
    pub fn takes_plain_types(&self, function: &str) -> bool {
        let is_plain = |item: &Node| {
            let is_generic = |item: Node| {
                let mut parameters = item.fields("type_parameters").flat_map(Node::children);
                parameters.any(|parameter| !parameter.text().starts_with('\''))
            };
            let mut types = item.fields("parameters").flat_map(Node::descendants);
            !types.any(|ty| ty.is_any(&["abstract_type", "dynamic_type"]))
                && !item.ancestors().chain([*item]).any(is_generic)
        };
        let declared = self.functions.get(function);
        !declared.is_empty() && declared.iter().all(is_plain)
    }

    /// Whether the sources give a box a method of this name.
    pub fn gives_boxes(&self, method: &str) -> bool {
        let owners = self.functions.get(method).iter();
        let mut owners = owners.filter_map(|function| function.enclosing(&["trait_item"]));
        owners.any(|owner| self.traits_of_boxes.contains(&owner.field_text("name")))
    }
}

pub fn is_in_macro(node: Node) -> bool {
    node.parent().is_some_and(|parent| parent.is("token_tree"))
}

pub fn previous_part(node: Node<'_>) -> Option<Node<'_>> {
    node.parent()?.parts().take_while(|&part| part != node).last()
}

pub fn follows(node: Node, token: &str) -> bool {
    previous_part(node).is_some_and(|before| before.text() == token)
}

pub fn precedes(node: Node, token: &str) -> bool {
    node.next_part().is_some_and(|after| after.text() == token)
}

/// The arguments that follow a function's or a method's name.
pub fn arguments_after(name: Node<'_>) -> Option<Node<'_>> {
    let ends_so = |outer: &Node| outer.span().end == name.span().end;
    let mut callee = name.ancestors().take_while(ends_so).last().unwrap_or(name);
    callee = callee.parent().filter(|outer| outer.is("generic_function")).unwrap_or(callee);
    callee.next_part().filter(|next| next.text().starts_with('('))
}

/// The name and the arguments of the method that is called on `receiver`.
pub fn method_after(receiver: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let name = receiver.next_part().filter(|dot| dot.text() == ".")?.next_part()?;
    Some((name, arguments_after(name)?))
}

/// What stands between the commas of the brackets in `list`. A named field is taken apart.
pub fn between_commas(list: Node<'_>) -> Vec<Vec<Node<'_>>> {
    let mut parts: Vec<Node> = list.parts().skip_while(|part| !part.is_any(&["(", "{"])).collect();
    parts.retain(|part| !part.is("attribute_item"));
    let inside = parts.get(1..parts.len().saturating_sub(1)).unwrap_or_default();
    let named = ["field_initializer", "shorthand_field_initializer", "field_pattern"];
    let items = inside.split(|part| part.text() == ",").filter(|item| !item.is_empty());
    items
        .map(|item| match item {
            [only] if only.is_any(&named) => only.parts().collect(),
            _ => item.to_vec(),
        })
        .collect()
}

/// From the first of some neighbouring nodes to the last.
pub fn span_of(nodes: &[Node]) -> Span {
    nodes[0].span().start..nodes[nodes.len() - 1].span().end
}

/// The function, or else the top-level item, that holds a node.
pub fn function_of(node: Node<'_>) -> Node<'_> {
    let is_item = |outer: &Node| outer.kind().ends_with("_item") || outer.is("macro_definition");
    node.ancestors().find(is_item).unwrap_or(node)
}
