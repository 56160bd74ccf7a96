//! Fits a table to the terminal: prose wraps, names are cut, and what still does not fit goes below.

use crate::report::text::page::Cell;
use crate::report::text::{Kind, Page, Table, fit};

const MARGIN: usize = 1;
const GUTTER: usize = 2;
/// Where nothing is cut, a longer cell pushes its own row along, and not the whole column.
const WIDEST: usize = 56;
/// Prose that would get fewer columns stands under its row.
const NARROWEST_PROSE: usize = 26;

#[derive(Clone, Copy)]
struct Column {
    position: usize,
    kind: Kind,
    width: usize,
}

impl Column {
    /// The width that it gives way to, if it does.
    fn least(self) -> usize {
        self.width.min(match self.kind {
            Kind::Number => usize::MAX,
            Kind::Word => 60,
            Kind::Name => 24,
            Kind::Prose => NARROWEST_PROSE,
            Kind::Path => 16,
        })
    }
}

fn needed(columns: &[Column], width: fn(Column) -> usize) -> usize {
    (MARGIN + columns.iter().map(|&column| width(column) + GUTTER).sum::<usize>())
        .saturating_sub(GUTTER)
}

impl Table {
    /// The columns that the widest cell at `position` takes, or its heading.
    pub fn width_of(&self, position: usize) -> usize {
        let cells = self.rows.iter().filter(|row| row.len() > 1).map(|row| &row[position]);
        let widths = cells.map(|cell| fit::width(cell.text()));
        widths.fold(fit::width(self.columns[position].0.text()), usize::max)
    }

    /// What is left of `width` for the text of the cells from `position` on.
    pub fn room_from(&self, position: usize, width: usize) -> usize {
        let before: usize = (0..position).map(|earlier| self.width_of(earlier)).sum();
        width.saturating_sub(MARGIN + before + GUTTER * (self.columns.len() - 1))
    }
}

pub fn lines(page: &Page, table: &Table) -> Vec<String> {
    let natural = |position: usize| {
        let (heading, kind) = &table.columns[position];
        let cells = table.rows.iter().filter(|row| row.len() > 1).map(|row| &row[position]);
        let widths = cells.map(|cell| fit::width(cell.text()));
        let widths = widths.filter(|&width| width <= WIDEST || page.terminal.width.is_some());
        Column { position, kind: *kind, width: widths.fold(fit::width(heading.text()), usize::max) }
    };
    let mut columns: Vec<Column> = table.filled_columns().into_iter().map(natural).collect();
    let Some(room) = page.terminal.width else { return band(page, table, &columns, None) };
    let is_tight = needed(&columns, Column::least) > room;
    let below = columns.pop_if(|last| is_tight && last.kind == Kind::Prose);
    // Columns that still do not fit make further tables, each of which repeats the first column.
    let mut lines = Vec::new();
    loop {
        let fits = |&count: &usize| needed(&columns[..count], Column::least) <= room;
        let count = (2..=columns.len()).rev().find(fits).unwrap_or(columns.len().min(2));
        let is_last = count == columns.len();
        let narrowed = narrowed(columns[..count].to_vec(), room);
        lines.extend(band(page, table, &narrowed, below.filter(|_| is_last)));
        if is_last {
            return lines;
        }
        lines.push(String::new());
        columns.drain(1..count);
    }
}

/// Takes from the column that has most to spare, until all fit.
fn narrowed(mut columns: Vec<Column>, room: usize) -> Vec<Column> {
    columns.iter_mut().for_each(|column| column.width = column.width.min(room));
    while needed(&columns, |column| column.width) > room {
        let yielding = columns.iter_mut().filter(|column| column.width > column.least());
        let Some(widest) = yielding.max_by_key(|column| column.width * 100 / column.least()) else {
            break;
        };
        widest.width -= 1;
    }
    columns
}

/// For each row, the text that the column shows on the row's first line and on any later ones.
fn fitted(page: &Page, rows: &[&Vec<Cell>], column: Column) -> Vec<Vec<String>> {
    let whole = rows.iter().map(|row| if row.len() > 1 { row[column.position].text() } else { "" });
    match column.kind {
        _ if page.terminal.width.is_none() => whole.map(|text| vec![text.to_owned()]).collect(),
        Kind::Path => whole.map(|text| vec![fit::path(text, column.width)]).collect(),
        Kind::Prose => whole.map(|text| fit::wrap(text, column.width)).collect(),
        _ => {
            let names = fit::column(&whole.collect::<Vec<_>>(), column.width);
            names.into_iter().map(|name| vec![name]).collect()
        }
    }
}

fn band(page: &Page, table: &Table, columns: &[Column], below: Option<Column>) -> Vec<String> {
    let headings: Vec<Cell> = table.columns.iter().map(|(heading, _)| heading.clone()).collect();
    let has_headings = headings.iter().any(|cell| !cell.text().is_empty());
    let rows: Vec<_> = has_headings.then_some(&headings).into_iter().chain(&table.rows).collect();
    let texts: Vec<_> = columns.iter().map(|&column| fitted(page, &rows, column)).collect();
    let figures = columns.iter().take_while(|column| column.kind != Kind::Name);
    let under_the_name = MARGIN + figures.map(|column| column.width + GUTTER).sum::<usize>() + 2;
    let mut lines = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        if let [only] = &row[..] {
            lines.extend(page.wrapped(only.tone, only.text(), MARGIN));
            continue;
        }
        for line in 0..texts.iter().map(|column| column[position].len()).max().unwrap_or(0) {
            let cell = |(column, texts): (&Column, &Vec<Vec<String>>)| {
                let text = texts[position].get(line).map_or("", String::as_str);
                let spare = " ".repeat(column.width.saturating_sub(fit::width(text)));
                let text = page.paint(row[column.position].tone, text);
                if column.kind == Kind::Number { spare + &text } else { text + &spare }
            };
            let cells: Vec<String> = columns.iter().zip(&texts).map(cell).collect();
            let joined = " ".repeat(MARGIN) + &cells.join(&" ".repeat(GUTTER));
            lines.push(joined.trim_end().to_owned());
        }
        let is_heading = has_headings && position == 0;
        if let Some(prose) = below.map(|column| &row[column.position])
            && !is_heading
            && !prose.text().is_empty()
        {
            lines.extend(page.wrapped(prose.tone, prose.text(), under_the_name.min(32)));
        }
    }
    lines
}
