//! The uses and the declarations that can be judged where they stand.

use foldhash::HashMap;
use itertools::Itertools;

use super::targets::Targets;
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};
use crate::patch::c::punctuation::tokens;
use crate::patch::remarks::is_type_kept;
use crate::patch::study::{Cause, Rule};

pub fn findings(linked: &Linked) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &note in &linked.notes {
        let mut add = |demand: Demand, site: Site| findings.push(demand.at(site));
        match *note {
            Note::Positional { record, count, site } if count > 0 => {
                let members = linked.record(record).map_or(0, |own| own.fields.len() as u32);
                let index = members.min(count).saturating_sub(1);
                add(Demand::StayUpTo(FieldRef { record, index }, Cause::PositionalUse), site);
            }
            Note::Elided(field, site) => {
                add(Demand::StayFrom(field, Cause::ElidedBraces), site);
                let Some(own) = linked.record(field.record) else { continue };
                let rest = own.fields.iter().skip(field.index as usize).filter_map(Field::held);
                let bases = own.bases.iter().copied().filter(|_| field.index == 0);
                for inner in rest.chain(bases).flat_map(|held| linked.contents(held)) {
                    add(Demand::keep_order(inner.key, Cause::ElidedBraces), site);
                }
            }
            Note::Comparison(record, site) => {
                add(Demand::keep_order(record, Cause::Comparison), site)
            }
            Note::Boundary(field, site) => add(Demand::Stay(field, Cause::Boundary), site),
            Note::Overrun(field, site) => add(Demand::StayFrom(field, Cause::AddressRun), site),
            // In C, the address of a first member may be freed, or be cast back where nothing shows it.
            Note::AddressTaken(field, site)
                if field.index == 0
                    && linked.record(field.record).is_some_and(|own| !own.is_cpp) =>
            {
                add(Demand::Stay(field, Cause::FirstMember), site);
            }
            Note::AddressTaken(field, site) => add(Demand::KeepRun(field), site),
            Note::AssertedLayout(record, site) => {
                add(Demand::Freeze(record, Cause::AssertedLayout), site)
            }
            Note::BitCast(record, site) => add(Demand::Freeze(record, Cause::Reinterpreted), site),
            Note::OversizedAllocation(record, site) => {
                for last in open_ends(linked, record) {
                    add(Demand::Stay(last, Cause::OpenEnd), site);
                }
            }
            _ => {}
        }
    }
    findings
}

/// The last member of a record, that one's last member and so on, if they lead to an array.
fn open_ends(linked: &Linked, record: Key) -> Vec<FieldRef> {
    let Some(own) = linked.record(record) else { return Vec::new() };
    let Some(last) = own.fields.last() else { return Vec::new() };
    let inner = last.held().filter(|_| !last.is_array);
    let mut ends = inner.map(|inner| open_ends(linked, inner)).unwrap_or_default();
    if last.is_array || !ends.is_empty() {
        ends.push(own.field_ref(own.fields.len() - 1));
    }
    ends
}

pub fn read_declarations(targets: &mut Targets) {
    let linked = targets.linked;
    let mut by_name: HashMap<&str, Vec<&Record>> = HashMap::default();
    for &record in linked.records.values().filter(|record| record.outline.is_some()) {
        if is_kept(targets, record) {
            targets.apply(Demand::Freeze(record.key, Cause::Kept).at(record.site));
        }
        by_name.entry(&record.name).or_default().push(record);
    }
    for record in targets.records() {
        keep_bit_fields_apart(targets, record);
        let namesakes = by_name.get(record.name.as_str()).into_iter().flatten();
        if let Some(copy) = namesakes.copied().find(|other| is_copy(record, other)) {
            targets.restrict(record.key, Rule::Frozen, Cause::Duplicate, copy.site);
        }
    }
}

/// A type that a comment keeps as it is keeps all that it holds.
fn is_kept(targets: &Targets, record: &Record) -> bool {
    let Some(outline) = &record.outline else { return false };
    let Some(file) = targets.project.file(record.site.file) else { return false };
    let (text, span) = (&targets.sources[file].text, outline.extent.span());
    let is_whole =
        outline.extent.start.file == record.site.file && !span.is_empty() && span.end <= text.len();
    let open =
        || tokens(text, span.clone()).find(|token| token.first == b'{').map(|brace| brace.span.end);
    let first_item = || tokens(text, open()?..span.end).next().map(|token| token.span.start);
    is_whole
        && first_item().is_some_and(|first| is_type_kept(text, span.start..first, span.end - 1))
}

/// Two files each declare one struct, and may pass it to each other.
fn is_copy(one: &Record, other: &Record) -> bool {
    let names = |record: &Record| record.fields.iter().map(|own| own.name.clone()).collect_vec();
    let is_one_name =
        one.declared_key == other.declared_key || (!one.is_cpp && !one.name.is_empty());
    let is_elsewhere =
        one.fields.first().map(|field| field.site) != other.fields.first().map(|field| field.site);
    is_one_name && is_elsewhere && !one.is_local && !other.is_local && names(one) == names(other)
}

/// Neighbouring bit-fields are one memory location, so two threads could no longer each write their own.
fn keep_bit_fields_apart(targets: &mut Targets, record: &Record) {
    let positions: Vec<usize> = (0..record.fields.len()).collect();
    let is_bit_field = |position: &usize| record.fields[*position].bit_width.is_some();
    let runs: Vec<&[usize]> =
        positions.chunk_by(|one, next| is_bit_field(one) == is_bit_field(next)).collect();
    for three in runs.windows(3).filter(|three| is_bit_field(&three[0][0])) {
        let fields = &record.fields;
        let fences = three[1].iter().filter(|&&at| fields[at].size > 0 || record.is_template);
        let fence = fences.min_by_key(|&&at| (fields[at].align, fields[at].size));
        let site = fields[three[2][0]].site;
        for (&bit_field, &fence) in three[0].iter().chain(three[2]).cartesian_product(fence) {
            targets.keep_in_order(record, [bit_field, fence], Cause::SeparateBitFields, site);
        }
    }
}
