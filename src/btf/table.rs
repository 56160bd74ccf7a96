//! Splits BTF into its types, and finds their names.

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

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Pointer,
    Array,
    Struct,
    Union,
    Enum,
    Forward,
    Typedef,
    Qualifier(&'static str),
    Prototype,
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

impl<'a> Table<'a> {
    /// Adds one blob's types. None if it is damaged.
    pub fn extend(&mut self, bytes: &'a [u8]) -> Option<()> {
        let is_big_endian = *bytes.first()? == 0xeb;
        let number = |bytes, at| word(bytes, at, is_big_endian);
        let body = bytes.get(number(bytes, 4)? as usize..)?;
        let section =
            |at| body.get(number(bytes, at)? as usize..)?.get(..number(bytes, at + 4)? as usize);
        self.strings.push(section(16)?);
        let mut rest = section(8)?;
        while !rest.is_empty() {
            let (name, info, value) = (number(rest, 0)?, number(rest, 4)?, number(rest, 8)?);
            let count = info as usize & 0xffff;
            let (kind, words) = match info >> 24 & 0x1f {
                INT => (Kind::Int, 1),
                PTR => (Kind::Pointer, 0),
                ARRAY => (Kind::Array, 3),
                STRUCT => (Kind::Struct, 3 * count),
                UNION => (Kind::Union, 3 * count),
                ENUM => (Kind::Enum, 2 * count),
                FWD => (Kind::Forward, 0),
                TYPEDEF => (Kind::Typedef, 0),
                VOLATILE => (Kind::Qualifier("volatile"), 0),
                CONST => (Kind::Qualifier("const"), 0),
                RESTRICT | TYPE_TAG => (Kind::Qualifier(""), 0),
                FUNC => (Kind::Other, 0),
                FUNC_PROTO => (Kind::Prototype, 2 * count),
                VAR => (Kind::Variable, 1),
                DATASEC => (Kind::Other, 3 * count),
                FLOAT => (Kind::Float, 0),
                DECL_TAG => (Kind::Other, 1),
                ENUM64 => (Kind::Enum, 3 * count),
                _ => return None,
            };
            let extra = &rest.split_off(..12 + 4 * words)?[12..];
            self.entries.push(Entry {
                kind,
                name,
                flag: info >> 31 == 1,
                value,
                extra,
                is_big_endian,
            });
        }
        Some(())
    }

    /// Ids count from 1, since 0 is `void`.
    pub fn next_id(&self) -> u32 {
        self.entries.len() as u32 + 1
    }

    pub fn get(&self, id: u32) -> Option<&Entry<'a>> {
        self.entries.get(id.checked_sub(1)? as usize)
    }

    pub fn text(&self, offset: u32) -> Option<String> {
        let mut offset = offset as usize;
        for strings in &self.strings {
            match strings.get(offset..).filter(|rest| !rest.is_empty()) {
                Some(rest) => {
                    let name = String::from_utf8_lossy(&rest[..memchr::memchr(0, rest)?]);
                    return Some(crate::model::names::bounded(name.into_owned()));
                }
                None => offset -= strings.len(),
            }
        }
        None
    }
}
