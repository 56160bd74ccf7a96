//! A unit's first entry: its language, compiler, build folder and tables.

use gimli::{DwLang, UnitType, constants as dw};

use super::unit::{Owner, Unit};
use super::units::Dwarf;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::producer;
use crate::dwarf::raw::{AbbrevTable, Attr, Class, CompiledAbbrev, Reader, Value};
use crate::model::Dialect;

pub struct Root<'a, 'd> {
    dwarf: &'a Dwarf<'d>,
    unit: &'a Unit<'d>,
    abbrevs: &'a AbbrevTable,
    abbrev: &'a CompiledAbbrev,
    attributes: Reader<'d>,
}

impl<'a, 'd> Root<'a, 'd> {
    pub fn read(
        dwarf: &'a Dwarf<'d>,
        unit: &'a Unit<'d>,
        abbrevs: &'a AbbrevTable,
    ) -> Result<Self> {
        let mut attributes = Reader::new(unit.bytes, unit.first_entry);
        let abbrev = abbrevs.get(attributes.unsigned()?)?;
        let units = [
            dw::DW_TAG_compile_unit,
            dw::DW_TAG_partial_unit,
            dw::DW_TAG_type_unit,
            dw::DW_TAG_skeleton_unit,
        ];
        if units.contains(&abbrev.tag) {
            Ok(Self { dwarf, unit, abbrevs, abbrev, attributes })
        } else {
            Err(Fault::Misplaced(abbrev.tag))
        }
    }

    pub fn number(&self, attr: Attr) -> Option<u64> {
        self.abbrevs.value(self.abbrev, attr, self.attributes).map(|value| value.number)
    }

    pub fn text(&self, attr: Attr) -> Option<&'d [u8]> {
        let value = self.abbrevs.value(self.abbrev, attr, self.attributes)?;
        string(self.dwarf, self.unit, self.string_offsets_base(), value).ok()
    }

    /// A split unit's offsets start right after their header, which only DWARF 5 has.
    pub fn string_offsets_base(&self) -> usize {
        let encoding = self.unit.encoding;
        let header = if encoding.version >= 5 { 2 * encoding.format.word_size() } else { 0 };
        self.number(Attr::StringOffsets).unwrap_or(header.into()) as usize
    }

    pub fn dwo_id(&self) -> Option<u64> {
        match self.unit.kind {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id.0),
            _ => self.number(Attr::DwoId),
        }
    }

    pub fn build_folder(&self) -> &'d [u8] {
        let of_skeleton = || Some(self.dwarf.skeletons.get(&self.dwo_id()?)?.build_folder);
        let of_owner = || Some(self.unit.owner?.build_folder);
        self.text(Attr::BuildFolder).or_else(of_skeleton).or_else(of_owner).unwrap_or_default()
    }

    /// The unit's part of `.debug_addr`. A split unit's part is in its skeleton's file.
    pub fn addresses(&self) -> &'d [u8] {
        let (file, base) = match self.dwo_id().and_then(|id| self.dwarf.skeletons.get(&id)) {
            Some(skeleton) => (skeleton.file, skeleton.address_base),
            None => (self.unit.file, self.number(Attr::AddressBase)),
        };
        file.addresses.get(base.unwrap_or(0) as usize..).unwrap_or_default()
    }

    /// Whether the unit's addresses are those of an object file, which a linker has yet to move.
    pub fn is_unlinked(&self) -> bool {
        let skeleton = self.dwo_id().and_then(|id| self.dwarf.skeletons.get(&id));
        skeleton.map_or(self.unit.file, |skeleton| skeleton.file).is_unlinked
    }

    pub fn dialect(&self) -> Dialect {
        let code = self.number(Attr::Language).map(|code| DwLang(code as u16));
        match (self.text(Attr::Producer), self.unit.owner) {
            (None, Some(Owner { dialect, .. })) => {
                Dialect { language: code.map_or(dialect.language, producer::language), ..dialect }
            }
            (text, _) => {
                let text = String::from_utf8_lossy(text.unwrap_or_default());
                producer::dialect(&text, code, self.unit.encoding.version)
            }
        }
    }

    pub fn first_index(&self) -> u64 {
        let language = self.number(Attr::Language).map(|code| DwLang(code as u16));
        language.and_then(DwLang::default_lower_bound).unwrap_or(0) as u64
    }

    /// Fails if a string that `text` would take for absent is there, and damaged.
    pub fn check_texts(&self) -> Result<()> {
        for attr in [Attr::Producer, Attr::Name, Attr::BuildFolder, Attr::DwoName] {
            if let Some(value) = self.abbrevs.value(self.abbrev, attr, self.attributes) {
                string(self.dwarf, self.unit, self.string_offsets_base(), value)?;
            }
        }
        Ok(())
    }

    /// Whether it only points at a clang module or a precompiled header. A DWO's skeleton does not
    /// name its compiler, and a DWO unit has entries.
    pub fn imports_a_module(&self) -> bool {
        self.names_its_compiler() && self.abbrev.has(Attr::DwoName) && !self.abbrev.has_children
    }

    /// False for a module, or a unit that stands for one in another file.
    pub fn is_compiled_from_its_name(&self) -> bool {
        !self.imports_a_module() && (self.unit.file.is_split || self.dwo_id().is_none())
    }

    pub fn names_its_compiler(&self) -> bool {
        self.abbrev.has(Attr::Producer)
    }

    /// The positions of the units that it imports. dwz puts imports before all other entries.
    pub fn imports(&self) -> Result<Vec<usize>> {
        let (mut reader, mut imports) = (self.attributes, Vec::new());
        if !self.abbrev.has_children {
            return Ok(imports);
        }
        self.abbrevs.skip(self.abbrev, &mut reader)?;
        while let Ok(abbrev) = reader.unsigned().and_then(|code| self.abbrevs.get(code))
            && abbrev.tag == dw::DW_TAG_imported_unit
            && let Some(import) = self.abbrevs.value(abbrev, Attr::Import, reader)
        {
            let place = match import.class {
                Class::SupplementRef => self.dwarf.locate_in_supplement(import.number)?,
                _ => self.dwarf.locate(self.unit.section, import.number)?,
            };
            imports.push(place.unit);
            self.abbrevs.skip(abbrev, &mut reader)?;
        }
        Ok(imports)
    }
}

/// The section and offset that hold a string.
#[inline(always)]
pub fn string_place<'d>(
    dwarf: &Dwarf<'d>,
    unit: &Unit<'d>,
    offsets_base: usize,
    value: Value,
) -> Result<(&'d [u8], usize)> {
    let offset = value.number as usize;
    let (section, offset): (&[u8], _) = match value.class {
        Class::String => (unit.strings, offset),
        Class::InlineString => (unit.bytes, offset),
        Class::StringIndex => {
            let size = unit.encoding.format.word_size();
            let at = offset.saturating_mul(size.into()).saturating_add(offsets_base);
            (
                unit.strings,
                Reader::new(unit.string_offsets, at).fixed(size, unit.file.is_big_endian)? as usize,
            )
        }
        Class::LineString => (&unit.file.line_strings, offset),
        Class::SupplementString => {
            (&dwarf.supplement.ok_or(Fault::NoString(value.number))?.strings, offset)
        }
        _ => return Err(Fault::NoString(value.number)),
    };
    if offset < section.len() { Ok((section, offset)) } else { Err(Fault::NoString(offset as u64)) }
}

pub fn string<'d>(
    dwarf: &Dwarf<'d>,
    unit: &Unit<'d>,
    offsets_base: usize,
    value: Value,
) -> Result<&'d [u8]> {
    let (section, offset) = string_place(dwarf, unit, offsets_base, value)?;
    Reader::new(section, offset).string()
}
