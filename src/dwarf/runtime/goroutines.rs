//! Finds the goroutines that no thread is running, so that their frames are searched too.

use super::Process;
use crate::model::runtime::Thread;

// Offsets in `runtime.g`, which starts with the bounds of its stack. Assembly code relies on them.
const SAVED_STACK_POINTER: u64 = 56;
const SAVED_PC: u64 = 64;
/// Before Go 1.25, and since.
const SAVED_FRAME_POINTER: [u64; 2] = [104, 96];
const MAX_GOROUTINES: u64 = 1 << 20;

/// The saved registers of each. None if the executable is not a Go program.
pub fn parked(process: &Process) -> Option<Vec<Thread>> {
    let all = process.modules[0].address_of("runtime.allgs")?;
    let field = |object: u64, offset| process.memory.word(object.checked_add(offset)?);
    let (first, count) = (field(all, 0)?, field(all, 8)?.min(MAX_GOROUTINES));
    let saved = |position: u64| {
        let goroutine = field(first, position * 8)?;
        let stack = field(goroutine, 0)?..field(goroutine, 8)?;
        let in_stack = |offset| field(goroutine, offset).filter(|word| stack.contains(word));
        // The saved address is that of the instruction after a call.
        let mut thread =
            Thread { pc: field(goroutine, SAVED_PC)?.checked_sub(1)?, ..Thread::default() };
        thread.registers[process.machine.stack_pointer()] = in_stack(SAVED_STACK_POINTER)?;
        thread.registers[process.machine.frame_pointer()] =
            SAVED_FRAME_POINTER.into_iter().find_map(in_stack)?;
        Some(thread)
    };
    Some((0..count).filter_map(saved).collect())
}
