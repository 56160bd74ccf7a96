//! Finds the strings that equal an earlier one.

use foldhash::HashMap;

use crate::heap::census::Census;
use crate::heap::site::Site;

/// Only this many distinct strings are remembered, which bounds the memory that takes.
const MAX_STRINGS: usize = 3 << 20;
const EXAMPLE_BYTES: usize = 60;

/// A string's buffer. There can be millions, so its figures stop at 32 bits.
pub struct Text {
    pub hash: u64,
    pub site: Option<Site>,
    /// What the allocator gives it, and the parts of that which `Observed` has.
    pub cost: u32,
    pub spare_bytes: u32,
    pub unwritten_bytes: u32,
}

#[derive(Default)]
pub struct Texts<'a> {
    pub all: Vec<Text>,
    /// Parallel to `all`, or empty if no string may be shown.
    pub contents: Vec<&'a [u8]>,
}

/// Every copy but the first counts as a duplicate, and then its spare capacity does not count too.
pub fn charge_duplicates(lists: &[Texts], census: &mut Census) {
    let count: usize = lists.iter().map(|list| list.all.len()).sum();
    let mut copies = HashMap::with_capacity_and_hasher(count.min(MAX_STRINGS), Default::default());
    for list in lists {
        for (position, text) in list.all.iter().enumerate() {
            let Some(seen) = copies.get_mut(&text.hash) else {
                copies.extend((copies.len() < MAX_STRINGS).then_some((text.hash, 1u32)));
                continue;
            };
            *seen = seen.saturating_add(1);
            let Some(observed) = text.site.and_then(|site| census.members.get_mut(&site)) else {
                continue;
            };
            observed.duplicate_bytes += u64::from(text.cost);
            observed.spare_bytes -= u64::from(text.spare_bytes);
            observed.unwritten_bytes -= u64::from(text.unwritten_bytes);
            if let Some(contents) = list.contents.get(position)
                && observed.commonest.as_ref().is_none_or(|(most, _)| *seen > *most)
            {
                let start = String::from_utf8_lossy(&contents[..contents.len().min(EXAMPLE_BYTES)]);
                observed.commonest = Some((*seen, start.into_owned()));
            }
        }
    }
}
