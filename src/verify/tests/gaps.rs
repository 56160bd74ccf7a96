//! The runs of unnamed bit-fields that are proposed for a gap.

use crate::verify::hidden_fact::UnnamedBitField;
use crate::verify::unnamed_bitfields::{BitGap, bytes_between};

const OPEN: BitGap = BitGap { start: 3, previous: None, next: None, has_units: false, unit_end: 0 };

/// Each run as `SIZE:WIDTH` for each of its fields.
fn fillings(gap: &BitGap, end: u64) -> Vec<String> {
    let spelled = |run: Vec<_>| {
        let fields = run
            .iter()
            .map(|field: &UnnamedBitField| format!("{}:{}", field.type_bytes, field.width));
        fields.collect::<Vec<_>>().join(" ")
    };
    gap.fillings(end).into_iter().map(spelled).collect()
}

#[test]
fn the_type_of_a_neighbour_is_tried_first() {
    let gap = BitGap { previous: Some(8), next: Some(2), ..OPEN };
    let expected = ["2:16", "2:0", "8:16", "8:0", "4:16", "4:0", "1:0", "1:5 1:8 1:3"];
    assert_eq!(fillings(&gap, 19), expected);
}

#[test]
fn under_microsoft_rules_the_open_unit_is_closed_first() {
    let gap = BitGap { previous: Some(2), next: Some(4), has_units: true, unit_end: 16, ..OPEN };
    let expected = [
        "4:0",
        "4:10",
        "2:0",
        "2:10",
        "1:0",
        "1:2",
        "8:39",
        "8:0",
        "8:42",
        "1:0 1:8 1:8 4:10",
        "1:0 1:8 1:8 1:8 4:2",
    ];
    assert_eq!(fillings(&gap, 42), expected);
    let after_whole_member = BitGap { start: 8, has_units: true, ..OPEN };
    assert_eq!(fillings(&after_whole_member, 24).last().unwrap(), "1:8 1:8");
}

#[test]
fn a_gap_is_at_least_a_bit_and_at_most_a_kibibyte() {
    let is_filled = |end| !OPEN.fillings(end).is_empty();
    assert_eq!([2, 3, 4, 8195, 8196].map(is_filled), [false, false, true, true, false]);
    assert_eq!(bytes_between(8, u64::MAX).count(), 1024);
}
