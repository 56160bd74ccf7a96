//! Maps files, opens containers, finds and matches separate debug files, and inflates sections.

mod archive;
mod bytes;
mod container;
mod deflated;
mod elf;
mod error;
mod folder;
mod macho;
mod pe;
mod progress;
mod relocation;
mod sections;
mod split;
mod targets;
mod text;
mod vtables;

use std::path::{Path, PathBuf};

pub use bytes::Bytes;
pub use error::{Error, ErrorKind};
pub use folder::binaries_in;
pub use pe::{image_bytes_at, open_pdb};
pub use progress::Progress;
pub use sections::DwarfFile;
pub use split::{SplitUnit, find_package, split_candidates};
pub use text::read_text;
pub use vtables::offset_tables;

use crate::abi::Target;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub debug_files: Vec<PathBuf>,
    pub debug_dirs: Vec<PathBuf>,
    /// Which slice of a universal Mach-O file to read.
    pub arch: Option<String>,
    /// The target of raw BTF, which names none.
    pub target: Option<&'static Target>,
    /// There is more than one input, so a `--debug-file` may be meant for another.
    pub has_other_inputs: bool,
}

/// One binary, or one slice of a universal one, with its debug info found and loaded.
pub struct Input {
    pub path: PathBuf,
    pub target: &'static Target,
    pub debug: DebugInfo,
    /// The separate file that supplied the debug info.
    pub debug_file: Option<PathBuf>,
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
        base: Option<Bytes>,
    },
}

/// Where vtables can be read: a file with data, and one with symbols. They may be the same.
pub struct Image {
    pub data: Bytes,
    pub symbols: Bytes,
}

impl Input {
    fn new(path: &Path, target: &'static Target, debug: DebugInfo) -> Self {
        let (notes, damage) = (Vec::new(), Vec::new());
        Self { path: path.to_owned(), target, debug, debug_file: None, notes, damage }
    }

    pub fn format(&self) -> &'static str {
        match self.debug {
            DebugInfo::Dwarf { .. } => "dwarf",
            DebugInfo::Pdb { .. } => "pdb",
            DebugInfo::CodeView { .. } => "codeview",
            DebugInfo::Btf { .. } => "btf",
        }
    }
}

pub fn open(path: &Path, options: &Options) -> Result<Vec<Input>, Error> {
    container::open(path, Bytes::map(path)?, options)
}

/// Reads a file that is already in memory. `path` names it in messages.
#[cfg(any(test, fuzzing))]
pub fn open_bytes(path: &Path, bytes: Vec<u8>) -> Result<Vec<Input>, Error> {
    container::open(path, bytes.into(), &Options::default())
}
