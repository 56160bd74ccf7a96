//! Lists whose items stand for members, and must follow them: initialisers and bindings.

use super::{Body, Edit, FileId, Piece, Span, trivia};

/// With more members to fill in than this, designators read better.
const MOST_FILLERS: usize = 2;

#[derive(Clone, Debug)]
pub struct Item {
    pub span: Span,
    pub member: usize,
}

/// What to write for a member that a list leaves out, once a later one is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filler {
    Value(String),
    /// The list takes designators instead.
    Designators,
}

#[derive(Clone, Debug)]
pub enum Style {
    /// An item's position says which member it is for. There is a filler for each member.
    Positional { fillers: Vec<Filler>, can_designate: bool },
    /// Each item names its member, but they must come in the members' order.
    Sorted,
    /// Each item gets a C designator, and stays where it is.
    Designated,
    /// Each item gets a Go key, and stays where it is.
    Keyed,
}

#[derive(Clone, Debug)]
pub struct List {
    pub file: FileId,
    /// Between the brackets.
    pub inside: Span,
    pub items: Vec<Item>,
    pub style: Style,
}

impl List {
    /// `order` holds every member of `body`.
    pub fn edits(&self, body: &Body, text: &[u8], order: &[usize]) -> Vec<Edit> {
        let mut rank = vec![0; order.len()];
        for (position, &member) in order.iter().enumerate() {
            rank[member] = position;
        }
        let mut sorted: Vec<usize> = (0..self.items.len()).collect();
        sorted.sort_by_key(|&item| rank[self.items[item].member]);
        let name = |item: &Item| &body.members[item.member].name;
        let designate =
            |item: &Item| Edit::insert(self.file, item.span.start, format!(".{} = ", name(item)));
        match &self.style {
            Style::Sorted => self.permute(text, &sorted, |_| String::new()),
            Style::Designated => self.items.iter().map(designate).collect(),
            _ if self.items.iter().all(|item| rank[item.member] == item.member) => Vec::new(),
            Style::Keyed => self.with_keys(text, name),
            Style::Positional { fillers, can_designate } => {
                let rank_of = |slot: usize| rank[self.items[sorted[slot]].member];
                let skipped = |slot: usize| {
                    let from = slot.checked_sub(1).map_or(0, |previous| rank_of(previous) + 1);
                    order[from..rank_of(slot)].iter().map(|&member| &fillers[member])
                };
                let needed: Vec<&Filler> = (0..sorted.len()).flat_map(skipped).collect();
                if *can_designate
                    && (needed.len() > MOST_FILLERS || needed.contains(&&Filler::Designators))
                {
                    return self.items.iter().map(designate).collect();
                }
                let spell = |filler: &Filler| match filler {
                    Filler::Value(value) => format!("{value}, "),
                    Filler::Designators => "{0}, ".to_owned(),
                };
                self.permute(text, &sorted, |slot| skipped(slot).map(spell).collect())
            }
        }
    }

    /// Values that each start a line are aligned, as gofmt has them.
    fn with_keys<'a>(&self, text: &[u8], name: impl Fn(&Item) -> &'a String) -> Vec<Edit> {
        let is_alone = |item: &Item| {
            trivia::starts_line(text, item.span.start)
                && trivia::newlines(text, item.span.clone()) == 0
        };
        let are_neighbours = |above: &Item, below: &Item| {
            is_alone(above)
                && is_alone(below)
                && trivia::newlines(text, above.span.end..below.span.start) == 1
        };
        let mut edits = Vec::new();
        for column in self.items.chunk_by(are_neighbours) {
            let width = column.iter().map(|item| name(item).chars().count() + 1).max().unwrap_or(0);
            let key = |item: &Item| format!("{:width$} ", format!("{}:", name(item)));
            edits.extend(
                column.iter().map(|item| Edit::insert(self.file, item.span.start, key(item))),
            );
        }
        edits
    }

    /// Slot `n` gets `prefix(n)` and item `sorted[n]`. The commas and the line breaks stay.
    fn permute(
        &self,
        text: &[u8],
        sorted: &[usize],
        prefix: impl Fn(usize) -> String,
    ) -> Vec<Edit> {
        let remarks = self.remarks(text);
        let slot = |item: usize| self.with_comments(text, item);
        let mut edits = Vec::new();
        for (to, &from) in sorted.iter().enumerate() {
            let pieces = vec![Piece::Text(prefix(to)), Piece::Copy(slot(from))];
            if from != to || !prefix(to).is_empty() {
                edits.push(Edit { file: self.file, span: slot(to), pieces });
            }
            if let Some(remarks) = &remarks
                && from != to
            {
                // The comment keeps its column where the item gains or loses its comma.
                let has_comma =
                    |item: usize| self.after_comma(text, item) > self.items[item].span.end;
                let (remark, is_aligned) =
                    (&remarks[from], text[remarks[from].clone()].starts_with(b"  "));
                let pieces = match (has_comma(from), has_comma(to)) {
                    (true, false) if !remark.is_empty() => {
                        vec![Piece::text(" "), Piece::Copy(remark.clone())]
                    }
                    (false, true) if is_aligned => vec![Piece::Copy(remark.start + 1..remark.end)],
                    _ => vec![Piece::Copy(remark.clone())],
                };
                edits.push(Edit { file: self.file, span: remarks[to].clone(), pieces });
            }
        }
        edits
    }

    /// Just past the comma that follows an item, or the item's end if none does on its line.
    fn after_comma(&self, text: &[u8], item: usize) -> usize {
        let end = self.items[item].span.end;
        let next = trivia::comments(text, end..self.inside.end.max(end)).1;
        let has_comma = text.get(next) == Some(&b',') && trivia::newlines(text, end..next) == 0;
        if has_comma { next + 1 } else { end }
    }

    /// An item with the comments above or before it, and those between it and its comma.
    fn with_comments(&self, text: &[u8], item: usize) -> Span {
        let Span { mut start, mut end } = self.items[item].span.clone();
        let floor =
            item.checked_sub(1).map_or(self.inside.start, |before| self.after_comma(text, before));
        let (comments, stop) = trivia::comments(text, floor.min(start)..start);
        let is_own = |comment: &&Span| {
            trivia::newlines(text, floor..comment.start) > 0
                || trivia::newlines(text, floor..stop) == 0
        };
        if stop == start {
            start = comments.iter().find(is_own).map_or(start, |comment| comment.start);
        }
        let (comments, stop) = trivia::comments(text, end..self.inside.end.max(end));
        if trivia::newlines(text, end..stop) == 0 {
            end = comments.last().map_or(end, |comment| comment.end);
        }
        start..end
    }

    /// Where each item has a line to itself: the comment that ends the line, or the place for one.
    fn remarks(&self, text: &[u8]) -> Option<Vec<Span>> {
        let remark = |item: usize| {
            let from = self.after_comma(text, item).max(self.with_comments(text, item).end);
            let end = trivia::line_end(text, from);
            let (comments, stop) = trivia::comments(text, from..end);
            let span = from..comments.last().map_or(from, |comment| comment.end);
            (stop >= end && span.end <= self.inside.end).then_some(span)
        };
        (0..self.items.len()).map(remark).collect()
    }
}
