//! Declarations of types, functions and variables, and the types that they spell.

use std::mem::take;
use std::rc::Rc;

use super::{Checker, Entity};
use crate::patch::go::declaration::{declarations, names};
use crate::patch::go::facts::Exposure;
use crate::patch::go::types::{Field, Method, Origin, Signature, Ty};
use crate::patch::text::Node;

/// The specs of a `type`, `var` or `const` declaration.
pub fn specs(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.child("var_spec_list").unwrap_or(declaration).children()
}

fn declared_names(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.fields("name").filter(|name| name.kind().ends_with("identifier"))
}

impl<'a> Checker<'a> {
    pub fn check_all(&mut self) {
        let files = self.packages.all.iter().flat_map(|package| &package.files);
        let mut items = Vec::new();
        for item in files.flat_map(|tree| tree.root().children()) {
            if item.has_error() {
                self.give_up(item);
            }
            match item.kind() {
                "type_declaration" | "var_declaration" | "const_declaration" => {
                    items.extend(specs(item))
                }
                "function_declaration" | "method_declaration" => items.push(item),
                _ => {}
            }
        }
        items.iter().for_each(|&item| self.register(item));
        let of_kinds =
            |kinds: &'static [&str]| items.iter().copied().filter(|item| item.is_any(kinds));
        of_kinds(&["type_spec"]).for_each(|spec| self.define_type(spec));
        of_kinds(&["method_declaration"]).for_each(|method| self.attach_method(method));
        for length in self.waiting_lengths.take().unwrap_or_default() {
            self.value(length);
        }
        for item in of_kinds(&["type_alias", "var_spec", "const_spec", "function_declaration"]) {
            self.declared_by(item, 0);
        }
        for function in of_kinds(&["function_declaration", "method_declaration"]) {
            self.function(function, true);
        }
    }

    fn register(&mut self, item: Node<'a>) {
        if item.is("type_spec") {
            let id = self.types.declare(item);
            self.checked.insert(item.key(), vec![Entity::Type(Ty::Named(id))]);
        }
        if !item.is("method_declaration") {
            let globals = &mut self.globals[self.packages.id_of(item)];
            for (position, name) in declared_names(item).enumerate() {
                if !matches!(name.text(), "_" | "init") {
                    globals.entry(name.text()).or_default().push((item, position));
                }
            }
        }
    }

    /// What one name of a package-level declaration stands for. Each declaration is checked once.
    pub(super) fn declared_by(&mut self, item: Node<'a>, position: usize) -> Entity<'a> {
        if !self.checked.contains_key(&item.key()) {
            self.checked.insert(item.key(), Vec::new());
            let outer = (take(&mut self.scopes), take(&mut self.results));
            let entities = match item.kind() {
                "function_declaration" => vec![Entity::of_type(self.function(item, false))],
                "type_alias" => vec![Entity::Type(self.type_after_name(item))],
                _ => self.variables(item).into_iter().map(Entity::of_type).collect(),
            };
            (self.scopes, self.results) = outer;
            self.checked.insert(item.key(), entities);
        }
        match self.checked[&item.key()].get(position) {
            Some(entity) => entity.clone(),
            None => self.give_up(item),
        }
    }

    /// A declaration inside a function.
    pub(super) fn declare_locally(&mut self, spec: Node<'a>) {
        let entities = match spec.kind() {
            "type_spec" => {
                let id = self.types.declare(spec);
                self.bind(spec.field_text("name"), Entity::Type(Ty::Named(id)));
                return self.define_type(spec);
            }
            "type_alias" => vec![Entity::Type(self.type_after_name(spec))],
            _ => self.variables(spec).into_iter().map(Entity::of_type).collect(),
        };
        for (name, entity) in declared_names(spec).zip(entities) {
            self.bind(name.text(), entity);
        }
    }

    /// The type of each name of a `var_spec` or a `const_spec`.
    fn variables(&mut self, spec: Node<'a>) -> Vec<Ty<'a>> {
        let count = declared_names(spec).count();
        let declared = spec.field("type").map(|ty| self.ty(ty));
        match (declared, spec.field("value")) {
            (Some(ty), values) => {
                let targets = vec![ty; count];
                values.into_iter().for_each(|values| self.assign_all(values, &targets));
                targets
            }
            (None, Some(values)) => self.spread(values, count),
            // It repeats an earlier constant. A method that is selected from it counts as lost.
            (None, None) => vec![Ty::UNTYPED; count],
        }
    }

    fn define_type(&mut self, spec: Node<'a>) {
        let ty = self.type_after_name(spec);
        if let Some(id) = self.types.declared_at(spec) {
            self.types.all[id].defined_as = Some(ty);
        }
    }

    fn type_after_name(&mut self, spec: Node<'a>) -> Ty<'a> {
        self.in_scope(|checker| {
            checker.bind_type_parameters(spec);
            checker.type_of(spec, "type")
        })
    }

    fn attach_method(&mut self, method: Node<'a>) {
        let Some(receiver) = receiver_type(method) else { return };
        let (ty, name) = (self.function(method, false), method.field_text("name"));
        let takes_pointer = receiver.descendants().any(|part| part.is("pointer_type"));
        let globals = &self.globals[self.packages.id_of(method)];
        let owners = receiver.words().next().and_then(|owner| globals.get(owner)).cloned();
        for (declaration, position) in owners.unwrap_or_default() {
            match self.declared_by(declaration, position).into_value().ty.first_definition() {
                Some(id) => {
                    self.types.all[id].methods.push(Method { name, ty: ty.clone(), takes_pointer })
                }
                None => _ = self.lose(&ty, method),
            }
        }
    }

    /// The type of a function's declaration, literal or type, without its receiver.
    pub(super) fn function(&mut self, node: Node<'a>, checks_body: bool) -> Ty<'a> {
        self.in_scope(|checker| {
            checker.bind_type_parameters(node);
            // Names are bound after all the types are read, since a parameter may hide a package.
            let [receiver, parameters, results] = ["receiver", "parameters", "result"]
                .map(|role| checker.parameters(node.field(role)));
            let types = |list: &[(&str, Ty<'a>)]| list.iter().map(|(_, ty)| ty.clone()).collect();
            let is_variadic = node
                .field("parameters")
                .is_some_and(|list| list.child("variadic_parameter_declaration").is_some());
            let signature =
                Signature { parameters: types(&parameters), results: types(&results), is_variadic };
            let (result_types, ty) = (signature.results.clone(), Ty::Function(Rc::new(signature)));
            match node.field("body") {
                Some(body) if checks_body => {
                    for (name, ty) in [receiver, parameters, results].concat() {
                        checker.bind(name, Entity::of_type(ty));
                    }
                    let outer = std::mem::replace(&mut checker.results, result_types);
                    body.children().for_each(|statement| checker.statement(statement));
                    checker.results = outer;
                    ty
                }
                None if node.kind().ends_with("_declaration") => {
                    for ty in receiver.iter().map(|(_, ty)| ty).chain([&ty]) {
                        checker.note_exit(ty, node.place(), Exposure::Methods, || {
                            format!(
                                "goes to `{}`, whose body is not in Go",
                                node.field_text("name")
                            )
                        });
                    }
                    Ty::Opaque(Origin::Unsafe)
                }
                _ => ty,
            }
        })
    }

    /// The names and types in a parameter list, or a lone result type.
    fn parameters(&mut self, list: Option<Node<'a>>) -> Vec<(&'a str, Ty<'a>)> {
        let Some(list) = list else { return Vec::new() };
        if !list.is("parameter_list") {
            return vec![("_", self.ty(list))];
        }
        let mut all = Vec::new();
        for declaration in list.children() {
            let mut ty = self.type_of(declaration, "type");
            if declaration.is("variadic_parameter_declaration") {
                ty = Ty::Slice(ty.into());
            }
            let names: Vec<&str> = declared_names(declaration).map(Node::text).collect();
            let names = if names.is_empty() { vec!["_"] } else { names };
            all.extend(names.into_iter().map(|name| (name, ty.clone())));
        }
        all
    }

    fn bind_type_parameters(&mut self, owner: Node<'a>) {
        let declared = || owner.field("type_parameters").into_iter().flat_map(Node::children);
        let of_receiver = receiver_type(owner).into_iter().flat_map(|ty| ty.words().skip(1));
        for name in declared().flat_map(declared_names).map(Node::text).chain(of_receiver) {
            self.bind(name, Entity::Type(Ty::Opaque(Origin::Parameter)));
        }
        for constraint in declared().filter_map(|declaration| declaration.field("type")) {
            constraint.children().for_each(|term| self.type_argument(term));
        }
    }

    pub(super) fn type_argument(&mut self, node: Node<'a>) {
        let ty = self.ty(node);
        self.note_exit(&ty, node.place(), Exposure::Methods, || {
            "stands for a type parameter".to_owned()
        });
    }

    pub(super) fn ty(&mut self, node: Node<'a>) -> Ty<'a> {
        self.value(node).ty
    }

    /// The type of the part of `node` that has this role.
    pub(super) fn type_of(&mut self, node: Node<'a>, role: &'static str) -> Ty<'a> {
        self.part(node, role).into_value().ty
    }

    /// None if `node` is not the literal of a type.
    pub(super) fn type_literal(&mut self, node: Node<'a>) -> Option<Ty<'a>> {
        Some(match node.kind() {
            "struct_type" | "interface_type" => self.struct_or_interface(node),
            "function_type" => self.function(node, false),
            "channel_type" => Ty::Channel(self.type_of(node, "value").into()),
            "map_type" => {
                Ty::Map(self.type_of(node, "key").into(), self.type_of(node, "value").into())
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                match (node.field("length"), &mut self.waiting_lengths) {
                    (Some(length), Some(waiting)) => waiting.push(length),
                    (Some(length), None) => _ = self.value(length),
                    (None, _) => {}
                }
                let element = self.type_of(node, "element");
                self.facts.elements.insert(element.clone());
                if node.is("slice_type") {
                    Ty::Slice(element.into())
                } else {
                    Ty::Array(element.into())
                }
            }
            "type_elem" | "negated_type" => match node.children().collect::<Vec<_>>()[..] {
                [only] => self.ty(only),
                ref union => {
                    union.iter().for_each(|&term| self.type_argument(term));
                    Ty::Opaque(Origin::Parameter)
                }
            },
            _ => return None,
        })
    }

    fn struct_or_interface(&mut self, node: Node<'a>) -> Ty<'a> {
        let is_struct = node.is("struct_type");
        let ty = |id| if is_struct { Ty::Struct(id) } else { Ty::Interface(Some(id)) };
        if let Some(id) = self.types.declared_at(node) {
            return ty(id);
        } else if !is_struct && node.children().next().is_none() {
            return Ty::Interface(None);
        }
        let (id, mut fields, mut methods) = (self.types.declare(node), Vec::new(), Vec::new());
        for declaration in declarations(node) {
            let mut field_type = self.type_of(declaration, "type");
            let is_embedded = declaration.field("name").is_none();
            if declaration.child("*").is_some() {
                field_type = field_type.pointer();
            }
            let field =
                |name: Node<'a>| Field { name: name.text(), ty: field_type.clone(), is_embedded };
            fields.extend(names(declaration).into_iter().map(field));
        }
        for element in node.children().filter(|_| !is_struct) {
            if element.is("method_elem") {
                let (name, ty) = (element.field_text("name"), self.function(element, false));
                methods.push(Method { name, ty, takes_pointer: false });
            } else {
                fields.push(Field { name: "_", ty: self.ty(element), is_embedded: true });
            }
        }
        (self.types.all[id].fields, self.types.all[id].methods) = (fields, methods);
        ty(id)
    }
}

fn receiver_type(method: Node<'_>) -> Option<Node<'_>> {
    method.field("receiver")?.children().next()?.field("type")
}
