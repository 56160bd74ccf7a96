//! Counts, rule by rule, how often the compiler agreed.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Error;
use super::declare::declare;
use super::harness::{Compared, Fact, Harness, file_name};
use super::leaf_types::{CHAR, Group};
use super::source::source;
use super::spec::{Class, Family, Kind, Member, Special};
use crate::abi::{Layout, Layouts};
use crate::model::Extent;
use crate::schema::SCHEMA;

#[derive(Debug, Serialize)]
pub struct Tally {
    pub schema: u32,
    pub compiler: String,
    pub target: &'static str,
    pub languages: Vec<String>,
    pub seed: u64,
    pub types: usize,
    pub disagreed: usize,
    /// Types that hold one on which the two disagree.
    pub not_judged: usize,
    pub rules: Vec<Row>,
    pub reproducers: Vec<Reproducer>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub rule: &'static str,
    pub exercised: usize,
    pub held: usize,
}

#[derive(Debug, Serialize)]
pub struct Reproducer {
    pub file: &'static str,
    pub source: String,
    /// Of the last type in the source.
    pub layout: Vec<Fact>,
    pub commands: Vec<String>,
}

/// A family after its probes were added and all was compared.
pub struct Judged {
    family: Family,
    compared: Compared,
    /// For each class that the generator made, the positions of its probes.
    probes: Vec<Vec<usize>>,
    rules: Vec<BTreeSet<&'static str>>,
}

impl Judged {
    /// A member after a `char` shows a class's alignment, and a derived `char` the end of its data.
    pub fn all(harness: &Harness, mut families: Vec<Family>) -> Result<Vec<Self>, Error> {
        let byte = Member::of(Kind::Leaf(CHAR));
        let add_probes = |family: &mut Family| {
            let count = family.classes.len();
            let probe = |at: usize| {
                let Class { is_anonymous, is_union, .. } = family.classes[at];
                let holder = (!is_anonymous).then(|| Class {
                    members: vec![byte, Member::of(Kind::Class(at))],
                    ..Class::default()
                });
                let may_derive = harness.dialect.is_cpp() && !is_anonymous && !is_union;
                let derived = may_derive.then(|| Class {
                    bases: vec![(at, false)],
                    members: vec![byte],
                    ..Class::default()
                });
                let first = family.classes.len();
                family.classes.extend(holder.into_iter().chain(derived));
                (first..family.classes.len()).collect()
            };
            (0..count).map(probe).collect::<Vec<Vec<usize>>>()
        };
        let probes: Vec<_> = families.iter_mut().map(add_probes).collect();
        let judged = |((compared, family), probes): ((Compared, Family), Vec<Vec<usize>>)| {
            let rules = (0..probes.len())
                .map(|at| rules(harness, &family, at, &compared.layouts))
                .collect();
            Self { family, compared, probes, rules }
        };
        Ok(harness.compare(&families)?.into_iter().zip(families).zip(probes).map(judged).collect())
    }

    fn disputed(&self, class: usize) -> Option<usize> {
        [&class]
            .into_iter()
            .chain(&self.probes[class])
            .copied()
            .find(|&at| !self.compared.agrees(at))
    }
}

impl Tally {
    pub(super) fn new(
        compiler: &str,
        target: &'static str,
        languages: Vec<String>,
        seed: u64,
    ) -> Self {
        let (compiler, rules, reproducers) = (compiler.to_owned(), Vec::new(), Vec::new());
        Self {
            schema: SCHEMA,
            compiler,
            target,
            languages,
            seed,
            types: 0,
            disagreed: 0,
            not_judged: 0,
            rules,
            reproducers,
        }
    }

    /// Returns the family's first disagreement.
    pub(super) fn add(&mut self, judged: &Judged) -> Option<Family> {
        let family = &judged.family;
        for at in (0..judged.probes.len()).filter(|&at| !family.classes[at].is_anonymous) {
            self.types += 1;
            if family.closure(at).iter().any(|&it| it != at && judged.disputed(it).is_some()) {
                self.not_judged += 1;
                continue;
            }
            let has_held = judged.disputed(at).is_none();
            self.disagreed += usize::from(!has_held);
            for &rule in &judged.rules[at] {
                let position = self
                    .rules
                    .binary_search_by_key(&rule, |row| row.rule)
                    .unwrap_or_else(|position| {
                        self.rules.insert(position, Row { rule, exercised: 0, held: 0 });
                        position
                    });
                self.rules[position].exercised += 1;
                self.rules[position].held += usize::from(has_held);
            }
        }
        (0..judged.probes.len()).find_map(|at| judged.disputed(at)).map(|at| family.cut_down_to(at))
    }

    pub(super) fn finish(&mut self, mut reproducers: Vec<Reproducer>) {
        reproducers.sort_by(|a, b| (a.source.len(), &a.source).cmp(&(b.source.len(), &b.source)));
        reproducers.dedup_by(|a, b| a.source == b.source);
        self.reproducers = reproducers;
    }
}

impl Reproducer {
    pub(super) fn new(
        harness: &Harness,
        family: &Family,
        seed: u64,
        count: usize,
    ) -> Result<Self, Error> {
        let (families, file) = (std::slice::from_ref(family), file_name(harness.dialect.language));
        let layout =
            harness.compare(families)?.pop().and_then(|mut it| it.facts.pop()).unwrap_or_default();
        let (compiler, name) = (
            shell_words::quote(&harness.compiler.command),
            super::source::class_name(0, family.classes.len() - 1),
        );
        let commands = vec![
            format!("padscan show {file} {name} --cc {compiler}"),
            format!("padscan conform --cc {compiler} --seed {seed} --count {count}"),
        ];
        Ok(Self { file, source: source(families, &harness.abilities()), layout, commands })
    }
}

/// The engine's rules that placed a class's parts, and the constructs in its source.
fn rules(
    harness: &Harness,
    family: &Family,
    at: usize,
    layouts: &Vec<Option<Layout>>,
) -> BTreeSet<&'static str> {
    let (class, Some(layout)) = (&family.classes[at], &layouts[at]) else { return BTreeSet::new() };
    let placed = layout
        .bases
        .iter()
        .chain(&layout.fields)
        .chain(layout.virtual_bases.iter().map(|it| &it.placement));
    let mut rules: BTreeSet<&str> = placed.map(|it| it.rule.name()).collect();
    let declaration = declare(family, at, harness.dialect, harness.target);
    let bases = || {
        declaration
            .bases
            .iter()
            .zip(&layout.bases)
            .filter_map(|(base, at)| Some((layouts.layout(base.class.record()?)?, at)))
    };
    let reuses_tail = bases().any(|(base, at)| {
        layout.fields.iter().any(|it| {
            (at.offset() + base.nvsize..at.offset() + base.size).contains(&it.offset())
                && !base.is_empty
        })
    });
    let facts = [
        (class.is_packed || class.members.iter().any(|it| it.is_packed), "packed"),
        (class.pack.is_some(), "pragma_pack"),
        (class.align.is_some() || class.members.iter().any(|it| it.align.is_some()), "alignas"),
        (class.bases.len() > 1, "multiple_inheritance"),
        (class.empty_bases && !class.bases.is_empty(), "empty_bases"),
        (class.private_from.is_some_and(|it| it < class.members.len()), "pod_rule_access"),
        (layout.has_own_vptr, "vptr"),
        (layout.vbptr.is_some(), "vbptr"),
        (layout.virtual_bases.iter().any(|it| it.has_vtordisp), "vtordisp"),
        (reuses_tail, "tail_reuse"),
    ];
    rules.extend(facts.into_iter().filter(|it| it.0).map(|it| it.1));
    rules.extend(class.special.map(|special| match special {
        Special::Constructor | Special::ConvertingConstructor => "pod_rule_constructor",
        Special::Destructor => "pod_rule_destructor",
        Special::CopyAssignment | Special::MoveAssignment => "pod_rule_assignment",
        _ => "pod_rule_defaulted",
    }));
    for member in &class.members {
        rules.extend(matches!(member.extent, Extent::Array(_)).then_some("array"));
        rules.extend(member.no_unique_address.then_some("no_unique_address"));
        rules.extend(construct(family, member));
    }
    rules
}

fn construct(family: &Family, member: &Member) -> Option<&'static str> {
    Some(match member.kind {
        Kind::Leaf(leaf) => match leaf.group {
            Group::Integer | Group::Scalar | Group::Int128 | Group::Complex => "scalar",
            Group::Atomic => "atomic",
            Group::Vector { .. } => "vector",
            Group::AlignedTypedef => "aligned_typedef",
            Group::MemberPointer => "member_pointer",
        },
        Kind::Bits { is_named: false, .. } => "unnamed_bit_field",
        Kind::Class(inner) if family.classes[inner].is_anonymous => "anonymous_member",
        Kind::Reference => "pod_rule_reference",
        Kind::Initialised => "pod_rule_initialiser",
        Kind::Bits { .. } | Kind::Class(_) => return None,
    })
}
