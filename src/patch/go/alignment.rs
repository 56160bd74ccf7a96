//! Lines up the columns of struct fields again after a move, as gofmt has them.

use super::declaration::declarations;
use crate::patch::text::{FileId, Grammar, Node, Span, Tree, trivia};

/// `new` with its fields aligned, provided that `old` had them aligned in the same way.
pub fn realigned(file: FileId, old: &[u8], new: Vec<u8>) -> Vec<u8> {
    let was_aligned = aligned(file, old).is_some_and(|aligned| aligned == old);
    if was_aligned { aligned(file, &new).unwrap_or(new) } else { new }
}

fn aligned(file: FileId, text: &[u8]) -> Option<Vec<u8>> {
    let tree = Tree::parse(file, Grammar::Go, String::from_utf8(text.to_vec()).ok()?)?;
    let mut gaps: Vec<(Span, usize)> = Vec::new();
    for ty in tree.root().descendants().filter(|node| node.is("struct_type")) {
        let fields = declarations(ty).filter(|field| trivia::starts_line(text, field.span().start));
        let rows: Vec<Vec<Span>> = fields.map(|field| cells(field, text)).collect();
        let are_neighbours = |above: &Vec<Span>, below: &Vec<Span>| {
            trivia::newlines(text, above[0].start..below[0].start) == 1
        };
        for block in rows.chunk_by(are_neighbours) {
            gaps.extend(gaps_in(block, text));
        }
    }
    gaps.sort_by_key(|(gap, _)| gap.start);
    let (mut out, mut done) = (Vec::with_capacity(text.len()), 0);
    for (gap, spaces) in gaps.into_iter().filter(|(gap, _)| trivia::is_blank(&text[gap.clone()])) {
        out.extend_from_slice(text.get(done..gap.start)?);
        out.resize(out.len() + spaces, b' ');
        done = gap.end;
    }
    out.extend_from_slice(&text[done..]);
    Some(out)
}

/// A field's names, type, tag and comment, as far as it has them on its first line.
fn cells(field: Node, text: &[u8]) -> Vec<Span> {
    let Span { start, end } = field.span();
    let own_end = field.field("type").map_or(end, |ty| ty.span().end);
    let mut cells = match (field.fields("name").last(), field.field("type")) {
        (Some(name), Some(ty)) => vec![start..name.span().end, ty.span()],
        _ => Vec::from([Span { start, end: own_end }]),
    };
    if trivia::newlines(text, start..end) == 0 {
        cells.extend(field.field("tag").map(Node::span));
        if let Some(comment) =
            trivia::comments(text, end..trivia::line_end(text, end)).0.into_iter().next()
        {
            // An embedded field's comment stands with the others' comments, and not with their types.
            cells.extend((cells.len() == 1).then_some(comment.start..comment.start));
            cells.push(comment);
        }
    }
    cells
}

/// Each gap between two cells, and the spaces that it must have. A column ends at a row without it.
fn gaps_in(block: &[Vec<Span>], text: &[u8]) -> Vec<(Span, usize)> {
    let width = |cell: &Span| String::from_utf8_lossy(&text[cell.clone()]).chars().count();
    let mut gaps = Vec::new();
    for column in 0..3 {
        for rows in block.split(|row| row.len() <= column + 1) {
            let widest = rows.iter().map(|row| width(&row[column])).max().unwrap_or(0);
            let gap = |row: &Vec<Span>| {
                (
                    row[column].end..row[column + 1].start,
                    widest - width(&row[column]) + usize::from(widest > 0),
                )
            };
            gaps.extend(rows.iter().map(gap));
        }
    }
    gaps
}
