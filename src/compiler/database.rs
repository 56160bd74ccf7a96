//! Finds a file's flags in a `compile_commands.json`.
//!
//! The database is input, and so is never run: its compiler is ignored, and only flags that
//! can bear on a layout are taken from it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::languages::is_source;
use crate::input::{self, Error};

const NAME: &str = "compile_commands.json";

/// Flags whose value may be the next argument.
const WITH_VALUE: [&str; 11] = [
    "-I",
    "-D",
    "-U",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "--sysroot",
    "-target",
];

const PREFIXES: [&str; 12] = [
    "-std=",
    "-stdlib=",
    "--target=",
    "-nostdinc",
    "-pthread",
    "-ansi",
    "-O",
    "/Zp",
    "/std:",
    "/I",
    "/D",
    "/Zc:",
];

/// Taken with `-f` or `-fno-` before them.
const FEATURES: [&str; 22] = [
    "pack-struct",
    "short-enums",
    "short-wchar",
    "signed-",
    "unsigned-",
    "ms-",
    "plan9-extensions",
    "abi-version",
    "clang-abi-compat",
    "rtti",
    "exceptions",
    "char8_t",
    "coroutines",
    "concepts",
    "openmp",
    "permissive",
    "freestanding",
    "PIC",
    "PIE",
    "pic",
    "pie",
    "declspec",
];

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

pub struct Entry {
    pub file: PathBuf,
    pub folder: PathBuf,
    pub flags: Vec<String>,
    /// Where the flags come from, as a phrase.
    pub origin: String,
}

/// Looks in the file's folder and those above it, and in a `build` folder in each. A header takes
/// the flags of the nearest source file.
pub fn entry_for(path: &Path) -> Result<Option<Entry>, Error> {
    let path = std::fs::canonicalize(path).map_err(|error| Error::io(path, &error))?;
    let mut places = path
        .ancestors()
        .skip(1)
        .flat_map(|folder| [folder.join(NAME), folder.join("build").join(NAME)]);
    let Some(database) = places.find(|place| place.is_file()) else { return Ok(None) };
    let commands: Vec<Command> =
        serde_json::from_str(&input::read_text(&database)?).map_err(|error| {
            Error::new(
                &database,
                format!("it is not a compilation database ({error})"),
                "Generate it again, or remove it.",
            )
        })?;
    let located = |command: Command| {
        let folder = database.with_file_name("").join(&command.directory);
        let file = std::fs::canonicalize(folder.join(&command.file))
            .unwrap_or_else(|_| folder.join(&command.file));
        (file, folder, command)
    };
    let nearness = |file: &Path| {
        let shared = file.components().zip(path.components()).take_while(|(a, b)| a == b).count();
        (file == path, file.file_stem() == path.file_stem(), shared)
    };
    let nearest = commands.into_iter().rev().map(located).max_by_key(|(file, ..)| nearness(file));
    Ok(nearest.map(|(file, folder, command)| {
        let words = if command.arguments.is_empty() {
            shell_words::split(&command.command).unwrap_or_default()
        } else {
            command.arguments
        };
        let origin = format!(
            "the flags of {} in {}",
            file.file_name().unwrap_or_default().display(),
            database.display()
        );
        Entry { file, folder, flags: layout_flags(words), origin }
    }))
}

fn layout_flags(words: Vec<String>) -> Vec<String> {
    let (mut words, mut flags) = (words.into_iter().skip(1), Vec::new());
    while let Some(word) = words.next() {
        let feature = word.strip_prefix("-fno-").or(word.strip_prefix("-f"));
        let is_source = word.starts_with('/') && is_source(Path::new(&word));
        if WITH_VALUE.contains(&word.as_str()) {
            // A compiler would read more flags from a value that starts with @.
            flags.extend(
                words
                    .next()
                    .filter(|value| !value.starts_with('@'))
                    .into_iter()
                    .flat_map(|value| [word.clone(), value]),
            );
        } else if word.starts_with("-X")
            || ["-mllvm", "-include-pch", "-o"].contains(&word.as_str())
        {
            words.next();
        } else if word.starts_with("-m")
            || (WITH_VALUE.iter().chain(&PREFIXES).any(|prefix| word.starts_with(prefix))
                && !is_source)
            || feature
                .is_some_and(|feature| FEATURES.iter().any(|known| feature.starts_with(known)))
        {
            flags.push(word);
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_bear_on_layout_are_taken() {
        let command = "./cc -I inc -DWIDE=1 -fplugin=x.so -B tools -Xclang -load -m32 @more -fshort-enums -o a.o -c a.c";
        let flags = layout_flags(command.split(' ').map(str::to_owned).collect());
        assert_eq!(flags.join(" "), "-I inc -DWIDE=1 -m32 -fshort-enums");
    }
}
