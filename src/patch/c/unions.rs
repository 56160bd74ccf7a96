//! Tells a union that holds one of several things from one that gives several views of one thing.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::facts::*;
use super::finding::{Demand, Finding};
use super::tag_checks::TagChecks;
use crate::patch::study::Cause;

/// The uses of one union.
#[derive(Default)]
struct Uses {
    all: Vec<UnionUse>,
    /// Where each member is first read, and first written.
    read: BTreeMap<u32, Site>,
    written: BTreeMap<u32, Site>,
}

fn uses(linked: &Linked) -> BTreeMap<Key, Uses> {
    let mut all: BTreeMap<Key, Uses> = BTreeMap::new();
    for &own in notes_of!(&linked.notes, Note::UnionUse) {
        let uses = all.entry(own.member.record).or_default();
        for (firsts, applies) in [(&mut uses.read, own.reads), (&mut uses.written, own.writes)] {
            if applies {
                let first = firsts.entry(own.member.index).or_insert(own.site);
                *first = own.site.min(*first);
            }
        }
        uses.all.push(own);
    }
    all
}

/// The unions in which what one member stores may be read through another, each with such a read.
///
/// A union holds one thing at a time if the code writes each member that it reads, and if something can
/// say which member that is: a number beside the union, or a first member that all its records share.
pub fn overlays(linked: &Linked) -> HashMap<Key, Site> {
    let tagged = tags_beside(linked);
    let mut found = HashMap::default();
    for (key, Uses { read, written, .. }) in uses(linked) {
        let Some(union) = linked.record(key) else { continue };
        let used: BTreeMap<u32, Site> =
            written.iter().chain(&read).map(|(&index, &site)| (index, site)).collect();
        let fields =
            || used.iter().map(|(&index, &site)| (&union.fields[index as usize], index, site));
        let has_header = shared_members(linked, union) > 0;
        let is_view = |&(field, index, _): &(&Field, u32, Site)| {
            let is_whole = |(other, ..): (&Field, u32, Site)| {
                other.held().is_some() && other.size <= field.size
            };
            let is_raw = field.led_to().is_none()
                && field.class != FieldClass::Pointer(None)
                && fields().any(is_whole);
            let is_set = written.contains_key(&index) || is_header(linked, union, field);
            is_raw || !is_set
        };
        let is_untagged = !tagged.contains_key(&key) && !has_header;
        if let Some((field, index, site)) =
            fields().find(is_view).or(fields().next().filter(|_| is_untagged))
            && (used.len() > 1 || (field.led_to().is_none() && !written.contains_key(&index)))
        {
            found.insert(key, site);
        }
    }
    found
}

/// For each union that has numbers beside it in some struct, those numbers.
fn tags_beside(linked: &Linked) -> HashMap<Key, Vec<FieldRef>> {
    let is_tag = |field: &Field| {
        !field.is_array && matches!(field.class, FieldClass::Integer | FieldClass::Enum(_))
    };
    let is_union = |&key: &Key| linked.record(key).is_some_and(|record| record.is_union);
    let mut tags: HashMap<Key, Vec<FieldRef>> = HashMap::default();
    for holder in linked.records.values().filter(|holder| !holder.is_union) {
        for union in holder.held().filter(is_union) {
            for tag in holder.fields.iter().positions(is_tag) {
                tags.entry(union).or_default().push(holder.field_ref(tag));
            }
        }
    }
    tags
}

/// The numbers that the records of a union start with, and that may therefore be its tag.
fn tags_inside(linked: &Linked, union: &Record) -> Vec<FieldRef> {
    let shared = shared_members(linked, union);
    let mut tags = Vec::new();
    for record in records_in(linked, union) {
        for (position, field) in record.fields.iter().enumerate().take(shared) {
            tags.push(record.field_ref(position));
            for inner in field.held().into_iter().flat_map(|inner| linked.contents(inner)) {
                tags.extend((0..inner.fields.len()).map(|own| inner.field_ref(own)));
            }
        }
    }
    let is_plain_tag = |field: &Field| is_header(linked, union, field);
    tags.extend(union.fields.iter().positions(is_plain_tag).map(|own| union.field_ref(own)));
    tags
}

fn records_in<'a>(linked: &Linked<'a>, union: &Record) -> Vec<&'a Record> {
    union.fields.iter().filter_map(|field| linked.record(field.held()?)).collect()
}

/// How many members at the start of two records have the same types.
pub fn common_start(one: &Record, other: &Record) -> usize {
    let pairs = one.fields.iter().zip(&other.fields);
    pairs.take_while(|(one, other)| one.type_key == other.type_key).count()
}

/// How many members all the records in a union start with, by name and by type.
fn shared_members(linked: &Linked, union: &Record) -> usize {
    let records = records_in(linked, union);
    let same_names = |pair: &[&Record]| {
        let fields = pair[0].fields.iter().zip(&pair[1].fields);
        let names = fields.take_while(|(one, other)| one.name == other.name);
        names.count().min(common_start(pair[0], pair[1]))
    };
    records.windows(2).map(same_names).min().unwrap_or(0)
}

/// Whether a member is no more than the start that the union's records share.
fn is_header(linked: &Linked, union: &Record, field: &Field) -> bool {
    let shared = shared_members(linked, union);
    match field.held().and_then(|record| linked.record(record)) {
        _ if shared == 0 => false,
        Some(record) => record.fields.len() == shared,
        None => records_in(linked, union).iter().all(|record| record.fields[0].size == field.size),
    }
}

pub fn findings(linked: &Linked) -> Vec<Finding> {
    let mut findings = Vec::new();
    let (mut beside, checks) = (tags_beside(linked), TagChecks::new(linked));
    for (key, uses) in uses(linked) {
        let Some(union) = linked.record(key) else { continue };
        if let Some(&site) = linked.overlays.get(&union.key) {
            findings.push(Demand::Freeze(union.key, Cause::Union).at(site));
            continue;
        }
        let mut tags = beside.remove(&key).unwrap_or_default();
        tags.extend(tags_inside(linked, union));
        let is_header =
            |member: FieldRef| is_header(linked, union, &union.fields[member.index as usize]);
        if let Some(site) = checks.first_blind_read(&uses.all, &tags, is_header) {
            let reason = "its union is read where no tag says which member was stored".to_owned();
            findings.push(Demand::Doubt(key, reason).at(site));
        }
        // C lets code read the members that two records start with through either of them.
        let records = records_in(linked, union);
        for record in &records {
            let others = records.iter().filter(|other| other.key != record.key);
            let count = others.map(|other| common_start(record, other)).max().unwrap_or(0);
            let stay = |last| Demand::StayUpTo(record.field_ref(last), Cause::Union).at(union.site);
            findings.extend(count.checked_sub(1).map(stay));
        }
    }
    findings
}
