//! Qualified names, and types spelled as the source would.

use foldhash::HashMap;
use gimli::constants as dw;

use super::types::{dimension, record_kind, subranges};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Die, MAX_DEPTH, Parameters};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{Extent, Language, Spelling, limits, names};

pub fn text(bytes: &[u8]) -> String {
    borrowed_text(bytes).into_owned()
}

fn borrowed_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// Remembers what it has worked out, so that names built from other names cost their length.
#[derive(Default)]
pub struct Namer {
    /// Each is keyed by `Die::address`.
    scopes: HashMap<usize, String>,
    arguments: HashMap<usize, String>,
    functions: HashMap<usize, Spelling>,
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
            // It was a character, as in `Tag<'@'>`.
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
                _ => arguments.push(self.spell(parameter.ty()?)?.text),
            }
        }
        Ok(())
    }

    fn value_argument(&mut self, parameter: Die) -> Result<String> {
        let value = parameter.constant(Attr::ConstValue).unwrap_or_default();
        let signed = value as i64;
        let ty = self.spell(parameter.stripped_type()?)?.text;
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

    pub fn spell(&mut self, die: Option<Die>) -> Result<Spelling> {
        let Some(die) = die else { return Ok(Spelling::plain("void")) };
        let spelling = self.nested(|namer| namer.spell_entry(die))?;
        Ok(if spelling.text.len() > limits::NAME_BYTES {
            Spelling::plain(names::bounded(spelling.text))
        } else {
            spelling
        })
    }

    fn spell_entry(&mut self, die: Die) -> Result<Spelling> {
        let language = die.language();
        if matches!(die.abbrev.role, Role::Record | Role::Enumeration | Role::Typedef) {
            let is_tagged = die.abbrev.role != Role::Typedef && die.node().namer == 0;
            let keyword = record_kind(&die);
            if is_tagged && !die.abbrev.has(Attr::Name) && is_nameless(die.declaration()?.name()?) {
                return Ok(Spelling::plain(keyword.placeholder()));
            } else if is_tagged && language == Language::C {
                return Ok(Spelling::plain(format!(
                    "{} {}",
                    keyword.keyword(),
                    self.qualified(die)?
                )));
            }
            return Ok(Spelling::plain(self.qualified(die)?));
        }
        if die.abbrev.has(Attr::Name)
            && (language != Language::C || die.tag() == dw::DW_TAG_base_type)
        {
            return Ok(Spelling::plain(text(die.name()?)));
        }
        let inner = self.spell(die.ty()?)?;
        Ok(match die.tag() {
            dw::DW_TAG_pointer_type => inner.pointer("*"),
            dw::DW_TAG_reference_type => inner.pointer("&"),
            dw::DW_TAG_rvalue_reference_type => inner.pointer("&&"),
            dw::DW_TAG_const_type => inner.qualified("const"),
            dw::DW_TAG_volatile_type => inner.qualified("volatile"),
            dw::DW_TAG_restrict_type => inner.qualified("__restrict"),
            dw::DW_TAG_atomic_type => inner.qualified("_Atomic"),
            dw::DW_TAG_ptr_to_member_type => {
                let class = die
                    .reference(Attr::ContainingType)?
                    .map(|class| self.qualified(class))
                    .transpose()?;
                inner.pointer(&format!("{}::*", class.unwrap_or_default()))
            }
            dw::DW_TAG_subroutine_type => inner.followed_by(&self.parameter_list(die)?.text),
            dw::DW_TAG_array_type => spell_array(die, inner),
            dw::DW_TAG_string_type => Spelling::plain("string"),
            _ => inner,
        })
    }

    fn parameter_list(&mut self, function: Die) -> Result<Spelling> {
        if let Some(known) = self.functions.get(&function.address()) {
            return Ok(known.clone());
        }
        let Parameters { written, is_variadic, .. } = function.parameters()?;
        let spelled = written.into_iter().map(|parameter| Ok(self.spell(Some(parameter))?.text));
        let mut parameters: Vec<String> = spelled.collect::<Result<_>>()?;
        if is_variadic {
            parameters.push("...".to_owned());
        }
        let list = match &parameters[..] {
            [] if function.language() == Language::C => "(void)".to_owned(),
            [only] if only == "..." && function.language() == Language::C => "()".to_owned(),
            _ => format!("({})", names::bounded(parameters.join(", "))),
        };
        Ok(self.functions.entry(function.address()).or_insert(Spelling::plain(list)).clone())
    }
}

fn spell_array(array: Die, element: Spelling) -> Spelling {
    let bounds = subranges(array).map(|subrange| dimension(&subrange));
    let count = |extent| {
        if extent == Extent::Flexible { String::new() } else { Extent::count(extent).to_string() }
    };
    let counts: Vec<String> = bounds.map(count).collect();
    if array.language() == Language::Rust {
        Spelling::plain(
            counts.iter().rev().fold(element.text, |inner, count| format!("[{inner}; {count}]")),
        )
    } else if array.abbrev.has(Attr::Vector) {
        let element = element.text;
        Spelling::plain(format!(
            "{element} __attribute__((vector_size({} * sizeof({element}))))",
            counts.join(" * ")
        ))
    } else {
        element.followed_by(&counts.iter().flat_map(|count| ["[", count, "]"]).collect::<String>())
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
