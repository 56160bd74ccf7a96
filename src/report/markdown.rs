//! A page as Markdown, for a pull request.

use std::io::{Result, Write};

use itertools::Itertools;

use super::text::{Block, Cell, Kind, Page, Table, Tone};

pub fn write(out: &mut dyn Write, page: &Page) -> Result<()> {
    for block in &page.blocks {
        match block {
            Block::Gap => continue,
            Block::Line(cell) if matches!(cell.tone, Tone::Title | Tone::Bad) => {
                writeln!(out, "**{}**", line(cell))?
            }
            Block::Line(cell) => writeln!(out, "{}", line(cell))?,
            Block::Table(plain) if !plain.is_drawing => table(out, plain)?,
            _ => {
                let text = page.lines(block).join("\n");
                let fence = "`".repeat(longest_run_of_backticks(&text).max(2) + 1);
                writeln!(out, "{fence}text\n{text}\n{fence}")?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn line(cell: &Cell) -> String {
    let span = |(text, is_code)| if is_code { format!("`{text}`") } else { escape(text) };
    cell.spans().into_iter().map(span).collect()
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A word joiner keeps a site from making a link or a mention out of a name.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_inside_a_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_inside_a_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '!' => {
                escaped.extend(['\\', c])
            }
            '-' | '+' | '=' if at == 0 => escaped.extend(['\\', c]),
            '@' => escaped.push_str("@&#8288;"),
            ':' if after.starts_with("//") => escaped.push_str(":&#8288;"),
            '.' if before.ends_with("www") => escaped.push_str("&#8288;."),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Renderers differ over these characters in a code span in a table, so such text is escaped.
fn code(text: &str) -> String {
    if text.contains(['`', '\\', '|', '<']) || text.is_empty() {
        escape(text)
    } else {
        format!("`{text}`")
    }
}

fn table(out: &mut dyn Write, table: &Table) -> Result<()> {
    let shown = table.filled_columns();
    let mut row = |cell: &dyn Fn(usize) -> String| {
        writeln!(out, "| {} |", shown.iter().map(|&at| cell(at)).join(" | "))
    };
    row(&|at| escape(table.columns[at].0.text()))?;
    row(&|at| if table.columns[at].1 == Kind::Number { "--:" } else { "---" }.to_owned())?;
    for cells in &table.rows {
        row(&|at| match (&cells[..], table.columns[at].1) {
            ([only], _) if at == shown[0] => escape(only.text()),
            ([_], _) => String::new(),
            (_, Kind::Name | Kind::Path) => code(cells[at].text().trim()),
            _ => escape(cells[at].text().trim()),
        })?;
    }
    Ok(())
}
