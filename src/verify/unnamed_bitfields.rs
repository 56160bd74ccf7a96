//! Unnamed bit-fields that could fill a gap. The engine decides which of them do.

use super::hidden_fact::UnnamedBitField;
use crate::abi::round_up;
use crate::model::{Element, Field};

/// A larger gap is not taken for reserved bits.
const MOST_BITS: u64 = 1024 * 8;

/// The place between two members. Offsets are bits.
pub struct BitGap {
    pub start: u64,
    /// The size of the type of the member on each side, where that is a bit-field.
    pub previous: Option<u32>,
    pub next: Option<u32>,
    /// Bit-fields follow Microsoft's rules.
    pub has_units: bool,
    /// Under those rules, where the unit of the previous member ends.
    pub unit_end: u64,
}

impl BitGap {
    /// Runs of bit-fields that may move the next member to bit `end`, the likeliest first.
    pub fn fillings(&self, end: u64) -> Vec<Vec<UnnamedBitField>> {
        if end <= self.start || end - self.start > MOST_BITS {
            return Vec::new();
        }
        let mut runs = Vec::new();
        for size in self.next.into_iter().chain(self.previous).chain([4, 1, 2, 8]) {
            let unit = u64::from(size) * 8;
            let opening = self.has_units.then_some((end - 1) % unit + 1);
            for width in [end - self.start, 0].into_iter().chain(opening) {
                if width <= unit {
                    runs.push(vec![UnnamedBitField::new(size, width)]);
                }
            }
        }
        if self.has_units {
            runs.extend(self.in_new_units(end));
        } else {
            runs.push(bytes_between(self.start, end).collect());
        }
        let mut distinct = Vec::new();
        for run in runs {
            if !distinct.contains(&run) {
                distinct.push(run);
            }
        }
        distinct
    }

    /// Runs that close the open unit, fill whole bytes, and open the unit of the next member.
    fn in_new_units(&self, end: u64) -> impl Iterator<Item = Vec<UnnamedBitField>> {
        let free = round_up(self.start.max(self.unit_end), 8);
        let size = self.next.unwrap_or(1);
        // Under packing a unit may open at any byte.
        let openings = [end - end % (u64::from(size) * 8), end - end % 8];
        openings.into_iter().filter(move |&opening| opening >= free).map(move |opening| {
            let mut run = Vec::new();
            if self.previous.is_some() {
                run.push(UnnamedBitField::new(1, 0));
            }
            run.extend(bytes_between(free, opening));
            if end > opening {
                run.push(UnnamedBitField::new(size, end - opening));
            }
            run
        })
    }
}

/// The size of a bit-field's type. None for any other field.
pub fn unit_bytes(field: &Field) -> Option<u32> {
    match (field.bit_width, field.ty.element) {
        (Some(1..), Element::Scalar(scalar)) if scalar.size > 0 => Some(scalar.size),
        _ => None,
    }
}

/// `char` fields, which raise no alignment, from one bit to another.
pub fn bytes_between(start: u64, end: u64) -> impl Iterator<Item = UnnamedBitField> {
    let end = end.min(start + MOST_BITS);
    let width = move |byte: u64| (byte * 8 + 8).min(end).saturating_sub((byte * 8).max(start));
    (start / 8..end.div_ceil(8)).map(move |byte| UnnamedBitField::new(1, width(byte)))
}
