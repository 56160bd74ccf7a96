//! Splits BTF into its types, and finds their names.

use std::borrow::Cow;

use crate::model::{Qualifier, limits, names};

// The kinds of entry, under the kernel's names for them.
const INT: u32 = 1;
const PTR: u32 = 2;
const ARRAY: u32 = 3;
const STRUCT: u32 = 4;
const UNION: u32 = 5;
const ENUM: u32 = 6;
const FWD: u32 = 7;
const TYPEDEF: u32 = 8;
const VOLATILE: u32 = 9;
const CONST: u32 = 10;
const RESTRICT: u32 = 11;
const FUNC: u32 = 12;
const FUNC_PROTO: u32 = 13;
const VAR: u32 = 14;
const DATASEC: u32 = 15;
const FLOAT: u32 = 16;
const DECL_TAG: u32 = 17;
const TYPE_TAG: u32 = 18;
const ENUM64: u32 = 19;

/// Places in the header. Each section has an offset there, and then a length.
const HEADER_LENGTH_AT: usize = 4;
const TYPES_AT: usize = 8;
const STRINGS_AT: usize = 16;
const LAYOUTS_AT: usize = 24;
/// The bytes that every entry starts with.
const HEAD: usize = 12;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Fault {
    #[error("its BTF ends too early")]
    Truncated,
    #[error("it refers to the type {0}, which is not there")]
    NoSuchType(u32),
    #[error("it refers to the type {0}, which no member can have")]
    WrongKind(u32),
    #[error("the type {0} leads back to itself")]
    Cycle(u32),
    #[error("it has a name at {0}, where there is none")]
    NoSuchName(u32),
    #[error("it holds a size or an offset of {0}, which cannot be right")]
    OutOfRange(u32),
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

/// An entry of a kind that is newer than padscan, where the header does not say how long that is.
pub struct Unread {
    pub kind: u32,
    /// Past the entry's head.
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Pointer,
    Array,
    Struct,
    Union,
    /// The number is how many words each enumerator's value takes.
    Enum(usize),
    Forward,
    Typedef,
    Qualifier(Option<Qualifier>),
    Prototype,
    Function,
    Variable,
    Float,
    Other,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub kind: Kind,
    pub name: u32,
    pub flag: bool,
    /// A size or a type, as the kind has it.
    pub value: u32,
    extra: &'a [u8],
    is_big_endian: bool,
}

impl Entry<'_> {
    /// The words that follow the entry's head, in groups of `N`.
    pub fn groups<const N: usize>(&self) -> impl Iterator<Item = [u32; N]> {
        let group =
            |bytes| std::array::from_fn(|at| word(bytes, at * 4, self.is_big_endian).unwrap_or(0));
        self.extra.chunks_exact(4 * N).map(group)
    }
}

fn word(bytes: &[u8], at: usize, is_big_endian: bool) -> Option<u32> {
    let word = *bytes.get(at..)?.first_chunk()?;
    Some(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
}

#[derive(Default)]
pub struct Table<'a> {
    entries: Vec<Entry<'a>>,
    /// Split BTF numbers its strings on from its base's.
    strings: Vec<&'a [u8]>,
}

/// The kind, and the words that follow the head of an entry with `count` items.
fn known_kind(code: u32, count: usize) -> Option<(Kind, usize)> {
    Some(match code {
        INT => (Kind::Int, 1),
        PTR => (Kind::Pointer, 0),
        ARRAY => (Kind::Array, 3),
        STRUCT => (Kind::Struct, 3 * count),
        UNION => (Kind::Union, 3 * count),
        ENUM => (Kind::Enum(1), 2 * count),
        FWD => (Kind::Forward, 0),
        TYPEDEF => (Kind::Typedef, 0),
        VOLATILE => (Kind::Qualifier(Some(Qualifier::Volatile)), 0),
        CONST => (Kind::Qualifier(Some(Qualifier::Const)), 0),
        RESTRICT | TYPE_TAG => (Kind::Qualifier(None), 0),
        FUNC => (Kind::Function, 0),
        FUNC_PROTO => (Kind::Prototype, 2 * count),
        VAR => (Kind::Variable, 1),
        DATASEC => (Kind::Other, 3 * count),
        FLOAT => (Kind::Float, 0),
        DECL_TAG => (Kind::Other, 1),
        ENUM64 => (Kind::Enum(2), 3 * count),
        _ => return None,
    })
}

impl<'a> Table<'a> {
    /// Adds one blob's types, up to the first whose length cannot be known.
    pub fn extend(&mut self, bytes: &'a [u8]) -> Result<Option<Unread>> {
        let is_big_endian = bytes.first() == Some(&0xeb);
        let number = |bytes, at| word(bytes, at, is_big_endian).ok_or(Fault::Truncated);
        let header_length = number(bytes, HEADER_LENGTH_AT)? as usize;
        let (header, body) = bytes.split_at_checked(header_length).ok_or(Fault::Truncated)?;
        let section = |at| {
            let (start, length) = (number(header, at)? as usize, number(header, at + 4)? as usize);
            body.get(start..).and_then(|rest| rest.get(..length)).ok_or(Fault::Truncated)
        };
        self.strings.push(section(STRINGS_AT)?);
        // For each kind: its bytes after the head, its bytes for each item, and two of flags.
        let layouts = if header.len() > LAYOUTS_AT { section(LAYOUTS_AT)? } else { &[] };
        let mut rest = section(TYPES_AT)?;
        while !rest.is_empty() {
            let (name, info, value) = (number(rest, 0)?, number(rest, 4)?, number(rest, 8)?);
            let (flag, code, count) =
                (info >> 31 == 1, info >> 24 & 0x7f, info as usize & 0xff_ffff);
            let (kind, length) = match (known_kind(code, count), layouts.get(code as usize * 4..)) {
                (Some((kind, words)), _) => (kind, 4 * words),
                (None, Some(&[once, each, ..])) if code != 0 => {
                    (Kind::Other, usize::from(once) + usize::from(each) * count)
                }
                _ => return Ok(Some(Unread { kind: code, bytes: rest.len() - HEAD })),
            };
            let extra = &rest.split_off(..HEAD + length).ok_or(Fault::Truncated)?[HEAD..];
            self.entries.push(Entry { kind, name, flag, value, extra, is_big_endian });
        }
        Ok(None)
    }

    /// Ids count from 1, since 0 is `void`.
    pub fn next_id(&self) -> u32 {
        self.entries.len() as u32 + 1
    }

    pub fn get(&self, id: u32) -> Result<&Entry<'a>> {
        self.entries.get((id as usize).wrapping_sub(1)).ok_or(Fault::NoSuchType(id))
    }

    /// The table of strings that holds `offset`, and the place in that one.
    fn locate(&self, offset: u32) -> Option<(&'a [u8], usize)> {
        let mut offset = offset as usize;
        for &strings in &self.strings {
            if offset < strings.len() {
                return Some((strings, offset));
            }
            offset -= strings.len();
        }
        None
    }

    pub fn starts_a_name(&self, offset: u32) -> bool {
        self.locate(offset).is_some_and(|(strings, at)| at == 0 || strings[at - 1] == 0)
    }

    pub fn text(&self, offset: u32) -> Result<Cow<'a, str>> {
        let bytes = |(strings, at): (&'a [u8], usize)| {
            Some(&strings[at..at + memchr::memchr(0, &strings[at..])?])
        };
        let name = self.locate(offset).and_then(bytes).ok_or(Fault::NoSuchName(offset))?;
        let name = String::from_utf8_lossy(name);
        Ok(if name.len() > limits::NAME_BYTES { names::bounded(name.into()).into() } else { name })
    }
}
