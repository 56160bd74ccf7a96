//! Holds a layout from the engine against the one in the binary.

use crate::abi::Layout;
use crate::model::{Declaration, Record, RecordId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Vptr,
    Base(usize),
    Vbptr,
    Member(usize),
    VirtualBase(RecordId),
    Size,
    Align,
}

/// Both values are bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub subject: Subject,
    pub predicted: u64,
    pub actual: u64,
    /// How many checks come before this one.
    pub rank: usize,
}

/// In the order in which the parts are placed, so that the first is the cause of the rest.
pub fn differences<'a>(
    record: &'a Record,
    declaration: &'a Declaration,
    layout: &'a Layout,
) -> impl Iterator<Item = Difference> + 'a {
    let observed = &record.observed;
    let bytes = |subject, predicted: u64, actual: u64| (subject, predicted * 8, actual * 8);
    let by_offset = |mut checks: Vec<(Subject, u64, u64)>| {
        checks.sort_by_key(|check| check.2);
        checks
    };
    let vptr = observed.vptr.map(|actual| bytes(Subject::Vptr, 0, actual));
    let bases = layout.bases.iter().zip(&observed.base_bytes).enumerate().filter_map(
        |(base, (placed, &actual))| Some(bytes(Subject::Base(base), placed.offset(), actual?)),
    );
    let vbptr = observed.vbptr.zip(layout.vbptr);
    let vbptr = vbptr.map(|(actual, (predicted, _))| bytes(Subject::Vbptr, predicted, actual));
    let members = declaration.fields.iter().zip(&layout.fields).filter_map(|(field, placed)| {
        let member = field.member()?;
        Some((Subject::Member(member), placed.bit_offset, observed.member_bits[member]))
    });
    let virtual_bases = observed.virtual_bases.iter().filter_map(|&(class, actual)| {
        let placed = layout.virtual_bases.iter().find(|it| it.class == class)?.placement;
        Some(bytes(Subject::VirtualBase(class), placed.offset(), actual))
    });
    let size = (!observed.is_regrouped).then(|| bytes(Subject::Size, layout.size, observed.size));
    let align = observed.align.map(|it| bytes(Subject::Align, layout.align.into(), it.into()));

    (vptr.into_iter().chain(by_offset(bases.collect())).chain(vbptr).chain(members))
        .chain(by_offset(virtual_bases.collect()))
        .chain(size)
        .chain(align)
        .enumerate()
        .filter(|(_, check)| check.1 != check.2)
        .map(|(rank, (subject, predicted, actual))| Difference { subject, predicted, actual, rank })
}
