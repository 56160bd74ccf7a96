//! Random hierarchies through a compiler, and their tables against those that the rules derive.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::error::Error;
use super::harness::Harness;
use super::hierarchies::{CLASSES, Hierarchy, PRELUDE};
use crate::abi::vtables::{Entry, Stored, Table};
use crate::model::{RecordId, TableKind};
use crate::schema::{Status, VtableStatus};
use crate::verify::{Explained, Verified};

/// What became of one class that has tables.
pub struct Judged {
    pub rules: BTreeSet<&'static str>,
    pub status: VtableStatus,
    /// If the two disagree: how, and the source of the class and its bases.
    pub failure: Option<(String, String)>,
}

/// Compiles the hierarchies that have these numbers.
pub fn judge(harness: &Harness, seed: u64, numbers: Range<usize>) -> Result<Vec<Judged>, Error> {
    let random = |number| Hierarchy::random(seed, number, harness.abilities.target.is_msvc());
    let hierarchies: Vec<Hierarchy> = numbers.map(random).collect();
    let text: String = hierarchies.iter().map(Hierarchy::source).collect();
    let (_, mut program) =
        harness.compile(&format!("{PRELUDE}{text}"), true)?.programs.swap_remove(0);
    for record in program.records.iter_mut() {
        harness.compiler.flags.iter().for_each(|flag| record.declaration.dialect.apply_flag(flag));
    }
    let verified = Verified::new(program, harness.abilities.target);
    let (program, classes) = (&verified.program, Explained(&verified));
    let by_name: HashMap<&str, RecordId> =
        program.ids().map(|id| (&*program[id].name, id)).collect();
    let judge = |(hierarchy, class): (&Hierarchy, usize)| {
        let id = *by_name.get(&*hierarchy.name(class))?;
        let check = verified.vtable_check(id)?;
        let has_no_layout = verified.status(id) >= Status::Undecided;
        let difference = check
            .difference
            .clone()
            .or(has_no_layout.then(|| "the rules do not explain its layout".to_owned()));
        Some(Judged {
            rules: classes.tables(id).iter().flatten().flat_map(exercised).collect(),
            status: check.status,
            failure: difference.map(|said| {
                (
                    format!("{}: {said}", program[id].name),
                    format!("{PRELUDE}{}", hierarchy.excerpt(class)),
                )
            }),
        })
    };
    let all =
        hierarchies.iter().flat_map(|hierarchy| (0..CLASSES).map(move |class| (hierarchy, class)));
    Ok(all.filter_map(judge).collect())
}

fn exercised<'t>(table: &'t Table) -> impl Iterator<Item = &'static str> + 't {
    let of_entry = |entry: &Entry| match entry {
        Entry::CallOffset(..) => Some("vtable_call_offset"),
        Entry::BaseOffset(..) if table.kind == TableKind::Functions => Some("vtable_base_offset"),
        Entry::Call(call) => match call.this.stored {
            _ if call.is_unused => Some("vtable_unused_slot"),
            _ if call.adjusts_result => Some("thunk_for_result"),
            Some(Stored::CallOffset(_)) => Some("thunk_with_call_offset"),
            Some(Stored::Vtordisp(_)) => Some("thunk_with_vtordisp"),
            Some(Stored::VtordispEx { .. }) => Some("thunk_with_vtordispex"),
            None => (call.this.fixed != 0).then_some("thunk"),
        },
        _ => None,
    };
    let own = if table.kind == TableKind::Bases { "vbtable" } else { "vtable" };
    table.entries.iter().filter_map(of_entry).chain([own])
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::conform::samples::{assert_no_faults, compiler, for_each_reader};
    use crate::model::Language;

    #[test]
    #[ignore = "needs compilers"]
    fn every_table_is_the_compilers() {
        assert_no_faults(for_each_reader(1, |command, batch| {
            let compiler = compiler(command);
            let harness = Harness::new(&compiler, Language::Cpp).unwrap();
            let classes =
                judge(&harness, 7, batch as usize * 50..(batch as usize + 1) * 50).unwrap();
            // clang emits no table for an abstract class that has virtual bases.
            let in_binary = classes.iter().filter(|class| class.status == VtableStatus::Match);
            assert!(in_binary.count() * 10 > classes.len() * 8, "{command}");
            assert!(
                classes.iter().all(|class| class.status != VtableStatus::NotDerived),
                "{command}"
            );
            let fault = |(difference, source)| format!("{difference}\n{source}");
            classes.into_iter().map(|class| class.failure.map(fault)).collect()
        }));
    }
}
