//! Random declarations through a real compiler, against the engine.
//!
//! `random` makes a `spec`, which is written as `source` for the compiler and `declare`d for the
//! engine. `harness` compiles, `comparison` holds the two against each other, and `shrink` reduces
//! a disagreement. Nothing is assumed, and nothing that is compiled is run.
//! `vtables` does the same for the tables of random `hierarchies`.

mod abilities;
mod comparison;
mod declare;
mod error;
mod harness;
mod hierarchies;
mod leaf_types;
#[cfg(test)]
mod quirks;
mod random;
#[cfg(test)]
mod random_advice;
#[cfg(test)]
mod random_predictions;
#[cfg(test)]
mod random_verdicts;
mod rarities;
#[cfg(test)]
mod recorded;
mod rules;
#[cfg(test)]
mod samples;
mod shrink;
mod source;
mod spec;
mod tally;
mod vtables;

use rayon::prelude::*;

pub use error::Error;

use crate::compiler::Compiler;
use crate::input::Progress;
use crate::model::Language;
use crate::phrases::shell_word;
use crate::schema::{Conformance, Reproducer, SCHEMA};
use harness::Harness;
use spec::{Family, Probed};

/// Types that can hold one another.
const FAMILY: usize = 10;
/// Families in one compilation.
const BATCH: usize = 25;
/// Batches whose results are in memory at once.
const WAVE: usize = 64;
const REPRODUCERS: usize = 3;

/// The families of one compilation, by number.
struct Compilation<'a> {
    harness: &'a Harness<'a>,
    numbers: Vec<usize>,
}

pub fn run(
    compiler: &Compiler,
    seed: u64,
    count: usize,
    progress: &Progress,
) -> Result<Conformance, Error> {
    let harnesses = harnesses(compiler)?;
    let language = |harness: &Harness| harness.abilities.dialect.language.name().to_uppercase();
    let mut tally = Conformance {
        schema: SCHEMA,
        compiler: compiler.command.clone(),
        target: harnesses[0].abilities.target.name,
        languages: harnesses.iter().map(language).collect(),
        seed,
        ..Conformance::default()
    };
    let compare = |&Compilation { harness, ref numbers }: &Compilation| {
        let family = |&number: &usize| {
            let size = FAMILY.min(count - number * FAMILY);
            let family = rarities::family(&harness.abilities, seed, number as u64, size);
            Probed::new(family, harness.abilities.is_cpp)
        };
        let probed: Vec<Probed> = numbers.iter().map(family).collect();
        let families: Vec<Family> = probed.iter().map(|probed| probed.family.clone()).collect();
        let compared = harness.compare(&families)?;
        progress.advance(1);
        Ok::<_, Error>(probed.into_iter().zip(compared))
    };
    let (batches, mut failures) = (batches(&harnesses, count), Vec::new());
    progress.expect(batches.len());
    for wave in batches.chunks(WAVE) {
        let results: Vec<_> = wave.par_iter().map(compare).collect();
        for (batch, result) in wave.iter().zip(results) {
            for (probed, compared) in result? {
                let failure = tally::add(&mut tally, &probed, &compared);
                failures.extend(failure.map(|family| (batch.harness, family)));
            }
        }
        failures.truncate(REPRODUCERS);
    }
    let reproduce = |(harness, family)| reproducer(harness, family, seed, count);
    tally.reproducers = failures.into_par_iter().map(reproduce).collect::<Result<_, _>>()?;
    tally.reproducers.sort_by_key(|found| (found.source.len(), found.source.clone()));
    tally.reproducers.dedup_by(|a, b| a.source == b.source);
    if let Some(harness) = harnesses.iter().find(|harness| harness.abilities.is_cpp) {
        add_vtables(harness, count, &mut tally, progress)?;
    }
    Ok(tally)
}

/// There is one hierarchy for each family of the `count` types.
fn add_vtables(
    harness: &Harness,
    count: usize,
    tally: &mut Conformance,
    progress: &Progress,
) -> Result<(), Error> {
    let (seed, hierarchies) = (tally.seed, count.div_ceil(FAMILY));
    let starts: Vec<usize> = (0..hierarchies).step_by(BATCH).collect();
    progress.expect(starts.len());
    let judge = |&start: &usize| {
        vtables::judge(harness, seed, start..hierarchies.min(start + BATCH))
            .inspect(|_| progress.advance(1))
    };
    let mut failures = Vec::new();
    for wave in starts.chunks(WAVE) {
        for class in
            wave.par_iter().map(judge).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()
        {
            tally::add_vtables(tally, &class);
            failures.extend(class.failure);
        }
        failures.sort_by_key(|(_, source)| source.len());
        failures.truncate(REPRODUCERS);
    }
    tally.hierarchies = hierarchies;
    let file = harness::file_name(Language::Cpp);
    tally.reproducers.extend(failures.into_iter().map(|(difference, source)| Reproducer {
        file,
        source,
        layout: Vec::new(),
        vtable_difference: Some(difference),
        commands: commands(harness, "", seed, count),
    }));
    Ok(())
}

/// The commands that show a disagreement about the type `name` again.
fn commands(harness: &Harness, name: &str, seed: u64, count: usize) -> Vec<String> {
    let (file, given) =
        (harness::file_name(harness.abilities.dialect.language), &harness.compiler.command);
    let whole = harness.standard.map_or(given.clone(), |flag| format!("{given} {flag}"));
    let (given, whole) = (shell_word(given), shell_word(&whole));
    let look =
        if name.is_empty() { format!("verify {file}") } else { format!("show {file} {name}") };
    vec![
        format!("padscan {look} --cc {whole}"),
        format!("padscan conform --cc {given} --seed {seed} --count {count}"),
    ]
}

/// Returns a harness for each language that the compiler accepts, C first.
fn harnesses(compiler: &Compiler) -> Result<Vec<Harness<'_>>, Error> {
    let languages = compiler.language().map_or(vec![Language::C, Language::Cpp], |only| vec![only]);
    let tried = languages.into_iter().map(|language| Harness::new(compiler, language));
    let (working, broken): (Vec<_>, Vec<_>) = tried.partition(Result::is_ok);
    if working.is_empty() { broken } else { working }.into_iter().collect()
}

/// C++ has most of the rules, so it gets three families in four.
fn batches<'a>(harnesses: &'a [Harness], count: usize) -> Vec<Compilation<'a>> {
    let harness_of = |number: usize| if number % 4 == 3 { 0 } else { harnesses.len() - 1 };
    let mut batches = Vec::new();
    for (position, harness) in harnesses.iter().enumerate() {
        let numbers = (0..count.div_ceil(FAMILY)).filter(|&number| harness_of(number) == position);
        let numbers: Vec<usize> = numbers.collect();
        batches.extend(
            numbers.chunks(BATCH).map(|chunk| Compilation { harness, numbers: chunk.to_vec() }),
        );
    }
    batches
}

fn reproducer(
    harness: &Harness,
    family: Family,
    seed: u64,
    count: usize,
) -> Result<Reproducer, Error> {
    let families = [shrink::shrink(harness, family)?];
    let last = families[0].classes.len() - 1;
    let (file, name) =
        (harness::file_name(harness.abilities.dialect.language), source::class_name(0, last));
    Ok(Reproducer {
        file,
        source: source::source(&families, &harness.abilities),
        layout: harness.compare(&families)?.swap_remove(0).measurements.swap_remove(last),
        vtable_difference: None,
        commands: commands(harness, &name, seed, count),
    })
}
