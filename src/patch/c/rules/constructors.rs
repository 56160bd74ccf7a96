//! What C++ itself does in member order: it makes members, and destroys them in reverse.

use foldhash::HashSet;
use itertools::Itertools;

use super::effects::Behaviour;
use super::targets::Targets;
use crate::patch::c::facts::*;
use crate::patch::c::punctuation::{Token, closing, has_directive, tokens};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{Item, List, Span, Style, trivia};

pub fn read(targets: &mut Targets, behaviour: &Behaviour) {
    let linked = targets.linked;
    for record in targets.records().into_iter().filter(|record| record.is_cpp) {
        let is_working = |&index: &usize| behaviour.does_work(&record.fields[index]);
        let working: Vec<usize> = (0..record.fields.len()).filter(is_working).collect();
        for (&one, &next) in working.iter().tuple_windows() {
            targets.keep_in_order(record, [one, next], Cause::Lifetimes, record.fields[next].site);
        }
        keep_unknown_members(targets, record, &working);
        behaviour.order(targets, record, &[], record.site);
    }
    let constructors = || notes_of!(&linked.notes, Note::Constructor);
    let instantiated: HashSet<Site> =
        constructors().filter(|own| !own.is_template).map(|own| own.site).collect();
    for constructor in constructors() {
        let Some(record) = linked.record(constructor.record) else { continue };
        if targets.study(record.key).is_none() {
            continue;
        }
        if !constructor.is_template || !instantiated.contains(&constructor.site) {
            let given: Vec<(u32, &Effects)> =
                constructor.entries.iter().map(|entry| (entry.field, &entry.effects)).collect();
            let site = constructor.entries.first().map_or(constructor.site, |first| first.site);
            behaviour.order(targets, record, &given, site);
        }
        sort_entries(targets, constructor);
    }
}

/// A member that only another configuration has may do any work.
fn keep_unknown_members(targets: &mut Targets, record: &Record, working: &[usize]) {
    let Some(study) = targets.study(record.key) else { return };
    let is_unknown = |member: &usize| {
        let own = &study.body.members[*member];
        own.is_conditional && record.fields.iter().all(|field| field.name != own.name)
    };
    let unknown = (0..study.body.members.len()).filter(is_unknown).collect_vec();
    for (&unknown, &index) in unknown.iter().cartesian_product(working) {
        if let Some(member) = targets.member(record.field_ref(index)) {
            let site = record.fields[index].site;
            targets.restrict(record.key, Rule::InOrder(member, unknown), Cause::Lifetimes, site);
        }
    }
}

struct Entry {
    member: usize,
    site: Site,
    /// `None` where its text cannot be moved.
    span: Option<Span>,
}

/// Entries swap only within a stretch that no directive or macro interrupts.
fn sort_entries(targets: &mut Targets, constructor: &Constructor) {
    let Some(first) = constructor.entries.first() else { return };
    let Some(file) = targets.project.file(first.site.file) else { return };
    let (source, record) = (&targets.sources[file], constructor.record);
    let text = &source.text;
    let entry = |written: &ConstructorEntry| {
        let start = written.site.offset as usize;
        let is_written = written.site.file == first.site.file
            && text.get(start..).is_some_and(|rest| rest.starts_with(written.name.as_bytes()));
        let end = (is_written && source.is_editable).then(|| closing(text, start)).flatten();
        let member = targets.member(FieldRef { record, index: written.field })?;
        Some(Entry { member, site: written.site, span: end.map(|end| start..end) })
    };
    let mut entries: Vec<Entry> = constructor.entries.iter().filter_map(entry).collect();
    entries.sort_by_key(|entry| entry.site);
    let are_neighbours = |one: &Entry, next: &Entry| {
        let gap = one.span.as_ref().zip(next.span.as_ref()).map(|(one, next)| one.end..next.start);
        gap.is_some_and(|gap| {
            gap.start < gap.end && tokens(text, gap).map(|token| token.first).eq([b','])
        })
    };
    let stretches: Vec<&[Entry]> = entries.chunk_by(are_neighbours).collect();
    for (position, stretch) in stretches.iter().enumerate() {
        for later in stretches[position + 1..].iter().copied().flatten() {
            let cause = match (&later.span, source.is_editable) {
                (_, false) => Cause::UneditableInitialiser,
                (Some(_), _) if stretch[0].span.is_some() => Cause::ConditionalInitialiser,
                _ => Cause::MacroInitialiser,
            };
            for earlier in stretch.iter().filter(|earlier| earlier.member != later.member) {
                let rule = Rule::InOrder(earlier.member, later.member);
                targets.restrict(record, rule, cause, later.site);
            }
        }
        let item = |entry: &Entry| Some(Item { span: entry.span.clone()?, member: entry.member });
        let items: Vec<Item> = stretch.iter().filter_map(item).collect();
        if let ([first, .., last], Some(study)) = (&items[..], targets.study_mut(record)) {
            let after_name =
                tokens(text, constructor.site.offset as usize..first.span.start).last();
            let start = after_name
                .filter(|_| position == 0)
                .map_or(first.span.start, |before| before.span.end);
            let inside = start..trivia::line_end(text, last.span.end);
            study.add_list(List { file, inside, items, style: Style::Sorted });
        }
    }
    keep_disabled_entries(targets, constructor, &entries, text);
}

/// An entry under an `#if` that is off may use any other member, and must stay in order with them.
fn keep_disabled_entries(
    targets: &mut Targets,
    constructor: &Constructor,
    entries: &[Entry],
    text: &[u8],
) {
    let Some(last) = entries.last().and_then(|last| last.span.as_ref()) else { return };
    let Some(study) = targets.study(constructor.record) else { return };
    let start = last.start.min(constructor.site.offset as usize);
    let mut previous = b' ';
    let is_body = |token: &Token| {
        let follows_entry = b")}#".contains(&std::mem::replace(&mut previous, token.first));
        token.first == b'{'
            && token.depth == 1
            && (follows_entry || token.span.start == trivia::comments(text, last.end..text.len()).1)
    };
    let end =
        tokens(text, last.end..text.len()).find(is_body).map_or(last.end, |brace| brace.span.start);
    if !has_directive(text, start..end) {
        return;
    }
    let outermost = tokens(text, start..end).filter(|token| token.depth == 0);
    let names: HashSet<&[u8]> = outermost.map(|token| &text[token.span]).collect();
    let is_disabled = |member: &usize| {
        names.contains(study.body.members[*member].name.as_bytes())
            && entries.iter().all(|entry| entry.member != *member)
    };
    let disabled = (0..study.body.members.len()).filter(is_disabled).collect_vec();
    for (&disabled, entry) in disabled.iter().cartesian_product(entries) {
        let rule = Rule::InOrder(entry.member, disabled);
        targets.restrict(constructor.record, rule, Cause::ConditionalInitialiser, entry.site);
    }
}
