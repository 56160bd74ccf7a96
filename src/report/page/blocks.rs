//! A text report's lines and tables as HTML.

use std::io::{Result, Write};

use crate::report::text::{Block, Kind, Page, Table, Tone};

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn class(tone: Tone) -> String {
    format!("{tone:?}").to_lowercase()
}

pub fn write(out: &mut dyn Write, page: &Page) -> Result<()> {
    if page.blocks.is_empty() {
        return Ok(());
    }
    writeln!(out, "<div class=\"text\">")?;
    for block in &page.blocks {
        match block {
            Block::Gap => {}
            Block::Line(cell) => {
                let span = |(text, is_code)| {
                    if is_code { format!("<code>{}</code>", escape(text)) } else { escape(text) }
                };
                let text: String = cell.spans().into_iter().map(span).collect();
                writeln!(out, "<p class=\"{}\">{text}</p>", class(cell.tone))?
            }
            Block::Verbatim(_) => {
                let text = escape(&page.lines(block).join("\n"));
                writeln!(out, "<pre tabindex=\"0\">{text}</pre>")?
            }
            Block::Table(rows) => table(out, rows)?,
        }
    }
    writeln!(out, "</div>")
}

fn table(out: &mut dyn Write, table: &Table) -> Result<()> {
    let shown = table.filled_columns();
    let heading = |column: usize| escape(table.columns[column].0.text());
    let kind = |column: usize| match table.columns[column].1 {
        Kind::Number => "number",
        Kind::Name | Kind::Path => "name",
        Kind::Word | Kind::Prose => "",
    };
    write!(out, "<table>\n<thead><tr>")?;
    for &column in &shown {
        write!(out, "<th class=\"{}\">{}</th>", kind(column), heading(column))?;
    }
    writeln!(out, "</tr></thead>")?;
    for row in &table.rows {
        if let [only] = &row[..] {
            writeln!(out, "<tr><td colspan=\"{}\">{}</td></tr>", shown.len(), escape(only.text()))?;
            continue;
        }
        write!(out, "<tr>")?;
        for &column in &shown {
            let (tone, text) = (class(row[column].tone), escape(row[column].text()));
            let (kind, heading) = (kind(column), heading(column));
            write!(out, "<td class=\"{tone} {kind}\" data-heading=\"{heading}\">{text}</td>")?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</table>")
}
