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

    pub fn replace(file: FileId, span: Span, text: impl Into<String>) -> Self {
        Self { file, span, pieces: vec![Piece::text(text)] }
    }

    /// Puts text on both sides of `span`.
    pub fn wrap(file: FileId, span: Span, before: &str, after: &str) -> Self {
        let pieces = vec![Piece::text(before), Piece::Copy(span.clone()), Piece::text(after)];
        Self { file, span, pieces }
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

/// Where a byte of an edited file comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// This offset in the file as it was.
    Source(usize),
    Edit(&'a Edit),
}

/// The origin of the byte at `offset` in the text that `edits`, which are all to one file, make.
pub fn origin<'a>(text: &[u8], edits: Vec<&'a Edit>, offset: usize) -> Option<Origin<'a>> {
    let (mut written, mut found) = (0, None);
    write(text, &sorted(edits), 0..text.len(), true, &mut |bytes, origin| {
        if (written..written + bytes.len()).contains(&offset) {
            found = Some(match origin {
                Origin::Source(start) => Origin::Source(start + offset - written),
                Origin::Edit(_) => origin,
            });
        }
        written += bytes.len();
    });
    found
}

fn apply(text: &[u8], edits: Vec<&Edit>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    write(text, &sorted(edits), 0..text.len(), true, &mut |bytes, _| out.extend_from_slice(bytes));
    out
}

fn sorted(mut edits: Vec<&Edit>) -> Vec<&Edit> {
    edits.sort_by_key(|edit| (edit.span.start, !edit.span.is_empty(), Reverse(edit.span.end)));
    edits
}

fn write<'a>(
    text: &[u8],
    edits: &[&'a Edit],
    span: Span,
    is_whole_file: bool,
    emit: &mut dyn FnMut(&[u8], Origin<'a>),
) {
    let mut done = span.start;
    let first = edits.partition_point(|edit| edit.span.start < span.start);
    for edit in edits[first..].iter().take_while(|edit| edit.span.start <= span.end) {
        // One that starts in replaced text is made where that text is copied to.
        if edit.span.start < done || !(is_whole_file || edit.is_inside(&span)) {
            continue;
        }
        emit(&text[done..edit.span.start], Origin::Source(done));
        for piece in &edit.pieces {
            match piece {
                Piece::Text(new) => emit(new.as_bytes(), Origin::Edit(edit)),
                Piece::Copy(old) => write(text, edits, old.clone(), false, emit),
            }
        }
        done = edit.span.end;
    }
    emit(&text[done..span.end], Origin::Source(done));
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

    #[test]
    fn a_byte_of_the_edited_text_is_traced_to_its_origin() {
        let wrap = Edit::wrap(FileId(0), 2..3, "g(", ")");
        let origins = [2, 4, 6, 7].map(|offset| origin(b"f(x)", vec![&wrap], offset));
        let expected = [Origin::Edit(&wrap), Origin::Source(2), Origin::Source(3)].map(Some);
        assert_eq!((&origins[..3], origins[3]), (&expected[..], None));
    }
}
