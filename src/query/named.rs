//! The types that have a name and no layout of members: enums, and typedefs of all but records.

use foldhash::HashSet;
use itertools::Itertools;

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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Found {
    pub analysis: usize,
    pub id: TypeId,
}

pub fn all_names(scan: &Scan) -> Names<'_, Found> {
    let records = scan.types().map(|at| {
        let record = scan.record(at);
        let found = Found { analysis: at.analysis, id: TypeId::Record(at.id) };
        (found, record.name.as_str(), record.aliases.as_slice())
    });
    let others = scan.analyses.iter().enumerate().flat_map(|(analysis, of_target)| {
        let program = &of_target.verified.program;
        let enums = (0..).map(EnumId).zip(&program.enums);
        let enums = enums.map(|(id, enumeration)| (TypeId::Enum(id), &enumeration.name));
        let typedefs = (0..).map(TypedefId).zip(&program.typedefs);
        let typedefs = typedefs.filter(|(_, typedef)| typedef.ty.single_record().is_none());
        let typedefs = typedefs.map(|(id, typedef)| (TypeId::Typedef(id), &typedef.name));
        let named = enums.chain(typedefs).filter(|(_, name)| !name.is_empty());
        named.map(move |(id, name)| (Found { analysis, id }, name.as_str(), &[][..]))
    });
    Names::new(records.chain(others))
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
        let (names, mut types, mut others) = (all_names(scan), Vec::new(), Vec::new());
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
