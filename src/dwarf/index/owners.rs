//! Finds a compilation unit for each type unit and partial unit, since those name no compiler.

use std::collections::VecDeque;

use foldhash::HashMap;
use gimli::UnitType;
use rayon::prelude::*;

use super::root::Root;
use super::unit::{Owner, Unit};
use super::units::Dwarf;
use crate::dwarf::raw::Attr;

#[derive(Default)]
struct Summary<'d> {
    /// Set for a compilation unit, and later for each unit that one imports.
    owner: Option<Owner<'d>>,
    /// The address of its `DwarfFile`.
    file: usize,
    line_table: Option<u64>,
    imports: Vec<usize>,
}

pub fn assign_owners(dwarf: &mut Dwarf) {
    if all_stand_alone(dwarf) {
        return;
    }
    let mut summaries: Vec<Summary> =
        dwarf.units.par_iter().map(|unit| summarize(dwarf, unit)).collect();
    // A type unit shares its line table with the unit that it was split from.
    let mut by_line_table = HashMap::default();
    for summary in &summaries {
        if let Some(owner) = summary.owner {
            by_line_table.entry((summary.file, summary.line_table)).or_insert(owner);
            by_line_table.entry((summary.file, None)).or_insert(owner);
        }
    }
    pass_on_to_imports(&mut summaries);
    // C++ can read C's types, but C cannot read C++'s.
    let guess = summaries
        .iter()
        .filter_map(|summary| summary.owner)
        .max_by_key(|owner| owner.dialect.is_cpp())
        .map(|owner| Owner { is_guessed: true, ..owner });
    for (unit, summary) in dwarf.units.iter_mut().zip(summaries) {
        let sharing = |line_table| by_line_table.get(&(summary.file, line_table)).copied();
        unit.owner = summary
            .owner
            .or_else(|| sharing(summary.line_table))
            .or_else(|| sharing(None))
            .or(guess);
    }
}

fn all_stand_alone(dwarf: &Dwarf) -> bool {
    let has_plain_header = |unit: &Unit| {
        matches!(
            unit.kind,
            UnitType::Compilation | UnitType::Skeleton(_) | UnitType::SplitCompilation(_)
        )
    };
    dwarf.supplement.is_none()
        && dwarf.units.iter().all(has_plain_header)
        // Before DWARF 5 a partial unit has a plain header, but dwz puts those first.
        && dwarf.units.first().is_none_or(|first| summarize(dwarf, first).owner.is_some())
}

/// A damaged unit has nothing to lend. It is reported when it is walked.
fn summarize<'d>(dwarf: &Dwarf<'d>, unit: &Unit<'d>) -> Summary<'d> {
    let blank = Summary { file: std::ptr::from_ref(unit.file).addr(), ..Summary::default() };
    let Ok(abbrevs) = unit.abbrevs() else { return blank };
    let Ok(root) = Root::read(dwarf, unit, &abbrevs) else { return blank };
    Summary {
        owner: root.names_its_compiler().then(|| Owner {
            dialect: root.dialect(),
            build_folder: root.build_folder(),
            is_guessed: false,
        }),
        line_table: root.number(Attr::LineTable),
        imports: root.imports().unwrap_or_default(),
        ..blank
    }
}

fn pass_on_to_imports(summaries: &mut [Summary]) {
    let mut queue: VecDeque<usize> =
        (0..summaries.len()).filter(|&unit| summaries[unit].owner.is_some()).collect();
    while let Some(importer) = queue.pop_front() {
        for imported in std::mem::take(&mut summaries[importer].imports) {
            if summaries[imported].owner.is_none() {
                summaries[imported].owner = summaries[importer].owner;
                queue.push_back(imported);
            }
        }
    }
}
