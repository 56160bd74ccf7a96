//! Tells the records that a compiler made up from those that someone declared.

use super::naming::is_nameless;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Role};
use crate::model::{Language, Naming, Record, Specials};

/// As far as the record's own entry tells.
pub fn naming(die: Die) -> Result<Naming> {
    let name = if die.abbrev.has(Attr::Name) { die.name()? } else { die.declaration()?.name()? };
    if is_generated_name(name, die.language()) || die.flag(Attr::Artificial) {
        Ok(Naming::Generated)
    } else if is_nameless(name) && die.node().namer == 0 {
        Ok(Naming::Unnamed)
    } else {
        Ok(Naming::Named)
    }
}

fn is_generated_name(name: &[u8], language: Language) -> bool {
    match language {
        // Closures, futures, vtables, tuples and wide pointers.
        Language::Rust => matches!(name.first(), Some(b'{' | b'(' | b'&' | b'*' | b'<')),
        Language::Go => is_generated_in_go(name),
        _ => {
            name.starts_with(b"<lambda")
                || name.ends_with(b".Frame")
                || name.ends_with(b"coro_frame_ty")
        }
    }
}

fn is_generated_in_go(name: &[u8]) -> bool {
    let before_arguments = name.split(|&byte| byte == b'[').next().unwrap_or(name);
    // The linker describes maps, channels, slices and strings as structs.
    before_arguments.contains(&b'<')
        || !before_arguments.contains(&b'.')
        || [&b"noalg."[..], b"map.", b"struct { F uintptr"].iter().any(|prefix| name.starts_with(prefix))
        // Generic code is compiled once for each shape of its arguments.
        || memchr::memmem::find(name, b"go.shape.").is_some()
}

/// Recognises a C++ closure or coroutine frame by its members or its scope.
pub fn finish_cpp(die: Die, record: &mut Record) {
    // Only a closure that captures a pack has two members of one name.
    let repeats_a_name = || {
        let mut pairs = record.members.windows(2);
        pairs.any(|pair| pair[0].name == pair[1].name && !pair[0].name.is_empty())
    };
    let is_in_a_frame = || {
        die.scope().is_some_and(|scope| scope.abbrev.role == Role::Record)
            && record.name.contains(".coro_frame_ty::")
    };
    if (record.naming == Naming::Unnamed && repeats_a_name()) || is_in_a_frame() {
        record.naming = Naming::Generated;
    }
    if record.naming == Naming::Generated {
        record.declaration.specials |= Specials::USER_OTHER_CTOR;
        if let Some(scope) = record.name.strip_suffix(record.kind.placeholder()) {
            record.name = format!("{scope}(lambda)");
        }
    }
}
