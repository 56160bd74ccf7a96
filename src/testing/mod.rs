//! What tests and fuzz targets share.

pub mod fuzz;
#[cfg(test)]
mod mutation;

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
