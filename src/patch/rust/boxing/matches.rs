//! Patterns in `matches!` and its like, which are tokens that no parser has read.

use super::bindings;
use super::code::{between_commas, previous_part, span_of};
use super::patterns::{Pattern, fresh_names};
use super::repair::Uses;
use super::site::{Form, Site};
use crate::patch::text::{Edit, Node, Piece};

/// The tokens of the pattern and the guard that hold `token`, if the innermost macro around it is
/// named for matching and `token` is in its second argument.
pub fn pattern_around(token: Node<'_>) -> Option<Vec<Node<'_>>> {
    let (arguments, name) = token.ancestors().find_map(|tree| {
        let bang =
            previous_part(tree).filter(|bang| tree.is("token_tree") && bang.text() == "!")?;
        Some((tree, previous_part(bang).filter(|name| name.kind().ends_with("identifier"))?))
    })?;
    let second = between_commas(arguments).into_iter().nth(1)?;
    (name.text().contains("match") && span_of(&second).contains(&token.span().start))
        .then_some(second)
}

/// Adds what changes where `inner`, which is a part of `whole`, now matches a box.
pub fn add_pattern<'a>(inner: &Pattern<'a>, whole: &[Node<'a>], uses: &mut Uses<'a>) {
    if inner.is_ignored() {
        return;
    }
    let (pattern, guard) =
        whole.split_at(whole.iter().take_while(|own| own.text() != "if").count());
    if let Some(name) = inner.binding() {
        let tokens = guard.iter().flat_map(|part| part.tokens());
        let is_use = |token: &Node| token.text() == name.text() && bindings::is_variable(*token);
        return uses.variables.extend(tokens.filter(is_use));
    }
    // The inner pattern moves into a `matches!` of its own, which takes over any guard.
    let (anchor, span) = (inner.parts[0], span_of(&inner.parts));
    let (file, name) = (anchor.tree.file, fresh_names(anchor, 1).remove(0));
    let form = |(binder, opener): (&str, &str)| -> Form {
        let (test, at) = (format!(" if matches!({opener}{name}, "), span_of(pattern).end);
        vec![
            Edit::replace(file, span.clone(), format!("{binder}{name}")),
            Edit { file, span: at..at, pieces: vec![Piece::text(test), Piece::Copy(span.clone())] },
            Edit::insert(file, span_of(whole).end, ")"),
        ]
    };
    // The first compiles only where a reference is matched, so the inner names keep their types.
    uses.sites.push(Site::new(anchor, [("", "&**"), ("ref ", "**")].map(form).into()));
}
