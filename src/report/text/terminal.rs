//! Lays a page out in columns of characters.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};

use super::page::Cell;
use super::{Block, Kind, Page, Table, Tone, fit};

const GUTTER: usize = 2;
/// Where nothing is cut, a longer cell pushes its own row along, and not the whole column.
const WIDEST: usize = 56;

impl Page {
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let end = self
            .blocks
            .iter()
            .rposition(|block| !matches!(block, Block::Gap))
            .map_or(0, |last| last + 1);
        self.blocks[..end]
            .iter()
            .flat_map(|block| self.lines(block))
            .try_for_each(|line| writeln!(out, "{line}"))
    }

    pub fn lines(&self, block: &Block) -> Vec<String> {
        match block {
            Block::Gap => vec![String::new()],
            Block::Line(cell) => {
                let text = cell.text().trim_start();
                let indent = " ".repeat(cell.text().len() - text.len());
                let room = self
                    .terminal
                    .width
                    .map(|width| width.saturating_sub(indent.len() + GUTTER).max(20));
                let lines =
                    room.map_or_else(|| vec![text.to_owned()], |room| fit::wrap(text, room));
                let hanging = |(at, line): (usize, &String)| {
                    format!(
                        "{indent}{}{}",
                        if at > 0 { "  " } else { "" },
                        self.paint(cell.tone, line)
                    )
                };
                lines.iter().enumerate().map(hanging).collect()
            }
            Block::Verbatim(lines) => {
                let painted = |line: &Vec<Cell>| {
                    line.iter().map(|cell| self.paint(cell.tone, cell.text())).collect::<String>()
                };
                lines.iter().map(|line| painted(line).trim_end().to_owned()).collect()
            }
            Block::Table(table) => self.table_lines(table),
        }
    }

    fn paint(&self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.terminal.has_colour || text.is_empty() => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Title => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Waste => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        };
        format!("{style}{text}{style:#}")
    }

    fn widths(&self, table: &Table, shown: &[usize]) -> Vec<usize> {
        let rows = || table.rows.iter().filter(|row| row.len() > 1);
        let natural = |&at: &usize| {
            let widths = rows()
                .map(|row| fit::width(row[at].text()))
                .filter(|&width| width <= WIDEST || self.terminal.width.is_some());
            widths.fold(fit::width(table.columns[at].0.text()), usize::max)
        };
        let mut widths: Vec<usize> = shown.iter().map(natural).collect();
        let Some(room) = self.terminal.width else { return widths };
        widths.iter_mut().for_each(|width| *width = room.min(*width));
        let least = |position: usize| match table.columns[shown[position]].1 {
            Kind::Number | Kind::Word => usize::MAX,
            Kind::Name | Kind::Prose => 18,
            Kind::Path => 14,
        };
        while widths.iter().map(|width| width + GUTTER).sum::<usize>() > room {
            let yielding = (0..widths.len()).filter(|&position| widths[position] > least(position));
            let Some(widest) =
                yielding.max_by_key(|&position| widths[position] * 100 / least(position))
            else {
                break;
            };
            widths[widest] -= 1;
        }
        widths
    }

    fn table_lines(&self, table: &Table) -> Vec<String> {
        let shown = table.filled_columns();
        let widths = self.widths(table, &shown);
        let headings: Vec<Cell> =
            table.columns.iter().map(|(heading, _)| heading.clone()).collect();
        let mut lines = Vec::new();
        for row in [&headings]
            .into_iter()
            .filter(|row| row.iter().any(|cell| !cell.text().is_empty()))
            .chain(&table.rows)
        {
            if let [only] = &row[..] {
                lines.push(format!(" {}", self.paint(only.tone, only.text())));
                continue;
            }
            let (mut line, mut column, mut wrapped) = (" ".to_owned(), 1, Vec::new());
            for (&at, &width) in shown.iter().zip(&widths) {
                let (cell, kind) = (&row[at], table.columns[at].1);
                let text = match kind {
                    _ if self.terminal.width.is_none() || fit::width(cell.text()) <= width => {
                        cell.text().to_owned()
                    }
                    Kind::Path => fit::path(cell.text(), width),
                    Kind::Prose => {
                        let mut parts = fit::wrap(cell.text(), width);
                        wrapped.extend(
                            parts
                                .drain(1..)
                                .map(|part| " ".repeat(column) + &self.paint(cell.tone, &part)),
                        );
                        parts.concat()
                    }
                    _ => fit::name(cell.text(), width),
                };
                let (spare, text) = (
                    " ".repeat(width.saturating_sub(fit::width(&text))),
                    self.paint(cell.tone, &text),
                );
                line += &if kind == Kind::Number { spare + &text } else { text + &spare };
                line += &" ".repeat(GUTTER);
                column += width + GUTTER;
            }
            lines.push(line.trim_end().to_owned());
            lines.append(&mut wrapped);
        }
        lines
    }
}
