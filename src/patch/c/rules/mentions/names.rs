//! Finds the record that a name, a type or an expression leads to, from its text alone.

use super::Reader;
use crate::patch::c::facts::{Key, NameKind, Record};
use crate::patch::text::Node;

impl<'a> Reader<'a> {
    pub(super) fn record(&self, key: Key) -> Option<&'a Record> {
        self.targets.linked.record(key)
    }

    /// The record, unless it has a constructor to take a list's items.
    pub(super) fn aggregate(&self, key: Option<Key>) -> Option<&'a Record> {
        self.record(key?).filter(|record| !record.has_constructor)
    }

    fn look_up(&self, word: &str, fits: impl Fn(NameKind) -> bool) -> Option<Key> {
        let records =
            self.words.get(word)?.iter().filter(|(_, kind)| fits(*kind)).map(|&(record, _)| record);
        let is_here = |key| self.record(key).is_some_and(|own| own.site.file == self.start.file);
        records.max_by_key(|&key| (is_here(key), self.targets.declaration_of(key).is_some(), key))
    }

    pub(super) fn look_up_type(&self, word: &str) -> Option<Key> {
        let outer = || self.look_up(word, |kind| kind == NameKind::Typedef);
        self.types.get(word).copied().unwrap_or_else(outer)
    }

    pub(super) fn look_up_value(&self, word: &str) -> Option<Key> {
        let is_local = |kind| matches!(kind, NameKind::Local(own) if own.contains(self.start));
        let global = || self.look_up(word, |kind| kind == NameKind::Global);
        let outer = || self.look_up(word, is_local).or_else(global);
        self.values.get(word).copied().unwrap_or_else(outer)
    }

    /// The last record that a type names, so that `std::vector<T>` and `outer::T` both give `T`.
    pub(super) fn type_in(&self, ty: Option<Node>) -> Option<Key> {
        let ty = ty.map(|ty| ty.field("name").filter(|_| ty.field("body").is_some()).unwrap_or(ty));
        let words = ty.filter(|ty| ty.field("body").is_none())?.words();
        words.filter_map(|word| self.look_up_type(word)).last()
    }

    /// The record that an expression is, or points to.
    pub(super) fn value(&self, expression: Node) -> Option<Key> {
        match expression.kind() {
            "identifier" => self.look_up_value(expression.text()),
            "parenthesized_expression" => self.value(expression.children().next()?),
            "pointer_expression" | "subscript_expression" => {
                self.value(expression.field("argument")?)
            }
            "call_expression" => self.value(expression.field("function")?),
            "cast_expression" | "compound_literal_expression" => {
                self.type_in(expression.field("type"))
            }
            "conditional_expression" => {
                expression.children().skip(1).find_map(|branch| self.value(branch))
            }
            "binary_expression" if expression.field_text("operator") == "+" => {
                self.value(expression.field("left")?)
            }
            "field_expression" => {
                let holders =
                    self.targets.linked.contents(self.value(expression.field("argument")?)?);
                let mut fields = holders.iter().flat_map(|holder| &holder.fields);
                fields.find(|field| field.name == expression.field_text("field"))?.led_to()
            }
            _ => None,
        }
    }
}
