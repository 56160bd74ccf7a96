//! Adds what the advisor finds to a type's entry.

use super::request::{Purpose, Query};
use crate::advice::Advisor;
use crate::model::RecordId;
use crate::schema::TypeEntry;

pub fn add_advice(entry: &mut TypeEntry, advisor: &Advisor, id: RecordId, query: &Query) {
    entry.advice = advisor.advice(id, query.purpose == Purpose::Suggest);
    entry.fixes = advisor.fixes(id);
    entry.objects = advisor.objects(id);
}
