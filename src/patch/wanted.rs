//! What the binary says of a type, as far as its source must be read against it.

use std::path::PathBuf;

use super::study::{Shape, Wanted, WantedMember, Work};
use super::text::{Sources, trivia};
use crate::explain::Analysis;
use crate::model::{Element, Extent, Language, RecordId, Source, Specials, names, paths};
use crate::schema::Origin;

/// A heuristic: standard types that do no more than their members do.
const WRAPPERS: [&str; 12] = [
    "atomic",
    "atomic_flag",
    "basic_string_view",
    "span",
    "pair",
    "array",
    "optional",
    "duration",
    "time_point",
    "complex",
    "bitset",
    "reference_wrapper",
];
/// A heuristic: standard types that touch nothing outside themselves when they are made.
const OWNERS: [&str; 10] = [
    "basic_string",
    "unique_ptr",
    "shared_ptr",
    "weak_ptr",
    "function",
    "path",
    "condition_variable",
    "mutex",
    "recursive_mutex",
    "shared_mutex",
];
/// The same, as far as their elements do.
const CONTAINERS: [&str; 11] = [
    "vector",
    "deque",
    "list",
    "map",
    "multimap",
    "set",
    "multiset",
    "unordered_map",
    "unordered_set",
    "queue",
    "stack",
];
/// Types are followed this deep. What lies below may do anything.
const MOST_DEPTH: usize = 12;

pub fn recorded_path(source: &Source) -> PathBuf {
    paths::join(source.build_folder.as_deref().unwrap_or_default(), &source.file).into()
}

/// `instances` share one declaration.
pub fn wanted(analysis: &Analysis, instances: &[RecordId], sources: &Sources) -> Wanted {
    let record = analysis.record(instances[0]);
    let member = |position: usize| {
        let (own, field) = (&record.members[position], &record.declaration.fields[position]);
        let most_work = |of_own_code: Work| {
            let elements = instances
                .iter()
                .map(|&id| analysis.record(id).declaration.fields[position].ty.element);
            elements
                .map(|element| work(analysis, element, of_own_code, 0))
                .max()
                .unwrap_or(Work::Unknown)
        };
        WantedMember {
            name: own.name.clone(),
            type_name: own.ty.spell(),
            line: own.line as usize,
            shape: shape(analysis, field.ty.element),
            length: (field.ty.extent != Extent::Single).then(|| field.ty.extent.count()),
            bit_width: field.bit_width,
            narrow_type: None,
            work: most_work(Work::Unknown),
            library_work: most_work(Work::None),
        }
    };
    let own_name = names::unqualified(&record.name);
    let scopes = trivia::words(&record.name[..record.name.len() - own_name.len()]);
    let position = |source: &Source| {
        Some((sources.recorded_as(&recorded_path(source))?, source.line as usize))
    };
    Wanted {
        name: own_name.split(['<', '[']).next().unwrap_or(own_name).to_owned(),
        aliases: record.aliases.iter().map(|alias| names::identifier(alias).to_owned()).collect(),
        scopes: scopes.map(str::to_owned).collect(),
        position: record.source.as_ref().and_then(position),
        members: (0..record.members.len()).map(member).collect(),
    }
}

fn shape(analysis: &Analysis, element: Element) -> Shape {
    let calls_constructor = |id| {
        analysis
            .record(id)
            .declaration
            .specials
            .any(Specials::USER_CTOR | Specials::NON_PUBLIC_DATA)
    };
    match element {
        Element::Scalar(scalar) => Shape::Scalar { bytes: scalar.size },
        Element::Record(id) if !calls_constructor(id) => Shape::Aggregate,
        _ => Shape::Other,
    }
}

/// `of_own_code` is what the project's own constructors are taken to do.
fn work(analysis: &Analysis, element: Element, of_own_code: Work, depth: usize) -> Work {
    let Element::Record(id) = element else {
        return if element == Element::Unknown { Work::Unknown } else { Work::None };
    };
    let record = analysis.record(id);
    let most = |elements: &mut dyn Iterator<Item = Element>| {
        elements
            .map(|inner| work(analysis, inner, of_own_code, depth + 1))
            .max()
            .unwrap_or(Work::None)
    };
    let of_arguments = || {
        let by_value =
            record.template_arguments.iter().flatten().filter(|named| named.is_by_value());
        let classes = by_value.filter_map(|named| named.record());
        let is_element = |&class: &RecordId| {
            let name = names::identifier(&analysis.record(class).name);
            !matches!(name, "allocator" | "char_traits" | "less" | "hash" | "equal_to")
        };
        most(&mut classes.filter(is_element).map(Element::Record))
    };
    let has_code = record.declaration.specials.any(Specials::USER_CTOR | Specials::USER_DTOR);
    let name = names::identifier(&record.name);
    match analysis.origin(id) {
        _ if record.language() != Language::Cpp => Work::None,
        _ if depth > MOST_DEPTH => Work::Unknown,
        Origin::System if WRAPPERS.contains(&name) => of_arguments(),
        Origin::System if OWNERS.contains(&name) => Work::Contained,
        Origin::System if CONTAINERS.contains(&name) => of_arguments().max(Work::Contained),
        Origin::User if has_code => {
            let destruction = if record.declaration.specials.any(Specials::USER_DTOR) {
                Work::Contained
            } else {
                Work::None
            };
            most(&mut record.declaration.elements()).max(of_own_code).max(destruction)
        }
        _ if has_code => Work::Unknown,
        _ => most(&mut record.declaration.elements()),
    }
}
