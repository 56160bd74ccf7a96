//! The uses of a variant: expressions that make one, and patterns that take one apart.

use super::code::{between_commas, is_in_macro};
use super::patterns::Pattern;
use super::repair::Uses;
use super::site::{Form, Site, around, wrapped};
use super::slots::Key;
use super::{matches, options};
use crate::patch::text::Node;

/// Adds what a box in the field `key` changes where `name` names the variant. With
/// `is_in_option`, the field is an `Option` and its payload gets the box.
pub fn add_use<'a>(name: Node<'a>, key: Key, is_in_option: bool, uses: &mut Uses<'a>) {
    let is_path =
        |outer: &Node| outer.kind().starts_with("scoped_") && outer.span().end == name.span().end;
    let path = name.parent().filter(is_path).unwrap_or(name);
    let Some(outer) = path.parent().filter(|_| name.enclosing(&["use_declaration"]).is_none())
    else {
        return;
    };
    let list = path.next_part().filter(|next| next.text().starts_with(['(', '{']));
    if outer.is_any(&["tuple_struct_pattern", "struct_pattern"]) {
        match field_in(outer, key).map(|parts| Pattern::of_field(&parts)) {
            Some(pattern) if is_in_option => options::add_pattern(&pattern, uses),
            pattern => uses.patterns.extend(pattern),
        }
    } else if let Some(list) = list {
        let Some(field) = field_in(list, key).filter(|field| field[0].text() != "_") else {
            return;
        };
        if let Some(whole) = matches::pattern_around(path) {
            let inner = Pattern::of_field(&field);
            if !is_in_option {
                matches::add_pattern(&inner, &whole, uses);
            } else if !["None", "_"].contains(&inner.parts[0].text()) {
                uses.sites.push(Site::new(field[0], Vec::new()));
            }
            return;
        }
        // Another macro may take it as a pattern, which compiles unchanged if it only binds a name.
        let forms = [boxed_value(&field, key, is_in_option)]
            .into_iter()
            .chain(is_in_macro(path).then(Form::new))
            .collect();
        uses.sites.push(Site::new(field[0], forms));
    } else if matches!(key, Key::Position { of: 1, .. }) && !is_in_macro(path) {
        let argument =
            if is_in_option { "(Option::map(value, Box::new))" } else { "(Box::new(value))" };
        uses.sites.push(Site::new(path, vec![wrapped(path, "|value| ", argument)]));
    } else {
        uses.sites.push(Site::new(path, vec![Form::new()]));
    }
}

/// The tokens or nodes that stand for one field in the brackets of `list`.
fn field_in<'a>(list: Node<'a>, key: Key) -> Option<Vec<Node<'a>>> {
    let mut items = between_commas(list);
    let found = match key {
        Key::Name(name) => items.iter().position(|item| {
            item.iter().map(|part| part.text()).find(|word| !["ref", "mut"].contains(word))
                == Some(name)
        }),
        Key::Position { at, of } => match items.iter().position(|item| item[0].text() == "..") {
            Some(rest) if at >= rest => {
                (items.len() + at).checked_sub(of).filter(|&own| own > rest)
            }
            _ => Some(at).filter(|&at| at < items.len()),
        },
    };
    Some(items.swap_remove(found?))
}

fn boxed_value(field: &[Node], key: Key, is_in_option: bool) -> Form {
    let value = match (key, field) {
        (Key::Name(_), &[name]) if is_in_option => return options::boxed_shorthand(name),
        (Key::Name(name), [_]) => return around(field, &format!("{name}: Box::new("), ")"),
        (Key::Name(_), [_, _, value @ ..]) if !value.is_empty() => value,
        _ => field,
    };
    if is_in_option { options::boxed_option(value) } else { around(value, "Box::new(", ")") }
}
