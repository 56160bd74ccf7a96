//! The gates of `check`. One that matches no type is an error, and never a pass.

use std::path::Path;

use foldhash::HashSet;

use super::{
    Accepted, ChangeKind, Gate, Gates, Outcome, Snapshot, Violation, changes, snapshot, twins,
};
use crate::input::Error;
use crate::query::{Findings, Names, Purpose, Query, Scan, TypeRef};
use crate::schema::{Origin, SourceEntry, TypeEntry};

pub fn check(
    scan: &Scan,
    query: &Query,
    gates: &Gates,
    baseline: Option<Snapshot>,
    accepted: &[Accepted],
) -> Result<Outcome, Error> {
    let outcome = Outcome::new(query.cache_line, scan.inputs.clone());
    let mut checker = Checker { scan, query, names: scan.names(), accepted: Vec::new(), outcome };
    accepted.iter().for_each(|it| checker.accept(it));
    if let Some(baseline) = baseline {
        checker.against_baseline(baseline, gates.frozen)?;
    }
    for (pattern, &limit) in &gates.max_size {
        checker.each(Gate::MaxSize, pattern, |it| {
            (it.size > limit).then(|| format!("it is {} bytes, over the limit of {limit}", it.size))
        })?;
    }
    for pattern in &gates.no_padding {
        checker.each(Gate::NoPadding, pattern, hidden_padding)?;
    }
    if let Some(budget) = gates.max_reclaimable {
        checker.within_budget(budget)?;
    }
    if gates.one_layout {
        checker.one_layout()?;
    }
    let mut outcome = checker.outcome;
    outcome.gates.dedup();
    outcome.passed = outcome.violations.iter().all(|it| it.accepted.is_some())
        && outcome.damage().next().is_none();
    Ok(outcome)
}

fn hidden_padding(entry: &TypeEntry) -> Option<String> {
    let amount = |bits: u64| {
        if bits.is_multiple_of(8) { format!("{} bytes", bits / 8) } else { format!("{bits} bits") }
    };
    if entry.bits.padding() == 0 {
        return (entry.bits.unknown > 0).then(|| {
            format!("{} of it have no definition, and may hold padding", amount(entry.bits.unknown))
        });
    }
    let holes = entry.holes.iter().map(|it| format!("at offset {}", it.bit_offset / 8));
    let padded = entry.parts.iter().filter(|it| it.padding_bits > 0 || !it.holes.is_empty());
    let places: Vec<String> =
        holes.chain(padded.map(|it| format!("inside {}", it.name))).take(6).collect();
    Some(
        format!("padding takes {}, {}", amount(entry.bits.padding()), places.join(", "))
            .trim_end_matches([',', ' '])
            .to_owned(),
    )
}

struct Checker<'a> {
    scan: &'a Scan,
    query: &'a Query,
    names: Names<'a, TypeRef>,
    /// Each with the names that it covers.
    accepted: Vec<(&'a Accepted, HashSet<&'a str>)>,
    outcome: Outcome,
}

impl<'a> Checker<'a> {
    fn path(&self) -> &'a Path {
        Path::new(&self.scan.inputs[0].path)
    }

    fn accept(&mut self, accepted: &'a Accepted) {
        match self.names.find(&accepted.pattern) {
            Ok(found) => self.accepted.push((
                accepted,
                found.into_iter().map(|at| self.scan.record(at).name.as_str()).collect(),
            )),
            Err(unknown) => self.outcome.warnings.push(format!(
                "`{}` is accepted, but no type matches it. {}",
                accepted.pattern,
                unknown.hint()
            )),
        }
    }

    fn reason(&self, gate: Gate, name: &str) -> Option<String> {
        let covers = |it: &&(&Accepted, HashSet<&str>)| {
            it.0.gate.is_none_or(|it| it == gate) && it.1.contains(name)
        };
        self.accepted.iter().find(covers).map(|it| it.0.reason.clone())
    }

    fn violation(
        &self,
        gate: Gate,
        name: &str,
        source: &Option<SourceEntry>,
        detail: String,
    ) -> Violation {
        Violation {
            gate,
            name: Some(name.to_owned()),
            detail,
            source: source.clone(),
            accepted: self.reason(gate, name),
        }
    }

    fn each(
        &mut self,
        gate: Gate,
        pattern: &str,
        fault: impl Fn(&TypeEntry) -> Option<String>,
    ) -> Result<(), Error> {
        self.outcome.gates.push(gate);
        let unknown = |hint| {
            Error::new(
                self.path(),
                format!("the {} gate `{pattern}` matches no type", gate.name()),
                hint,
            )
        };
        let mut found = self.names.find(pattern).map_err(|it| unknown(it.hint()))?;
        let is_own = |at: &TypeRef| self.query.all || self.scan.origin(*at) == Origin::User;
        if found.iter().any(is_own) {
            found.retain(is_own);
        }
        for entry in found.into_iter().map(|at| self.scan.describe(at)) {
            let violation = fault(&entry)
                .map(|detail| self.violation(gate, &entry.name, &entry.source, detail));
            self.outcome.violations.extend(violation);
        }
        Ok(())
    }

    fn against_baseline(&mut self, mut baseline: Snapshot, is_frozen: bool) -> Result<(), Error> {
        let mut present = Snapshot::of(self.scan, self.query)?;
        snapshot::select(&mut [&mut present, &mut baseline], self.query)?;
        changes::compare(&baseline, &present, &mut self.outcome);
        if self.outcome.compared == 0 {
            let cause = format!("none of its types is in {}", self.path().display());
            return Err(Error::new(
                &baseline.path,
                cause,
                "Name the baseline of this binary, or write it again with --write-baseline.",
            ));
        }
        self.outcome
            .gates
            .extend([Gate::Baseline].into_iter().chain(is_frozen.then_some(Gate::Frozen)));
        let violation = |change: &super::Change| {
            let (old, new) = (change.old_size.unwrap_or(0), change.new_size.unwrap_or(0));
            let cause = if change.caused_by.is_empty() {
                String::new()
            } else {
                format!(", because of {}", change.caused_by.join(", "))
            };
            let (gate, detail) = match change.change {
                _ if change.growth() > 0 => {
                    (Gate::Baseline, format!("it grew from {old} to {new} bytes{cause}"))
                }
                ChangeKind::Changed if is_frozen => {
                    (Gate::Frozen, format!("its layout changed{cause}"))
                }
                ChangeKind::Removed if is_frozen => (Gate::Frozen, "it is gone".to_owned()),
                _ => return None,
            };
            Some(self.violation(gate, &change.name, &change.source, detail))
        };
        let violations: Vec<Violation> =
            self.outcome.changes.iter().filter_map(violation).collect();
        self.outcome.violations.extend(violations);
        Ok(())
    }

    fn within_budget(&mut self, budget: u64) -> Result<(), Error> {
        let gate = Gate::MaxReclaimable;
        self.outcome.gates.push(gate);
        let query = Query { purpose: Purpose::Audit, counts: None, ..self.query.clone() };
        let findings =
            Findings::new(self.scan, &query).map_err(|error| Error::new(self.path(), error, ""))?;
        let savings =
            findings.listed.iter().map(|it| (it.saved, self.scan.record(it.at).name.as_str()));
        let mut savings: Vec<_> =
            savings.filter(|it| it.0 > 0 && self.reason(gate, it.1).is_none()).collect();
        savings.sort_by_key(|it| std::cmp::Reverse(it.0));
        let total = savings.iter().map(|it| it.0).fold(0, u64::saturating_add);
        if total > budget {
            let largest: Vec<String> =
                savings.iter().take(3).map(|(bytes, name)| format!("{bytes} in {name}")).collect();
            let detail = format!(
                "reordering can save {total} bytes, over the budget of {budget}: {}",
                largest.join(", ")
            );
            self.outcome.violations.push(Violation {
                gate,
                name: None,
                detail,
                source: None,
                accepted: None,
            });
        }
        Ok(())
    }

    fn one_layout(&mut self) -> Result<(), Error> {
        self.outcome.gates.push(Gate::OneLayout);
        let mut present = Snapshot::of(self.scan, self.query)?;
        snapshot::select(&mut [&mut present], self.query)?;
        let twins = twins::twins(&present);
        if twins.shared == 0 && self.scan.inputs.len() > 1 {
            let fix = "Pass files that share types, and check the filters.";
            return Err(Error::new(
                self.path(),
                "the one-layout gate matches no type: no name is in more than one of the files",
                fix,
            ));
        }
        for (entry, detail) in twins.conflicts {
            self.outcome.violations.push(self.violation(
                Gate::OneLayout,
                &entry.name,
                &entry.source,
                detail,
            ));
        }
        Ok(())
    }
}
