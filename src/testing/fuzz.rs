//! What each fuzz target does with its bytes. `mutation` gives the same functions seeded damage.
//!
//! Each returns whether the bytes were usable, and panics where padscan is at fault.

use std::io::{Write, sink};
use std::path::Path;
use std::sync::LazyLock;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, bytes_of};

use crate::compare::{self, Snapshot};
use crate::compiler::{Compiler, Database};
#[cfg(fuzzing)]
pub use crate::heap::survey_core;
use crate::input::{self, Declarations, Options};
use crate::load::{self, Loader};
use crate::model::Language;
use crate::query::{self, Query, Scan};
use crate::report::{self, Format, Terminal, TextReport};

static THREAD: LazyLock<rayon::ThreadPool> = LazyLock::new(|| load::thread_pool(1).unwrap());
/// With a second thread, units are read while later ones are still being inflated.
static THREADS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| load::thread_pool(2).unwrap());

fn scan(bytes: &[u8]) -> Option<Scan> {
    let options = Options {
        declarations: Declarations::All,
        reads_interface: true,
        reads_vtables: true,
        ..Options::default()
    };
    let inputs = input::open_bytes(Path::new("input"), bytes.to_vec()).ok()?;
    Loader { options, ..Loader::default() }.load_opened(inputs).ok().map(Scan::new)
}

/// Takes a file's bytes through to every report.
pub fn read_and_report(bytes: &[u8]) -> bool {
    THREAD.install(|| {
        let Some(scan) = scan(bytes) else { return false };
        let (all, screenful) = (Query::everything(), Some(report::ROWS));
        let for_people = Query { screenful, ..Query::everything() };
        let reports: [(_, TextReport, _); 6] = [
            (query::audit(&scan, &all, None), report::audit, Format::Json),
            (query::audit(&scan, &for_people, None), report::audit, Format::Text),
            (query::audit(&scan, &all, None), report::audit, Format::Sarif),
            (query::show(&scan, &all, &Default::default()), report::show, Format::Text),
            (query::suggest(&scan, &all, &[]), report::suggest, Format::Text),
            (query::verify(&scan, &all, false), report::verify, Format::Markdown),
        ];
        for (findings, text, format) in reports {
            report::findings(&mut sink(), &findings.unwrap(), text, format, Terminal::PLAIN)
                .unwrap();
        }
        for entry in scan.types().take(1000).map(|at| scan.describe(at)) {
            let bits = entry.bits;
            let counted = bits.data + bits.hidden + bits.unknown + bits.padding();
            assert_eq!(counted, entry.size * 8, "{}", entry.name);
        }
        true
    })
}

/// Compresses the units of a 64-bit ELF file, which must then give the same report if it is whole.
/// The file's last bytes choose the codec, and a byte of the stream to damage afterwards.
pub fn compress_and_compare(plain: &[u8]) -> bool {
    let Some(&[codec, low, high, change]) = plain.last_chunk() else { return false };
    let Some(mut packed) = with_compressed_units(plain, codec % 2 == 1) else { return false };
    let whole_report = |bytes| {
        let scan = scan(bytes).filter(|scan| scan.inputs[0].damage.is_empty())?;
        let mut json = Vec::new();
        let findings = query::audit(&scan, &Query::everything(), None).unwrap();
        report::findings(&mut json, &findings, report::audit, Format::Json, Terminal::PLAIN)
            .unwrap();
        Some(String::from_utf8(json).unwrap())
    };
    let expected = THREAD.install(|| whole_report(plain));
    if expected.is_some() {
        assert_eq!(THREADS.install(|| whole_report(&packed)), expected);
    }
    let place = usize::from(u16::from_le_bytes([low, high])) % (packed.len() - plain.len());
    packed[plain.len() + place] ^= change;
    THREADS.install(|| scan(&packed));
    expected.is_some()
}

/// The compressed section goes at the end of the file.
fn with_compressed_units(plain: &[u8], is_zstd: bool) -> Option<Vec<u8>> {
    let file = FileHeader64::<LE>::parse(plain).ok()?;
    let (index, old) = file.sections(LE, plain).ok()?.section_by_name(LE, b".debug_info")?;
    let units = old.data(LE, plain).ok().filter(|units| !units.is_empty())?;
    let codec = if is_zstd { elf::ELFCOMPRESS_ZSTD } else { elf::ELFCOMPRESS_ZLIB };
    let head = [codec.0.into(), units.len() as u64, 1].map(u64::to_le_bytes).concat();
    let mut packed = [plain, &head].concat();
    if is_zstd {
        packed.extend(zstd::encode_all(units, 1).ok()?);
    } else {
        let mut encoder = flate2::write::ZlibEncoder::new(&mut packed, flate2::Compression::fast());
        encoder.write_all(units).and_then(|()| encoder.try_finish()).ok()?;
    }
    let mut new = *old;
    new.sh_flags.set(LE, old.sh_flags(LE) | elf::SHF_COMPRESSED);
    new.sh_offset.set(LE, plain.len() as u64);
    new.sh_size.set(LE, (packed.len() - plain.len()) as u64);
    let place = file.e_shoff(LE) as usize + index.0 * size_of_val(old);
    packed[place..][..size_of_val(old)].copy_from_slice(bytes_of(&new));
    Some(packed)
}

/// No flag that a compile database gets through may load a file of flags or of code.
pub fn read_database(bytes: &[u8]) -> bool {
    const LOADS_MORE: [&str; 12] = [
        "-I@",
        "-D@",
        "-U@",
        "-include@",
        "-include-pch",
        "-fplugin",
        "-fpass-plugin",
        "-mllvm",
        "-B",
        "-specs",
        "-X",
        "-W",
    ];
    let path = Path::new("/absent/compile_commands.json");
    let Ok(database) = Database::parse(path, &String::from_utf8_lossy(bytes)) else { return false };
    let Some(unit) = database.unit_for(Path::new("/absent/a.h")) else { return false };
    let language = unit.language().unwrap_or(Language::C);
    ["clang", "clang-cl"].into_iter().all(|compiler| {
        let compiler = Compiler::unprobed(compiler).unwrap();
        let Ok(flags) = unit.flags_for(&compiler, language) else { return false };
        for flag in &flags.passed {
            let flag = flag.strip_prefix("/clang:").unwrap_or(flag);
            assert!(flag.starts_with(['-', '/']) && flag.len() > 1, "{flag}");
            assert!(!LOADS_MORE.iter().any(|start| flag.starts_with(start)), "{flag}");
        }
        true
    })
}

/// Compares a saved report with a sound one, both ways round, and writes the changes.
pub fn compare_with_baseline(bytes: &[u8]) -> bool {
    let sound = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1/baseline.json");
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let query = Query::default();
    let compare = |old: &Path, new: &Path| {
        let [old, new] = [old, new].map(|path| Snapshot::read(path, &query.filter).ok());
        let outcome = compare::diff(old?, new?, &query).ok()?;
        for format in [Format::Text, Format::Json, Format::Markdown, Format::Sarif] {
            report::outcome(&mut sink(), &outcome, None, format, Terminal::PLAIN).unwrap();
        }
        Some(())
    };
    THREAD.install(|| compare(file.path(), &sound).and(compare(&sound, file.path()))).is_some()
}
