//! The type declarations of every package, and which of them a name means.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::patch::text::{Node, Sources, Tree};

const MOST_DEPTH: usize = 16;

pub struct Packages<'a> {
    pub sources: &'a Sources,
    trees: &'a [Tree],
    specs: Vec<Node<'a>>,
    by_name: HashMap<&'a str, Vec<Node<'a>>>,
}

impl<'a> Packages<'a> {
    pub fn new(sources: &'a Sources, trees: &'a [Tree]) -> Self {
        let mut packages = Self { sources, trees, specs: Vec::new(), by_name: HashMap::default() };
        for spec in packages.nodes().filter(|node| node.is_any(&["type_spec", "type_alias"])) {
            packages.specs.push(spec);
            packages.by_name.entry(spec.field_text("name")).or_default().push(spec);
        }
        packages
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.trees.iter().flat_map(|tree| tree.root().descendants())
    }

    pub fn specs(&self) -> impl Iterator<Item = Node<'a>> {
        self.specs.iter().copied()
    }

    fn folder(&self, node: Node) -> Option<&Path> {
        self.sources[node.tree.file].path.parent()
    }

    /// The type literals that `ty` may stand for. Build tags can give a name several.
    pub fn underlying(&self, ty: Node<'a>) -> Vec<Node<'a>> {
        self.follow(ty, 0)
    }

    fn follow(&self, ty: Node<'a>, depth: usize) -> Vec<Node<'a>> {
        let next: Vec<Node> = match ty.kind() {
            _ if depth > MOST_DEPTH => Vec::new(),
            "generic_type" => ty.fields("type").collect(),
            "pointer_type" | "parenthesized_type" => ty.children().collect(),
            "type_identifier" | "qualified_type" => {
                self.meanings(ty).iter().filter_map(|spec| spec.field("type")).collect()
            }
            _ => return vec![ty],
        };
        next.into_iter().flat_map(|next| self.follow(next, depth + 1)).collect()
    }

    fn meanings(&self, name: Node<'a>) -> Vec<Node<'a>> {
        let all = self
            .by_name
            .get(name.field("name").unwrap_or(name).text())
            .map_or(&[][..], Vec::as_slice);
        let block = |spec: Node<'a>| spec.enclosing(&["block"]);
        let global = all.iter().copied().filter(|&spec| block(spec).is_none());
        if let Some(package) = name.field("package") {
            return global.filter(|&spec| self.is_imported(spec, package.text(), name)).collect();
        }
        let is_in_scope = |spec: &&Node<'a>| {
            block(**spec).is_some_and(|block| block.contains(name)) && spec.precedes(name)
        };
        if let Some(&local) = all.iter().rfind(is_in_scope) {
            return vec![local];
        }
        let is_own = |spec: Node| {
            self.folder(spec) == self.folder(name) && package_name(spec) == package_name(name)
        };
        global.filter(|&spec| is_own(spec) || self.is_imported(spec, ".", name)).collect()
    }

    /// Whether the file of `user` knows the package of `spec` as `qualifier`.
    fn is_imported(&self, spec: Node, qualifier: &str, user: Node) -> bool {
        let folder =
            self.folder(spec).and_then(|folder| folder.strip_prefix(&self.sources.root).ok());
        let declarations = user.tree.root().children().filter(|item| item.is("import_declaration"));
        declarations.flat_map(Node::descendants).filter(|node| node.is("import_spec")).any(
            |import| {
                let path = Path::new(import.field_text("path").trim_matches(['"', '`']));
                // The root's own import path is not known, and nor is that of a module below it.
                let fits = folder.and_then(Path::file_name).is_none_or(|last| path.ends_with(last))
                    || path.ends_with(package_name(spec));
                fits && import.field("name").map_or(package_name(spec), Node::text) == qualifier
            },
        )
    }

    /// The name of `spec`, and those of the types that lead to its values.
    pub fn holders(&self, spec: Node<'a>) -> HashSet<&'a str> {
        let mut names: HashSet<&str> = [spec.field_text("name")].into_iter().collect();
        while let Some(holder) = self.specs().find(|other| {
            !names.contains(other.field_text("name"))
                && other.field("type").is_some_and(|ty| holds(ty, &names))
        }) {
            names.insert(holder.field_text("name"));
        }
        names
    }
}

/// Whether a value of `ty` may hold one of the types that are named.
pub fn holds(ty: Node, names: &HashSet<&str>) -> bool {
    match ty.kind() {
        "type_identifier" => names.contains(ty.text()),
        "interface_type" | "function_type" => false,
        _ => ty.children().any(|part| holds(part, names)),
    }
}

fn package_name(node: Node<'_>) -> &str {
    node.tree
        .root()
        .child("package_clause")
        .and_then(|clause| clause.words().next())
        .unwrap_or_default()
}
