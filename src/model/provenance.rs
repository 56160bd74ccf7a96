//! What the inputs say about where their code came from. No layout depends on it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Language, Record, Source, names, paths};

/// Found in the path of a crate or a Go package that was fetched, or that came with the toolchain.
const FETCHED: [&str; 7] =
    ["/registry/src/", "/git/checkouts/", "/rustc/", "/rust/deps/", "/vendor/", "/pkg/mod/", "@v"];

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The Rust crates and the Go modules that are known to be dependencies.
    pub dependencies: BTreeSet<String>,
    /// For each Rust module and Go package, how many of its functions each file holds.
    pub modules: BTreeMap<String, BTreeMap<Source, usize>>,
    /// The headers that declare a function which a binary imports, each at line 0.
    pub imported_headers: BTreeSet<Source>,
    /// The classes whose functions a binary imports.
    pub imported_classes: BTreeSet<String>,
    /// The libraries that a binary loads, each as the letters that start its name: `python`.
    pub imported_libraries: BTreeSet<String>,
}

impl Provenance {
    pub fn add(&mut self, other: Self) {
        self.dependencies.extend(other.dependencies);
        self.imported_headers.extend(other.imported_headers);
        self.imported_classes.extend(other.imported_classes);
        self.imported_libraries.extend(other.imported_libraries);
        for (module, files) in other.modules {
            let known = self.modules.entry(module).or_default();
            for (file, functions) in files {
                *known.entry(file).or_default() += functions;
            }
        }
    }

    /// Whether a whole path is that of fetched code.
    pub fn is_fetched(path: &str) -> bool {
        FETCHED.iter().any(|marker| path.contains(marker))
    }

    /// The file with the most functions of a module. A macro can put some in other files.
    pub fn file_of(&self, module: &str) -> Option<&Source> {
        let files = self.modules.get(module)?.iter();
        files.max_by_key(|&(_, functions)| functions).map(|(file, _)| file)
    }

    /// The modules that make up a crate, each with its files.
    pub fn modules_of<'a>(
        &'a self,
        root: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a BTreeMap<Source, usize>)> {
        let from_root = self.modules.range(root.to_owned()..);
        from_root
            .take_while(move |(module, _)| module.starts_with(root))
            .filter(move |(module, _)| module.split("::").next() == Some(root))
    }
}

impl Source {
    /// The file's whole path, as far as it is recorded.
    pub fn path(&self) -> String {
        paths::join(self.build_folder.as_deref().unwrap_or_default(), &self.file)
    }
}

impl Record {
    /// The Rust module or the Go package that declares it.
    pub fn module(&self) -> Option<&str> {
        let has_modules = matches!(self.language(), Language::Rust | Language::Go);
        has_modules.then(|| names::module(&self.name))?
    }

    /// The crate or the Go package that declares it.
    pub fn package(&self) -> Option<&str> {
        self.module()?.split("::").next()
    }
}
