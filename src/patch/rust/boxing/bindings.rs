//! The uses of a name that a pattern binds, once that name holds a box or a reference to one.
//!
//! A use stays as it is only where a box cannot mean anything else than what it holds. Any other
//! use gets its old type back, so that no generic code ever sees the box.

use super::code::{Code, follows, function_of, is_in_macro, method_after, precedes, previous_part};
use super::patterns::{Mode, whole_pattern};
use super::site::{Form, Site, field_label, wrapped};
use crate::patch::rust::field_order::last_name;
use crate::patch::text::{Edit, Node};

/// The methods that a box has itself, by how they take it. They would not reach what it holds.
const SHARING: [&str; 6] = ["clone", "to_owned", "as_ref", "borrow", "deref", "type_id"];
const MUTATING: [&str; 4] = ["as_mut", "borrow_mut", "deref_mut", "clone_from"];
const CONSUMING: [&str; 3] = ["into", "try_into", "into_iter"];

/// Whether this token of a pattern binds `name`.
pub fn binds(token: Node, name: &str) -> bool {
    token.text() == name && token.is_any(&["identifier", "shorthand_field_identifier"])
}

/// The identifiers that refer to what `binding` binds.
pub fn uses_of(binding: Node<'_>) -> Vec<Node<'_>> {
    let is_use = |token: &Node| {
        token.is("identifier")
            && token.text() == binding.text()
            && is_variable(*token)
            && binder(*token).is_some_and(|own| own.span().contains(&binding.span().start))
    };
    function_of(binding).tokens().filter(is_use).collect()
}

pub fn is_variable(word: Node) -> bool {
    let is_in_pattern = word.role() != "condition"
        && word
            .parent()
            .is_some_and(|own| own.kind().ends_with("_pattern") || own.is("closure_parameters"));
    let is_other_name = [".", "::"].iter().any(|token| follows(word, token))
        || ["::", "!"].iter().any(|token| precedes(word, token))
        || (is_in_macro(word) && [":", "="].iter().any(|token| precedes(word, token)));
    !(is_in_pattern || word.role() == "pattern" || is_other_name)
}

/// The innermost pattern that binds the name of a variable.
fn binder<'a>(word: Node<'a>) -> Option<Node<'a>> {
    let earlier_lets = |list: Node<'a>| {
        let all = list.children().chain([list]).filter(|own| own.span().end <= word.span().start);
        let all = all.filter(|own| own.is_any(&["let_declaration", "let_condition"]));
        all.filter_map(whole_pattern).collect()
    };
    let inner = [word].into_iter().chain(word.ancestors());
    inner.zip(word.ancestors()).find_map(|(inner, outer)| {
        let patterns: Vec<Node> = match (outer.kind(), inner.role()) {
            ("block" | "let_chain", _) => earlier_lets(outer),
            ("if_expression", "consequence") | ("while_expression", "body") => {
                earlier_lets(outer.field("condition")?)
            }
            ("match_arm", "value") | ("for_expression", "body") => vec![whole_pattern(outer)?],
            ("match_pattern", "condition") => vec![outer.parts().next()?],
            ("closure_expression" | "function_item", "body") => vec![outer.field("parameters")?],
            _ => return None,
        };
        patterns.into_iter().rfind(|own| own.tokens().any(|token| binds(token, word.text())))
    })
}

pub fn site<'a>(code: &Code<'a>, word: Node<'a>, mode: Mode) -> Site<'a> {
    let outer = word.parent().unwrap_or(word);
    let label = field_label(word);
    let has_suffix =
        [".", "?"].iter().any(|token| precedes(word, token)) || word.role() == "function";
    let opened = |stars: &str| match has_suffix {
        true => wrapped(word, &format!("({stars}"), ")"),
        false => wrapped(word, &format!("{label}{stars}"), ""),
    };
    let (shared, mutable) =
        (wrapped(word, &label, ".as_ref()"), wrapped(word, &label, ".as_mut()"));
    let as_before = match mode {
        Mode::Ref => vec![shared.clone()],
        Mode::RefMut => vec![mutable.clone()],
        Mode::LikelyShared => vec![shared.clone(), opened("**")],
        Mode::LikelyMutable => vec![mutable.clone(), opened("**")],
        Mode::Unknown => vec![opened("*"), shared.clone(), opened("**"), mutable.clone()],
    };
    let first_as_it_is = |forms: Vec<Form>| [vec![Form::new()], forms].concat();
    let is_indexed = word.next_part().is_some_and(|next| next.text().starts_with('['));
    let forms = match method_after(word).map(|(method, _)| method.text()) {
        Some(method) if SHARING.contains(&method) => vec![shared],
        Some(method) if MUTATING.contains(&method) => vec![mutable],
        Some(method) if CONSUMING.contains(&method) || code.gives_boxes(method) => as_before,
        Some(_) => first_as_it_is(as_before),
        None if precedes(word, ".") || is_indexed => vec![Form::new()],
        None if outer.is("binary_expression") => first_as_it_is(as_before),
        None if follows(word, "*") => vec![opened("*"), shared],
        None => {
            let (argument, forms) =
                borrowed(word).map_or((word, as_before), |own| (own.0, vec![own.1]));
            match is_coerced(code, argument) {
                true => first_as_it_is(forms),
                false if is_in_macro(word) => [forms, vec![Form::new()]].concat(),
                false => forms,
            }
        }
    };
    Site::new(borrowed(word).map_or(word, |own| own.0), forms)
}

/// For `&name` and `&mut name`: the expression, and the form that borrows what the box holds.
fn borrowed(word: Node<'_>) -> Option<(Node<'_>, Form)> {
    let is_mutable = follows(word, "mut");
    let sign = previous_part(if is_mutable { previous_part(word)? } else { word })?;
    let method = if is_mutable { "as_mut" } else { "as_ref" };
    let span = sign.span().start..word.span().end;
    let edit = Edit::replace(word.tree.file, span, format!("{}.{method}()", word.text()));
    let whole = word.parent().filter(|outer| outer.is("reference_expression")).unwrap_or(word);
    (sign.text() == "&").then(|| (whole, vec![edit]))
}

/// Whether an argument goes to a function with plain parameter types, or is formatted or compared by a macro.
fn is_coerced(code: &Code, argument: Node) -> bool {
    let Some(call) = argument.parent().and_then(Node::parent) else { return false };
    match (call.field("function"), call.field("macro")) {
        (Some(function), _) => {
            code.takes_plain_types(last_name(function.field("field").unwrap_or(function)))
        }
        (_, Some(name)) => last_name(name) != "vec",
        _ => false,
    }
}
