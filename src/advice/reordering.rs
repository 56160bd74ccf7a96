//! The advised order of one type, with all that follows from it.

use super::advisor::Advisor;
use super::hazards::{Danger, Risk};
use super::knock_on::Resized;
use super::order::{Arrangement, ChosenOrder, Move, OrderSearch};
use crate::abi::Target;
use crate::explain::subobjects::{Subobject, by_the_rules};
use crate::model::{Declaration, RecordId};
use crate::verify::PodAmbiguity;

pub struct Reordering {
    pub size: u64,
    pub arrangement: Arrangement,
    /// It is proven that no order is smaller.
    pub is_optimal: bool,
    /// Each unproven POD status that would change the size.
    pub assumes: Vec<PodAmbiguity>,
    /// The direct parts where they would be, in order of offset.
    pub subobjects: Vec<Subobject>,
    /// One move that gets at least half of the saving, and the size that it gives.
    pub one_move: Option<(Move, u64)>,
    /// Other instances of the same template, which share the edit.
    pub other_instances: usize,
    pub knock_on: Vec<Resized>,
    pub targets: Vec<Resized<&'static Target>>,
    /// Saved over all counted objects, of this type and of those that hold it.
    pub total_bytes: u64,
    pub risks: Vec<Risk>,
    pub dangers: Vec<Danger>,
    /// The best order that runs into none of the dangers, and its size.
    pub cautious: Option<(Arrangement, u64)>,
}

impl Advisor<'_> {
    /// The direct parts of an edited declaration, in order of offset.
    pub fn subobjects_of(&self, declaration: &Declaration) -> Option<Vec<Subobject>> {
        let (layout, outlines) = (self.present.lay_out(declaration)?, self.analysis.outlines());
        let mut subobjects = by_the_rules(self.verified(), outlines, declaration, &layout);
        subobjects.sort_by_key(|subobject| subobject.start);
        Some(subobjects)
    }

    pub fn advice(&self, id: RecordId) -> Option<Reordering> {
        let ((chosen, size), verified) = (self.smaller(id)?, self.verified());
        let search = OrderSearch::new(&self.present, id, &chosen.constraints)?;
        let order = chosen.order(&self.present);
        let declaration = order.apply(verified.declaration(id));
        let subobjects = self.subobjects_of(&declaration)?;
        let arrangement = search.arrangement(order.clone());
        let knock_on = self.knock_on(id, chosen.resized(&self.present));
        let dangers = self.dangers_of_advice(id);
        let has_several_moves = arrangement.moves.len() > 1;
        Some(Reordering {
            size,
            arrangement,
            is_optimal: chosen.is_optimal(id),
            assumes: self.pod_assumptions(id, &declaration),
            subobjects,
            one_move: if has_several_moves { self.one_move(&search, chosen, size) } else { None },
            other_instances: chosen.instances() - 1,
            targets: self.on_other_targets(id, order),
            total_bytes: self.saving(id)?.total_bytes,
            cautious: self.cautious(id, &dangers),
            dangers,
            risks: self.risks(id, order, &knock_on),
            knock_on,
        })
    }

    /// Any order changes a twin or a public type, so only a common header can be avoided.
    fn cautious(&self, id: RecordId, dangers: &[Danger]) -> Option<(Arrangement, u64)> {
        let [Danger::CommonHeader(_)] = dangers else { return None };
        let careful = self.keeping_the_header(id)?;
        let size = careful.size(id).filter(|&size| size < self.verified().size(id))?;
        let search = OrderSearch::new(&self.present, id, &careful.constraints)?;
        Some((search.arrangement(careful.order(&self.present).clone()), size))
    }

    fn one_move(
        &self,
        search: &OrderSearch,
        chosen: &ChosenOrder,
        least: u64,
    ) -> Option<(Move, u64)> {
        // A single move is not checked against other instances or targets.
        if chosen.instances() > 1 || !self.others.is_empty() {
            return None;
        }
        let half = (search.size() - least).div_ceil(2);
        let (order, size) = search.by_one_move(search.size() - half)?;
        Some((search.arrangement(order).moves.pop()?, size))
    }
}
