//! Members that stay where they are, and that no other member crosses.

use crate::model::{Extent, Language, Program, RecordId};

/// A heuristic: words that mark a member as reserved on purpose.
const RESERVED_WORDS: [&str; 7] = ["reserved", "rsvd", "rsv", "resv", "spare", "pad", "padding"];

fn is_reserved(name: &str) -> bool {
    let is_marker = |word: &str| RESERVED_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    // `reserved_blocks` counts something; `kabi_reserved1` and `dwReserved` hold a place.
    words.next_back().is_some_and(|last| is_marker(last) || last.ends_with("Reserved"))
}

/// For each member, whether it is fixed: a flexible array, a marker of no size, or a reserved field.
pub fn fixed_members(program: &Program, id: RecordId) -> Vec<bool> {
    let record = &program[id];
    let is_c = matches!(record.language(), Language::C | Language::Cpp);
    let fields = record.declaration.fields.iter().zip(&record.members);
    let mut fixed: Vec<bool> = fields
        .map(|(field, member)| {
            let class = field.ty.single_record().map(|class| &program[class]);
            let is_marker = field.ty.extent == Extent::Array(0)
                || class.is_some_and(|it| it.observed.size == 0 && !it.members.is_empty());
            field.ty.extent == Extent::Flexible || (is_c && is_marker) || is_reserved(&member.name)
        })
        .collect();
    if let Some(last) = fixed.last_mut() {
        *last |= is_c && ends_in(program, id, &[Extent::Flexible, Extent::Array(0)]);
    }
    fixed
}

/// Whether the record's last member, or that member's last, is an array with one of `extents`.
pub fn ends_in(program: &Program, id: RecordId, extents: &[Extent]) -> bool {
    let last = |id: RecordId| program[id].declaration.fields.last();
    std::iter::successors(last(id), |field| last(field.ty.single_record()?))
        .any(|field| extents.contains(&field.ty.extent))
}
