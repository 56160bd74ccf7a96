//! Code that depends on where a member lies: `offsetof`, and arithmetic on a member's address.

use super::declarator::{
    arguments, callee, last_name, number, operator, with_casts, without_casts, without_parentheses,
};
use super::findings::Findings;
use super::parse::OFFSET_OF;
use super::pointers::{MEMORY_FUNCTIONS, TRANSFER_FUNCTIONS, call_around, is_dereferenced};
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule, Shape};
use crate::patch::text::Node;

impl<'a> Findings<'a> {
    pub fn read_addresses(&mut self) {
        let index = self.index;
        for node in index.nodes() {
            match node.kind() {
                "call_expression" if callee(node) == OFFSET_OF => {
                    arguments(node).into_iter().for_each(|member| self.read_offset(node, member));
                }
                "pointer_expression" if operator(node) == "&" => {
                    if let Some(operand) = node.field("argument") {
                        self.read_address(node, without_parentheses(operand));
                    }
                }
                "field_expression" | "identifier" if self.may_be_array_member(node) => {
                    self.read_address(node, node)
                }
                _ => {}
            }
        }
    }

    fn may_be_array_member(&self, node: Node<'a>) -> bool {
        let name = node.field("field").unwrap_or(node).text();
        let is_array = |class: ClassId| {
            let field = self.index[class].fields.iter().position(|field| field.name == name);
            field
                .is_some_and(|field| matches!(self.index.field_type(class, field, 0), Ty::Array(_)))
        };
        self.targets.keys().any(|&class| is_array(class))
            && matches!(self.index.type_of(node), Ty::Array(_) | Ty::Unknown)
    }

    /// The members that `a.b[1].c` passes through, innermost first. One of unknown type may be any.
    fn members_in(&self, place: Node<'a>) -> Vec<(ClassId, usize)> {
        let index = self.index;
        let outer = |node: &Node<'a>| {
            let stays_inside = operator(*node) == "."
                || (node.is("subscript_expression")
                    && node
                        .field("argument")
                        .is_some_and(|array| !matches!(index.type_of(array), Ty::Pointer(_))));
            if stays_inside { node.field("argument").map(without_parentheses) } else { None }
        };
        let mut members = Vec::new();
        for node in std::iter::successors(Some(place), outer) {
            let mut paths = index.members_at(node, 0);
            if node.is("field_expression") && index.object_type(node, 0) == Ty::Unknown {
                let seen =
                    self.targets.keys().filter(|&&class| index.is_visible(index[class].node, node));
                paths.extend(
                    seen.filter_map(|&class| index.member_path(class, node.field_text("field"))),
                );
            }
            members.extend(paths.into_iter().flat_map(|path| path.into_iter().rev()));
        }
        members
    }

    fn bound(&mut self, members: &[(ClassId, usize)], at: Node<'a>) {
        for &(class, field) in members {
            self.restrict(class, Rule::stay(field), Cause::Boundary, at);
        }
    }

    /// The code may reach past the member, by a distance that nothing names.
    fn overrun(&mut self, members: &[(ClassId, usize)], at: Node<'a>) {
        for &(class, first) in members {
            self.stay_from(class, first, Cause::AddressRun, at);
            for field in first..self.index[class].fields.len() {
                self.freeze(&self.index.field_type(class, field, 0), Cause::AddressRun, at);
            }
        }
    }

    fn read_offset(&mut self, offset: Node<'a>, member: Node<'a>) {
        let (members, whole) = (self.members_in(member), with_casts(offset));
        let parent = whole.parent().unwrap_or(whole);
        let is_from_pointer = |left: Node<'a>| {
            self.index.type_of(left).is_address()
                || self.index.type_of(without_casts(left)).is_address()
        };
        // Stepping back from a member to its owner works wherever the member is.
        if operator(parent) == "-"
            && whole.role() == "right"
            && parent.field("left").is_some_and(is_from_pointer)
        {
            return;
        }
        if !is_compared_with_constant(whole) {
            return self.bound(&members, offset);
        }
        for &(class, field) in &members {
            self.restrict(class, Rule::Stay(0..field + 1), Cause::AssertedLayout, offset);
            for before in 0..field {
                self.freeze(
                    &self.index.field_type(class, before, 0),
                    Cause::AssertedLayout,
                    offset,
                );
            }
        }
    }

    /// `address` is `&place`, or an array that decays.
    fn read_address(&mut self, address: Node<'a>, place: Node<'a>) {
        let Some(parent) = with_casts(address).parent() else { return };
        let is_unevaluated =
            parent.is("sizeof_expression") || (address == place && operator(parent) == "&");
        let members = if is_unevaluated { Vec::new() } else { self.members_in(place) };
        if members.is_empty() {
            return;
        }
        if place
            .descendants()
            .any(|node| node.is("cast_expression") && number(without_casts(node)) == Some(0))
        {
            return self.read_offset(address, place);
        }
        let is_in_array = address == place
            || place.is("subscript_expression")
            || matches!(self.index.type_of(place), Ty::Array(_));
        for pointer in [address].into_iter().chain(self.index.later_uses(with_casts(address))) {
            self.read_pointer(pointer, place, &members, is_in_array);
        }
    }

    /// `pointer` is the address of `place`, or a variable that holds it.
    fn read_pointer(
        &mut self,
        pointer: Node<'a>,
        place: Node<'a>,
        members: &[(ClassId, usize)],
        is_in_array: bool,
    ) {
        let (index, whole) = (self.index, with_casts(pointer));
        let Some(parent) = whole.parent() else { return };
        let own = index.type_of(place);
        let other =
            parent.children().find(|&side| side != whole).map(|side| index.value_behind(side));
        let is_retyped = index.type_of(whole).target() != own;
        match (parent.kind(), operator(parent), other) {
            ("binary_expression", "-" | "<" | "<=" | ">" | ">=" | "==" | "!=", Some(other))
                if self.is_in_same_object(other, members) =>
            {
                if is_compared_with_constant(with_casts(parent)) {
                    self.freeze(&Ty::Class(members[0].0), Cause::AssertedLayout, pointer);
                }
                self.bound(members, pointer);
            }
            _ if is_in_array => self.read_length(whole, place, members, true),
            ("binary_expression", "+" | "-", Some(other))
                if is_retyped && self.is_size_of(other, place) =>
            {
                self.bound(members, pointer)
            }
            ("binary_expression", "-", Some(other)) if callee(other) == OFFSET_OF => {}
            ("binary_expression", "-", Some(other))
                if !matches!(index.type_of(other), Ty::Scalar(_)) =>
            {
                self.bound(members, pointer)
            }
            (_, "-" | "-=" | "--", _) => {
                self.freeze(&Ty::Class(members[0].0), Cause::AddressRun, pointer)
            }
            (_, "+" | "+=" | "++", _) | ("subscript_expression", ..) if !is_dereferenced(whole) => {
                self.overrun(members, pointer)
            }
            ("binary_expression", "<" | "<=" | ">" | ">=", _) => self.bound(members, pointer),
            _ => {
                let is_untyped = |ty: Ty| {
                    ty.is_address()
                        && (ty.target() == Ty::Void || (ty.target().is_byte() && !own.is_byte()))
                };
                if call_around(whole).is_none()
                    && (is_untyped(index.type_of(whole)) || is_untyped(index.expected_type(whole)))
                {
                    self.bound(members, pointer);
                }
                self.read_length(whole, place, members, false);
                self.keep_run(members[0], pointer);
            }
        }
    }

    /// Whether `other` points at the object that holds these members, or at another of its members.
    fn is_in_same_object(&self, other: Node<'a>, members: &[(ClassId, usize)]) -> bool {
        let ty = self.index.type_of(other);
        let place = if operator(other) == "&" {
            other.field("argument").map(without_parentheses)
        } else {
            None
        };
        let place = place.or(if matches!(ty, Ty::Array(_)) { Some(other) } else { None });
        let its_members = place.map(|place| self.members_in(place)).unwrap_or_default();
        members.iter().any(|&(class, field)| {
            ty.target().classes().contains(&class)
                || its_members.iter().any(|&(owner, other)| owner == class && other != field)
        })
    }

    /// A block operation that starts at a member must end with it, or at a boundary.
    fn read_length(
        &mut self,
        pointer: Node<'a>,
        place: Node<'a>,
        members: &[(ClassId, usize)],
        is_in_array: bool,
    ) {
        let Some(call) = call_around(pointer) else { return };
        let (all, name) = (arguments(call), callee(call));
        let is_block = MEMORY_FUNCTIONS.contains(&name) || TRANSFER_FUNCTIONS.contains(&name);
        let lengths: Vec<Node> = all
            .iter()
            .filter(|&&other| pointer.precedes(other))
            .map(|&other| self.index.value_behind(other))
            .collect();
        let sizes = || {
            lengths
                .iter()
                .flat_map(|length| length.descendants())
                .filter(|node| node.is("sizeof_expression"))
        };
        let measures_owner = sizes().any(|size| {
            members.iter().any(|(class, _)| self.measured(size).classes().contains(class))
        });
        let fits = |length: &Node<'a>| {
            let is_within = self
                .built_bytes(members[0])
                .zip(number(*length))
                .is_some_and(|(bytes, given)| given <= bytes);
            self.is_size_of(*length, place) || is_within
        };
        let is_too_long = |length: &Node<'a>| {
            self.built_bytes(members[0])
                .zip(number(*length))
                .is_some_and(|(bytes, given)| given > bytes)
        };
        let has_sum = lengths.iter().any(|length| {
            operator(*length) == "+"
                && length.children().all(|term| {
                    without_parentheses(term).is("sizeof_expression") || operator(term) == "+"
                })
        });
        let last = if MEMORY_FUNCTIONS.contains(&name) {
            &lengths[lengths.len().saturating_sub(1)..]
        } else {
            &lengths[..]
        };
        let is_multiple = name.starts_with('f')
            && lengths.iter().take(2).all(|length| number(*length) != Some(1));
        if !is_block && !has_sum {
            if lengths.iter().any(|&length| names_a_boundary(length)) {
                self.bound(members, pointer);
            }
        } else if last.iter().any(|&length| names_a_boundary(length)) {
            self.bound(members, pointer);
        } else if measures_owner
            || has_sum
            || last.iter().any(is_too_long)
            || !(is_in_array || (last.iter().any(fits) && !is_multiple))
        {
            self.overrun(members, pointer);
        }
    }

    /// The size of a wanted class's member that is a scalar, or an array of them.
    fn built_bytes(&self, (class, field): (ClassId, usize)) -> Option<u64> {
        let target = self.targets.get(&class)?;
        let built = target.study.built(target.wanted, field)?;
        let Shape::Scalar { bytes } = built.shape else { return None };
        Some(u64::from(bytes).saturating_mul(built.length.unwrap_or(1)))
    }

    /// A pointer to one of several neighbours of a type may be indexed, as `&v.x` often is.
    fn keep_run(&mut self, (class, first): (ClassId, usize), at: Node<'a>) {
        let ty = self.index.field_type(class, first, 0);
        let is_same = |&field: &usize| *self.index.field_type(class, field, 0).innermost() == ty;
        let length = (first..self.index[class].fields.len()).take_while(is_same).count();
        if length > 1 {
            self.restrict(class, Rule::Together(first..first + length), Cause::AddressRun, at);
        }
    }

    /// The type that a `sizeof` is of.
    pub fn measured(&self, size: Node<'a>) -> Ty<'a> {
        match (size.field("type"), size.field("value").map(without_parentheses)) {
            (Some(ty), _) => self.index.resolve(ty, 0),
            (None, Some(value)) => match self.index.type_of(value) {
                Ty::Unknown => self.index.resolve(value, 0),
                ty => ty,
            },
            (None, None) => Ty::Unknown,
        }
    }

    fn is_size_of(&self, length: Node<'a>, place: Node<'a>) -> bool {
        let size = without_casts(length);
        let name = |node: Node<'a>| last_name(node.field("field").unwrap_or(node));
        let is_named = size
            .field("value")
            .is_some_and(|value| name(without_parentheses(value)) == name(place));
        let (measured, own) = (self.measured(size), self.index.type_of(place));
        size.is("sizeof_expression")
            && (is_named
                || (own != Ty::Unknown && measured == own)
                || (own.is_address() && measured.is_address()))
    }
}

/// A length that is measured to some member, which is then a boundary in its own right.
pub fn names_a_boundary(length: Node) -> bool {
    length.descendants().any(|node| {
        let has_address = || {
            node.descendants().any(|part| part.is("pointer_expression") && operator(part) == "&")
        };
        node.text() == OFFSET_OF
            || (node.is("binary_expression") && operator(node) == "-" && has_address())
    })
}

/// Whether a size or an offset is tested for being some number, or takes part in a static assertion.
pub fn is_compared_with_constant(measure: Node) -> bool {
    let mut around = measure
        .ancestors()
        .take_while(|outer| outer.kind().ends_with("_expression") && !outer.is("call_expression"));
    let is_constant = |side: Node| {
        side.descendants().all(|part| {
            !part.is_any(&["identifier", "this"])
                || part.text() == OFFSET_OF
                || part.enclosing(&["sizeof_expression"]).is_some()
                || !part.text().contains(char::is_lowercase)
                || measure.contains(part)
        })
    };
    around.any(|outer| matches!(operator(outer), "==" | "!=") && outer.children().all(is_constant))
}
