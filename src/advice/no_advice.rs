//! Why a type has no smaller order: it was searched in vain, or it was not searched.

use super::advisor::Advisor;
use super::order::{
    Constraints, OrderSearch, has_slack, immovable_members, reserved_members, spare_bytes,
};
use crate::model::{Language, Naming, RecordId, RecordKind};
use crate::schema::NoAdvice;
use crate::verify::{Outcome, Verified};

impl Advisor<'_> {
    /// Call this only for a type that has no advice.
    pub fn why_no_advice(&self, id: RecordId) -> NoAdvice {
        let verified = self.verified();
        if self.is_register_block(id) {
            return NoAdvice::RegisterBlock;
        }
        if self.kept.contains(&id) {
            return NoAdvice::Kept;
        }
        if let Some(reason) = why_not_searched(verified, id) {
            return reason;
        }
        let own = self.search_alone(id);
        // An anonymous struct moves whole, so no search has looked inside it.
        let mut anonymous = verified.with_inline_members(id).into_iter().skip(1);
        if own == NoAdvice::Smallest && anonymous.any(|inner| self.may_shrink(inner)) {
            return NoAdvice::NoneFound;
        }
        own
    }

    fn may_shrink(&self, id: RecordId) -> bool {
        self.analysis.record(id).kind != RecordKind::Union && has_slack(self.analysis, id)
    }

    /// Searches the type by itself, since other instances or targets may have ruled its order out.
    fn search_alone(&self, id: RecordId) -> NoAdvice {
        if !self.may_shrink(id) {
            return NoAdvice::Smallest;
        }
        let (program, padding) = (&self.verified().program, spare_bytes(self.analysis, id));
        let constraints = Constraints::default().fixing(immovable_members(program, id));
        let search = OrderSearch::new(&self.present, id, &constraints);
        let Some(least) = search.and_then(|search| search.least(padding)) else {
            return NoAdvice::NoneFound;
        };
        let is_smaller = least.size < self.verified().size(id);
        if is_smaller && reserved_members(program, id).next().is_some() {
            NoAdvice::DeliberateGap
        } else if !is_smaller && least.is_proven {
            NoAdvice::Smallest
        } else {
            NoAdvice::NoneFound
        }
    }
}

fn why_not_searched(verified: &Verified, id: RecordId) -> Option<NoAdvice> {
    let record = &verified.program[id];
    let has_unnamed_bits = verified.declaration(id).fields.len() != record.members.len();
    match verified.outcome(unexplained_part(verified, id)) {
        _ if record.naming == Naming::Generated || record.closure.is_some() => {
            Some(NoAdvice::Generated)
        }
        Outcome::Unpredicted
            if record.language() == Language::Rust && verified.target.has_rules =>
        {
            Some(NoAdvice::CompilerOrders)
        }
        Outcome::Unpredicted | Outcome::HoldsUnexplained => Some(NoAdvice::NoRules),
        Outcome::Incomplete => Some(NoAdvice::Incomplete),
        Outcome::Mismatch | Outcome::Undecided => Some(NoAdvice::Mismatch),
        Outcome::Explained => has_unnamed_bits.then_some(NoAdvice::DeliberateGap),
    }
}

/// The innermost type that keeps the rules from answering for `id`, or else `id` itself.
fn unexplained_part(verified: &Verified, mut id: RecordId) -> RecordId {
    while verified.outcome(id) == Outcome::HoldsUnexplained
        && let Some(held) = verified
            .declaration(id)
            .dependencies()
            .find(|&held| verified.outcome(held) != Outcome::Explained)
    {
        id = held;
    }
    id
}
