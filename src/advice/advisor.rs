//! What is known and remembered about one program while it is advised.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashSet;

use super::order::{Bond, Chooser, ChosenOrder, Constraints, Departure, Order, THOROUGH};
use super::overview::Overview;
use super::weight::{Allocator, ObjectCounts, Objects, Usage};
use crate::abi::Target;
use crate::explain::Analysis;
use crate::model::{RecordId, reachable};
use crate::schema::AllocatorKind;
use crate::verify::{Scenario, Verified, retargeted};

pub struct Options<'a> {
    /// Other targets that an order must suit.
    pub targets: &'a [&'static Target],
    /// Without counts, the objects in global variables are counted.
    pub counts: Option<&'a ObjectCounts>,
    pub allocator: AllocatorKind,
    /// The types that the user wants left as they are.
    pub kept: Vec<RecordId>,
    pub cache_line: u64,
}

pub struct Advisor<'a> {
    pub analysis: &'a Analysis,
    /// The program with no edit made.
    pub(super) present: Scenario<'a>,
    /// The same types on each other target that an order must suit.
    pub(super) others: Vec<Verified>,
    pub(super) overview: &'a Overview,
    /// Filled on demand, for the first instance of each template.
    chosen: Vec<OnceLock<Option<Box<ChosenOrder>>>>,
    /// Filled on demand: whether the opposite POD status of a class fits the binary too.
    pub(super) pod_is_open: Vec<OnceLock<bool>>,
    pub(super) objects: Cow<'a, Objects>,
    pub allocator: Allocator,
    /// The register blocks, the types that the user keeps, and all that these hold by value.
    pub(super) kept: HashSet<RecordId>,
    pub cache_line: u64,
}

impl<'a> Advisor<'a> {
    pub fn new(analysis: &'a Analysis, overview: &'a Overview, options: Options) -> Self {
        let (verified, program) = (&analysis.verified, &analysis.verified.program);
        let mut kept = reachable(options.kept, |id| verified.declaration(id).dependencies());
        kept.extend(&overview.registers);
        Self {
            analysis,
            present: Scenario::new(verified),
            others: options.targets.iter().map(|target| retargeted(verified, target)).collect(),
            overview,
            chosen: program.ids().map(|_| OnceLock::new()).collect(),
            pod_is_open: program.ids().map(|_| OnceLock::new()).collect(),
            objects: match options.counts {
                None => Cow::Borrowed(&overview.globals),
                counts => Cow::Owned(Objects::new(verified, counts)),
            },
            allocator: Allocator::new(options.allocator, verified.target),
            kept,
            cache_line: options.cache_line,
        }
    }

    pub fn verified(&self) -> &'a Verified {
        &self.analysis.verified
    }

    /// Whether the type describes a device's registers, or is a part of such a type.
    pub fn is_register_block(&self, id: RecordId) -> bool {
        self.overview.registers.contains(&id)
    }

    /// The size classes of one type's objects.
    pub fn allocator_of(&self, id: RecordId) -> Allocator {
        self.allocator.for_record(&self.verified().program, id)
    }

    pub fn usage(&self, id: RecordId) -> Option<Usage> {
        self.overview.usages[id.index()]
    }

    /// The first instance of the type's template, which stands for all that one edit changes.
    pub fn first_instance(&self, id: RecordId) -> RecordId {
        self.overview.templates.first(id)
    }

    /// The type, and the other instances of its template, in the program's order.
    pub fn instances(&self, id: RecordId) -> Vec<RecordId> {
        self.overview.templates.of(id)
    }

    pub(super) fn chooser<'s>(&'s self, scenario: &'s Scenario<'s>) -> Chooser<'s> {
        Chooser { analysis: self.analysis, scenario, others: &self.others, steps: THOROUGH }
    }

    /// The smallest order that obeys `constraints` and suits every instance and target, given the
    /// edits that `scenario` has made. None if it saves nothing.
    pub fn order_under(
        &self,
        scenario: &Scenario,
        id: RecordId,
        constraints: &Constraints,
    ) -> Option<ChosenOrder> {
        self.chooser(scenario).choose(&self.instances(id), constraints)
    }

    /// The order to write into the source: the advised order, unless the source's `rules` or
    /// `bonds`, or the edits in `scenario`, give a reason to depart from it.
    pub fn order_to_write(
        &self,
        scenario: &Scenario,
        id: RecordId,
        rules: &Constraints,
        bonds: &[Bond],
    ) -> Option<(Order, Option<Departure>)> {
        let advised = self.advised_order(id);
        self.chooser(scenario).order_to_write(&self.instances(id), advised, rules, bonds)
    }

    /// The order that `suggest` shows.
    pub fn advised_order(&self, id: RecordId) -> Option<&Order> {
        Some(self.chosen(id)?.order(&self.present))
    }

    pub(super) fn chosen(&self, id: RecordId) -> Option<&ChosenOrder> {
        let choose = || {
            let search = self.chooser(&self.present);
            let free = search.choose(&self.instances(id), &Constraints::default())?;
            Some(Box::new(free.or_as_small(self.keeping_the_header(id))))
        };
        self.chosen[self.first_instance(id).index()].get_or_init(choose).as_deref()
    }

    /// The chosen order and the size that it reaches, if that is smaller.
    pub(super) fn smaller(&self, id: RecordId) -> Option<(&ChosenOrder, u64)> {
        if self.kept.contains(&id) {
            return None;
        }
        let chosen = self.chosen(id)?;
        Some((chosen, chosen.size(id).filter(|&size| size < self.verified().size(id))?))
    }
}
