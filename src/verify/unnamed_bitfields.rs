//! Unnamed bit-fields that could fill a gap. The engine decides which of them do.

use super::hidden_fact::{HiddenFact, UnnamedBitField};
use super::spans::Span;
use crate::abi::{Rule, round_up};
use crate::model::{Declaration, Element, Field};

/// A larger gap is not taken for reserved bits.
const MOST_BITS: u64 = 1024 * 8;

/// Candidates that end at bit `end`, for the place before member `before`. `earlier` holds the
/// parts that come before that place, and nothing is free before `floor`.
pub fn unnamed_bitfields(
    declaration: &Declaration,
    has_units: bool,
    earlier: &[Span],
    before: usize,
    floor: u64,
    end: u64,
) -> Vec<HiddenFact> {
    let start = earlier.iter().map(|span| span.end).fold(floor, u64::max);
    let start = if declaration.is_union { 0 } else { start };
    if end <= start || end - start > MOST_BITS {
        return Vec::new();
    }
    let position = declaration.field_of(before).unwrap_or(declaration.fields.len());
    let unit_of = |field: Option<&Field>| match field? {
        Field { bit_width: Some(1..), ty, .. } => match ty.element {
            Element::Scalar(scalar) if scalar.size > 0 => Some(scalar.size),
            _ => None,
        },
        _ => None,
    };
    let next = unit_of(declaration.fields.get(position));
    let previous = unit_of(position.checked_sub(1).and_then(|at| declaration.fields.get(at)));

    let mut lists: Vec<Vec<UnnamedBitField>> = Vec::new();
    for size in next.into_iter().chain(previous).chain([4, 1, 2, 8]) {
        let unit = u64::from(size) * 8;
        let opening = has_units.then_some((end - 1) % unit + 1);
        let widths = [end - start, 0].into_iter().chain(opening).filter(|&width| width <= unit);
        lists.extend(widths.map(|width| vec![bit_field(size, width)]));
    }
    if has_units {
        let opener = earlier.iter().rfind(|span| span.rule == Rule::BitFieldOpensUnit);
        let open_until =
            opener.zip(previous).map(|(opener, size)| opener.start + u64::from(size) * 8);
        let free = round_up(start.max(open_until.unwrap_or(0)), 8);
        let unit = u64::from(next.unwrap_or(1)) * 8;
        // Under packing a unit may open at any byte.
        for opens_at in [end - end % unit, end - end % 8].into_iter().filter(|&at| at >= free) {
            let mut list = Vec::new();
            if previous.is_some() {
                list.push(bit_field(1, 0));
            }
            list.extend(bytes_between(free, opens_at));
            if end > opens_at {
                list.push(bit_field(next.unwrap_or(1), end - opens_at));
            }
            lists.push(list);
        }
    } else {
        lists.push(bytes_between(start, end).collect());
    }
    let mut distinct = Vec::new();
    for fact in lists.into_iter().map(|fields| HiddenFact::UnnamedBits { before, fields }) {
        if !distinct.contains(&fact) {
            distinct.push(fact);
        }
    }
    distinct
}

/// `char` fields, which raise no alignment, from one bit to another.
pub fn bytes_between(start: u64, end: u64) -> impl Iterator<Item = UnnamedBitField> {
    let end = end.min(start + MOST_BITS);
    let width = move |byte: u64| (byte * 8 + 8).min(end).saturating_sub((byte * 8).max(start));
    (start / 8..end.div_ceil(8)).map(move |byte| bit_field(1, width(byte)))
}

fn bit_field(type_bytes: u32, width: u64) -> UnnamedBitField {
    UnnamedBitField { type_bytes, width: width as u32 }
}
