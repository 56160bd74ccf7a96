//! Compiles a source file or a header that was given in place of a binary.

use std::path::Path;

use super::database;
use super::driver::{Compiler, CompilerError, Job};
use super::languages::languages;
use crate::input::Error;
use crate::model::Language;

/// Writes `object`, and returns notes on how. `command` is the compiler, if the user named one.
pub fn compile_source(
    path: &Path,
    command: Option<&str>,
    object: &Path,
) -> Result<Vec<String>, Error> {
    let text = crate::input::Bytes::map(path)?;
    let entry = database::entry_for(path)?;
    let mut languages = languages(path).to_vec();
    let is_cpp_wanted = command.is_some_and(|command| command.contains("++"))
        || entry.as_ref().is_some_and(|entry| languages_of(entry) == [Language::Cpp]);
    // As C, such a header would compile and lose its classes.
    let has_cpp_part = memchr::memmem::find(&text, b"__cplusplus").is_some()
        && memchr::memmem::find(&text, b"class ").is_some();
    if is_cpp_wanted || has_cpp_part {
        languages.reverse();
    }
    let compile = |language: Language| {
        let compiler =
            Compiler::new(&command.map_or_else(|| system_compiler(language), str::to_owned))?;
        let suits = |flag: &&String| {
            !flag.starts_with("-std=") || flag.contains("++") == (language == Language::Cpp)
        };
        let flags: Vec<String> =
            entry.iter().flat_map(|entry| &entry.flags).filter(suits).cloned().collect();
        let folder =
            entry.as_ref().map(|entry| entry.folder.as_path()).filter(|folder| folder.is_dir());
        compiler.compile(&Job { source: path, language, object, flags: &flags, folder })?;
        Ok(format!("compiled as {} with {}", language.name().to_uppercase(), compiler.command))
    };
    let mut failure = None;
    for language in languages {
        match compile(language) {
            Ok(note) => {
                return Ok(vec![
                    note + &entry
                        .map(|entry| format!(", and {}", entry.origin))
                        .unwrap_or_default(),
                ]);
            }
            // C++ accepts more, so its complaint is the likelier to be the real fault.
            Err(error) if language == Language::Cpp || failure.is_none() => failure = Some(error),
            Err(_) => {}
        }
    }
    let fix = match failure {
        Some(CompilerError::Failed(..)) => {
            "Give the flags that it needs with --cc 'COMMAND', or in a compile_commands.json."
        }
        _ => "Install a compiler, or name one with --cc 'COMMAND'.",
    };
    Err(Error::new(
        path,
        failure.map_or("it is not C or C++".to_owned(), |error| error.to_string()),
        fix,
    ))
}

fn languages_of(entry: &database::Entry) -> &'static [Language] {
    languages(&entry.file)
}

fn system_compiler(language: Language) -> String {
    let (variable, usual) = if language == Language::Cpp { ("CXX", "c++") } else { ("CC", "cc") };
    let named = std::env::var(variable).ok().filter(|command| !command.trim().is_empty());
    named.unwrap_or_else(|| if cfg!(windows) { "cl" } else { usual }.to_owned())
}
