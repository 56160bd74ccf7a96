//! Compiles a source file or a header that was given in place of a binary.

use std::path::Path;

use super::database::Database;
use super::driver::{Compiler, CompilerError, Job};
use super::languages::languages;
use super::triple;
use super::unit::{Flags, Unit};
use crate::input::{Bytes, Error};
use crate::model::Language;

/// How a source file was compiled.
pub struct Compiled {
    pub notes: Vec<String>,
    /// The database's and then the user's. clang does not record them in the object.
    pub flags: Vec<String>,
    /// The target that the command names. An object file does not always show its system.
    pub triple: Option<String>,
}

/// Writes `object`, in a scratch folder. `command` is the compiler, if the user named one.
pub fn compile_source(
    path: &Path,
    command: Option<&str>,
    object: &Path,
) -> Result<Compiled, Error> {
    let text = Bytes::map(path)?;
    let database = Database::above(path)?;
    let unit = database.as_ref().and_then(|database| database.unit_for(path));
    let mut failure = None;
    for language in languages_to_try(path, &text, command, unit) {
        let error = match Compiler::chosen(command, language) {
            Ok(compiler) => {
                let flags = unit.map(|unit| unit.flags_for(&compiler, language)).transpose()?;
                let flags = flags.unwrap_or_default();
                let passed = [no_precompiled_header(&compiler, object)?, flags.passed.clone()];
                let passed = &passed.concat();
                let job = Job { source: path, language, object, flags: passed, folder: None };
                let Err(error) = compiler.compile(&job) else {
                    let notes = notes(&compiler, language, database.as_ref().zip(unit), &flags);
                    let triple = compiler.named_triple();
                    let flags = [flags.passed, compiler.flags].concat();
                    return Ok(Compiled { notes, flags, triple });
                };
                (error, left_out_note(&flags))
            }
            Err(error) => (error, None),
        };
        let has_hung = matches!(error.0, CompilerError::TimedOut(..));
        // C++ accepts more, so its complaint is the likelier to be the real fault.
        if has_hung || language == Language::Cpp || failure.is_none() {
            failure = Some(error);
        }
        if has_hung {
            break;
        }
    }
    Err(match failure {
        Some((error, None)) => Error::new(path, &error, error.fix()),
        Some((error, Some(note))) => Error::new(path, format!("{error}\n{note}"), error.fix()),
        None => Error::new(path, "it is not C or C++", "Pass a binary, a source or a header."),
    })
}

fn languages_to_try(
    path: &Path,
    text: &[u8],
    command: Option<&str>,
    unit: Option<&Unit>,
) -> Vec<Language> {
    let in_database = unit.and_then(Unit::language);
    let is_own_unit =
        unit.is_some_and(|unit| dunce::canonicalize(path).is_ok_and(|own| own == unit.file));
    if let Some(language) = in_database.filter(|_| is_own_unit) {
        return vec![language];
    }
    let is_cpp_wanted =
        command.is_some_and(|command| command.contains("++")) || in_database == Some(Language::Cpp);
    // As C, such a header would compile and lose its classes.
    let has_cpp_part = memchr::memmem::find(text, b"__cplusplus").is_some()
        && memchr::memmem::find(text, b"class ").is_some();
    let mut languages = languages(path).to_vec();
    if is_cpp_wanted || has_cpp_part {
        languages.reverse();
    }
    languages
}

/// gcc and clang load a `.gch` file that lies beside the first header. That is an image of a
/// compiler's memory, which may be stale or anyone's, so an empty header goes first.
fn no_precompiled_header(compiler: &Compiler, object: &Path) -> Result<Vec<String>, Error> {
    if compiler.is_cl {
        return Ok(Vec::new());
    }
    let header = object.with_file_name("first.h");
    std::fs::write(&header, "").map_err(|error| Error::io(&header, &error))?;
    Ok(vec![format!("-include{}", header.display())])
}

fn notes(
    compiler: &Compiler,
    language: Language,
    entry: Option<(&Database, &Unit)>,
    flags: &Flags,
) -> Vec<String> {
    let compiled =
        format!("compiled as {} with {}", language.name().to_uppercase(), compiler.command);
    let Some((database, unit)) = entry else { return vec![compiled] };
    let (name, database, program) = (unit.name(), database.path.display(), &flags.program);
    let mut notes = vec![format!("{compiled}, and the flags of {name} in {database}")];
    if let Some(target) = &flags.overridden_target {
        notes.push(format!(
            "the database builds for {target}, and this compiler for another target"
        ));
    } else if triple::stem(program) != triple::stem(&compiler.command) {
        notes.push(format!("the database's own compiler, {program}, is run only if --cc names it"));
    }
    notes.extend(left_out_note(flags));
    notes
}

fn left_out_note(flags: &Flags) -> Option<String> {
    let listed = flags.left_out.join(" ");
    let note = "these flags in the database may affect layout, and were left out";
    (!listed.is_empty()).then(|| format!("{note} (--cc can add them): {listed}"))
}
