//! A list or a binding that is for a wanted class: how to rewrite it, or what it holds in place.

use super::declarator::{Declared, number, without_parentheses};
use super::findings::Findings;
use super::initialisers::{Entry, is_cpp};
use super::lexer::Token;
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{Filler, Item, List, Node, Span, Style};

impl<'a> Findings<'a> {
    /// Why the items between these brackets cannot be edited.
    pub fn why_fixed(&self, list: Node<'a>) -> Option<Cause> {
        let file = list.place().file;
        let marks = list.parts().filter(|part| part.is_any(&["{", "}", "[", "]", ","]));
        let origins: Vec<_> = marks.map(Node::first_origin).collect();
        let is_written = origins.iter().all(|origin| origin.is_written && origin.file == file)
            && origins.is_sorted_by(|one, next| one.span.end <= next.span.start);
        let source = &self.index.project.sources[file];
        let is_whole = |item: Node<'a>| self.item_span(item).is_some();
        if !is_written || list.parts().any(Node::is_missing) || !list.children().all(is_whole) {
            Some(Cause::MacroInitialiser)
        } else if source.is_editable {
            None
        } else {
            Some(Cause::UneditableInitialiser)
        }
    }

    /// The text between the marks on an item's two sides, where a macro's use may be part of it.
    pub fn item_span(&self, item: Node<'a>) -> Option<Span> {
        let (before, after) =
            (item.token_before()?.first_origin(), item.next_part()?.first_origin());
        let tokens =
            self.index.project.tokens_in(before.file, &(before.span.end..after.span.start));
        let is_balanced = tokens.iter().map(Token::nesting).sum::<isize>() == 0;
        let span = tokens.first()?.origin.span.start..tokens.last()?.origin.span.end;
        (is_balanced && before.file == after.file).then_some(span)
    }

    fn add_list(&mut self, class: ClassId, list: Node<'a>, items: Vec<Item>, style: Style) {
        let (span, file) = (list.span(), list.place().file);
        if let Some(target) = self.targets.get_mut(&class) {
            target.study.add_list(List {
                file,
                inside: span.start + 1..span.end - 1,
                items,
                style,
            });
            if is_cpp(list) {
                target.claimed.push(list);
            }
        }
    }

    pub fn claim_binding(&mut self, class: ClassId, binding: Node<'a>) {
        let fields = &self.index[class].fields;
        let is_whole = binding.children().count() == fields.len()
            && fields.iter().all(|field| !field.is_conditional);
        match self.why_fixed(binding) {
            None if is_whole => {
                let items = binding
                    .children()
                    .enumerate()
                    .map(|(member, name)| Item { span: name.span(), member });
                self.add_list(class, binding, items.collect(), Style::Sorted);
            }
            cause => self.stay_from(class, 0, cause.unwrap_or(Cause::PositionalUse), binding),
        }
    }

    pub fn claim_list(&mut self, class: ClassId, list: Node<'a>, entries: &[Entry<'a>]) {
        let statement = list
            .enclosing(&["declaration"])
            .and_then(|statement| Declared::all_in(statement).next());
        let is_constant = !is_cpp(list)
            && (list.enclosing(&["compound_statement"]).is_none()
                || statement.is_some_and(|first| first.has_specifier("static")));
        if !is_constant {
            let values: Vec<(usize, Node)> =
                entries.iter().map(|entry| (entry.field, entry.value)).collect();
            self.order_by_effects(class, &values, list);
        }
        let item = |entry: &Entry<'a>| Item {
            span: self.item_span(entry.item).unwrap_or(entry.item.span()),
            member: entry.field,
        };
        let positional: Vec<Item> =
            entries.iter().filter(|entry| !entry.is_designated()).map(item).collect();
        let all: Vec<Item> = entries.iter().map(item).collect();
        let has_designators = list.child("initializer_pair").is_some();
        let has_directives =
            !self.index.project.directives_in(list.place().file, &list.span()).is_empty();
        let fields = &self.index[class].fields;
        let can_designate =
            !is_cpp(list) && positional.iter().all(|item| !fields[item.member].name.is_empty());
        let mut obstacle = self.why_fixed(list);
        if has_designators && is_cpp(list) && has_directives {
            obstacle = obstacle.or(Some(Cause::ConditionalInitialiser));
        } else if has_designators && !positional.is_empty() && !can_designate {
            obstacle = obstacle.or(Some(Cause::PositionalUse));
        }
        match obstacle {
            _ if is_cpp(list) && self.zeroes_all(class, list) => {
                self.targets
                    .get_mut(&class)
                    .into_iter()
                    .for_each(|target| target.claimed.push(list));
            }
            _ if positional.is_empty() && !is_cpp(list) => {}
            Some(cause) => self.hold(class, list, entries, cause),
            None if positional.is_empty() => self.add_list(class, list, all, Style::Sorted),
            None if has_designators => self.add_list(class, list, positional, Style::Designated),
            None => {
                let fillers = (0..fields.len())
                    .map(|field| self.filler(class, field, list, entries))
                    .collect();
                let can_designate = can_designate && entries.len() == list.children().count();
                self.add_list(
                    class,
                    list,
                    positional,
                    Style::Positional { fillers, can_designate },
                );
            }
        }
    }

    /// C++'s `{0}` means the same in every order, if each member takes a zero and has no default.
    fn zeroes_all(&self, class: ClassId, list: Node<'a>) -> bool {
        let own = &self.index[class];
        let takes_zero = |field: usize| {
            let ty = self.index.field_type(class, field, 0);
            let is_number =
                matches!(ty, Ty::Scalar(name) if name != "enum") || matches!(ty, Ty::Pointer(_));
            is_number && own.fields[field].declared.value().is_none()
        };
        list.children().map(number).eq([Some(0)])
            && own.bases.is_empty()
            && (0..own.fields.len()).all(takes_zero)
    }

    /// Keeps the members where a list that cannot be edited expects them.
    fn hold(&mut self, class: ClassId, list: Node<'a>, entries: &[Entry<'a>], cause: Cause) {
        let is_zero_number = |entry: &Entry| number(entry.value) == Some(0);
        let is_number = |field| {
            matches!(self.index.field_type(class, field, 0), Ty::Scalar(_) | Ty::Pointer(_))
        };
        if !is_cpp(list)
            && entries.iter().all(is_zero_number)
            && (0..self.index[class].fields.len()).all(is_number)
        {
            return;
        }
        if let Some(last) =
            entries.iter().filter(|entry| !entry.is_designated()).map(|entry| entry.field).max()
        {
            self.restrict(class, Rule::Stay(0..last + 1), cause, list);
        } else {
            for pair in entries.windows(2) {
                self.restrict(class, Rule::InOrder(pair[0].field, pair[1].field), cause, list);
            }
        }
        if let Some(target) = self.targets.get_mut(&class)
            && is_cpp(list)
        {
            target.claimed.push(list);
        }
    }

    /// The value that a member has when a list leaves it out. One that cannot be written stays out.
    fn filler(
        &mut self,
        class: ClassId,
        field: usize,
        list: Node<'a>,
        entries: &[Entry<'a>],
    ) -> Filler {
        let (own, ty) = (&self.index[class].fields[field], self.index.field_type(class, field, 0));
        let written = match own.declared.value() {
            Some(default) => self.literal_text(default),
            None if is_cpp(list) => Some("{}".to_owned()),
            None if matches!(ty, Ty::Scalar(_) | Ty::Pointer(_)) => Some("0".to_owned()),
            None if !own.is_conditional => return Filler::Designators,
            None => None,
        };
        if written.is_none() || own.is_conditional {
            for entry in entries.iter().filter(|_| entries.iter().all(|entry| entry.field != field))
            {
                self.restrict(class, Rule::InOrder(entry.field, field), Cause::DefaultValue, list);
            }
        }
        Filler::Value(written.unwrap_or_default())
    }

    /// The text of a value that means the same in any scope.
    fn literal_text(&self, value: Node<'a>) -> Option<String> {
        let inner = if value.is("initializer_list") {
            value.children().collect()
        } else {
            vec![without_parentheses(value)]
        };
        let literals =
            ["number_literal", "char_literal", "string_literal", "true", "false", "null"];
        let is_literal =
            inner.iter().all(|part| part.is_any(&literals) && part.first_origin().is_written);
        // Braces around one number draw a warning.
        let shown = match inner[..] {
            [only] if matches!(self.index.expected_type(value), Ty::Scalar(_) | Ty::Pointer(_)) => {
                only
            }
            [_, _, ..] => return None,
            _ => value,
        };
        let text = self.index.project.sources[shown.place().file].text.get(shown.span())?;
        if is_literal { String::from_utf8(text.to_vec()).ok() } else { None }
    }

    /// Whether an untyped list or binding has a shape that the class allows.
    pub fn could_be(&self, class: ClassId, open: Node<'a>) -> bool {
        let (own, count) = (&self.index[class], open.children().count());
        if !self.index.is_visible(own.node, open) {
            return false;
        }
        if open.is("structured_binding_declarator") {
            return count == own.fields.len();
        }
        let names_a_member = |item: Node<'a>| {
            let name =
                item.field("designator").map(|first| first.words().next().unwrap_or_default());
            name.is_none_or(|name| self.index.member_path(class, name).is_some())
        };
        own.is_aggregate
            && open.children().all(names_a_member)
            && (!is_cpp(open) || count <= own.fields.len() + own.bases.len())
    }

    /// Keeps the members where an untyped list or binding would need them.
    pub fn hold_for(&mut self, class: ClassId, open: Node<'a>) {
        let member = |item: Node<'a>| {
            Some(self.index.member_path(class, item.field("designator")?.words().next()?)?[0].1)
        };
        match open.children().map(member).collect::<Option<Vec<usize>>>() {
            Some(named) if is_cpp(open) => named.windows(2).for_each(|pair| {
                self.restrict(
                    class,
                    Rule::InOrder(pair[0], pair[1]),
                    Cause::UntypedInitialiser,
                    open,
                );
            }),
            Some(_) => {}
            None => self.stay_from(class, 0, Cause::UntypedInitialiser, open),
        }
    }
}
