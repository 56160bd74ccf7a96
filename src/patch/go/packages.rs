//! The packages under the root, their import paths, and what each import of a file means.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::types::Origin;
use crate::input::GoTables;
use crate::patch::text::{FileId, Node, Sources, Tree};

pub type PackageId = usize;

pub struct Package<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    /// None outside a module and a GOPATH.
    pub import_path: Option<String>,
    pub files: Vec<&'a Tree>,
    /// The binary has code from its folder, or does not say which files it has.
    pub is_built: bool,
}

#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub path: &'a str,
    /// None for a package whose sources are not under the root.
    pub package: Option<PackageId>,
}

pub struct Packages<'a> {
    pub sources: &'a Sources,
    pub all: Vec<Package<'a>>,
    of_file: HashMap<FileId, PackageId>,
    by_import_path: HashMap<String, PackageId>,
    /// Each file's imports, with the names that the file knows them by.
    imports: HashMap<FileId, Vec<(&'a str, Import<'a>)>>,
    /// The first element of each module path in a `go.mod`, which no standard package shares.
    module_roots: HashSet<String>,
}

impl<'a> Packages<'a> {
    pub fn new(sources: &'a Sources, trees: &'a [Tree], tables: &GoTables) -> Self {
        let mut grouped: BTreeMap<(&Path, &str), Vec<&Tree>> = BTreeMap::new();
        for tree in trees {
            let clause = tree.root().child("package_clause");
            let name = clause.and_then(|clause| clause.words().next()).unwrap_or_default();
            let folder = sources[tree.file].path.parent().unwrap_or(&sources.root);
            grouped.entry((folder, name)).or_default().push(tree);
        }
        let recorded = tables.files.iter().filter_map(|file| sources.recorded_as(file));
        let mut built: HashSet<&Path> =
            recorded.filter_map(|file| sources[file].path.parent()).collect();
        let says_nothing = built.is_empty();
        // With -trimpath, the binary has import paths in the place of folders.
        built.extend(tables.files.iter().filter_map(|file| file.parent()));

        let (mut modules, mut all) = (Modules::default(), Vec::new());
        let (mut of_file, mut by_import_path, mut by_folder) = Default::default();
        for (id, ((folder, name), files)) in grouped.into_iter().enumerate() {
            let import_path = modules.import_path(folder);
            HashMap::extend(&mut of_file, files.iter().map(|tree| (tree.file, id)));
            let is_test = |tree: &&Tree| sources[tree.file].name.ends_with("_test.go");
            if name != "main" && !files.iter().all(is_test) {
                HashMap::extend(&mut by_import_path, import_path.clone().map(|path| (path, id)));
                HashMap::insert(&mut by_folder, folder, id);
            }
            let is_listed =
                import_path.as_ref().is_some_and(|path| built.contains(Path::new(path)));
            let is_built = says_nothing || is_listed || built.contains(folder);
            all.push(Package { name, folder, import_path, files, is_built });
        }
        let (imports, module_roots) = (HashMap::default(), modules.roots);
        let mut packages = Self { sources, all, of_file, by_import_path, imports, module_roots };
        packages.imports =
            trees.iter().map(|tree| (tree.file, packages.read_imports(tree, &by_folder))).collect();
        packages.mark_imports_as_built();
        packages
    }

    fn read_imports(
        &self,
        tree: &'a Tree,
        by_folder: &HashMap<&Path, PackageId>,
    ) -> Vec<(&'a str, Import<'a>)> {
        let import = |spec: Node<'a>| {
            let path = spec.field_text("path").trim_matches(['"', '`']);
            let package = if path.starts_with('.') {
                let folder = dunce::canonicalize(self.of(spec).folder.join(path));
                folder.ok().and_then(|folder| by_folder.get(&*folder).copied())
            } else {
                self.imported_as(path)
            };
            // A wrong guess only leaves a name unresolved, and such a name counts as foreign code.
            let guess = path.rsplit('/').next().unwrap_or(path);
            let own_name = package.map_or(guess, |id| self.all[id].name);
            (spec.field("name").map_or(own_name, Node::text), Import { path, package })
        };
        let declarations = tree.root().children().filter(|item| item.is("import_declaration"));
        declarations
            .flat_map(Node::descendants)
            .filter(|node| node.is("import_spec"))
            .map(import)
            .collect()
    }

    /// A package of nothing but types has no code, so the binary lists none of its files.
    fn mark_imports_as_built(&mut self) {
        for id in self.imported_from((0..self.all.len()).filter(|&id| self.all[id].is_built)) {
            self.all[id].is_built = true;
        }
    }

    /// The packages in `start`, and all that they import under the root.
    pub fn imported_from(&self, start: impl Iterator<Item = PackageId>) -> HashSet<PackageId> {
        let (mut found, mut waiting) = (HashSet::default(), Vec::from_iter(start));
        while let Some(id) = waiting.pop() {
            if found.insert(id) {
                let imports = self.all[id].files.iter().flat_map(|tree| self.imports_of(tree.file));
                waiting.extend(imports.filter_map(|(_, import)| import.package));
            }
        }
        found
    }

    pub fn imported_as(&self, path: &str) -> Option<PackageId> {
        self.by_import_path.get(path).copied()
    }

    pub fn id_of(&self, node: Node) -> PackageId {
        self.of_file[&node.tree.file]
    }

    pub fn of(&self, node: Node) -> &Package<'a> {
        &self.all[self.id_of(node)]
    }

    pub fn imports_of(&self, file: FileId) -> &[(&'a str, Import<'a>)] {
        &self.imports[&file]
    }

    /// For a package that is not under the root.
    pub fn origin(&self, path: &str) -> Origin {
        let first = path.split('/').next().unwrap_or(path);
        match path {
            "unsafe" | "C" => Origin::Unsafe,
            "sync/atomic" => Origin::Atomic,
            // Its counters are plain words in older releases, which their holder must align.
            "expvar" => Origin::Module,
            _ if first.contains('.') || self.module_roots.contains(first) => Origin::Module,
            _ => Origin::Standard,
        }
    }
}

/// The `go.mod` files, each read once.
#[derive(Default)]
struct Modules {
    path_by_folder: HashMap<PathBuf, Option<String>>,
    roots: HashSet<String>,
}

impl Modules {
    fn import_path(&mut self, folder: &Path) -> Option<String> {
        let below = |above: &Path| {
            let rest = folder.strip_prefix(above).unwrap_or(folder).iter();
            rest.map(|part| part.to_string_lossy().into_owned()).collect::<Vec<_>>()
        };
        for above in folder.ancestors() {
            if let Some(module) = self.module_in(above) {
                return Some([vec![module], below(above)].concat().join("/"));
            } else if above.ends_with("vendor") && above.join("modules.txt").exists() {
                return Some(below(above).join("/"));
            }
        }
        let gopath = folder.ancestors().skip(1).find(|above| above.ends_with("src"))?;
        Some(below(gopath).join("/"))
    }

    fn module_in(&mut self, folder: &Path) -> Option<String> {
        let read = || {
            let (text, mut module) = (std::fs::read_to_string(folder.join("go.mod")).ok()?, None);
            for line in text.lines() {
                let words = line.split("//").next().unwrap_or(line).split_whitespace();
                match words.map(|word| word.trim_matches(['"', '`'])).collect::<Vec<_>>()[..] {
                    ["module", path] => module = Some(path.to_owned()),
                    ["require", path, version] | [path, version] if version.starts_with('v') => {
                        self.roots.extend(path.split('/').next().map(str::to_owned));
                    }
                    _ => {}
                }
            }
            module
        };
        self.path_by_folder.entry(folder.to_owned()).or_insert_with(read).clone()
    }
}
