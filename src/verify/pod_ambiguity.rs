//! Classes whose POD status the debug info leaves open, and which decides if their tail is reused.

use super::hidden_fact::{HiddenFact, Hypothesis, edited};
use super::scenario::Redeclared;
use super::search;
use super::trial::Trial;
use super::verified::Verified;
use crate::model::RecordId;
use crate::schema::{Assumption, AssumptionKind};

/// A class that is taken for POD and may not be, or the reverse.
pub struct PodAmbiguity {
    class: RecordId,
    /// What would give it the opposite status.
    facts: Hypothesis,
    /// The status that is taken.
    is_pod: bool,
}

impl PodAmbiguity {
    /// None where the opposite status is ruled out, or leaves the class's tail as it is.
    pub fn about(verified: &Verified, class: RecordId) -> Option<Self> {
        let layout = verified.predictive_layout(class)?;
        if layout.is_empty || layout.is_dynamic {
            return None;
        }
        let has_tail = layout.members_end_bit.div_ceil(8) < layout.size;
        if !has_tail || verified.target.is_msvc() || !verified.declaration(class).dialect.is_cpp() {
            return None;
        }
        let facts = if layout.is_pod {
            vec![(class, HiddenFact::NonPod)]
        } else {
            Trial::new(verified).facts_for_pod(class)?
        };
        Some(Self { class, facts, is_pod: layout.is_pod })
    }

    /// The declarations under the opposite status.
    pub fn edits(&self, verified: &Verified) -> Redeclared {
        self.facts
            .iter()
            .map(|(id, fact)| (*id, edited(verified.declaration(*id), [fact])))
            .collect()
    }

    /// Whether the binary that `read` describes would look the same under the opposite status.
    pub fn is_open_in(&self, read: &Verified) -> bool {
        search::leaves_no_trace(read, &self.facts)
    }

    /// The status that is taken.
    pub fn assumption(&self, verified: &Verified) -> Assumption {
        let name = &verified.program[self.class].name;
        let (kind, phrase) = if self.is_pod {
            (AssumptionKind::Pod, "is POD (it has no member initialiser)")
        } else {
            (AssumptionKind::NonPod, "is not POD (its special functions are not = default)")
        };
        Assumption::new(kind, name.clone(), format!("{name} {phrase}"))
    }
}
