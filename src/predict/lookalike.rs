//! Tells two targets apart by a program's layouts, where its file does not name its system.

use crate::abi::{self, Layout, Target};
use crate::model::{Program, Record};

/// The target whose rules give more of the program's layouts: `guess`, or its lookalike. The note
/// says so where the choice matters and no type decides it.
pub fn closest_target(
    program: &Program,
    guess: &'static Target,
) -> (&'static Target, Option<String>) {
    let matters = |other: &&Target| {
        program.records.iter().map(|record| &record.declaration).any(|declaration| {
            let measure = |target: &Target, element| target.measure(element, &declaration.dialect);
            declaration.elements().any(|element| measure(guess, element) != measure(other, element))
        })
    };
    let Some(other) = guess.lookalike().filter(matters) else { return (guess, None) };
    match reproduced(program, guess).cmp(&reproduced(program, other)) {
        std::cmp::Ordering::Greater => (guess, None),
        std::cmp::Ordering::Less => (other, None),
        std::cmp::Ordering::Equal => {
            let (guess_name, other_name) = (guess.name, other.name);
            let note = format!(
                "its types fit {other_name} too, which aligns some of them otherwise: \
                 assuming {guess_name}"
            );
            (guess, Some(note))
        }
    }
}

/// How many records have the layout that `target` gives them, with nothing assumed.
fn reproduced(program: &Program, target: &Target) -> usize {
    let mut layouts = Vec::new();
    for record in &program.records {
        layouts.push(abi::lay_out(&record.declaration, target, &layouts).ok());
    }
    let is_observed = |Record { observed, .. }: &Record, layout: &Layout| {
        let offsets = layout.fields.iter().map(|placed| &placed.bit_offset);
        layout.size == observed.size && offsets.eq(&observed.member_bits)
    };
    let pairs = program.records.iter().zip(&layouts);
    pairs
        .filter(|(record, layout)| layout.as_ref().is_some_and(|ours| is_observed(record, ours)))
        .count()
}
