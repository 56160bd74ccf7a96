//! Opens a unit with gimli, which reads its address ranges and location lists.

use gimli::{
    DebugAbbrev, DebugAbbrevOffset, DebugInfo, EndianSlice, LittleEndian, SectionId, UnitRef,
};

use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{Root, View};
use crate::input::DwarfFile;

pub type Reader<'d> = EndianSlice<'d, LittleEndian>;

pub struct CodeUnit<'d> {
    dwarf: gimli::Dwarf<Reader<'d>>,
    unit: gimli::Unit<Reader<'d>>,
}

impl<'d> CodeUnit<'d> {
    pub fn new(view: View<'d>, root: &Root) -> Result<Self> {
        let (unit, share) = (view.unit, view.unit.contribution);
        let mut dwarf = sections(unit.file, unit.lines, share.range_lists, share.locations)?;
        let skeleton = root.dwo_id().and_then(|id| view.dwarf.skeletons.get(&id));
        let Some(skeleton) = skeleton.filter(|_| unit.file.is_split) else {
            return Self::parse(dwarf, unit.bytes, unit.abbreviations);
        };
        let parent = sections(skeleton.file, &skeleton.file.line, 0, 0)?;
        let parent = Self::parse(parent, skeleton.bytes, skeleton.abbreviations)?;
        dwarf.make_dwo(&parent.dwarf);
        let mut split = Self::parse(dwarf, unit.bytes, unit.abbreviations)?;
        split.unit.copy_relocated_attributes(&parent.unit);
        Ok(split)
    }

    fn parse(dwarf: gimli::Dwarf<Reader<'d>>, bytes: &'d [u8], abbrevs: &[u8]) -> Result<Self> {
        let header = DebugInfo::new(bytes, LittleEndian).units().next()?.ok_or(Fault::Truncated)?;
        let abbrevs =
            DebugAbbrev::new(abbrevs, LittleEndian).abbreviations(DebugAbbrevOffset(0))?;
        let unit = gimli::Unit::new_with_abbreviations(&dwarf, header, abbrevs.into())?;
        Ok(Self { dwarf, unit })
    }

    pub fn get(&self) -> UnitRef<'_, Reader<'d>> {
        self.unit.unit_ref(&self.dwarf)
    }
}

/// In a package, a unit's range lists and locations start at these offsets.
fn sections<'d>(
    file: &'d DwarfFile,
    lines: &'d [u8],
    range_lists: usize,
    locations: usize,
) -> Result<gimli::Dwarf<Reader<'d>>> {
    let sections = file.locations().ok_or(Fault::NoLocations)?;
    gimli::Dwarf::load(|id| {
        let bytes = match id {
            SectionId::DebugLine => Some(lines),
            SectionId::DebugAddr => Some(&*file.addresses),
            SectionId::DebugRanges => Some(&*sections.ranges),
            SectionId::DebugRngLists => sections.range_lists.get(range_lists..),
            SectionId::DebugLoc => sections.locations.get(locations..),
            SectionId::DebugLocLists => sections.location_lists.get(locations..),
            _ => None,
        };
        Ok(Reader::new(bytes.unwrap_or_default(), LittleEndian))
    })
}
