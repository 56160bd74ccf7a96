//! Random declarations through a real compiler, against the engine.
//!
//! `random` makes a `spec`, which is written as `source` for the compiler and `declare`d for the
//! engine. `harness` compiles and compares, and `shrink` reduces a disagreement. Nothing is assumed,
//! and nothing that is compiled is run.

#[cfg(test)]
mod against_compilers;
mod declare;
mod harness;
mod leaf_types;
mod random;
#[cfg(test)]
mod random_verdicts;
#[cfg(test)]
mod samples;
mod shrink;
mod source;
mod spec;
mod tally;

use rayon::prelude::*;

pub use tally::{Reproducer, Tally};

use crate::compiler::{Compiler, CompilerError};
use crate::input::{self, Progress};
use crate::model::Language;
use harness::Harness;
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
    let harnesses = harnesses(compiler)?;
    let languages = harnesses.iter().map(|it| it.dialect.language.name().to_uppercase()).collect();
    let mut tally = Tally::new(&compiler.command, harnesses[0].target.name, languages, seed);
    // C++ has most of the rules, so it gets three families in four.
    let harness_of = |family: usize| if family % 4 == 3 { 0 } else { harnesses.len() - 1 };
    let numbers: Vec<usize> = (0..count.div_ceil(FAMILY)).collect();
    let by_harness = |at| {
        (
            &harnesses[at],
            numbers.iter().copied().filter(|&it| harness_of(it) == at).collect::<Vec<_>>(),
        )
    };
    let shares: Vec<_> = (0..harnesses.len()).map(by_harness).collect();
    let batches: Vec<_> = shares
        .iter()
        .flat_map(|(harness, share)| share.chunks(BATCH).map(move |it| (*harness, it)))
        .collect();
    progress.expect(batches.len());
    let mut failures: Vec<(&Harness, Family)> = Vec::new();
    for wave in batches.chunks(64) {
        let judge = |&(harness, numbers): &(&Harness, &[usize])| {
            let family = |&number: &usize| {
                random::family(
                    &harness.abilities(),
                    seed,
                    number as u64,
                    FAMILY.min(count - number * FAMILY),
                )
            };
            let judged = Judged::all(harness, numbers.iter().map(family).collect());
            progress.advance(1);
            judged
        };
        for (judged, (harness, _)) in
            wave.par_iter().map(judge).collect::<Vec<_>>().into_iter().zip(wave)
        {
            for family in judged? {
                let failure = tally.add(&family).filter(|_| failures.len() < REPRODUCERS);
                failures.extend(failure.map(|it| (*harness, it)));
            }
        }
    }
    let reproducers = failures.into_par_iter().map(|(harness, family)| {
        Reproducer::new(harness, &shrink::shrink(harness, family)?, seed, count)
    });
    tally.finish(reproducers.collect::<Result<_, _>>()?);
    Ok(tally)
}

/// One for each language that the compiler takes, C first.
fn harnesses(compiler: &Compiler) -> Result<Vec<Harness<'_>>, Error> {
    let languages = compiler.language().map_or(vec![Language::C, Language::Cpp], |it| vec![it]);
    let (working, mut broken): (Vec<_>, Vec<_>) =
        languages.into_iter().map(|it| Harness::new(compiler, it)).partition(Result::is_ok);
    if working.is_empty() { broken.drain(..1).collect() } else { working.into_iter().collect() }
}
