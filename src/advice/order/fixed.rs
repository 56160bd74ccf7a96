//! Members that stay where they are, and that no other member crosses.

use crate::model::{Element, Extent, Language, Program, RecordId};
use crate::verify::Verified;

/// A heuristic: words that mark a member as reserved on purpose.
const RESERVED_WORDS: [&str; 7] = ["reserved", "rsvd", "rsv", "resv", "spare", "pad", "padding"];

fn is_reserved(name: &str) -> bool {
    let is_marker =
        |word: &str| RESERVED_WORDS.iter().any(|marker| marker.eq_ignore_ascii_case(word));
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    // `reserved_blocks` counts something; `kabi_reserved1` and `dwReserved` hold a place.
    words.next_back().is_some_and(|last| is_marker(last) || last.ends_with("Reserved"))
}

/// The members that the advice leaves in place.
pub fn fixed_members(verified: &Verified, id: RecordId) -> impl Iterator<Item = usize> {
    let program = &*verified.program;
    // The room of an undefined member may end in padding, which only the next member accounts for.
    let opaque = verified.opaque_members(id).flat_map(move |member| {
        let is_undefined = program[id].declaration.fields[member].ty.element == Element::Unknown;
        member..(member + 1 + usize::from(is_undefined)).min(program[id].members.len())
    });
    immovable_members(program, id).chain(reserved_members(program, id)).chain(opaque)
}

/// The members that seem to hold a place on purpose: a reserved field, or a marker of no size.
pub fn reserved_members(program: &Program, id: RecordId) -> impl Iterator<Item = usize> {
    let record = &program[id];
    let is_c = record.language().is_c_or_cpp();
    (0..record.members.len()).filter(move |&member| {
        let ty = record.declaration.fields[member].ty;
        let class = ty.single_record().map(|class| &program[class]);
        let is_marker = ty.extent == Extent::Array(0)
            || class.is_some_and(|class| class.observed.size == 0 && !class.members.is_empty());
        // Go's blank field is there for its padding, or to mark the type.
        let is_blank = record.language() == Language::Go && record.members[member].name == "_";
        (is_c && is_marker && immovable_members(program, id).all(|fixed| fixed != member))
            || is_blank
            || is_reserved(&record.members[member].name)
    })
}

/// The members that cannot move: a flexible array, and a last member that ends in one.
pub fn immovable_members(program: &Program, id: RecordId) -> impl Iterator<Item = usize> {
    let record = &program[id];
    let is_c = record.language().is_c_or_cpp();
    let open_ends: &[Extent] =
        if is_c { &[Extent::Flexible, Extent::Array(0)] } else { &[Extent::Flexible] };
    (0..record.members.len()).filter(move |&member| {
        record.declaration.fields[member].ty.extent == Extent::Flexible
            || (member + 1 == record.members.len() && ends_in(program, id, open_ends))
    })
}

/// Whether the record's last member, or that member's last, is an array with one of `extents`.
pub fn ends_in(program: &Program, id: RecordId, extents: &[Extent]) -> bool {
    let last = |id: RecordId| program[id].declaration.fields.last();
    std::iter::successors(last(id), |field| last(field.ty.single_record()?))
        .any(|field| extents.contains(&field.ty.extent))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_last_word_of_a_name_reserves() {
        let names = ["kabi_reserved1", "dwReserved", "__PAD", "reserved_blocks", "keypad"];
        assert_eq!(names.map(super::is_reserved), [true, true, true, false, false]);
    }
}
