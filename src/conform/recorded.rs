//! The engine against the answers in testbins/answers, which real compilers gave.
//!
//! Each compiler has two files there. `NAME.o` is a small object, which names its target and its
//! version. `NAME.txt` has, for each of its languages, a line of features and a line for each case. That
//! gives the bit offsets in each class, and then its size.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::abilities::{Abilities, FEATURE_TEST, Features};
use super::comparison::{Answers, Compared};
use super::harness::{Harness, file_name};
use super::samples::assert_no_faults;
use super::source::source;
use super::spec::{Family, Probed};
use super::{BATCH, FAMILY, quirks, rarities};
use crate::abi::TARGETS;
use crate::compiler::{Compiler, Job};
use crate::load::Loader;
use crate::model::Language;

const SEED: u64 = 1;

/// A line of testbins/answers/compilers.
struct Recording {
    name: String,
    random_families: u64,
    is_in_ci: bool,
    command: String,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/answers")
}

fn recordings() -> Vec<Recording> {
    let parse = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        Recording {
            name: words[0].to_owned(),
            random_families: words[1].parse().unwrap(),
            is_in_ci: words[2] == "ci",
            command: words[3..].join(" "),
        }
    };
    let list = std::fs::read_to_string(folder().join("compilers")).unwrap();
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}

impl Recording {
    fn path(&self, extension: &str) -> PathBuf {
        folder().join(format!("{}.{extension}", self.name))
    }

    fn abilities(&self, language: Language, features: Features) -> Abilities {
        let loaded = Loader::default().load(&[self.path("o")]).unwrap();
        let compiler = Compiler::unprobed(&self.command).unwrap();
        Abilities { features, ..Abilities::read(&loaded, language, &compiler).unwrap() }
    }

    fn cases(&self, abilities: &Abilities) -> Vec<(String, Family)> {
        let numbers =
            (0..self.random_families).filter(|number| (number % 4 < 3) == abilities.is_cpp);
        let random = numbers.map(|number| {
            let family = rarities::family(abilities, SEED, number, FAMILY);
            (format!("family {number}"), Probed::new(family, abilities.is_cpp).family)
        });
        quirks::cases(abilities).into_iter().chain(random).collect()
    }

    /// For each recorded class, how the engine departs from it.
    fn faults(&self) -> Vec<Option<String>> {
        let text = std::fs::read_to_string(self.path("txt")).unwrap();
        let (mut lines, mut faults) = (text.lines(), Vec::new());
        let mut line = |name: &str| {
            let rest = lines.next().and_then(|line| line.strip_prefix(name)?.strip_prefix(':'));
            rest.unwrap_or_else(|| panic!("rebuild {}: it has no {name}", self.name))
        };
        let has_cpp = text.contains("\nc++:");
        for language in [Language::C].into_iter().chain(has_cpp.then_some(Language::Cpp)) {
            let features = bitflags::parser::from_str(line(language.name())).unwrap();
            let abilities = self.abilities(language, features);
            for (name, family) in self.cases(&abilities) {
                let answers = line(&name);
                let compared =
                    Compared::new(&family, &parse(answers), abilities.dialect, abilities.target);
                let fault = |at: usize| {
                    let source = source(&[family.cut_down_to(at)], &abilities);
                    format!("{}, {name}: {:?}\n{source}", self.name, compared.measurements[at])
                };
                let classes = 0..family.classes.len();
                faults.extend(classes.map(|at| (!compared.agrees(at)).then(|| fault(at))));
            }
        }
        faults
    }

    fn ask(&self, compiler: &Compiler) -> String {
        let mut text = String::new();
        for language in [Language::C, Language::Cpp] {
            let harness = match Harness::new(compiler, language) {
                // Debian builds some cross compilers for C alone.
                Err(_) if language == Language::Cpp && !self.is_in_ci => continue,
                harness => harness.unwrap(),
            };
            text += &format!("{}:", language.name());
            bitflags::parser::to_writer(&harness.abilities.features, &mut text).unwrap();
            text.push('\n');
            let (names, families): (Vec<_>, Vec<_>) =
                self.cases(&harness.abilities).into_iter().unzip();
            let answers = families.chunks(3 * BATCH).flat_map(|batch| harness.ask(batch).unwrap());
            for (name, answers) in names.iter().zip(answers) {
                text += &format!("{name}:{}\n", written(&answers));
            }
        }
        text
    }

    fn record(&self) {
        let compiler = Compiler::new(&self.command).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let answers = self.ask(&compiler);
        // Only a C++ object names the standard.
        let language = if answers.contains("\nc++:") { Language::Cpp } else { Language::C };
        let object = scratch.path().join("types.o");
        let source = scratch.path().join(file_name(language));
        std::fs::write(&source, FEATURE_TEST).unwrap();
        let flags = [format!("-fdebug-prefix-map={}=.", scratch.path().display())];
        let folder = Some(scratch.path());
        let job = Job { source: &source, language, object: &object, flags: &flags, folder };
        compiler.compile(&job).unwrap();
        std::fs::copy(object, self.path("o")).unwrap();
        std::fs::write(self.path("txt"), answers).unwrap();
    }
}

fn written(answers: &Answers) -> String {
    let number = |bits: &Option<u64>| bits.map_or(" -".to_owned(), |bits| format!(" {bits}"));
    answers.iter().map(|class| class.iter().map(number).join("")).join(",")
}

fn parse(line: &str) -> Answers {
    let class = |text: &str| text.split_whitespace().map(|word| word.parse().ok()).collect();
    line.split(',').map(class).collect()
}

#[test]
fn the_rules_give_every_recorded_answer() {
    let results: Vec<_> = recordings().par_iter().flat_map(Recording::faults).collect();
    assert_no_faults(results);
}

#[test]
fn every_target_has_recorded_answers() {
    let recorded: BTreeSet<&str> = recordings()
        .iter()
        .map(|recording| recording.abilities(Language::C, Features::empty()).target.name)
        .collect();
    assert_eq!(recorded, TARGETS.iter().map(|target| target.name).collect());
}

/// testbins/answers/rebuild sets `PADSCAN_RECORD`, to the start of the names that it wants.
#[test]
#[ignore = "needs compilers"]
fn the_recorded_answers_are_what_the_compilers_say() {
    let wanted = std::env::var("PADSCAN_RECORD").ok();
    recordings().par_iter().for_each(|recording| match &wanted {
        Some(start) if start.split(' ').any(|start| recording.name.starts_with(start)) => {
            recording.record()
        }
        None if recording.is_in_ci => {
            let recorded = std::fs::read_to_string(recording.path("txt")).unwrap();
            let asked = recording.ask(&Compiler::new(&recording.command).unwrap());
            assert!(asked.lines().eq(recorded.lines()), "rebuild {}", recording.name);
        }
        _ => {}
    });
}
