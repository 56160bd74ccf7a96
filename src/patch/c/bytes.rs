//! Code that treats an object as bytes, or hands it to code that is not here.

use super::addresses::{is_compared_with_constant, names_a_boundary};
use super::declarator::{
    Declared, arguments, as_cast, callee, number, operator, with_casts, without_casts,
    without_parentheses,
};
use super::findings::Findings;
use super::index::Space;
use super::pointers::{MEMORY_FUNCTIONS, TRANSFER_FUNCTIONS, call_around, is_dereferenced};
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{FileKind, Node};

/// Standard functions that allocate, free or sort whole objects.
const WHOLE_OBJECT_FUNCTIONS: [&str; 4] = ["realloc", "free", "qsort", "bsearch"];

/// An untyped argument is followed through this many calls.
const MOST_CALLS: usize = 3;

impl<'a> Findings<'a> {
    pub fn read_byte_uses(&mut self) {
        let index = self.index;
        for node in index.nodes() {
            match node.kind() {
                "call_expression" if callee(node) == "bit_cast" => {
                    self.freeze(&index.type_of(node), Cause::Reinterpreted, node);
                    self.freeze(&index.type_of(without_casts(node)), Cause::Reinterpreted, node);
                }
                "call_expression" if as_cast(node).is_none() => self.read_call(node),
                "sizeof_expression" if is_compared_with_constant(node) => {
                    self.freeze(&self.measured(node), Cause::AssertedLayout, node);
                }
                "sizeof_expression" => self.read_size(node),
                _ => {}
            }
        }
    }

    /// More than an object's size is asked for, so an array at its end may be longer than it says.
    fn read_size(&mut self, size: Node<'a>) {
        let is_sum =
            with_casts(size).parent().is_some_and(|parent| matches!(operator(parent), "+" | "-"));
        let mut ty = if is_sum { self.measured(size) } else { Ty::Unknown };
        let mut holders: Vec<(ClassId, usize)> = Vec::new();
        while let Ty::Class(class) = ty
            && let Some(last) = self.index[class].fields.len().checked_sub(1)
            && !holders.contains(&(class, last))
        {
            holders.push((class, last));
            ty = self.index.field_type(class, last, 0);
        }
        for (class, last) in holders.into_iter().filter(|_| matches!(ty, Ty::Array(_))) {
            self.restrict(class, Rule::stay(last), Cause::OpenEnd, size);
        }
    }

    /// Whether a byte pointer serves only for a distance, a named offset, or a whole-object operation.
    pub fn only_measures(&self, pointer: Node<'a>) -> bool {
        let Some(parent) = pointer.parent() else { return false };
        if let Some(call) = call_around(pointer) {
            return MEMORY_FUNCTIONS.contains(&callee(call)) || is_indifferent(callee(call));
        }
        let other = parent.children().find(|&side| side != pointer);
        match (operator(parent), other) {
            ("+" | "-", Some(distance)) => {
                let is_read = is_dereferenced(with_casts(parent))
                    && without_parentheses(with_casts(parent)) == parent;
                number(self.index.value_behind(distance)).is_none()
                    && (!is_read || names_a_boundary(distance))
            }
            (comparison, _) => {
                parent.is("delete_expression")
                    || matches!(comparison, "<" | "<=" | ">" | ">=" | "==" | "!=")
            }
        }
    }

    fn read_call(&mut self, call: Node<'a>) {
        let (index, name, all) = (self.index, callee(call), arguments(call));
        let pointees: Vec<Ty> =
            all.iter().map(|&argument| index.pointee(argument).innermost().clone()).collect();
        if self.is_foreign(call) {
            for parameter in all.iter().map(|&argument| index.expected_type(argument)) {
                self.freeze(&parameter.target(), Cause::ForeignCode, call);
                self.freeze(&parameter, Cause::ForeignCode, call);
            }
        }
        for (position, (&argument, pointee)) in all.iter().zip(&pointees).enumerate() {
            let object = if pointee.classes().is_empty() {
                index.type_of(without_casts(argument))
            } else {
                pointee.clone()
            };
            let is_wanted = |class: &ClassId| {
                index.contents(*class).iter().any(|inner| self.targets.contains_key(inner))
            };
            if object.held().iter().any(is_wanted)
                && !is_indifferent(name)
                && self.reads_bytes_of(call, position, 0)
            {
                object
                    .held()
                    .into_iter()
                    .for_each(|class| self.freeze(&Ty::Class(class), Cause::RawBytes, call));
            }
        }
        for (position, object) in
            pointees.iter().enumerate().filter(|(_, ty)| !ty.classes().is_empty())
        {
            let is_its_size = |size: Node<'a>| {
                size.is("sizeof_expression") && self.measured(size).innermost() == object
            };
            let has_size = |argument: &Node<'a>| {
                self.index.value_behind(*argument).descendants().any(is_its_size)
            };
            let is_untyped = || {
                !index
                    .expected_type(with_casts(all[position]))
                    .target()
                    .classes()
                    .iter()
                    .any(|class| object.classes().contains(class))
            };
            let is_safe = if MEMORY_FUNCTIONS.contains(&name) {
                let length = all.last().map_or(call, |&last| self.index.value_behind(last));
                let is_variable = |part: Node<'a>| {
                    part.is("identifier")
                        && part.enclosing(&["sizeof_expression"]).is_none()
                        && !index.is_constant(part)
                };
                // A length that is computed elsewhere is taken to count whole objects.
                let is_whole = if all.last().is_some_and(has_size) {
                    !is_reduced(length)
                } else {
                    length.descendants().any(is_variable)
                };
                let other = &pointees[usize::from(position == 0 && all.len() > 1)];
                let has_same_type =
                    all.len() < 3 || name == "memset" || other == object || *other == Ty::Unknown;
                let orders = name.ends_with("cmp") && !is_tested_for_zero(call);
                (is_whole || names_a_boundary(length)) && has_same_type && !orders
            } else if TRANSFER_FUNCTIONS.contains(&name) {
                !is_untyped()
            } else {
                is_indifferent(name) || !all.iter().any(has_size) || !is_untyped()
            };
            let is_known = MEMORY_FUNCTIONS.contains(&name) || is_indifferent(name);
            if !is_known && is_untyped() && index.callees(call, 0).is_empty() {
                let reason = format!("its address goes to `{name}`, whose code was not seen");
                self.doubt(object, call, &reason);
            }
            if !is_safe {
                self.freeze(object, Cause::RawBytes, call);
            }
        }
    }

    /// Whether the called function, which does not know this argument's type, takes it for bytes.
    fn reads_bytes_of(&self, call: Node<'a>, position: usize, depth: usize) -> bool {
        let index = self.index;
        let is_read = |value: Node<'a>| {
            let Some(inner) = call_around(value) else {
                let is_bytes = index.type_of(value).target().is_byte()
                    || index.expected_type(value).target().is_byte();
                return is_bytes && !self.only_measures(value);
            };
            let (name, all) = (callee(inner), arguments(inner));
            let is_buffer = |other: &Node<'a>| {
                *other != value && index.type_of(without_casts(*other)).target().is_byte()
            };
            let passes_on =
                |position| depth < MOST_CALLS && self.reads_bytes_of(inner, position, depth + 1);
            TRANSFER_FUNCTIONS.contains(&name)
                || name == "bit_cast"
                || (MEMORY_FUNCTIONS.contains(&name) && all.iter().any(is_buffer))
                || (index.type_of(value).target().is_byte() && !self.only_measures(value))
                || (!is_indifferent(name)
                    && all.iter().position(|&other| other == value).is_some_and(passes_on))
        };
        let reads = |function: &Declared<'a>| {
            let parameter =
                function.as_function()?.field("parameters")?.children().nth(position)?;
            let parameter = Declared::all_in(parameter).next()?;
            let ty = index.declared_type(parameter, 0);
            let is_typed = !ty.held().is_empty() || !ty.target().held().is_empty();
            let is_use = |node: &Node| {
                !is_typed && node.is("identifier") && node.text() == parameter.name().text()
            };
            let uses = function.statement.field("body")?.descendants().filter(is_use);
            uses.map(with_address).find(|&value| is_read(value))
        };
        index.callees(call, 0).iter().any(|function| reads(function).is_some())
    }

    /// A function that the project declares and does not define: assembly, or a library's.
    fn is_foreign(&self, call: Node<'a>) -> bool {
        let (index, name) = (self.index, callee(call));
        let declarations = index.globals(Space::Value, name);
        let is_prototype = |declared: &Declared| {
            declared.statement.is("declaration")
                && declared.as_function().is_some()
                && declared
                    .statement
                    .enclosing(&["field_declaration_list", "template_declaration"])
                    .is_none()
        };
        let sources = index.project.sources;
        let may_define = |file| {
            matches!(sources[file].kind, FileKind::C | FileKind::Cpp)
                && !index.project.has(file)
                && sources[file].mentions(name)
        };
        !declarations.is_empty()
            && declarations.iter().all(is_prototype)
            && !sources.ids().any(may_define)
    }
}

/// `&name` or `name.data()` where one is written, with the casts around it.
fn with_address(name: Node<'_>) -> Node<'_> {
    let bare = with_casts(name);
    let address = bare.parent().and_then(|parent| match parent.kind() {
        "pointer_expression" if operator(parent) == "&" => Some(parent),
        "field_expression" if parent.field_text("field") == "data" => parent.parent(),
        _ => None,
    });
    address.map_or(bare, with_casts)
}

/// Whether something is taken off a `sizeof` in this length, or it is divided.
fn is_reduced(length: Node) -> bool {
    let mut sizes = length.descendants().filter(|node| node.is("sizeof_expression"));
    sizes.any(|size| {
        with_casts(size).role() == "left"
            && with_casts(size)
                .parent()
                .is_some_and(|parent| matches!(operator(parent), "-" | "/" | ">>"))
    })
}

fn is_indifferent(function: &str) -> bool {
    WHOLE_OBJECT_FUNCTIONS.contains(&function)
}

/// Whether only the result's being zero is used, and not its sign.
fn is_tested_for_zero(call: Node) -> bool {
    with_casts(call).parent().is_some_and(|parent| {
        matches!(operator(parent), "==" | "!=" | "!" | "&&" | "||") || parent.role() == "condition"
    })
}
