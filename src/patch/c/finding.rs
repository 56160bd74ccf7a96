//! What some use of a record means for its order.

use super::facts::{FieldRef, Key, Site};
use crate::patch::study::Cause;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub site: Site,
    pub demand: Demand,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    /// No byte of the record may move, and so none of the records that it holds may change.
    Freeze(Key, Cause),
    /// The use could not be followed, so the record and those that it holds are unproven.
    Doubt(Key, String),
    /// This member keeps its position, and nothing crosses it.
    Stay(FieldRef, Cause),
    /// The same for this member and all before it.
    StayUpTo(FieldRef, Cause),
    /// The same for this member and all after it.
    StayFrom(FieldRef, Cause),
    /// This member and its neighbours of the same type remain a run, as an array's elements are.
    KeepRun(FieldRef),
    /// The record must stay at an address as aligned as today's, in every record that holds it.
    KeepAligned(Key),
}

impl Demand {
    /// Every member keeps its position. Unlike `Freeze`, this leaves the members' own types free.
    pub fn keep_order(record: Key, cause: Cause) -> Self {
        Self::StayFrom(FieldRef { record, index: 0 }, cause)
    }

    pub fn record(&self) -> Key {
        match *self {
            Self::Freeze(record, _) | Self::Doubt(record, _) | Self::KeepAligned(record) => record,
            Self::Stay(field, _)
            | Self::StayUpTo(field, _)
            | Self::StayFrom(field, _)
            | Self::KeepRun(field) => field.record,
        }
    }

    pub fn at(self, site: Site) -> Finding {
        Finding { site, demand: self }
    }
}
