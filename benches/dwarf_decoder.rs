//! What `src/dwarf/raw` gains over gimli's raw API, on a little-endian ELF file and one thread.
//!
//! Each pass steps over every entry, and reads the name, type, offset and size of the entries that
//! a type's identity covers.

use std::time::{Duration, Instant};

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, EndianSlice, LittleEndian, UnitHeader};
use object::{CompressionFormat, Object, ObjectSection};

#[path = "../src/dwarf"]
#[allow(dead_code, unused_imports, reason = "the passes use only a part")]
mod dwarf {
    pub mod fault;
    pub mod raw;
}

#[path = "../src/model"]
#[allow(dead_code, reason = "`fault` names one limit")]
mod model {
    pub mod limits;
}

use dwarf::raw::{AbbrevTable, Attr, Kind, Reader, StringOffsets};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Header<'d> = UnitHeader<EndianSlice<'d, LittleEndian>>;

/// Entries, and the sum of their references to types, on which all passes must agree.
type Tally = (u64, u64);

struct Sections {
    info: Vec<u8>,
    abbrev: Vec<u8>,
}

fn inflated(file: &object::File, name: &str) -> Result<Vec<u8>> {
    let stored = file.section_by_name(name).ok_or(format!("no {name}"))?.compressed_data()?;
    if stored.format == CompressionFormat::None {
        return Ok(stored.data.to_vec());
    }
    let mut bytes = vec![0; stored.uncompressed_size as usize];
    libdeflater::Decompressor::new().zlib_decompress(stored.data, &mut bytes)?;
    Ok(bytes)
}

fn is_read(tag: gimli::DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_member
            | gimli::DW_TAG_inheritance
            | gimli::DW_TAG_structure_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_typedef
            | gimli::DW_TAG_pointer_type
    )
}

fn with_gimli(sections: &Sections, unit: &Header, (count, sum): &mut Tally) -> Result<()> {
    let abbrevs = unit.abbreviations(&DebugAbbrev::new(&sections.abbrev, LittleEndian))?;
    let mut entries = unit.entries_raw(&abbrevs, None)?;
    while !entries.is_empty() {
        let Some(abbrev) = entries.read_abbreviation()? else { continue };
        *count += 1;
        if !is_read(abbrev.tag()) {
            entries.skip_attributes(abbrev.attributes())?;
            continue;
        }
        for spec in abbrev.attributes() {
            let value = entries.read_attribute_inline(*spec)?.raw_value();
            match (spec.name(), value) {
                (gimli::DW_AT_type, AttributeValue::UnitRef(offset)) => *sum += offset.0 as u64,
                (
                    gimli::DW_AT_name | gimli::DW_AT_data_member_location | gimli::DW_AT_byte_size,
                    _,
                ) => {
                    std::hint::black_box(value);
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn with_raw<const SHORT_CUT: bool>(
    sections: &Sections,
    unit: &Header,
    (count, sum): &mut Tally,
) -> Result<()> {
    let table = &sections.abbrev[unit.debug_abbrev_offset().0..];
    let abbrevs = AbbrevTable::parse(table, unit.encoding(), false)?;
    let bytes = &sections.info[unit.offset().0..][..unit.length_including_self()];
    let mut reader = Reader::new(bytes, unit.size_of_header());
    while reader.at < bytes.len() {
        let code @ 1.. = reader.unsigned()? else { continue };
        *count += 1;
        let abbrev = abbrevs.get(code)?;
        if SHORT_CUT
            && let Some(format) = abbrev.plain(Kind::Member)
            && let Some(member) =
                format.read(StringOffsets { section: &[], base: 0 }, reader.data, reader.at)
        {
            std::hint::black_box((member.name, member.get(format.bytes)));
            (*sum, reader.at) = (*sum + u64::from(member.get(format.ty)), member.end);
            continue;
        }
        if is_read(abbrev.tag) {
            let value = |attr| abbrevs.value(abbrev, attr, reader);
            let ty = value(Attr::Type).filter(|ty| ty.class == dwarf::raw::Class::UnitRef);
            *sum += ty.map_or(0, |ty| ty.number);
            for attr in [Attr::Name, Attr::MemberLocation, Attr::ByteSize] {
                if let Some(value) = value(attr) {
                    std::hint::black_box(value);
                }
            }
        }
        abbrevs.skip(abbrev, &mut reader)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or("usage: dwarf-decoder FILE")?;
    let bytes = std::fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    let sections = Sections {
        info: inflated(&file, ".debug_info")?,
        abbrev: inflated(&file, ".debug_abbrev")?,
    };
    type Pass = fn(&Sections, &Header, &mut Tally) -> Result<()>;
    let passes: [(&str, Pass); 3] = [
        ("gimli", with_gimli),
        ("compiled abbreviations", with_raw::<false>),
        ("with the short cut for members", with_raw::<true>),
    ];
    let mut results = [(Duration::ZERO, Tally::default()); 3];
    let mut units = DebugInfo::new(&sections.info, LittleEndian).units();
    // The best of three for each unit leaves out the time that other processes took.
    while let Some(unit) = units.next()? {
        for ((_, pass), (total, tally)) in passes.iter().zip(&mut results) {
            let mut best = Duration::MAX;
            for _ in 0..3 {
                let start = Instant::now();
                pass(&sections, &unit, tally)?;
                best = best.min(start.elapsed());
            }
            *total += best;
        }
    }
    let [(by_gimli, expected), ..] = results;
    for ((name, _), (time, tally)) in passes.iter().zip(results) {
        assert_eq!(tally, expected, "{name}");
        println!(
            "{name}: {} ms, {:.2} of gimli's",
            time.as_millis(),
            time.div_duration_f64(by_gimli)
        );
    }
    Ok(())
}
