//! One compiler in one language: compiles families, and holds the result against the engine.

use foldhash::HashMap;
use serde::Serialize;

use super::Error;
use super::declare::declare;
use super::random::Abilities;
use super::source::{class_name, member_name, source};
use super::spec::Family;
use crate::abi::{self, Layout, Layouts, Target};
use crate::compiler::{Compiler, Job};
use crate::load::{Loaded, Loader};
use crate::model::{Dialect, Language, Program, RecordId};

const FEATURE_TEST: &str = "\
struct Probe { char c; } probe;
#if defined(__cplusplus) && defined(__has_cpp_attribute)
#if (defined(_MSC_VER) && __has_cpp_attribute(msvc::no_unique_address)) || (!defined(_MSC_VER) && __has_cpp_attribute(no_unique_address))
struct Overlaps { char c; } overlaps;
#endif
#endif
";

pub struct Harness<'a> {
    pub compiler: &'a Compiler,
    pub target: &'static Target,
    pub dialect: Dialect,
    has_no_unique_address: bool,
}

/// A size or an offset, from the rules and from the compiler.
#[derive(Clone, Debug, Serialize)]
pub struct Fact {
    pub subject: String,
    pub predicted_bits: u64,
    pub actual_bits: Option<u64>,
}

/// For each class of a family: the engine's layout, and the facts about it.
pub struct Compared {
    pub layouts: Vec<Option<Layout>>,
    pub facts: Vec<Vec<Fact>>,
}

impl Compared {
    pub fn agrees(&self, class: usize) -> bool {
        self.facts[class].iter().all(|fact| Some(fact.predicted_bits) == fact.actual_bits)
    }
}

pub fn compile(compiler: &Compiler, language: Language, text: &str) -> Result<Loaded, Error> {
    let folder = tempfile::tempdir()?;
    let (source, object) = (folder.path().join(file_name(language)), folder.path().join("types.o"));
    std::fs::write(&source, text)?;
    compiler.compile(&Job {
        source: &source,
        language,
        object: &object,
        flags: &[],
        folder: None,
    })?;
    Ok(Loader::default().load(&[object])?)
}

pub fn file_name(language: Language) -> &'static str {
    if language == Language::Cpp { "types.cpp" } else { "types.c" }
}

impl<'a> Harness<'a> {
    /// The target and the compiler's version come from an object that it writes.
    pub fn new(compiler: &'a Compiler, language: Language) -> Result<Self, Error> {
        let loaded = compile(compiler, language, FEATURE_TEST)?;
        let (target, program) =
            loaded.programs.first().filter(|it| it.0.has_rules).ok_or(Error::NoRules)?;
        let record = |name: &str| program.records.iter().find(|it| it.name == name);
        let mut dialect =
            Dialect { language, ..record("Probe").ok_or(Error::NoRules)?.declaration.dialect };
        compiler.flags.iter().for_each(|flag| dialect.apply_flag(flag));
        Ok(Self { compiler, target, dialect, has_no_unique_address: record("Overlaps").is_some() })
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            target: self.target,
            is_cpp: self.dialect.is_cpp(),
            has_gnu_extensions: self.compiler.is_clang || !self.compiler.is_cl,
            has_no_unique_address: self.has_no_unique_address,
            may_hide_facts: true,
        }
    }

    pub fn compare(&self, families: &[Family]) -> Result<Vec<Compared>, Error> {
        let loaded =
            compile(self.compiler, self.dialect.language, &source(families, &self.abilities()))?;
        let program = &loaded.programs[0].1;
        let by_name: HashMap<&str, RecordId> =
            program.ids().map(|id| (program[id].name.as_str(), id)).collect();
        let compared = |(number, family): (usize, &Family)| {
            let mut layouts = Vec::new();
            for at in 0..family.classes.len() {
                layouts.push(
                    abi::lay_out(
                        &declare(family, at, self.dialect, self.target),
                        self.target,
                        &layouts,
                    )
                    .ok(),
                );
            }
            let facts = |at: usize| {
                let mut actual = HashMap::default();
                by_name
                    .get(class_name(number, at).as_str())
                    .into_iter()
                    .for_each(|&id| read(program, id, None, &mut actual));
                let mut predicted = Vec::new();
                if !family.classes[at].is_anonymous {
                    predict(family, number, at, &layouts, None, &mut predicted);
                }
                // A virtual base's offset is in the object only where a vtable is.
                predicted.retain(|it| !it.0.starts_with("virtual") || actual.contains_key(&it.0));
                predicted
                    .into_iter()
                    .map(|(subject, predicted_bits)| Fact {
                        actual_bits: actual.get(&subject).copied(),
                        subject,
                        predicted_bits,
                    })
                    .collect()
            };
            Compared { facts: (0..family.classes.len()).map(facts).collect(), layouts }
        };
        Ok(families.iter().enumerate().map(compared).collect())
    }
}

/// `origin` is where an anonymous member starts.
fn predict(
    family: &Family,
    number: usize,
    at: usize,
    layouts: &Vec<Option<Layout>>,
    origin: Option<u64>,
    facts: &mut Vec<(String, u64)>,
) {
    let (class, Some(layout)) = (&family.classes[at], layouts.layout(RecordId::new(at))) else {
        return;
    };
    for (base, placed) in class.bases.iter().zip(&layout.bases).filter(|it| !it.0.1) {
        facts.push((format!("base {}", class_name(number, base.0)), placed.bit_offset));
    }
    for (position, (member, placed)) in
        class.members.iter().zip(&layout.fields).enumerate().filter(|it| it.1.0.is_named())
    {
        let offset = origin.unwrap_or(0) + placed.bit_offset;
        match member.class().filter(|&inner| family.classes[inner].is_anonymous) {
            Some(inner) => predict(family, number, inner, layouts, Some(offset), facts),
            None => facts.push((member_name(at, position), offset)),
        }
    }
    facts.extend(layout.virtual_bases.iter().map(|it| {
        (format!("virtual base {}", class_name(number, it.class.index())), it.placement.bit_offset)
    }));
    facts.extend(origin.is_none().then(|| ("size".to_owned(), layout.size * 8)));
}

fn read(program: &Program, id: RecordId, origin: Option<u64>, facts: &mut HashMap<String, u64>) {
    let (record, observed) = (&program[id], &program[id].observed);
    for (position, offset) in observed.base_bytes.iter().enumerate() {
        facts.extend(
            offset.map(|offset| (format!("base {}", program.base_name(id, position)), offset * 8)),
        );
    }
    for ((member, field), offset) in
        record.members.iter().zip(&record.declaration.fields).zip(&observed.member_bits)
    {
        let offset = origin.unwrap_or(0) + offset;
        match field.ty.single_record().filter(|_| member.name.is_empty()) {
            Some(inner) => read(program, inner, Some(offset), facts),
            None => drop(facts.insert(member.name.clone(), offset)),
        }
    }
    facts.extend(
        observed
            .virtual_bases
            .iter()
            .map(|&(base, offset)| (format!("virtual base {}", program[base].name), offset * 8)),
    );
    facts.extend(origin.is_none().then(|| ("size".to_owned(), observed.size * 8)));
}
