//! What tests and fuzz targets share.

#[cfg(test)]
mod mutation;

use std::path::Path;

use crate::load::{self, Loader};
use crate::query::{Findings, Purpose, Query, Scan};
use crate::report::{self, Format, Terminal};

/// A property test that tries the same cases on every run.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(cases) }
}

#[cfg(test)]
pub fn clang() -> String {
    format!("clang{}", std::env::var("LLVM_SUFFIX").unwrap_or("-19".to_owned()))
}

/// How many times more random cases to try than CI does.
#[cfg(test)]
pub fn scale() -> u64 {
    std::env::var("PADSCAN_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Takes a file's bytes through to every report. Returns whether they were readable.
pub fn read_and_report(bytes: &[u8]) -> bool {
    static THREADS: std::sync::LazyLock<rayon::ThreadPool> =
        std::sync::LazyLock::new(|| load::thread_pool(1).unwrap());
    THREADS.install(|| {
        let inputs = crate::input::open_bytes(Path::new("input"), bytes.to_vec());
        let Ok(loaded) = inputs.and_then(|inputs| Loader::default().load_opened(inputs)) else {
            return false;
        };
        let scan = Scan::new(loaded);
        for (purpose, format) in [
            (Purpose::Audit, Format::Json),
            (Purpose::Audit, Format::Text),
            (Purpose::Audit, Format::Sarif),
            (Purpose::Show, Format::Text),
            (Purpose::Suggest, Format::Text),
            (Purpose::Verify, Format::Markdown),
        ] {
            let query = Query { all: true, ..Query::new(purpose) };
            let findings = Findings::new(&scan, &query).unwrap();
            report::findings(&mut std::io::sink(), &findings, format, Terminal::PLAIN).unwrap();
        }
        for entry in scan.types().take(1000).map(|at| scan.describe(at)) {
            let bits = entry.bits;
            assert_eq!(
                bits.data + bits.hidden + bits.unknown + bits.padding(),
                entry.size * 8,
                "{}",
                entry.name
            );
        }
        true
    })
}
