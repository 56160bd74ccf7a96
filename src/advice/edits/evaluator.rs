//! Sizes a record after a set of edits, for `suggest`, `--what-if`, `heap` and `fix` alike.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::boxing::size_with_boxed;
use super::edit::Edit;
use crate::abi::Target;
use crate::advice::order::{
    Arrangement, Constraints, Least, Order, OrderSearch, fixed_members, is_reorderable,
};
use crate::advice::{Advisor, Resized};
use crate::model::{Declaration, Field, Language, RecordId, RecordKind};
use crate::verify::{HiddenFact, PodAmbiguity, Redeclared, Scenario, edited};

/// With more edits than this, pairs of them are not tried.
const PAIRED: usize = 8;
/// At most this many edits are tested for whether the others do as well without them.
pub const PRUNED: usize = 64;

/// A set of edits to one record, and what comes of it. A fix may also be an order with no edit.
#[derive(Default)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// The record's size afterwards.
    pub size: u64,
    /// None if no order was searched for.
    pub order: Option<NewOrder>,
    /// Each declaration that changes, in its new order.
    pub redeclared: Redeclared,
    /// Each unproven POD status that would change the size.
    pub assumes: Vec<PodAmbiguity>,
    pub knock_on: Vec<Resized>,
    pub targets: Vec<Resized<&'static Target>>,
}

pub struct NewOrder {
    /// The fields after the edits, still in source order.
    pub fields: Vec<Field>,
    /// Positions in `fields`.
    pub arrangement: Arrangement,
}

impl Fix {
    /// What it saves in a type of `size` bytes, or else the most that it saves in any other.
    pub fn saving(&self, size: u64) -> u64 {
        if self.size < size {
            return size - self.size;
        }
        let holders = self.knock_on.iter().map(Resized::saving);
        holders.chain(self.targets.iter().map(Resized::saving)).max().unwrap_or(0)
    }

    /// Whether it is an order that leaves the derived classes more tail padding.
    pub fn frees_tail(&self) -> bool {
        self.edits.is_empty() && self.targets.is_empty()
    }
}

pub struct Evaluator<'a> {
    advisor: &'a Advisor<'a>,
    /// The edits that have been made already.
    before: &'a Scenario<'a>,
    id: RecordId,
    /// What the order that follows the edits must obey. None if the members stay in their order.
    constraints: Option<Constraints>,
    /// The records that `id` holds by value, at any depth.
    inside: OnceCell<HashSet<RecordId>>,
}

impl<'a> Evaluator<'a> {
    /// Edits `id` in the program as it is, and leaves its members in their order.
    pub fn new(advisor: &'a Advisor<'a>, id: RecordId) -> Self {
        Self { advisor, before: &advisor.present, id, constraints: None, inside: OnceCell::new() }
    }

    /// Follows the edits with the best order that obeys `constraints`.
    pub fn reordering(self, constraints: Constraints) -> Self {
        Self { constraints: Some(constraints), ..self }
    }

    pub fn on_top_of(self, before: &'a Scenario<'a>) -> Self {
        Self { before, ..self }
    }

    /// The size after `edits`, which is much quicker to find than the rest of their fix.
    pub fn size(&self, edits: &[Edit]) -> Option<u64> {
        Some(self.run(edits, false)?.size)
    }

    /// The fix that makes `edits`, without its effect on other types. None where no rules give it.
    pub fn evaluate(&self, edits: &[Edit]) -> Option<Fix> {
        self.run(edits, true)
    }

    /// The fewest of `edits` that reach `goal` bytes. Earlier edits are preferred.
    pub fn fewest(&self, edits: &[Edit], goal: u64) -> Option<Vec<Edit>> {
        fewest(edits, |some| self.size(some).is_some_and(|size| size <= goal))
    }

    /// Unless `is_in_full`, only the size of the result is filled in.
    fn run(&self, edits: &[Edit], is_in_full: bool) -> Option<Fix> {
        let (verified, id) = (self.advisor.verified(), self.id);
        if verified.program[id].variants.is_some() {
            let size = size_with_boxed(self.advisor.analysis, id, edits)?;
            return Some(Fix { edits: edits.to_vec(), size, ..Fix::default() });
        }
        let is_inside = |record| self.inside().contains(&record);
        let scenario = self.before.edited(self.elsewhere(edits, is_inside, is_in_full), is_inside);
        let mut declaration = self.before.declaration(id).clone();
        edits.iter().for_each(|edit| edit.apply(verified, id, &mut declaration));
        let constraints = self.constraints_on(&declaration)?;
        let search = match constraints.as_ref().filter(|_| !declaration.fields.is_empty()) {
            Some(constraints) => Some(OrderSearch::edited(&scenario, &declaration, constraints)?),
            None => None,
        };
        let (size, order) = match &search {
            Some(search) => least(search).map(|least| (least.size, least.order))?,
            None => (scenario.lay_out(&declaration)?.size, Order::source(declaration.fields.len())),
        };
        if !is_in_full {
            return Some(Fix { size, ..Fix::default() });
        }
        let arrangement = match &search {
            Some(search) => search.arrangement(search.nearest(&order, size)),
            None => Arrangement { order, moves: Vec::new() },
        };
        let mut redeclared = self.elsewhere(edits, |record| record != id, true);
        redeclared.insert(id, arrangement.order.apply(&declaration));
        let order = NewOrder { fields: declaration.fields.clone(), arrangement };
        let order = self.constraints.is_some().then_some(order);
        Some(Fix { edits: edits.to_vec(), size, order, redeclared, ..Fix::default() })
    }

    /// What an order of the `edited` record must obey. The inner None keeps the members in their
    /// order, and the outer None means that no rules give the record's size.
    fn constraints_on(&self, edited: &Declaration) -> Option<Option<Constraints>> {
        let (verified, id) = (self.advisor.verified(), self.id);
        let (record, free) = (&verified.program[id], Constraints::default());
        if verified.predictive_layout(id).is_none() {
            // rustc takes the smallest order, so that order must give the present size.
            let is_tight = || {
                let search = OrderSearch::edited(self.before, &record.declaration, &free);
                search.as_ref().and_then(least).is_some_and(|least| least.size == verified.size(id))
            };
            let is_rust = record.language() == Language::Rust && record.kind == RecordKind::Struct;
            return (is_rust && is_tight()).then_some(Some(free));
        }
        Some(self.constraints.as_ref().filter(|_| is_reorderable(verified, id)).map(|asked| {
            let sources: Vec<usize> = edited.fields.iter().filter_map(Field::member).collect();
            asked.fixing(fixed_members(verified, id)).renumbered(&sources)
        }))
    }

    /// What `edits` make of the other records for which `matters` is true.
    fn elsewhere(
        &self,
        edits: &[Edit],
        matters: impl Fn(RecordId) -> bool,
        is_in_full: bool,
    ) -> Redeclared {
        let (advisor, mut redeclared) = (self.advisor, Redeclared::new());
        let mut change = |id, change: &dyn Fn(&mut Declaration)| {
            if matters(id) {
                change(redeclared.entry(id).or_insert_with(|| self.before.declaration(id).clone()));
            }
        };
        for edit in edits {
            match *edit {
                Edit::NarrowEnum { enumeration, .. } => {
                    for &user in advisor.users_of_enum(enumeration) {
                        change(user, &|old| edit.apply(advisor.verified(), user, old));
                    }
                }
                Edit::NonPodBase { base } => {
                    change(base, &|old| *old = edited(old, [&HiddenFact::NonPod]));
                }
                Edit::ReorderHeld { held } => {
                    let Some(chosen) = advisor.chosen(held) else { continue };
                    // Any order of the least size gives the size, and the nearest is slow to find.
                    let order =
                        if is_in_full { chosen.order(&advisor.present) } else { &chosen.known };
                    let instances = advisor.instances(held).into_iter();
                    for instance in instances.filter(|&one| chosen.size(one).is_some()) {
                        change(instance, &|old| *old = order.apply(old));
                    }
                }
                _ => {}
            }
        }
        redeclared
    }

    fn inside(&self) -> &HashSet<RecordId> {
        self.inside.get_or_init(|| {
            let (mut inside, mut waiting) = (HashSet::default(), vec![self.id]);
            while let Some(outer) = waiting.pop() {
                let held = self.advisor.verified().declaration(outer).dependencies();
                waiting.extend(held.filter(|&held| inside.insert(held)));
            }
            inside
        })
    }
}

fn least(search: &OrderSearch) -> Option<Least> {
    search.least(search.bytes_beside_members())
}

impl Advisor<'_> {
    /// Adds what an evaluated fix of `id` assumes, and what it does to the types that contain `id`.
    pub(super) fn with_consequences(&self, id: RecordId, fix: Fix) -> Fix {
        let assumes = self.pod_assumptions(id, &fix.redeclared[&id]);
        Fix {
            assumes,
            knock_on: self.knock_on(id, &self.resized_by(fix.redeclared.clone())),
            ..fix
        }
    }

    /// The fix of `id` once all of the user's own edits are made, which are sorted by type. None if
    /// no edit is to this type, or if no rules give its size.
    pub fn what_if(&self, id: RecordId, asked: &[(RecordId, Vec<Edit>)]) -> Option<Fix> {
        asked.iter().find(|(edited, _)| *edited == id)?;
        let (mut redeclared, mut own) = (Redeclared::new(), None);
        for (edited, edits) in asked {
            let before = self.present.edited(redeclared.clone(), |_| true);
            let evaluator = Evaluator::new(self, *edited).reordering(Constraints::default());
            let Some(mut fix) = evaluator.on_top_of(&before).evaluate(edits) else { continue };
            redeclared.append(&mut fix.redeclared);
            own = own.or((*edited == id).then_some(fix));
        }
        Some(self.with_consequences(id, Fix { redeclared, ..own? }))
    }
}

/// A subset of `edits` that `suffices`, and from which no edit can be dropped. Among a few edits,
/// every single edit and every pair is tried first.
fn fewest<T: Clone>(edits: &[T], suffices: impl Fn(&[T]) -> bool) -> Option<Vec<T>> {
    let singles = edits.iter().map(|edit| vec![edit.clone()]);
    let paired = if edits.len() <= PAIRED { edits.len() } else { 0 };
    let pairs = (0..paired).flat_map(|second| {
        edits[..second].iter().map(move |first| vec![first.clone(), edits[second].clone()])
    });
    let few = [Vec::new()].into_iter().chain(singles).chain(pairs).find(|some| suffices(some));
    few.or_else(|| suffices(edits).then(|| drop_needless(edits.to_vec(), &suffices)))
}

/// Drops each edit that the others can do without, starting from the last.
pub fn drop_needless<T>(mut edits: Vec<T>, mut suffices: impl FnMut(&[T]) -> bool) -> Vec<T> {
    for position in (0..edits.len().min(PRUNED)).rev() {
        let dropped = edits.remove(position);
        if !suffices(&edits) {
            edits.insert(position, dropped);
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_more_is_taken_than_suffices() {
        let reaching =
            |goal: u32| super::fewest(&[1, 1, 1, 5, 3], |some| some.iter().sum::<u32>() >= goal);
        assert_eq!(reaching(0), Some(vec![]));
        assert_eq!(reaching(3), Some(vec![5]));
        assert_eq!(reaching(7), Some(vec![5, 3]));
        assert_eq!(reaching(9), Some(vec![1, 5, 3]));
        assert_eq!(reaching(12), None);
    }
}
