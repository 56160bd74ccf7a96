//! Lays a page out in columns of characters.

mod table;

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};

use super::page::Cell;
use super::{Block, Page, Tone, fit};
use crate::report::printable;

/// The indent of the later lines of a sentence.
const HANGING: usize = 2;

impl Page {
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let last = self.blocks.iter().rposition(|block| !matches!(block, Block::Gap));
        let blocks = &self.blocks[..last.map_or(0, |last| last + 1)];
        blocks
            .iter()
            .flat_map(|block| self.lines(block))
            .try_for_each(|line| writeln!(out, "{line}"))
    }

    /// How many lines it takes so far.
    pub fn height(&self) -> usize {
        self.blocks.iter().map(|block| self.lines(block).len()).sum()
    }

    pub fn fits(&self, line: &str) -> bool {
        self.terminal.width.is_none_or(|width| fit::width(&printable(line)) <= width)
    }

    /// Appends the blocks of `other` that fit in `most` lines, and says so if it leaves any out.
    pub fn append_cut(&mut self, mut other: Page, most: usize) {
        if other.height() > most {
            while other.height() >= most {
                if let Some(Block::Line(long)) = other.blocks.pop()
                    && other.blocks.is_empty()
                {
                    let room = self.terminal.width.unwrap_or(usize::MAX);
                    other.say(long.tone, fit::start(long.text(), room));
                    break;
                }
            }
            other.note("… and more, which --format json has under `inputs`");
        }
        self.blocks.append(&mut other.blocks);
    }

    pub fn lines(&self, block: &Block) -> Vec<String> {
        match block {
            Block::Gap => vec![String::new()],
            Block::Line(cell) => {
                let text = cell.text().trim_start();
                self.wrapped(cell.tone, text, cell.text().len() - text.len())
            }
            Block::Verbatim(lines) => {
                let painted = |line: &Vec<Cell>| {
                    line.iter().map(|cell| self.paint(cell.tone, cell.text())).collect::<String>()
                };
                lines.iter().map(|line| painted(line).trim_end().to_owned()).collect()
            }
            Block::Table(table) => table::lines(self, table),
        }
    }

    fn wrapped(&self, tone: Tone, text: &str, indent: usize) -> Vec<String> {
        let lines = match self.terminal.width {
            Some(width) if indent + fit::width(text) > width => {
                fit::wrap(text, width.saturating_sub(indent + HANGING).max(20))
            }
            _ => vec![text.to_owned()],
        };
        let indented = |(position, line): (usize, &String)| {
            " ".repeat(if position == 0 { indent } else { indent + HANGING })
                + &self.paint(tone, line)
        };
        lines.iter().enumerate().map(indented).collect()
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
}
