//! Reads saved reports that record less than today's baselines, or that an older reader made.
//!
//! A difference that comes only from a better reader is no change to the binary.

use crate::model::names;
use crate::schema::{Language, Part, Status, TypeEntry, TypeKind};

/// Brings an entry up to the present readers, from those of revision `reader`.
pub fn migrate(entry: &mut TypeEntry, reader: u32) {
    // gcc gives a `transparent_union` no members, and revision 0 could take its bytes for padding.
    let is_transparent = entry.kind == TypeKind::Union && entry.language == Language::C;
    if reader == 0 && is_transparent && entry.parts.is_empty() && entry.size > 0 {
        let name = "(members not described)".to_owned();
        entry.parts.push(Part { name, bit_offset: Some(0), ..Part::default() });
        (entry.verdict.status, entry.align) = (Status::Incomplete, None);
    }
}

/// Whether two spellings are of different types, for a report that has no `meaning`. `is_mixed`
/// says that different compilers wrote them.
pub fn spells_another_type(old: &str, new: &str, is_mixed: bool) -> bool {
    // An unnamed type is called after its first user, which says nothing about this member.
    let declarators = [old, new].map(names::after_made_up_name);
    if old == new || (declarators[0].is_some() && declarators[0] == declarators[1]) {
        return false;
    }
    // A PDB drops the typedef of an unnamed enum, which leaves no name to compare.
    if [old, new].contains(&"<unnamed-tag>") {
        return false;
    }
    let (old, new) = (names::canonical(old), names::canonical(new));
    if !is_mixed {
        return old != new && !repeats_qualifier(&old, &new) && !repeats_qualifier(&new, &old);
    }
    let has_common_spelling = |name: &str| {
        !name.contains(['<', '(']) && !name.contains("complex") && !name.contains("_Atomic")
    };
    (has_common_spelling(&old) || has_common_spelling(&new))
        && names::unqualified(&old) != names::unqualified(&new)
}

/// Revision 0 could write the qualifier of an array of pointers twice: after the `*` where it
/// belongs, and again in front.
fn repeats_qualifier(long: &str, short: &str) -> bool {
    let pointer = short.rsplit_once('*').map_or("", |(_, pointer)| pointer);
    let without = |name: &str, qualifier| name.replacen(&format!("{qualifier} "), "", 1);
    let repeated =
        ["const", "volatile"].into_iter().filter(|qualifier| pointer.contains(qualifier));
    pointer.contains('[')
        && repeated.fold(long.to_owned(), |name, one| without(&name, one)) == short
}
