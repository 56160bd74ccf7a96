//! Source files, resolved only for the records that are kept.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{AttributeValue, DebugLine, DebugLineOffset, IncompleteLineProgram};

use super::Result;
use super::bytes::Reader;
use super::die::{Die, View};
use super::naming::text;
use super::plan::Attr;
use super::root::Root;
use super::units::{Slice, slice};
use crate::input::DwarfFile;
use crate::model::{Source, paths};

/// One unit's table of files.
pub struct Files<'a> {
    /// Read when the first file is asked for.
    table: OnceCell<Option<IncompleteLineProgram<Slice<'a>>>>,
    lines: DebugLine<Slice<'a>>,
    offset: Option<u64>,
    address_size: u8,
    file: &'a DwarfFile,
    supplement: Option<&'a DwarfFile>,
    build_folder: Arc<str>,
    resolved: HashMap<u64, Option<Arc<str>>>,
}

impl<'a> Files<'a> {
    pub fn new(View { dwarf, unit, .. }: View<'a>, root: &Root<'_, 'a>) -> Self {
        // A split unit numbers its files by its skeleton's table.
        let skeleton = root.split_id().and_then(|id| dwarf.skeletons.get(&id));
        let (file, section, offset) = match skeleton {
            Some(skeleton) => (skeleton.file, &*skeleton.file.line, skeleton.line_table),
            None => (
                unit.file,
                unit.lines,
                root.number(Attr::LineTable).or(unit.file.is_split.then_some(0)),
            ),
        };
        Self {
            table: OnceCell::new(),
            lines: DebugLine::from(slice(file, section)),
            offset,
            address_size: unit.encoding.address_size,
            file,
            supplement: dwarf.supplement,
            build_folder: paths::normalize(&text(root.build_folder())).into(),
            resolved: HashMap::default(),
        }
    }

    pub fn source_of(&mut self, die: Die) -> Result<Option<Source>> {
        let declared =
            Some(die.declaration()?).filter(|it| std::ptr::eq(it.view.unit, die.view.unit));
        let number = |attr| die.constant(attr).or_else(|| declared?.constant(attr));
        let (Some(index), Some(line)) = (number(Attr::File), number(Attr::Line)) else {
            return Ok(None);
        };
        if !self.resolved.contains_key(&index) {
            self.resolved.insert(index, self.resolve(index).map(Arc::from));
        }
        let build_folder =
            Some(self.build_folder.clone()).filter(|folder| paths::is_absolute(folder));
        Ok(self.resolved[&index].clone().map(|file| Source {
            file,
            line: line as u32,
            build_folder,
        }))
    }

    fn resolve(&self, index: u64) -> Option<String> {
        let read = || {
            self.lines
                .program(DebugLineOffset(self.offset? as usize), self.address_size, None, None)
                .ok()
        };
        let (header, file) = (self.table.get_or_init(read).as_ref()?.header(), self.file);
        let at =
            |section: &[u8], offset: usize| Reader::new(section, offset).string().ok().map(text);
        let string = |value: AttributeValue<Slice>| match value {
            AttributeValue::String(bytes) => Some(text(&bytes)),
            AttributeValue::DebugLineStrRef(offset) => at(&file.line_strings, offset.0),
            AttributeValue::DebugStrRef(offset) => at(&file.strings, offset.0),
            AttributeValue::DebugStrRefSup(offset) => at(&self.supplement?.strings, offset.0),
            _ => None,
        };
        let entry = header.file(index)?;
        let folder =
            entry.directory(header).filter(|_| entry.directory_index() != 0).and_then(string);
        let path = paths::join(&folder.unwrap_or_default(), &string(entry.path_name())?);
        if !paths::is_absolute(&self.build_folder) {
            return Some(path);
        }
        let path = paths::join(&self.build_folder, &path);
        Some(paths::inside(&self.build_folder, &path).map_or_else(|| path.clone(), str::to_owned))
    }
}
