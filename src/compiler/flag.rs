//! Turns a recorded command's arguments into flags that are safe to give to a compiler.
//!
//! The arguments come from a project that may be anyone's. None is passed on as it came: each is
//! recognised and checked, and then written again as a single argument. A path is made absolute,
//! since a compiler reads more flags from a value that starts with `@`.

use std::path::Path;

use super::flag_lists::{self as lists, has, has_start_of, is_plain_value};
use crate::model::Language;

#[derive(Clone, Debug, PartialEq)]
pub enum Flag {
    /// A folder of headers, with the option that names it to gcc.
    Search(&'static str, String),
    /// A file to read before the source, with the option that names it to gcc.
    Include(&'static str, String),
    Define(String),
    Undefine(String),
    Standard(String),
    Language(Language),
    Triple(String),
    /// Apple's `-arch`.
    Arch(String),
    Gnu(String),
    /// The flag is valid only for the target of its own entry in the compile database.
    Machine(String),
    /// Without its leading slash.
    Microsoft(String),
    /// The flag may affect a layout, but is not passed on to the compiler.
    LeftOut(String),
}

#[derive(Clone, Copy)]
enum Value {
    Folder(&'static str),
    File(&'static str),
    Define,
    Undefine,
    Standard,
    Language,
    Triple,
    Arch,
}

/// The value is the rest of the argument, or else the next one. A long option has `=` before it.
const GNU_OPTIONS: [(&str, Value); 25] = [
    ("-I", Value::Folder("-I")),
    ("--include-directory", Value::Folder("-I")),
    ("-isystem", Value::Folder("-isystem")),
    ("-iquote", Value::Folder("-iquote")),
    ("-idirafter", Value::Folder("-idirafter")),
    ("--include-directory-after", Value::Folder("-idirafter")),
    ("-iframework", Value::Folder("-iframework")),
    ("-F", Value::Folder("-F")),
    ("-isysroot", Value::Folder("-isysroot")),
    ("--sysroot", Value::Folder("--sysroot=")),
    ("-include", Value::File("-include")),
    ("--include", Value::File("-include")),
    ("-imacros", Value::File("-imacros")),
    ("--imacros", Value::File("-imacros")),
    ("-D", Value::Define),
    ("--define-macro", Value::Define),
    ("-U", Value::Undefine),
    ("--undefine-macro", Value::Undefine),
    ("-std=", Value::Standard),
    ("--std", Value::Standard),
    ("-x", Value::Language),
    ("--language", Value::Language),
    ("-target", Value::Triple),
    ("--target", Value::Triple),
    ("-arch", Value::Arch),
];

/// After `/` or `-`.
const MICROSOFT_OPTIONS: [(&str, Value); 7] = [
    ("I", Value::Folder("-I")),
    ("external:I", Value::Folder("-isystem")),
    ("imsvc", Value::Folder("-isystem")),
    ("FI", Value::File("-include")),
    ("D", Value::Define),
    ("U", Value::Undefine),
    ("std:", Value::Standard),
];

/// `folder` is where the command ran, and is absolute. `is_cl` if it took flags as `cl.exe` does.
pub fn parse(arguments: &[String], folder: &Path, is_cl: bool) -> Vec<Flag> {
    let words = unwrapped(arguments);
    let mut parser = Parser { words: words.into_iter(), folder };
    let mut flags = Vec::new();
    while let Some(word) = parser.words.next() {
        flags.extend(if is_cl { parser.microsoft(word) } else { parser.gnu(word) });
    }
    flags
}

/// Opens the flags that only carry others to a later stage of the compiler.
fn unwrapped(arguments: &[String]) -> Vec<&str> {
    let mut words = Vec::new();
    for argument in arguments {
        let for_clang = argument.strip_prefix("/clang:").or(argument.strip_prefix("-clang:"));
        if let Some(list) = argument.strip_prefix("-Wp,") {
            words.extend(list.split(','));
        } else if !["-Xclang", "-Xpreprocessor"].contains(&argument.as_str()) {
            words.push(for_clang.unwrap_or(argument));
        }
    }
    words
}

struct Parser<'a> {
    words: std::vec::IntoIter<&'a str>,
    folder: &'a Path,
}

impl Parser<'_> {
    /// None for a word that cannot bear on a layout.
    fn gnu(&mut self, word: &str) -> Option<Flag> {
        let after = |start: &str| {
            word.strip_prefix(start).map(|rest| rest.strip_prefix("no-").unwrap_or(rest))
        };
        let (feature, machine) = (after("-f"), after("-m"));
        if !word.starts_with(['-', '@']) || word == "--" {
            None
        } else if has(lists::IDLE_WITH_VALUE, word) {
            self.words.next();
            None
        } else if has(lists::REFUSED_WITH_VALUE, word) || word.starts_with("-X") {
            Some(Flag::LeftOut(format!("{word} {}", self.words.next().unwrap_or_default())))
        } else if let Some(flag) = self.with_value(word, word, &GNU_OPTIONS) {
            Some(flag)
        } else if has(lists::GENERAL, word)
            || feature.is_some_and(|name| has(lists::FEATURES, name))
        {
            Some(Flag::Gnu(word.to_owned()))
        } else if has("-EB -EL", word) || machine.is_some_and(|name| has(lists::MACHINE, name)) {
            Some(Flag::Machine(word.to_owned()))
        } else if has_start_of(lists::IDLE, word)
            || feature.or(machine).is_some_and(|name| has_start_of(lists::IDLE_FEATURES, name))
        {
            None
        } else {
            Some(Flag::LeftOut(word.to_owned()))
        }
    }

    fn microsoft(&mut self, word: &str) -> Option<Flag> {
        let Some(name) = word.strip_prefix(['/', '-']) else { return self.gnu(word) };
        if word.starts_with('/') && Path::new(word).is_file() {
            None
        } else if has(lists::MICROSOFT, name) {
            Some(Flag::Microsoft(name.to_owned()))
        } else if let Some(flag) = self.with_value(word, name, &MICROSOFT_OPTIONS) {
            Some(flag)
        } else if has_start_of("TP Tp", name) {
            Some(Flag::Language(Language::Cpp))
        } else if has_start_of("TC Tc", name) {
            Some(Flag::Language(Language::C))
        } else if has_start_of(lists::IDLE_MICROSOFT, name) {
            None
        } else if word.starts_with('-') {
            self.gnu(word)
        } else {
            Some(Flag::LeftOut(word.to_owned()))
        }
    }

    /// None unless `name`, which is `word` as `options` spell it, starts with one of them.
    fn with_value(&mut self, word: &str, name: &str, options: &[(&str, Value)]) -> Option<Flag> {
        let (kind, glued) = options.iter().find_map(|&(option, kind)| {
            let rest = name.strip_prefix(option)?;
            let is_long = option.starts_with("--") && !rest.is_empty();
            Some((kind, if is_long { rest.strip_prefix('=')? } else { rest }))
        })?;
        let next = if glued.is_empty() { self.words.next() } else { None };
        Some(self.checked(kind, next.unwrap_or(glued)).unwrap_or_else(|| {
            Flag::LeftOut(next.map_or(word.to_owned(), |value| format!("{word} {value}")))
        }))
    }

    fn checked(&self, kind: Value, value: &str) -> Option<Flag> {
        if value.is_empty() || value.starts_with('-') || value.contains(char::is_control) {
            return None;
        }
        let absolute = || self.folder.join(value).into_os_string().into_string().ok();
        let plain = || is_plain_value(value).then(|| value.to_owned());
        let of_macro = || starts_with_macro_name(value).then(|| value.to_owned());
        Some(match kind {
            // This folder lies under the system root.
            Value::Folder(option) if value.starts_with("=/") => Flag::Search(option, value.into()),
            Value::Folder(option) => Flag::Search(option, absolute()?),
            // A file that is not in the command's folder is found as a header is.
            Value::File(option)
                if value.starts_with(char::is_alphanumeric)
                    && !self.folder.join(value).exists() =>
            {
                Flag::Include(option, value.to_owned())
            }
            Value::File(option) => Flag::Include(option, absolute()?),
            Value::Define => Flag::Define(of_macro()?),
            Value::Undefine => Flag::Undefine(of_macro()?),
            Value::Standard => Flag::Standard(plain().or(iso_standard(value))?),
            Value::Language => Flag::Language(match value.trim_end_matches("-header") {
                "c" => Language::C,
                "c++" => Language::Cpp,
                _ => return None,
            }),
            Value::Triple => Flag::Triple(plain()?),
            Value::Arch => Flag::Arch(plain()?),
        })
    }
}

fn starts_with_macro_name(definition: &str) -> bool {
    let name = definition.split(['=', '(', '#']).next().unwrap_or_default();
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '$')
}

fn iso_standard(value: &str) -> Option<String> {
    value.strip_prefix("iso9899:").is_some_and(is_plain_value).then(|| value.to_owned())
}
