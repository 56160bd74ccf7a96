//! Maps files, opens containers, finds and matches separate debug files, and inflates sections.
//!
//! `container` tells what kind of file it has, and hands it to the module for that kind. Each of
//! those gives an [`Input`], which the readers take from there.

mod allocator;
mod archive;
mod btf;
mod build_id;
mod bytes;
mod container;
mod data_map;
mod debug_file;
mod debug_map;
mod debuginfod;
mod deflated;
pub mod disk;
mod download;
mod dwz;
mod elf;
mod error;
mod export_table;
mod file_kind;
mod folder;
mod go_tables;
mod http;
mod imports;
mod interrupt;
mod linkage;
mod macho;
mod mapped;
mod memory;
mod objc;
mod opened;
mod options;
mod other_formats;
mod pdb_file;
mod pdb_search;
mod pe;
mod places;
mod progress;
mod proxy;
mod relocation;
mod section_names;
mod sections;
mod split;
mod symbol_names;
mod symbol_path;
mod table_images;
mod targets;
mod text;
mod toolchain;
mod vtables;

pub use allocator::AllocatorEvidence;
pub use bytes::Bytes;
pub use container::open;
#[cfg(any(test, fuzzing))]
pub use container::open_bytes;
pub use data_map::{DataMap, DataSymbol};
pub use error::{Error, ErrorKind};
pub use folder::binaries_in;
pub use go_tables::GoTables;
#[cfg(target_os = "linux")]
pub use interrupt::DeferredInterrupt;
pub use interrupt::{CleanUp, ScratchFolder, catch_interrupts, on_interrupt, uninterrupted};
pub use linkage::Linkage;
pub use mapped::{MappedFile, catch_truncation};
pub use memory::CheckedAllocator;
pub use objc::instance_variable_offsets;
pub use opened::{BtfBase, DebugFormat, DebugInfo, Image, Input};
pub use options::{ChosenFormat, Declarations, Options, Statics};
pub use pdb_file::{MappedPdb, open_pdb};
pub use pe::image_bytes_at;
pub use progress::Progress;
pub use sections::DwarfFile;
pub use split::{SplitUnit, find_package, split_candidates};
pub use symbol_names::readable_symbol;
pub use table_images::{ImageReader, itanium_images};
pub use text::read_text;
pub use toolchain::Toolchain;
pub use vtables::offset_tables;
