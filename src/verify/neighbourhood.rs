//! The types whose hidden facts are reconsidered together when one of them has no explanation.

use std::collections::BTreeSet;

use super::verified::Verified;
use crate::model::RecordId;

/// A neighbourhood has at most this many types.
const TYPES: usize = 64;

/// Returns `id`, which is not judged yet, and the nearest explained types inside it. Every
/// explained type that contains one of those types is included too, so that a new fact cannot
/// affect a type outside the list. The list is in dependency order, which leaves `id` last.
pub fn neighbourhood(verified: &Verified, id: RecordId) -> Vec<RecordId> {
    let is_explained = |other: RecordId| other < id && verified.explained(other).is_some();
    let (mut found, mut inside, mut next) = (BTreeSet::from([id]), vec![id], 0);
    while let Some(&outer) = inside.get(next) {
        let held: BTreeSet<RecordId> = verified.program[outer].declaration.dependencies().collect();
        for part in held.into_iter().filter(|&part| is_explained(part)).take(TYPES) {
            let (mut grown, mut waiting) = (found.clone(), vec![part]);
            while grown.len() <= TYPES
                && let Some(other) = waiting.pop()
            {
                if grown.insert(other) {
                    waiting.extend(verified.users.of(other).filter(|&user| is_explained(user)));
                }
            }
            if grown.len() <= TYPES && !inside.contains(&part) {
                found = grown;
                inside.push(part);
            }
        }
        next += 1;
    }
    found.into_iter().collect()
}
