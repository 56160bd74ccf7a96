//! Places one member after another. Both ABI families, and the search for orders, step with it.

use super::layout::round_up;
use super::rule::Rule;

/// How a field takes room. Fields with equal footprints are interchangeable. All values are bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Footprint {
    Whole {
        size: u64,
        align: u64,
    },
    /// A System V bit-field: it moves to the next `align` only if it would overrun `unit`.
    Bits {
        width: u64,
        unit: u64,
        align: u64,
        requested: u64,
    },
    /// A Microsoft bit-field: it joins the open unit if that has its size and room for it.
    UnitBits {
        width: u64,
        unit: u64,
        align: u64,
    },
    /// `T :0` under System V.
    Break {
        align: u64,
    },
    /// `T :0` under Microsoft, which counts only after a bit-field.
    UnitBreak {
        align: u64,
    },
}

impl Footprint {
    /// Bits that no order can save.
    pub fn payload(self) -> u64 {
        match self {
            Self::Whole { size, .. } => size,
            Self::Bits { width, .. } | Self::UnitBits { width, .. } => width,
            Self::Break { .. } | Self::UnitBreak { .. } => 0,
        }
    }

    pub fn align(self) -> u64 {
        match self {
            Self::Bits { align, requested, .. } => align.max(requested),
            Self::Whole { align, .. }
            | Self::UnitBits { align, .. }
            | Self::Break { align }
            | Self::UnitBreak { align } => align,
        }
    }
}

/// A field's footprint, and what else the record needs to know about it.
pub(super) struct FieldNeeds {
    pub footprint: Footprint,
    /// What it raises the record's alignment to.
    pub record_align: u32,
    /// What it raises the record's required alignment to, under MSVC.
    pub required_align: u32,
    /// The rule for a whole member, or a bit-field that is too wide for its type.
    pub rule: Rule,
}

impl FieldNeeds {
    /// The alignment that the field is placed at, in bytes.
    pub fn align(&self) -> u32 {
        (self.footprint.align() / 8).max(1) as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    /// The first bit that nothing uses.
    pub next: u64,
    /// The end and the size of the Microsoft bit-field unit that is open, or zeros.
    unit_end: u64,
    unit: u64,
}

impl Cursor {
    pub fn at_byte(offset: u64) -> Self {
        Self { next: offset * 8, unit_end: 0, unit: 0 }
    }

    /// The first whole byte that is free, in bits.
    pub fn end(&self) -> u64 {
        round_up(self.next.max(self.unit_end), 8)
    }

    pub fn has_open_unit(&self) -> bool {
        self.unit != 0
    }

    pub fn digest(&self) -> u64 {
        self.next ^ self.unit_end << 24 ^ self.unit << 48
    }

    pub fn open_unit(&self) -> u64 {
        self.unit
    }

    /// The bits left in the open unit, if it has this size.
    pub fn room_in_unit(&self, unit: u64) -> u64 {
        if self.unit == unit { self.unit_end.saturating_sub(self.next) } else { 0 }
    }

    /// The same state, moved back by whole `period`s, for recognising states that repeat.
    pub fn phase(&self, period: u64) -> Self {
        let shift = self.next & !(period - 1);
        Self { next: self.next - shift, unit_end: self.unit_end.saturating_sub(shift), ..*self }
    }

    /// Returns the field's bit offset and, for a bit-field, the rule that chose it.
    pub fn place(&mut self, footprint: Footprint) -> (u64, Option<Rule>) {
        let (offset, rule) = match footprint {
            Footprint::Whole { align, .. } => (round_up(self.end(), align), None),
            Footprint::Bits { width, unit, align, requested } => {
                let next = round_up(self.next, requested);
                if (next & (align - 1)) + width > unit {
                    (round_up(next, align), Some(Rule::BitFieldCrosses))
                } else if next == self.next {
                    (next, Some(Rule::BitFieldShares))
                } else {
                    (next, Some(Rule::RequestedAlignment))
                }
            }
            Footprint::UnitBits { width, unit, align } => {
                let joins = self.unit == unit && self.next + width <= self.unit_end;
                let offset = if joins { self.next } else { round_up(self.end(), align) };
                let unit_end = if joins { self.unit_end } else { offset + unit };
                *self = Self { next: offset + width, unit_end, unit };
                let rule = if joins { Rule::BitFieldJoinsUnit } else { Rule::BitFieldOpensUnit };
                return (offset, Some(rule));
            }
            Footprint::Break { align } => {
                (round_up(self.next, align), Some(Rule::ZeroWidthBitField))
            }
            Footprint::UnitBreak { align } => {
                let align = if self.has_open_unit() { align } else { 8 };
                (round_up(self.end(), align), Some(Rule::ZeroWidthBitField))
            }
        };
        *self = Self { next: offset + footprint.payload(), unit_end: 0, unit: 0 };
        (offset, rule)
    }
}
