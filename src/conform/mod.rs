//! Random declarations through a real compiler, against the engine.
//!
//! `random` makes a `spec`, which is written as `source` for the compiler and `declare`d for the
//! engine. `bench` compiles and compares, and `shrink` reduces a disagreement. Nothing is assumed,
//! and nothing that is compiled is run.

#[cfg(test)]
mod against_compilers;
mod bench;
mod declare;
mod palette;
mod random;
mod shrink;
mod source;
mod spec;
mod tally;

use rayon::prelude::*;

pub use tally::{Reproducer, Tally};

use crate::compiler::{Compiler, CompilerError};
use crate::input::{self, Progress};
use crate::model::Language;
use bench::Bench;
use spec::Family;
use tally::Judged;

/// Types that can hold one another.
const FAMILY: usize = 10;
/// Families in one compilation.
const BATCH: usize = 25;
const REPRODUCERS: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compiler(#[from] CompilerError),
    #[error("what the compiler wrote cannot be read: {}", .0.cause)]
    Unreadable(#[from] input::Error),
    #[error("the temporary folder cannot be written: {0}")]
    Folder(#[from] std::io::Error),
    #[error("padscan has no rules for the compiler's target")]
    NoRules,
}

pub fn run(
    compiler: &Compiler,
    seed: u64,
    count: usize,
    progress: &Progress,
) -> Result<Tally, Error> {
    let benches = benches(compiler)?;
    let languages = benches.iter().map(|it| it.dialect.language.name().to_uppercase()).collect();
    let mut tally = Tally::new(&compiler.command, benches[0].target.name, languages, seed);
    // C++ has most of the rules, so it gets three families in four.
    let bench_of = |family: usize| if family % 4 == 3 { 0 } else { benches.len() - 1 };
    let numbers: Vec<usize> = (0..count.div_ceil(FAMILY)).collect();
    let by_bench = |at| {
        (&benches[at], numbers.iter().copied().filter(|&it| bench_of(it) == at).collect::<Vec<_>>())
    };
    let shares: Vec<_> = (0..benches.len()).map(by_bench).collect();
    let batches: Vec<_> = shares
        .iter()
        .flat_map(|(bench, share)| share.chunks(BATCH).map(move |it| (*bench, it)))
        .collect();
    progress.expect(batches.len());
    let mut failures: Vec<(&Bench, Family)> = Vec::new();
    for wave in batches.chunks(64) {
        let judge = |&(bench, numbers): &(&Bench, &[usize])| {
            let family = |&number: &usize| {
                random::family(
                    &bench.abilities(),
                    seed,
                    number as u64,
                    FAMILY.min(count - number * FAMILY),
                )
            };
            let judged = Judged::all(bench, numbers.iter().map(family).collect());
            progress.advance(1);
            judged
        };
        for (judged, (bench, _)) in
            wave.par_iter().map(judge).collect::<Vec<_>>().into_iter().zip(wave)
        {
            for family in judged? {
                let failure = tally.add(&family).filter(|_| failures.len() < REPRODUCERS);
                failures.extend(failure.map(|it| (*bench, it)));
            }
        }
    }
    let reproducers = failures.into_par_iter().map(|(bench, family)| {
        Reproducer::new(bench, &shrink::shrink(bench, family)?, seed, count)
    });
    tally.finish(reproducers.collect::<Result<_, _>>()?);
    Ok(tally)
}

/// One for each language that the compiler takes, C first.
fn benches(compiler: &Compiler) -> Result<Vec<Bench<'_>>, Error> {
    let languages = compiler.language().map_or(vec![Language::C, Language::Cpp], |it| vec![it]);
    let (working, mut broken): (Vec<_>, Vec<_>) =
        languages.into_iter().map(|it| Bench::new(compiler, it)).partition(Result::is_ok);
    if working.is_empty() { broken.drain(..1).collect() } else { working.into_iter().collect() }
}
