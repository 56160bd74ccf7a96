//! Describes types and exports as `diff` and `check` compare them.

use rayon::prelude::*;

use super::interface;
use super::meanings::Enums;
use super::options::QueryError;
use super::parts::PartTreeBuilder;
use super::rivals::Rivals;
use super::scan::{Scan, TypeRef};
use super::selection::Filter;
use crate::abi::passing::Direction;
use crate::advice::exposures;
use crate::explain::values::Values;
use crate::model::Record;
use crate::schema::{Contract, EnumEntry, EnumValue, Interface, TypeEntry};

/// What a comparison needs of a binary.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The user's types.
    pub own_types: bool,
    /// With `own_types`: all the others too.
    pub other_types: bool,
    pub interfaces: bool,
}

pub struct Gated {
    /// Bare layouts, in order of name.
    pub types: Vec<TypeEntry>,
    pub enums: Vec<EnumEntry>,
    pub interfaces: Vec<Interface>,
}

pub fn gated(scan: &Scan, wanted: Wanted) -> Result<Gated, QueryError> {
    let enums = Enums::new(scan);
    let values: Vec<Values> = scan.analyses.iter().map(Values::new).collect();
    let exposures: Vec<_> = scan.analyses.iter().map(exposures).collect();
    let (mut interfaces, mut reached) = (Vec::new(), Vec::<TypeRef>::new());
    for (position, analysis) in scan.analyses.iter().enumerate() {
        let program = &analysis.verified.program;
        if wanted.interfaces && !program.export_tables.is_empty() {
            let (exports, is_reached) = interface::exports(program, enums.meanings(scan, position));
            let own = scan.types().filter(|at| at.analysis == position);
            reached.extend(own.filter(|at| is_reached[at.id.index()]));
            let tables = program.export_tables.iter();
            let sonames = tables.filter_map(|table| table.soname.clone()).collect();
            let target = analysis.verified.target.name.to_owned();
            interfaces.push(Interface { target, sonames, exports, types: Vec::new() });
        }
    }
    let describe = |mut types: Vec<TypeRef>| -> Vec<TypeEntry> {
        types.par_sort_unstable_by_key(|&at| scan.name_key(at));
        let rivals = Rivals::new(scan, &types);
        let describe = |&at: &TypeRef| {
            let (meanings, values) = (enums.meanings(scan, at.analysis), &values[at.analysis]);
            let mut tree = PartTreeBuilder::EXPLAINING;
            (tree.explains, tree.meanings) = (false, Some(meanings));
            let (entry, is_reached) =
                (rivals.describe(at, tree), reached.binary_search(&at).is_ok());
            let value = is_reached.then(|| values.value(at.id)).flatten();
            let target = scan.analysis(at).verified.target;
            let passing = |direction| Some(value.as_ref()?.passing(direction, target).to_string());
            let contract = Contract {
                data_size: values.certain_data_size(at.id),
                tags: tags(scan.record(at)),
                reached: is_reached,
                rust_only: is_reached && values.is_rust_only(at.id),
                passed: passing(Direction::Argument),
                returned: passing(Direction::Result),
            };
            TypeEntry {
                id: Some(meanings.record_key(at.id)).filter(|key| *key != entry.name),
                public: exposures[at.analysis][at.id.index()].is_some(),
                contract: Some(contract),
                ..entry
            }
        };
        types.par_iter().map(describe).collect()
    };
    for entry in describe(reached.clone()) {
        if let Some(interface) = interfaces.iter_mut().find(|one| one.target == entry.target) {
            interface.types.push(entry);
        }
    }
    let filter = Filter { all: wanted.other_types, ..Filter::default() };
    let types = if wanted.own_types { describe(scan.select(&filter)?.kept) } else { Vec::new() };
    Ok(Gated { types, enums: enums.entries, interfaces })
}

fn tags(record: &Record) -> Vec<EnumValue> {
    let cases = record.variants.iter().flat_map(|variants| &variants.cases).zip(&record.members);
    let tagged = cases.filter_map(|(case, member)| Some((case.discriminant?, member)));
    tagged
        .map(|(tag, member)| EnumValue { name: member.name.clone(), value: Some(tag.into()) })
        .collect()
}
