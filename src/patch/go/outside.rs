//! The exits that no Go expression under the root shows: the binary's own tables, importers outside
//! the root, assembly, and `go:linkname`.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use rayon::prelude::*;

use super::checker::Checker;
use super::facts::Exposure;
use super::packages::{Package, PackageId, Packages};
use super::types::{Origin, is_exported};
use crate::input::GoTables;
use crate::patch::text::{FileId, Place, Sources};

pub fn add_exits(checker: &mut Checker, packages: &Packages, tables: &GoTables) {
    let all = || packages.all.iter().enumerate();
    let mains: Vec<PackageId> = all()
        .filter(|(_, package)| package.name == "main" && package.is_built)
        .map(|(id, _)| id)
        .collect();
    for (path, name) in &tables.types_in_interfaces {
        let owners =
            if path == "main" { mains.clone() } else { Vec::from_iter(packages.imported_as(path)) };
        for owner in owners {
            checker.expose(
                owner,
                name,
                None,
                Exposure::Value,
                "is used as an interface, as the binary shows",
            );
        }
    }
    let (readable, unread): (Vec<&Path>, Vec<&Path>) = foreign_files(packages, tables)
        .into_iter()
        .partition(|file| file.has_root() && File::open(file).is_ok());
    let own = packages.imported_from(mains.into_iter());
    let importers = importers(packages, &readable);
    for (id, package) in all() {
        let importer = if let Some(file) = importers.get(&id) {
            Some(format!("is exported to {}, which was not analysed", file.display()))
        } else if !package.is_built || package.name.ends_with("_test") {
            None
        } else if !own.contains(&id) {
            Some("is exported, and the program that imports it is not under the root".to_owned())
        } else {
            let file = unread.iter().find(|file| may_import(file, package));
            file.map(|file| {
                format!("is exported, and {} may import it and cannot be read", file.display())
            })
        };
        if let Some(predicate) = importer {
            for name in checker.names_in(id).into_iter().filter(|name| is_exported(name)) {
                checker.expose(id, name, None, Exposure::Methods, &predicate);
            }
        }
        for name in names_in_assembly(package.folder) {
            checker.expose(id, &name, None, Exposure::Value, "is named in the package's assembly");
        }
        for (name, place) in linked_names(packages, package) {
            checker.expose(id, &name, Some(place), Exposure::Methods, "is shared by `go:linkname`");
        }
    }
}

/// The binary's files that are neither under the root nor in the standard library.
fn foreign_files<'a>(packages: &Packages, tables: &'a GoTables) -> Vec<&'a Path> {
    let runtime = tables.files.iter().find(|file| file.ends_with("runtime/proc.go"));
    let standard_library = runtime.and_then(|file| file.ancestors().nth(2));
    let own: HashSet<&str> =
        packages.all.iter().filter_map(|package| package.import_path.as_deref()).collect();
    let is_foreign = |file: &&Path| {
        if file.has_root() {
            let is_standard = |library: &Path| library.has_root() && file.starts_with(library);
            return !standard_library.is_some_and(is_standard)
                && !is_analysed(packages.sources, file);
        }
        // With -trimpath, a folder is an import path, with `@version` after the module's part.
        let folder = file.parent().unwrap_or(file).to_string_lossy();
        let parts = folder.split('/').map(|part| part.split('@').next().unwrap_or(part));
        let path = parts.collect::<Vec<_>>().join("/");
        !path.starts_with('.') && packages.origin(&path) == Origin::Module && !own.contains(&*path)
    };
    tables.files.iter().map(PathBuf::as_path).filter(is_foreign).collect()
}

/// Go lets only the code beside an `internal` folder import what is in it.
fn may_import(file: &Path, package: &Package) -> bool {
    let Some(path) = package.import_path.as_ref().filter(|_| package.name != "main") else {
        return false;
    };
    let path = format!("{path}/");
    path.rsplit_once("/internal/").is_none_or(|(owner, _)| file.to_string_lossy().contains(owner))
}

/// For a package under the root, a file that imports it from the folder of one of `foreign`.
fn importers(packages: &Packages, foreign: &[&Path]) -> HashMap<PackageId, PathBuf> {
    let folders: BTreeSet<&Path> = foreign.iter().filter_map(|file| file.parent()).collect();
    let files: Vec<PathBuf> =
        folders.into_iter().flat_map(|folder| files_in(folder, "go")).collect();
    let by_path: HashMap<&[u8], PackageId> = (packages.all.iter())
        .filter_map(|package| package.import_path.as_deref())
        .filter_map(|path| Some((path.as_bytes(), packages.imported_as(path)?)))
        .collect();
    let imported = |file: &PathBuf| -> Vec<(PackageId, PathBuf)> {
        let is_test = file.as_os_str().as_encoded_bytes().ends_with(b"_test.go");
        let text = if is_test { Vec::new() } else { std::fs::read(file).unwrap_or_default() };
        let quoted = text.split(|byte| b"\"`".contains(byte));
        quoted.filter_map(|path| Some((*by_path.get(path)?, file.clone()))).collect()
    };
    files.par_iter().flat_map_iter(imported).collect::<Vec<_>>().into_iter().collect()
}

/// The tree may have been copied since it was built. A file at the top of the root shares its whole
/// name with any file of that name, so it must have the same text too, if the recorded one exists.
fn is_analysed(sources: &Sources, recorded: &Path) -> bool {
    let is_copy = |file: FileId| {
        sources.at_path(recorded) == Some(file)
            || sources[file].name.contains('/')
            || !recorded.exists()
            || std::fs::read(recorded).is_ok_and(|text| text == sources[file].text)
    };
    sources.recorded_as(recorded).is_some_and(is_copy)
}

fn files_in(folder: &Path, extension: &str) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let has_extension =
        |path: &PathBuf| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    paths.filter(|path| has_extension(path) && path.is_file()).collect()
}

/// Assembly writes a Go symbol with a middle dot before it.
fn names_in_assembly(folder: &Path) -> BTreeSet<String> {
    let texts = files_in(folder, "s").into_iter().filter_map(|file| std::fs::read(file).ok());
    let names = |text: Vec<u8>| -> HashSet<String> {
        String::from_utf8_lossy(&text).split('·').skip(1).map(leading_name).collect()
    };
    texts.flat_map(names).collect()
}

fn linked_names(packages: &Packages, package: &Package) -> Vec<(String, Place)> {
    const DIRECTIVE: &str = "//go:linkname ";
    let mut found = Vec::new();
    for file in package.files.iter().map(|tree| tree.file) {
        let text = &packages.sources[file].text;
        for offset in memmem::find_iter(text, DIRECTIVE) {
            let line = text[offset + DIRECTIVE.len()..].split(|&byte| byte == b'\n').next();
            let name = leading_name(String::from_utf8_lossy(line.unwrap_or_default()).trim_start());
            found.push((name, Place { file, offset }));
        }
    }
    found
}

fn leading_name(text: &str) -> String {
    text.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_').collect()
}
