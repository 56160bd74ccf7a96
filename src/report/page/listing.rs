//! The list's columns and headings, which show what it is sorted by.

use super::index::{Column, Index, Order, Unit};
use crate::query::{Listed, Purpose, Query, SortKey, Tier};
use crate::schema::TypeEntry;

const fn count(title: &'static str, hint: &'static str) -> Column {
    Column { title, hint, unit: Unit::Count }
}

const COLUMNS: [Column; 5] = [
    count("total", "Bytes saved over all counted objects, those that hold it included"),
    count("saves", "Bytes that its best edit saves in one object"),
    count("size", "Bytes"),
    Column { title: "padding", hint: "Bytes; 2:5 means 2 bytes and 5 bits", unit: Unit::Bits },
    count("holes", "Gaps between its own parts"),
];
const TOTAL: usize = 0;
const SAVES: usize = 1;
const SIZE: usize = 2;
const PADDING: usize = 3;
const HOLES: usize = 4;

pub struct Listing<'a> {
    query: &'a Query,
    groups: Vec<String>,
    has_totals: bool,
}

impl<'a> Listing<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, groups: Vec::new(), has_totals: false }
    }

    fn is_ranked(&self) -> bool {
        matches!(self.query.purpose, Purpose::Audit | Purpose::Suggest)
    }

    pub fn figures(
        &mut self,
        entry: &TypeEntry,
        saved: Option<u64>,
        total: Option<u64>,
    ) -> Vec<Option<i128>> {
        self.has_totals |= self.is_ranked() && total != saved;
        let counts_holes = self.order().column == Some(HOLES);
        let holes = entry.holes.iter().filter(|hole| !hole.unknown).count() as u64;
        let padding = Some(entry.bits.padding()).filter(|&bits| bits > 0);
        let figures = [total, saved, Some(entry.size), padding, counts_holes.then_some(holes)];
        figures.map(|figure| figure.map(i128::from)).to_vec()
    }

    pub fn group(&mut self, listed: &Listed) -> Option<usize> {
        let heading = match listed.tier {
            _ if self.query.purpose == Purpose::Verify => listed.status.name(),
            _ if !self.is_ranked() => return None,
            Tier::Shrinks => "Smaller, by an order or an edit",
            Tier::Shared => "Smaller, but other code may rely on the layout",
            Tier::LargeFuture => "Large futures",
            Tier::ShrinksAtARisk => "Smaller, at a risk",
            Tier::HasFix => "Other fixes",
            Tier::Padded => "No advice, by padding",
            Tier::Tight => "No padding, by name",
        };
        if self.groups.last().is_none_or(|last| last != heading) {
            self.groups.push(heading.to_owned());
        }
        Some(self.groups.len() - 1)
    }

    fn order(&self) -> Order {
        let (text, column) = match (self.query.purpose, self.query.list.sort) {
            _ if self.has_totals => ("total bytes saved", Some(TOTAL)),
            _ if self.is_ranked() => ("bytes saved", Some(SAVES)),
            (Purpose::List, SortKey::Saves) => ("bytes saved", Some(SAVES)),
            (Purpose::List, SortKey::Size) => ("size", Some(SIZE)),
            (Purpose::List, SortKey::Padding) => ("padding", Some(PADDING)),
            (Purpose::List, SortKey::Holes) => ("holes", Some(HOLES)),
            (Purpose::Verify, _) => ("verdict", None),
            (Purpose::Show, _) if !self.query.types.is_empty() => ("the order given", None),
            _ => ("name", None),
        };
        Order { text, column }
    }

    pub fn index(self) -> Index {
        Index {
            columns: COLUMNS.to_vec(),
            needless_column: (!self.has_totals).then_some(TOTAL),
            order: self.order(),
            groups: self.groups,
            ..Index::default()
        }
    }
}
