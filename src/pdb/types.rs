//! Resolves forward references, and reduces a member's type to what decides its layout.

use foldhash::HashMap;
use rayon::prelude::*;

use super::built_in::{self, BuiltIn, built_in};
use super::class::Class;
use super::codeview as cv;
use super::enums::Enum;
use super::fault::{Fault, Result, bounded};
use super::fields::{self, Entry};
use super::leaf::{Leaf, Pointer, PointerMode, Table};
use crate::abi::Target;
use crate::model::{Element, Extent, Inheritance, Link, Scalar, ScalarKind, Type, limits};

/// Classes that may be visited to find the shape of one hierarchy.
const HIERARCHY_STEPS: usize = 4096;

pub struct Types<'a> {
    pub table: &'a Table<'a>,
    pub target: &'static Target,
    /// Every class that is defined, in order of index.
    pub defined: Vec<(u32, Result<Class<'a>>)>,
    /// For each record that is a class or a forward reference to one, where the definition is.
    definitions: Vec<Option<Definition>>,
    /// The first definition of each enum.
    enums: HashMap<&'a [u8], u32>,
}

#[derive(Clone, Copy)]
struct Definition {
    /// In `Types::defined`.
    position: u32,
    /// A later definition of that name has another size.
    has_rivals: bool,
}

/// A member's type. Where its element is a class, that is given beside it, still unlinked.
#[derive(Clone, Copy)]
pub struct Reduced {
    pub ty: Type,
    pub class: Option<u32>,
    /// Zero where the class has no definition.
    pub element_bytes: u64,
    pub bytes: u64,
    pub bits: Option<Bits>,
}

/// Where a bit-field lies in its unit.
#[derive(Clone, Copy)]
pub struct Bits {
    pub width: u8,
    pub position: u8,
}

impl<'a> Types<'a> {
    pub fn new(table: &'a Table<'a>, target: &'static Target) -> Self {
        let definition = |index| match table.leaf(index) {
            Ok(Leaf::Class(class)) if !class.is_forward() => Some((index, Ok(class))),
            Ok(_) => None,
            Err(fault) => Some((index, Err(fault))),
        };
        let classes = table.indices().into_par_iter().filter(|&index| table.is_class(index));
        let defined: Vec<_> = classes.filter_map(definition).collect();
        let enum_definition = |index| {
            let found = Enum::read(table.expect(index, cv::LF_ENUM).ok()?).ok()?;
            (!found.is_forward()).then_some((found.key, index))
        };
        let (definitions, enums) = rayon::join(
            || definitions(table, &defined),
            || table.indices().rev().filter_map(enum_definition).collect(),
        );
        Self { table, target, defined, definitions, enums }
    }

    /// The definition of the enum at `index`, or else that forward reference again.
    pub fn enum_definition(&self, index: u32, own: Enum<'a>) -> Result<(u32, Enum<'a>)> {
        match self.enums.get(own.key) {
            Some(&defined) if own.is_forward() => {
                Ok((defined, Enum::read(self.table.expect(defined, cv::LF_ENUM)?)?))
            }
            _ => Ok((index, own)),
        }
    }

    pub fn class(&self, index: u32) -> Result<Class<'a>> {
        match self.table.leaf(index)? {
            Leaf::Class(class) => Ok(class),
            _ => Err(Fault::WrongKind(index)),
        }
    }

    /// The definition of the class at `index`, which may be a forward reference.
    pub fn definition(&self, index: u32) -> Option<(u32, Class<'a>)> {
        let (index, class) = self.defined[self.find(index)?.position as usize];
        Some((index, class.ok()?))
    }

    fn find(&self, index: u32) -> Option<Definition> {
        *self.definitions.get(index.wrapping_sub(cv::FIRST_INDEX) as usize)?
    }

    pub fn link(&self, index: u32) -> Result<Link> {
        Ok(match self.find(index) {
            Some(found) if !found.has_rivals || self.class(index)?.is_unnamed() => {
                Link::Defined(self.defined[found.position as usize].0.into())
            }
            // If several classes have this name, linking chooses the definition that fits.
            _ => Link::Declared(self.class(index)?.title()),
        })
    }

    pub fn reduce(&self, mut index: u32) -> Result<Reduced> {
        let mut reduced =
            Reduced { ty: Type::UNKNOWN, class: None, element_bytes: 0, bytes: 0, bits: None };
        let mut array_bytes = None;
        for depth in 0.. {
            match self.table.leaf(index)? {
                _ if depth > limits::NESTING => return Err(Fault::Cycle(index)),
                Leaf::Modifier { inner, .. } | Leaf::Alias { inner, .. } => index = inner,
                Leaf::Enum(own) => index = self.enum_definition(index, own)?.1.underlying,
                Leaf::BitField { inner, width, position } => {
                    (index, reduced.bits) = (inner, Some(Bits { width, position }));
                }
                Leaf::Array { element, bytes } => {
                    (index, array_bytes) = (element, array_bytes.or(Some(bytes)));
                }
                Leaf::Class(_) => {
                    reduced.class = Some(index);
                    reduced.element_bytes =
                        self.definition(index).map_or(0, |(_, class)| class.size);
                    break;
                }
                leaf => {
                    reduced.ty.element = self.element(leaf);
                    reduced.element_bytes = match reduced.ty.element {
                        Element::Scalar(scalar) => scalar.size.into(),
                        Element::Complex(half) => 2 * u64::from(half.size),
                        _ => 0,
                    };
                    break;
                }
            }
        }
        reduced.bytes = bounded(array_bytes.unwrap_or(reduced.element_bytes))?;
        reduced.ty.extent = match array_bytes {
            None => Extent::Single,
            Some(0) => Extent::Flexible,
            Some(bytes) if reduced.element_bytes > 0 => {
                Extent::Array(bytes / reduced.element_bytes)
            }
            // A definition from another input could not tell how many elements there are.
            Some(_) => return Ok(Reduced { class: None, ty: Type::UNKNOWN, ..reduced }),
        };
        Ok(reduced)
    }

    fn element(&self, leaf: Leaf) -> Element {
        match leaf {
            Leaf::BuiltIn(index) => match built_in::mode(index) {
                cv::CV_TM_DIRECT => built_in(index).map_or(Element::Unknown, |ty| self.scalar(ty)),
                cv::CV_TM_NPTR32 => self.pointer_of(4),
                cv::CV_TM_NPTR64 => self.pointer_of(8),
                _ => self.pointer_of(self.target.pointer),
            },
            Leaf::Pointer(pointer) => match pointer.mode {
                PointerMode::DataMember => {
                    self.member_pointer(pointer, ScalarKind::DataMemberPointer)
                }
                PointerMode::FunctionMember => {
                    self.member_pointer(pointer, ScalarKind::FunctionMemberPointer)
                }
                PointerMode::Reference | PointerMode::RvalueReference => Element::Scalar(Scalar {
                    kind: ScalarKind::Reference,
                    size: self.target.pointer,
                }),
                PointerMode::Plain if pointer.size == 0 => self.pointer_of(self.target.pointer),
                PointerMode::Plain => self.pointer_of(pointer.size),
            },
            _ => Element::Unknown,
        }
    }

    fn scalar(&self, BuiltIn { kind, size, is_complex, .. }: BuiltIn) -> Element {
        let size = if kind == ScalarKind::LongDouble { self.target.long_double } else { size };
        if size == 0 {
            Element::Unknown
        } else if is_complex {
            Element::Complex(Scalar { kind, size })
        } else {
            Element::Scalar(Scalar { kind, size })
        }
    }

    /// A `__ptr32` or a `__ptr64` has one size on every target.
    fn pointer_of(&self, size: u32) -> Element {
        let kind =
            if size == self.target.pointer { ScalarKind::Pointer } else { ScalarKind::Fixed };
        Element::Scalar(Scalar { kind, size })
    }

    fn member_pointer(&self, pointer: Pointer, kind: fn(Inheritance) -> ScalarKind) -> Element {
        let kind = kind(match pointer.representation {
            cv::CV_PMTYPE_UNDEF if pointer.size == 0 => self
                .inheritance(pointer.class, &mut { HIERARCHY_STEPS })
                .map_or(Inheritance::Unknown, |(shape, _)| shape),
            cv::CV_PMTYPE_D_SINGLE | cv::CV_PMTYPE_F_SINGLE => Inheritance::Single,
            cv::CV_PMTYPE_D_MULTIPLE | cv::CV_PMTYPE_F_MULTIPLE => Inheritance::Multiple,
            cv::CV_PMTYPE_D_VIRTUAL | cv::CV_PMTYPE_F_VIRTUAL => Inheritance::Virtual,
            _ => Inheritance::Unknown,
        });
        let size =
            if pointer.size > 0 { pointer.size } else { self.target.size_of(kind).unwrap_or(0) };
        Element::Scalar(Scalar { kind, size })
    }

    /// The shape of a class's hierarchy, and whether it has a vfptr. clang leaves a member pointer's
    /// size out if it describes the type before anything needs that.
    fn inheritance(&self, class: u32, budget: &mut usize) -> Option<(Inheritance, bool)> {
        *budget = budget.checked_sub(1)?;
        let (mut bases, mut is_dynamic) = (Vec::new(), false);
        let (_, class) = self.definition(class)?;
        for entry in fields::entries(self.table, class.fields).ok()? {
            match entry {
                Entry::VirtualBase { .. } => return Some((Inheritance::Virtual, true)),
                Entry::Base { class, .. } => bases.push(self.inheritance(class, budget)?),
                Entry::Vfptr => is_dynamic = true,
                _ => {}
            }
        }
        Some(Inheritance::of_class(is_dynamic, &bases))
    }
}

/// Looks each forward reference up once, since its key is a long mangled name.
fn definitions(table: &Table, defined: &[(u32, Result<Class>)]) -> Vec<Option<Definition>> {
    let mut by_key = HashMap::with_capacity_and_hasher(defined.len(), Default::default());
    for ((_, class), position) in defined.iter().zip(0..) {
        // Unnamed types share one name, so without a mangled one nothing can refer to them.
        if let Ok(class) = class
            && !(class.unique.is_empty() && class.is_unnamed())
        {
            let own = (Definition { position, has_rivals: false }, class.size);
            let (first, size) = by_key.entry(class.key()).or_insert(own);
            first.has_rivals |= *size != class.size;
        }
    }
    let of_forward = |index| {
        if table.is_class(index)
            && let Ok(Leaf::Class(class)) = table.leaf(index)
            && class.is_forward()
        {
            return by_key.get(class.key()).map(|&(first, _)| first);
        }
        None
    };
    let mut all: Vec<_> = table.indices().into_par_iter().map(of_forward).collect();
    for ((index, class), position) in defined.iter().zip(0..) {
        let own = class.is_ok().then_some(Definition { position, has_rivals: false });
        all[(index - cv::FIRST_INDEX) as usize] = own;
    }
    all
}
