//! Lists the units of a set of files, and finds the one that a reference leads to.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use gimli::{DebugInfo, DebugTypes, Reader, SectionId, UnitHeader, UnitType};

use super::package::{Contributions, DwpContribution, contributions};
use super::unit::{Skeleton, Slice, Unit, slice};
use crate::abi::Target;
use crate::dwarf::fault::{Fault, Result};
use crate::input::DwarfFile;

/// A unit's position in the list, and an offset in that unit.
#[derive(Clone, Copy)]
pub struct Place {
    pub unit: usize,
    pub offset: usize,
}

pub struct Dwarf<'d> {
    /// In order of section and offset.
    pub units: Vec<Unit<'d>>,
    pub target: &'static Target,
    pub supplement: Option<&'d DwarfFile>,
    /// Names must be compared by their text, since each file has its own string table.
    pub has_many_files: bool,
    pub skeletons: HashMap<u64, &'d Skeleton<'d>>,
    /// Sections that end in something other than a unit.
    pub damage: Vec<String>,
    /// The version of each unit that is too new to be read.
    pub newer_versions: Vec<u64>,
    supplement_section: Option<usize>,
    signatures: HashMap<u64, Place>,
    sections: usize,
}

/// The length of the unit that `bytes` start with, header included. Returns `None` if the unit is
/// cut short.
fn unit_length(bytes: Slice) -> Option<usize> {
    let mut reader = bytes;
    let (length, _) = reader.read_initial_length().ok()?;
    reader.skip(length).ok()?;
    Some(bytes.len() - reader.len())
}

impl<'d> Dwarf<'d> {
    pub fn new(
        files: &'d [DwarfFile],
        supplement: Option<&'d DwarfFile>,
        skeletons: &'d [Skeleton<'d>],
        target: &'static Target,
    ) -> Self {
        let mut dwarf = Self {
            supplement,
            has_many_files: files.len() > 1,
            skeletons: skeletons
                .iter()
                .filter_map(|skeleton| Some((skeleton.unit.id?, skeleton)))
                .collect(),
            ..Self::empty(target)
        };
        files.iter().for_each(|file| dwarf.add_file(file, false));
        if let Some(file) = supplement {
            dwarf.supplement_section = Some(dwarf.sections);
            dwarf.add_file(file, true);
        }
        dwarf.share_abbrevs();
        dwarf
    }

    /// None if `bytes` do not start with a unit's header.
    pub fn of_lone_unit(
        file: &'d DwarfFile,
        bytes: &'d [u8],
        target: &'static Target,
    ) -> Option<Self> {
        let header = DebugInfo::from(slice(file, bytes)).units().next().ok()??;
        let mut dwarf = Self::empty(target);
        dwarf.add_unit(file, bytes, 0, &header, DwpContribution::default(), false);
        dwarf.units[0].shared_abbrevs = Some(Arc::default());
        Some(dwarf)
    }

    fn empty(target: &'static Target) -> Self {
        Self {
            units: Vec::new(),
            target,
            supplement: None,
            has_many_files: false,
            skeletons: HashMap::default(),
            damage: Vec::new(),
            newer_versions: Vec::new(),
            supplement_section: None,
            signatures: HashMap::default(),
            sections: 0,
        }
    }

    fn add_file(&mut self, file: &'d DwarfFile, is_supplementary: bool) {
        let contributions = match contributions(file) {
            Ok(contributions) => contributions,
            Err(error) => {
                self.damage.push(format!(
                    "{}: its index of units cannot be read: {error}",
                    file.path.display()
                ));
                return;
            }
        };
        let mut info: Vec<&'d [u8]> = file.info.iter().map(|bytes| &**bytes).collect();
        match file.deflated_info.as_ref().map(|section| section.whole()) {
            Some(Ok(bytes)) => info.push(bytes),
            Some(Err(error)) => {
                self.damage.push(format!("{}: .debug_info: {error}", file.path.display()));
            }
            None => {}
        }
        for bytes in info {
            self.add_section(file, SectionId::DebugInfo, bytes, &contributions, is_supplementary);
        }
        for bytes in &file.types {
            self.add_section(file, SectionId::DebugTypes, bytes, &contributions, is_supplementary);
        }
    }

    fn add_section(
        &mut self,
        file: &'d DwarfFile,
        id: SectionId,
        bytes: &'d [u8],
        contributions: &Contributions,
        is_supplementary: bool,
    ) {
        let mut offset = 0;
        // Linkers may pad a section with zeros.
        while bytes[offset..].iter().any(|&byte| byte != 0) {
            let rest = slice(file, &bytes[offset..]);
            let header = match id {
                SectionId::DebugTypes => DebugTypes::from(rest).units().next(),
                _ => DebugInfo::from(rest).units().next(),
            };
            match (header, unit_length(rest)) {
                (Ok(Some(header)), Some(length)) => {
                    let contribution =
                        contributions.get(&(id, offset)).copied().unwrap_or_default();
                    let bytes = &bytes[offset..][..length];
                    // A unit need not have any entry.
                    if bytes[header.size_of_header()..].iter().any(|&byte| byte != 0) {
                        self.add_unit(file, bytes, offset, &header, contribution, is_supplementary);
                        // For each header the system maps the pages around it, and so nearly all.
                        self.units[self.units.len() - 1].release_earlier_pages();
                    }
                    offset += length;
                }
                (Err(gimli::Error::UnknownVersion(version @ 6..=9)), Some(length)) => {
                    self.newer_versions.push(version);
                    offset += length;
                }
                (header, _) => {
                    let (path, lost) = (file.path.display(), bytes.len() - offset);
                    let cause = header
                        .err()
                        .map_or("no unit starts there".to_owned(), |error| error.to_string());
                    self.damage.push(format!(
                        "{path}: the last {lost} bytes of units were lost at offset {offset:#x}: {cause}"
                    ));
                    break;
                }
            }
        }
        self.sections += 1;
    }

    fn add_unit(
        &mut self,
        file: &'d DwarfFile,
        bytes: &'d [u8],
        offset: usize,
        header: &UnitHeader<Slice>,
        contribution: DwpContribution,
        is_supplementary: bool,
    ) {
        let from = |section: &'d [u8], offset: usize| section.get(offset..).unwrap_or_default();
        let kind = header.type_();
        if let UnitType::Type { type_signature, type_offset }
        | UnitType::SplitType { type_signature, type_offset } = kind
        {
            let place = Place { unit: self.units.len(), offset: type_offset.0 };
            self.signatures.entry(type_signature.0).or_insert(place);
        }
        self.units.push(Unit {
            file,
            bytes,
            first_entry: header.size_of_header(),
            encoding: header.encoding(),
            kind,
            section: self.sections,
            offset,
            is_supplementary,
            strings: &file.strings,
            abbreviations: from(
                from(&file.abbrev, contribution.abbreviations),
                header.debug_abbrev_offset().0,
            ),
            string_offsets: from(&file.string_offsets, contribution.string_offsets),
            lines: from(&file.line, contribution.lines),
            contribution,
            shared_abbrevs: None,
            owner: None,
            shared_index: OnceLock::new(),
        });
    }

    /// Units that use one table of abbreviations compile it once.
    fn share_abbrevs(&mut self) {
        let key = |unit: &Unit| (unit.abbreviations.as_ptr().addr(), unit.encoding);
        let mut tables: HashMap<_, (usize, Arc<OnceLock<_>>)> = HashMap::default();
        for unit in &self.units {
            let (users, _) = tables.entry(key(unit)).or_default();
            *users += 1;
        }
        for unit in &mut self.units {
            let (users, abbrevs) = &tables[&key(unit)];
            unit.shared_abbrevs = (*users > 1).then(|| abbrevs.clone());
        }
    }

    /// The place at `offset` in a section.
    pub fn locate(&self, section: usize, offset: u64) -> Result<Place> {
        let offset = offset as usize;
        let after =
            self.units.partition_point(|unit| (unit.section, unit.offset) <= (section, offset));
        let unit = after.checked_sub(1).filter(|&unit| self.units[unit].section == section);
        let unit = unit.ok_or(Fault::NoEntry(offset as u64))?;
        Ok(Place { unit, offset: offset - self.units[unit].offset })
    }

    pub fn locate_in_supplement(&self, offset: u64) -> Result<Place> {
        self.locate(self.supplement_section.ok_or(Fault::NoEntry(offset))?, offset)
    }

    pub fn locate_signature(&self, signature: u64) -> Result<Place> {
        self.signatures.get(&signature).copied().ok_or(Fault::NoTypeUnit(signature))
    }

    /// A type unit that repeats an earlier one.
    pub fn is_redundant(&self, position: usize) -> bool {
        let unit = &self.units[position];
        match unit.kind {
            UnitType::Type { type_signature, .. } | UnitType::SplitType { type_signature, .. } => {
                self.signatures[&type_signature.0].unit != position
            }
            _ => false,
        }
    }
}
