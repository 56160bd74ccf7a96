//! The record of a class, a struct or a union.

use super::codeview::{self as cv, Properties};
use super::fault::Result;
use super::reader::{Reader, text};
use crate::model::RecordKind;

#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub kind: RecordKind,
    pub properties: Properties,
    /// The index of its field list.
    pub fields: u32,
    pub size: u64,
    pub name: &'a [u8],
    /// The mangled name. Empty where there is none.
    pub unique: &'a [u8],
}

/// What a record of this kind describes, if it is a class.
pub fn kind_of(leaf: u16) -> Option<RecordKind> {
    match leaf {
        cv::LF_CLASS | cv::LF_CLASS2 => Some(RecordKind::Class),
        cv::LF_UNION | cv::LF_UNION2 => Some(RecordKind::Union),
        cv::LF_STRUCTURE | cv::LF_STRUCTURE2 | cv::LF_INTERFACE | cv::LF_INTERFACE2 => {
            Some(RecordKind::Struct)
        }
        _ => None,
    }
}

impl<'a> Class<'a> {
    pub fn read(leaf: u16, kind: RecordKind, mut reader: Reader<'a>) -> Result<Self> {
        let is_wide = leaf >= cv::LF_CLASS2;
        // The count of members comes first in the narrow form, and before the size in the wide one.
        let properties = if is_wide { reader.u32()? } else { reader.skip(2)?.u16()?.into() };
        let (properties, fields) = (Properties::from_bits_retain(properties), reader.u32()?);
        if kind != RecordKind::Union {
            // The list of derived classes, and the shape of the vftable.
            reader.skip(8)?;
        }
        if is_wide {
            reader.numeric()?;
        }
        let (size, name) = (reader.numeric()?, reader.name()?);
        let has_unique_name = properties.contains(Properties::HAS_UNIQUE_NAME);
        let unique = if has_unique_name { reader.name()? } else { &[] };
        Ok(Self { kind, properties, fields, size, name, unique })
    }

    pub fn is_forward(&self) -> bool {
        self.properties.contains(Properties::FORWARD_REFERENCE)
    }

    /// What its forward references call it.
    pub fn key(&self) -> &'a [u8] {
        if self.unique.is_empty() { self.name } else { self.unique }
    }

    pub fn is_unnamed(&self) -> bool {
        is_placeholder(self.name)
    }

    /// The name that reports give the class.
    pub fn title(&self) -> String {
        if self.is_unnamed() {
            return self.kind.placeholder().to_owned();
        }
        match (self.rust_enum(), self.rust_variant()) {
            (Some(name), _) => text(name.trim_ascii_end()),
            (_, Some((owner, variant))) => text(&[owner.trim_ascii_end(), b"::", variant].concat()),
            _ => text(self.name),
        }
    }

    /// The enum's name and its own, if it is a struct inside a Rust enum.
    pub fn rust_variant(&self) -> Option<(&'a [u8], &'a [u8])> {
        let inside = self.name.strip_prefix(b"enum2$<")?;
        // A variant repeats the enum's arguments, so the end of the enum's name must be counted out.
        let mut depth = 1usize;
        let closes = |&byte: &u8| {
            depth = depth + usize::from(byte == b'<') - usize::from(byte == b'>');
            depth == 0
        };
        let (owner, rest) = inside.split_at(inside.iter().position(closes)?);
        Some((owner, rest.strip_prefix(b">::")?))
    }

    /// rustc describes the enum `E` as the union `enum2$<E>`.
    pub fn rust_enum(&self) -> Option<&'a [u8]> {
        match self.kind {
            RecordKind::Union => self.name.strip_prefix(b"enum2$<")?.strip_suffix(b">"),
            _ => None,
        }
    }
}

/// Whether the compiler put this name on a type that has none.
pub fn is_placeholder(name: &[u8]) -> bool {
    let last = &name[memchr::memrchr(b':', name).map_or(0, |colon| colon + 1)..];
    let is_marker = last.starts_with(b"<unnamed-") || last.starts_with(b"<anonymous-");
    last.is_empty()
        || last == b"__unnamed"
        || (is_marker && memchr::memchr(b'>', last) == Some(last.len() - 1))
}
