//! Outlines a declaration from its text alone, where libclang is missing or could not parse its unit.
//! Such a type is unproven, so the outline serves only a user who names it.

use crate::patch::c::facts::*;
use crate::patch::c::project::key_of;
use crate::patch::study::{Cause, Obstacle, Wanted};
use crate::patch::text::{Access, FileId, Grammar, Node, Sources, Span, Tree};

/// `line` is the line on which the debug info has the type.
pub fn read(
    sources: &Sources,
    file: FileId,
    wanted: &Wanted,
    line: &Span,
) -> Option<Result<Record, Obstacle>> {
    let grammar = if wanted.is_cpp { Grammar::Cpp } else { Grammar::C };
    let tree = Tree::parse_bytes(file, grammar, &sources[file].text)?;
    let is_named_so = |node: &Node| {
        let typedefs = node.parent().into_iter().flat_map(|typedef| typedef.fields("declarator"));
        let mut names = node.field("name").into_iter().chain(typedefs).flat_map(Node::words);
        names.any(|name| name == wanted.name) || line.contains(&node.span().start)
    };
    let is_class = |node: &Node| {
        node.is_any(&["struct_specifier", "class_specifier"]) && node.field("body").is_some()
    };
    let classes = tree.root().descendants().filter(is_class).filter(is_named_so);
    let class = classes.min_by_key(|node| node.span().start.abs_diff(line.start))?;
    let file = key_of(sources, file);
    let site = Site { file, offset: class.span().start as u32 };
    let access = if class.is("class_specifier") { Access::Private } else { Access::Public };
    let mut reader = Reader { file, access, parts: Vec::new() };
    if let Err(node) = reader.items(class.field("body")?) {
        return Some(Err(Cause::Unparsed.at(node.place())));
    }
    let field =
        |(name, offset): (&str, u32)| Field::unknown(name.to_owned(), Site { file, offset });
    let key = Key::of(("text at", site));
    Some(Ok(Record {
        key,
        declared_key: key,
        name: wanted.name.clone(),
        site,
        is_cpp: wanted.is_cpp,
        is_plain: true,
        fields: reader.parts.iter().filter_map(Part::field).map(field).collect(),
        outline: Some(Outline { extent: reader.extent(class), parts: reader.parts }),
        ..Record::default()
    }))
}

struct Reader {
    file: Key,
    access: Access,
    parts: Vec<Part>,
}

impl Reader {
    fn extent(&self, node: Node) -> Extent {
        let Span { start, end } = node.span();
        Extent { start: Site { file: self.file, offset: start as u32 }, end: end as u32 }
    }

    /// The error is an item that could not be read.
    fn items<'a>(&mut self, list: Node<'a>) -> Result<(), Node<'a>> {
        for item in list.children().filter(|item| !["name", "condition"].contains(&item.role())) {
            match item.kind() {
                "preproc_if" | "preproc_ifdef" | "preproc_else" | "preproc_elif" => {
                    self.items(item)?
                }
                "preproc_def" | "preproc_function_def" | "preproc_call" => {}
                "access_specifier" => {
                    let labels = [Access::Public, Access::Protected, Access::Private];
                    let is_written = |access: &Access| access.label().starts_with(item.text());
                    self.access = labels.into_iter().find(is_written).ok_or(item)?;
                    self.parts.push(Part { extent: self.extent(item), role: Role::Label });
                }
                "function_definition" | "template_declaration" => self.add_other(item),
                _ if item.has_error() => return Err(item),
                "field_declaration" => self.declaration(item),
                _ => self.add_other(item),
            }
        }
        Ok(())
    }

    fn declaration(&mut self, item: Node) {
        let defined = item.field("type").filter(|ty| ty.field("body").is_some());
        let is_static = item.children().any(|child| child.text() == "static");
        let is_method =
            |name: &Node| name.parent().is_some_and(|parent| parent.is("function_declarator"));
        let names = item.fields("declarator").filter_map(|declarator| {
            declarator.descendants().find(|node| node.is("field_identifier"))
        });
        let names = names.filter(|name| !is_static && !is_method(name));
        let mut names: Vec<(&str, Node)> = names.map(|name| (name.text(), name)).collect();
        let is_anonymous = |ty: &Node| {
            !ty.is("enum_specifier")
                && ty.field("name").is_none()
                && item.field("declarator").is_none()
        };
        match defined {
            Some(ty) if is_anonymous(&ty) => names.push(("", ty)),
            _ if names.is_empty() => self.add_other(item),
            _ => defined.into_iter().for_each(|ty| self.add_other(ty)),
        }
        for (name, node) in names {
            let name_offset = node.span().start as u32;
            let role = Role::Field { name: name.to_owned(), name_offset, access: self.access };
            self.parts.push(Part { extent: self.extent(item), role });
        }
    }

    fn add_other(&mut self, item: Node) {
        let body = item.field("body").filter(|_| item.is("function_definition"));
        let head_end = body.map_or(item.span().end, |body| body.span().start);
        let is_declared = |node: &Node| {
            node.span().end <= head_end
                && node.kind().ends_with("identifier")
                && ["name", "declarator"].contains(&node.role())
        };
        let is_outside_parameters = |node: &Node| node.enclosing(&["parameter_list"]).is_none();
        let names = item.descendants().filter(is_declared).filter(is_outside_parameters);
        let provides = names.map(|name| name.text().to_owned()).collect();
        let role = Role::Other { provides, head_end: head_end as u32 };
        self.parts.push(Part { extent: self.extent(item), role });
    }
}
