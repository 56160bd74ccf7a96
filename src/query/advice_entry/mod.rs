//! Turns what the advisor finds into a type's entry: positions into names, and kinds into words.

mod fixes;
mod naming;
mod reordering;
mod rewrite;
#[cfg(test)]
mod tests;

use super::request::{Purpose, Query};
use crate::advice::Advisor;
use crate::model::RecordId;
use crate::schema::TypeEntry;
use naming::Namer;

pub fn add_advice(entry: &mut TypeEntry, advisor: &Advisor, id: RecordId, query: &Query) {
    let namer = Namer::new(advisor, id);
    let with_declaration = query.purpose == Purpose::Suggest;
    entry.advice = advisor.advice(id).map(|advice| namer.advice(&advice, with_declaration));
    entry.no_advice = entry.advice.is_none().then(|| advisor.why_no_advice(id));
    entry.fixes = advisor.fixes(id).iter().map(|fix| namer.fix(fix)).collect();
    entry.objects = advisor.objects(id);
}
