//! What C++ itself does in member order: construction, destruction and defaulted comparison.

use super::declarator::{Declared, last_name};
use super::effects::{Effects, is_memberwise};
use super::findings::Findings;
use super::index::Space;
use super::ty::{ClassId, Ty};
use crate::patch::study::{Cause, Rule, WantedMember, Work};
use crate::patch::text::{Item, List, Node, Style};

impl<'a> Findings<'a> {
    pub fn read_special_members(&mut self) {
        let index = self.index;
        for class in self.ids().into_iter().filter(|&class| index[class].is_cpp()) {
            let fields = &index[class].fields;
            let working: Vec<usize> = (0..fields.len())
                .filter(|&field| self.targets[&class].work[field] != Work::None)
                .collect();
            for pair in working.windows(2) {
                let at = fields[pair[1]].declared.statement;
                self.restrict(class, Rule::InOrder(pair[0], pair[1]), Cause::Lifetimes, at);
            }
            for (field, value) in fields
                .iter()
                .enumerate()
                .filter_map(|(at, field)| Some((at, field.declared.value()?)))
            {
                self.order_by_mentions(class, field, value);
            }
            self.order_by_effects(class, &[], index[class].node);
        }
        for node in index.nodes() {
            match node.kind() {
                "field_initializer_list" => self.read_initialiser_list(node),
                "operator_name" if node.text().replace(' ', "") == "operator<=>" => {
                    self.read_comparison(node)
                }
                _ => {}
            }
        }
    }

    pub fn work_of(&self, class: ClassId, field: usize, built: Option<&WantedMember>) -> Work {
        let index = self.index;
        if index[class].fields[field].declared.is_indirect() || !index[class].is_cpp() {
            return Work::None;
        }
        let ty = index.field_type(class, field, 0);
        let in_source =
            ty.held().into_iter().map(|held| index.work(held, 0)).max().unwrap_or(Work::None);
        match (built, ty.innermost()) {
            // The source shows what the project's own constructors do, and the binary the rest.
            (Some(built), Ty::Class(_)) => built.library_work.max(in_source),
            (Some(built), _) => built.work,
            (None, Ty::Scalar(_) | Ty::Pointer(_)) => Work::None,
            (None, _) => Work::Unknown,
        }
    }

    /// Keeps the order of the members whose initialisers affect each other.
    /// `given` holds the values written for some members; the others take their defaults.
    pub fn order_by_effects(&mut self, class: ClassId, given: &[(usize, Node<'a>)], at: Node<'a>) {
        let fields = &self.index[class].fields;
        let effects_of = |field: usize| {
            let written =
                given.iter().filter(|(member, _)| *member == field).map(|&(_, value)| value);
            let mut values: Vec<Node> = written.collect();
            if values.is_empty() {
                values.extend(fields[field].declared.value());
            }
            let mut all: Vec<Effects> =
                values.iter().map(|&value| self.index.effects(value, 0)).collect();
            all.resize_with(all.len().max(1), Effects::default);
            all[0].is_memberwise =
                values.first().is_some_and(|&value| is_memberwise(value, fields[field].name));
            all[0].acts |= self.targets[&class].work[field] == Work::Unknown;
            all
        };
        let effects: Vec<Vec<Effects>> = (0..fields.len()).map(effects_of).collect();
        for (later, own) in effects.iter().enumerate() {
            for (earlier, other) in effects[..later].iter().enumerate() {
                if own.iter().any(|own| other.iter().any(|other| own.conflicts_with(other))) {
                    self.restrict(class, Rule::InOrder(earlier, later), Cause::SideEffects, at);
                }
            }
        }
    }

    fn read_comparison(&mut self, name: Node<'a>) {
        let Some(function) =
            name.enclosing(&["function_definition", "declaration", "field_declaration"])
        else {
            return;
        };
        if !function.text().replace(' ', "").contains("=default") {
            return;
        }
        let parameters = function.descendants().filter(|node| node.is("parameter_declaration"));
        let types = parameters
            .filter_map(|parameter| parameter.field("type"))
            .map(|ty| self.index.resolve(ty, 0));
        for ty in types.chain([self.index.enclosing_class(name)]).collect::<Vec<Ty>>() {
            for &class in ty.classes() {
                self.stay_from(class, 0, Cause::Comparison, name);
            }
        }
    }

    fn read_initialiser_list(&mut self, list: Node<'a>) {
        let index = self.index;
        let owner = index.enclosing_class(list);
        let name = list
            .enclosing(&["function_definition"])
            .and_then(|function| Declared::all_in(function).next());
        let is_its_constructor = |class: &ClassId| match &owner {
            Ty::Unknown => name.is_some_and(|name| last_name(name.name()) == index[*class].name),
            known => known.classes().contains(class),
        };
        for class in self.ids().into_iter().filter(is_its_constructor) {
            let member = |entry: Node<'a>| {
                Some((index.member_path(class, entry.children().next()?.text())?[0].1, entry))
            };
            let entries: Vec<(usize, Node)> = list.children().filter_map(member).collect();
            let values: Vec<(usize, Node)> = entries
                .iter()
                .filter_map(|&(field, entry)| Some((field, entry.children().last()?)))
                .collect();
            for &(field, value) in &values {
                self.order_by_mentions(class, field, value);
            }
            self.order_by_effects(class, &values, list);
            let is_certain =
                owner == Ty::Class(class) && !list.parts().any(|part| part.is("ERROR"));
            self.sort_entries(class, list, &entries, is_certain);
        }
    }

    /// Entries swap only within a stretch that no directive or macro interrupts.
    fn sort_entries(
        &mut self,
        class: ClassId,
        list: Node<'a>,
        entries: &[(usize, Node<'a>)],
        is_certain: bool,
    ) {
        let (project, file) = (self.index.project, list.place().file);
        let is_movable = |entry: Node| {
            let has_own_ends = entry.first_origin().is_written && entry.last_origin().is_written;
            is_certain
                && has_own_ends
                && entry.place().file == file
                && project.sources[file].is_editable
        };
        let are_neighbours = |(_, one): &(usize, Node), (_, next): &(usize, Node)| {
            let gap = one.span().end..next.span().start;
            is_movable(*one) && is_movable(*next) && project.directives_in(file, &gap).is_empty()
        };
        let stretches: Vec<&[(usize, Node)]> = entries.chunk_by(are_neighbours).collect();
        for (position, stretch) in stretches.iter().enumerate() {
            for &(later, entry) in stretches[position + 1..].iter().copied().flatten() {
                let cause = if is_movable(entry) {
                    Cause::ConditionalInitialiser
                } else {
                    Cause::MacroInitialiser
                };
                for &(earlier, _) in stretch.iter().filter(|(earlier, _)| *earlier != later) {
                    self.restrict(class, Rule::InOrder(earlier, later), cause, entry);
                }
            }
            if let ([(_, first), .., (_, last)], Some(target)) =
                (stretch, self.targets.get_mut(&class))
            {
                let items = stretch
                    .iter()
                    .map(|&(member, entry)| Item { span: entry.span(), member })
                    .collect();
                let before = list.parts().take_while(|part| part != first).last().unwrap_or(list);
                let start = if position == 0 {
                    before.span().end.min(first.span().start)
                } else {
                    first.span().start
                };
                let end = crate::patch::text::trivia::line_end(
                    &project.sources[file].text,
                    last.span().end,
                );
                target.study.add_list(List {
                    file,
                    inside: start..end,
                    items,
                    style: Style::Sorted,
                });
            }
        }
    }

    /// An initialiser keeps its side of each member that it names. Through `this` it may use any.
    fn order_by_mentions(&mut self, class: ClassId, field: usize, value: Node<'a>) {
        let index = self.index;
        let is_method = |name: &'a str| {
            let lineage = index.lineage(class);
            let is_own = |method: &&Declared| {
                lineage.iter().any(|&owner| index[owner].body.contains(method.statement))
            };
            let mut methods = index.globals(Space::Value, name).iter().filter(is_own);
            methods.any(|method| method.as_function().is_some() && !method.has_specifier("static"))
        };
        for node in value.descendants() {
            let through_this =
                node.parent().filter(|parent| node.is("this") && parent.is("field_expression"));
            let name = match node.kind() {
                "identifier" | "type_identifier" if index.local(node).is_none() => node.text(),
                "this" => through_this.map_or("", |access| access.field_text("field")),
                _ => continue,
            };
            let others = match index.member_path(class, name) {
                Some(path) => path[0].1..path[0].1 + 1,
                None if node.is("this") || is_method(name) => 0..index[class].fields.len(),
                None => continue,
            };
            for other in others.filter(|&other| other != field) {
                self.restrict(class, Rule::InOrder(other, field), Cause::ReadsMember, node);
            }
        }
    }
}
