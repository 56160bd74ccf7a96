//! The gate `abi`: can a program that was built against the old library run with the new one?
//!
//! `exports` looks for each old export in the new library, and compares the two types. `walk` follows
//! the named types from there, old and new side by side, as far as `visibility` says that a program
//! can see. `layouts` tells which changes to one record would break a program.

mod exports;
mod layouts;
mod visibility;
mod walk;

use super::accepts::Accepts;
use super::differ::Differ;
use super::error::Error;
use super::snapshot::Snapshot;
use crate::query::Filter;
use crate::schema::{AbiSummary, Gate, Interface, Outcome, Violation};
use visibility::Visibility;
use walk::Walk;

pub fn check(
    [old, new]: [&Snapshot; 2],
    public_headers: &[String],
    filter: &Filter,
    accepts: &Accepts,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let [released, built] = [old, new].map(|side| side.interfaces.as_deref().unwrap_or_default());
    let fix = "Name a shared library or a DLL. An object, an archive, and a PDB without its DLL export nothing.";
    if released.iter().all(|interface| interface.exports.is_empty()) {
        return Err(Error::new(
            &old.path,
            "the abi gate has nothing to check: it has no exports",
            fix,
        ));
    } else if built.is_empty() {
        return Err(Error::new(&new.path, "it has no export table", fix));
    }
    outcome.gates.push(Gate::Abi);
    outcome.abi = Some(AbiSummary { old_inputs: old.inputs.clone(), ..AbiSummary::default() });
    if filter.names_types() && outcome.gates.len() == 1 {
        outcome.warnings.push(
            "the abi gate judges all that the exports lead to, whatever --type and --path select"
                .to_owned(),
        );
    }
    let differ = Differ::new(old, new);
    for before in released {
        let Some(after) = counterpart(before, built) else {
            let detail = format!("there is no library for {} any more", before.target);
            outcome.violations.push(Violation::new(Gate::Abi, detail));
            continue;
        };
        let visibility = Visibility::new(old, before, public_headers, filter)?;
        let mut walk = Walk::new([before, after], &differ, visibility);
        outcome.violations.extend(exports::renamed_libraries(before, after));
        exports::check([before, after], &mut walk, accepts, outcome);
        walk.finish(accepts, outcome);
    }
    Ok(())
}

/// A later padscan may have a better name for a target's system, but not for its processor.
fn counterpart<'a>(old: &Interface, new: &'a [Interface]) -> Option<&'a Interface> {
    let processor = |interface: &Interface| interface.target.split('-').next().map(str::to_owned);
    let same = new.iter().find(|interface| interface.target == old.target);
    same.or_else(|| new.iter().find(|interface| processor(interface) == processor(old)))
}
