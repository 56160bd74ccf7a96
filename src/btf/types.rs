//! Reduces a type to what decides its layout.

use super::table::{Entry, Fault, Kind, Result, Table};
use crate::abi::Target;
use crate::model::{Element, Extent, Link, RecordKind, ScalarKind, Type, limits, standard_typedef};

/// No scalar is as large as this.
const SCALAR_BYTES: u32 = 1 << 28;

pub struct Types<'a> {
    pub table: Table<'a>,
    pub target: &'static Target,
    /// The first id that is not the base's.
    pub first_own: u32,
    /// The base has only a name and a size for each of its structs.
    pub is_base_distilled: bool,
}

/// A member's type. Where its element is a record, that is given beside it.
pub struct Reduced {
    pub ty: Type,
    pub record: Option<Link>,
    /// The entry under all typedefs, qualifiers and arrays.
    pub element: u32,
    /// An old-style bit-field's offset and width.
    pub bits: Option<(u32, u32)>,
}

pub fn record_kind(entry: &Entry) -> RecordKind {
    match entry.kind {
        Kind::Enum(_) => RecordKind::Enum,
        Kind::Union => RecordKind::Union,
        Kind::Forward if entry.flag => RecordKind::Union,
        _ => RecordKind::Struct,
    }
}

/// An array's element type and length.
pub fn array_of(entry: &Entry) -> (u32, u32) {
    entry.groups().next().map_or((0, 0), |[element, _index, count]| (element, count))
}

impl Types<'_> {
    /// How a draft refers to a record, an enum or a typedef.
    pub fn link(&self, id: u32) -> Result<Link> {
        let entry = self.table.get(id)?;
        let is_stub = self.is_base_distilled && id < self.first_own && entry.kind != Kind::Typedef;
        if entry.kind == Kind::Forward || is_stub {
            return Ok(Link::Declared(self.table.text(entry.name)?.into()));
        }
        Ok(Link::Defined(id.into()))
    }

    pub fn reduce(&self, id: u32) -> Result<Reduced> {
        let mut reduced = Reduced { ty: Type::UNKNOWN, record: None, element: id, bits: None };
        let mut named_kind = None;
        for _ in 0..limits::NESTING {
            let entry = self.table.get(reduced.element)?;
            reduced.element = match entry.kind {
                Kind::Array => {
                    let (element, count) = array_of(entry);
                    let own =
                        if count == 0 { Extent::Flexible } else { Extent::Array(count.into()) };
                    reduced.ty.extent = own.within(reduced.ty.extent);
                    element
                }
                Kind::Typedef => {
                    if named_kind.is_none() {
                        named_kind = standard_typedef(self.table.text(entry.name)?.as_bytes());
                    }
                    entry.value
                }
                Kind::Qualifier(_) => entry.value,
                _ => return self.with_element(reduced, entry, named_kind),
            };
        }
        Err(Fault::Cycle(id))
    }

    /// `named_kind` is what a standard typedef on the way says of an integer.
    fn with_element(
        &self,
        mut reduced: Reduced,
        entry: &Entry,
        named_kind: Option<ScalarKind>,
    ) -> Result<Reduced> {
        let scalar = |kind, size| match size {
            ..SCALAR_BYTES => Ok(Type::scalar(kind, size).element),
            _ => Err(Fault::OutOfRange(size)),
        };
        reduced.ty.element = match entry.kind {
            Kind::Struct | Kind::Union | Kind::Forward => {
                reduced.record = Some(self.link(reduced.element)?);
                Element::Unknown
            }
            Kind::Pointer => scalar(ScalarKind::Pointer, self.target.pointer)?,
            Kind::Enum(_) => scalar(ScalarKind::Fixed, entry.value)?,
            Kind::Int | Kind::Float => {
                let name = self.table.text(entry.name)?;
                let bits = entry.groups().next().map(|[code]| (code >> 16 & 0xff, code & 0xff));
                reduced.bits =
                    bits.filter(|&(_, width)| u64::from(width) != u64::from(entry.value) * 8);
                scalar(named_kind.unwrap_or_else(|| scalar_kind(&name)), entry.value)?
            }
            _ => return Err(Fault::WrongKind(reduced.element)),
        };
        Ok(reduced)
    }
}

fn scalar_kind(name: &str) -> ScalarKind {
    match (name.matches("long").count(), name) {
        (1, _) if name.contains("double") => ScalarKind::LongDouble,
        (1, _) => ScalarKind::Long,
        (_, "double") => ScalarKind::Double,
        (_, "float") => ScalarKind::Float,
        (_, "int" | "unsigned int") => ScalarKind::Int,
        _ => ScalarKind::Fixed,
    }
}
