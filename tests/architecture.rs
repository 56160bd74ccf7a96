//! Data flows one way: a module uses only those that `src/lib.rs` declares above it.

use std::path::{Path, PathBuf};

/// Each module's layer. Modules with no empty line between them share one, and are strangers.
fn layers(lib: &str) -> Vec<(&str, usize)> {
    let paragraphs = lib.split("\n\n").enumerate();
    let lines = paragraphs.flat_map(|(layer, text)| text.lines().map(move |line| (line, layer)));
    lines
        .filter_map(|(line, layer)| Some((line.strip_prefix("mod ")?.strip_suffix(';')?, layer)))
        .collect()
}

/// The first name of each path that starts with `crate::`, outside comments.
fn imports(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let mut found = Vec::new();
    for path in code.split("crate::").skip(1) {
        let (mut depth, mut starts) = (0, vec![usize::from(path.starts_with('{'))]);
        for (at, symbol) in path.char_indices() {
            match symbol {
                '{' => depth += 1,
                '}' => depth -= 1,
                ',' if depth == 1 => starts.push(at + 1),
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        let is_in_name = |symbol: &char| symbol.is_alphanumeric() || *symbol == '_';
        let name = |at: usize| path[at..].trim_start().chars().take_while(is_in_name).collect();
        found.extend(starts.into_iter().map(name));
    }
    found
}

/// The modules that `source`, a file of `module`, uses and may not.
fn forbidden(layers: &[(&str, usize)], module: &str, source: &str) -> Vec<String> {
    let layer = |name: &str| Some(layers.iter().find(|(known, _)| *known == name)?.1);
    let mut used = imports(source);
    // Tests everywhere share `testing`, which stands last since it drives the whole pipeline.
    used.retain(|name| name != module && name != "testing" && layer(name) >= layer(module));
    used
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

#[test]
fn no_module_uses_one_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = std::fs::read_to_string(root.join("lib.rs")).unwrap().replace('\r', "");
    let (layers, mut faults) = (layers(&lib), Vec::new());
    assert!(layers.len() > 15, "{layers:?}");
    for (module, _) in &layers {
        let folder = root.join(module);
        let files =
            if folder.is_dir() { sources(&folder) } else { vec![folder.with_extension("rs")] };
        for file in files {
            let used = forbidden(&layers, module, &std::fs::read_to_string(&file).unwrap());
            faults.extend(used.iter().map(|name| format!("{} uses {name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_way_to_write_a_wrong_import_is_seen() {
    let layers = layers("mod model;\n\nmod dwarf;\nmod pdb;\n\nmod report;\n");
    for (source, wrong) in [
        ("use crate::model::Record;", &[][..]),
        ("// crate::report is below.", &[]),
        ("use crate::report::Format;", &["report"]),
        ("use crate::{\n    model::{Record, report},\n    pdb,\n};", &["pdb"]),
        ("fn f() { crate::report::print(crate::model::A, crate::dwarf::B) }", &["report"]),
    ] {
        assert_eq!(forbidden(&layers, "dwarf", source), wrong, "{source}");
    }
}

/// The cache would not notice a change to anything that loading looked at in another way.
#[test]
fn loading_looks_at_files_only_through_the_disk_module() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // These map a file that `disk` has opened, or serve downloads, which are never cached.
    let exempt = ["disk", "mapped", "download", "debuginfod", "http", "proxy", "tests"];
    let looks = [
        "fs::read",
        "File::open",
        "fs::metadata",
        ".metadata()",
        "read_dir",
        "canonicalize",
        ".exists()",
        "is_symlink",
        "env::var",
        "place.is_file",
        "path.is_file",
        "path.is_dir",
    ];
    let modules = ["input", "btf", "dwarf", "pdb", "link", "load"];
    let mut files: Vec<_> = modules.iter().flat_map(|name| sources(&root.join(name))).collect();
    files.retain(|file| !exempt.iter().any(|name| file.file_stem().unwrap() == *name));
    assert!(files.len() > 100);
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        assert_eq!(looks.iter().find(|look| code.contains(**look)), None, "{}", file.display());
    }
}
