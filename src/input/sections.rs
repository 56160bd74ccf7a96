//! Loads the DWARF sections that types need: inflated, and relocated in an object file.

use std::path::{Path, PathBuf};

use object::{CompressionFormat, Object, ObjectKind, ObjectSection};
use rayon::prelude::*;

use super::deflated::Deflated;
use super::relocation::relocate;
use super::{Bytes, Error};

#[derive(Default)]
pub struct DwarfFile {
    pub path: PathBuf,
    pub is_big_endian: bool,
    /// An object file, where every address is still zero.
    pub is_unlinked: bool,
    /// It is a `.dwo` or `.dwp` file.
    pub is_split: bool,
    /// An object file has one section for each type unit.
    pub info: Vec<Bytes>,
    /// In place of `info`, where its units may be read as they are inflated.
    pub deflated_info: Option<Deflated>,
    pub types: Vec<Bytes>,
    pub abbrev: Bytes,
    pub strings: Bytes,
    pub string_offsets: Bytes,
    pub line: Bytes,
    pub line_strings: Bytes,
    pub unit_index: Bytes,
    pub type_index: Bytes,
}

/// A file can hold up to three sets of DWARF sections. The first that has units is read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Set {
    Plain,
    Split,
    /// What gcc writes in an `-flto` object, before there is any code.
    Early,
}

const WANTED: [&str; 10] = [
    "info",
    "str",
    "types",
    "line",
    "abbrev",
    "str_offsets",
    "str_offs",
    "line_str",
    "cu_index",
    "tu_index",
];

fn classify(name: &str) -> Option<(Set, &str)> {
    let (set, name) = match (name.strip_prefix(".gnu.debuglto_"), name.strip_suffix(".dwo")) {
        (Some(name), _) => (Set::Early, name),
        (_, Some(name)) => (Set::Split, name),
        _ if name.ends_with("u_index") => (Set::Split, name),
        _ => (Set::Plain, name),
    };
    let prefixes = [".debug_", ".zdebug_", "__debug_", "__zdebug_"];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))?;
    WANTED.contains(&name).then_some((set, name))
}

impl DwarfFile {
    /// None if the file holds no units.
    pub fn load(path: &Path, bytes: &Bytes, file: &object::File) -> Result<Option<Self>, Error> {
        Self::load_from(Set::Plain, "info", path, bytes, file)
    }

    /// dwz's shared file, which may hold nothing but strings.
    pub fn load_supplement(path: &Path, bytes: &Bytes, file: &object::File) -> Result<Self, Error> {
        let with_strings = Self::load_from(Set::Plain, "str", path, bytes, file)?;
        Ok(with_strings
            .map_or_else(|| Self::load(path, bytes, file), |it| Ok(Some(it)))?
            .unwrap_or_default())
    }

    /// The split units of a `.dwo` or `.dwp`, or of an object built with `-gsplit-dwarf=single`.
    pub fn load_split(path: &Path) -> Result<Option<Self>, Error> {
        let bytes = Bytes::map(path)?;
        Self::load_from(Set::Split, "info", path, &bytes, &super::container::parse(path, &bytes)?)
    }

    fn load_from(
        least: Set,
        needed: &str,
        path: &Path,
        bytes: &Bytes,
        file: &object::File,
    ) -> Result<Option<Self>, Error> {
        let named = file.sections().filter_map(|section| {
            let (set, name) = classify(section.name().ok()?)?;
            let has_bytes = section.file_range().is_some_and(|range| range.1 > 0);
            (has_bytes && set >= least).then_some((set, name, section))
        });
        let mut sections: Vec<(Set, &str, object::Section)> = named.collect();
        let Some(set) = sections.iter().filter(|it| it.1 == needed).map(|it| it.0).min() else {
            return Ok(None);
        };
        sections.retain(|it| it.0 == set);
        // The largest start first, so that the rest inflate beside them.
        sections.sort_by_key(|it| WANTED.iter().position(|name| *name == it.1));
        let is_unlinked = file.kind() == ObjectKind::Relocatable;
        let deflated = |(_, name, section): &(Set, &str, object::Section)| {
            let stored = section.compressed_data().map_err(|it| section_error(path, name, it))?;
            let deflated =
                (stored.format != CompressionFormat::None).then(|| Deflated::new(bytes, stored));
            Ok((
                bytes.share(stored.data),
                deflated.transpose().map_err(|it| section_error(path, name, it))?,
            ))
        };
        let mut deflated_info = None;
        let stands_alone = sections.iter().filter(|it| matches!(it.1, "info" | "types")).count()
            == 1
            && file.section_by_name(".gnu_debugaltlink").is_none();
        if sections[0].1 == "info" && set == Set::Plain && stands_alone && !is_unlinked {
            deflated_info = deflated(&sections[0])?.1;
            sections.drain(..usize::from(deflated_info.is_some()));
        }
        let load = |(position, entry): (usize, &(Set, &str, object::Section))| {
            let data = match deflated(entry)? {
                (stored, None) => stored,
                (_, Some(it)) => it.whole().map_err(|it| section_error(path, entry.1, it))?.clone(),
            };
            Ok((position, if is_unlinked { relocate(data, file, &entry.2) } else { data }))
        };
        let loaded: Result<Vec<_>, Error> =
            sections.iter().enumerate().par_bridge().map(load).collect();
        let mut loaded = loaded?;
        loaded.sort_unstable_by_key(|it| it.0);

        let mut dwarf = Self {
            path: path.to_owned(),
            is_big_endian: !file.is_little_endian(),
            is_unlinked,
            is_split: set == Set::Split,
            deflated_info,
            ..Self::default()
        };
        for (position, data) in loaded {
            match sections[position].1 {
                "info" => dwarf.info.push(data),
                "types" => dwarf.types.push(data),
                "abbrev" => dwarf.abbrev = data,
                "str" => dwarf.strings = data,
                "line" => dwarf.line = data,
                "line_str" => dwarf.line_strings = data,
                "cu_index" => dwarf.unit_index = data,
                "tu_index" => dwarf.type_index = data,
                _ => dwarf.string_offsets = data,
            }
        }
        Ok(Some(dwarf))
    }
}

fn section_error(path: &Path, name: &str, problem: impl std::fmt::Display) -> Error {
    Error::damaged(path, format!(".debug_{name}: {problem}"))
}
