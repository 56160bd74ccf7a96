//! Reads where a unit's code came from: the files of its modules, and the headers of its imports.

use foldhash::{HashMap, HashSet};
use gimli::constants as dw;

use super::lines::Files;
use super::naming::text;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, Root, View};
use crate::dwarf::raw::{Attr, Role};
use crate::input::Linkage;
use crate::model::{Language, Provenance};

#[derive(Default)]
pub struct ProvenanceReader {
    pub found: Provenance,
    /// The hashes of the symbols that are known not to be imports. Most units repeat them.
    not_imported: HashSet<u64>,
}

impl ProvenanceReader {
    pub fn read_unit(&mut self, view: View, root: &Root, linkage: &Linkage) -> Result<()> {
        match view.index.dialect.language {
            Language::Rust | Language::Go => self.read_modules(view, root),
            _ if linkage.imports.symbols.is_empty() => Ok(()),
            _ => self.read_imports(view, root, linkage),
        }
    }

    fn read_modules(&mut self, view: View, root: &Root) -> Result<()> {
        let name = text(root.text(Attr::Name).unwrap_or_default());
        let is_go = view.index.dialect.language == Language::Go;
        if !is_go {
            self.found.dependencies.extend(fetched_crate(&name, &text(root.build_folder())));
        }
        let mut functions: HashMap<(u32, u64), usize> = HashMap::default();
        for function in view.dies().filter(|die| die.abbrev.role == Role::Function) {
            if let Some(file) = function.constant(Attr::File) {
                *functions.entry((function.node().parent, file)).or_default() += 1;
            }
        }
        let mut files = Files::new(view, root);
        for ((scope, file), count) in functions {
            let module = if is_go { name.clone() } else { module_of(view.die(scope))? };
            if let Some(file) = files.whole_file(file).filter(|_| !module.is_empty()) {
                *self.found.modules.entry(module).or_default().entry(file).or_default() += count;
            }
        }
        Ok(())
    }

    /// Compilers declare the functions that a unit calls, though clang does so only with -O.
    fn read_imports(&mut self, view: View, root: &Root, linkage: &Linkage) -> Result<()> {
        let (nodes, mut files) = (&view.index.tables.nodes, Files::new(view, root));
        let mut position = 1;
        while let Some(node) = nodes.get(position as usize) {
            let here = std::mem::replace(&mut position, node.end);
            if node.role != Role::Function {
                continue;
            }
            let function = view.die(here);
            let attr =
                [Attr::LinkageName, Attr::Name].into_iter().find(|&attr| function.abbrev.has(attr));
            let Some(attr) = attr.filter(|_| function.abbrev.has(Attr::Declaration)) else {
                continue;
            };
            let hash = function.text_hash(attr)?;
            if self.not_imported.contains(&hash) {
                continue;
            }
            if function.text(attr)?.is_some_and(|name| linkage.imports.symbols.contains(name)) {
                let file = function.constant(Attr::File).and_then(|file| files.whole_file(file));
                self.found.imported_headers.extend(file);
            } else {
                self.not_imported.insert(hash);
            }
        }
        Ok(())
    }
}

/// The namespaces around a function, up to the first `impl` block or closure.
fn module_of(scope: Die) -> Result<String> {
    let scopes: Vec<Die> = std::iter::successors(Some(scope), Die::scope).collect();
    let mut path = Vec::new();
    for scope in scopes.iter().rev().take_while(|scope| scope.tag() == dw::DW_TAG_namespace) {
        match scope.name()? {
            [b'{', ..] => break,
            name => path.push(text(name)),
        }
    }
    Ok(path.join("::"))
}

/// The crate of a Rust unit that was built from a registry, a git checkout or the toolchain.
fn fetched_crate(unit_name: &str, build_folder: &str) -> Option<String> {
    let unit_name = unit_name.replace('\\', "/");
    let (path, unit) = unit_name.split_once("/@/")?;
    let (name, _) = unit.split_once('.')?;
    let place = format!("{build_folder}/{path}").replace('\\', "/");
    Provenance::is_fetched(&place).then(|| name.to_owned())
}
