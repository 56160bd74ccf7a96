//! The uses of a field that goes from `Option<T>` to `Option<Box<T>>`.

use super::bindings::uses_of;
use super::code::{between_commas, follows, is_in_macro, method_after, precedes};
use super::patterns::{Pattern, alternatives, matched_against};
use super::repair::Uses;
use super::site::{Form, Site, around, field_label, wrapped};
use crate::patch::text::{Edit, Node};

/// These turn the boxed option into the option that it was, by a move and by a copy.
const BY_VALUE: [&str; 2] = [".map(|boxed| *boxed)", ".as_deref().copied()"];

/// Adds what the box changes where `name` names the field.
pub fn add_use<'a>(name: Node<'a>, uses: &mut Uses<'a>) {
    let Some(outer) = name.parent() else { return };
    let forms = match (outer.kind(), outer.field("value")) {
        ("field_expression", _) => return add_place(outer, uses),
        ("field_initializer", Some(value)) => vec![boxed_option(&[value])],
        ("field_pattern", _) => {
            return add_pattern(&Pattern::of_field(&Vec::from_iter(outer.parts())), uses);
        }
        ("token_tree", _) if follows(name, ".") => return add_place(name, uses),
        ("token_tree", _) if precedes(name, ":") => {
            let item = between_commas(outer).into_iter().find(|item| item[0] == name);
            let value = item.filter(|item| item.len() > 2).map(|item| boxed_option(&item[2..]));
            value.into_iter().chain([Form::new()]).collect()
        }
        _ => vec![boxed_shorthand(name)],
    };
    uses.sites.push(Site::new(name, forms));
}

/// Turns a variable that stands for the field of its name into one of the new type.
pub fn boxed_shorthand(name: Node) -> Form {
    around(&[name], &format!("{}: ", name.text()), ".map(Box::new)")
}

/// Adds a pattern that matches the option.
pub fn add_pattern<'a>(pattern: &Pattern<'a>, uses: &mut Uses<'a>) {
    match pattern.binding() {
        Some(binding) => uses_of(binding).into_iter().for_each(|place| add_place(place, uses)),
        None => add_option_pattern(pattern.parts[0], uses),
    }
}

fn add_option_pattern<'a>(pattern: Node<'a>, uses: &mut Uses<'a>) {
    for own in alternatives(pattern) {
        match between_commas(own).first() {
            Some(inner) if own.field_text("type") == "Some" => {
                uses.patterns.push(Pattern::of_field(inner));
            }
            _ if ["None", "_"].contains(&own.text()) => {}
            _ => uses.sites.push(Site::new(own, Vec::new())),
        }
    }
}

/// Adds a use of the option itself. Inside a macro, `place` is only its last token.
fn add_place<'a>(place: Node<'a>, uses: &mut Uses<'a>) {
    let Some(outer) = place.parent() else { return };
    let is_borrowed = outer.is("reference_expression");
    let patterns = matched_against(if is_borrowed { outer } else { place });
    if !patterns.is_empty() {
        return patterns.into_iter().for_each(|pattern| add_option_pattern(pattern, uses));
    }
    let by_value = || Vec::from(BY_VALUE.map(|suffix| wrapped(place, &field_label(place), suffix)));
    let other = outer.children().find(|&other| other != place);
    let forms = match (method_after(place), outer.kind(), other) {
        (Some((method, arguments)), ..) => method_forms(method, arguments).unwrap_or_else(by_value),
        (_, "assignment_expression", Some(value)) if place.role() == "left" => {
            vec![boxed_option(&[value])]
        }
        (_, "binary_expression", Some(other)) => {
            let both = [wrapped(place, "", ".as_deref()"), suffixed(&[other], ".as_ref()")];
            vec![Form::new(), both.concat()]
        }
        // Whoever gets the reference expects an option without a box.
        _ if is_borrowed => Vec::new(),
        _ if is_in_macro(place) => [vec![Form::new()], by_value()].concat(),
        _ => by_value(),
    };
    let anchor =
        if outer.is("assignment_expression") && place.role() == "left" { outer } else { place };
    uses.sites.push(Site::new(anchor, forms));
}

/// The forms of a call that borrows the option. None for a method that takes it by value.
fn method_forms(method: Node, arguments: Node) -> Option<Vec<Form>> {
    let renamed = |name: &str| vec![Edit::replace(method.tree.file, method.span(), name)];
    let then = |suffix: &str| wrapped(arguments, "", suffix);
    let argument = between_commas(arguments).into_iter().next();
    let boxing = |before, after| argument.as_ref().map(|own| around(own, before, after));
    let form = match method.text() {
        "is_some" | "is_none" => Form::new(),
        "as_ref" => renamed("as_deref"),
        "as_mut" => renamed("as_deref_mut"),
        "as_deref" => then(".map(|held| &**held)"),
        "as_deref_mut" => then(".map(|held| &mut **held)"),
        "clone" => renamed("as_deref().cloned"),
        "iter" => renamed("as_deref().into_iter"),
        "iter_mut" => renamed("as_deref_mut().into_iter"),
        "take" => then(BY_VALUE[0]),
        "replace" => [boxing("Box::new(", ")")?, then(BY_VALUE[0])].concat(),
        "insert" | "get_or_insert" => [boxing("Box::new(", ")")?, then(".as_mut()")].concat(),
        "get_or_insert_default" => then(".as_mut()"),
        "get_or_insert_with" => {
            let body = argument.as_ref()?[0].field("body");
            let made = body.map(|body| around(&[body], "Box::new(", ")"));
            [made.or(boxing("|| Box::new(", "())"))?, then(".as_mut()")].concat()
        }
        // On a moved option these would borrow a temporary, and change nothing in the field.
        "as_slice" | "as_mut_slice" | "take_if" | "clone_from" => {
            return Some(Vec::new());
        }
        _ => return None,
    };
    Some(vec![form])
}

/// Turns an expression of the old type into one of the new.
pub fn boxed_option(value: &[Node]) -> Form {
    let arguments = match value {
        [only] if only.text() == "None" => return Form::new(),
        [call] if call.field_text("function") == "Some" => call.field("arguments"),
        [some, arguments] if some.text() == "Some" => Some(*arguments),
        _ => None,
    };
    match arguments.and_then(|arguments| between_commas(arguments).into_iter().next()) {
        Some(held) => around(&held, "Box::new(", ")"),
        None => suffixed(value, ".map(Box::new)"),
    }
}

/// Calls a method on an expression, which gets parentheses if it needs them.
fn suffixed(value: &[Node], call: &str) -> Form {
    let tight = ["identifier", "call_expression", "field_expression", "try_expression"];
    match value {
        [only] if only.is_any(&tight) => around(value, "", call),
        _ => around(value, "(", &format!("){call}")),
    }
}
