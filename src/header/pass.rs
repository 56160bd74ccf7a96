//! The state of one pass over a header: what is written, and which classes are still open.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::catalogue::{Catalogue, ItemId};
use super::spelling::{ANONYMOUS_NAMESPACE, split};
use crate::verify::Verified;

pub const INDENT: &str = "    ";

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("`{0}` is no C or C++ type")]
    OtherLanguage(String),
    #[error("`{0}` holds a type that the debug info does not define")]
    Incomplete(String),
    #[error(
        "the rules do not reproduce the layout of `{0}`, so no declaration is known to give it"
    )]
    Unexplained(String),
    #[error("`{0}` cannot be written in C or C++")]
    Unwritable(String),
    #[error("its types depend on each other too deeply, or in a circle")]
    Tangled,
}

/// How much of a type the compiler has seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Declared,
    Complete,
}

/// A type that is being written.
pub struct OpenType {
    pub item: ItemId,
    /// The class inside whose braces it stands.
    pub within: Option<ItemId>,
    /// For a class: the lines between its braces so far.
    pub lines: Vec<String>,
}

pub struct Pass<'a, 'program> {
    pub verified: &'program Verified,
    pub catalogue: &'a mut Catalogue<'program>,
    pub written: HashMap<ItemId, Level>,
    /// The outermost first.
    pub open: Vec<OpenType>,
    /// The item that has each name, as a tag or not.
    pub owners: HashMap<(String, bool), ItemId>,
    /// The templates and the enumerators that are written, with their scopes.
    pub taken: HashSet<String>,
    /// The signatures that each virtual function's name has.
    pub overloads: HashMap<String, Vec<(u64, usize)>>,
    /// The items that could not be written, so that whatever needs one is refused too.
    pub refused: HashMap<ItemId, Refusal>,
    /// A template's arguments repeat at every level, so each class and name is worked out once.
    pub parents: HashMap<ItemId, Option<ItemId>>,
    pub own_names: HashMap<ItemId, String>,
    /// How often a name was used while a class around it was open, which makes its place matter.
    pub uses_of_open_classes: usize,
    /// Typedefs for what is built into C++ or into one compiler.
    pub prelude: BTreeSet<&'static str>,
    /// Whole declarations, each with its namespace.
    pub declarations: Vec<(String, Vec<String>)>,
}

impl<'a, 'program> Pass<'a, 'program> {
    pub fn new(verified: &'program Verified, catalogue: &'a mut Catalogue<'program>) -> Self {
        Self {
            verified,
            catalogue,
            written: HashMap::default(),
            open: Vec::new(),
            owners: HashMap::default(),
            taken: HashSet::default(),
            overloads: HashMap::default(),
            refused: HashMap::default(),
            parents: HashMap::default(),
            own_names: HashMap::default(),
            uses_of_open_classes: 0,
            prelude: BTreeSet::new(),
            declarations: Vec::new(),
        }
    }

    pub fn is_open(&self, item: ItemId) -> bool {
        self.open.iter().any(|frame| frame.item == item)
    }

    /// Whether the text that is being written will stand inside the braces of `class`.
    pub fn is_inside(&self, class: ItemId) -> bool {
        let frame = |item| self.open.iter().rfind(|frame| frame.item == item);
        let mut around = std::iter::successors(self.open.last(), |inner| frame(inner.within?));
        around.any(|frame| frame.item == class)
    }

    /// Adds a declaration to an open class, or else to a namespace.
    pub fn write(&mut self, within: Option<ItemId>, namespace: &str, lines: Vec<String>) {
        match self.open.iter_mut().rfind(|frame| Some(frame.item) == within) {
            Some(frame) => frame.lines.extend(lines),
            None => self.declarations.push((namespace.to_owned(), lines)),
        }
    }

    pub fn finish(self) -> String {
        let mut text: String = self.prelude.iter().flat_map(|lines| [lines, "\n"]).collect();
        for run in self.declarations.chunk_by(|(one, _), (other, _)| one == other) {
            let (namespace, _) = &run[0];
            let scopes = if namespace.is_empty() { Vec::new() } else { split(namespace, "::") };
            let opening = |scope: &&str| match *scope {
                ANONYMOUS_NAMESPACE => "namespace {".to_owned(),
                name => format!("namespace {name} {{"),
            };
            let opening = scopes.iter().map(opening).join(" ");
            let closing = "}".repeat(scopes.len());
            let paragraphs = run.iter().map(|(_, lines)| {
                if lines.len() > 1 { format!("\n{}\n", lines.join("\n")) } else { lines.concat() }
            });
            let all = [opening].into_iter().chain(paragraphs).chain([closing]);
            all.filter(|part| !part.is_empty()).for_each(|part| text += &(part + "\n"));
        }
        format!("{}\n\n", text.replace("\n\n\n", "\n\n").trim())
    }
}

/// `head { lines }tail`, with the lines indented. A preprocessor line stays at the margin.
pub fn braced(head: &str, lines: Vec<String>, tail: &str) -> Vec<String> {
    let indented =
        |line: String| if line.starts_with('#') { line } else { format!("{INDENT}{line}") };
    let opening = format!("{} {{", head.trim_end());
    [opening]
        .into_iter()
        .chain(lines.into_iter().map(indented))
        .chain([format!("}}{tail}")])
        .collect()
}

/// Puts text before the first line and after the last, inside any `#pragma` lines around them.
pub fn wrapped(before: &str, mut lines: Vec<String>, after: &str) -> Vec<String> {
    let is_code = |line: &&mut String| !line.starts_with('#');
    if let Some(first) = lines.iter_mut().find(is_code) {
        first.insert_str(0, before);
    }
    if let Some(last) = lines.iter_mut().rfind(is_code) {
        last.push_str(after);
    }
    lines
}
