//! The types of expressions, and what happens when a value is given to something of another type.

use std::rc::Rc;

use super::{Checker, Entity, Value};
use crate::patch::go::facts::Exposure;
use crate::patch::go::types::{Origin, Signature, Ty};
use crate::patch::text::Node;

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, node: Node<'a>) -> Value<'a> {
        self.entity(node).into_value()
    }

    /// The part of `node` that has this role. Only a syntax error leaves one out.
    pub(super) fn part(&mut self, node: Node<'a>, role: &'static str) -> Entity<'a> {
        match node.field(role) {
            Some(part) => self.entity(part),
            None => self.give_up(node),
        }
    }

    /// Checks an expression or a type. Each node must come here once, and no more.
    pub(super) fn entity(&mut self, node: Node<'a>) -> Entity<'a> {
        self.nested(node, |checker| checker.entity_by_kind(node))
    }

    fn entity_by_kind(&mut self, node: Node<'a>) -> Entity<'a> {
        let inner = |checker: &mut Self| match node.children().next() {
            Some(inner) => checker.entity(inner),
            None => checker.give_up(node),
        };
        match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => self.look_up(node),
            "nil"
            | "true"
            | "false"
            | "iota"
            | "int_literal"
            | "float_literal"
            | "rune_literal"
            | "imaginary_literal"
            | "raw_string_literal"
            | "interpreted_string_literal" => Entity::of_type(Ty::UNTYPED),
            "parenthesized_expression"
            | "parenthesized_type"
            | "literal_element"
            | "variadic_argument" => inner(self),
            "pointer_type" => {
                let operand = inner(self);
                self.star(operand, node)
            }
            "selector_expression" => self.selector(node, "operand", "field"),
            "qualified_type" => self.selector(node, "package", "name"),
            "index_expression" | "generic_type" | "type_instantiation_expression" => {
                let (operand, list) = (inner(self), node.field("type_arguments"));
                let indexes: Vec<Node> = match list {
                    Some(list) => list.children().collect(),
                    None => node.children().skip(1).collect(),
                };
                self.index(operand, &indexes)
            }
            "slice_expression" => Entity::Value(self.slice(node)),
            "unary_expression" => self.unary(node),
            "binary_expression" => Entity::of_type(self.binary(node)),
            "call_expression" | "type_conversion_expression" => Entity::Value(self.call(node)),
            "type_assertion_expression" => {
                self.part(node, "operand");
                Entity::of_type(self.type_of(node, "type"))
            }
            "func_literal" => Entity::of_type(self.function(node, true)),
            "composite_literal" => {
                let ty = self.type_of(node, "type");
                node.fields("body").for_each(|body| self.literal(body, &ty));
                Entity::of_type(ty)
            }
            _ => match self.type_literal(node) {
                Some(ty) => Entity::Type(ty),
                None => self.give_up(node),
            },
        }
    }

    /// A pointer type, or the value that a pointer points to.
    fn star(&mut self, operand: Entity<'a>, at: Node<'a>) -> Entity<'a> {
        match operand {
            Entity::Type(ty) => Entity::Type(ty.pointer()),
            Entity::Value(Value { ty, .. }) => Entity::of_type(match self.types.underlying(&ty) {
                Ty::Pointer(target) => (*target).clone(),
                opaque @ Ty::Opaque(_) => opaque,
                _ => self.lose(&ty, at),
            }),
            foreign => foreign,
        }
    }

    fn unary(&mut self, node: Node<'a>) -> Entity<'a> {
        let operand = self.part(node, "operand");
        match node.field_text("operator") {
            "*" => self.star(operand, node),
            "&" => {
                let value = operand.into_value();
                Entity::Value(self.address(value.ty.clone().pointer(), value, node))
            }
            "<-" => Entity::of_type(self.channel_element(&operand.into_value().ty, node)),
            _ => Entity::of_type(operand.into_value().ty),
        }
    }

    /// A pointer or a slice of the type `ty` that leads into `target`.
    fn address(&mut self, ty: Ty<'a>, target: Value<'a>, at: Node) -> Value<'a> {
        let fields = if target.is_address { Vec::new() } else { target.fields };
        self.facts.addressed.extend(fields.last().map(|&field| (field, at.place())));
        Value { ty, fields, is_address: true }
    }

    pub(super) fn channel_element(&mut self, channel: &Ty<'a>, at: Node) -> Ty<'a> {
        match self.types.underlying(channel) {
            Ty::Channel(element) => (*element).clone(),
            opaque @ Ty::Opaque(_) => opaque,
            _ => self.lose(channel, at),
        }
    }

    /// Generated code has chains of thousands of operands, so this does not recurse to the left.
    fn binary(&mut self, node: Node<'a>) -> Ty<'a> {
        let left = |node: &Node<'a>| node.field("left").filter(|left| left.is("binary_expression"));
        let chain: Vec<Node> = std::iter::successors(Some(node), left).collect();
        let mut ty = self.type_of(chain[chain.len() - 1], "left");
        for &step in chain.iter().rev() {
            let (right, operator) = (self.type_of(step, "right"), step.field_text("operator"));
            if COMPARISONS.contains(&operator) {
                ty = Ty::UNTYPED;
            } else if !matches!(operator, "<<" | ">>")
                && !matches!(ty, Ty::Named(_))
                && right != Ty::UNTYPED
            {
                ty = right;
            }
        }
        ty
    }

    fn selector(
        &mut self,
        node: Node<'a>,
        operand: &'static str,
        name: &'static str,
    ) -> Entity<'a> {
        let name = node.field_text(name);
        match self.part(node, operand) {
            Entity::Package(import) => self.member_of(import, name),
            Entity::Type(receiver) => {
                Entity::of_type(match self.select(receiver.clone().into(), name, node).ty {
                    // A method expression takes its receiver as its first argument.
                    Ty::Function(method) => Ty::Function(Rc::new(Signature {
                        parameters: [&[receiver], &method.parameters[..]].concat(),
                        results: method.results.clone(),
                        is_variadic: method.is_variadic,
                    })),
                    other => other,
                })
            }
            operand => Entity::Value(self.select(operand.into_value(), name, node)),
        }
    }

    fn select(&mut self, operand: Value<'a>, name: &'a str, at: Node<'a>) -> Value<'a> {
        let selection = self.types.select(&operand.ty, name);
        let outer = if selection.crosses_pointer || operand.is_address {
            Vec::new()
        } else {
            operand.fields
        };
        let fields = [outer, selection.fields].concat();
        if let Some(&field) = fields.last().filter(|_| selection.takes_pointer) {
            self.facts.addressed.push((field, at.place()));
            if selection.opaque.is_some() {
                self.facts.atomic_fields.push((field, at.place()));
            }
        }
        let ty = if let Some(origin) = selection.opaque {
            self.facts.opaque_selectors.insert(name);
            selection.types.iter().for_each(|ty| _ = self.lose(ty, at));
            Ty::Opaque(if origin == Origin::Atomic { Origin::Standard } else { origin })
        } else if selection.types.is_empty() {
            self.facts.lost_selectors.entry(name).or_insert(at.place());
            // An interface that embeds `error` has a method that no source declares.
            let is_interface = matches!(self.types.underlying(&operand.ty), Ty::Interface(_));
            if is_interface || name == "Error" {
                Ty::Opaque(Origin::Standard)
            } else {
                self.lose(&operand.ty, at)
            }
        } else {
            self.one_of(selection.types, at)
        };
        Value { ty, fields, is_address: false }
    }

    /// An element, or an instance of a generic type or function.
    pub(super) fn index(&mut self, operand: Entity<'a>, indexes: &[Node<'a>]) -> Entity<'a> {
        let container = match &operand {
            Entity::Value(value) => self.types.behind_pointer(&value.ty),
            _ => Ty::UNKNOWN,
        };
        let (key, element) = match (&container, indexes) {
            (Ty::Array(element) | Ty::Slice(element), [_]) => (None, (**element).clone()),
            (Ty::Map(key, element), [_]) => (Some(key), (**element).clone()),
            (Ty::Basic(_), [_]) => (None, Ty::Basic("uint8")),
            _ => {
                indexes.iter().for_each(|&index| self.type_argument(index));
                return match operand {
                    Entity::Foreign { origin, .. } if origin != Origin::Module => {
                        Entity::of_type(Ty::Opaque(Origin::Parameter))
                    }
                    generic => generic,
                };
            }
        };
        let index = self.ty(indexes[0]);
        key.into_iter().for_each(|key| self.assign(&index, key, indexes[0]));
        let operand = operand.into_value();
        let is_inside =
            !operand.is_address && matches!(self.types.underlying(&operand.ty), Ty::Array(_));
        let fields = if is_inside { operand.fields } else { Vec::new() };
        Entity::Value(Value { ty: element, fields, is_address: false })
    }

    fn slice(&mut self, node: Node<'a>) -> Value<'a> {
        let operand = self.part(node, "operand").into_value();
        node.children().skip(1).for_each(|bound| _ = self.value(bound));
        match self.types.behind_pointer(&operand.ty) {
            Ty::Array(element) => self.address(Ty::Slice(element), operand, node),
            _ => operand.ty.into(),
        }
    }

    /// Checks the `literal_value` of a composite literal.
    fn literal(&mut self, list: Node<'a>, ty: &Ty<'a>) {
        let (underlying, is_keyed) =
            (self.types.behind_pointer(ty), list.child("keyed_element").is_some());
        if !is_keyed && list.children().next().is_some() {
            match underlying {
                Ty::Struct(id) => self.facts.unkeyed.push((Some(id), list)),
                Ty::Opaque(Origin::Parameter | Origin::Unknown) => {
                    self.facts.unkeyed.push((None, list))
                }
                _ => {}
            }
        }
        for (position, item) in list.children().enumerate() {
            let (key, value) = (item.field("key"), item.field("value").unwrap_or(item));
            let (key_type, value_type) = match &underlying {
                &Ty::Struct(id) => {
                    let fields = &self.types.all[id].fields;
                    let field = match key {
                        Some(key) => fields.iter().find(|field| field.name == key.text()),
                        None => fields.get(position),
                    };
                    (None, field.map_or(Ty::UNKNOWN, |field| field.ty.clone()))
                }
                Ty::Array(element) | Ty::Slice(element) => (Some(Ty::UNTYPED), (**element).clone()),
                Ty::Map(key, value) => (Some((**key).clone()), (**value).clone()),
                opaque @ Ty::Opaque(_) => (Some(opaque.clone()), opaque.clone()),
                _ => (Some(Ty::UNKNOWN), self.lose(ty, list)),
            };
            key.zip(key_type).into_iter().for_each(|(key, ty)| self.element(key, &ty));
            self.element(value, &value_type);
        }
    }

    fn element(&mut self, element: Node<'a>, ty: &Ty<'a>) {
        if let Some(list) = element.child("literal_value") {
            self.nested(list, |checker| {
                checker.literal(list, ty);
                Entity::of_type(Ty::UNTYPED)
            });
        } else if let value @ (Entity::Value(_) | Entity::Foreign { .. }) = self.entity(element) {
            // Any other entity is the key of a field that shares its name with a type or a package.
            self.assign(&value.into_value().ty, ty, element);
        }
    }

    /// The types that an expression list gives to `count` targets.
    pub(super) fn spread(&mut self, list: Node<'a>, count: usize) -> Vec<Ty<'a>> {
        let mut types: Vec<Ty> = list.children().map(|expression| self.ty(expression)).collect();
        if let [only] = &types[..] {
            types = spread_one(only, count);
        }
        if types.len() != count {
            types.iter().for_each(|ty| _ = self.lose(ty, list));
            return vec![Ty::UNKNOWN; count];
        }
        types
    }

    pub(super) fn assign_all(&mut self, list: Node<'a>, targets: &[Ty<'a>]) {
        let places = list.children().chain(std::iter::repeat(list));
        for ((from, to), at) in self.spread(list, targets.len()).iter().zip(targets).zip(places) {
            self.assign(from, to, at);
        }
    }

    /// A value of the type `from` becomes one of the type `to`. Unless the two agree, that is an exit.
    pub(super) fn assign(&mut self, from: &Ty<'a>, to: &Ty<'a>, at: Node) {
        if from == to {
            return;
        }
        let (source, target) = (self.types.underlying(from), self.types.underlying(to));
        // A function of sync/atomic is kept in a variable, and so its calls are not seen.
        self.facts.has_atomic_pointer |= source == Ty::Opaque(Origin::Atomic)
            && matches!(target, Ty::Function(_) | Ty::Interface(_));
        let mut exit = |ty, exposure, predicate: &str| {
            self.note_exit(ty, at.place(), exposure, || predicate.to_owned());
        };
        match (&source, &target) {
            (_, Ty::Interface(_)) => exit(from, Exposure::Value, "is converted to an interface"),
            (_, Ty::Opaque(Origin::Parameter)) => {
                exit(from, Exposure::Methods, "goes into a generic type or function")
            }
            (_, Ty::Opaque(Origin::Standard | Origin::Atomic)) => {
                exit(from, Exposure::Value, "is given to a type of the standard library");
            }
            (_, Ty::Opaque(_)) => {
                exit(from, Exposure::Methods, "is given to a type whose source was not read")
            }
            (Ty::Basic(_), _) | (_, Ty::Basic(_)) => {}
            _ if source == target => {}
            (Ty::Opaque(Origin::Unsafe), _) => {
                exit(to, Exposure::Value, "is made from an unsafe pointer")
            }
            (Ty::Opaque(_), _) => {
                exit(to, Exposure::Value, "comes from generic code, or from code that was not read")
            }
            _ => {
                exit(
                    from,
                    Exposure::Methods,
                    "is converted to another type, or goes into generic code",
                );
                exit(
                    to,
                    Exposure::Methods,
                    "is converted from another type, or goes into generic code",
                );
            }
        }
    }
}

/// The results of a call, or a value and the `bool` that a map, a channel or an assertion adds.
pub fn spread_one<'a>(ty: &Ty<'a>, count: usize) -> Vec<Ty<'a>> {
    match ty {
        Ty::Tuple(all) => all.to_vec(),
        Ty::Opaque(_) => vec![ty.clone(); count],
        _ if count == 2 => vec![ty.clone(), Ty::UNTYPED],
        _ => vec![ty.clone()],
    }
}
