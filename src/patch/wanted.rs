//! What the binary says of a type, as far as its source must be read against it.

use std::path::PathBuf;

use super::study::{Wanted, WantedMember};
use super::text::{Sources, trivia};
use crate::model::{Element, Language, Record, Source, names, paths};

pub fn recorded_path(source: &Source) -> PathBuf {
    paths::join(source.build_folder.as_deref().unwrap_or_default(), &source.file).into()
}

pub fn wanted(record: &Record, is_named: bool, sources: &Sources) -> Wanted {
    let member = |position: usize| {
        let (own, field) = (&record.members[position], &record.declaration.fields[position]);
        WantedMember {
            name: own.name.clone(),
            type_name: own.ty.spell(),
            line: own.line as usize,
            scalar_bytes: match field.ty.element {
                Element::Scalar(scalar) => Some(u64::from(scalar.size) * field.ty.extent.count()),
                _ => None,
            },
            bit_width: field.bit_width,
            narrow_type: None,
            is_boxed: false,
        }
    };
    let own_name = names::unqualified(&record.name);
    let scopes = trivia::words(&record.name[..record.name.len() - own_name.len()]);
    let position = |source: &Source| {
        Some((sources.recorded_as(&recorded_path(source))?, source.line as usize))
    };
    Wanted {
        name: own_name.split(['<', '[']).next().unwrap_or(own_name).to_owned(),
        aliases: record.aliases.iter().map(|alias| names::identifier(alias).to_owned()).collect(),
        scopes: scopes.map(str::to_owned).collect(),
        position: record.source.as_ref().and_then(position),
        members: (0..record.members.len()).map(member).collect(),
        is_cpp: record.language() == Language::Cpp,
        is_named,
    }
}
