//! The types inside the listed ones, which a page needs to open a member in place.

use foldhash::HashSet;

use super::ranking::Listed;
use super::scan::{Scan, TypeRef};
use crate::model::Naming;

/// Every base and member type that a listed type holds at any depth, and that is not listed itself.
pub fn held_by(scan: &Scan, listed: &[Listed]) -> Vec<TypeRef> {
    let mut waiting: Vec<TypeRef> = listed.iter().map(|listed| listed.at).collect();
    let (mut seen, mut held) = (HashSet::from_iter(waiting.iter().copied()), Vec::new());
    while let Some(holder) = waiting.pop() {
        let elements = scan.record(holder).declaration.elements();
        for id in elements.filter_map(|element| element.record()) {
            let at = TypeRef { id, ..holder };
            if seen.insert(at) {
                waiting.push(at);
                held.extend((scan.record(at).naming != Naming::Inline).then_some(at));
            }
        }
    }
    held.sort_by_key(|&at| (&scan.record(at).name, at));
    held
}
