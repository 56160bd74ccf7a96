//! The index of a DWP package, which says where each unit's part of every section starts.

use foldhash::HashMap;
use gimli::{DebugCuIndex, DebugTuIndex, IndexSectionId, SectionId, UnitIndexSection};

use super::unit::slice;
use crate::input::DwarfFile;

#[derive(Clone, Copy, Default)]
pub struct DwpContribution {
    pub abbreviations: usize,
    pub string_offsets: usize,
    pub lines: usize,
    pub range_lists: usize,
    /// In `.debug_loclists`, or before DWARF 5 in `.debug_loc`.
    pub locations: usize,
}

/// Keyed by the section that holds the unit, and its offset there.
pub type Contributions = HashMap<(SectionId, usize), DwpContribution>;

/// Empty for a file that is no package.
pub fn contributions(file: &DwarfFile) -> gimli::Result<Contributions> {
    let units = DebugCuIndex::from(slice(file, &file.unit_index)).index()?;
    let types = DebugTuIndex::from(slice(file, &file.type_index)).index()?;
    let mut found = Contributions::default();
    for index in [units, types] {
        for row in 1..=index.unit_count() {
            // Without columns, a damaged count could ask for billions of rows.
            let Some((unit, contribution)) = read_row(index.sections(row)?) else { break };
            found.insert(unit, contribution);
        }
    }
    Ok(found)
}

fn read_row(
    parts: impl Iterator<Item = UnitIndexSection>,
) -> Option<((SectionId, usize), DwpContribution)> {
    let (mut unit, mut contribution) = (None, DwpContribution::default());
    for part in parts {
        let offset = part.offset as usize;
        match part.section {
            IndexSectionId::DebugInfo => unit = Some((SectionId::DebugInfo, offset)),
            IndexSectionId::DebugTypes => unit = Some((SectionId::DebugTypes, offset)),
            IndexSectionId::DebugAbbrev => contribution.abbreviations = offset,
            IndexSectionId::DebugStrOffsets => contribution.string_offsets = offset,
            IndexSectionId::DebugLine => contribution.lines = offset,
            IndexSectionId::DebugRngLists => contribution.range_lists = offset,
            IndexSectionId::DebugLoc | IndexSectionId::DebugLocLists => {
                contribution.locations = offset
            }
            _ => {}
        }
    }
    Some((unit?, contribution))
}
