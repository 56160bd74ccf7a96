//! A list or a binding that is for a wanted type: how to rewrite it, or what it holds in place.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::effects::Behaviour;
use super::targets::Targets;
use super::unseen_lists;
use crate::patch::c::facts::*;
use crate::patch::c::finding::Demand;
use crate::patch::c::punctuation::{Token, closing, has_directive, items, tokens};
use crate::patch::study::{Cause, Rule};
use crate::patch::text::{FileId, Filler, Item, List, Span, Style};

/// The text of a list whose items can be moved.
struct Written {
    file: FileId,
    inside: Span,
    items: Vec<Span>,
}

pub fn read(targets: &mut Targets, behaviour: &Behaviour) {
    let notes = &targets.linked.notes;
    // In a template or a macro, one text may be a list for several types, or in C and in C++.
    let mut meanings: HashMap<Site, HashSet<(Option<usize>, bool)>> = HashMap::default();
    for note in notes {
        let (site, meaning) = match note {
            Note::List(list) => {
                (list.extent.start, (targets.declaration_of(list.record), list.is_cpp))
            }
            Note::Binding(binding) => {
                (binding.site, (targets.declaration_of(binding.record), true))
            }
            Note::OtherList(site) => (*site, (None, true)),
            _ => continue,
        };
        meanings.entry(site).or_default().insert(meaning);
    }
    let is_shared = |site: Site| !meanings[&site].iter().map(|meaning| meaning.0).all_equal();
    unseen_lists::hold(targets, |site| meanings.contains_key(&site));
    for note in notes {
        match note {
            Note::List(list) if targets.study(list.record).is_some() => {
                let is_cpp = meanings[&list.extent.start].iter().any(|meaning| meaning.1);
                read_list(targets, behaviour, list, is_cpp, is_shared(list.extent.start));
            }
            Note::Binding(binding) => read_binding(targets, binding, is_shared(binding.site)),
            _ => {}
        }
    }
}

/// The error is the reason why the items between the brackets cannot be edited.
fn written(
    targets: &Targets,
    open: Site,
    end: Option<usize>,
    starts: &[Site],
    is_shared: bool,
) -> Result<Written, Cause> {
    let file = targets.project.file(open.file).ok_or(Cause::MacroInitialiser)?;
    let (source, start) = (&targets.sources[file], open.offset as usize);
    let has_bracket = source.text.get(start).is_some_and(|first| b"{[".contains(first));
    let close = closing(&source.text, start)
        .filter(|&close| has_bracket && end.is_none_or(|end| end == close));
    let inside = start + 1..close.ok_or(Cause::MacroInitialiser)? - 1;
    if tokens(&source.text, inside.clone()).any(|token| token.is(b'#')) {
        return Err(Cause::ConditionalInitialiser);
    }
    // These macros give another value in another place.
    let is_placed = |token: &Token| {
        [&b"__COUNTER__"[..], b"__LINE__"].contains(&&source.text[token.span.clone()])
    };
    if tokens(&source.text, inside.clone()).filter(is_placed).count() > 1 {
        return Err(Cause::MacroInitialiser);
    }
    let in_file = starts.iter().filter(|site| site.file == open.file);
    let positions: Vec<usize> = in_file.map(|site| site.offset as usize).collect();
    let items =
        items(&source.text, inside.clone(), &positions).filter(|items| items.len() == starts.len());
    match items {
        None => Err(Cause::MacroInitialiser),
        Some(_) if is_shared => Err(Cause::PositionalUse),
        Some(_) if !source.is_editable => Err(Cause::UneditableInitialiser),
        Some(items) => Ok(Written { file, inside, items }),
    }
}

fn read_binding(targets: &mut Targets, binding: &Binding, is_shared: bool) {
    // The members that a binding names may all belong to a base.
    let contents = targets.linked.contents(binding.record);
    let Some(record) = contents.into_iter().find(|record| !record.fields.is_empty()) else {
        return;
    };
    let Some(study) = targets.study(record.key) else { return };
    let starts: Vec<Site> = binding.names.iter().map(|&(_, site)| site).collect();
    let is_whole = starts.len() == study.body.members.len()
        && study.body.members.iter().all(|member| !member.is_conditional);
    match written(targets, binding.site, None, &starts, is_shared) {
        Ok(Written { file, inside, items }) if is_whole => {
            let items =
                items.into_iter().enumerate().map(|(member, span)| Item { span, member }).collect();
            if let Some(study) = targets.study_mut(record.key) {
                study.add_list(List { file, inside, items, style: Style::Sorted });
            }
        }
        _ => targets.apply(Demand::keep_order(record.key, Cause::PositionalUse).at(binding.site)),
    }
}

fn read_list(
    targets: &mut Targets,
    behaviour: &Behaviour,
    list: &BracedList,
    is_cpp: bool,
    is_shared: bool,
) {
    let (Some(record), site) = (targets.linked.record(list.record), list.extent.start) else {
        return;
    };
    let given: Vec<(u32, &Effects)> =
        list.items.iter().filter_map(|item| Some((item.field?, &item.effects))).collect();
    behaviour.order(targets, record, &given, site);
    if has_disabled_neighbour(targets, list) {
        let reason = "a row of this table is under an `#if` that is off".to_owned();
        targets.apply(Demand::Doubt(record.key, reason).at(site));
    }
    let has_no_defaults = (0..record.fields.len())
        .all(|index| behaviour.default_value(targets, record.field_ref(index)).is_none());
    let is_zeroed = |field: &Field| field.takes_zero() && (!is_cpp || list.items.len() == 1);
    let zeroes_all = list.items.iter().all(|item| item.is_zero && !item.is_designated)
        && record.bases.is_empty()
        && has_no_defaults
        && record.fields.iter().all(is_zeroed);
    let starts: Vec<Site> = list.items.iter().map(|item| item.start).collect();
    let text = written(targets, site, Some(list.extent.end as usize), &starts, is_shared);
    let member = |item: &ListItem| targets.member(record.field_ref(item.field? as usize));
    let members: Vec<Option<usize>> = list.items.iter().map(member).collect();
    let is_designated = list.items.iter().all(|item| item.is_designated);
    let outcome = match text {
        _ if zeroes_all && text.as_ref().err() != Some(&Cause::ConditionalInitialiser) => return,
        _ if is_designated && !is_cpp && only_designators_are_disabled(targets, list) => return,
        Ok(text) => rewrite(targets, behaviour, record, list, &members, text, is_cpp),
        Err(cause) => Err(cause),
    };
    match (outcome, members.iter().flatten().max()) {
        (Err(cause @ Cause::ConditionalInitialiser), _) => {
            targets.apply(Demand::keep_order(record.key, cause).at(site))
        }
        (Err(cause), _) if is_designated => {
            for (&one, &next) in members.iter().flatten().dedup().tuple_windows() {
                targets.restrict(record.key, Rule::InOrder(one, next), cause, site);
            }
        }
        (Err(cause), Some(&last)) => {
            targets.restrict(record.key, Rule::Stay(0..last + 1), cause, site)
        }
        _ => {}
    }
}

fn rewrite(
    targets: &mut Targets,
    behaviour: &Behaviour,
    record: &Record,
    list: &BracedList,
    members: &[Option<usize>],
    text: Written,
    is_cpp: bool,
) -> Result<(), Cause> {
    let Some(body) = targets.study(record.key).map(|study| &study.body) else { return Ok(()) };
    let entries = || {
        list.items.iter().zip(members).zip(&text.items).filter_map(|((own, member), span)| {
            Some((own, Item { span: span.clone(), member: (*member)? }))
        })
    };
    let positional: Vec<Item> =
        entries().filter(|(own, _)| !own.is_designated).map(|(_, item)| item).collect();
    let has_designators = list.items.iter().any(|item| item.is_designated);
    let is_complete = members.iter().skip(record.bases.len()).all(Option::is_some);
    let can_designate = !is_cpp
        && is_complete
        && positional.iter().all(|item| !body.members[item.member].name.is_empty());
    let first_conditional = body.members.iter().position(|member| member.is_conditional);
    // Past a member under `#if`, an item is for another member in another configuration.
    if first_conditional.is_some_and(|first| positional.iter().any(|item| item.member >= first)) {
        return Err(Cause::ConditionalInitialiser);
    }
    let (items, style) = match (positional.is_empty(), has_designators) {
        _ if !is_complete => return Err(Cause::ElidedBraces),
        (true, _) => (entries().map(|(_, item)| item).collect(), Style::Sorted),
        (false, true) if can_designate => (positional, Style::Designated),
        (false, true) => return Err(Cause::PositionalUse),
        (false, false) => {
            let fillers = fillers(targets, behaviour, record, list, &positional, is_cpp);
            (positional, Style::Positional { fillers, can_designate })
        }
    };
    if let Some(study) = targets.study_mut(record.key) {
        study.add_list(List { file: text.file, inside: text.inside, items, style });
    }
    Ok(())
}

/// The value that each member has when the list leaves it out. One that cannot be written stays out.
fn fillers(
    targets: &mut Targets,
    behaviour: &Behaviour,
    record: &Record,
    list: &BracedList,
    given: &[Item],
    is_cpp: bool,
) -> Vec<Filler> {
    let members =
        targets.study(record.key).map(|study| study.body.members.clone()).unwrap_or_default();
    let mut fillers = vec![None; members.len()];
    for (index, field) in record.fields.iter().enumerate() {
        let member = targets.member(record.field_ref(index));
        let Some(member) = member.filter(|&own| !members[own].is_conditional) else { continue };
        let is_scalar =
            field.takes_zero() || (!is_cpp && !field.is_array && field.held().is_none());
        fillers[member] = match behaviour.default_value(targets, record.field_ref(index)) {
            Some(default) => default.literal.clone().map(Filler::Value),
            None if is_cpp && list.is_cpp && record.is_cpp => Some(Filler::Value("{}".to_owned())),
            None if is_scalar => Some(Filler::Value("0".to_owned())),
            None => Some(Filler::Designators),
        };
    }
    let is_given = |member| given.iter().any(|item| item.member == member);
    let left_out = fillers.iter().positions(Option::is_none).filter(|&member| !is_given(member));
    for (left_out, item) in left_out.cartesian_product(given) {
        let rule = Rule::InOrder(item.member, left_out);
        targets.restrict(record.key, rule, Cause::DefaultValue, list.extent.start);
    }
    fillers.into_iter().map(|filler| filler.unwrap_or(Filler::Value(String::new()))).collect()
}

fn text_of<'a>(targets: &Targets<'a>, list: &BracedList) -> Option<(&'a [u8], Span)> {
    let (text, span) =
        (&targets.sources[targets.project.file(list.extent.start.file)?].text, list.extent.span());
    text.get(span.clone())?.starts_with(b"{").then_some((text, span))
}

/// Whether every item of a list, under whichever `#if`, starts with a designator.
fn only_designators_are_disabled(targets: &Targets, list: &BracedList) -> bool {
    let written = text_of(targets, list).filter(|(text, span)| has_directive(text, span.clone()));
    let Some((text, span)) = written else { return true };
    let code: Vec<_> =
        tokens(text, span.start + 1..span.end - 1).filter(|token| token.first != b'#').collect();
    code.split(|token| token.is(b',')).filter_map(<[_]>::first).all(|first| first.first == b'.')
}

/// Whether the next row of the table that a list is in lies under an `#if` that no unit compiled.
fn has_disabled_neighbour(targets: &Targets, list: &BracedList) -> bool {
    let is_by_name = list.items.iter().all(|item| item.is_designated && !list.is_cpp);
    let Some((text, span)) = text_of(targets, list).filter(|_| !is_by_name) else { return false };
    let mut after = tokens(text, span.end..text.len()).skip_while(|token| token.first == b',');
    let is_before_directive = after.next().is_some_and(|token| token.first == b'#');
    let next_row = is_before_directive.then(|| after.find(|token| token.first != b'#')).flatten();
    let before = text[..span.start].trim_ascii_end();
    let line = crate::patch::text::trivia::line_start(text, before.len());
    let is_after_directive = text[line..before.len()].trim_ascii_start().starts_with(b"#");
    let above = text[..line].trim_ascii_end();
    let previous_row = (is_after_directive && above.ends_with(b"},")).then_some(above);
    let rows = [
        next_row.filter(|row| row.first == b'{').map(|row| row.span.start),
        previous_row.map(|above| above.len() - 2),
    ];
    let is_listed = |offset: usize| {
        let site = Site { offset: offset as u32, ..list.extent.start };
        let is_row =
            |other: &BracedList| other.record == list.record && other.extent.contains(site);
        targets.linked.notes.iter().any(|note| matches!(note, Note::List(other) if is_row(other)))
    };
    rows.into_iter().flatten().any(|offset| !is_listed(offset))
}
