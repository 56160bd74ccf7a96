//! The list's columns and headings, which show what it is sorted by.

use super::index::{Column, Index, Order, Unit};
use crate::advice::Tier;
use crate::phrases;
use crate::query::{Listed, SortKey, SortedBy};
use crate::schema::TypeEntry;

#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Total,
    Saves,
    Size,
    Padding,
    Holes,
    Frees,
    Live,
    Objects,
}

impl Figure {
    fn column(self) -> Column {
        let (title, hint, unit) = match self {
            Self::Total => {
                ("total", "Bytes saved over the counted objects or globals", Unit::Count)
            }
            Self::Saves => ("saves", "Bytes that its best edit saves in one object", Unit::Count),
            Self::Size => ("size", "Bytes", Unit::Count),
            Self::Padding => ("padding", "Bytes; 2+5b means 2 bytes and 5 bits", Unit::Bits),
            Self::Holes => ("holes", "Gaps between its own parts", Unit::Count),
            Self::Frees => ("frees", "What all its savings would free", Unit::Memory),
            Self::Live => ("live", "What its objects take", Unit::Memory),
            Self::Objects => ("objects", "Live objects", Unit::Count),
        };
        Column { title, hint, unit }
    }
}

pub struct Listing {
    sorted_by: SortedBy,
    figures: Vec<Figure>,
    order: (&'static str, Option<Figure>),
    groups: Vec<String>,
    /// Some type's total says more than its saving in one object.
    has_totals: bool,
}

/// What a ranked type's best edit saves in all, which is the key of its rank.
pub fn total(sorted_by: SortedBy, listed: &Listed) -> Option<u64> {
    match sorted_by {
        SortedBy::Saving => (listed.tier <= Tier::HasFix).then_some(listed.weight[0]),
        SortedBy::StaticBytes => Some(listed.saving.total_bytes),
        _ => None,
    }
}

impl Listing {
    pub fn new(sorted_by: SortedBy) -> Self {
        use Figure::*;
        let order = match sorted_by {
            SortedBy::Saving => ("total bytes saved", Some(Total)),
            SortedBy::StaticBytes => ("bytes freed in the static data", Some(Total)),
            SortedBy::FreedBytes => ("bytes that could be freed", Some(Frees)),
            SortedBy::Key(SortKey::Saves) => ("bytes saved", Some(Saves)),
            SortedBy::Key(SortKey::Size) => ("size", Some(Size)),
            SortedBy::Key(SortKey::Padding) => ("padding", Some(Padding)),
            SortedBy::Key(SortKey::Holes) => ("holes", Some(Holes)),
            SortedBy::Verdict => ("verdict", None),
            SortedBy::Patterns => ("the order given", None),
            _ => ("name", None),
        };
        let figures = match order.1 {
            Some(Total) => vec![Total, Saves, Size, Padding],
            Some(Frees) => vec![Frees, Live, Objects],
            Some(Holes) => vec![Saves, Size, Padding, Holes],
            _ => vec![Saves, Size, Padding],
        };
        Self { sorted_by, figures, order, groups: Vec::new(), has_totals: false }
    }

    /// `saved` is what the edit that it is listed for saves in one object.
    pub fn figures(
        &mut self,
        listed: &Listed,
        entry: &TypeEntry,
        saved: Option<u64>,
    ) -> Vec<Option<i128>> {
        let (total, live) = (total(self.sorted_by, listed), entry.live.as_ref());
        self.has_totals |= total.is_some() && total != saved;
        let value = |figure: &Figure| match figure {
            Figure::Total => total,
            Figure::Saves => saved,
            Figure::Size => Some(entry.size),
            Figure::Padding => Some(entry.bits.padding()).filter(|&bits| bits > 0),
            Figure::Holes => Some(entry.holes.iter().filter(|hole| !hole.unknown).count() as u64),
            Figure::Frees => live.map(|live| live.could_save_bytes).filter(|&bytes| bytes > 0),
            Figure::Live => live.map(|live| live.bytes),
            Figure::Objects => live.map(|live| live.objects),
        };
        self.figures.iter().map(|figure| value(figure).map(i128::from)).collect()
    }

    /// The position of its heading. The order starts again under each.
    pub fn group(&mut self, listed: &Listed) -> Option<usize> {
        let heading = match self.sorted_by {
            SortedBy::Verdict => listed.status.name().to_owned(),
            SortedBy::Saving => rank_heading(listed),
            _ => return None,
        };
        if self.groups.last() != Some(&heading) {
            self.groups.push(heading);
        }
        Some(self.groups.len() - 1)
    }

    pub fn index(self) -> Index {
        let position = |wanted| self.figures.iter().position(|&figure| figure == wanted);
        let (text, key) = match self.order {
            (_, Some(Figure::Total)) if !self.has_totals => ("bytes saved", Some(Figure::Saves)),
            order => order,
        };
        Index {
            columns: self.figures.iter().map(|figure| figure.column()).collect(),
            needless_column: if self.has_totals { None } else { position(Figure::Total) },
            order: Order { text, column: key.and_then(position) },
            groups: self.groups,
            ..Index::default()
        }
    }
}

fn rank_heading(listed: &Listed) -> String {
    let detail = match listed.tier {
        Tier::LargeFuture => ", by size",
        Tier::Padded => ", by padding",
        Tier::Tight => ", by name",
        _ => return "Can shrink".to_owned(),
    };
    format!("{}{detail}", phrases::tier(listed.tier))
}
