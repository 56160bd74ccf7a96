//! Where each class was declared.

use std::sync::Arc;

use foldhash::HashMap;

use super::codeview::{LF_BUILDINFO, LF_STRING_ID, LF_UDT_MOD_SRC_LINE, LF_UDT_SRC_LINE};
use super::leaf::Table;
use super::reader::text;
use crate::model::{Source, paths};

pub struct Sources {
    by_type: HashMap<u32, (Arc<str>, u32)>,
    build_folder: Option<Arc<str>>,
}

impl Sources {
    /// lld names a file by a record in `ids`, and link.exe by an offset that `file_at` resolves.
    pub fn new(ids: &Table, file_at: impl Fn(u32) -> Option<String>) -> Self {
        let string = |id| Some(text(ids.expect(id, LF_STRING_ID).ok()?.skip(4).ok()?.name().ok()?));
        let folder = |id| string(ids.expect(id, LF_BUILDINFO).ok()?.skip(2).ok()?.u32().ok()?);
        let build_folder = ids
            .indices()
            .find_map(folder)
            .map(|folder| paths::normalize(&folder))
            .filter(|folder| paths::is_absolute(folder));
        let shortened = |file: String| {
            let file = paths::normalize(&file);
            Arc::<str>::from(
                build_folder
                    .as_ref()
                    .and_then(|folder| paths::inside(folder, &file))
                    .unwrap_or(&file),
            )
        };
        let mut files = HashMap::default();
        let source = |id| {
            let (kind @ (LF_UDT_SRC_LINE | LF_UDT_MOD_SRC_LINE), mut reader) = ids.raw(id).ok()?
            else {
                return None;
            };
            let (ty, file, line) = (reader.u32().ok()?, reader.u32().ok()?, reader.u32().ok()?);
            let resolve = || {
                if kind == LF_UDT_SRC_LINE { string(file) } else { file_at(file) }.map(shortened)
            };
            Some((ty, (files.entry((kind, file)).or_insert_with(resolve).clone()?, line)))
        };
        Self {
            by_type: ids.indices().filter_map(source).collect(),
            build_folder: build_folder.map(Arc::from),
        }
    }

    pub fn of(&self, class: u32) -> Option<Source> {
        let (file, line) =
            self.by_type.get(&class).filter(|(file, _)| !file.ends_with("<unknown>"))?.clone();
        Some(Source { file, line, build_folder: self.build_folder.clone() })
    }
}
