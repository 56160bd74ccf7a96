//! The qualified names of entries.

use foldhash::HashMap;
use gimli::constants as dw;

use super::types::record_kind;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Die, MAX_DEPTH};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{Language, TypeName, names};

pub fn text(bytes: &[u8]) -> String {
    borrowed_text(bytes).into_owned()
}

pub fn borrowed_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// Remembers what it has worked out, so that names built from other names cost their length.
#[derive(Default)]
pub struct Namer {
    /// The qualified names of scopes. This cache and the next are keyed by `Die::address`.
    scopes: HashMap<usize, String>,
    arguments: HashMap<usize, String>,
    /// Keyed by `Die::address`, and by whether the name is only an identifier.
    pub(super) type_names: HashMap<(usize, bool), TypeName>,
    /// Whether a typedef's name leads to its declaration, which an audit does not read.
    pub(super) links_typedefs: bool,
    depth: usize,
}

/// gcc makes up names such as `._anon_3` and `<lambda(int)>`.
pub fn is_nameless(name: &[u8]) -> bool {
    name.is_empty()
        || name.starts_with(b"._")
        || name.starts_with(b"<lambda")
        || name.starts_with(b"<unnamed")
        || name.starts_with(b"<anonymous")
}

/// A name without its template arguments or its module.
pub fn identifier(name: &[u8]) -> &[u8] {
    &name[..memchr::memchr2(b'<', b'@', name).unwrap_or(name.len())]
}

pub fn text_without_modules(name: &[u8]) -> String {
    let mut plain = String::new();
    push_without_modules(&mut plain, &borrowed_text(name));
    plain
}

/// gcc writes `Item@shop.core:part` in a unit that imports the module, and `Item` in the module.
fn push_without_modules(out: &mut String, mut name: &str) {
    let is_in_module = |symbol: char| symbol.is_alphanumeric() || matches!(symbol, '_' | '.');
    while let Some((before, after)) = name.split_once('@') {
        out.push_str(before);
        name = after.trim_start_matches(is_in_module);
        if name.len() == after.len() {
            // The `@` was a character literal, as in `Tag<'@'>`.
            out.push('@');
        } else if let Some(partition) = name.strip_prefix(':').filter(|rest| !rest.starts_with(':'))
        {
            name = partition.trim_start_matches(is_in_module);
        }
    }
    out.push_str(name);
}

impl Namer {
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// The name of a record, enum, typedef, namespace, function or variable, with its scopes.
    pub fn qualified(&mut self, die: Die) -> Result<String> {
        let die = die.behind_stub()?;
        if die.node().namer != 0 {
            return self.nested(|namer| namer.qualified(die.view.die(die.node().namer)));
        }
        let declared = die.declaration()?;
        let own = if die.abbrev.has(Attr::Name) { die } else { declared };
        let mut name = String::new();
        // C has one name space for all tags, wherever they are declared.
        if die.language() != Language::C
            && let Some(scope) = declared.scope()
        {
            if !self.scopes.contains_key(&scope.address()) {
                let outer = self.nested(|namer| namer.qualified(scope))?;
                self.scopes.insert(scope.address(), outer);
            }
            let outer = &self.scopes[&scope.address()];
            name.reserve(outer.len() + 2 + own.name()?.len());
            name.extend([outer, "::"]);
        }
        match own.name()? {
            b"" if die.tag() == dw::DW_TAG_namespace => name.push_str("(anonymous namespace)"),
            own if is_nameless(own) => name.push_str(record_kind(&die).placeholder()),
            own if die.language() == Language::Cpp => {
                push_without_modules(&mut name, &borrowed_text(own))
            }
            own => name.push_str(&borrowed_text(own)),
        }
        if die.has_simple_template_name()? {
            name.push_str(&self.template_arguments(die)?);
        }
        Ok(names::bounded(name))
    }

    /// `<…>`, as clang would have written it.
    fn template_arguments(&mut self, die: Die) -> Result<String> {
        if let Some(known) = self.arguments.get(&die.address()) {
            return Ok(known.clone());
        }
        let mut arguments = Vec::new();
        self.nested(|namer| namer.list_arguments(die, &mut arguments))?;
        let list = names::bounded(arguments.join(", "));
        let text = format!("<{list}{}>", if list.ends_with('>') { " " } else { "" });
        self.arguments.insert(die.address(), text.clone());
        Ok(text)
    }

    fn list_arguments(&mut self, die: Die, arguments: &mut Vec<String>) -> Result<()> {
        for parameter in die.children().filter(|child| child.abbrev.role == Role::TemplateParameter)
        {
            match parameter.tag() {
                dw::DW_TAG_GNU_template_parameter_pack => {
                    self.list_arguments(parameter, arguments)?
                }
                dw::DW_TAG_GNU_template_template_param => {
                    arguments.extend(parameter.text(Attr::TemplateName)?.map(text))
                }
                dw::DW_TAG_template_value_parameter => {
                    arguments.push(self.value_argument(parameter)?)
                }
                _ => arguments.push(self.type_expr(parameter.ty()?)?.spell()),
            }
        }
        Ok(())
    }

    fn value_argument(&mut self, parameter: Die) -> Result<String> {
        let value = parameter.constant(Attr::ConstValue).unwrap_or_default();
        let signed = value as i64;
        let ty = self.type_expr(parameter.stripped_type()?)?.spell();
        Ok(match ty.as_str() {
            "bool" => (value != 0).to_string(),
            "int" => signed.to_string(),
            "long" => format!("{signed}L"),
            "long long" => format!("{signed}LL"),
            "unsigned int" => format!("{value}U"),
            "unsigned long" => format!("{value}UL"),
            "unsigned long long" => format!("{value}ULL"),
            "char" => format!("'{}'", (value as u8).escape_ascii()),
            "signed char" | "unsigned char" => format!("({ty})'{}'", (value as u8).escape_ascii()),
            _ => format!("({ty}){signed}"),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_module_is_no_part_of_a_name() {
        for (written, meant) in [
            ("Box@shop.core<ns::Item@shop:part::In, 3>", "Box<ns::Item::In, 3>"),
            ("Item@shop::In", "Item::In"),
            ("Tag<'@'>", "Tag<'@'>"),
        ] {
            let mut name = String::new();
            super::push_without_modules(&mut name, written);
            assert_eq!(name, meant);
        }
    }
}
