//! Follows each braced list down to the classes that its inner lists are for.

use super::declarator::{Declared, number, without_casts};
use super::findings::Findings;
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule, Shape};
use crate::patch::text::{Grammar, Node, trivia};

/// A list that lies deeper in its file's syntax is not followed.
const MOST_NESTING: usize = 400;

/// One item of a list that is for a class.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// With its designator, if it has one.
    pub item: Node<'a>,
    pub value: Node<'a>,
    pub field: usize,
}

impl Entry<'_> {
    pub fn is_designated(&self) -> bool {
        self.item != self.value
    }
}

pub fn is_cpp(node: Node) -> bool {
    node.tree.grammar == Grammar::Cpp
}

fn value_of(item: Node<'_>) -> Node<'_> {
    if item.is("initializer_pair") { item.field("value").unwrap_or(item) } else { item }
}

/// `{}`, and in C `{0}` with any depth of braces, mean the same in every order.
fn is_all_zero<'a>(list: Node<'a>) -> bool {
    let only = |outer: &Node<'a>| {
        outer
            .children()
            .next()
            .filter(|_| outer.is("initializer_list") && outer.children().count() == 1)
    };
    let innermost = std::iter::successors(Some(list), only).last().unwrap_or(list);
    let is_empty = innermost.is("initializer_list") && innermost.children().next().is_none();
    if is_cpp(list) {
        is_empty && innermost == list
    } else {
        is_empty || number(innermost) == Some(0)
    }
}

impl<'a> Findings<'a> {
    pub fn read_initialisers(&mut self) {
        let index = self.index;
        for node in index.nodes() {
            let is_inner = |parent: Node| parent.is_any(&["initializer_list", "initializer_pair"]);
            match node.kind() {
                "initializer_list" if !node.parent().is_some_and(is_inner) => {
                    self.visit(node, &index.expected_type(node))
                }
                "structured_binding_declarator" => self.read_binding(node),
                "{" => self.check_parsed_as_list(node),
                _ => {}
            }
        }
    }

    /// Braces after `=`, or in code that did not parse, may be an initialiser that was missed.
    fn check_parsed_as_list(&mut self, brace: Node<'a>) {
        let Some(parent) = brace.parent().filter(|parent| !parent.is("initializer_list")) else {
            return;
        };
        let before = brace.lead_in().trim_end();
        let cast = before.strip_suffix(')').and_then(|before| before.rsplit_once('(')).filter(
            |(outside, _)| {
                parent.is("ERROR")
                    && (outside.trim_end().ends_with(['=', '(', ',', '&'])
                        || outside.trim_end().ends_with("return"))
            },
        );
        if let Some(naming) =
            if before.ends_with('=') { Some(before) } else { cast.map(|(_, ty)| ty) }
        {
            for class in self.ids() {
                let related = &self.targets[&class].related;
                if trivia::words(naming).any(|word| related.contains(word)) {
                    self.stay_from(class, 0, Cause::Unparsed, brace);
                }
            }
        }
    }

    fn read_binding(&mut self, binding: Node<'a>) {
        let statement = binding.enclosing(&["declaration", "for_range_loop"]);
        let declared = statement.and_then(|statement| Declared::all_in(statement).next());
        match declared.map_or(Ty::Unknown, |declared| self.index.deduced(declared, 0)) {
            // A class without members of its own is bound through its base's.
            Ty::Class(class) if !self.index[class].fields.is_empty() => {
                self.claim_binding(class, binding)
            }
            Ty::Array(_) | Ty::Library("pair" | "tuple" | "array", _) => {}
            _ => self.open.push(binding),
        }
    }

    pub fn visit(&mut self, list: Node<'a>, ty: &Ty<'a>) {
        if list.ancestors().nth(MOST_NESTING).is_some() {
            return self.keep_order_within(ty, Cause::Unparsed, list);
        }
        if is_all_zero(list) {
            return;
        }
        match ty {
            Ty::Class(class) if self.index[*class].is_aggregate => self.visit_class(list, *class),
            Ty::Library("pair" | "tuple", parts) if parts.len() == list.children().count() => {
                list.children().zip(parts).for_each(|(item, part)| self.visit_value(item, part));
            }
            // The braces of a `std::array` may be doubled, so only a compiler can tell.
            Ty::Library(..)
                if list.children().count() == 1 && list.child("initializer_list").is_some() =>
            {
                let is_doubled =
                    |inner: &Node| inner.children().all(|item| item.is("initializer_list"));
                match list.child("initializer_list").filter(is_doubled) {
                    Some(inner) if matches!(ty, Ty::Library("array", _)) => self.visit(inner, ty),
                    _ => self.visit_items(list, &Ty::Unknown),
                }
            }
            Ty::Array(_) | Ty::Library(..) if ty.element() != Ty::Unknown => {
                self.visit_items(list, &ty.element())
            }
            Ty::Scalar(_) | Ty::Pointer(_) => {}
            Ty::Library(_, arguments) if arguments.is_empty() && !is_cpp(list) => {}
            Ty::OneOf(_) if !is_cpp(list) => {
                self.keep_order_within(ty, Cause::UntypedInitialiser, list)
            }
            Ty::Class(_) => self.visit_items(list, &Ty::Unknown),
            _ => {
                self.open.push(list);
                self.visit_items(list, &Ty::Unknown);
            }
        }
    }

    fn visit_items(&mut self, list: Node<'a>, element: &Ty<'a>) {
        for item in list.children() {
            let designators: Vec<Node> = item.fields("designator").collect();
            let ty = self.follow(designators.get(1..).unwrap_or_default(), element.clone());
            // An item without a designator would go on inside the member that these lead into.
            let next = item.next_part().and_then(Node::next_part);
            if designators.len() > 1
                && next.is_some_and(|next| !next.is_any(&["initializer_pair", "}"]))
            {
                self.keep_order_within(element, Cause::ElidedBraces, item);
            }
            if self.leaves_out_braces(value_of(item), &ty, false) {
                self.keep_order_within(&ty, Cause::ElidedBraces, item);
            }
            self.visit_value(value_of(item), &ty);
        }
    }

    fn visit_value(&mut self, value: Node<'a>, ty: &Ty<'a>) {
        if value.is("initializer_list") {
            self.visit(value, ty);
        } else if value.is("ERROR") {
            self.keep_order_within(ty, Cause::Unparsed, value);
        }
    }

    /// The type that further designators, as in `.a.b[1]`, lead to.
    fn follow(&self, designators: &[Node<'a>], mut ty: Ty<'a>) -> Ty<'a> {
        for designator in designators {
            let member =
                |class: &ClassId| self.index.member_path(*class, designator.words().next()?)?.pop();
            ty = match &ty {
                Ty::Class(class) => member(class)
                    .map_or(Ty::Unknown, |(owner, field)| self.index.field_type(owner, field, 0)),
                other => other.element(),
            };
        }
        ty
    }

    /// Whether a value without braces is only the first scalar of an array or a struct.
    fn leaves_out_braces(&self, value: Node<'a>, ty: &Ty<'a>, is_list_full: bool) -> bool {
        let is_aggregate = match ty {
            Ty::Array(_) | Ty::Library("array", _) => true,
            _ => ty.classes().iter().any(|&class| self.index[class].is_aggregate),
        };
        if !is_aggregate || value.is("initializer_list") {
            return false;
        }
        match (self.index.type_of(value), ty) {
            (_, Ty::Array(element)) => {
                let is_string =
                    without_casts(value).is_any(&["string_literal", "concatenated_string"]);
                !(is_string && matches!(**element, Ty::Scalar(_) | Ty::Library(..)))
            }
            (Ty::Unknown | Ty::Library(..), _) => !is_list_full && !is_cpp(value),
            (own, _) => !own.classes().iter().any(|&class| {
                self.index.lineage(class).iter().any(|base| ty.classes().contains(base))
            }),
        }
    }

    pub fn visit_class(&mut self, list: Node<'a>, id: ClassId) {
        let (index, class) = (self.index, &self.index[id]);
        let items: Vec<Node> = list.children().collect();
        if let [only] = items[..]
            && is_cpp(list)
            && !only.is_any(&["initializer_pair", "initializer_list"])
        {
            // `T{other}` is a copy.
            match index.type_of(only) {
                own if own.classes().iter().any(|&other| index.lineage(other).contains(&id)) => {
                    return;
                }
                Ty::Unknown if !self.open.contains(&list) => return self.open.push(list),
                _ => {}
            }
        }
        let is_positional = items.iter().any(|item| !item.is("initializer_pair"));
        let bases = if is_positional { index.base_types(id) } else { Vec::new() };
        let is_full = items.len() == bases.len() + class.fields.len();
        for (item, base) in items.iter().zip(&bases) {
            if self.leaves_out_braces(*item, base, is_full) {
                return self.keep_order_within(&Ty::Class(id), Cause::ElidedBraces, *item);
            }
            self.visit_value(*item, base);
        }
        let (mut entries, mut next, mut is_lost) = (Vec::new(), 0, false);
        for &item in items.iter().skip(bases.len()) {
            let (value, designators) =
                (value_of(item), item.fields("designator").collect::<Vec<_>>());
            let path =
                designators.first().and_then(|first| index.member_path(id, first.words().next()?));
            let field = path.as_ref().map_or(next, |path| path[0].1);
            let mut ty = Ty::Unknown;
            if let Some(path) = &path {
                (ty, is_lost) = (self.follow(&designators, Ty::Class(id)), false);
                next = if path.len() > 1 || designators.len() > 1 { usize::MAX } else { field };
            } else if !is_lost && designators.is_empty() && field < class.fields.len() {
                ty = index.field_type(id, field, 0);
            }
            let is_placed =
                path.is_some() || (designators.is_empty() && field < class.fields.len());
            let doubt = if is_placed {
                self.doubt_about(id, list, Entry { item, value, field }, &ty, is_full)
            } else {
                Some(Cause::ElidedBraces)
            };
            match doubt {
                _ if is_lost => {}
                Some(cause) => {
                    self.lose_track(id, if is_placed { field } else { 0 }, cause, item);
                    is_lost = true;
                }
                None => {
                    self.visit_value(value, &ty);
                    entries.push(Entry { item, value, field });
                    next = next.saturating_add(1);
                }
            }
        }
        if self.targets.contains_key(&id) {
            self.claim_list(id, list, &entries);
        }
    }

    /// Why an item may be for another member than its position says, or for only a part of it.
    fn doubt_about(
        &self,
        class: ClassId,
        list: Node<'a>,
        entry: Entry<'a>,
        ty: &Ty<'a>,
        is_full: bool,
    ) -> Option<Cause> {
        let (start, place) = (list.place(), entry.item.next_part().unwrap_or(entry.item).place());
        let directives =
            self.index.project.directives_in(start.file, &(start.offset..place.offset));
        let is_conditional = self.index[class].fields[entry.field].is_conditional
            || (place.file == start.file && !directives.is_empty());
        let built = self
            .targets
            .get(&class)
            .and_then(|target| target.study.built(target.wanted, entry.field));
        let is_library_struct = built
            .is_some_and(|built| built.shape == Shape::Aggregate || built.length.is_some())
            && matches!(ty, Ty::Library(..) | Ty::Unknown)
            && matches!(self.index.type_of(entry.value), Ty::Scalar(_) | Ty::Pointer(_));
        if entry.item.is("ERROR") {
            Some(Cause::Unparsed)
        } else if is_conditional && !entry.is_designated() {
            Some(Cause::ConditionalInitialiser)
        } else if is_library_struct
            || self.leaves_out_braces(entry.value, ty, is_full || entry.is_designated())
        {
            Some(Cause::ElidedBraces)
        } else {
            None
        }
    }

    /// From this member on, nothing tells which item is for which.
    fn lose_track(&mut self, class: ClassId, first: usize, cause: Cause, at: Node<'a>) {
        let count = self.index[class].fields.len();
        self.restrict(class, Rule::Stay(first..count), cause, at);
        for field in first..count {
            self.keep_order_within(&self.index.field_type(class, field, 0), cause, at);
        }
    }
}
