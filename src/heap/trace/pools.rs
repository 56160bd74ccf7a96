//! Decides which of the objects that are no blocks of their own count.

use crate::heap::graph::NodeId;
use crate::heap::ledger::{Basis, Claim, Ledger, Loose};
use crate::heap::space::Space;

/// A block with fewer objects is likelier to be an unknown type that holds them.
const LEAST_IN_POOL: usize = 8;

/// The objects that do not count become anchors. A block that is half full of objects is a pool.
pub fn settle(ledger: &mut Ledger, space: &Space) {
    let mut loose: Vec<(u64, Loose)> = std::mem::take(&mut ledger.loose).into_iter().collect();
    // An object that was found before the one that holds it is only a member.
    loose.dedup_by(|(start, _), (outer_start, outer)| {
        *start - *outer_start < outer.bytes
            && !ledger.is_storage(outer.claim, *start - *outer_start)
    });
    let host = |start: u64| space.blocks.containing(start);
    for group in loose.chunk_by(|(one, _), (other, _)| host(*one) == host(*other)) {
        let Some(block) = host(group[0].0) else {
            ledger.loose.extend(group.iter().copied());
            continue;
        };
        let claim = ledger.claim(block.index);
        let is_pool = group.len() >= LEAST_IN_POOL;
        for &(start, object) in group {
            let is_in_storage = ledger.has_room_at(block, start);
            if is_in_storage && (is_pool || claim.is_some() || !object.claim.is_one_object()) {
                ledger.loose.insert(start, object);
            } else if is_in_storage {
                ledger.anchors.push((start, object.claim.ty));
            }
        }
        let filled: u64 = group.iter().map(|(_, object)| object.bytes).sum();
        if claim.is_none() && is_pool && filled >= block.usable / 2 {
            ledger.set(block, Claim::new(NodeId::VOID, Basis::Scalars, true));
        }
    }
}
