//! What the analysis needs to know of each record, worked out once.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::model::reachable;
use crate::patch::c::facts::*;
use crate::patch::c::rules::Plugins;

/// The objects of a record are told apart if it has at most this many members, and leads to at most
/// this many such records. That covers lists, tables and trees, and leaves out a program's big structs.
const MOST_FIELDS: usize = 24;
const MOST_RECORDS: usize = 16;

pub struct Shape {
    /// Stands for all objects of the record, where they are not told apart.
    pub family: Key,
    /// The same for records that a pointer to one of them could be taken for.
    pub head: Key,
    /// The cell of each member. Records that start with the same members share those cells.
    pub members: Vec<Key>,
    /// Each object has a node of its own.
    pub is_told_apart: bool,
    /// It is told apart, and it leads to an untyped pointer.
    pub is_container: bool,
    /// It is a union whose members are views of one value.
    pub is_overlay: bool,
    /// A library declares it only as room for other objects, as `std::aligned_storage`.
    pub is_storage: bool,
    /// The file that defines it, if that file keeps tags in the low bits of pointers to it.
    pub tagged_in: Option<Key>,
}

pub struct Shapes<'a> {
    pub linked: &'a Linked<'a>,
    pub plugins: &'a Plugins,
    shapes: Vec<Shape>,
    /// The position in `shapes` by a record's key, and by its declared key.
    positions: HashMap<Key, usize>,
    /// Pairs of families of which one is a base of the other, in both orders.
    related: HashSet<(Key, Key)>,
    /// For each class, the project's classes that name it as a base.
    heirs: HashMap<Key, Vec<Key>>,
}

impl<'a> Shapes<'a> {
    pub fn new(linked: &'a Linked<'a>, plugins: &'a Plugins) -> Self {
        let family = |key: Key| linked.record(key).map_or(key, |record| record.declared_key);
        let (mut untraceable, mut related) = (HashSet::default(), HashSet::default());
        let mut tagged = HashSet::default();
        for note in &linked.notes {
            match **note {
                Note::Untraceable(record) => _ = untraceable.insert(family(record)),
                Note::Tagged(record) => _ = tagged.insert(record),
                Note::Related(one, other) => {
                    related.extend([(family(one), family(other)), (family(other), family(one))]);
                }
                _ => {}
            }
        }
        let is_small = |record: &Record| {
            let is_simple = record.is_plain && !record.is_standard && record.bases.is_empty();
            is_simple
                && record.fields.len() <= MOST_FIELDS
                && !untraceable.contains(&record.declared_key)
        };
        let shape_of = |record: &'a Record| {
            let reached = small_records_from(linked, record, is_small).filter(|_| is_small(record));
            let is_untyped = |field: &Field| field.class == FieldClass::Pointer(None);
            let fields = reached.iter().flatten().flat_map(|record| &record.fields);
            Shape {
                family: record.declared_key,
                head: head_of(linked, record),
                members: member_cells(linked, record),
                is_told_apart: reached.is_some(),
                is_container: { fields }.any(is_untyped),
                is_storage: is_storage(linked, record),
                is_overlay: linked.overlays.contains_key(&record.key),
                tagged_in: tagged.contains(&record.key).then_some(record.site.file),
            }
        };
        let records = || linked.records.values().copied();
        let keys = |(at, record): (usize, &Record)| [(record.key, at), (record.declared_key, at)];
        let positions = records().enumerate().flat_map(keys).collect();
        let mut heirs: HashMap<Key, Vec<Key>> = HashMap::default();
        for heir in records().filter(|heir| !linked.is_system(heir.site)) {
            for &base in &heir.bases {
                heirs.entry(base).or_default().push(heir.key);
            }
        }
        Self {
            linked,
            plugins,
            shapes: records().map(shape_of).collect(),
            positions,
            related,
            heirs,
        }
    }

    /// `None` for a record that no unit defines, and whose address is therefore as good as untyped.
    pub fn get(&self, record: Key) -> Option<&Shape> {
        self.positions.get(&record).map(|&position| &self.shapes[position])
    }

    /// Whether one of two classes is a base of the other.
    pub fn are_related(&self, one: &Record, other: &Record) -> bool {
        self.related.contains(&(one.declared_key, other.declared_key))
            || self.derives(one, other)
            || self.derives(other, one)
    }

    /// The project's classes that derive from this one, in any number of steps.
    pub fn heirs(&self, class: Key) -> Vec<Key> {
        let direct = |class: Key| self.heirs.get(&class).into_iter().flatten().copied();
        reachable(direct(class), direct).into_iter().sorted().collect()
    }

    fn derives(&self, class: &Record, base: &Record) -> bool {
        let mut bases = class.bases.iter().filter_map(|&own| self.linked.record(own));
        bases.any(|own| own.declared_key == base.declared_key || self.derives(own, base))
    }

    /// A record, its first member if that is a record, that one's first member, and so on.
    pub fn first_members(&self, record: &'a Record) -> impl Iterator<Item = &'a Record> {
        std::iter::successors(Some(record), |outer| first_part(self.linked, outer))
    }
}

/// The base or the member that lies at the start of a record, if that is a record too.
fn first_part<'a>(linked: &Linked<'a>, record: &Record) -> Option<&'a Record> {
    let first = record.bases.first().copied().or_else(|| record.fields.first()?.held())?;
    linked.records.get(&first).copied()
}

/// `None` if there are too many.
fn small_records_from<'a>(
    linked: &Linked<'a>,
    record: &'a Record,
    is_small: impl Fn(&Record) -> bool,
) -> Option<Vec<&'a Record>> {
    let (mut found, mut done) = (vec![record], 0);
    while let Some(&outer) = found.get(done).filter(|_| found.len() <= MOST_RECORDS) {
        for inner in outer.fields.iter().filter_map(|field| linked.record(field.led_to()?)) {
            if is_small(inner) && found.iter().all(|known| known.declared_key != inner.declared_key)
            {
                found.push(inner);
            }
        }
        done += 1;
    }
    (found.len() <= MOST_RECORDS).then_some(found)
}

fn is_storage(linked: &Linked, record: &Record) -> bool {
    let is_room = |field: &Field| match field.held().and_then(|inner| linked.record(inner)) {
        Some(inner) => is_storage(linked, inner),
        None => field.is_array && field.align == 1,
    };
    record.is_standard
        && record.bases.is_empty()
        && (record.is_union || record.fields.iter().all(is_room))
}

/// Only C's kind of struct is laid over another that merely starts alike.
fn is_like_c(record: &Record) -> bool {
    let is_struct = !record.is_union && record.template_arguments.is_empty();
    is_struct && record.is_plain && !record.is_standard
}

fn head_of(linked: &Linked, record: &Record) -> Key {
    match (first_part(linked, record), record.fields.first()) {
        (Some(inner), _) => head_of(linked, inner),
        (None, Some(first)) if is_like_c(record) => Key::of(&first.name),
        _ => record.declared_key,
    }
}

fn member_cells(linked: &Linked, record: &Record) -> Vec<Key> {
    let cell = |before: &mut Key, field: &Field| {
        let led_to = field.led_to().and_then(|inner| linked.record(inner));
        *before = Key::of((*before, &field.name, led_to.map(|inner| inner.declared_key)));
        Some(if is_like_c(record) { *before } else { field.key })
    };
    record.fields.iter().scan(Key::default(), cell).collect()
}
