//! Tells the user's types from the system's. This is a heuristic, and no layout depends on it.

use foldhash::HashMap;

use crate::model::{Language, Naming, Record, Source, paths};
use crate::schema::Origin;

const SYSTEM_PREFIXES: [&str; 9] = [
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
const SYSTEM_FOLDERS: [&str; 26] = [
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

/// Whether each file, in its build folder, is the system's. Most files declare many types.
pub type SystemFiles<'a> = HashMap<(&'a str, Option<&'a str>), bool>;

/// `library_crates` is sorted.
pub fn origin<'a>(
    record: &'a Record,
    library_crates: &[String],
    known: &mut SystemFiles<'a>,
) -> Origin {
    let name = record.name.as_str();
    let is_system = match record.language() {
        // Nobody declares a closure or a future, but each belongs to the crate of its function.
        _ if record.naming == Naming::Generated && record.closure.is_none() => {
            return Origin::Generated;
        }
        Language::Rust => name.split_once("::").is_none_or(|(root, _)| {
            root.contains('<')
                || RUST_LIBRARY.contains(&root)
                || library_crates.binary_search_by(|library| library.as_str().cmp(root)).is_ok()
        }),
        Language::Go => {
            let package = name.split_once('/').map(|(root, _)| root);
            let root = package.or_else(|| name.split('.').next()).unwrap_or(name);
            name.starts_with("struct {") || GO_LIBRARY.contains(&root)
        }
        _ => {
            SYSTEM_SCOPES.iter().chain(&BUILT_IN).any(|prefix| name.starts_with(prefix))
                || record.source.as_ref().is_some_and(|source| {
                    let place = (&*source.file, source.build_folder.as_deref());
                    *known.entry(place).or_insert_with(|| is_system_source(source))
                })
        }
    };
    if is_system { Origin::System } else { Origin::User }
}

pub fn is_system_source(source: &Source) -> bool {
    is_system_file(&source.file, source.build_folder.as_deref())
}

fn is_system_file(file: &str, build_folder: Option<&str>) -> bool {
    let folder = if paths::is_absolute(file) { "" } else { build_folder.unwrap_or_default() };
    let path = format!("{folder}/{}", file.trim_start_matches('/')).to_ascii_lowercase();
    // A cross toolchain's headers lie in /usr/TRIPLE/include.
    let in_usr = path.strip_prefix("/usr/").and_then(|rest| rest.split_once('/'));
    in_usr.is_some_and(|(triple, rest)| triple.contains('-') && rest.starts_with("include/"))
        || file.starts_with('<')
        || SYSTEM_PREFIXES.iter().any(|prefix| path.starts_with(prefix))
        || SYSTEM_FOLDERS.iter().any(|folder| path.contains(folder))
}
