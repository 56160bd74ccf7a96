//! Sizes the edits that the user asks about.

use super::advisor::Advisor;
use super::fix::{Edit, Fix, Proposal};
use super::order::Constraints;
use super::redesign::MemberEdit;
use crate::model::RecordId;
use crate::verify::Redeclared;

impl Advisor<'_> {
    /// With every proposal made, those for the types inside it included. None if there is none for
    /// this type, or if no rules give its size.
    pub fn proposed_fix(&self, id: RecordId, proposals: &[Proposal]) -> Option<Fix> {
        if proposals.iter().all(|proposal| proposal.id != id) {
            return None;
        }
        let (mut edits, mut own) = (Redeclared::new(), None);
        for proposals in proposals.chunk_by(|one, next| one.id == next.id) {
            let (edited, scenario) =
                (proposals[0].id, self.present.edited(edits.clone(), |_| true));
            let changes: Vec<MemberEdit> = proposals.iter().map(|proposal| proposal.edit).collect();
            let Some(redesign) = scenario.redesign(edited, &changes, &Constraints::default())
            else {
                continue;
            };
            edits.insert(edited, redesign.ordered());
            if edited == id {
                own = Some((proposals.to_vec(), redesign));
            }
        }
        let (proposals, redesign) = own?;
        let edit = Edit::Proposed { proposals, redesign: redesign.clone() };
        Some(self.redesigned(id, &redesign, edits, edit))
    }
}
