//! The allocator of musl 1.2.1 and later.
//!
//! A *group* has up to 32 slots of one size, and may itself lie in a larger group's slot. Its record
//! is apart from it, in a linked list of pages. A slot's header tells the size that was asked for.

use super::{Check, Search, Walk};
use crate::advice::MUSL_CLASSES;
use crate::heap::blocks::{RawBlock, Rounding};
use crate::heap::process::Memory;
use crate::schema::AllocatorKind;

const PAGE: u64 = 4096;
const UNIT: u64 = 16;
/// A slot's header lies in the last bytes of the slot before it.
const HEADER_BYTES: u64 = 4;

// A page of records starts with the allocator's secret, a link and its number of records.
const RECORDS: u64 = 24;
const RECORD_BYTES: u64 = 40;
const RECORDS_IN_PAGE: u64 = 101;
/// How far before the head of that list the secret stands. One more word holds the size of a
/// page, where that is not a constant.
const SECRET_BEFORE_HEAD: [u64; 2] = [56, 64];

pub fn walk(search: &Search) -> Option<Walk> {
    let memory = search.memory;
    let has_records = |page: u64, secret: u64| {
        page.is_multiple_of(PAGE)
            && secret != 0
            && memory.field(page, 0) == secret
            && memory.small_field(page, 16, 4) == RECORDS_IN_PAGE
    };
    let is_head = |&&(at, page): &&(u64, u64)| {
        SECRET_BEFORE_HEAD
            .iter()
            .any(|before| has_records(page, memory.field(at, before.wrapping_neg())))
    };
    let &(_, head) = search.static_pointers.iter().find(is_head)?;
    let (secret, mut seen) = (memory.field(head, 0), foldhash::HashSet::default());
    let pages = std::iter::successors(Some(head), |&page| Some(memory.field(page, 8)));
    let (mut walk, mut check) = (Walk::new(AllocatorKind::Musl, Rounding::Exact), Check::default());
    for page in pages.take_while(|&page| has_records(page, secret) && seen.insert(page)) {
        walk.own_record(page);
        for record in (0..RECORDS_IN_PAGE).map(|position| page + RECORDS + position * RECORD_BYTES)
        {
            if memory.field(record, 16) != 0 {
                check.note(add_group(memory, record, &mut walk).is_some());
            }
        }
    }
    Some(walk.checked(check, search.thread_pointers.len(), "groups"))
}

/// None if the group does not point back to its record, or if a slot's header is not its own.
fn add_group(memory: &Memory, record: u64, walk: &mut Walk) -> Option<()> {
    let [group, masks, bits] = [16, 24, 32].map(|offset| memory.field(record, offset));
    let (slots, mapped_bytes) = ((bits & 31) + 1, (bits >> 12 & 0xf_ffff_ffff) * PAGE);
    let stride = match (slots, mapped_bytes) {
        (1, 1..) => mapped_bytes - UNIT,
        _ => MUSL_CLASSES.get((bits >> 6 & 63) as usize)? * UNIT,
    };
    (memory.field(group, 0) == record).then_some(())?;
    walk.owned.push(group..group + mapped_bytes.max(UNIT + slots * stride));
    let mut outcome = Some(());
    for slot in 0..slots {
        if (masks | masks >> 32) >> slot & 1 != 0 {
            walk.free_bytes += stride;
            continue;
        }
        match block_in(memory, group + UNIT + slot * stride, stride, slot) {
            Some(block) => walk.blocks.extend(block),
            None => outcome = None,
        }
    }
    outcome
}

/// The inner None is for a slot that holds a group.
fn block_in(memory: &Memory, slot: u64, stride: u64, number: u64) -> Option<Option<RawBlock>> {
    const IS_SHIFTED: u64 = 7;
    const HOLDS_GROUP: u64 = 6;
    const HAS_LONG_TAIL: u64 = 5;
    // The byte holds the slot's number, and above it the unused bytes at its end or a mark.
    let mark = |start: u64| memory.small_field(start - 3, 0, 1);
    let shift =
        if mark(slot) >> 5 == IS_SHIFTED { UNIT * memory.small_field(slot - 2, 0, 2) } else { 0 };
    let (start, end) = (slot + shift, slot + stride - HEADER_BYTES);
    let unused = match mark(start) >> 5 {
        _ if mark(start) & 31 != number => return None,
        HOLDS_GROUP => return Some(None),
        HAS_LONG_TAIL => memory.small_field(end - 4, 0, 4),
        unused => unused,
    };
    Some(Some(RawBlock { start, usable: end.checked_sub(start + unused)?.max(1) }))
}
