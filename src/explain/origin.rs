//! The one rule for whose a type is: the user's, or a dependency's. It is a heuristic, and no layout
//! depends on it. docs/inputs.md states it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Language, Naming, Program, Provenance, Record, Source, names, paths};
use crate::schema::Origin;

const SYSTEM_PREFIXES: [&str; 12] = [
    "/lib/modules/",
    "/usr/src/kernels/",
    "/usr/src/linux-headers-",
    "/usr/include/",
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/local/include/",
    "/usr/local/lib/",
    "/usr/share/mingw",
    "/opt/homebrew/",
    "/opt/rh/",
    "/nix/store/",
];

/// Found anywhere in a path, in lower case.
const SYSTEM_FOLDERS: [&str; 31] = [
    "/newlib/libc/",
    "/newlib/libm/",
    "/libgcc/",
    "/arm-none-eabi/include/",
    "/include/newlib/",
    "/usr/include/",
    "/include/c++/",
    "/lib/gcc/",
    "/lib/gcc-cross/",
    "/lib/clang/",
    ".sdk/",
    "/sysroot/include/",
    "/wasi-sysroot/",
    "/mingw-w64-crt/",
    "/mingw-w64-headers/",
    "-w64-mingw32/include/",
    "/windows kits/",
    "/microsoft visual studio",
    "/vc/tools/msvc/",
    "/vctools/",
    "/minkernel/",
    "/onecore/",
    "/onecoreuap/",
    "/vcstartup/",
    "/zig/lib/",
    "/ziglang/lib/",
    "/externalapis/",
    "/.cargo/registry/",
    "/.conan/",
    "/.conan2/",
    "/vcpkg_installed/",
];

/// The names of folders that hold other projects' code, in lower case.
const VENDORED_FOLDERS: [&str; 17] = [
    "3rdparty",
    "_deps",
    "_vendor",
    "abseil-cpp",
    "deps",
    "extern",
    "external",
    "googletest",
    "libdeps",
    "managed_components",
    "node_modules",
    "site-packages",
    "subprojects",
    "third-party",
    "third_party",
    "thirdparty",
    "vendor",
];

/// C++ libraries that projects often copy in, under a folder with the name of their namespace.
const BUNDLED: [&str; 9] =
    ["asio", "boost", "fmt", "leveldb", "nlohmann", "rapidjson", "rocksdb", "seastar", "spdlog"];

const SYSTEM_SCOPES: [&str; 8] = [
    "std::",
    "__gnu_",
    "__cxxabiv1::",
    "__pstl::",
    "stdext::",
    "Concurrency::",
    "__vc_attributes::",
    "vc_attributes::",
];

/// Declared by the compiler or its runtime, and so with no source or with the user's.
const BUILT_IN: [&str; 13] = [
    "__acrt_",
    "__crt_",
    "__scrt_",
    "__std_",
    "__vcrt_",
    "_timespec",
    "__va_list",
    "typedef __va_list_tag",
    "_s__",
    "_TypeDescriptor",
    "$_",
    "_PMD",
    "__NSConstantString",
];

const RUST_LIBRARY: [&str; 6] = ["core", "std", "alloc", "proc_macro", "test", "hashbrown"];

const GO_LIBRARY: [&str; 49] = [
    "archive",
    "bufio",
    "bytes",
    "cmp",
    "compress",
    "container",
    "context",
    "crypto",
    "database",
    "debug",
    "embed",
    "encoding",
    "errors",
    "expvar",
    "flag",
    "fmt",
    "go",
    "hash",
    "html",
    "image",
    "index",
    "internal",
    "io",
    "iter",
    "log",
    "maps",
    "math",
    "mime",
    "net",
    "os",
    "path",
    "plugin",
    "reflect",
    "regexp",
    "runtime",
    "slices",
    "sort",
    "strconv",
    "strings",
    "structs",
    "sync",
    "syscall",
    "testing",
    "text",
    "time",
    "unicode",
    "unique",
    "vendor",
    "weak",
];

/// Knows which files are the project's own.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Ownership {
    /// The folders that hold the project's compiled files.
    trees: BTreeSet<String>,
    /// Folders with a vendored name that hold the whole project, and so say nothing.
    around_project: Vec<String>,
    /// The libraries of `BUNDLED` that are not the project itself.
    bundled: Vec<&'static str>,
    /// Folders outside the trees, whose headers an import leads to.
    imported: BTreeSet<String>,
    imported_libraries: BTreeSet<String>,
}

impl Ownership {
    pub fn new(program: &Program, provenance: &Provenance) -> Self {
        // A PDB lists no units, but some of its types are declared in them.
        let sources = program.records.iter().filter_map(|record| record.source.as_ref());
        let compiled =
            sources.filter(|source| program.units.is_empty() && is_compiled(&source.file));
        let units = program.units.iter().chain(compiled).map(|unit| (unit.path(), unit));
        let units: Vec<_> = units.filter(|(path, _)| !is_system_path(path)).collect();

        let first = units.first().map_or("", |(path, _)| path);
        let holds_all = |folder: &&str| units.iter().all(|(path, _)| path.starts_with(*folder));
        let is_a_minor_part = |library: &&str| {
            let is_inside =
                |path: &str| outer_folders(path).any(|folder| is_named(folder, &[library]));
            2 * units.iter().filter(|(path, _)| is_inside(path)).count() < units.len()
        };
        let mut ownership = Self {
            bundled: BUNDLED.into_iter().filter(is_a_minor_part).collect(),
            around_project: vendored_folders(first).filter(holds_all).map(str::to_owned).collect(),
            imported_libraries: provenance.imported_libraries.clone(),
            ..Self::default()
        };
        let own = units.iter().filter(|(path, _)| !ownership.is_vendored(path));
        ownership.trees = own.flat_map(|(path, unit)| trees_of(path, unit)).collect();

        let is_imported = |record: &&Record| provenance.imported_classes.contains(&record.name);
        let classes = program.records.iter().filter(is_imported);
        let headers = classes.filter_map(|class| class.source.as_ref());
        let headers = provenance.imported_headers.iter().chain(headers).map(Source::path);
        let outside =
            headers.filter(|path| paths::is_absolute(path) && !ownership.is_in_tree(path));
        let folders =
            outside.map(|path| include_folder(&path).unwrap_or(folder_of(&path)).to_owned());
        let holds_no_tree = |folder: &String| {
            ownership.trees.iter().all(|tree| paths::inside(folder, tree).is_none())
        };
        ownership.imported = folders.filter(holds_no_tree).collect();
        ownership
    }

    /// Whether a C or C++ file is the system's or a dependency's.
    pub fn is_theirs(&self, source: &Source) -> bool {
        let path = source.path();
        if source.file.starts_with('<') || is_system_path(&path) || self.is_vendored(&path) {
            return true;
        }
        if !paths::is_absolute(&path) || self.is_in_tree(&path) {
            return false;
        }
        outer_folders(&path).any(|folder| self.imported.contains(folder))
            || include_folder(&path).is_some_and(|folder| self.is_installed(folder))
    }

    fn is_bundled(&self, name: &str, source: &Source) -> bool {
        name.split_once("::").is_some_and(|(scope, _)| {
            self.bundled.contains(&scope) && source.file.split('/').any(|folder| folder == scope)
        })
    }

    fn is_in_tree(&self, path: &str) -> bool {
        outer_folders(path).any(|folder| self.trees.contains(folder))
    }

    fn is_vendored(&self, path: &str) -> bool {
        vendored_folders(path).any(|folder| !self.around_project.iter().any(|own| own == folder))
    }

    /// For where no declaration of an import is recorded, as in a PDB: whether an `include` folder
    /// shares no project with the trees, or is named after a library that the binary loads.
    fn is_installed(&self, folder: &str) -> bool {
        let trees = self.trees.iter().filter(|tree| paths::is_absolute(tree));
        let shared = trees.map(|tree| paths::common_folder(folder, &format!("{tree}/")).len());
        let Some(shared) = shared.max() else { return false };
        let apart = folder[shared..].to_ascii_lowercase();
        let mut words =
            apart.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 2);
        holds_many_projects(&folder[..shared])
            || words.any(|word| self.imported_libraries.contains(word.trim_start_matches("lib")))
    }

    /// The origin of each record.
    pub fn origins(&self, program: &Program, provenance: &Provenance) -> Vec<Origin> {
        // Most files declare many types.
        let origin = |known: &mut HashMap<_, _>, record: &Record| {
            origin(record, provenance, |source: &Source| {
                let place = (source.file.clone(), source.build_folder.clone());
                *known.entry(place).or_insert_with(|| self.is_theirs(source))
                    || self.is_bundled(&record.name, source)
            })
        };
        let mut origins: Vec<Origin> =
            program.records.par_iter().map_init(HashMap::default, origin).collect();
        settle_the_placeless(program, &mut origins);
        origins
    }
}

fn origin(
    record: &Record,
    provenance: &Provenance,
    is_theirs: impl FnOnce(&Source) -> bool,
) -> Origin {
    let name = record.name.as_str();
    let is_dependency = |package| provenance.dependencies.contains(package);
    let is_system = match record.language() {
        // Nobody declares a closure or a future, but each belongs to the crate of its function.
        _ if record.naming == Naming::Generated && record.closure.is_none() => {
            return Origin::Generated;
        }
        Language::Rust => name.split_once("::").is_none_or(|(root, _)| {
            // `dyn Trait`, a tuple or a reference belongs to the language.
            root.contains(['<', ' ', '(', '&', '['])
                || RUST_LIBRARY.contains(&root)
                || is_dependency(root)
        }),
        Language::Go => {
            let package = record.package().unwrap_or(name);
            let root = package.split('/').next().unwrap_or(package);
            name.starts_with("struct {") || GO_LIBRARY.contains(&root) || is_dependency(package)
        }
        _ => {
            SYSTEM_SCOPES.iter().chain(&BUILT_IN).any(|prefix| name.starts_with(prefix))
                || record.source.as_ref().is_some_and(is_theirs)
        }
    };
    if is_system { Origin::System } else { Origin::User }
}

/// Microsoft's runtime and SDK libraries give their types no file. Where the user's types do have
/// files, a type with none is the user's only if it shares their scope or one of them holds it.
fn settle_the_placeless(program: &Program, origins: &mut [Origin]) {
    let is_native = |record: &Record| record.language().is_c_or_cpp();
    let scope = |record: &'_ Record| {
        let outermost = names::suffixes(&record.name).nth(1)?;
        Some(names::without_arguments(&record.name[..record.name.len() - outermost.len()]))
    };
    let own = || {
        program.ids().filter(|&id| origins[id.index()] == Origin::User && is_native(&program[id]))
    };
    let (placed, placeless): (Vec<_>, Vec<_>) = own().partition(|&id| program[id].source.is_some());
    if !program.units.is_empty() || placed.is_empty() || placeless.is_empty() {
        return;
    }
    let scopes: HashSet<String> = placed.iter().filter_map(|&id| scope(&program[id])).collect();
    let held: HashSet<_> =
        placed.iter().flat_map(|&id| program[id].declaration.dependencies()).collect();
    for id in placeless {
        if !scope(&program[id]).map_or(held.contains(&id), |scope| scopes.contains(&scope)) {
            origins[id.index()] = Origin::System;
        }
    }
}

fn is_compiled(file: &str) -> bool {
    !paths::is_header(file)
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Each folder that holds `path`, from the outermost.
fn outer_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

fn is_named(folder: &str, names: &[&str]) -> bool {
    let own = folder.rsplit('/').next().unwrap_or(folder);
    names.iter().any(|name| name.eq_ignore_ascii_case(own))
}

fn vendored_folders(path: &str) -> impl Iterator<Item = &str> {
    outer_folders(path).filter(|folder| is_named(folder, &VENDORED_FOLDERS))
}

fn include_folder(path: &str) -> Option<&str> {
    outer_folders(path).filter(|folder| is_named(folder, &["include", "headers"])).last()
}

/// The folder around both a unit and its build folder. If they lie far apart, each is a tree.
fn trees_of(path: &str, unit: &Source) -> Vec<String> {
    let Some(built_in) = unit.build_folder.as_deref() else {
        return vec![folder_of(path).to_owned()];
    };
    match paths::common_folder(built_in, path) {
        around if !holds_many_projects(around) => vec![around.to_owned()],
        _ => [built_in, folder_of(path)].map(str::to_owned).into(),
    }
}

/// The root, a drive, a home folder, or a folder that software is installed in.
fn holds_many_projects(folder: &str) -> bool {
    let folder = folder.to_ascii_lowercase();
    let parts: Vec<&str> = folder.split('/').skip(1).collect();
    matches!(
        parts[..],
        [] | ["home" | "users" | "opt" | "usr" | "root" | "tmp"] | ["home" | "users", _]
    )
}

fn is_system_path(path: &str) -> bool {
    let path = format!("/{}", path.trim_start_matches('/')).to_ascii_lowercase();
    // A cross toolchain's headers lie in /usr/TRIPLE/include.
    let in_usr = path.strip_prefix("/usr/").and_then(|rest| rest.split_once('/'));
    in_usr.is_some_and(|(triple, rest)| triple.contains('-') && rest.starts_with("include/"))
        || SYSTEM_PREFIXES.iter().any(|prefix| path.starts_with(prefix))
        || SYSTEM_FOLDERS.iter().any(|folder| path.contains(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(build_folder: &str, file: &str) -> Source {
        let build_folder = Some(build_folder).filter(|folder| !folder.is_empty()).map(Into::into);
        Source { file: file.into(), line: 0, build_folder }
    }

    /// Which of `files` are someone else's, in a program of `units` that were built in `folder`.
    fn theirs<const N: usize>(
        (folder, units): (&str, &[&str]),
        provenance: &Provenance,
        files: [&str; N],
    ) -> [bool; N] {
        let units = units.iter().map(|unit| source(folder, unit)).collect();
        let ownership = Ownership::new(&Program { units, ..Program::default() }, provenance);
        files.map(|file| ownership.is_theirs(&source(folder, file)))
    }

    #[test]
    fn a_header_beside_the_tree_is_the_users_unless_an_import_leads_to_it() {
        let built = ("/ci/repo/app", &["main.c"][..]);
        let files = ["/ci/repo/common/include/list.h", "/ci/sdk/include/gfx/types.h", "own.h"];
        assert_eq!(theirs(built, &Provenance::default(), files), [false; 3]);
        let headers = ["/ci/sdk/include/gfx/api.h", "own.h", "/ci/repo/config.h"];
        let imported_headers = headers.map(|file| source(built.0, file)).into();
        let provenance = Provenance { imported_headers, ..Provenance::default() };
        assert_eq!(theirs(built, &provenance, files), [false, true, false]);
    }

    #[test]
    fn a_vendored_folder_counts_unless_the_whole_project_lies_in_it() {
        let files = ["src/a.h", "third_party/zip/zip.h", "build/_deps/fmt-src/core.h"];
        for folder in ["/ci/app", "/ci/external/app"] {
            let built = (folder, &["src/a.c", "third_party/zip/zip.c"][..]);
            assert_eq!(theirs(built, &Provenance::default(), files), [false, true, true]);
        }
    }

    #[test]
    fn a_well_known_library_is_bundled_unless_it_is_most_of_the_project() {
        let is_bundled = |units: &[&str], name| {
            let units = units.iter().map(|unit| source("/ci", unit)).collect();
            let program = Program { units, ..Program::default() };
            Ownership::new(&program, &Provenance::default())
                .is_bundled(name, &source("/ci", "src/fmt/core.h"))
        };
        let app = ["src/a.cc", "src/b.cc", "src/fmt/format.cc"];
        assert!(is_bundled(&app, "fmt::buffer") && !is_bundled(&app, "app::Formatter"));
        assert!(!is_bundled(&app[1..], "fmt::buffer"));
    }

    #[test]
    fn without_declarations_an_include_folder_is_judged_by_its_place_and_its_name() {
        let imported_libraries = ["python".to_owned()].into();
        let provenance = Provenance { imported_libraries, ..Provenance::default() };
        let files = [
            "D:/a/app/include/app.h",
            "D:/a/python.3.12/Include/object.h",
            "C:/Users/dev/sdk/include/sdk.h",
        ];
        assert_eq!(
            theirs(("", &["D:/a/app/src/main.cpp"]), &provenance, files),
            [false, true, true]
        );
    }
}
