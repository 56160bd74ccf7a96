//! Loads the DWARF sections that types need: inflated, and relocated in an object file.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use object::{CompressionFormat, Object, ObjectKind, ObjectSection};
use rayon::prelude::*;

use super::bytes::Bytes;
use super::deflated::Deflated;
use super::error::Error;
use super::file_kind;
use super::relocation::{self, relocate};
use super::section_names::{Content, SectionName, Set};

#[derive(Default)]
pub struct DwarfFile {
    pub path: PathBuf,
    pub is_big_endian: bool,
    /// An object file, where every address is still zero.
    pub is_unlinked: bool,
    /// The file is a `.dwo` or `.dwp` file.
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
    pub addresses: Bytes,
    pub unit_index: Bytes,
    pub type_index: Bytes,
    locations: OnceLock<Option<LocationSections>>,
}

/// The sections that say where code and variables lie in a process. An audit never loads them.
pub struct LocationSections {
    /// `.debug_ranges` and `.debug_loc`, which DWARF 5 replaced with the two after them.
    pub ranges: Bytes,
    pub locations: Bytes,
    pub range_lists: Bytes,
    pub location_lists: Bytes,
}

impl DwarfFile {
    /// None if the file holds no units.
    pub fn load(path: &Path, bytes: &Bytes, file: &object::File) -> Result<Option<Self>, Error> {
        Container { path, bytes, file }.load(Set::Plain, Content::Info)
    }

    /// dwz's shared file, which may hold nothing but strings.
    pub fn load_supplement(path: &Path, bytes: &Bytes, file: &object::File) -> Result<Self, Error> {
        match (Container { path, bytes, file }).load(Set::Plain, Content::Strings)? {
            Some(dwarf) => Ok(dwarf),
            None => Ok(Self::load(path, bytes, file)?.unwrap_or_default()),
        }
    }

    /// The split units of a `.dwo` or `.dwp`, or of an object built with `-gsplit-dwarf=single`.
    pub fn load_split(path: &Path) -> Result<Option<Self>, Error> {
        let bytes = &Bytes::map(path)?;
        let file = &file_kind::parse(path, bytes)?;
        Container { path, bytes, file }.load(Set::Split, Content::Info)
    }

    /// Loads them on the first call. None if one is damaged. A section that is absent is empty.
    pub fn locations(&self) -> Option<&LocationSections> {
        let load = || {
            let (path, bytes) = (&self.path, &Bytes::map(&self.path).ok()?);
            let file = &file_kind::parse(path, bytes).ok()?;
            let suffix = if self.is_split { ".dwo" } else { "" };
            let section = |stem: &str| {
                let names = [".debug_", ".zdebug_"].map(|prefix| format!("{prefix}{stem}{suffix}"));
                match names.iter().find_map(|name| file.section_by_name(name)) {
                    Some(header) => Container { path, bytes, file }.contents(&header).ok(),
                    None => Some(Bytes::default()),
                }
            };
            Some(LocationSections {
                ranges: section("ranges")?,
                locations: section("loc")?,
                range_lists: section("rnglists")?,
                location_lists: section("loclists")?,
            })
        };
        self.locations.get_or_init(load).as_ref()
    }

    fn insert(&mut self, content: Content, data: Bytes) {
        match content {
            Content::Info => self.info.push(data),
            Content::Types => self.types.push(data),
            Content::Abbrev => self.abbrev = data,
            Content::Strings => self.strings = data,
            Content::StringOffsets => self.string_offsets = data,
            Content::Line => self.line = data,
            Content::LineStrings => self.line_strings = data,
            Content::Addresses => self.addresses = data,
            Content::UnitIndex => self.unit_index = data,
            Content::TypeIndex => self.type_index = data,
        }
    }
}

struct Container<'a> {
    path: &'a Path,
    bytes: &'a Bytes,
    file: &'a object::File<'a>,
}

struct Section<'a> {
    name: SectionName,
    header: object::Section<'a, 'a>,
}

enum Stored {
    Plain(Bytes),
    Deflated(Deflated),
}

impl<'a> Container<'a> {
    /// Loads the first set of sections, from `first` on, that has the `needed` one.
    fn load(&self, first: Set, needed: Content) -> Result<Option<DwarfFile>, Error> {
        self.check_names()?;
        let mut sections = self.sections(first, needed);
        let Some(set) = sections.first().map(|section| section.name.set) else { return Ok(None) };
        let mut dwarf = DwarfFile {
            path: self.path.to_owned(),
            is_big_endian: !self.file.is_little_endian(),
            is_unlinked: self.is_unlinked(),
            is_split: set == Set::Split,
            ..DwarfFile::default()
        };
        if self.may_stream(&sections)
            && let Stored::Deflated(info) = self.stored(&sections[0].header)?
        {
            dwarf.deflated_info = Some(info);
            sections.remove(0);
        }
        // A bridge hands the sections out in order, which starts the largest first.
        let numbered = sections.iter().enumerate().par_bridge();
        let mut loaded: Vec<_> = numbered
            .map(|(position, section)| (position, self.contents(&section.header)))
            .collect();
        loaded.sort_unstable_by_key(|&(position, _)| position);
        for (section, (_, data)) in sections.iter().zip(loaded) {
            dwarf.insert(section.name.content, data?);
        }
        Ok(Some(dwarf))
    }

    fn sections(&self, first: Set, needed: Content) -> Vec<Section<'a>> {
        let recognise = |header: object::Section<'a, 'a>| {
            let name = SectionName::parse(header.name().ok()?)?;
            let has_bytes = header.file_range().is_some_and(|(_, size)| size > 0);
            (has_bytes && name.set >= first).then_some(Section { name, header })
        };
        let mut sections: Vec<Section> = self.file.sections().filter_map(recognise).collect();
        let with_needed = sections.iter().filter(|section| section.name.content == needed);
        let set = with_needed.map(|section| section.name.set).min();
        sections.retain(|section| Some(section.name.set) == set);
        sections.sort_by_key(|section| section.name.content);
        sections
    }

    /// A section whose name cannot be read may be one that types need.
    fn check_names(&self) -> Result<(), Error> {
        let unreadable = self.file.sections().find_map(|section| section.name_bytes().err());
        unreadable.map_or(Ok(()), |error| Err(Error::damaged(self.path, error)))
    }

    fn is_unlinked(&self) -> bool {
        self.file.kind() == ObjectKind::Relocatable
    }

    /// Whether all units lie in the first section, and need neither relocation nor another file.
    fn may_stream(&self, sections: &[Section]) -> bool {
        let holds_units =
            |section: &Section| matches!(section.name.content, Content::Info | Content::Types);
        let SectionName { set, content, .. } = sections[0].name;
        set == Set::Plain
            && content == Content::Info
            && !sections[1..].iter().any(holds_units)
            && !self.is_unlinked()
            && self.file.section_by_name(".gnu_debugaltlink").is_none()
    }

    fn stored(&self, section: &object::Section) -> Result<Stored, Error> {
        let stored = section.compressed_data().map_err(|error| self.damaged(section, error))?;
        if stored.format == CompressionFormat::None {
            return Ok(Stored::Plain(self.bytes.share(stored.data)));
        }
        if !matches!(stored.format, CompressionFormat::Zlib | CompressionFormat::Zstandard) {
            return Err(self.damaged(section, "its compression is neither zlib nor zstd"));
        }
        let deflated = Deflated::new(self.bytes, stored);
        deflated.map(Stored::Deflated).map_err(|error| self.damaged(section, error))
    }

    fn contents(&self, section: &object::Section) -> Result<Bytes, Error> {
        let data = match self.stored(section)? {
            Stored::Plain(data) => data,
            Stored::Deflated(deflated) => {
                deflated.whole().map_err(|error| self.damaged(section, error))?.clone()
            }
        };
        if !self.is_unlinked() {
            return Ok(data);
        }
        relocate(data, self.file, section).map_err(|fault| match fault {
            relocation::Fault::UnknownType(_) => {
                let cause = format!("{} has {fault}", section.name().unwrap_or("a section"));
                Error::new(self.path, cause, "Pass the linked binary, which needs no relocation.")
            }
            _ => self.damaged(section, fault),
        })
    }

    fn damaged(&self, section: &object::Section, problem: impl std::fmt::Display) -> Error {
        Error::damaged(self.path, format!("{}: {problem}", section.name().unwrap_or("a section")))
    }
}
