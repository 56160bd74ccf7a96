//! Keeps two empty subobjects of one type from sharing an address.
//!
//! Nothing is expanded: a layout lists only its direct parts that hold an empty class, and a
//! search descends only where two parts overlap.

use std::cell::Cell;
use std::ops::Range;

use super::layout::{EmptyCarrier, Layout, LayoutError, Layouts, PartRole};
use crate::model::{Declaration, RecordId};

/// Steps allowed for one class. Repeated empty diamonds could otherwise take for ever.
const STEP_LIMIT: u64 = 20_000_000;

/// The size of the largest empty class anywhere in the bases and members.
pub(super) fn largest_empty(declaration: &Declaration, known: &impl Layouts) -> u64 {
    let classes = declaration.dependencies().filter_map(|id| known.layout(id));
    classes
        .map(|class| if class.is_empty { class.size } else { class.largest_empty })
        .max()
        .unwrap_or(0)
}

pub(super) struct Empties<'a, L> {
    known: &'a L,
    placed: Vec<EmptyCarrier>,
    /// For each placed carrier, the offset from which its empty classes go unnoticed.
    horizons: Vec<u64>,
    horizon: u64,
    /// No placed carrier reaches past this.
    end: u64,
    steps: Cell<u64>,
}

impl<'a, L: Layouts> Empties<'a, L> {
    /// Compilers remember the empty classes in an ordinary part only up to the size of the largest
    /// one. gcc takes the largest in the whole unit, which is not recorded.
    pub fn new(declaration: &Declaration, known: &'a L) -> Self {
        let horizon = largest_empty(declaration, known) + u64::from(declaration.dialect.is_gcc());
        Self {
            known,
            placed: Vec::new(),
            horizons: Vec::new(),
            horizon,
            end: 0,
            steps: Cell::new(0),
        }
    }

    /// `is_remembered` lifts that bound, as for an empty base.
    pub fn add(&mut self, carrier: EmptyCarrier, is_remembered: bool) {
        if let Some(span) = self.span(&carrier) {
            self.end = self.end.max(span.end);
            self.placed.push(carrier);
            self.horizons.push(if is_remembered { u64::MAX } else { self.horizon });
        }
    }

    pub fn into_carriers(self) -> Vec<EmptyCarrier> {
        self.placed
    }

    pub fn clashes(&self, candidate: &EmptyCarrier) -> Result<bool, LayoutError> {
        let Some(span) = self.span(candidate).filter(|span| span.start < self.end) else {
            return Ok(false);
        };
        let clashes = self.placed.iter().zip(&self.horizons).any(|(placed, &horizon)| {
            let Some(other) = self.span(placed) else { return false };
            let shared = span.start.max(other.start)..span.end.min(other.end).min(horizon);
            self.any_empty(candidate, 0, &shared, &mut |class, at| {
                self.any_empty(placed, 0, &(at..at + 1), &mut |other, _| other == class)
            })
        });
        if self.steps.get() > STEP_LIMIT { Err(LayoutError::PastLimit) } else { Ok(clashes) }
    }

    fn layout(&self, carrier: &EmptyCarrier) -> Option<&'a Layout> {
        self.known.layout(carrier.class).filter(|layout| layout.holds_empty_class())
    }

    fn span(&self, carrier: &EmptyCarrier) -> Option<Range<u64>> {
        let size = self.layout(carrier).filter(|_| carrier.count > 0)?.size;
        Some(carrier.offset..carrier.offset + size * carrier.count + 1)
    }

    /// Whether `test` holds for any empty subobject of `carrier` that starts within `window`.
    fn any_empty(
        &self,
        carrier: &EmptyCarrier,
        origin: u64,
        window: &Range<u64>,
        test: &mut dyn FnMut(RecordId, u64) -> bool,
    ) -> bool {
        self.steps.set(self.steps.get() + 1);
        let start = origin + carrier.offset;
        if window.is_empty() || start >= window.end {
            return false;
        }
        let Some(layout) = self.layout(carrier) else { return false };
        let stride = layout.size.max(1);
        let first = window.start.saturating_sub(start) / stride;
        let last = (window.end - start).div_ceil(stride).min(carrier.count);
        (first..last).any(|element| {
            let at = start + element * stride;
            let is_part = |part: &&EmptyCarrier| {
                part.role != PartRole::VirtualBase || carrier.role == PartRole::Member
            };
            self.steps.get() > STEP_LIMIT
                || (layout.is_empty && window.contains(&at) && test(carrier.class, at))
                || layout
                    .carriers
                    .iter()
                    .filter(is_part)
                    .any(|part| self.any_empty(part, at, window, test))
        })
    }
}
