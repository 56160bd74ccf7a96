//! Turns a member order into the fewest moves of text inside the declaration.
//!
//! Gap `2n` lies just before statement `n`, and gap `2n + 1` just after it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Access, Body, Edit, Piece, Span, Statement, trivia};

/// Members of one statement that are still neighbours in the new order.
#[derive(Clone)]
struct Run {
    statement: usize,
    members: Range<usize>,
}

/// `order` leaves out the members that this build of the program does not have.
/// Returns the edits, and the order of all members that they give.
pub fn move_members(body: &Body, text: &[u8], order: &[usize]) -> Option<(Vec<Edit>, Vec<usize>)> {
    let mover = Mover { body, text };
    let runs = mover.runs(order)?;
    let stays = mover.staying(&runs)?;
    let arrivals = mover.arrivals(&runs, &stays)?;
    let mut is_removed = vec![false; body.statements.len()];
    for run in arrivals.values().flatten() {
        is_removed[run.statement] = true;
    }
    let mut edits = mover.removals(&is_removed, &arrivals);
    edits.extend(mover.emptied_labels(&is_removed, &arrivals, &edits));
    let removals = edits.clone();
    for (&gap, runs) in &arrivals {
        edits.extend(mover.insertion(gap, runs, &is_removed, &removals));
    }
    Some((edits, runs.into_iter().flat_map(|run| run.members).collect()))
}

struct Mover<'a> {
    body: &'a Body,
    text: &'a [u8],
}

impl Mover<'_> {
    fn statement(&self, run: &Run) -> &Statement {
        &self.body.statements[run.statement]
    }

    fn is_whole(&self, run: &Run) -> bool {
        run.members == self.statement(run).members
    }

    fn runs(&self, order: &[usize]) -> Option<Vec<Run>> {
        let mut runs: Vec<Run> = Vec::new();
        for &member in order {
            let statement = self.body.statement_of(member);
            let Statement { members, can_split, .. } = &self.body.statements[statement];
            match runs.last_mut() {
                Some(run) if run.statement == statement && !can_split => {}
                Some(run) if run.statement == statement && run.members.end == member => {
                    run.members.end += 1;
                }
                _ if *can_split => runs.push(Run { statement, members: member..member + 1 }),
                _ => runs.push(Run { statement, members: members.clone() }),
            }
        }
        for (statement, Statement { members, .. }) in self.body.statements.iter().enumerate() {
            if runs.iter().all(|run| run.statement != statement) {
                let run = Run { statement, members: members.clone() };
                runs.insert(self.place_of_absent(&runs, statement)?, run);
            }
        }
        let count: usize = runs.iter().map(|run| run.members.len()).sum();
        (count == self.body.members.len()).then_some(runs)
    }

    /// Among the members that stay, and with as few others as possible on its other side.
    fn place_of_absent(&self, runs: &[Run], statement: usize) -> Option<usize> {
        let stays = self.staying(runs)?;
        let crossing = |place: usize| {
            let crosses = |&index: &usize| (index < place) != (runs[index].statement < statement);
            let cost = |index: usize| if stays[index] { runs.len() } else { 1 };
            (0..runs.len()).filter(crosses).map(cost).sum::<usize>()
        };
        (0..=runs.len()).min_by_key(|&place| crossing(place))
    }

    /// The runs that keep their place: every pinned one, and then as many lines as can be.
    fn staying(&self, runs: &[Run]) -> Option<Vec<bool>> {
        let mut best: Vec<((usize, usize), Option<usize>)> = Vec::new();
        for run in runs {
            let statement = self.statement(run);
            let earlier = (0..best.len()).filter(|&at| runs[at].members.start < run.members.start);
            let previous = earlier.max_by_key(|&at| best[at].0);
            let (pinned, lines) = previous.map_or((0, 0), |at| best[at].0);
            // Of two choices with as many lines, the one with more statements stays.
            let own_lines =
                (trivia::newlines(self.text, statement.whole.clone()) + 1) * (runs.len() + 1) + 1;
            best.push(((pinned + usize::from(statement.is_pinned), lines + own_lines), previous));
        }
        let mut stays = vec![false; runs.len()];
        let last = (0..best.len()).max_by_key(|&at| best[at].0);
        for index in std::iter::successors(last, |&at| best[at].1) {
            stays[index] = true;
        }
        let is_allowed = |(run, &stays): (&Run, &bool)| stays || !self.statement(run).is_pinned;
        runs.iter().zip(&stays).all(is_allowed).then_some(stays)
    }

    /// The runs to write in each gap. A statement that is split is written anew in its own.
    fn arrivals(&self, runs: &[Run], stays: &[bool]) -> Option<BTreeMap<usize, Vec<Run>>> {
        let statements = &self.body.statements;
        let is_kept = |statement: usize| {
            let is_it = |run: &Run| run.statement == statement && self.is_whole(run);
            runs.iter().zip(stays).any(|(run, &stays)| stays && is_it(run))
        };
        let (mut arrivals, mut lowest) = (BTreeMap::<usize, Vec<Run>>::new(), 0);
        for (index, run) in runs.iter().enumerate() {
            if stays[index] && self.is_whole(run) {
                lowest = 2 * run.statement + 1;
                continue;
            }
            let next_staying = (index..runs.len()).find(|&next| stays[next]);
            let highest =
                next_staying.map_or(2 * statements.len() - 1, |next| 2 * runs[next].statement);
            let own = self.statement(run);
            let is_open = |&gap: &usize| {
                let neighbour = &statements[gap / 2];
                (gap % 2 == 0 || is_kept(gap / 2)) && neighbour.whole.start >= own.earliest
            };
            let fit =
                |&gap: &usize| (gap != 2 * run.statement, statements[gap / 2].access != own.access);
            lowest = (lowest..=highest).filter(is_open).min_by_key(fit)?;
            arrivals.entry(lowest).or_default().push(run.clone());
        }
        Some(arrivals)
    }

    fn has_own_lines(&self, statement: &Statement) -> bool {
        trivia::starts_line(self.text, statement.whole.start)
            && trivia::ends_line(self.text, statement.whole.end)
    }

    /// Whatever is written next on its line would become part of the comment.
    fn ends_in_line_comment(&self, statement: &Statement) -> bool {
        memchr::memmem::find(&self.text[statement.code.end..statement.whole.end], b"//").is_some()
    }

    /// The statement with its line end, or on a shared line with the spaces after it.
    fn extent(&self, statement: &Statement) -> Span {
        let (text, Span { start, end }) = (self.text, statement.whole.clone());
        if self.has_own_lines(statement) {
            trivia::line_start(text, start)..trivia::next_line(text, end)
        } else if trivia::ends_line(text, end) {
            text[..start].trim_ascii_end().len()..end
        } else {
            start..trivia::after_spaces(text, end)
        }
    }

    fn blank_line_before(&self, at: usize) -> Option<usize> {
        let start = trivia::line_start(self.text, at.checked_sub(1)?);
        (self.text[at - 1] == b'\n' && trivia::is_blank(&self.text[start..at])).then_some(start)
    }

    fn blank_line_after(&self, at: usize) -> Option<usize> {
        let is_blank = self.text[at - 1] == b'\n' && trivia::ends_line(self.text, at);
        is_blank.then(|| trivia::next_line(self.text, at))
    }

    /// Nothing but a brace or a label is right above it.
    fn opens_section(&self, at: usize) -> bool {
        let above = self.text[..at].trim_ascii_end().len();
        above == self.body.head.end || self.body.labels.iter().any(|label| label.end == above)
    }

    fn closes_body(&self, at: usize) -> bool {
        trivia::is_blank(&self.text[at..self.body.close.max(at)])
    }

    /// The blank line to remove with `span`, if that is a paragraph of its own.
    fn with_blank_line(&self, span: &Span) -> Option<Span> {
        match (self.blank_line_before(span.start), self.blank_line_after(span.end)) {
            (Some(_), Some(end)) => Some(span.start..end),
            (None, Some(end)) if self.opens_section(span.start) => Some(span.start..end),
            (Some(start), None) if self.closes_body(span.end) => Some(start..span.end),
            _ => None,
        }
    }

    fn removals(&self, is_removed: &[bool], arrivals: &BTreeMap<usize, Vec<Run>>) -> Vec<Edit> {
        // Each stretch of removed text, and whether other members take its place.
        let mut stretches: Vec<(Span, bool)> = Vec::new();
        for index in (0..is_removed.len()).filter(|&index| is_removed[index]) {
            let extent = self.extent(&self.body.statements[index]);
            let is_refilled = arrivals.contains_key(&(2 * index));
            match stretches.last_mut() {
                Some((last, _)) if last.end >= extent.start && !is_refilled => {
                    last.end = extent.end
                }
                Some((last, _)) if last.end > extent.start => {
                    last.end = extent.start;
                    stretches.push((extent, is_refilled));
                }
                _ => stretches.push((extent, is_refilled)),
            }
        }
        let (mut edits, mut done) = (Vec::new(), 0);
        for (span, is_refilled) in stretches {
            let wider = if is_refilled { None } else { self.with_blank_line(&span) };
            let span = wider.filter(|wider| wider.start >= done).unwrap_or(span);
            done = span.end;
            edits.push(Edit { file: self.body.file, span, pieces: Vec::new() });
        }
        edits
    }

    /// Removes each label that has lost all that stood under it.
    fn emptied_labels(
        &self,
        is_removed: &[bool],
        arrivals: &BTreeMap<usize, Vec<Run>>,
        removals: &[Edit],
    ) -> Vec<Edit> {
        let (body, text) = (self.body, self.text);
        let ends = body.labels.iter().skip(1).map(|next| next.start).chain([body.close]);
        let removal = |(label, end): (&Span, usize)| {
            let section = label.end..end;
            let mut inside = (0..is_removed.len())
                .filter(|&index| section.contains(&body.statements[index].code.start))
                .peekable();
            let is_emptied = inside.peek().is_some()
                && inside.all(|index| is_removed[index] && !arrivals.contains_key(&(2 * index)))
                && body.others.iter().all(|other| !section.contains(&other.start));
            let is_alone =
                trivia::starts_line(text, label.start) && trivia::ends_line(text, label.end);
            let line = trivia::line_start(text, label.start)..trivia::next_line(text, label.end);
            let is_free = |&start: &usize| {
                end == body.close && removals.iter().all(|other| !other.span.contains(&start))
            };
            let start = self.blank_line_before(line.start).filter(is_free).unwrap_or(line.start);
            (is_emptied && is_alone).then(|| Edit {
                file: body.file,
                span: start..line.end,
                pieces: Vec::new(),
            })
        };
        body.labels.iter().zip(ends).filter_map(removal).collect()
    }

    fn pieces(&self, run: &Run) -> Vec<Piece> {
        let Statement { code, whole, members, missing_separator, .. } = self.statement(run);
        let declarator = |member: usize| &self.body.members[member].declarator;
        let has_comments = run.members.start == members.start;
        let outer = if has_comments { whole } else { code };
        let mut pieces = if self.is_whole(run) {
            vec![Piece::Copy(outer.start..code.end)]
        } else {
            let before = outer.start..declarator(members.start).start;
            let own = declarator(run.members.start).start..declarator(run.members.end - 1).end;
            let after = declarator(members.end - 1).end..code.end;
            vec![Piece::Copy(before), Piece::Copy(own), Piece::Copy(after)]
        };
        pieces.extend([Piece::text(*missing_separator), Piece::Copy(code.end..outer.end)]);
        pieces
    }

    /// `access` as a label, indented as the declaration's other labels are.
    fn label(&self, access: Access, is_on_own_line: bool) -> Piece {
        let model = self.body.labels.first().map_or(self.body.close, |label| label.start);
        let (indentation, label) = (trivia::indentation(self.text, model), access.label());
        if is_on_own_line {
            Piece::Text(format!("{indentation}{label}{}", trivia::newline(self.text, model)))
        } else {
            Piece::Text(format!("{label} "))
        }
    }

    fn insertion(
        &self,
        gap: usize,
        runs: &[Run],
        is_removed: &[bool],
        removals: &[Edit],
    ) -> Vec<Edit> {
        let (text, file) = (self.text, self.body.file);
        let (neighbour, is_after) = (&self.body.statements[gap / 2], gap % 2 == 1);
        let (extent, is_on_own_line) = (self.extent(neighbour), self.has_own_lines(neighbour));
        let at = if is_after { extent.end } else { extent.start };
        // Two statements on one line share the space between them, and a removal may take it.
        let around = removals
            .iter()
            .map(|removal| &removal.span)
            .find(|span| span.start < at && at < span.end);
        let at = around.map_or(at, |span| if is_after { span.start } else { span.end });
        let (indentation, newline) =
            (trivia::indentation(text, neighbour.code.start), trivia::newline(text, at));
        let is_spaced = self.with_blank_line(&extent).is_some() && !is_removed[gap / 2];
        let needs_leading_space = !is_on_own_line && !text[at - 1].is_ascii_whitespace();
        let (mut pieces, mut access) = (Vec::new(), neighbour.access);
        if is_after && !is_on_own_line && self.ends_in_line_comment(neighbour) {
            pieces.push(Piece::Text(format!("{newline}{indentation}")));
        }
        for run in runs {
            let own = self.statement(run);
            let is_paragraph = is_spaced && self.with_blank_line(&self.extent(own)).is_some();
            let blank_line = if is_paragraph { newline } else { "" };
            pieces.push(Piece::text(if is_after { blank_line } else { "" }));
            pieces.push(Piece::text(if needs_leading_space { " " } else { "" }));
            if own.access != access {
                access = own.access;
                pieces.push(self.label(access, is_on_own_line));
            }
            let (before, after) = if is_on_own_line {
                let keeps_its_own = self.has_own_lines(own);
                let indentation = if keeps_its_own {
                    trivia::indentation(text, own.whole.start)
                } else {
                    indentation.clone()
                };
                (indentation, newline.to_owned())
            } else if self.ends_in_line_comment(own) {
                (String::new(), format!("{newline}{indentation}"))
            } else {
                (String::new(), if needs_leading_space { "" } else { " " }.to_owned())
            };
            pieces.push(Piece::Text(before));
            pieces.extend(self.pieces(run));
            pieces
                .extend([Piece::Text(after), Piece::text(if is_after { "" } else { blank_line })]);
        }
        let next = self.body.ceiling(neighbour.whole.end);
        let ends_section =
            next == self.body.close || self.body.labels.iter().any(|label| label.start == next);
        if access != neighbour.access && !(is_after && ends_section) {
            pieces.push(self.label(neighbour.access, is_on_own_line));
        }
        let separator = if is_after { neighbour.missing_separator } else { "" };
        vec![Edit::insert(file, neighbour.code.end, separator), Edit { file, span: at..at, pieces }]
    }
}
