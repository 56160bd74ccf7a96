//! A report as lines and tables, before it is laid out for a terminal or for Markdown.

use std::fmt::Display;

use crate::phrases::{counted, join_filled, number, place};
use crate::report::{Terminal, printable};
use crate::schema::SourceEntry;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Plain,
    Title,
    Faint,
    Good,
    Waste,
    Bad,
}

/// What a column holds, which decides how it is aligned and how it gives way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    Word,
    Name,
    Path,
    /// It wraps. Only the last column can.
    Prose,
}

/// Made only here, so that all text is printable.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    text: String,
    pub tone: Tone,
}

impl Cell {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text in pieces, each with whether it is code: whole words between two backticks.
    pub fn spans(&self) -> Vec<(&str, bool)> {
        let (mut spans, mut rest) = (Vec::new(), self.text.trim());
        while let Some((before, code, after)) = rest.split_once('`').and_then(|(before, rest)| {
            rest.split_once('`').map(|(code, after)| (before, code, after))
        }) {
            let starts_a_word =
                before.ends_with([' ', '(']) || (before.is_empty() && spans.is_empty());
            let ends_a_word = after.is_empty() || after.starts_with([' ', '.', ',', ';', ':', ')']);
            // Microsoft's names have single backticks, as in `anonymous namespace'.
            if !starts_a_word || !ends_a_word || code.is_empty() {
                break;
            }
            spans.extend([(before, false), (code, true)]);
            rest = after;
        }
        spans.push((rest, false));
        spans
    }
}

impl Tone {
    pub fn of(self, text: impl ToString) -> Cell {
        Cell { text: printable(&text.to_string()).into_owned(), tone: self }
    }
}

pub fn plain(text: impl ToString) -> Cell {
    Tone::Plain.of(text)
}

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<(Cell, Kind)>,
    /// A row of one cell spans the table.
    pub rows: Vec<Vec<Cell>>,
    /// Its indentation means something, so that it needs a fixed-width font.
    pub is_drawing: bool,
}

impl Table {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        let columns =
            columns.into_iter().map(|(heading, kind)| (Tone::Faint.of(heading), kind)).collect();
        Self { columns, rows: Vec::new(), is_drawing: false }
    }

    pub fn drawing<'a>(columns: impl IntoIterator<Item = (&'a str, Kind)>) -> Self {
        Self { is_drawing: true, ..Self::new(columns) }
    }

    pub fn row<const CELLS: usize>(&mut self, cells: [Cell; CELLS]) {
        self.rows.push(cells.into());
    }

    /// Keeps the first `most` rows, and says how many more there are.
    pub fn cut(mut self, most: usize) -> Self {
        if self.rows.len() > most {
            let left = counted(self.rows.split_off(most).len(), "more row");
            self.row([Tone::Faint.of(format!("… and {left} (--all lists them)"))]);
        }
        self
    }

    /// The columns in which some row has text.
    pub fn filled_columns(&self) -> Vec<usize> {
        let is_filled =
            |at: &usize| self.rows.iter().any(|row| row.len() > 1 && !row[*at].text.is_empty());
        (0..self.columns.len()).filter(is_filled).collect()
    }
}

#[derive(Debug)]
pub enum Block {
    Gap,
    /// It may wrap.
    Line(Cell),
    /// Lines that stand exactly as they are.
    Verbatim(Vec<Vec<Cell>>),
    Table(Table),
}

pub struct Page {
    pub terminal: Terminal,
    pub blocks: Vec<Block>,
}

impl Page {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, blocks: Vec::new() }
    }

    pub fn gap(&mut self) {
        if !matches!(self.blocks.last(), None | Some(Block::Gap)) {
            self.blocks.push(Block::Gap);
        }
    }

    pub fn say(&mut self, tone: Tone, text: impl ToString) {
        self.blocks.push(Block::Line(tone.of(text)));
    }

    pub fn line(&mut self, text: impl ToString) {
        self.say(Tone::Plain, text);
    }

    pub fn heading(&mut self, text: impl ToString) {
        self.say(Tone::Title, text);
    }

    pub fn note(&mut self, text: impl ToString) {
        self.say(Tone::Faint, text);
    }

    pub fn warn(&mut self, text: impl ToString) {
        self.say(Tone::Waste, text);
    }

    /// Says how many rows were left out, if any were.
    pub fn more(&mut self, count: usize) {
        if count > 0 {
            self.say(Tone::Faint, format!(" … and {} more (--top N lists more)", number(count)));
        }
    }

    /// The line that opens a type: its kind and name, then any `facts`, and its place in the source.
    pub fn title(
        &mut self,
        kind: impl Display,
        name: &str,
        facts: &str,
        source: &Option<SourceEntry>,
    ) {
        let parts = [&format!("{kind} {}", self.name(name, 10)), facts, &place(source)];
        self.gap();
        self.heading(join_filled(parts, "   "));
    }

    pub fn verbatim(&mut self, lines: Vec<Vec<Cell>>) {
        self.gap();
        if !lines.is_empty() {
            self.blocks.push(Block::Verbatim(lines));
        }
        self.gap();
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    /// A table after an empty line.
    pub fn spaced_table(&mut self, table: Table) {
        self.gap();
        self.table(table);
    }

    /// A name that leaves room on its line for `other` more characters.
    pub fn name(&self, name: &str, other: usize) -> String {
        self.terminal.width.map_or(name.to_owned(), |width| {
            super::fit::name(name, width.saturating_sub(other).max(32))
        })
    }
}
