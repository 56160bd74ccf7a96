//! A member as its language declares it.

use crate::model::{Language, Record};

/// `member` is a position in the record. There is no closing semicolon or comma.
pub fn declare(record: &Record, member: usize) -> String {
    let (name, ty) = (&record.members[member].name, &record.members[member].ty);
    match (record.language(), record.declaration.fields[member].bit_width) {
        (Language::Rust, _) => format!("{name}: {}", ty.spell()),
        (Language::Go, _) => format!("{name} {}", ty.spell()),
        (_, Some(width)) => format!("{} : {width}", ty.declare(name)),
        (_, None) => ty.declare(name).trim_end().to_owned(),
    }
}
