//! Walks a compressed section's units while later ones are still inflating.
//!
//! The section is never in memory whole. That serves only units that stand alone. At any other, and
//! at any damage, this gives up, and `collect` reads the inflated section.

use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender};

use gimli::UnitType;
use rayon::prelude::*;

use super::dedup::Dedup;
use super::worker::{Worker, gather};
use crate::abi::Target;
use crate::dwarf::decode::Request;
use crate::dwarf::index::{Dwarf, Root};
use crate::dwarf::raw::Reader;
use crate::input::{DwarfFile, Progress};
use crate::model::Batch;

/// With a larger unit, little of the walk could run while the section inflates.
const MOST_BYTES: usize = 64 << 20;
/// Units that may wait, inflated, for a worker.
const QUEUE: usize = 4;

struct Inflated {
    position: usize,
    /// The unit fills its first `length` bytes.
    buffer: Vec<u8>,
    length: usize,
}

pub fn collect_while_inflating(
    file: &DwarfFile,
    target: &'static Target,
    request: Request,
    progress: &Progress,
) -> Option<Batch> {
    let section = file.deflated_info.as_ref()?;
    // With only one thread, it is faster to inflate the whole section first.
    if rayon::current_num_threads() == 1 {
        return None;
    }
    let ((sender, units), (used, spare)) = (mpsc::sync_channel(QUEUE), mpsc::channel());
    let (dedup, units, has_failed) = (Dedup::new(), Mutex::new(units), AtomicBool::new(false));
    let next = || units.lock().ok()?.recv().ok();
    let work = |_| {
        let mut worker = Worker::new(&dedup, request);
        while let Some(Inflated { position, buffer, length }) = next() {
            let read = |dwarf: Dwarf| {
                stands_alone(&dwarf)
                    && matches!(worker.read_unit(&dwarf, &dwarf.units[0], position), Ok(None))
            };
            if !Dwarf::of_lone_unit(file, &buffer[..length], target).is_some_and(read) {
                has_failed.store(true, Relaxed);
            }
            progress.advance(length);
            // After the last unit, nobody takes a buffer back.
            let _ = used.send(buffer);
        }
        worker
    };
    progress.expect(section.size as usize);
    let workers = std::thread::scope(|scope| {
        let inflater = scope.spawn(|| inflate(file, sender, spare, &has_failed));
        let workers: Vec<Worker> =
            (0..rayon::current_num_threads()).into_par_iter().map(work).collect();
        inflater.join().ok()?.map(|()| workers)
    })?;
    if has_failed.into_inner() {
        return None;
    }
    let mut batch = Batch::default();
    gather(workers, &dedup, &mut batch);
    batch.damage.is_empty().then_some(batch)
}

/// Whether its only unit can be read without any other.
fn stands_alone(dwarf: &Dwarf) -> bool {
    let unit = &dwarf.units[0];
    let Ok(abbrevs) = unit.abbrevs() else { return false };
    unit.kind == UnitType::Compilation
        && Root::read(dwarf, unit, &abbrevs).is_ok_and(|root| root.names_its_compiler())
        && !abbrevs.refers_to_other_units()
}

/// None unless the section is a whole number of units, with the right size and checksum.
fn inflate(
    file: &DwarfFile,
    units: SyncSender<Inflated>,
    spare: Receiver<Vec<u8>>,
    has_failed: &AtomicBool,
) -> Option<()> {
    let section = file.deflated_info.as_ref()?;
    let (mut reader, mut left, mut word) = (section.reader()?, section.size, [0; 4]);
    for position in 0.. {
        if left == 0 || has_failed.load(Relaxed) {
            break;
        }
        reader.read_exact(&mut word).ok()?;
        let length = Reader::new(&word, 0).fixed(4, file.is_big_endian).ok()?;
        let length = Some(length as usize).filter(|&length| length <= MOST_BYTES)? + word.len();
        left = left.checked_sub(length as u64)?;
        let mut buffer = spare.try_recv().unwrap_or_default();
        buffer.resize(buffer.len().max(length), 0);
        buffer[..word.len()].copy_from_slice(&word);
        reader.read_exact(&mut buffer[word.len()..length]).ok()?;
        units.send(Inflated { position, buffer, length }).ok()?;
    }
    (reader.read(&mut word).ok()? == 0).then_some(())
}
