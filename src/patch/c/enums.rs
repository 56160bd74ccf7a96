//! Whether the enum of a member can be given a narrower type without any value changing.

use foldhash::HashSet;

use super::declarator::{
    Declared, as_cast, callee, last_name, operator, path, without_parentheses,
};
use super::findings::Findings;
use super::index::{Index, Space};
use super::initialisers::is_cpp;
use super::ty::ClassId;
use crate::patch::study::{NarrowType, Narrowing};
use crate::patch::text::{Edit, Node};

/// An enum's definition, and the names through which code comes by its values.
struct Enum<'a> {
    specifier: Node<'a>,
    name: &'a str,
    /// Its enumerators, and the variables, members and functions that are declared with it.
    values: HashSet<&'a str>,
}

impl<'a> Findings<'a> {
    pub fn read_enums(&mut self) {
        let index = self.index;
        for (&class, target) in &mut self.targets {
            for (member, built) in target.wanted.members.iter().enumerate() {
                let declared = index[class].fields[target.study.in_source[member]].declared;
                let narrowing = |to: NarrowType| {
                    Some(Narrowing {
                        member,
                        bytes: to.bytes,
                        edit: index.narrowing(class, declared, to)?,
                    })
                };
                target.study.narrowings.extend(built.narrow_type.and_then(narrowing));
            }
        }
    }
}

impl<'a> Index<'a> {
    fn narrowing(&self, owner: ClassId, member: Declared<'a>, to: NarrowType) -> Option<Edit> {
        let found = self.enum_of(member.statement.field("type")?)?;
        let (specifier, body) = (found.specifier, found.specifier.field("body")?);
        let keyword = specifier.first_origin();
        let is_elsewhere = |class: ClassId| {
            class != owner
                && self[class].fields.iter().any(|field| found.declares(field.declared.statement))
        };
        let is_editable = keyword.is_written
            && body.first_origin().is_written
            && self.project.sources[keyword.file].is_editable;
        if !is_editable || specifier.field("base").is_some() || self.ids().any(is_elsewhere) {
            return None;
        }
        if self.nodes().any(|node| self.is_visible(specifier, node) && found.shows_its_width(node))
        {
            return None;
        }
        if !is_cpp(specifier) {
            return Some(Edit::insert(keyword.file, keyword.span.end, " __attribute__((packed))"));
        }
        let sign = if to.is_signed { "signed" } else { "unsigned" };
        let ty = if to.bytes == 1 { "char" } else { "short" };
        Some(Edit::insert(
            keyword.file,
            body.token_before()?.last_origin().span.end,
            format!(" : {sign} {ty}"),
        ))
    }

    fn enum_of(&self, written: Node<'a>) -> Option<Enum<'a>> {
        let name =
            written.field("name").filter(|_| written.is("enum_specifier")).unwrap_or(written);
        let definition = |declared: &Declared<'a>| {
            let specifier = declared.statement.field("type").unwrap_or(declared.statement);
            (specifier.is("enum_specifier") && specifier.field("body").is_some())
                .then_some(specifier)
        };
        let found = self.look_up(&[Space::Typedef, Space::Tag], &path(name), name);
        let mut definitions: Vec<Node> = found.iter().map(definition).collect::<Option<_>>()?;
        definitions.dedup();
        let [specifier] = definitions[..] else { return None };
        // With two names, a use of the other would go unseen.
        let typedef = specifier.parent().filter(|parent| parent.is("type_definition"));
        let names = typedef
            .into_iter()
            .flat_map(Declared::all_in)
            .map(Declared::name)
            .chain(specifier.field("name"));
        if names.map(last_name).any(|other| other != last_name(name)) {
            return None;
        }
        let mut found = Enum { specifier, name: last_name(name), values: HashSet::default() };
        let enumerators =
            specifier.field("body")?.children().map(|enumerator| enumerator.field_text("name"));
        let declared = self.nodes().filter(|&node| found.declares(node)).flat_map(Declared::all_in);
        found.values =
            enumerators.chain(declared.map(|declared| last_name(declared.name()))).collect();
        Some(found)
    }
}

impl<'a> Enum<'a> {
    fn is_named_by(&self, ty: Node) -> bool {
        ty == self.specifier
            || last_name(ty.field("name").filter(|_| ty.is("enum_specifier")).unwrap_or(ty))
                == self.name
    }

    fn declares(&self, statement: Node) -> bool {
        statement.field("type").is_some_and(|ty| self.is_named_by(ty))
    }

    fn is_value(&self, expression: Node<'a>) -> bool {
        let node = without_parentheses(expression);
        match node.kind() {
            "conditional_expression" => node.children().skip(1).all(|branch| self.is_value(branch)),
            "call_expression" => self.values.contains(callee(node)),
            "subscript_expression" => {
                node.field("argument").is_some_and(|array| self.is_value(array))
            }
            _ => self.values.contains(last_name(node.field("field").unwrap_or(node))),
        }
    }

    /// Whether the code may store a value that is no enumerator's, or may see the enum's size.
    fn shows_its_width(&self, node: Node<'a>) -> bool {
        let has_value = |role| node.field(role).is_some_and(|part| self.is_value(part));
        let is_scoped = self.specifier.parts().any(|part| part.is_any(&["class", "struct"]));
        match (node.kind(), operator(node)) {
            _ if as_cast(node).is_some_and(|(target, _)| self.declares(target)) => true,
            ("call_expression", _) => callee(node) == self.name,
            ("sizeof_expression", _) => {
                node.words().any(|word| word == self.name || self.values.contains(word))
            }
            ("pointer_expression", "&") => has_value("argument"),
            // A stream would print it as a character.
            ("binary_expression", "<<") => is_cpp(node) && !is_scoped && has_value("right"),
            ("assignment_expression", _) => {
                !is_cpp(node) && has_value("left") && !has_value("right")
            }
            ("enum_specifier", _) => {
                node != self.specifier
                    && self.is_named_by(node)
                    && node.next_part().is_some_and(|next| next.is(";"))
            }
            ("type_definition" | "alias_declaration", _) => {
                !node.contains(self.specifier)
                    && node.words().any(|word| word == self.name)
                    && node.field("type").is_some_and(|ty| ty.field("body").is_none())
            }
            _ => false,
        }
    }
}
