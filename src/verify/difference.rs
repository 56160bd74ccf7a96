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

impl Difference {
    /// Whether the binary has the part earlier, or the record smaller, than the engine does.
    pub fn is_too_soon(&self) -> bool {
        self.actual < self.predicted
    }
}

/// One figure from the engine, and the same figure from the binary, in bits.
struct Check {
    subject: Subject,
    predicted: u64,
    actual: u64,
}

impl Check {
    fn of_bytes(subject: Subject, predicted: u64, actual: u64) -> Self {
        Self { subject, predicted: predicted * 8, actual: actual * 8 }
    }
}

fn by_offset(checks: impl Iterator<Item = Check>) -> Vec<Check> {
    let mut checks: Vec<Check> = checks.collect();
    checks.sort_by_key(|check| check.actual);
    checks
}

/// In the order in which the parts are placed, so that the first is the cause of the rest.
pub fn differences<'a>(
    record: &'a Record,
    declaration: &'a Declaration,
    layout: &'a Layout,
) -> impl Iterator<Item = Difference> + 'a {
    let observed = &record.observed;
    let vptr = observed.vptr.map(|actual| Check::of_bytes(Subject::Vptr, 0, actual));
    let bases = layout.bases.iter().zip(&observed.base_bytes).enumerate();
    let bases = bases.filter_map(|(base, (placed, &actual))| {
        Some(Check::of_bytes(Subject::Base(base), placed.offset(), actual?))
    });
    let vbptr = observed.vbptr.zip(layout.vbptr);
    let vbptr =
        vbptr.map(|(actual, (predicted, _))| Check::of_bytes(Subject::Vbptr, predicted, actual));
    let members = declaration.fields.iter().zip(&layout.fields).filter_map(|(field, placed)| {
        let member = field.member()?;
        let (predicted, actual) = (placed.bit_offset, observed.member_bits[member]);
        Some(Check { subject: Subject::Member(member), predicted, actual })
    });
    let virtual_bases = observed.virtual_bases.iter().filter_map(|&(class, actual)| {
        let placed = layout.virtual_bases.iter().find(|base| base.class == class)?.placement;
        Some(Check::of_bytes(Subject::VirtualBase(class), placed.offset(), actual))
    });
    let has_size = !observed.is_regrouped;
    let size = has_size.then(|| Check::of_bytes(Subject::Size, layout.size, observed.size));
    let align = observed
        .align
        .map(|actual| Check::of_bytes(Subject::Align, layout.align.into(), actual.into()));

    (vptr.into_iter().chain(by_offset(bases)).chain(vbptr).chain(members))
        .chain(by_offset(virtual_bases))
        .chain(size)
        .chain(align)
        .enumerate()
        .filter(|(_, check)| check.predicted != check.actual)
        .map(|(rank, Check { subject, predicted, actual })| Difference {
            subject,
            predicted,
            actual,
            rank,
        })
}

/// None where the layout is the binary's.
pub fn first_difference(
    record: &Record,
    declaration: &Declaration,
    layout: &Layout,
) -> Option<Difference> {
    differences(record, declaration, layout).next()
}
