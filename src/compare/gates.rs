//! The gates of `check`. One that matches no type is an error, and never a pass.

use super::abi;
use super::accepts::Accepts;
use super::build::Binaries;
use super::changes::compare;
use super::differ::Differ;
use super::error::Error;
use super::freeze::{frozen_names, note_unjudged};
use super::one_layout::{Namesakes, namesakes};
use super::regressions::regressions;
use super::settings::{Accepted, Gates};
use super::snapshot::{FILTERED, Snapshot, is_stable, select};
use super::unjudged::Notes;
use super::waste::{self, Judged};
use crate::schema::{Gate, Outcome, TypeEntry, Violation};

pub fn check<'a>(
    build: &'a Binaries<'a>,
    gates: &Gates,
    baseline: Option<Snapshot>,
    released: Option<Snapshot>,
    accepted: &'a [Accepted],
) -> Result<Outcome, Error> {
    let outcome = Outcome::new(build.query.advice.cache_line, build.inputs().to_vec());
    let accepts = Accepts::new(build, &Vec::from_iter(baseline.iter().chain(&released)), accepted);
    let mut checker = Checker { build, accepts, outcome };
    if let Some(baseline) = baseline {
        checker.against_baseline(baseline, gates)?;
    }
    if gates.no_new_waste {
        let judged = waste::no_new_waste(build, &checker.outcome, &checker.accepts)?;
        checker.add(Gate::NoNewWaste, judged);
    }
    for (pattern, limit) in &gates.max_size {
        checker.each(Gate::MaxSize, pattern, |TypeEntry { size, .. }| {
            (size > limit).then(|| format!("it is {size} bytes, over the limit of {limit}"))
        })?;
    }
    for pattern in &gates.no_padding {
        checker.each(Gate::NoPadding, pattern, hidden_padding)?;
    }
    if let Some(budget) = gates.max_reclaimable {
        checker.add(Gate::MaxReclaimable, waste::within_budget(build, budget, &checker.accepts)?);
        Notes::of(Gate::MaxReclaimable, &mut checker.outcome).types(build.filtered()?, FILTERED);
    }
    if gates.one_layout {
        checker.one_layout()?;
    }
    let Checker { accepts, mut outcome, .. } = checker;
    if let Some(released) = &released {
        let sides = [released, &build.interface()?];
        abi::check(sides, &gates.public_headers, &build.query.filter, &accepts, &mut outcome)?;
    }
    outcome.gates.dedup();
    outcome.warnings.extend(accepts.warnings(&outcome.gates));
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
    build: &'a Binaries<'a>,
    accepts: Accepts<'a>,
    outcome: Outcome,
}

impl Checker<'_> {
    fn fail(&mut self, gate: Gate, entry: &TypeEntry, detail: String) {
        let violation = Violation::about(gate, &entry.name, &entry.source, detail);
        self.outcome.violations.push(self.accepts.judge(violation));
    }

    fn add(&mut self, gate: Gate, Judged { violations, not_searched }: Judged) {
        self.outcome.gates.push(gate);
        self.outcome.violations.extend(violations);
        let reason = "no smaller order was searched for. `padscan show FILE TYPE` says why.";
        Notes::of(gate, &mut self.outcome).unnamed_types(not_searched, reason);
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
            let cause = format!("the {gate} gate `{pattern}` matches no type");
            Error::new(self.build.path(), cause, unknown.hint())
        })?;
        for entry in entries {
            if let Some(detail) = fault(&entry) {
                self.fail(gate, &entry, detail);
            }
        }
        Ok(())
    }

    fn against_baseline(&mut self, mut baseline: Snapshot, gates: &Gates) -> Result<(), Error> {
        let mut present = self.build.snapshot()?;
        let left_out = select(&mut [&mut present, &mut baseline], &self.build.query.filter)?;
        self.outcome.warnings.extend(left_out.warning());
        let notes = &mut Notes::of(Gate::Baseline, &mut self.outcome);
        left_out.note(notes, |_| true);
        compare(&baseline, &present, self.build.query.draws_changes || gates.no_new_waste, notes);
        if self.outcome.compared == 0 && self.outcome.renames.is_empty() {
            return Err(Error::new(
                &baseline.path,
                format!("none of its types is in {}", self.build.path().display()),
                "Name the baseline of this binary, or write it again with --write-baseline.",
            ));
        }
        self.outcome.gates.push(Gate::Baseline);
        let frozen = frozen_names(gates, &baseline, &present)?;
        if let Some(frozen) = &frozen {
            self.outcome.gates.push(Gate::Frozen);
            let notes = &mut Notes::of(Gate::Frozen, &mut self.outcome);
            note_unjudged(gates, frozen, &baseline, &left_out, notes);
        }
        let violations = regressions(&self.outcome, &frozen.unwrap_or_default(), &self.accepts);
        self.outcome.violations.extend(violations);
        Ok(())
    }

    fn one_layout(&mut self) -> Result<(), Error> {
        self.outcome.gates.push(Gate::OneLayout);
        let mut present = self.build.snapshot()?;
        let left_out = select(&mut [&mut present], &self.build.query.filter)?;
        left_out.note(&mut Notes::of(Gate::OneLayout, &mut self.outcome), |entry| {
            is_stable(&entry.name)
        });
        let (groups, mut differ) = (namesakes(&present), Differ::new(&present, &present));
        differ.is_mixed = present.compilers().len() > 1;
        if groups.is_empty()
            || self.build.inputs().len() > 1 && !groups.iter().any(Namesakes::is_shared)
        {
            return Err(Error::new(
                self.build.path(),
                "the one-layout gate matches no type: no name is in more than one of the files",
                "Pass files that share types, and check the filters.",
            ));
        }
        for group in groups {
            if let Some(detail) = group.conflict(&present, &differ) {
                self.fail(Gate::OneLayout, group.first(), detail);
            }
        }
        Ok(())
    }
}
