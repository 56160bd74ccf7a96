//! Tells a union that holds one of several things from one that gives several views of one thing.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::facts::*;
use super::finding::{Demand, Finding};
use crate::patch::study::Cause;

/// Where each member of one union is first read, and first written.
#[derive(Default)]
struct Uses {
    read: BTreeMap<u32, Site>,
    written: BTreeMap<u32, Site>,
}

fn uses(linked: &Linked) -> BTreeMap<Key, Uses> {
    let mut all: BTreeMap<Key, Uses> = BTreeMap::new();
    for note in &linked.notes {
        let (field, site, is_read) = match **note {
            Note::UnionMemberRead(field, site) => (field, site, true),
            Note::UnionMemberWritten(field, site) => (field, site, false),
            _ => continue,
        };
        let uses = all.entry(field.record).or_default();
        let first = if is_read { &mut uses.read } else { &mut uses.written }
            .entry(field.index)
            .or_insert(site);
        *first = site.min(*first);
    }
    all
}

/// The unions in which what one member stores may be read through another, each with such a read.
///
/// A union holds one thing at a time if the code writes each member that it reads, and if something can
/// say which member that is: a number beside the union, or a first member that all its records share.
pub fn overlays(linked: &Linked) -> HashMap<Key, Site> {
    let is_tag = |field: &Field| {
        !field.is_array && matches!(field.class, FieldClass::Integer | FieldClass::Enum(_))
    };
    let holders =
        linked.records.values().filter(|own| !own.is_union && own.fields.iter().any(is_tag));
    let tagged: HashSet<Key> = holders.flat_map(|holder| holder.held()).collect();
    let mut found = HashMap::default();
    for (key, Uses { read, written }) in uses(linked) {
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
            let is_set =
                written.contains_key(&index) || (has_header && is_header(linked, union, field));
            is_raw || !is_set
        };
        let is_untagged = !tagged.contains(&key) && !has_header;
        if let Some((field, index, site)) =
            fields().find(is_view).or(fields().next().filter(|_| is_untagged))
            && (used.len() > 1 || (field.led_to().is_none() && !written.contains_key(&index)))
        {
            found.insert(key, site);
        }
    }
    found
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
    match field.held().and_then(|record| linked.record(record)) {
        Some(record) => record.fields.len() == shared_members(linked, union),
        None => records_in(linked, union).iter().all(|record| record.fields[0].size == field.size),
    }
}

pub fn findings(linked: &Linked) -> Vec<Finding> {
    let mut findings = Vec::new();
    for union in uses(linked).into_keys().filter_map(|key| linked.record(key)) {
        if let Some(&site) = linked.overlays.get(&union.key) {
            findings.push(Demand::Freeze(union.key, Cause::Union).at(site));
            continue;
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
