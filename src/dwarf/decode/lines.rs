//! Source files, resolved only for the records that are kept.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::naming::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, LineTable, Root, View};
use crate::dwarf::raw::Attr;
use crate::model::{Source, paths};

/// One unit's table of files.
pub struct Files<'a> {
    /// Read when the first file is asked for.
    table: OnceCell<Option<LineTable<'a>>>,
    view: View<'a>,
    build_folder: Arc<str>,
    resolved: HashMap<u64, Option<Arc<str>>>,
}

impl<'a> Files<'a> {
    pub fn new(view: View<'a>, root: &Root) -> Self {
        let build_folder = paths::normalize(&text(root.build_folder())).into();
        Self { table: OnceCell::new(), view, build_folder, resolved: HashMap::default() }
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

    /// A file at line 0.
    pub fn whole_file(&mut self, index: u64) -> Option<Source> {
        let file = self.path(index)?.clone();
        Some(source(&self.build_folder, file, 0))
    }

    pub fn path(&mut self, index: u64) -> Option<&Arc<str>> {
        if !self.resolved.contains_key(&index) {
            self.resolved.insert(index, self.resolve(index).map(Arc::from));
        }
        self.resolved[&index].as_ref()
    }

    fn resolve(&self, index: u64) -> Option<String> {
        let View { dwarf, unit, index: entries } = self.view;
        // A damaged table is reported once for its unit, and costs the types only their sources.
        let read = || {
            LineTable::read(dwarf, unit, &Root::read(dwarf, unit, &entries.abbrevs).ok()?).ok()?
        };
        let (folder, name) = self.table.get_or_init(read).as_ref()?.path(index)?;
        let path = paths::join(&text(folder), &text(name));
        Some(seen_from(&self.build_folder, path))
    }
}

/// The file that a unit was compiled from. The linker's units, such as `<artificial>`, have none.
pub fn main_source(root: &Root) -> Option<Source> {
    let name = root
        .text(Attr::Name)
        .filter(|name| !name.starts_with(b"<") && root.is_compiled_from_its_name())?;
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
