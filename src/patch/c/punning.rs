//! Code that takes an object for another type: casts, untyped pointers and unions.

use super::addresses::names_a_boundary;
use super::declarator::{
    arguments, as_cast, callee, number, operator, with_casts, without_casts, without_parentheses,
};
use super::findings::Findings;
use super::pointers::is_dereferenced;
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::Node;

/// A type that an untyped pointer is taken for, and the first place where it is.
type Guess<'a> = (Ty<'a>, Node<'a>);

impl<'a> Findings<'a> {
    pub fn read_conversions(&mut self) {
        let index = self.index;
        let mut guesses: Vec<Guess> = Vec::new();
        for node in index.nodes() {
            let is_assigned = matches!(node.role(), "value" | "right")
                && node.is_any(&["identifier", "field_expression", "pointer_expression"])
                && node.parent().is_some_and(|parent| {
                    parent.is_any(&["init_declarator", "assignment_expression"])
                });
            let (to, operand) = match as_cast(node) {
                // Only the outermost of several casts counts.
                Some(_) if without_parentheses(with_casts(node)) != node => continue,
                Some((target, _)) => (self.cast_target(node, target), without_casts(node)),
                None if is_assigned => (index.expected_type(node), node),
                None => continue,
            };
            let Ty::Pointer(to) = to else {
                self.read_integer_cast(node, operand);
                continue;
            };
            let from = self.source_type(node, operand);
            let is_untyped = matches!(from, Ty::Void | Ty::Unknown)
                && operand.is_any(&["identifier", "field_expression", "subscript_expression"]);
            // Byte pointers are made for every purpose, so only one that is read at once says anything.
            let is_telling = !to.is_byte() || is_dereferenced(with_casts(node));
            if is_untyped
                && is_telling
                && guesses.iter().all(|(known, at)| *known != *to || at.tree.file != node.tree.file)
            {
                guesses.push(((*to).clone(), node));
            }
            self.read_conversion(node, operand, &from, &to);
        }
        for class in self.ids() {
            self.keep_first_member(class, &guesses);
            self.keep_shared_start(class, &guesses);
        }
        index
            .ids()
            .filter(|&class| index[class].is_union())
            .for_each(|union| self.read_union(union));
    }

    /// An object's address as a number, to which a constant is added.
    fn read_integer_cast(&mut self, cast: Node<'a>, operand: Node<'a>) {
        let sum =
            with_casts(cast).parent().filter(|parent| cast != operand && operator(*parent) == "+");
        let is_rounded = sum
            .and_then(|sum| with_casts(sum).parent())
            .is_some_and(|outer| operator(outer) == "&");
        if sum.is_some_and(|sum| sum.children().any(|term| number(term).is_some())) && !is_rounded {
            self.freeze(&self.source_type(cast, operand), Cause::RawBytes, cast);
        }
    }

    /// A `reinterpret_cast` to a reference counts as one to a pointer.
    fn cast_target(&self, cast: Node<'a>, target: Node<'a>) -> Ty<'a> {
        let ty = self.index.resolve(target, 0);
        if is_reference_cast(cast) { ty.pointer() } else { ty }
    }

    fn source_type(&self, cast: Node<'a>, operand: Node<'a>) -> Ty<'a> {
        if is_reference_cast(cast) {
            self.index.type_of(operand)
        } else {
            self.index.pointee(operand)
        }
    }

    /// A pointer to `from` becomes one to `to`.
    fn read_conversion(&mut self, cast: Node<'a>, operand: Node<'a>, from: &Ty<'a>, to: &Ty<'a>) {
        let (from, to) = (from.innermost(), to.innermost());
        if from == to || (from.classes().is_empty() && to.classes().is_empty()) {
            return;
        }
        let is_past_an_object = operator(operand) == "+" && !from.classes().is_empty();
        let is_derivation = |one: &Ty, other: &Ty| {
            one.classes().iter().any(|&class| {
                self.index.lineage(class).iter().any(|base| other.classes().contains(base))
            })
        };
        match (from, to) {
            (Ty::Void, _)
                if callee(operand) == "mmap"
                    && arguments(operand)
                        .get(4)
                        .is_some_and(|file| file.text().replace(' ', "") != "-1") =>
            {
                self.freeze(to, Cause::RawBytes, cast);
            }
            // A fixed address is a device's.
            _ if number(operand).is_some_and(|address| address > 1) => {
                self.freeze(to, Cause::RawBytes, cast)
            }
            // Of all types, only those of its first members may be read there.
            (_, Ty::Unknown) if as_cast(cast).is_some() && callee(cast) != "static_cast" => {
                let first = |&class: &ClassId| {
                    self.index[class]
                        .fields
                        .first()
                        .map(|_| self.index.field_type(class, 0, 0).held())
                        .unwrap_or_default()
                };
                let classes: Vec<ClassId> = from
                    .classes()
                    .iter()
                    .flat_map(|&class| self.index.closure(class, |class| first(&class)))
                    .collect();
                for class in
                    classes.into_iter().filter(|&class| !self.index[class].fields.is_empty())
                {
                    self.restrict(class, Rule::stay(0), Cause::FirstMember, cast);
                }
            }
            (Ty::Void, _) if matches!(callee(operand), "malloc" | "calloc" | "realloc") => {}
            (Ty::Unknown, _) if !operand.is("call_expression") => {}
            (Ty::Void | Ty::Unknown, _) => {
                self.doubt(to, cast, "it is made from a pointer whose origin is not known")
            }
            (_, Ty::Void | Ty::Unknown) => {}
            _ if is_past_an_object || is_derivation(from, to) || is_derivation(to, from) => {}
            (_, byte) if byte.is_byte() => {
                if !self.only_measures(with_casts(cast)) {
                    self.freeze(from, Cause::RawBytes, cast);
                }
            }
            (byte, _) if byte.is_byte() => {
                let is_computed = names_a_boundary(operand)
                    || operand.is("new_expression")
                    || matches!(callee(operand), "malloc" | "calloc" | "realloc");
                let follows_an_object = operator(operand) == "+"
                    && operand.field("left").is_some_and(|left| {
                        !self.index.type_of(without_casts(left)).target().classes().is_empty()
                    });
                if !is_computed && !follows_an_object {
                    self.freeze(to, Cause::RawBytes, cast);
                }
            }
            _ => match self.first_members(from, to).or_else(|| self.first_members(to, from)) {
                Some(classes)
                    if matches!(to, Ty::Scalar(_))
                        && !is_dereferenced(with_casts(cast))
                        && !classes.is_empty() =>
                {
                    self.freeze(from, Cause::Reinterpreted, cast);
                }
                Some(classes) => classes.into_iter().for_each(|class| {
                    self.restrict(class, Rule::stay(0), Cause::FirstMember, cast)
                }),
                None => [from, to]
                    .into_iter()
                    .for_each(|ty| self.freeze(ty, Cause::Reinterpreted, cast)),
            },
        }
    }

    /// The classes whose first members lead from `outer` to `inner`, if they do.
    fn first_members(&self, outer: &Ty<'a>, inner: &Ty<'a>) -> Option<Vec<ClassId>> {
        let (mut classes, mut ty) = (Vec::new(), outer.clone());
        while ty != *inner && !(ty.is_address() && inner.is_address()) {
            let class = *ty.classes().first().filter(|class| !classes.contains(*class))?;
            let fields = &self.index[class].fields;
            let is_it =
                |&field: &usize| self.index.field_type(class, field, 0).innermost() == inner;
            let first = if self.index[class].is_union() {
                (0..fields.len()).find(is_it).unwrap_or(0)
            } else {
                0
            };
            fields.get(first)?;
            ty = self.index.field_type(class, first, 0).innermost().clone();
            classes.push(class);
        }
        Some(classes)
    }

    /// Through `void *`, a pointer to a class may reach code that expects its first member.
    fn keep_first_member(&mut self, class: ClassId, guesses: &[Guess<'a>]) {
        let Some(first) = self.index[class].fields.first() else { return };
        let own = Ty::Class(class);
        let leads_there = |(ty, at): &&Guess<'a>| {
            *ty != own
                && self.index.is_visible(self.index[class].node, *at)
                && self.first_members(&own, ty).is_some()
        };
        let is_header = !self.index[class].is_cpp()
            && matches!(self.index.field_type(class, 0, 0), Ty::Class(_) | Ty::OneOf(_));
        let at = guesses.iter().find(leads_there).map(|&(_, at)| at);
        if let Some(at) = at.or(if is_header { Some(first.declared.statement) } else { None }) {
            self.restrict(class, Rule::stay(0), Cause::FirstMember, at);
        }
    }

    /// Through `void *`, one struct may be read as another that starts alike.
    fn keep_shared_start(&mut self, class: ClassId, guesses: &[Guess<'a>]) {
        let index = self.index;
        let guessed_at = |class: ClassId| {
            guesses.iter().find(|(ty, _)| ty.classes().contains(&class)).map(|&(_, at)| at)
        };
        let own = guessed_at(class);
        for other in index.ids().filter(|&other| other != class && !index[other].is_union()) {
            let count = index[class].fields.len().min(index[other].fields.len());
            let has_same_type = |&field: &usize| {
                index.field_type(class, field, 0) == index.field_type(other, field, 0)
            };
            let has_same_name =
                |&field: &usize| index[class].fields[field].name == index[other].fields[field].name;
            let alike = (0..count).take_while(has_same_type).count();
            let shared =
                if alike == count { count } else { (0..alike).take_while(has_same_name).count() };
            // The header is the one that untyped pointers are taken for.
            let at = match index[class].fields.len().cmp(&index[other].fields.len()) {
                _ if shared == 0 => None,
                std::cmp::Ordering::Greater if alike == count => guessed_at(other),
                std::cmp::Ordering::Less if alike == count => own,
                _ => guessed_at(other).or(own),
            };
            if let Some(at) = at {
                self.restrict(class, Rule::Stay(0..shared), Cause::FirstMember, at);
            }
        }
    }

    /// Structs in a union may be read through their common start, and an array shows all their bytes.
    fn read_union(&mut self, union: ClassId) {
        let (index, at) = (self.index, self.index[union].node);
        let types: Vec<Ty> =
            (0..index[union].fields.len()).map(|field| index.field_type(union, field, 0)).collect();
        for (position, ty) in types.iter().enumerate() {
            let Some(&class) = ty.innermost().classes().first() else { continue };
            for (_, other) in types
                .iter()
                .enumerate()
                .filter(|(at, other)| *at != position && other.innermost() != ty.innermost())
            {
                if let Some(classes) = self.first_members(ty.innermost(), other) {
                    classes
                        .into_iter()
                        .for_each(|class| self.restrict(class, Rule::stay(0), Cause::Union, at));
                }
                match other {
                    Ty::Array(_) => self.freeze(ty, Cause::Union, at),
                    Ty::Scalar(_) if types.len() == 2 => self.freeze(ty, Cause::Union, at),
                    Ty::Class(rival) => {
                        let count = index[class].fields.len().min(index[*rival].fields.len());
                        let is_shared = |&field: &usize| {
                            index.field_type(class, field, 0) == index.field_type(*rival, field, 0)
                        };
                        self.restrict(
                            class,
                            Rule::Stay(0..(0..count).take_while(is_shared).count()),
                            Cause::Union,
                            at,
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}

fn is_reference_cast(cast: Node) -> bool {
    as_cast(cast).is_some_and(|(target, _)| target.text().ends_with('&'))
        && callee(cast) != "static_cast"
}
