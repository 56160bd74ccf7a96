//! Finds a Rust or Go declaration, of which the debug info gives the name and no position.

use foldhash::HashMap;
use rayon::prelude::*;

use super::study::{Cause, Obstacle, Wanted};
use super::text::{FileId, FileKind, Grammar, Node, Sources, Tree, trivia};

/// Both languages require UTF-8, so a file that is not is no part of the program.
pub fn parse_all(sources: &Sources, kind: FileKind, grammar: Grammar) -> Vec<Tree> {
    let files: Vec<FileId> = sources.ids().filter(|&file| sources[file].kind == kind).collect();
    let parse = |file: FileId| {
        Tree::parse(file, grammar, String::from_utf8(sources[file].text.clone()).ok()?)
    };
    files.into_par_iter().filter_map(parse).collect()
}

/// Declarations, by the names that they declare.
pub struct ByName<'a>(HashMap<&'a str, Vec<Node<'a>>>);

impl<'a> ByName<'a> {
    pub fn new(declarations: impl Iterator<Item = Node<'a>>) -> Self {
        let mut by_name: HashMap<&str, Vec<Node>> = HashMap::default();
        declarations
            .for_each(|node| by_name.entry(node.field_text("name")).or_default().push(node));
        Self(by_name)
    }

    pub fn get(&self, name: &str) -> &[Node<'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Of the declarations that have the wanted name and fields, the one whose place fits its scopes.
    pub fn likeliest<T>(
        &self,
        sources: &Sources,
        wanted: &Wanted,
        read: impl Fn(Node<'a>) -> Result<T, Obstacle>,
    ) -> Result<(Node<'a>, T), Obstacle> {
        let fit = |declaration: Node<'a>| {
            let package =
                declaration.tree.root().child("package_clause").into_iter().flat_map(Node::words);
            let around = declaration.ancestors().map(|outer| outer.field_text("name"));
            let path = sources[declaration.tree.file].name.replace('-', "_");
            let mut names: Vec<&str> = trivia::words(&path).collect();
            for name in package.chain(around) {
                names.push(name);
            }
            wanted.scopes.iter().filter(|scope| names.contains(&scope.as_str())).count()
        };
        let named = self.get(&wanted.name);
        let best = named.iter().map(|&node| fit(node)).max();
        let (mut found, mut obstacle) = (None, Cause::NotFound.nowhere());
        for node in named.iter().copied().filter(|&node| Some(fit(node)) == best) {
            match read(node) {
                Ok(_) if found.is_some() => return Err(Cause::Duplicate.at(node.place())),
                Ok(study) => found = Some((node, study)),
                Err(other) => obstacle = other,
            }
        }
        found.ok_or(obstacle)
    }
}
