//! The gates of `check`. One that matches no type is an error, and never a pass.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::build::Build;
use super::changes::compare;
use super::error::Error;
use super::one_layout::{Namesakes, namesakes};
use super::settings::{Accepted, Gates};
use super::snapshot::{Snapshot, select};
use crate::schema::{Change, ChangeKind, Gate, Outcome, SourceEntry, TypeEntry, Violation};

pub fn check<'a>(
    build: &'a Build<'a>,
    gates: &Gates,
    baseline: Option<Snapshot>,
    accepted: &'a [Accepted],
) -> Result<Outcome, Error> {
    let outcome = Outcome::new(build.query.cache_line, build.inputs().to_vec());
    let mut checker = Checker { build, accepted: Vec::new(), outcome };
    for accepted in accepted {
        checker.accept(accepted);
    }
    if let Some(baseline) = baseline {
        checker.against_baseline(baseline, gates.frozen)?;
    }
    for (pattern, &limit) in &gates.max_size {
        checker.each(Gate::MaxSize, pattern, |TypeEntry { size, .. }| {
            (*size > limit).then(|| format!("it is {size} bytes, over the limit of {limit}"))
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
    outcome.passed = outcome.violations.iter().all(|violation| violation.accepted.is_some())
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
    let holes = entry.holes.iter().map(|hole| format!(", at offset {}", hole.bit_offset / 8));
    let padded = entry.parts.iter().filter(|part| part.padding_bits > 0 || !part.holes.is_empty());
    let places: String =
        holes.chain(padded.map(|part| format!(", inside {}", part.name))).take(6).collect();
    Some(format!("padding takes {}{places}", amount(entry.bits.padding())))
}

struct Checker<'a> {
    build: &'a Build<'a>,
    /// Each with the names that it covers.
    accepted: Vec<(&'a Accepted, HashSet<&'a str>)>,
    outcome: Outcome,
}

impl<'a> Checker<'a> {
    fn accept(&mut self, accepted: &'a Accepted) {
        match self.build.names(&accepted.pattern) {
            Ok(names) => self.accepted.push((accepted, names.into_iter().collect())),
            Err(unknown) => self.outcome.warnings.push(format!(
                "`{}` is accepted, but no type matches it. {}",
                accepted.pattern,
                unknown.hint()
            )),
        }
    }

    /// Why the config file lets this type fail this gate, if it does.
    fn reason(&self, gate: Gate, name: &str) -> Option<String> {
        let (accepted, _) = self.accepted.iter().find(|(accepted, names)| {
            accepted.gate.is_none_or(|only| only == gate) && names.contains(name)
        })?;
        Some(accepted.reason.clone())
    }

    fn violation(
        &self,
        gate: Gate,
        name: &str,
        source: &Option<SourceEntry>,
        detail: String,
    ) -> Violation {
        let accepted = self.reason(gate, name);
        Violation { gate, name: Some(name.to_owned()), detail, source: source.clone(), accepted }
    }

    /// Checks each type that `pattern` matches. `fault` says what is wrong with one.
    fn each(
        &mut self,
        gate: Gate,
        pattern: &str,
        fault: impl Fn(&TypeEntry) -> Option<String>,
    ) -> Result<(), Error> {
        self.outcome.gates.push(gate);
        let entries = self.build.entries(pattern).map_err(|unknown| {
            let cause = format!("the {} gate `{pattern}` matches no type", gate.name());
            Error::new(self.build.path(), cause, unknown.hint())
        })?;
        for entry in entries {
            if let Some(detail) = fault(&entry) {
                let violation = self.violation(gate, &entry.name, &entry.source, detail);
                self.outcome.violations.push(violation);
            }
        }
        Ok(())
    }

    fn against_baseline(&mut self, mut baseline: Snapshot, is_frozen: bool) -> Result<(), Error> {
        let mut present = self.build.snapshot()?;
        select(&mut [&mut present, &mut baseline], self.build.query)?;
        compare(&baseline, &present, &mut self.outcome);
        if self.outcome.compared == 0 {
            return Err(Error::new(
                &baseline.path,
                format!("none of its types is in {}", self.build.path().display()),
                "Name the baseline of this binary, or write it again with --write-baseline.",
            ));
        }
        self.outcome.gates.push(Gate::Baseline);
        if is_frozen {
            self.outcome.gates.push(Gate::Frozen);
        }
        let violation = |change: &Change| {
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
        let mut savings = self.build.savings()?;
        savings.retain(|saving| self.reason(gate, saving.name).is_none());
        savings.sort_by_key(|saving| Reverse(saving.bytes));
        let total = savings.iter().map(|saving| saving.bytes).fold(0, u64::saturating_add);
        if total > budget {
            let largest = savings.iter().take(3);
            let largest: Vec<String> =
                largest.map(|saving| format!("{} in {}", saving.bytes, saving.name)).collect();
            let detail = format!(
                "reordering can save {total} bytes, over the budget of {budget}: {}",
                largest.join(", ")
            );
            let violation = Violation { gate, name: None, detail, source: None, accepted: None };
            self.outcome.violations.push(violation);
        }
        Ok(())
    }

    fn one_layout(&mut self) -> Result<(), Error> {
        self.outcome.gates.push(Gate::OneLayout);
        let mut present = self.build.snapshot()?;
        select(&mut [&mut present], self.build.query)?;
        let groups = namesakes(&present);
        if self.build.inputs().len() > 1 && !groups.iter().any(Namesakes::is_shared) {
            return Err(Error::new(
                self.build.path(),
                "the one-layout gate matches no type: no name is in more than one of the files",
                "Pass files that share types, and check the filters.",
            ));
        }
        for group in groups {
            if let Some(detail) = group.conflict(&present) {
                let TypeEntry { name, source, .. } = group.first();
                self.outcome.violations.push(self.violation(Gate::OneLayout, name, source, detail));
            }
        }
        Ok(())
    }
}
