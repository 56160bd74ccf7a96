//! Weighs a command's samples while it runs on, and keeps the one with most memory in use.

use std::ops::Range;
use std::sync::mpsc::Receiver;

use crate::heap::process::memory::Memory;
use crate::heap::process::snapshot::{Segment, Snapshot, Weigh};
use crate::model::runtime::Thread;

/// The stacks of this many other samples are kept for their local variables.
const OTHER_MOMENTS: usize = 12;
/// The buffer that a program's first output allocates.
const OUTPUT_BUFFER_BYTES: u64 = 4200;

pub struct Sample {
    pub snapshot: Snapshot,
    /// It differs between processes, and between the programs that one process runs.
    pub program: usize,
    pub moment: Moment,
    /// The anonymous memory that was resident.
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Growing,
    Steady,
    Exit,
}

/// Returns the best sample, with the stacks of the others from the same program.
pub fn choose(samples: Receiver<Sample>, weigh: Weigh, on_weight: impl Fn(u64)) -> Option<Sample> {
    let (mut best, mut stacks) = (None::<(u64, Sample)>, Vec::new());
    for sample in samples {
        let weight = weigh(&sample.snapshot);
        let is_better = best.as_ref().is_none_or(|(best_weight, best)| {
            // At the exit, `main` has returned and its locals lead nowhere.
            let is_only_later = sample.moment == Moment::Exit
                && best.moment == Moment::Steady
                && best.program == sample.program;
            weight > best_weight + if is_only_later { OUTPUT_BUFFER_BYTES } else { 0 }
                || (weight == *best_weight
                    && best.moment == Moment::Growing
                    && sample.moment == Moment::Steady)
        });
        let loser = if is_better {
            on_weight(weight);
            best.replace((weight, sample))
        } else {
            Some((weight, sample))
        };
        if let Some((weight, loser)) = loser.filter(|(_, loser)| loser.moment != Moment::Exit) {
            stacks.push((weight, loser.program, loser.snapshot.stacks_only()));
            // The stacks from the best program's fullest heaps are the likeliest to lead into it.
            let program = best.as_ref().map(|(_, best)| best.program);
            stacks
                .sort_by_key(|&(weight, own, _)| std::cmp::Reverse((Some(own) == program, weight)));
            stacks.truncate(OTHER_MOMENTS);
        }
    }
    let (_, mut best) = best?;
    let own = stacks.into_iter().filter(|&(_, program, _)| program == best.program);
    best.snapshot.other_moments = own.map(|(.., snapshot)| snapshot).collect();
    Some(best)
}

impl Snapshot {
    /// The registers and the innermost frames of its first threads.
    fn stacks_only(&self) -> Self {
        const MAX_THREADS: usize = 8;
        const MAX_STACK_BYTES: u64 = 256 << 10;
        let (memory, threads) = (Memory::new(self), self.threads.iter().take(MAX_THREADS));
        let copy = |thread: &Thread| {
            let Range { start, end } = memory.stack_of(thread)?.1;
            let bytes = memory.get(start, MAX_STACK_BYTES.min(end - start))?;
            Some(Segment::whole(start, bytes.to_vec().into(), true))
        };
        Self {
            segments: threads.clone().filter_map(copy).collect(),
            threads: threads.cloned().collect(),
            ..Self::new(self.origin.clone(), self.machine)
        }
    }
}
