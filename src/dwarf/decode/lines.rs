//! Source files, resolved only for the records that are kept.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{AttributeValue, DebugLine, DebugLineOffset, IncompleteLineProgram};

use super::naming::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, Root, Slice, View, slice};
use crate::dwarf::raw::{Attr, Reader};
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
        let skeleton = root.dwo_id().and_then(|id| dwarf.skeletons.get(&id));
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
        let declared = Some(die.declaration()?)
            .filter(|declared| std::ptr::eq(declared.view.unit, die.view.unit));
        let number = |attr| die.constant(attr).or_else(|| declared?.constant(attr));
        let (Some(index), Some(line)) = (number(Attr::File), number(Attr::Line)) else {
            return Ok(None);
        };
        let Some(file) = self.path(index).cloned() else { return Ok(None) };
        Ok(Some(source(&self.build_folder, file, line as u32)))
    }

    pub fn path(&mut self, index: u64) -> Option<&Arc<str>> {
        if !self.resolved.contains_key(&index) {
            self.resolved.insert(index, self.resolve(index).map(Arc::from));
        }
        self.resolved[&index].as_ref()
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
        let folder = if entry.directory_index() == 0 {
            None
        } else {
            entry.directory(header).and_then(string)
        };
        let path = paths::join(&folder.unwrap_or_default(), &string(entry.path_name())?);
        Some(seen_from(&self.build_folder, path))
    }
}

/// The file that a unit was compiled from. The linker's units, such as `<artificial>`, have none.
pub fn main_source(root: &Root) -> Option<Source> {
    let name = root.text(Attr::Name).filter(|name| !name.starts_with(b"<"))?;
    let build_folder = paths::normalize(&text(root.build_folder())).into();
    let name = text(name);
    // rustc appends the name of the codegen unit.
    let name = name.split_once("/@/").map_or(&*name, |(file, _)| file);
    Some(source(&build_folder, seen_from(&build_folder, paths::normalize(name)).into(), 0))
}

fn source(build_folder: &Arc<str>, file: Arc<str>, line: u32) -> Source {
    let build_folder = paths::is_absolute(build_folder).then(|| build_folder.clone());
    Source { file, line, build_folder }
}

/// Relative to the build folder where it lies inside it.
fn seen_from(build_folder: &str, path: String) -> String {
    if !paths::is_absolute(build_folder) {
        return path;
    }
    let path = paths::join(build_folder, &path);
    paths::inside(build_folder, &path).map_or_else(|| path.clone(), str::to_owned)
}
