//! The header of a unit's line table, which lists its source files.

use gimli::{AttributeValue, DebugLine, DebugLineOffset, IncompleteLineProgram};

use super::root::Root;
use super::unit::{Slice, Unit, slice};
use super::units::Dwarf;
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{Attr, Reader, hash_text, mix};
use crate::input::DwarfFile;

pub struct LineTable<'a> {
    program: IncompleteLineProgram<Slice<'a>>,
    file: &'a DwarfFile,
    supplement: Option<&'a DwarfFile>,
}

impl<'a> LineTable<'a> {
    /// None if the unit has none, or the section was stripped.
    pub fn read(dwarf: &Dwarf<'a>, unit: &Unit<'a>, root: &Root) -> Result<Option<Self>> {
        // A split unit numbers its files by its skeleton's table.
        let (file, section, offset) = match root.dwo_id().and_then(|id| dwarf.skeletons.get(&id)) {
            Some(skeleton) => (skeleton.file, &*skeleton.file.line, skeleton.line_table),
            None => {
                let offset = root.number(Attr::LineTable).or(unit.file.is_split.then_some(0));
                (unit.file, unit.lines, offset)
            }
        };
        let (Some(offset), false) = (offset, section.is_empty()) else { return Ok(None) };
        let program = DebugLine::from(slice(file, section))
            .program(DebugLineOffset(offset as usize), unit.encoding.address_size, None, None)
            .map_err(Fault::BadLineTable)?;
        Ok(Some(Self { program, file, supplement: dwarf.supplement }))
    }

    /// A file's folder and name. The folder is empty where it is the build folder.
    pub fn path(&self, index: u64) -> Option<(&'a [u8], &'a [u8])> {
        let header = self.program.header();
        let entry = header.file(index)?;
        let folder = if entry.directory_index() == 0 { None } else { entry.directory(header) };
        let folder = folder.and_then(|folder| self.string(folder)).unwrap_or_default();
        Some((folder, self.string(entry.path_name())?))
    }

    /// A hash of each file's folder and name, by its index. `by_offset` spares reading a string
    /// table.
    pub fn path_hashes(&self, build_folder: &[u8], by_offset: bool) -> Vec<u64> {
        let header = self.program.header();
        let hash = |text| match text {
            AttributeValue::DebugLineStrRef(offset) if by_offset => offset.0 as u64,
            text => self.string(text).map_or(0, hash_text),
        };
        // Folder 0 is the build folder, which only DWARF 5 lists.
        let listed = header.include_directories().iter().map(|folder| hash(*folder));
        let unlisted = (header.version() < 5).then(|| hash_text(build_folder));
        let folders: Vec<u64> = unlisted.into_iter().chain(listed).collect();
        let hashes = header.file_names().iter().map(|entry| {
            let folder = folders.get(entry.directory_index() as usize).copied().unwrap_or(0);
            mix(folder, hash(entry.path_name()))
        });
        // Before DWARF 5, files count from 1.
        (header.version() < 5).then_some(0).into_iter().chain(hashes).collect()
    }

    fn string(&self, value: AttributeValue<Slice<'a>>) -> Option<&'a [u8]> {
        let (section, offset): (&[u8], _) = match value {
            AttributeValue::String(bytes) => return Some(bytes.slice()),
            AttributeValue::DebugLineStrRef(offset) => (&self.file.line_strings, offset.0),
            AttributeValue::DebugStrRef(offset) => (&self.file.strings, offset.0),
            AttributeValue::DebugStrRefSup(offset) => (&self.supplement?.strings, offset.0),
            _ => return None,
        };
        Reader::new(section, offset).string().ok()
    }
}
