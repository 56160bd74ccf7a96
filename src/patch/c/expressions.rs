//! The types of expressions, where declarations alone decide them.

use super::declarator::{
    Declared, FUNCTION_KINDS, arguments, as_cast, callee, last_name, layers, operator, path,
    scopes, without_casts, without_parentheses,
};
use super::index::{Index, Space};
use super::parse::OFFSET_OF;
use super::resolve::{MOST_DEPTH, agreed};
use super::ty::{ClassId, Ty};
use crate::patch::text::{Grammar, Node};

const NUMBER: Ty<'static> = Ty::Scalar("number");

impl<'a> Index<'a> {
    pub fn type_of(&self, expression: Node<'a>) -> Ty<'a> {
        self.type_at(expression, 0)
    }

    pub fn type_at(&self, expression: Node<'a>, depth: usize) -> Ty<'a> {
        let node = without_parentheses(expression);
        if depth > MOST_DEPTH {
            return Ty::Unknown;
        }
        if let Some((target, _)) = as_cast(node) {
            return self.resolve(target, depth + 1);
        }
        let of =
            |role| node.field(role).map_or(Ty::Unknown, |inner| self.type_at(inner, depth + 1));
        match node.kind() {
            "identifier" | "qualified_identifier" => self.variable_type(node, depth),
            "this" => self.enclosing_class(node).pointer(),
            "number_literal" | "char_literal" | "true" | "false" | "sizeof_expression"
            | "alignof_expression" | "unary_expression" => NUMBER,
            "null" => Ty::Void.pointer(),
            "string_literal" | "concatenated_string" => Ty::Array(Box::new(Ty::Scalar("char"))),
            "compound_literal_expression" => {
                node.field("type").map_or(Ty::Unknown, |ty| self.resolve(ty, depth + 1))
            }
            "new_expression" => match self.resolve(node, depth + 1) {
                Ty::Array(element) => Ty::Pointer(element),
                object => object.pointer(),
            },
            "pointer_expression" if operator(node) == "&" => of("argument").pointer(),
            "pointer_expression" | "subscript_expression" => of("argument").target(),
            "update_expression" => of("argument"),
            "assignment_expression" => of("left"),
            "comma_expression" => of("right"),
            "conditional_expression" => of("consequence"),
            "field_expression" => {
                let types = self
                    .members_at(node, depth)
                    .into_iter()
                    .filter_map(|path| path.last().copied());
                agreed(
                    types.map(|(class, field)| self.field_type(class, field, depth + 1)).collect(),
                )
            }
            "binary_expression" => match (of("left"), operator(node)) {
                (left, "-") if left.is_address() && of("right").is_address() => NUMBER,
                (left, "+" | "-") if left.is_address() => left.target().pointer(),
                (_, "+") if of("right").is_address() => of("right").target().pointer(),
                (Ty::Scalar(_), _) => NUMBER,
                _ if node.tree.grammar == Grammar::C && !matches!(operator(node), "+" | "-") => {
                    NUMBER
                }
                _ => Ty::Unknown,
            },
            "call_expression" => self.result_type(node, depth),
            _ => Ty::Unknown,
        }
    }

    /// The type of the object before a `.`, or of what the pointer before a `->` points to.
    pub fn object_type(&self, access: Node<'a>, depth: usize) -> Ty<'a> {
        let object =
            access.field("argument").map_or(Ty::Unknown, |inner| self.type_at(inner, depth + 1));
        if operator(access) == "->" { object.target() } else { object }
    }

    /// The path to each member that `a.b`, `a->b` or a bare name in a method may be.
    pub fn members_at(&self, node: Node<'a>, depth: usize) -> Vec<Vec<(ClassId, usize)>> {
        let (owner, name) = match node.kind() {
            "field_expression" => (self.object_type(node, depth), node.field_text("field")),
            "identifier" if node.tree.grammar == Grammar::Cpp && self.local(node).is_none() => {
                (self.enclosing_class(node), node.text())
            }
            _ => return Vec::new(),
        };
        owner.classes().iter().filter_map(|&class| self.find_member(class, name)).collect()
    }

    pub fn local(&self, name: Node<'a>) -> Option<Declared<'a>> {
        self.locals(&[Space::Value], name.text(), name).pop()
    }

    /// A local variable's initial value in its place, and any other expression as it is. Casts are dropped.
    pub fn value_behind(&self, expression: Node<'a>) -> Node<'a> {
        let bare = without_casts(expression);
        let local = if bare.is("identifier") { self.local(bare) } else { None };
        local.and_then(|declared| declared.value()).map_or(bare, without_casts)
    }

    /// Where `value` is put in a local variable: each later mention of that variable.
    pub fn later_uses(&self, value: Node<'a>) -> Vec<Node<'a>> {
        let name = value.parent().and_then(|parent| match parent.kind() {
            "init_declarator" => layers(parent).last(),
            "assignment_expression" if value.role() == "right" => parent.field("left"),
            _ => None,
        });
        let (Some(name), Some(block)) =
            (name.filter(|name| name.is("identifier")), value.enclosing(&FUNCTION_KINDS))
        else {
            return Vec::new();
        };
        let statement = |name: Node<'a>| self.local(name).map(|variable| variable.statement);
        let is_use = |node: &Node<'a>| {
            value.precedes(*node)
                && node.is("identifier")
                && node.text() == name.text()
                && statement(*node) == statement(name)
        };
        block.descendants().filter(is_use).collect()
    }

    /// What an argument or operand points to, seen through casts and through a local `void *`.
    pub fn pointee(&self, pointer: Node<'a>) -> Ty<'a> {
        let ty = self.type_of(without_casts(pointer));
        let ty =
            if ty.target() == Ty::Void { self.type_of(self.value_behind(pointer)) } else { ty };
        if ty.is_address() { ty.target() } else { Ty::Unknown }
    }

    pub fn variable_type(&self, name: Node<'a>, depth: usize) -> Ty<'a> {
        if let Some(&(class, field)) =
            self.members_at(name, depth).first().and_then(|path| path.last())
        {
            return self.field_type(class, field, depth + 1);
        }
        let found = self.look_up(&[Space::Value], &path(name), name);
        if found.is_empty() && self.is_enumerator(last_name(name)) {
            return NUMBER;
        }
        agreed(found.into_iter().map(|declared| self.declared_type(declared, depth + 1)).collect())
    }

    /// The declarations of the functions that a call may reach.
    pub fn callees(&self, call: Node<'a>, depth: usize) -> Vec<Declared<'a>> {
        let Some(function) = call.field("function").map(without_parentheses) else {
            return Vec::new();
        };
        let mut found = if function.is("field_expression") {
            let object = self.object_type(function, depth);
            let owners: Vec<ClassId> =
                object.classes().iter().flat_map(|&class| self.lineage(class)).collect();
            let is_owned = |method: &&Declared<'a>| {
                let scope = scopes(method.statement).pop();
                owners.iter().any(|&owner| scope == Some(self[owner].name))
            };
            self.globals(Space::Value, callee(call)).iter().filter(is_owned).copied().collect()
        } else {
            self.look_up(&[Space::Value], &path(function), function)
        };
        found.retain(|declared| declared.as_function().is_some());
        found
    }

    fn result_type(&self, call: Node<'a>, depth: usize) -> Ty<'a> {
        let Some(function) = call.field("function").map(without_parentheses) else {
            return Ty::Unknown;
        };
        let result = |ty: Ty<'a>| match ty {
            Ty::Function(result) => *result,
            Ty::Pointer(target) => {
                if let Ty::Function(result) = *target {
                    *result
                } else {
                    Ty::Unknown
                }
            }
            _ => Ty::Unknown,
        };
        // In `(T)(x)` and `T(x)`, what looks like a function is a type.
        if let made @ (Ty::Class(_) | Ty::OneOf(_) | Ty::Scalar(_) | Ty::Pointer(_)) =
            self.resolve(function, depth + 1)
        {
            return made;
        }
        let callees = self.callees(call, depth + 1);
        if !callees.is_empty() {
            return agreed(
                callees
                    .into_iter()
                    .map(|declared| result(self.declared_type(declared, depth + 1)))
                    .collect(),
            );
        }
        match (callee(call), function.is("field_expression")) {
            (OFFSET_OF | "strlen", false) => NUMBER,
            ("malloc" | "calloc" | "realloc", false) => Ty::Void.pointer(),
            ("move" | "forward", false) => {
                arguments(call).first().map_or(Ty::Unknown, |&moved| self.type_at(moved, depth + 1))
            }
            ("front" | "back" | "at" | "value", true) => self.object_type(function, depth).target(),
            ("data" | "get" | "c_str", true) => match self.object_type(function, depth) {
                Ty::Library("string" | "string_view", _) => Ty::Scalar("char").pointer(),
                object => object.target().pointer(),
            },
            _ => result(self.type_at(function, depth + 1)),
        }
    }

    /// The type that the place where `value` stands asks for.
    pub fn expected_type(&self, value: Node<'a>) -> Ty<'a> {
        let Some(parent) = value.parent() else { return Ty::Unknown };
        let declared = |statement: Node<'a>| {
            let is_broken = statement.parts().any(|part| part.is("ERROR") || part.is_missing());
            let owner =
                Declared::all_in(statement).find(|declared| declared.value() == Some(value));
            match owner {
                Some(owner)
                    if !is_broken && !owner.declarator.parts().any(|part| part.is("ERROR")) =>
                {
                    if statement.field_text("type") == "auto" {
                        Ty::Unknown
                    } else {
                        self.declared_type(owner, 0)
                    }
                }
                _ => Ty::Unknown,
            }
        };
        match parent.kind() {
            "init_declarator" => parent.parent().map_or(Ty::Unknown, declared),
            "declaration" | "field_declaration" | "optional_parameter_declaration" => {
                declared(parent)
            }
            "compound_literal_expression" if parent.field("type").is_some_and(Node::is_missing) => {
                self.expected_type(parent)
            }
            "compound_literal_expression" => self.type_of(parent),
            "new_expression" => self.resolve(parent, 0),
            "assignment_expression" if value.role() == "right" && operator(parent) == "=" => {
                self.type_of(parent)
            }
            "field_initializer" => self.initialised_type(parent),
            "return_statement" => self.returned_type(parent),
            "argument_list" => {
                parent.parent().map_or(Ty::Unknown, |call| self.parameter_type(call, value))
            }
            _ => Ty::Unknown,
        }
    }

    fn initialised_type(&self, initialiser: Node<'a>) -> Ty<'a> {
        let (Some(name), Ty::Class(class)) =
            (initialiser.children().next(), self.enclosing_class(initialiser))
        else {
            return Ty::Unknown;
        };
        match self.member_path(class, name.text()).and_then(|path| path.last().copied()) {
            Some((owner, field)) => self.field_type(owner, field, 0),
            None => {
                let is_it = |&base: &Node<'a>| last_name(base) == last_name(name);
                self[class]
                    .bases
                    .iter()
                    .copied()
                    .find(is_it)
                    .map_or(Ty::Unknown, |base| self.resolve(base, 0))
            }
        }
    }

    fn returned_type(&self, statement: Node<'a>) -> Ty<'a> {
        let Some(function) = statement.enclosing(&FUNCTION_KINDS) else { return Ty::Unknown };
        let Some(declared) = Declared::all_in(function).next() else { return Ty::Unknown };
        match self.declared_type(declared, 0) {
            Ty::Function(result) => *result,
            _ => self.trailing_result(declared.declarator, 0),
        }
    }

    fn parameter_type(&self, call: Node<'a>, argument: Node<'a>) -> Ty<'a> {
        let Some(function) = call.field("function") else { return Ty::Unknown };
        let position = arguments(call).iter().position(|&other| other == argument).unwrap_or(0);
        if function.is("field_expression") && matches!(callee(call), "push_back" | "push_front") {
            return self.object_type(function, 0).element();
        }
        let of_callee = |callee: Declared<'a>| {
            let parameter = callee.as_function()?.field("parameters")?.children().nth(position)?;
            let unnamed = || Some(self.resolve(parameter.field("type")?, 0));
            Declared::all_in(parameter)
                .next()
                .map(|declared| self.declared_type(declared, 0))
                .or_else(unnamed)
        };
        let mut types: Vec<Ty> = self.callees(call, 0).into_iter().filter_map(of_callee).collect();
        types.dedup();
        if types.len() == 1 { types.remove(0) } else { Ty::Unknown }
    }
}
