//! One compiler in one language: compiles families, and reads their layouts back.

use foldhash::HashMap;

use super::abilities::{Abilities, BIT_INT_TEST, FEATURE_TEST};
use super::comparison::{Answers, Compared, Subject, subjects};
use super::error::Error;
use super::source::{class_name, source};
use super::spec::Family;

use crate::compiler::{Compiler, Job};
use crate::input::{Options, ScratchFolder};
use crate::load::{Loaded, Loader};
use crate::model::{Language, Program, RecordId};

pub struct Harness<'a> {
    pub compiler: &'a Compiler,

    /// The flag for the language standard, where the compiler's default is too old for the source.
    pub standard: Option<&'static str>,
    pub abilities: Abilities,
}

fn compile_with(
    compiler: &Compiler,
    language: Language,
    text: &str,
    standard: Option<&str>,
    reads_vtables: bool,
) -> Result<Loaded, Error> {
    // No layout depends on exceptions, and clang 19 crashes on them for MSVC on 32-bit ARM.
    let flags = (!compiler.is_cl).then_some("-fno-exceptions").into_iter().chain(standard);
    let flags: Vec<String> = flags.map(str::to_owned).collect();
    let folder = ScratchFolder::new()?;
    let (source, object) = (folder.path().join(file_name(language)), folder.path().join("types.o"));
    std::fs::write(&source, text)?;
    compiler.compile(&Job {
        source: &source,
        language,
        object: &object,
        flags: &flags,
        folder: None,
    })?;
    let options = Options { reads_vtables, ..Options::default() };
    Ok(Loader { options, ..Loader::default() }.load(&[object])?)
}

pub fn file_name(language: Language) -> &'static str {
    if language == Language::Cpp { "types.cpp" } else { "types.c" }
}

impl<'a> Harness<'a> {
    /// The target and the compiler's version come from an object that it writes.
    pub fn new(compiler: &'a Compiler, language: Language) -> Result<Self, Error> {
        let probe = |standard| {
            let compile = |text: &str| compile_with(compiler, language, text, standard, false);
            compile(&format!("{FEATURE_TEST}{BIT_INT_TEST}")).or_else(|_| compile(FEATURE_TEST))
        };
        let mut loaded = probe(None)?;
        let mut records = loaded.programs.iter().flat_map(|(_, program)| &program.records);
        let needed = if language == Language::Cpp { "-std=gnu++11" } else { "-std=gnu11" };
        let standard = records.any(|record| record.name == "OldStandard").then_some(needed);
        if standard.is_some() {
            loaded = probe(standard)?;
        }
        let abilities = Abilities::read(&loaded, language, compiler)?;
        Ok(Self { compiler, standard, abilities })
    }

    pub fn compile(&self, text: &str, reads_vtables: bool) -> Result<Loaded, Error> {
        compile_with(
            self.compiler,
            self.abilities.dialect.language,
            text,
            self.standard,
            reads_vtables,
        )
    }

    pub fn compare(&self, families: &[Family]) -> Result<Vec<Compared>, Error> {
        let compare = |(family, answers)| {
            Compared::new(family, answers, self.abilities.dialect, self.abilities.target)
        };
        Ok(families.iter().zip(&self.ask(families)?).map(compare).collect())
    }

    /// How the compiler lays out each family.
    pub fn ask(&self, families: &[Family]) -> Result<Vec<Answers>, Error> {
        let text = source(families, &self.abilities);
        let loaded = self.compile(&text, false)?;
        let (_, program) = &loaded.programs[0];
        let by_name: HashMap<&str, RecordId> =
            program.ids().map(|id| (program[id].name.as_str(), id)).collect();
        let answer = |number: usize, at: usize| {
            let id = by_name.get(class_name(number, at).as_str());
            let observed = id.map(|&id| observe(program, id)).unwrap_or_default();
            let bits = |subject: &Subject| observed.get(&subject.name(number)).copied();
            subjects(&families[number], at).iter().map(bits).collect()
        };
        let answers = |number: usize| {
            (0..families[number].classes.len()).map(|at| answer(number, at)).collect()
        };
        Ok((0..families.len()).map(answers).collect())
    }
}

/// A compiled record's size and offsets in bits, by the names of their subjects.
fn observe(program: &Program, id: RecordId) -> HashMap<String, u64> {
    let (observed, mut bits) = (&program[id].observed, HashMap::default());
    for (position, offset) in observed.base_bytes.iter().enumerate() {
        if let Some(offset) = offset {
            bits.insert(format!("base {}", program.base_name(id, position)), offset * 8);
        }
    }
    observe_members(program, id, 0, &mut bits);
    for &(base, offset) in &observed.virtual_bases {
        bits.insert(format!("virtual base {}", program[base].name), offset * 8);
    }
    bits.insert("size".to_owned(), observed.size * 8);
    bits
}

/// `origin` is where the record starts, if it is an anonymous member.
fn observe_members(program: &Program, id: RecordId, origin: u64, bits: &mut HashMap<String, u64>) {
    let record = &program[id];
    for (position, member) in record.members.iter().enumerate() {
        let offset = origin + record.observed.member_bits[position];
        match record.declaration.fields[position].ty.single_record() {
            Some(inner) if member.name.is_empty() => observe_members(program, inner, offset, bits),
            _ => _ = bits.insert(member.name.clone(), offset),
        }
    }
}
