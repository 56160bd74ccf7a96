//! The yardstick for DWARF: inflate a little-endian ELF file's type sections and step over every
//! entry on all cores, decoding nothing.

use std::borrow::Cow;

use gimli::{DebugAbbrev, DebugInfo, LittleEndian};
use object::{CompressionFormat, Object, ObjectSection};
use rayon::prelude::*;

fn inflated<'a>(file: &object::File<'a>, name: &str) -> Cow<'a, [u8]> {
    let stored = file.section_by_name(name).expect(name).compressed_data().expect(name);
    if stored.format == CompressionFormat::None {
        return stored.data.into();
    }
    let mut bytes = vec![0; stored.uncompressed_size as usize];
    libdeflater::Decompressor::new().zlib_decompress(stored.data, &mut bytes).expect(name);
    bytes.into()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: dwarf-floor FILE")?;
    // SAFETY: the file does not change during a benchmark.
    let map = unsafe { memmap2::Mmap::map(&std::fs::File::open(path)?)? };
    let file = object::File::parse(&*map)?;
    let names = [".debug_info", ".debug_abbrev", ".debug_str"];
    let sections: Vec<_> = names.par_iter().map(|name| inflated(&file, name)).collect();

    let mut headers = DebugInfo::new(&sections[0], LittleEndian).units();
    let units: Vec<_> = std::iter::from_fn(|| headers.next().ok()?).collect();
    let counts = units.par_iter().map(|unit| {
        let table = unit.abbreviations(&DebugAbbrev::new(&sections[1], LittleEndian))?;
        let (mut entries, mut count) = (unit.entries_raw(&table, None)?, 0_u64);
        while !entries.is_empty() {
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            entries.skip_attributes(abbreviation.attributes())?;
            count += 1;
        }
        Ok(count)
    });
    println!("{} entries", counts.sum::<gimli::Result<u64>>()?);
    Ok(())
}
