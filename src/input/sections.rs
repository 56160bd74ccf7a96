//! Loads the DWARF sections that types need: inflated, and relocated in an object file.

use std::path::{Path, PathBuf};

use memmap2::MmapMut;
use object::{
    Architecture, BinaryFormat, CompressedData, CompressionFormat, Object, ObjectKind,
    ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind, RelocationTarget,
};
use rayon::prelude::*;

use super::{Bytes, Error};
use crate::model::limits;

/// zlib cannot shrink data further than this.
const ZLIB_RATIO: u64 = 1032;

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
        let load = |(position, (_, name, section)): (usize, &(Set, &str, object::Section))| {
            let stored = section.compressed_data().map_err(|error| error.to_string());
            let data = stored.and_then(|stored| inflate(bytes, stored));
            let data = data.map_err(|problem| section_error(path, name, &problem))?;
            Ok((position, if is_unlinked { relocate(data, file, section) } else { data }))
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

fn section_error(path: &Path, name: &str, problem: &str) -> Error {
    Error::damaged(path, format!(".debug_{name}: {problem}"))
}

fn inflate(file: &Bytes, stored: CompressedData) -> Result<Bytes, String> {
    let size = stored.uncompressed_size;
    let is_zlib = stored.format == CompressionFormat::Zlib;
    match stored.format {
        CompressionFormat::None => return Ok(file.share(stored.data)),
        _ if size > limits::INFLATED_BYTES => {
            let limit = limits::INFLATED_BYTES >> 30;
            return Err(format!(
                "it claims {size} bytes when inflated, past the limit of {limit} GiB"
            ));
        }
        _ if is_zlib && size > (stored.data.len() as u64).saturating_mul(ZLIB_RATIO) => {
            return Err(format!("it claims {size} bytes when inflated, more than zlib can give"));
        }
        _ => {}
    }
    // Unlike a vector, a map reports a lack of memory, and costs nothing until it is written.
    let mut out = MmapMut::map_anon(size as usize)
        .map_err(|error| format!("inflating {size} bytes: {error}"))?;
    let written = fill(
        &mut out,
        |out| match stored.format {
            CompressionFormat::Zlib => libdeflater::Decompressor::new()
                .zlib_decompress(stored.data, out)
                .map_err(|error| error.to_string()),
            CompressionFormat::Zstandard => zstd::bulk::decompress_to_buffer(stored.data, out)
                .map_err(|error| error.to_string()),
            _ => Err("unknown kind of compression".to_owned()),
        },
        stored.data.len(),
    )?;
    file.share(stored.data).release_file_pages();
    if written as u64 == size {
        Ok(out.into())
    } else {
        Err("it inflates to the wrong size".to_owned())
    }
}

#[cfg(not(target_os = "linux"))]
fn fill<T>(map: &mut MmapMut, write: impl FnOnce(&mut [u8]) -> T, _input_bytes: usize) -> T {
    write(map)
}

/// Inflating cannot be shared between cores, but the page faults of its output can.
#[cfg(target_os = "linux")]
fn fill<T>(map: &mut MmapMut, write: impl FnOnce(&mut [u8]) -> T, input_bytes: usize) -> T {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    const PAGES_AHEAD: usize = 2 << 20;

    // SAFETY: while this slice lives, `map` is used only for advice, which touches no byte.
    let bytes = unsafe { std::slice::from_raw_parts_mut(map.as_mut_ptr(), map.len()) };
    let is_written = AtomicBool::new(false);
    std::thread::scope(|scope| {
        // A size that the input cannot account for is not given memory ahead of need.
        let ahead = bytes.len().min(input_bytes.saturating_mul(32));
        if ahead > 4 * PAGES_AHEAD && rayon::current_num_threads() > 1 {
            let starts = (0..ahead - PAGES_AHEAD)
                .step_by(PAGES_AHEAD)
                .take_while(|_| !is_written.load(Relaxed));
            scope.spawn(|| {
                starts.for_each(|start| {
                    drop(map.advise_range(memmap2::Advice::PopulateWrite, start, PAGES_AHEAD))
                })
            });
        }
        let result = write(bytes);
        is_written.store(true, Relaxed);
        result
    })
}

/// Resolves offsets into other debug sections. Mach-O and wasm objects already hold them.
fn relocate(data: Bytes, file: &object::File, section: &object::Section) -> Bytes {
    let mut relocations = section.relocations().peekable();
    if relocations.peek().is_none()
        || !matches!(file.format(), BinaryFormat::Elf | BinaryFormat::Coff)
    {
        return data;
    }
    let mut patched = data.to_vec();
    data.release_file_pages();
    for (offset, relocation) in relocations {
        apply(&mut patched, offset as usize, &relocation, file);
    }
    patched.into()
}

fn apply(
    data: &mut [u8],
    offset: usize,
    relocation: &Relocation,
    file: &object::File,
) -> Option<()> {
    let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
    let value =
        file.symbol_by_index(symbol).ok()?.address().wrapping_add_signed(relocation.addend());
    let code = match relocation.flags() {
        RelocationFlags::Elf { r_type } => r_type.0,
        _ => 0,
    };
    let (size, value, adds) = match (relocation.kind(), file.architecture(), code) {
        (RelocationKind::Absolute | RelocationKind::SectionOffset, ..) => {
            (usize::from(relocation.size() / 8), value, relocation.has_implicit_addend())
        }
        // With linker relaxation, even a unit's length is an ADD32 and SUB32 pair.
        (_, Architecture::Riscv32 | Architecture::Riscv64, 35)
        | (_, Architecture::LoongArch64, 50) => (4, value, true),
        (_, Architecture::Riscv32 | Architecture::Riscv64, 39)
        | (_, Architecture::LoongArch64, 55) => (4, value.wrapping_neg(), true),
        _ => return None,
    };
    let place = data.get_mut(offset..)?.get_mut(..size).filter(|_| size <= 8)?;
    if !file.is_little_endian() {
        place.reverse();
    }
    let mut word = [0; 8];
    word[..size].copy_from_slice(place);
    let present = if adds { u64::from_le_bytes(word) } else { 0 };
    place.copy_from_slice(&present.wrapping_add(value).to_le_bytes()[..size]);
    if !file.is_little_endian() {
        place.reverse();
    }
    Some(())
}
