//! Replacements in files. They may nest: text that is moved carries the edits inside it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{FileId, Sources, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A stretch of the same file, with the edits that lie strictly inside it.
    Copy(Span),
}

impl Piece {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: FileId,
    pub span: Span,
    pub pieces: Vec<Piece>,
}

impl Edit {
    pub fn insert(file: FileId, at: usize, text: impl Into<String>) -> Self {
        Self { file, span: at..at, pieces: vec![Piece::text(text)] }
    }

    fn is_inside(&self, span: &Span) -> bool {
        if self.span.is_empty() {
            span.start < self.span.start && self.span.start < span.end
        } else {
            span.start <= self.span.start && self.span.end <= span.end && self.span != *span
        }
    }
}

/// The new text of each file that changes.
pub fn edited_files<'a>(
    sources: &Sources,
    edits: impl IntoIterator<Item = &'a Edit>,
) -> BTreeMap<FileId, Vec<u8>> {
    let mut by_file: BTreeMap<FileId, Vec<&Edit>> = BTreeMap::new();
    for edit in edits {
        by_file.entry(edit.file).or_default().push(edit);
    }
    let edited = by_file.into_iter().map(|(file, edits)| (file, apply(&sources[file].text, edits)));
    edited.filter(|(file, text)| *text != sources[*file].text).collect()
}

fn apply(text: &[u8], mut edits: Vec<&Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.span.start, !edit.span.is_empty(), Reverse(edit.span.end)));
    let mut out = Vec::with_capacity(text.len());
    write(text, &edits, 0..text.len(), true, &mut out);
    out
}

fn write(text: &[u8], edits: &[&Edit], span: Span, is_whole_file: bool, out: &mut Vec<u8>) {
    let mut done = span.start;
    let first = edits.partition_point(|edit| edit.span.start < span.start);
    for edit in edits[first..].iter().take_while(|edit| edit.span.start <= span.end) {
        // One that starts in replaced text is made where that text is copied to.
        if edit.span.start < done || !(is_whole_file || edit.is_inside(&span)) {
            continue;
        }
        out.extend_from_slice(&text[done..edit.span.start]);
        for piece in &edit.pieces {
            match piece {
                Piece::Text(new) => out.extend_from_slice(new.as_bytes()),
                Piece::Copy(old) => write(text, edits, old.clone(), false, out),
            }
        }
        done = edit.span.end;
    }
    out.extend_from_slice(&text[done..span.end]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moved_text_carries_the_edits_inside_it() {
        let put = |span, from| Edit { file: FileId(0), span, pieces: vec![Piece::Copy(from)] };
        let edits = [put(1..6, 8..9), put(8..9, 1..6), put(2..3, 4..5), put(4..5, 2..3)];
        assert_eq!(apply(b"{{a,b}, c}", edits.iter().collect()), b"{c, {b,a}}");
    }
}
