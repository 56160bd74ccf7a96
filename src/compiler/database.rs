//! Reads a `compile_commands.json`.
//!
//! The database is input, and so is never run: its compiler is only a name, and `flag` decides
//! which of its flags reach the user's.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::languages::is_source;
use super::unit::{Recorded, Unit};
use crate::input::{self, Error};

const NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

pub struct Database {
    pub path: PathBuf,
    pub units: Vec<Unit>,
}

impl Database {
    /// Looks in a folder, or a file's folder, and those above it, and in `build` in each.
    pub fn above(path: &Path) -> Result<Option<Self>, Error> {
        let path = dunce::canonicalize(path).map_err(|error| Error::io(path, &error))?;
        let mut places = path
            .ancestors()
            .flat_map(|folder| [folder.join(NAME), folder.join("build").join(NAME)]);
        let Some(place) = places.find(|place| place.is_file()) else { return Ok(None) };
        Self::parse(&place, &input::read_text(&place)?).map(Some)
    }

    /// `path` is absolute.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let entries: Vec<Entry> = serde_json::from_str(text).map_err(|error| {
            let cause = format!("it is not a compilation database ({error})");
            Error::new(path, cause, "Generate it again, or remove it.")
        })?;
        let unit = |Entry { directory, file, arguments, command }| {
            let folder = path.with_file_name("").join(&directory);
            let file = folder.join(file);
            let recorded = Recorded { database: path.to_owned(), directory, arguments, command };
            Unit::new(dunce::canonicalize(&file).unwrap_or(file), folder, recorded)
        };
        Ok(Self { path: path.to_owned(), units: entries.into_iter().map(unit).collect() })
    }

    /// A file that has no entry, such as a header, takes that of the nearest C or C++ file.
    pub fn unit_for(&self, path: &Path) -> Option<&Unit> {
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let nearness = |unit: &&Unit| {
            let pairs = unit.file.components().zip(path.components());
            let shared = pairs.take_while(|(theirs, ours)| theirs == ours).count();
            let has_its_stem = unit.file.file_stem() == path.file_stem();
            (unit.file == path, is_source(&unit.file), has_its_stem, shared)
        };
        self.units.iter().rev().max_by_key(nearness)
    }
}
