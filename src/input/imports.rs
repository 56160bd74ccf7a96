//! What a linked binary takes from other binaries, and which Go modules it was built with.

use foldhash::HashSet;
use object::{Object, ObjectSection};

use super::file_kind::source_name;
use crate::model::Provenance;

#[derive(Default)]
pub struct Imports {
    /// C++ names are mangled.
    pub symbols: HashSet<Vec<u8>>,
    pub provenance: Provenance,
}

impl Imports {
    pub(super) fn read(binary: &object::File) -> Self {
        let imports = binary.imports().into_iter().flatten().map_while(Result::ok);
        let names = imports.filter_map(|import| import.name().into_name());
        let symbols: HashSet<Vec<u8>> =
            names.map(|name| source_name(binary, name).to_vec()).collect();
        let libraries = binary.import_libraries().into_iter().flatten().map_while(Result::ok);
        let build_info = binary.section_by_name(".go.buildinfo");
        let build_info = build_info.and_then(|section| section.data().ok()).unwrap_or_default();
        let provenance = Provenance {
            imported_classes: symbols
                .iter()
                .filter_map(|symbol| class_of(str::from_utf8(symbol).ok()?))
                .collect(),
            imported_libraries: libraries
                .map(|library| library_word(&String::from_utf8_lossy(library.name())))
                .collect(),
            dependencies: go_dependencies(&String::from_utf8_lossy(build_info)).collect(),
            ..Provenance::default()
        };
        Self { symbols, provenance }
    }
}

/// The scopes of a mangled member function, if none of them is a template.
fn class_of(symbol: &str) -> Option<String> {
    let mut scopes = Vec::new();
    if let Some(microsoft) = symbol.strip_prefix('?') {
        // A constructor or an operator has a code in place of its name.
        let rest = match microsoft.strip_prefix('?') {
            Some(special) => special.get(1..)?,
            None => microsoft.split_once('@')?.1,
        };
        scopes.extend(rest.split_once("@@")?.0.rsplit('@'));
    } else {
        let mut rest = symbol.strip_prefix("_ZN")?.trim_start_matches(['K', 'V', 'R', 'O']);
        while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit()).filter(|&at| at > 0) {
            let scope;
            (scope, rest) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
            scopes.push(scope);
        }
        if rest.starts_with(['E', 'I', 'B']) {
            scopes.pop();
        }
    }
    (!scopes.is_empty()).then(|| scopes.join("::"))
}

/// `python` for `libpython3.12.so.1.0`, and for `Python312.dll`.
fn library_word(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    name.trim_start_matches("lib").chars().take_while(char::is_ascii_alphabetic).collect()
}

/// Go lists each module with its version. A module of the workspace has none, and a module that a
/// folder replaces is followed by that folder.
fn go_dependencies(build_info: &str) -> impl Iterator<Item = String> {
    build_info.split("\ndep\t").skip(1).filter_map(|entry| {
        let (line, rest) = entry.split_once('\n').unwrap_or((entry, ""));
        let is_local = line.contains("(devel)")
            || rest.strip_prefix("=>\t").is_some_and(|place| place.starts_with(['.', '/']));
        line.split('\t').next().filter(|_| !is_local).map(str::to_owned)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_function_names_its_class_in_either_mangling() {
        for symbol in [
            "_ZNK3gfx6Canvas5widthEv",
            "_ZN3gfx6CanvasC1Ei",
            "?width@Canvas@gfx@@QEBAHXZ",
            "??0Canvas@gfx@@QEAA@H@Z",
        ] {
            assert_eq!(class_of(symbol).as_deref(), Some("gfx::Canvas"), "{symbol}");
        }
        assert_eq!(["malloc", "_Z4freePv", "_ZN99xE", "?"].map(class_of), [None, None, None, None]);
    }

    #[test]
    fn a_go_module_in_a_folder_of_the_project_is_no_dependency() {
        let info = "path\tapp\nmod\tapp\t(devel)\t\ndep\texample.com/far\tv1.2.0\th1:x\n\
                    dep\texample.com/near\tv0.0.0\n=>\t../near\t(devel)\t\n\n\
                    dep\texample.com/last\tv2.0.0\th1:y\nbuild\t-compiler=gc\n";
        let found: Vec<String> = go_dependencies(info).collect();
        assert_eq!(found, ["example.com/far", "example.com/last"]);
    }
}
