//! Reduces a type to what decides its layout, and finds the named types that it leads to.

use std::hash::{Hash, Hasher};

use foldhash::HashSet;

use super::table::{Entry, Fault, Kind, Result, Table};
use crate::abi::Target;
use crate::model::{
    Element, Extent, Link, Mention, NamedType, RecordKind, ScalarKind, Type, limits,
    standard_typedef,
};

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
    /// The lengths of its arrays, outermost first.
    pub dimensions: Vec<u64>,
    pub is_bool: bool,
    pub is_const: bool,
    pub is_volatile: bool,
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
        let mut reduced = Reduced {
            ty: Type::UNKNOWN,
            record: None,
            element: id,
            bits: None,
            dimensions: Vec::new(),
            is_bool: false,
            is_const: false,
            is_volatile: false,
        };
        let mut named_kind = None;
        for _ in 0..limits::NESTING {
            let entry = self.table.get(reduced.element)?;
            reduced.element = match entry.kind {
                Kind::Array => {
                    let (element, count) = array_of(entry);
                    let own =
                        if count == 0 { Extent::Flexible } else { Extent::Array(count.into()) };
                    reduced.ty.extent = own.within(reduced.ty.extent);
                    reduced.dimensions.push(count.into());
                    element
                }
                Kind::Typedef => {
                    if named_kind.is_none() {
                        named_kind = standard_typedef(self.table.text(entry.name)?.as_bytes());
                    }
                    entry.value
                }
                Kind::Qualifier(word) => {
                    reduced.is_const |= word == "const";
                    reduced.is_volatile |= word == "volatile";
                    entry.value
                }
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
                reduced.is_bool = name == "_Bool" || name == "bool";
                scalar(named_kind.unwrap_or_else(|| scalar_kind(&name)), entry.value)?
            }
            _ => return Err(Fault::WrongKind(reduced.element)),
        };
        Ok(reduced)
    }

    /// The record or enum under any typedefs, qualifiers, arrays and pointers.
    pub fn named(&self, mut id: u32) -> Result<Option<NamedType<Link>>> {
        let mut pointers = 0u8;
        for _ in 0..limits::NESTING {
            if id == 0 {
                return Ok(None);
            }
            let entry = self.table.get(id)?;
            pointers = pointers.saturating_add((entry.kind == Kind::Pointer).into());
            id = match entry.kind {
                Kind::Struct | Kind::Union | Kind::Forward | Kind::Enum(_) => {
                    return Ok(Some(NamedType { target: self.link(id)?, pointers }));
                }
                Kind::Array => array_of(entry).0,
                Kind::Pointer | Kind::Typedef | Kind::Qualifier(_) => entry.value,
                _ => return Ok(None),
            };
        }
        Err(Fault::Cycle(id))
    }

    /// Hashes a type as it is under its typedefs. A record counts by its name, a function by its result.
    pub fn hash(&self, mut id: u32, state: &mut impl Hasher) -> Result<()> {
        for _ in 0..limits::NESTING {
            if id == 0 {
                break;
            }
            let entry = self.table.get(id)?;
            match entry.kind {
                Kind::Typedef | Kind::Qualifier(_) => id = entry.value,
                Kind::Array => id = array_of(entry).0,
                Kind::Pointer | Kind::Prototype => {
                    (entry.kind == Kind::Pointer).hash(state);
                    id = entry.value;
                }
                _ => {
                    self.table.text(entry.name)?.hash(state);
                    break;
                }
            }
        }
        Ok(())
    }

    /// The typedefs, records and enums that stand in a type's spelling.
    pub fn mentions(&self, id: u32) -> Result<Vec<Mention<Link>>> {
        let (mut mentions, mut seen) = (Vec::new(), HashSet::default());
        let mut waiting = vec![(id, true)];
        while let Some((id, is_by_value)) = waiting.pop() {
            if id == 0 || !seen.insert((id, is_by_value)) {
                continue;
            }
            let entry = self.table.get(id)?;
            match entry.kind {
                Kind::Struct | Kind::Union | Kind::Forward | Kind::Enum(_) | Kind::Typedef => {
                    mentions.push(Mention {
                        target: self.link(id)?,
                        name: self.table.text(entry.name)?.into(),
                        kind: (entry.kind != Kind::Typedef).then(|| record_kind(entry)),
                        is_by_value,
                    });
                }
                Kind::Prototype => {
                    waiting.extend(entry.groups().map(|[_name, ty]| (ty, false)));
                    waiting.push((entry.value, false));
                }
                // C wants an array's element complete, even behind a pointer.
                Kind::Array => waiting.push((array_of(entry).0, true)),
                Kind::Pointer => waiting.push((entry.value, false)),
                Kind::Qualifier(_) => waiting.push((entry.value, is_by_value)),
                _ => {}
            }
        }
        Ok(mentions)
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
