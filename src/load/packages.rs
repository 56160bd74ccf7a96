//! Finds which crates and Go packages are dependencies, and where the others declare their types.
//!
//! rustc and Go record a file for each function, and none for a type. A type therefore gets the file
//! of its module, and its line if that file is on this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::input::disk;
use crate::input::read_text;
use crate::model::{Language, Naming, Program, Provenance, Record, RecordId, Source, names, paths};

pub fn add_dependencies(program: &Program, provenance: &mut Provenance) {
    let packages: BTreeSet<&str> = program.records.iter().filter_map(Record::package).collect();
    let locked = std::cell::LazyCell::new(|| locked_dependencies(program));
    for package in packages {
        let (mut fetched, mut all) = (0, 0);
        for (file, functions) in provenance.modules_of(package).flat_map(|(_, files)| files) {
            fetched += if Provenance::is_fetched(&file.path()) { *functions } else { 0 };
            all += functions;
        }
        // A crate of bindings may leave nothing but its types.
        let is_dependency = match all {
            0 => {
                locked.contains(package)
                    || ["libc", "winapi"].contains(&package)
                    || package.ends_with("_sys")
            }
            // A dependency's macro can leave functions of its own in any crate.
            _ => fetched == all || (fetched > all / 2 && locked.contains(package)),
        };
        if is_dependency || is_in_go_module(package, provenance) {
            provenance.dependencies.insert(package.to_owned());
        }
    }
}

fn is_in_go_module(package: &str, provenance: &Provenance) -> bool {
    package.match_indices('/').any(|(at, _)| provenance.dependencies.contains(&package[..at]))
        && !provenance.modules.contains_key(package)
}

/// The crates that the workspace's `Cargo.lock` takes from a registry or from git.
fn locked_dependencies(program: &Program) -> BTreeSet<String> {
    #[derive(serde::Deserialize)]
    struct Lock {
        package: Vec<Package>,
    }
    #[derive(serde::Deserialize)]
    struct Package {
        name: String,
        source: Option<String>,
    }
    let is_own =
        |unit: &&Source| unit.file.ends_with(".rs") && !Provenance::is_fetched(&unit.path());
    let folders =
        program.units.iter().filter(is_own).filter_map(|unit| unit.build_folder.as_deref());
    let read = |folder: &str| {
        toml::from_str::<Lock>(&read_text(&Path::new(folder).join("Cargo.lock")).ok()?).ok()
    };
    let locks = folders.collect::<BTreeSet<_>>().into_iter().filter_map(read);
    let fetched = locks.flat_map(|lock| lock.package).filter(|package| package.source.is_some());
    fetched.map(|package| package.name.replace('-', "_")).collect()
}

pub fn find_sources(program: &Program, provenance: &Provenance) -> HashMap<RecordId, Source> {
    let mut by_module: BTreeMap<&str, Vec<RecordId>> = BTreeMap::new();
    for id in program.ids().filter(|&id| program[id].source.is_none()) {
        if let Some(module) = program[id].module().filter(|_| program[id].naming == Naming::Named) {
            by_module.entry(module).or_default().push(id);
        }
    }
    let find = |(module, ids): (&str, Vec<RecordId>)| {
        let first = &program[ids[0]];
        let is_go = first.language() == Language::Go;
        let is_dependency =
            first.package().is_some_and(|name| provenance.dependencies.contains(name));
        let files = match (is_dependency, is_go) {
            (true, _) => Vec::new(),
            (false, true) => go_files(module, provenance),
            (false, false) => rust_files(module, provenance),
        };
        let declared = declarations(&files, is_go);
        // A Go package is a folder, so its functions tell the file only if there is just one.
        let is_one_file =
            !is_go || provenance.modules.get(module).is_some_and(|all| all.len() == 1);
        let fallback = provenance.file_of(module).filter(|_| is_one_file);
        let source = |id: RecordId| {
            let name = names::identifier(&program[id].name);
            Some((id, declared.get(name).or(fallback)?.clone()))
        };
        ids.into_iter().filter_map(source).collect::<Vec<_>>()
    };
    by_module.into_par_iter().flat_map_iter(find).collect::<Vec<_>>().into_iter().collect()
}

/// The files that may hold a Rust module, the likeliest first. A module with no function has its
/// file beside its parent's, or is written inside its parent.
fn rust_files(module: &str, provenance: &Provenance) -> Vec<Source> {
    if let Some(file) = provenance.file_of(module) {
        return vec![file.clone()];
    }
    let Some((parent, name)) = module.rsplit_once("::") else {
        // The crate's root has no function, but its other modules show where the crate lies.
        let inner = provenance.modules_of(module).find_map(|(inner, _)| provenance.file_of(inner));
        let root = inner.and_then(|file| Some((file, &file.file[..file.file.rfind("src/")?])));
        return Vec::from_iter(
            root.map(|(file, folder)| with_file(file, format!("{folder}src/lib.rs"))),
        );
    };
    let on_disk = |file: &Source| disk::is_file(Path::new(&file.path()));
    let Some(outer) = rust_files(parent, provenance).into_iter().find(on_disk) else {
        return Vec::new();
    };
    let is_root = !parent.contains("::") || outer.file.ends_with("/mod.rs");
    let folder = match outer.file.rfind('/') {
        _ if !is_root => format!("{}/", outer.file.trim_end_matches(".rs")),
        Some(at) => outer.file[..=at].to_owned(),
        None => String::new(),
    };
    let own = [format!("{folder}{name}.rs"), format!("{folder}{name}/mod.rs")];
    own.map(|file| with_file(&outer, file)).into_iter().chain([outer.clone()]).collect()
}

/// The files of a Go package, those with compiled functions first.
fn go_files(package: &str, provenance: &Provenance) -> Vec<Source> {
    let Some(main) = provenance.file_of(package).filter(|main| main.file.ends_with(".go")) else {
        return Vec::new();
    };
    // The standard library is large, and nobody asks for its lines.
    let library = provenance.file_of("runtime").map(|file| paths::join(&file.path(), "../.."));
    if library.is_some_and(|library| paths::inside(&library, &main.path()).is_some()) {
        return Vec::new();
    }
    let folder = main.file.rfind('/').map_or("", |at| &main.file[..=at]);
    let on_disk = PathBuf::from(paths::join(&main.path(), ".."));
    let listed = disk::entries(&Path::new(".").join(on_disk)).into_iter().flatten().flatten();
    let names: BTreeSet<String> =
        listed.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let others = names.iter().filter(|name| name.ends_with(".go"));
    let others = others.map(|name| with_file(main, format!("{folder}{name}")));
    provenance.modules[package].keys().cloned().chain(others).collect()
}

fn with_file(beside: &Source, file: String) -> Source {
    Source { file: file.into(), ..beside.clone() }
}

/// The first declaration of each type in `files`.
fn declarations(files: &[Source], is_go: bool) -> HashMap<String, Source> {
    let mut found = HashMap::default();
    for file in files {
        let text = read_text(Path::new(&file.path())).unwrap_or_default();
        for (line, text) in (1..).zip(text.lines()) {
            if let Some(name) = if is_go { declared_in_go(text) } else { declared_in_rust(text) } {
                found.entry(name.to_owned()).or_insert_with(|| Source { line, ..file.clone() });
            }
        }
    }
    found
}

fn leading_identifier(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())
}

fn declared_in_rust(line: &str) -> Option<&str> {
    let code = line.split("//").next()?;
    let mut words = code.split_whitespace();
    words.find(|word| ["struct", "enum", "union"].contains(word))?;
    leading_identifier(words.next()?)
}

/// `type Name …`, or `Name struct {` one level inside a `type (…)` group.
fn declared_in_go(line: &str) -> Option<&str> {
    let grouped = || line.strip_prefix('\t').filter(|rest| rest.ends_with(" struct {"));
    let alone = line.trim_start().strip_prefix("type ");
    leading_identifier(alone.or_else(grouped)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_is_told_from_a_comment_and_a_use() {
        let rust =
            ["pub(crate) struct Span<T> {", "enum Kind {", "// a struct Note", "let x: Span;"];
        assert_eq!(rust.map(declared_in_rust), [Some("Span"), Some("Kind"), None, None]);
        let go = ["type Pair[T any] struct {", "\tSpan struct {", "// type Note", "var s Span"];
        assert_eq!(go.map(declared_in_go), [Some("Pair"), Some("Span"), None, None]);
    }
}
