//! One use of a boxed slot, and the ways to write it.

use super::code::{is_in_macro, span_of};
use crate::patch::text::{Edit, Node};

/// The edits that make one way of writing a use. No edit leaves the use as it is.
pub type Form = Vec<Edit>;

/// The errors that a site's later forms can mend, if they point beside the site and not at it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mends {
    Types,
    Moves,
    Both,
}

#[derive(PartialEq)]
pub struct Site<'a> {
    pub anchor: Node<'a>,
    /// In the order in which they are tried. A use that has none cannot be rewritten.
    pub forms: Vec<Form>,
    pub mends: Mends,
}

impl<'a> Site<'a> {
    pub fn new(anchor: Node<'a>, forms: Vec<Form>) -> Self {
        Self { anchor, forms, mends: Mends::Types }
    }

    /// Whether both sites are one variable, which one takes out of a box and the other puts into one.
    pub fn shares_a_variable_with(&self, other: &Self) -> bool {
        let anchor = self.anchor;
        anchor == other.anchor
            && anchor.is("identifier")
            && !is_in_macro(anchor)
            && (self.mends, other.mends) == (Mends::Types, Mends::Types)
    }

    /// A box that goes from one slot to another stays whole. A value that was copied needs a clone.
    pub fn handed_on(variable: Node<'a>) -> Self {
        Self::new(
            variable,
            vec![Form::new(), wrapped(variable, &field_label(variable), ".clone()")],
        )
    }
}

/// What a variable needs before it, if it stands for a field of the same name and is to change.
pub fn field_label(variable: Node) -> String {
    let is_shorthand = variable.parent().is_some_and(|own| own.is("shorthand_field_initializer"));
    if is_shorthand { format!("{}: ", variable.text()) } else { String::new() }
}

/// Puts text around some neighbouring nodes, and leaves room for an edit to the nodes themselves.
pub fn around(nodes: &[Node], before: &str, after: &str) -> Form {
    let (file, span) = (nodes[0].tree.file, span_of(nodes));
    let sides = [(span.start, before), (span.end, after)].into_iter();
    sides
        .filter(|(_, text)| !text.is_empty())
        .map(|(at, text)| Edit::insert(file, at, text))
        .collect()
}

/// Puts text around one node, inside any text that `around` puts there.
pub fn wrapped(node: Node, before: &str, after: &str) -> Form {
    vec![Edit::wrap(node.tree.file, node.span(), before, after)]
}
