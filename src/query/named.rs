//! The types that have a name and no layout of members: enums, and typedefs of all but records.

use foldhash::HashSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::entry::source;
use super::lookup::Names;
use super::options::QueryError;
use super::scan::{Scan, TypeRef};
use super::selection::{Filter, Selected};
use super::statics::{self, Variable};
use crate::model::{
    Element, EnumId, Enumeration, Extent, Program, TypeExpr, TypeId, Typedef, TypedefId,
};
use crate::schema::{EnumEntry, EnumValue, TypedefEntry};
use crate::verify::Verified;

/// Typedefs that are followed one after another. Only damaged input has a cycle of them.
const CHAIN: usize = 64;

/// A type of any kind, in one of the scan's analyses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Found {
    pub analysis: usize,
    pub id: TypeId,
}

impl Found {
    pub fn record(self) -> Option<TypeRef> {
        let TypeId::Record(id) = self.id else { return None };
        Some(TypeRef { analysis: self.analysis, id })
    }
}

/// The records that can be listed, and then the enums and typedefs that have a name.
pub fn all_types(scan: &Scan) -> impl Iterator<Item = Found> {
    let records = scan.types().map(|at| Found { analysis: at.analysis, id: TypeId::Record(at.id) });
    let others = scan.analyses.iter().enumerate().flat_map(|(analysis, of_target)| {
        let program = &of_target.verified.program;
        let enums = (0..program.enums.len() as u32).map(|id| TypeId::Enum(EnumId(id)));
        let typedefs = (0..).map(TypedefId).zip(&program.typedefs);
        let typedefs = typedefs.filter(|(_, typedef)| typedef.ty.single_record().is_none());
        let typedefs = typedefs.map(|(id, _)| TypeId::Typedef(id));
        enums.chain(typedefs).map(move |id| Found { analysis, id })
    });
    records.chain(others.filter(|&found| !with_names(scan, found).1.is_empty()))
}

/// The type, its name and its aliases.
pub fn with_names(scan: &Scan, found: Found) -> (Found, &str, &[String]) {
    let program = &scan.analyses[found.analysis].verified.program;
    match found.id {
        TypeId::Record(id) => (found, &program[id].name, &program[id].aliases),
        TypeId::Enum(id) => (found, &program.enumeration(id).name, &[]),
        TypeId::Typedef(id) => (found, &program.typedef(id).name, &[]),
    }
}

/// Names among which each of the patterns finds what it would among all names.
pub fn names_for<'a>(scan: &'a Scan, patterns: &[String]) -> Names<'a, Found> {
    let with_names = |found| with_names(scan, found);
    let few = scan.namesakes(patterns).map(|few| Names::new(few.into_iter().map(with_names)));
    // The near matches for a name that is not found come from all the names.
    few.filter(|few| patterns.iter().all(|pattern| few.find(pattern).is_ok()))
        .unwrap_or_else(|| Names::new(all_types(scan).map(with_names)))
}

/// What `show`'s patterns name.
pub struct Shown<'a> {
    pub records: Selected<TypeRef>,
    /// The enums and typedefs. A pattern with wildcards names these only if it names no record.
    pub others: Vec<Found>,
    /// A pattern names variables only if no type has that name. Their types are among `records`.
    pub variables: Vec<Variable<'a>>,
}

impl<'a> Shown<'a> {
    pub fn new(scan: &'a Scan, filter: &Filter) -> Result<Self, QueryError> {
        let (names, mut types, mut others) =
            (names_for(scan, &filter.types), Vec::new(), Vec::new());
        let mut variables = Vec::new();
        for pattern in &filter.types {
            if !names.has_in_same_case(pattern)
                && let named @ [_, ..] = &statics::named(scan, pattern)[..]
            {
                variables.extend(named);
                continue;
            }
            let is_record = |found: &Found| matches!(found.id, TypeId::Record(_));
            let (records, rest): (Vec<_>, Vec<_>) =
                names.find(pattern)?.into_iter().partition(is_record);
            if !records.is_empty() {
                types.push(pattern.clone());
            }
            if records.is_empty() || !pattern.contains(['*', '?']) {
                others.extend(rest);
            }
        }
        let mut records = if types.is_empty() && !filter.types.is_empty() {
            Selected { kept: Vec::new(), folded: Vec::new(), warnings: Vec::new() }
        } else {
            scan.select(&Filter { types, ..filter.clone() })?
        };
        let mut seen: HashSet<TypeRef> = records.kept.iter().copied().collect();
        let held = variables.iter().filter_map(|variable: &Variable| variable.record());
        records.kept.extend(held.filter(|&at| seen.insert(at)));
        Ok(Self { records, others, variables })
    }

    /// A typedef of an enum brings that enum along.
    pub fn entries(&self, scan: &Scan) -> (Vec<EnumEntry>, Vec<TypedefEntry>) {
        let (mut enums, mut typedefs) = (Vec::new(), Vec::new());
        for &Found { analysis, id } in &self.others {
            let verified = &scan.analyses[analysis].verified;
            let mut meant = Some(id);
            if let TypeId::Typedef(id) = id {
                let typedef = verified.program.typedef(id);
                let named = typedef.written.named().filter(|named| named.is_by_value());
                meant = named.map(|named| named.target);
                typedefs.push(typedef_entry(verified, typedef));
            }
            if let Some(TypeId::Enum(id)) = meant {
                enums.push((analysis, id));
            }
        }
        let entry = |(analysis, id): (usize, _)| {
            enum_entry(scan.analyses[analysis].verified.program.enumeration(id))
        };
        (enums.into_iter().unique().map(entry).collect(), typedefs)
    }
}

pub fn enum_entry(enumeration: &Enumeration) -> EnumEntry {
    let values = enumeration.enumerators.iter().map(|enumerator| EnumValue {
        name: enumerator.name.clone(),
        value: serde_json::Number::from_i128(enumerator.value),
    });
    EnumEntry {
        name: enumeration.name.clone(),
        id: None,
        source: enumeration.source.as_ref().map(source),
        size: enumeration.size.into(),
        signed: enumeration.is_signed,
        values: values.collect(),
    }
}

fn typedef_entry(verified: &Verified, typedef: &Typedef) -> TypedefEntry {
    let program = &verified.program;
    let chain = std::iter::successors(Some(typedef), |typedef| next_typedef(program, typedef));
    let element = match typedef.ty.element {
        Element::Record(id) => Some(verified.size(id)),
        other => other.plain_size(),
    };
    let count =
        Some(typedef.ty.extent).filter(|&extent| extent != Extent::Flexible).map(Extent::count);
    TypedefEntry {
        name: typedef.name.clone(),
        source: typedef.source.as_ref().map(source),
        size: element.zip(count).map(|(size, count)| size.saturating_mul(count)),
        leads_to: chain.take(CHAIN).map(|step| step.written.spell()).collect(),
    }
}

/// The typedef that `typedef` is just another name for.
fn next_typedef<'a>(program: &'a Program, typedef: &Typedef) -> Option<&'a Typedef> {
    let mut layers = typedef.written.layers();
    match layers.find(|layer| !matches!(layer, TypeExpr::Qualified(..)))?.name()?.id()? {
        TypeId::Typedef(id) => Some(program.typedef(id)),
        _ => None,
    }
}
