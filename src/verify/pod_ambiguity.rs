//! Classes whose POD status the debug info leaves open, and which decides if their tail is reused.

use super::verdict::named;
use super::what_if::Edits;
use super::{HiddenFact, Trial, Verified, edited};
use crate::model::{Declaration, RecordId};
use crate::schema::Assumption;

/// The other reading of one class.
pub struct PodAmbiguity {
    class: RecordId,
    facts: Vec<(RecordId, HiddenFact)>,
    is_pod: bool,
}

impl PodAmbiguity {
    /// None where the other reading is ruled out, or leaves the class's tail as it is.
    pub fn about(verified: &Verified, class: RecordId) -> Option<Self> {
        let layout =
            verified.predictive_layout(class).filter(|it| !it.is_empty && !it.is_dynamic)?;
        let has_tail = layout.members_end_bit.div_ceil(8) < layout.size;
        if !has_tail || verified.target.is_msvc() || !verified.declaration(class).dialect.is_cpp() {
            return None;
        }
        let facts = match layout.is_pod {
            true => vec![(class, HiddenFact::NonPod)],
            false => Trial::new(verified).facts_for_pod(class)?,
        };
        Some(Self { class, facts, is_pod: layout.is_pod })
    }

    pub fn edits(&self, verified: &Verified) -> Edits {
        self.facts
            .iter()
            .map(|(id, edit)| (*id, edited(verified.declaration(*id), [edit])))
            .collect()
    }

    /// Whether the binary that `read` describes would look the same under the other reading.
    pub fn is_open_in(&self, read: &Verified) -> bool {
        Trial::new(read).allows(&self.facts)
    }

    /// The reading that is taken.
    pub fn assumption(&self, verified: &Verified) -> Assumption {
        let record = &verified.program[self.class];
        let (edit, phrase) = match self.is_pod {
            true => (HiddenFact::Pod, "is POD (it has no member initialiser)"),
            false => (HiddenFact::NonPod, "is not POD (its special functions are not = default)"),
        };
        Assumption { detail: format!("{} {phrase}", record.name), ..named(record, &[], &edit) }
    }
}

/// The classes whose tail a declaration's own parts may use: bases and overlapping members.
pub fn potentially_overlapping(declaration: &Declaration) -> impl Iterator<Item = RecordId> {
    let members = declaration.fields.iter().filter(|field| field.no_unique_address);
    let bases = declaration.bases.iter().filter_map(|base| base.class.record());
    bases.chain(members.filter_map(|field| field.ty.single_record()))
}
