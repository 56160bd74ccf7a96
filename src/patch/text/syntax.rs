//! tree-sitter's parse of a file, as a flat tree.

use super::{FileId, Place, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    C,
    Cpp,
    Rust,
    Go,
}

struct Entry {
    kind: &'static str,
    field: Option<&'static str>,
    start: u32,
    end: u32,
    parent: u32,
    /// The entry that follows all of this one's descendants.
    after: u32,
    is_named: bool,
    has_error: bool,
}

pub struct Tree {
    pub file: FileId,
    pub grammar: Grammar,
    text: String,
    /// In preorder, without comments.
    entries: Vec<Entry>,
}

impl Tree {
    /// C and C++ may be in any encoding. A byte that is not ASCII is read as `_`, which keeps the offsets.
    pub fn parse_bytes(file: FileId, grammar: Grammar, text: &[u8]) -> Option<Self> {
        let ascii = text.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '_' });
        Self::parse(file, grammar, ascii.collect())
    }

    pub fn parse(file: FileId, grammar: Grammar, text: String) -> Option<Self> {
        let language = match grammar {
            Grammar::C => tree_sitter_c::LANGUAGE,
            Grammar::Cpp => tree_sitter_cpp::LANGUAGE,
            Grammar::Rust => tree_sitter_rust::LANGUAGE,
            Grammar::Go => tree_sitter_go::LANGUAGE,
        };
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language.into()).ok()?;
        let entries = flatten(&parser.parse(&text, None)?);
        Some(Self { file, grammar, text, entries })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    /// The innermost node that holds the byte at `offset`.
    pub fn node_at(&self, offset: usize) -> Node<'_> {
        let mut node = self.root();
        while let Some(part) = node.parts().find(|part| part.span().contains(&offset)) {
            node = part;
        }
        node
    }
}

fn flatten(tree: &tree_sitter::Tree) -> Vec<Entry> {
    let (mut cursor, mut entries, mut open) = (tree.walk(), Vec::new(), Vec::<usize>::new());
    loop {
        let node = cursor.node();
        if !node.kind().ends_with("comment") {
            entries.push(Entry {
                kind: node.kind(),
                field: cursor.field_name(),
                start: node.start_byte() as u32,
                end: node.end_byte() as u32,
                parent: open.last().map_or(0, |&parent| parent as u32),
                after: entries.len() as u32 + 1,
                is_named: node.is_named(),
                has_error: node.has_error(),
            });
            if cursor.goto_first_child() {
                open.push(entries.len() - 1);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else { return entries };
            entries[parent].after = entries.len() as u32;
            cursor.goto_parent();
        }
    }
}

/// Tells nodes apart for as long as their trees live.
pub type NodeKey = (usize, u32);

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub tree: &'a Tree,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn key(self) -> NodeKey {
        (std::ptr::from_ref(self.tree).addr(), self.index)
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_any(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// What the parent calls it.
    pub fn role(self) -> &'static str {
        self.entry().field.unwrap_or_default()
    }

    pub fn has_error(self) -> bool {
        self.entry().has_error
    }

    pub fn text(self) -> &'a str {
        let Entry { start, end, .. } = *self.entry();
        self.tree.text.get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.entry().parent))
    }

    /// Innermost first, without itself.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn enclosing(self, kinds: &[&str]) -> Option<Self> {
        self.ancestors().find(|node| node.is_any(kinds))
    }

    /// With punctuation and keywords.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let inside = move |index: u32| (index < self.entry().after).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |part| inside(part.entry().after))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| part.entry().is_named)
    }

    pub fn child(self, kind: &str) -> Option<Self> {
        self.parts().find(|part| part.is(kind))
    }

    pub fn fields(self, role: &'static str) -> impl Iterator<Item = Self> {
        self.parts().filter(move |part| part.role() == role)
    }

    pub fn field(self, role: &'static str) -> Option<Self> {
        self.fields(role).next()
    }

    /// The text of a field, or nothing if there is none.
    pub fn field_text(self, role: &'static str) -> &'a str {
        self.field(role).map_or("", Self::text)
    }

    pub fn next_part(self) -> Option<Self> {
        let next = self.entry().after;
        (next < self.parent()?.entry().after).then(|| self.at(next))
    }

    /// Itself and all below it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().after).map(move |index| self.at(index))
    }

    /// Its leaves, in the order of the text.
    pub fn tokens(self) -> impl Iterator<Item = Self> {
        self.descendants().filter(|node| node.entry().after == node.index + 1)
    }

    /// The identifiers in it, of every kind.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        self.tokens().filter(|token| token.kind().ends_with("identifier")).map(Self::text)
    }

    pub fn span(self) -> Span {
        self.entry().start as usize..self.entry().end as usize
    }

    pub fn place(self) -> Place {
        Place { file: self.tree.file, offset: self.span().start }
    }
}
