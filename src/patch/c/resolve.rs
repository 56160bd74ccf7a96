//! The types that declarations give.

use super::declarator::{self, CLASS_KINDS, Declared, layers, path, template_arguments};
use super::index::{Index, Space};
use super::parse::UNKNOWN_TYPE;
use super::ty::{ClassId, Ty};
use crate::patch::text::{Grammar, Node};

/// Typedefs, `auto` and subexpressions are followed this deep.
pub const MOST_DEPTH: usize = 24;

impl<'a> Index<'a> {
    /// The type of a specifier, or of a whole type as a cast writes it.
    pub fn resolve(&self, node: Node<'a>, depth: usize) -> Ty<'a> {
        if depth > MOST_DEPTH || node.is_missing() {
            return Ty::Unknown;
        }
        let of_field =
            |role| node.field(role).map_or(Ty::Unknown, |inner| self.resolve(inner, depth + 1));
        match node.kind() {
            "type_descriptor" | "new_expression" => {
                wrap(of_field("type"), node.field("declarator"))
            }
            "primitive_type" if node.text() == "void" => Ty::Void,
            "primitive_type" | "sized_type_specifier" => Ty::Scalar(node.text()),
            "enum_specifier" => Ty::Scalar("enum"),
            kind if CLASS_KINDS.contains(&kind) => {
                match (self.class_of(node), node.field("name")) {
                    (Some(class), _) => Ty::Class(class),
                    (None, Some(name)) => self.named(&[Space::Tag], name, depth),
                    (None, None) => Ty::Unknown,
                }
            }
            "decltype" => {
                node.children().next().map_or(Ty::Unknown, |inner| self.type_at(inner, depth + 1))
            }
            "macro_type_specifier" if node.field_text("name") == "typeof" => {
                let name = node.field("type").and_then(|inner| inner.field("type"));
                let variable = name.map_or(Ty::Unknown, |name| self.variable_type(name, depth + 1));
                if variable == Ty::Unknown { of_field("type") } else { variable }
            }
            _ if node.text() == UNKNOWN_TYPE => Ty::Unknown,
            "type_identifier"
            | "identifier"
            | "qualified_identifier"
            | "template_type"
            | "template_function" => {
                let is_cpp = node.tree.grammar == Grammar::Cpp;
                self.named(
                    if is_cpp { &[Space::Typedef, Space::Tag] } else { &[Space::Typedef] },
                    node,
                    depth,
                )
            }
            _ => Ty::Unknown,
        }
    }

    fn named(&self, spaces: &[Space], name: Node<'a>, depth: usize) -> Ty<'a> {
        let parts = path(name);
        let found = self.look_up(spaces, &parts, name);
        let is_standard = parts.len() > 1 && parts[0] == "std";
        if found.is_empty() && parts.len() > 1 && !is_standard {
            return Ty::Unknown;
        }
        if found.is_empty() || is_standard {
            let arguments =
                template_arguments(name).into_iter().map(|inner| self.resolve(inner, depth + 1));
            return Ty::Library(declarator::last_name(name), arguments.collect());
        }
        let meaning = |declared: &Declared<'a>| match declared.statement.kind() {
            "type_definition" => self.declared_type(*declared, depth + 1),
            "alias_declaration" => declared
                .statement
                .field("type")
                .map_or(Ty::Unknown, |ty| self.resolve(ty, depth + 1)),
            _ => self.resolve(declared.statement, depth + 1),
        };
        let ty = agreed(found.iter().map(meaning).collect());
        // A name whose declaration is out of sight may as well be some library's.
        let is_seen = found.iter().any(|declared| self.is_visible(declared.statement, name));
        if is_seen || ty.classes().is_empty() { ty } else { Ty::OneOf(ty.classes().to_vec()) }
    }

    pub fn declared_type(&self, declared: Declared<'a>, depth: usize) -> Ty<'a> {
        let Declared { statement, declarator } = declared;
        let Some(specifier) = statement.field("type") else { return Ty::Unknown };
        if depth > MOST_DEPTH || declared.name().is("structured_binding_declarator") {
            return Ty::Unknown;
        }
        if !specifier.is("placeholder_type_specifier") {
            return wrap(self.resolve(specifier, depth + 1), Some(declarator));
        }
        if let Some(function) = declared.as_function() {
            return Ty::Function(Box::new(self.trailing_result(function, depth)));
        }
        self.deduced(declared, depth)
    }

    /// What `auto` stands for.
    pub fn deduced(&self, declared: Declared<'a>, depth: usize) -> Ty<'a> {
        match (declared.statement.field("right"), declared.value()) {
            (Some(range), _) => self.type_at(range, depth + 1).element(),
            (None, Some(value)) => self.type_at(value, depth + 1),
            (None, None) => Ty::Unknown,
        }
    }

    /// The type after a function declarator's `->`.
    pub fn trailing_result(&self, function: Node<'a>, depth: usize) -> Ty<'a> {
        let result =
            function.child("trailing_return_type").and_then(|arrow| arrow.children().next());
        result.map_or(Ty::Unknown, |ty| self.resolve(ty, depth + 1))
    }

    pub fn field_type(&self, class: ClassId, field: usize, depth: usize) -> Ty<'a> {
        let field = &self[class].fields[field];
        if let Some(ty) = field.ty.get() {
            return ty.clone();
        }
        let ty = self.declared_type(field.declared, depth / 2 + 1);
        field.ty.get_or_init(|| ty).clone()
    }

    pub fn base_types(&self, class: ClassId) -> Vec<Ty<'a>> {
        self[class].bases.iter().map(|&base| self.resolve(base, MOST_DEPTH / 2)).collect()
    }

    /// The class and all that it derives from.
    pub fn lineage(&self, class: ClassId) -> Vec<ClassId> {
        self.closure(class, |class| self.base_types(class).iter().flat_map(Ty::held).collect())
    }

    /// The class and all whose bytes lie inside its own.
    pub fn contents(&self, class: ClassId) -> Vec<ClassId> {
        self.closure(class, |class| {
            let fields = (0..self[class].fields.len())
                .filter(|&field| !self[class].fields[field].declared.is_reference());
            let types =
                fields.map(|field| self.field_type(class, field, 0)).chain(self.base_types(class));
            types.flat_map(|ty| ty.held()).collect()
        })
    }

    pub fn closure(&self, class: ClassId, next: impl Fn(ClassId) -> Vec<ClassId>) -> Vec<ClassId> {
        let (mut found, mut done) = (vec![class], 0);
        while let Some(&class) = found.get(done) {
            for other in next(class) {
                if !found.contains(&other) {
                    found.push(other);
                }
            }
            done += 1;
        }
        found
    }

    /// The way to a member of the class itself: each anonymous member around it, and then the member.
    pub fn member_path(&self, class: ClassId, name: &str) -> Option<Vec<(ClassId, usize)>> {
        self[class].fields.iter().enumerate().find_map(|(index, field)| {
            let mut path = vec![(class, index)];
            if field.name.is_empty() {
                path.extend(self.member_path(self.class_of(field.declared.declarator)?, name)?);
            } else if field.name != name {
                return None;
            }
            Some(path)
        })
    }

    /// As `member_path`, for a member that may be inherited.
    pub fn find_member(&self, class: ClassId, name: &str) -> Option<Vec<(ClassId, usize)>> {
        let inherited =
            || self.lineage(class).into_iter().find_map(|base| self.member_path(base, name));
        self.member_path(class, name).or_else(inherited)
    }

    /// The class in whose body, or in one of whose methods, `node` stands.
    pub fn enclosing_class(&self, node: Node<'a>) -> Ty<'a> {
        for outer in node.ancestors() {
            if let Some(class) = self.class_of(outer) {
                return Ty::Class(class);
            }
            let mut name = Declared::all_in(outer)
                .next()
                .map(|function| path(function.name()))
                .unwrap_or_default();
            if outer.is("function_definition") && name.pop().is_some() && !name.is_empty() {
                let found = self.look_up(&[Space::Tag], &name, outer);
                return agreed(found.iter().map(|tag| self.resolve(tag.statement, 0)).collect());
            }
        }
        Ty::Unknown
    }
}

fn wrap<'a>(base: Ty<'a>, declarator: Option<Node>) -> Ty<'a> {
    declarator.into_iter().flat_map(layers).fold(base, |inner, layer| {
        match layer.kind().trim_start_matches("abstract_") {
            "pointer_declarator" => inner.pointer(),
            "array_declarator" | "new_declarator" => Ty::Array(Box::new(inner)),
            "function_declarator" => Ty::Function(Box::new(inner)),
            _ => inner,
        }
    })
}

/// One type for a name that has several declarations, as under `#if` and `#else`.
pub fn agreed(mut types: Vec<Ty<'_>>) -> Ty<'_> {
    types.dedup();
    if types.len() > 1 && types.iter().all(Ty::is_address) {
        let target = agreed(types.iter().map(Ty::target).collect());
        return if matches!(types[0], Ty::Array(_)) {
            Ty::Array(Box::new(target))
        } else {
            target.pointer()
        };
    }
    let mut classes: Vec<ClassId> = types.iter().flat_map(Ty::classes).copied().collect();
    classes.sort_unstable();
    classes.dedup();
    let is_number = |ty: &Ty| matches!(ty, Ty::Scalar(_));
    match &types[..] {
        [only] => only.clone(),
        _ if !classes.is_empty() => Ty::OneOf(classes),
        [first, ..] if types.iter().all(Ty::is_byte) => first.clone(),
        [_, ..] if types.iter().any(is_number) => Ty::Scalar("number"),
        _ => Ty::Unknown,
    }
}
