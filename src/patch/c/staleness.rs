//! Whether a member's declaration is still the one that the binary was built from.

use super::declarator::{Declared, number};
use super::index::Index;
use crate::model::names;
use crate::patch::study::WantedMember;
use crate::patch::text::{Node, trivia};

const BUILT_IN_WORDS: [&str; 10] =
    ["signed", "unsigned", "short", "long", "int", "char", "float", "double", "bool", "void"];

impl<'a> Index<'a> {
    /// Only what is written out is compared, since a macro may have had another definition.
    pub fn agrees(&self, declared: Declared<'a>, built: &WantedMember) -> bool {
        let (name, statement) = (declared.name(), declared.statement);
        let is_written = |node: Node| node.tokens().all(|token| token.first_origin().is_written);
        if built.name.is_empty() || !is_written(statement) {
            return true;
        }
        let line = self.project.sources[name.place().file].line_at(name.place().offset);
        let width = declared
            .suffixes()
            .find(|part| part.is("bitfield_clause"))
            .map(|clause| clause.children().next().and_then(number));
        let has_same_width = match width {
            Some(width) => built
                .bit_width
                .is_some_and(|built| width.is_none_or(|width| width == u64::from(built))),
            None => built.bit_width.is_none(),
        };
        (built.line == 0 || built.line == line) && has_same_width && has_same_type(declared, built)
    }
}

fn has_same_type(declared: Declared, built: &WantedMember) -> bool {
    let Some(specifier) = declared.statement.field("type") else { return true };
    let count = |kind: &str| declared.layers().filter(|layer| layer.is(kind)).count();
    let written = names::canonical(specifier.text());
    let is_built_in = trivia::words(&written).all(|word| BUILT_IN_WORDS.contains(&word));
    // Only DWARF, which gives a member's line, keeps the typedef that its source names.
    let is_comparable = is_built_in
        || (built.line != 0
            && specifier.is_any(&["primitive_type", "type_identifier"])
            && specifier.enclosing(&["template_declaration"]).is_none());
    if !is_comparable || count("function_declarator") > 0 || built.type_name.contains("::*") {
        return true;
    }
    let recorded = names::canonical(&built.type_name);
    if !is_built_in {
        return trivia::words(&recorded).any(|word| word == written);
    }
    let sizes = declared.layers().filter(|layer| layer.is("array_declarator"));
    let length: Option<u64> = sizes.map(|layer| number(layer.field("size")?)).product();
    let has_same_length =
        declared.is_indirect() || length.is_none_or(|length| length == built.length.unwrap_or(1));
    trivia::words(&recorded)
        .filter(|word| BUILT_IN_WORDS.contains(word))
        .eq(trivia::words(&written))
        && recorded.matches('*').count() == count("pointer_declarator")
        && has_same_length
}
