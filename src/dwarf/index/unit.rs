//! One unit, with the parts of each section that belong to it.

use std::sync::{Arc, OnceLock};

use gimli::{Encoding, EndianSlice, RunTimeEndian, UnitType};

use super::package::DwpContribution;
use super::tables::Index;
use crate::dwarf::fault::Result;
use crate::dwarf::raw::AbbrevTable;
use crate::input::{DwarfFile, SplitUnit};
use crate::model::Dialect;

/// What a compilation unit lends to its type units and partial units.
#[derive(Clone, Copy)]
pub struct Owner<'d> {
    pub dialect: Dialect,
    pub build_folder: &'d [u8],
    /// No unit imports this one, so the owner is a guess.
    pub is_guessed: bool,
}

/// What stays in the binary of a unit whose types are in a DWO file or a clang module.
pub struct Skeleton<'d> {
    pub unit: SplitUnit,
    pub is_module: bool,
    pub file: &'d DwarfFile,
    /// The skeleton's own bytes and abbreviations.
    pub bytes: &'d [u8],
    pub abbreviations: &'d [u8],
    pub line_table: Option<u64>,
    pub address_base: Option<u64>,
    pub build_folder: &'d [u8],
}

pub type Slice<'d> = EndianSlice<'d, RunTimeEndian>;

pub fn slice<'d>(file: &DwarfFile, bytes: &'d [u8]) -> Slice<'d> {
    EndianSlice::new(
        bytes,
        if file.is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little },
    )
}

pub struct Unit<'d> {
    pub file: &'d DwarfFile,
    /// From the start of its header to its end.
    pub bytes: &'d [u8],
    pub first_entry: usize,
    pub encoding: Encoding,
    pub kind: UnitType<usize>,
    /// Which section it is in, counted over all files, and where.
    pub section: usize,
    pub offset: usize,
    pub is_supplementary: bool,
    pub strings: &'d [u8],
    /// Its parts of sections that a package divides between units.
    pub abbreviations: &'d [u8],
    pub string_offsets: &'d [u8],
    pub lines: &'d [u8],
    pub contribution: DwpContribution,
    /// Set where other units have the same abbreviations.
    pub shared_abbrevs: Option<Arc<OnceLock<Result<Arc<AbbrevTable>>>>>,
    /// What a type unit or partial unit takes from the unit that it serves.
    pub owner: Option<Owner<'d>>,
    /// Built only if another unit refers to this one.
    pub shared_index: OnceLock<Result<Box<Index>>>,
}

impl Unit<'_> {
    /// Whether the unit is in dwz's shared file, and this binary does not import it.
    pub fn is_stray(&self) -> bool {
        self.is_supplementary && self.owner.is_none_or(|owner| owner.is_guessed)
    }

    /// For a walk in order that has just read it.
    pub fn release_earlier_pages(&self) {
        if let [section] = &self.file.info[..]
            && section.as_ptr_range().contains(&self.bytes.as_ptr())
            && section.release_pages_behind(self.offset..self.offset + self.bytes.len())
        {
            // Each unit reads only its own part of these, which are 21 MB of the kernel's pages.
            self.file.line.release_file_pages();
            self.file.abbrev.release_file_pages();
        }
    }

    /// How a message names it.
    pub fn label(&self) -> String {
        format!("{}: the unit at offset {:#x}", self.file.path.display(), self.offset)
    }

    pub fn abbrevs(&self) -> Result<Arc<AbbrevTable>> {
        let parse = || {
            AbbrevTable::parse(self.abbreviations, self.encoding, self.file.is_big_endian)
                .map(Arc::new)
        };
        self.shared_abbrevs.as_ref().map_or_else(parse, |shared| shared.get_or_init(parse).clone())
    }
}
