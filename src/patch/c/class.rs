//! A struct, class or union as its source declares it.

use std::cell::OnceCell;

use super::declarator::{CLASS_KINDS, Declared, last_name};
use super::parse::Project;
use super::ty::Ty;
use crate::patch::text::{Access, Grammar, Node};

pub struct Class<'a> {
    pub node: Node<'a>,
    pub body: Node<'a>,
    /// Empty if it has no tag.
    pub name: &'a str,
    pub bases: Vec<Node<'a>>,
    pub fields: Vec<Field<'a>>,
    pub unnamed_bit_field: Option<Node<'a>>,
    /// Braces give its members their values, and call no constructor.
    pub is_aggregate: bool,
    /// These two leave out the defaulted and the deleted.
    pub has_constructor: bool,
    pub has_destructor: bool,
}

pub struct Field<'a> {
    /// Empty for an anonymous struct or union, whose declarator is its type.
    pub name: &'a str,
    pub declared: Declared<'a>,
    pub access: Access,
    pub is_conditional: bool,
    pub ty: OnceCell<Ty<'a>>,
}

impl<'a> Class<'a> {
    pub fn read(project: &Project, node: Node<'a>) -> Option<Self> {
        let body = node.field("body")?;
        let base_clause = node.child("base_class_clause").into_iter().flat_map(Node::children);
        let mut class = Self {
            node,
            body,
            name: node.field("name").map_or("", last_name),
            bases: base_clause.filter(|part| !part.is("access_specifier")).collect(),
            fields: Vec::new(),
            unnamed_bit_field: None,
            is_aggregate: true,
            has_constructor: false,
            has_destructor: false,
        };
        let mut access = if node.is("class_specifier") { Access::Private } else { Access::Public };
        for item in body.children() {
            match (item.kind(), item.text()) {
                ("access_specifier", "public") => access = Access::Public,
                ("access_specifier", "protected") => access = Access::Protected,
                ("access_specifier", _) => access = Access::Private,
                ("template_declaration", _) => {
                    item.children().for_each(|inner| class.note_function(inner))
                }
                ("field_declaration", _) => class.add_fields(project, item, access),
                _ => {}
            }
            class.note_function(item);
        }
        class.is_aggregate &= class.fields.iter().all(|field| field.access == Access::Public);
        Some(class)
    }

    pub fn is_union(&self) -> bool {
        self.node.is("union_specifier")
    }

    pub fn is_cpp(&self) -> bool {
        self.node.tree.grammar == Grammar::Cpp
    }

    fn note_function(&mut self, item: Node<'a>) {
        let is_special = |function: Declared| {
            last_name(function.name()).trim_start_matches(['~', ' ']) == self.name
        };
        let is_defaulted = item
            .parts()
            .any(|part| part.is_any(&["default_method_clause", "delete_method_clause"]));
        for function in Declared::all_in(item).filter(|declared| declared.as_function().is_some()) {
            let has_code = is_special(function) && !is_defaulted;
            let is_constructor = has_code && !function.name().is("destructor_name");
            self.has_constructor |= is_constructor;
            self.has_destructor |= has_code && !is_constructor;
            self.is_aggregate &= !is_constructor && !function.has_specifier("virtual");
        }
    }

    fn add_fields(&mut self, project: &Project, statement: Node<'a>, access: Access) {
        let (open, place) = (self.body.place(), statement.place());
        let is_conditional = place.file == open.file
            && project.conditional_at(open.file, open.offset, place.offset).is_some();
        let field =
            |name, declared| Field { name, declared, access, is_conditional, ty: OnceCell::new() };
        let is_anonymous = |ty: &Node| ty.is_any(&CLASS_KINDS) && ty.field("name").is_none();
        if statement.field("declarator").is_none()
            && let Some(declarator) = statement.field("type").filter(is_anonymous)
        {
            self.fields.push(field("", Declared { statement, declarator }));
        }
        for declared in Declared::all_in(statement) {
            if declared.name().is_missing() {
                self.unnamed_bit_field = Some(statement);
            } else if declared.as_function().is_none() && !declared.has_specifier("static") {
                self.fields.push(field(declared.name().text(), declared));
            }
        }
    }
}
