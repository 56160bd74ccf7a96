//! Members that share a cache line, or lie on two.

use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::object::Object;
use crate::model::{RecordId, names};

/// A heuristic: what the names of atomic and lock types hold, in lower case.
const CONTENDED: [&str; 11] = [
    "atomic",
    "mutex",
    "spinlock",
    "spin_lock",
    "rwlock",
    "seqlock",
    "srwlock",
    "semaphore",
    "critical_section",
    "refcount_t",
    "unfair_lock",
];

/// A member is given as the record that declares it, and its position in that record.
#[derive(Default)]
pub struct Sharing {
    /// The atomics and locks on each line that has more than one.
    pub contended: BTreeMap<u64, Vec<(RecordId, usize)>>,
    /// Members that would fit on one line, and lie on two.
    pub straddling: Vec<(RecordId, usize)>,
}

/// For an object that starts on a cache line.
pub fn of(analysis: &Analysis, id: RecordId, cache_line: u64) -> Sharing {
    let mut sharing = Sharing::default();
    sharing.add(&Object::new(analysis, id), 0, cache_line * 8);
    sharing.contended.retain(|_, members| members.len() > 1);
    sharing
}

impl Sharing {
    fn add(&mut self, object: &Object, origin: u64, line_bits: u64) {
        for subobject in &object.subobjects {
            let Some(start) = subobject.start.map(|start| origin.saturating_add(start)) else {
                continue;
            };
            if object.is_transparent(subobject) {
                if let Some(inner) = object.inner(subobject) {
                    self.add(&inner, start, line_bits);
                }
                continue;
            }
            let Some((member, size @ 1..)) = object.member(subobject).zip(subobject.size) else {
                continue;
            };
            let (first, last) = (start / line_bits, start.saturating_add(size - 1) / line_bits);
            if first != last && size <= line_bits {
                self.straddling.push((object.id, member));
            }
            let spelled = &object.record().members[member].ty.spell();
            let class = subobject.class.map(|class| &object.analysis.record(class).name);
            if class.into_iter().chain([spelled]).any(|name| sounds_contended(name)) {
                self.contended.entry(first).or_default().push((object.id, member));
                if last != first {
                    self.contended.entry(last).or_default().push((object.id, member));
                }
            }
        }
    }
}

fn sounds_contended(type_name: &str) -> bool {
    let name = names::without_arguments(type_name).to_ascii_lowercase();
    !name.contains(['*', '&']) && CONTENDED.iter().any(|word| name.contains(word))
}
