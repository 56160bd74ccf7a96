//! Structs that describe a device's registers, whose offsets the hardware fixes.

use foldhash::HashSet;

use crate::advice::order::reserved_members;
use crate::model::{Naming, Program, RecordId, reachable};

/// The register blocks, and all that they hold by value.
pub fn register_blocks(program: &Program) -> HashSet<RecordId> {
    let mut blocks = HashSet::default();
    // A record comes after those that it holds, so one pass is enough.
    for id in program.ids() {
        // One volatile member alone is the usual way to write a lock or a counter.
        let is_volatile = program[id].members.len() > 1 && is_all_volatile(program, id, &blocks);
        if is_volatile || program[id].is_at_absolute_symbol {
            blocks.insert(id);
        }
    }
    reachable(blocks, |id| program[id].declaration.dependencies())
}

/// Reserved members do not count, since vendors' headers leave `volatile` off them.
fn is_all_volatile(program: &Program, id: RecordId, blocks: &HashSet<RecordId>) -> bool {
    let record = &program[id];
    let is_register = |member: usize| {
        let held = record.declaration.fields[member].ty.element.record();
        record.members[member].is_volatile
            || held.is_some_and(|held| {
                let is_anonymous = program[held].naming == Naming::Inline;
                blocks.contains(&held) || (is_anonymous && is_all_volatile(program, held, blocks))
            })
    };
    let mut members = 0..record.members.len();
    members.clone().any(is_register)
        && members.all(|member| {
            is_register(member) || reserved_members(program, id).any(|reserved| reserved == member)
        })
}
