//! What the page reads when it opens: a line for each type, and the first screen.

use foldhash::fast::RandomState;
use itertools::Itertools;
use serde::Serialize;

use super::line::Line;
use super::links::Links;
use super::statics::StaticTile;
use crate::model::names;
use crate::phrases::place;
use crate::report::text::fit;
use crate::schema::{Language, Part, SourceEntry, TypeEntry};

/// A longer name is cut in lists.
const NAME_COLUMNS: usize = 56;
/// The browser parses a chunk only when one of its types is opened.
pub const SHEETS_IN_A_CHUNK: usize = 32;

#[derive(Default, Serialize)]
pub struct Index {
    pub title: String,
    pub notes: Vec<Line>,
    pub totals: Vec<Total>,
    pub columns: Vec<Column>,
    /// A column that would only repeat another column. Columns without figures are dropped as well.
    #[serde(skip)]
    pub needless_column: Option<usize>,
    pub order: Order,
    /// Headings for stretches of the list.
    pub groups: Vec<String>,
    pub treemap: Option<Treemap>,
    /// Each section, with its variables.
    pub statics: Vec<StaticTile>,
    pub savings: Vec<RankedEdit>,
    /// The page opens on this tab of the first type, or else on the overview.
    pub first_tab: Option<Tab>,
    pub cache_line: u64,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    Layout,
    Change,
}

#[derive(Serialize)]
pub struct Total {
    pub figure: String,
    pub caption: String,
}

#[derive(Clone, Copy, Serialize)]
pub struct Column {
    pub title: &'static str,
    pub hint: &'static str,
    pub unit: Unit,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Count,
    Bits,
    Signed,
    /// Bytes, rounded.
    Memory,
}

/// What the items are sorted by.
#[derive(Default, Serialize)]
pub struct Order {
    pub text: &'static str,
    /// The column that holds the key.
    pub column: Option<usize>,
}

#[derive(Serialize)]
pub struct Treemap {
    pub caption: &'static str,
    /// What the hatched share is.
    pub waste: &'static str,
    pub by_folder: bool,
    /// Bytes that belong to no type.
    pub others: Vec<Other>,
}

#[derive(Serialize)]
pub struct Other {
    pub name: &'static str,
    pub bytes: u64,
    pub wasted: u64,
}

#[derive(Serialize)]
pub struct RankedEdit {
    pub link: Option<usize>,
    /// Stands for the type where the link leads nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub bytes: u64,
    pub text: String,
}

#[derive(Default, Serialize)]
pub struct Item {
    pub number: usize,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short: Option<String>,
    /// What tells it from the others whose names look the same.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub differs: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// For Rust and Go: its module, with slashes. The treemap takes it for a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_risky: bool,
    /// A figure for each column. None for a type that is here only because a listed type contains
    /// it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figures: Option<Vec<Option<i128>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub can_shrink: bool,
    /// The type's area on the treemap, and how much of that area is hatched.
    pub bytes: u64,
    pub wasted: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub points_to: Vec<usize>,
    /// Given only if the report has several.
    #[serde(skip)]
    pub target: Option<String>,
}

impl Item {
    pub fn named(
        name: &str,
        id: Option<&str>,
        target: &str,
        source: &Option<SourceEntry>,
        links: &mut Links,
    ) -> Self {
        let (number, key) = links.claim(id.unwrap_or(name), target);
        Self {
            number,
            name: name.to_owned(),
            key: (key != name).then_some(key),
            file: place(&source.clone().map(|source| SourceEntry { line: 0, ..source })),
            target: links.names_targets().then(|| target.to_owned()),
            ..Self::default()
        }
    }

    pub fn new(entry: &TypeEntry, links: &mut Links) -> Self {
        let TypeEntry { name, id, target, source, .. } = entry;
        let mut item = Self::named(name, id.as_deref(), target, source, links);
        item.aliases.clone_from(&entry.aliases);
        if matches!(entry.language, Language::Rust | Language::Go) {
            item.module = names::module(name).map(|module| module.replace("::", "/"));
        }
        item.relate(&entry.parts, target, links);
        for related in [&mut item.holds, &mut item.points_to] {
            related.sort_unstable();
            related.dedup();
        }
        item
    }

    fn relate(&mut self, parts: &[Part], target: &str, links: &mut Links) {
        for part in parts {
            match links.of_part(part, target) {
                Some(link) if part.points_to.is_some() => self.points_to.push(link),
                Some(link) => self.holds.push(link),
                None => self.relate(part.children(), target, links),
            }
        }
    }
}

#[derive(Serialize)]
pub struct WithItems {
    #[serde(flatten)]
    index: Index,
    sheets_in_a_chunk: usize,
    items: Vec<Item>,
}

impl Index {
    pub fn of(mut self, mut items: Vec<Item>) -> WithItems {
        tell_apart(&mut items);
        self.drop_empty_columns(&mut items);
        WithItems { index: self, sheets_in_a_chunk: SHEETS_IN_A_CHUNK, items }
    }

    fn drop_empty_columns(&mut self, items: &mut [Item]) {
        for column in (0..self.columns.len()).rev() {
            let mut figures = items.iter().filter_map(|item| item.figures.as_ref());
            let has_figures = figures.any(|figures| figures[column].is_some());
            if has_figures && self.needless_column != Some(column) {
                continue;
            }
            self.columns.remove(column);
            for figures in items.iter_mut().filter_map(|item| item.figures.as_mut()) {
                figures.remove(column);
            }
            let key = self.order.column.filter(|&key| key != column);
            self.order.column = key.map(|key| key - usize::from(key > column));
        }
    }
}

/// Cuts long names, and adds to those that then look alike whatever sets them apart.
fn tell_apart(items: &mut [Item]) {
    let names: Vec<&str> = items.iter().map(|item| item.name.as_str()).collect();
    let sharing = items
        .iter()
        .counts_by_with_hasher(|item| (&item.name, &item.target), RandomState::default());
    let describe = |(item, (short, differences)): (&Item, (String, Vec<&str>))| {
        let is_shared = sharing[&(&item.name, &item.target)] > 1 && !item.file.is_empty();
        let differs = [
            (!differences.is_empty()).then(|| format!("with {}", differences.join(" … "))),
            is_shared.then(|| format!("in {}", fit::path(&item.file, NAME_COLUMNS))),
            item.target.as_ref().map(|target| format!("on {target}")),
        ];
        ((short != item.name).then_some(short), differs.into_iter().flatten().join(" "))
    };
    let labels: Vec<_> = items.iter().zip(fit::names(&names, NAME_COLUMNS)).map(describe).collect();
    for (item, label) in items.iter_mut().zip(labels) {
        (item.short, item.differs) = label;
    }
}
