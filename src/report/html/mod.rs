//! One self-contained page. Text from a binary reaches it only as JSON, or escaped.

use std::borrow::Borrow;
use std::io::{Result, Write};

use super::json::Style;
use super::text::{Block, Kind, Page, Tone};
use crate::schema::{Head, TypeEntry};

fn start(out: &mut dyn Write) -> Result<()> {
    write!(
        out,
        "{}<style>\n{}</style>\n</head>\n<body>\n",
        include_str!("head.html"),
        include_str!("report.css")
    )
}

pub fn types(
    out: &mut dyn Write,
    head: &Head,
    entries: impl Iterator<Item = impl Borrow<TypeEntry>>,
) -> Result<()> {
    start(out)?;
    write!(out, "{}<script type=\"application/json\" id=\"data\">", include_str!("body.html"))?;
    Style::InHtml.report(out, head, entries)?;
    write!(
        out,
        "</script>\n<script>\n{}{}</script>\n</body>\n</html>\n",
        include_str!("detail.js"),
        include_str!("table.js")
    )
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A text report, for what needs no searching or maps.
pub fn page(out: &mut dyn Write, page: &Page) -> Result<()> {
    let class = |tone: Tone| format!("{tone:?}").to_lowercase();
    start(out)?;
    writeln!(out, "<main class=\"page\">\n<h1>padscan</h1>")?;
    for block in &page.blocks {
        match block {
            Block::Gap => {}
            Block::Line(cell) => {
                writeln!(out, "<p class=\"{}\">{}</p>", class(cell.tone), escape(cell.text()))?
            }
            Block::Verbatim(_) => {
                writeln!(out, "<pre>{}</pre>", escape(&page.lines(block).join("\n")))?
            }
            Block::Table(table) => {
                let headings: Vec<_> = table.columns.iter().map(|it| it.0.clone()).collect();
                writeln!(out, "<table>")?;
                for (tag, row) in
                    [("th", &headings)].into_iter().chain(table.rows.iter().map(|row| ("td", row)))
                {
                    write!(out, "<tr>")?;
                    for (cell, column) in row.iter().zip(&table.columns) {
                        let number = if column.1 == Kind::Number { " number" } else { "" };
                        write!(
                            out,
                            "<{tag} class=\"{}{number}\">{}</{tag}>",
                            class(cell.tone),
                            escape(cell.text())
                        )?;
                    }
                    writeln!(out, "</tr>")?;
                }
                writeln!(out, "</table>")?;
            }
        }
    }
    writeln!(out, "</main>\n</body>\n</html>")
}
