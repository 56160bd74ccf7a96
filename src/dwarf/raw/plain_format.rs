//! A short cut for the plain entries, which are nine in ten of a large binary's type entries.
//!
//! An entry is plain if it is little-endian, has no rare attribute, and has each of the others at a
//! fixed place. Reading one is then a load and a mask, with no branch on its form. That takes a third
//! off an audit of the kernel.

use gimli::{DwTag, constants as dw};

use super::attr::Attr;
use super::form::{Class, Forms, Spec, Width};
use super::hash::{SHORT_NAME, hash_string_offset};

/// Every slot starts within this many bytes.
const REACH: usize = 32;
/// Four bytes are read at a slot.
const WINDOW: usize = REACH + 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Member,
    Parameter,
    /// A pointer or a reference.
    Pointer,
    Qualifier,
    FunctionType,
    Typedef,
    Record,
    DeclaredRecord,
}

/// A number that lies at a fixed place, or in the abbreviation. An absent one reads as zero.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub is_present: bool,
    at: u8,
    mask: u32,
    implicit: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum NameForm {
    /// The name is an offset into the string section, or the entry has no name.
    Offset,
    Index,
    /// The name is the first attribute, and the places of the others count from its end.
    Inline,
}

#[derive(Clone, Copy)]
pub struct PlainFormat {
    pub kind: Kind,
    name_form: NameForm,
    length: u8,
    name: Slot,
    pub ty: Slot,
    /// A member's offset, or a type's size.
    pub bytes: Slot,
    pub access: Slot,
    pub file: Slot,
    pub line: Slot,
}

/// A unit's part of `.debug_str_offsets`.
#[derive(Clone, Copy)]
pub struct StringOffsets<'d> {
    pub section: &'d [u8],
    pub base: usize,
}

/// One plain entry.
pub struct Plain<'d> {
    window: &'d [u8; WINDOW],
    /// As `Die::text_hash` gives it.
    pub name: u64,
    /// Where its children start, or else the next entry.
    pub end: usize,
}

impl Plain<'_> {
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> u32 {
        slot.read(self.window)
    }
}

fn total_bytes(specs: &[Spec]) -> Option<u8> {
    specs.iter().map(|spec| spec.width.fixed_bytes()).sum::<Option<u32>>()?.try_into().ok()
}

impl Slot {
    /// For the last of `specs`.
    fn of(specs: &[Spec]) -> Option<Self> {
        let (spec, before) = specs.split_last()?;
        let at = total_bytes(before).filter(|&at| usize::from(at) < REACH)?;
        let (mask, implicit) = match spec.width {
            Width::Implicit => (0, spec.implicit.try_into().ok()?),
            Width::Bytes(size @ 1..=4) => (u32::MAX >> (32 - 8 * size), 0),
            _ => return None,
        };
        Some(Self { is_present: true, at, mask, implicit })
    }

    #[inline(always)]
    fn read(self, window: &[u8; WINDOW]) -> u32 {
        let word = window[usize::from(self.at) % REACH..].first_chunk().copied();
        u32::from_le_bytes(word.unwrap_or_default()) & self.mask | self.implicit
    }
}

fn kind(tag: DwTag, has_children: bool, has: impl Fn(Attr) -> bool) -> Option<Kind> {
    use Attr::{BitOffset, BitSize, ByteSize, DataBitOffset, Declaration, External, Name, Type};
    let (kind, absent): (_, &[Attr]) = match tag {
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
            let kind = if has(Declaration) { Kind::DeclaredRecord } else { Kind::Record };
            return (has(Declaration) || has(ByteSize)).then_some(kind);
        }
        dw::DW_TAG_subroutine_type => (Kind::FunctionType, &[Name]),
        _ if has_children => return None,
        dw::DW_TAG_member if has(Type) => {
            (Kind::Member, &[BitOffset, BitSize, DataBitOffset, Declaration, External])
        }
        dw::DW_TAG_formal_parameter | dw::DW_TAG_unspecified_parameters => {
            (Kind::Parameter, &[Name, Attr::Location])
        }
        dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
            (Kind::Pointer, &[Name])
        }
        dw::DW_TAG_const_type | dw::DW_TAG_volatile_type => (Kind::Qualifier, &[Name, ByteSize]),
        dw::DW_TAG_typedef => (Kind::Typedef, &[ByteSize]),
        _ => return None,
    };
    (!absent.iter().copied().any(has)).then_some(kind)
}

impl PlainFormat {
    /// None if such entries are not plain. `position` finds an attribute among `specs`.
    pub fn of(
        (tag, has_children): (DwTag, bool),
        specs: &[Spec],
        position: impl Fn(Attr) -> Option<usize>,
        forms: Forms,
    ) -> Option<Self> {
        use Attr::{Alignment, ContainingType, Origin, RuntimeClass, Signature, Vector};
        let has = |attr| position(attr).is_some();
        let kind = kind(tag, has_children, has)?;
        let is_always_set =
            |at: usize| specs[at].width == Width::Implicit && specs[at].implicit > 0;
        if forms.is_big_endian
            || forms.encoding.format.word_size() != 4
            || [Alignment, ContainingType, Origin, RuntimeClass, Signature, Vector]
                .into_iter()
                .any(has)
            || !position(Attr::Declaration).is_none_or(is_always_set)
        {
            return None;
        }
        let name_form = match position(Attr::Name).map(|at| (at, specs[at].class)) {
            None | Some((_, Class::String)) => NameForm::Offset,
            Some((_, Class::StringIndex)) => NameForm::Index,
            Some((0, Class::InlineString)) => NameForm::Inline,
            Some(_) => return None,
        };
        let first = usize::from(name_form == NameForm::Inline);
        let slot = |attr, class: Option<Class>| match position(attr).filter(|&at| at >= first) {
            Some(at) if class.is_some_and(|class| specs[at].class != class) => None,
            Some(at) => Slot::of(&specs[first..=at]),
            None => Some(Slot::default()),
        };
        let constant = |attr| slot(attr, Some(Class::Constant));
        let of_record =
            |attr| if kind == Kind::Record { constant(attr) } else { Some(Slot::default()) };
        Some(Self {
            kind,
            name_form,
            length: total_bytes(&specs[first..])?,
            name: slot(Attr::Name, None)?,
            ty: slot(Attr::Type, Some(Class::UnitRef))?,
            bytes: constant(if kind == Kind::Member {
                Attr::MemberLocation
            } else {
                Attr::ByteSize
            })?,
            access: constant(Attr::Access)?,
            file: of_record(Attr::File)?,
            line: of_record(Attr::Line)?,
        })
    }

    /// `at` is the entry's first attribute in `unit`. None for a long inline name and near the
    /// unit's end, where the general reader takes over.
    #[inline(always)]
    pub fn read<'d>(&self, offsets: StringOffsets, unit: &'d [u8], at: usize) -> Option<Plain<'d>> {
        let window_at = |at: usize| unit.get(at..at + WINDOW)?.first_chunk::<WINDOW>();
        let (window, end) = (window_at(at)?, at + usize::from(self.length));
        let number = self.name.read(window);
        Some(match self.name_form {
            NameForm::Offset => {
                let name = if self.name.is_present { hash_string_offset(number.into()) } else { 0 };
                Plain { window, name, end }
            }
            NameForm::Index => {
                let entry =
                    offsets.section.get(offsets.base.checked_add(number as usize * 4)?..)?;
                let name = hash_string_offset(u32::from_le_bytes(*entry.first_chunk()?).into());
                Plain { window, name, end }
            }
            NameForm::Inline => {
                // Finds the terminator among eight bytes at once.
                let word = u64::from_le_bytes(*window.first_chunk()?);
                let zeros =
                    word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080;
                let length =
                    Some(zeros.trailing_zeros() as usize / 8).filter(|&length| length < 8)?;
                let name = word & !(u64::MAX << (8 * length)) | SHORT_NAME;
                Plain { window: window_at(at + length + 1)?, name, end: end + length + 1 }
            }
        })
    }

    /// For an entry that has no name.
    #[inline(always)]
    pub fn read_nameless<'d>(&self, unit: &'d [u8], at: usize) -> Option<Plain<'d>> {
        let window = unit.get(at..at + WINDOW)?.first_chunk()?;
        Some(Plain { window, name: 0, end: at + usize::from(self.length) })
    }
}
