//! A difference, with the parts around it that could have caused it.

use std::cell::Cell;

use crate::abi::{Layout, Layouts};
use crate::model::{Declaration, Record, RecordId};
use crate::verify::difference::{Difference, Subject};
use crate::verify::spans::{Span, spans};
use crate::verify::trial::Trial;

/// At most this many parts are suspected when the evidence points at none in particular.
pub const SUSPECTS: usize = 12;
/// At most this many types are looked into for one difference, since repeated diamonds of bases
/// have exponentially many paths.
pub const VISITS: usize = 4096;

pub struct Site<'a> {
    pub trial: &'a Trial<'a>,
    pub id: RecordId,
    pub declaration: &'a Declaration,
    pub layout: &'a Layout,
    pub difference: Difference,
    /// Every part of the record.
    pub spans: Vec<Span>,
    /// The part that is out of place. None if the difference is in the size or a hidden pointer.
    pub part: Option<Span>,
    /// The parts that are placed before the difference.
    pub earlier: Vec<Span>,
    visits: Cell<usize>,
}

impl<'a> Site<'a> {
    pub fn new(
        trial: &'a Trial<'a>,
        id: RecordId,
        declaration: &'a Declaration,
        layout: &'a Layout,
        difference: Difference,
    ) -> Self {
        let spans = spans(declaration, layout, trial.verified.target, trial);
        let position = spans.iter().position(|span| span.subject == Some(difference.subject));
        let part = position.map(|position| spans[position]);
        let is_earlier = |(at, span): &(usize, &Span)| match (difference.subject, part) {
            (Subject::Member(_), _) => Some(*at) < position,
            (Subject::Vbptr, _) => matches!(span.subject, Some(Subject::Base(_))),
            (_, Some(part)) => Some(*at) != position && span.start <= part.start,
            _ => true,
        };
        let earlier = spans.iter().enumerate().filter(is_earlier).map(|(_, span)| *span).collect();
        Self {
            trial,
            id,
            declaration,
            layout,
            difference,
            spans,
            part,
            earlier,
            visits: Cell::new(0),
        }
    }

    pub fn record(&self) -> &'a Record {
        self.trial.record(self.id)
    }

    pub fn is_msvc(&self) -> bool {
        self.trial.verified.target.is_msvc()
    }

    /// Counts one more type as looked into, and says whether that is still allowed.
    pub fn may_visit(&self) -> bool {
        self.visits.replace(self.visits.get() + 1) < VISITS
    }

    /// Whether virtual bases, which may have no recorded offset, lie before the difference.
    pub fn has_unseen_parts(&self) -> bool {
        self.earlier.iter().any(Span::is_virtual)
    }

    /// The parts of a type that the record holds.
    pub fn spans_of(&self, class: RecordId) -> Vec<Span> {
        let (trial, declaration) = (self.trial, self.trial.declaration(class));
        let spans = |layout| spans(declaration, layout, trial.verified.target, trial);
        trial.layout(class).map(spans).unwrap_or_default()
    }
}
