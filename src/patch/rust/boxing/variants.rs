//! The uses of a variant: expressions that make one, and patterns that take one apart.

use super::code::{between_commas, is_in_macro};
use super::matches;
use super::patterns::Pattern;
use super::repair::Uses;
use super::site::{Form, Site, around, wrapped};
use super::slots::Key;
use crate::patch::text::Node;

/// Adds what a box in the field `key` changes where `name` names the variant.
pub fn add_use<'a>(name: Node<'a>, key: Key, uses: &mut Uses<'a>) {
    let is_path =
        |outer: &Node| outer.kind().starts_with("scoped_") && outer.span().end == name.span().end;
    let path = name.parent().filter(is_path).unwrap_or(name);
    let Some(outer) = path.parent().filter(|_| name.enclosing(&["use_declaration"]).is_none())
    else {
        return;
    };
    let list = path.next_part().filter(|next| next.text().starts_with(['(', '{']));
    if outer.is_any(&["tuple_struct_pattern", "struct_pattern"]) {
        uses.patterns.extend(field_in(outer, key).map(|parts| Pattern::of_field(&parts)));
    } else if let Some(list) = list {
        let Some(field) = field_in(list, key).filter(|field| field[0].text() != "_") else {
            return;
        };
        if let Some(whole) = matches::pattern_around(path) {
            let inner = Pattern::of_field(&field);
            return matches::add_pattern(&inner, &whole, uses);
        }
        // Another macro may take it as a pattern, which compiles unchanged if it only binds a name.
        let forms = [boxed_value(&field, key)]
            .into_iter()
            .chain(is_in_macro(path).then(Form::new))
            .collect();
        uses.sites.push(Site::new(field[0], forms));
    } else if matches!(key, Key::Position { of: 1, .. }) && !is_in_macro(path) {
        uses.sites.push(Site::new(path, vec![wrapped(path, "|value| ", "(Box::new(value))")]));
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

fn boxed_value(field: &[Node], key: Key) -> Form {
    match (key, field) {
        (Key::Name(name), [_]) => around(field, &format!("{name}: Box::new("), ")"),
        (Key::Name(_), [_, _, value @ ..]) if !value.is_empty() => around(value, "Box::new(", ")"),
        _ => around(field, "Box::new(", ")"),
    }
}
