//! An input whose debug info has been found and loaded.

use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::data_map::DataSource;
use super::error::Error;
use super::linkage::Linkage;
use super::options::Options;
use super::sections::DwarfFile;
use super::targets;
use crate::abi::Target;

/// One binary, or one slice of a universal one.
pub struct Input {
    pub path: PathBuf,
    pub target: &'static Target,
    pub debug: DebugInfo,
    /// The separate file that supplied the debug info.
    pub debug_file: Option<PathBuf>,
    pub linkage: Linkage,
    /// Read only on request. An archive and raw BTF have none.
    pub data_source: Option<DataSource>,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
    /// Pieces that could not be read.
    pub damage: Vec<String>,
}

pub enum DebugInfo {
    Dwarf {
        files: Vec<DwarfFile>,
        /// dwz's file of shared entries.
        supplement: Option<Box<DwarfFile>>,
        images: Vec<Image>,
    },
    Pdb {
        pdb: Bytes,
        image: Option<Bytes>,
    },
    /// COFF objects that carry their own CodeView records.
    CodeView {
        objects: Vec<Bytes>,
    },
    Btf {
        types: Bytes,
        base: BtfBase,
    },
}

/// The types that split BTF continues.
pub enum BtfBase {
    None,
    Whole(Bytes),
    /// A module's own copy of the kernel's types, with only a name and a size for each struct.
    Distilled(Bytes),
}

impl BtfBase {
    pub fn bytes(&self) -> Option<&Bytes> {
        match self {
            Self::None => None,
            Self::Whole(bytes) | Self::Distilled(bytes) => Some(bytes),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugFormat {
    Dwarf,
    Pdb,
    /// A PDB's records, inside an object file.
    CodeView,
    Btf,
}

impl DebugFormat {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dwarf => "dwarf",
            Self::Pdb => "pdb",
            Self::CodeView => "codeview",
            Self::Btf => "btf",
        }
    }
}

/// Where vtables can be read: a file with data, and one with symbols. They may be the same.
pub struct Image {
    pub data: Bytes,
    pub symbols: Bytes,
}

impl Input {
    pub(super) fn new(path: &Path, target: &'static Target, debug: DebugInfo) -> Self {
        Self {
            path: path.to_owned(),
            target,
            debug,
            debug_file: None,
            linkage: Linkage::default(),
            data_source: None,
            notes: Vec::new(),
            damage: Vec::new(),
        }
    }

    /// The input made of the DWARF that `file` itself holds, if it holds any.
    pub(super) fn of_dwarf_in(
        path: &Path,
        bytes: &Bytes,
        file: &object::File,
    ) -> Result<Option<Self>, Error> {
        let Some(dwarf) = DwarfFile::load(path, bytes, file)? else { return Ok(None) };
        let target = targets::of_dwarf(file, &dwarf);
        let images = vec![Image { data: bytes.clone(), symbols: bytes.clone() }];
        let debug = DebugInfo::Dwarf { files: vec![dwarf], supplement: None, images };
        Ok(Some(Self::new(path, target, debug)))
    }

    /// Makes the input that was read from a debug file stand for the binary that it describes.
    pub(super) fn describing(mut self, path: &Path, binary: &Bytes) -> Self {
        self.debug_file = Some(std::mem::replace(&mut self.path, path.to_owned()));
        if let DebugInfo::Dwarf { images, .. } = &mut self.debug {
            images.iter_mut().for_each(|image| image.data = binary.clone());
        }
        self
    }

    /// Learns what the binary's own tables say, helped by the symbols of its debug file.
    pub(super) fn linked_as(mut self, binary: &object::File, options: &Options) -> Self {
        let debug_file = match &self.debug {
            DebugInfo::Dwarf { images, .. } if self.debug_file.is_some() => images.first(),
            _ => None,
        };
        let debug_file = debug_file.and_then(|image| object::File::parse(&*image.symbols).ok());
        let symbols = debug_file.as_ref().unwrap_or(binary);
        self.linkage = Linkage::read(binary, symbols);
        if options.reads_interface {
            self.linkage.add_export_table(binary, symbols);
        }
        self
    }

    /// Fails if another program has written to one of its files since they were opened.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        let mut files: Vec<&Bytes> = match &self.debug {
            DebugInfo::Dwarf { images, .. } => {
                images.iter().flat_map(|image| [&image.data, &image.symbols]).collect()
            }
            DebugInfo::Pdb { pdb, image } => [pdb].into_iter().chain(image).collect(),
            DebugInfo::CodeView { objects } => objects.iter().collect(),
            DebugInfo::Btf { types, base } => [types].into_iter().chain(base.bytes()).collect(),
        };
        files.dedup_by(|one, other| one.shares_storage_with(other));
        files.into_iter().try_for_each(Bytes::check_unchanged)
    }

    pub fn format(&self) -> DebugFormat {
        match self.debug {
            DebugInfo::Dwarf { .. } => DebugFormat::Dwarf,
            DebugInfo::Pdb { .. } => DebugFormat::Pdb,
            DebugInfo::CodeView { .. } => DebugFormat::CodeView,
            DebugInfo::Btf { .. } => DebugFormat::Btf,
        }
    }
}
