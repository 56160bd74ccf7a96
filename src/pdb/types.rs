//! Resolves forward references, and reduces and spells a member's type.

use foldhash::HashMap;
use rayon::prelude::*;

use super::fields::{self, Entry};
use super::leaf::{Class, Leaf, PointerMode, Table};
use super::{Fault, Result};
use crate::abi::Target;
use crate::model::{
    Element, Extent, Inheritance, Link, RecordKind, Scalar, ScalarKind, Spelling, Type, limits,
    names,
};

/// Records that one spelling may visit. Function types can nest exponentially.
const SPELLING_STEPS: usize = 256;

pub struct Types<'a> {
    pub table: &'a Table<'a>,
    pub target: &'static Target,
    /// Every class that is defined, in order of index.
    pub defined: Vec<(u32, Result<Class<'a>>)>,
    /// The first definition for each key, and whether a later one has another size.
    by_key: HashMap<&'a [u8], (u32, u64, bool)>,
}

/// A member's type. Where its element is a class, that is given beside it, still unlinked.
#[derive(Clone, Copy)]
pub struct Reduced {
    pub ty: Type,
    pub class: Option<u32>,
    /// Zero where the class has no definition.
    pub element_bytes: u64,
    pub bytes: u64,
    /// Width and position.
    pub bits: Option<(u8, u8)>,
}

pub fn text(bytes: &[u8]) -> String {
    let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
    match text.contains('`') {
        true => text
            .replace("`anonymous namespace'", "(anonymous namespace)")
            .replace("`anonymous-namespace'", "(anonymous namespace)"),
        false => text.into_owned(),
    }
}

pub fn class_name(class: &Class) -> String {
    // rustc describes the enum `E` as the union `enum2$<E>`.
    let rust_enum = class.name.strip_prefix(b"enum2$<").filter(|_| class.kind == RecordKind::Union);
    let name =
        rust_enum.and_then(|it| it.strip_suffix(b">")).map_or(class.name, <[u8]>::trim_ascii_end);
    if class.is_unnamed() { class.kind.placeholder().to_owned() } else { text(name) }
}

impl<'a> Types<'a> {
    pub fn new(table: &'a Table<'a>, target: &'static Target) -> Self {
        let definition = |index| match table.is_class(index).then(|| table.leaf(index))? {
            Ok(Leaf::Class(class)) => (!class.is_forward()).then_some((index, Ok(class))),
            other => Some((index, Err(other.err()?))),
        };
        let defined: Vec<_> = table.indices().into_par_iter().filter_map(definition).collect();
        let mut by_key = HashMap::with_capacity_and_hasher(defined.len(), Default::default());
        for (index, class) in
            defined.iter().filter_map(|(index, class)| Some((*index, class.ok()?)))
        {
            // Unnamed types share one name, so without a mangled one nothing can refer to them.
            if !(class.unique.is_empty() && class.is_unnamed()) {
                let first = by_key.entry(class.key()).or_insert((index, class.size, false));
                first.2 |= first.1 != class.size;
            }
        }
        Self { table, target, defined, by_key }
    }

    pub fn class(&self, index: u32) -> Result<Class<'a>> {
        match self.table.leaf(index)? {
            Leaf::Class(class) => Ok(class),
            _ => Err(Fault::BadReference),
        }
    }

    /// The definition of the class at `index`, which may be a forward reference.
    pub fn definition(&self, index: u32) -> Option<(u32, Class<'a>)> {
        let class = self.class(index).ok()?;
        let index = if class.is_forward() {
            self.by_key.get(class.key())?.0
        } else {
            return Some((index, class));
        };
        Some((index, self.class(index).ok()?))
    }

    pub fn link(&self, index: u32) -> Result<Link> {
        let class = self.class(index)?;
        Ok(match class.is_forward().then(|| self.by_key.get(class.key())) {
            None => Link::Defined(index.into()),
            Some(Some(&(first, _, has_rivals))) if !has_rivals || class.is_unnamed() => {
                Link::Defined(first.into())
            }
            // Among rivals, linking takes the one that fits.
            Some(_) => Link::Declared(class_name(&class)),
        })
    }

    pub fn reduce(&self, mut index: u32) -> Result<Reduced> {
        let mut reduced =
            Reduced { ty: Type::UNKNOWN, class: None, element_bytes: 0, bytes: 0, bits: None };
        let mut array_bytes = None;
        for depth in 0.. {
            match self.table.leaf(index)? {
                _ if depth > limits::NESTING => return Err(Fault::BadReference),
                Leaf::Modifier { inner, .. }
                | Leaf::Alias { inner, .. }
                | Leaf::Enum { underlying: inner, .. } => index = inner,
                Leaf::BitField { inner, width, position } => {
                    (index, reduced.bits) = (inner, Some((width, position)))
                }
                Leaf::Array { element, bytes } => {
                    (index, array_bytes) = (element, array_bytes.or(Some(bytes)))
                }
                Leaf::Class(_) => {
                    reduced.class = Some(index);
                    reduced.element_bytes = self.definition(index).map_or(0, |it| it.1.size);
                    break;
                }
                leaf => {
                    reduced.ty.element = self.element(leaf);
                    reduced.element_bytes = match reduced.ty.element {
                        Element::Scalar(it) => it.size.into(),
                        Element::Complex(it) => 2 * u64::from(it.size),
                        _ => 0,
                    };

                    break;
                }
            }
        }
        reduced.bytes = Some(array_bytes.unwrap_or(reduced.element_bytes))
            .filter(|&it| it <= limits::TYPE_BYTES)
            .ok_or(Fault::BadValue)?;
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
        let scalar = |kind, size| Element::Scalar(Scalar { kind, size });
        let pointer = |size| match size {
            0 => scalar(ScalarKind::Pointer, self.target.pointer),
            _ if size == self.target.pointer => scalar(ScalarKind::Pointer, size),
            _ => scalar(ScalarKind::Fixed, size),
        };
        match leaf {
            Leaf::BuiltIn(index) => match (index >> 8, built_in(index)) {
                (0, Some((_, ScalarKind::LongDouble, _))) => {
                    scalar(ScalarKind::LongDouble, self.target.long_double)
                }
                (0, Some((name, kind, size))) if name.starts_with("_Complex") => {
                    Element::Complex(Scalar { kind, size })
                }
                (0, Some((_, kind, size @ 1..))) => scalar(kind, size),
                (0, _) => Element::Unknown,
                (4, _) => pointer(4),
                (6, _) => pointer(8),
                _ => pointer(0),
            },
            Leaf::Pointer {
                mode: mode @ (PointerMode::DataMember | PointerMode::FunctionMember),
                size,
                representation,
                class,
                ..
            } => {
                let inheritance = match representation {
                    0 if size == 0 => {
                        self.inheritance(class, &mut 4096)
                            .unwrap_or((Inheritance::Unknown, false))
                            .0
                    }
                    1 | 5 => Inheritance::Single,
                    2 | 6 => Inheritance::Multiple,
                    3 | 7 => Inheritance::Virtual,
                    _ => Inheritance::Unknown,
                };
                let kind = match mode {
                    PointerMode::DataMember => ScalarKind::DataMemberPointer(inheritance),
                    _ => ScalarKind::FunctionMemberPointer(inheritance),
                };
                scalar(
                    kind,
                    Some(size).filter(|&it| it > 0).or(self.target.size_of(kind)).unwrap_or(0),
                )
            }
            Leaf::Pointer {
                mode: PointerMode::Reference | PointerMode::RvalueReference, ..
            } => scalar(ScalarKind::Reference, self.target.pointer),
            Leaf::Pointer { size, .. } => pointer(size),
            _ => Element::Unknown,
        }
    }

    /// The shape of a class's hierarchy, and whether it has a vfptr. clang leaves a member pointer's
    /// size out if it describes the type before anything needs that.
    fn inheritance(&self, class: u32, budget: &mut usize) -> Option<(Inheritance, bool)> {
        *budget = budget.checked_sub(1)?;
        let (mut bases, mut is_dynamic) = (Vec::new(), false);
        for entry in fields::entries(self.table, self.definition(class)?.1.fields).ok()? {
            match entry {
                Entry::VirtualBase { .. } => return Some((Inheritance::Virtual, true)),
                Entry::Base { class, .. } => bases.push(self.inheritance(class, budget)?),
                Entry::Vfptr => is_dynamic = true,
                _ => {}
            }
        }
        Some(Inheritance::of_class(is_dynamic, &bases))
    }

    pub fn spell(&self, index: u32) -> Spelling {
        let spelling =
            self.spelled(index, &mut { SPELLING_STEPS }).unwrap_or_else(|_| Spelling::plain("?"));
        if spelling.text.len() > limits::NAME_BYTES {
            Spelling::plain(names::bounded(spelling.text))
        } else {
            spelling
        }
    }

    fn spelled(&self, index: u32, steps: &mut usize) -> Result<Spelling> {
        let Some(left) = steps.checked_sub(1) else { return Ok(Spelling::plain("…")) };
        *steps = left;
        let qualified = |spelling: Spelling, applies: bool, word| {
            if applies { spelling.qualified(word) } else { spelling }
        };
        Ok(match self.table.leaf(index)? {
            Leaf::BuiltIn(0x103) => Spelling::plain("std::nullptr_t"),
            Leaf::BuiltIn(index) => {
                let plain = Spelling::plain(built_in(index).map_or("?", |it| it.0));
                if index >> 8 == 0 { plain } else { plain.pointer("*") }
            }
            Leaf::Modifier { inner, is_const, is_volatile } => qualified(
                qualified(self.spelled(inner, steps)?, is_volatile, "volatile"),
                is_const,
                "const",
            ),
            Leaf::Pointer { pointee, mode, is_const, class, .. } => {
                let mark = match mode {
                    PointerMode::Plain => "*".to_owned(),
                    PointerMode::Reference => "&".to_owned(),
                    PointerMode::RvalueReference => "&&".to_owned(),
                    _ => format!("{}::*", self.spelled(class, steps)?.text),
                };
                qualified(self.spelled(pointee, steps)?.pointer(&mark), is_const, "const")
            }
            Leaf::Function { result, arguments, .. } => {
                let argument = |it| {
                    if it == 0 { Ok("...".to_owned()) } else { Ok(self.spelled(it, steps)?.text) }
                };
                let list = self
                    .table
                    .arguments(arguments)?
                    .take(64)
                    .map(argument)
                    .collect::<Result<Vec<_>>>()?;
                self.spelled(result, steps)?.followed_by(&format!("({})", list.join(", ")))
            }
            Leaf::BitField { inner, .. } => self.spelled(inner, steps)?,
            Leaf::Array { element, bytes } => {
                let count = bytes.checked_div(self.reduce(element)?.bytes).filter(|&it| it > 0);
                self.spelled(element, steps)?
                    .followed_by(&count.map_or("[]".to_owned(), |it| format!("[{it}]")))
            }
            Leaf::Class(class) => Spelling::plain(class_name(&class)),
            Leaf::Enum { name, .. } | Leaf::Alias { name, .. } => Spelling::plain(text(name)),
            Leaf::Other => Spelling::plain("?"),
        })
    }
}

/// The name, kind and size of a built-in type, or of what a built-in pointer points to.
fn built_in(index: u32) -> Option<(&'static str, ScalarKind, u32)> {
    use ScalarKind::{Double, Fixed, Float, Int, Long, LongDouble, OtherFloat, WideChar};
    Some(match index & 0xff {
        0x03 => ("void", Fixed, 0),
        0x08 => ("HRESULT", Fixed, 4),
        0x10 | 0x68 => ("signed char", Fixed, 1),
        0x20 | 0x69 => ("unsigned char", Fixed, 1),
        0x70 => ("char", Fixed, 1),
        0x71 => ("wchar_t", WideChar, 2),
        0x7a => ("char16_t", Fixed, 2),
        0x7b => ("char32_t", Fixed, 4),
        0x7c => ("char8_t", Fixed, 1),
        0x11 | 0x72 => ("short", Fixed, 2),
        0x21 | 0x73 => ("unsigned short", Fixed, 2),
        0x12 => ("long", Long, 4),
        0x22 => ("unsigned long", Long, 4),
        0x74 => ("int", Int, 4),
        0x75 => ("unsigned int", Int, 4),
        0x13 | 0x76 => ("long long", Fixed, 8),
        0x23 | 0x77 => ("unsigned long long", Fixed, 8),
        0x14 | 0x78 => ("__int128", Fixed, 16),
        0x24 | 0x79 => ("unsigned __int128", Fixed, 16),
        0x30 => ("bool", Fixed, 1),
        0x31 => ("bool", Fixed, 2),
        0x32 => ("bool", Fixed, 4),
        0x33 => ("bool", Fixed, 8),
        0x40 => ("float", Float, 4),
        0x41 => ("double", Double, 8),
        0x42 => ("long double", LongDouble, 10),
        0x43 => ("__float128", OtherFloat, 16),
        0x46 => ("_Float16", Fixed, 2),
        0x50 => ("_Complex float", Float, 4),
        0x51 => ("_Complex double", Double, 8),
        _ => return None,
    })
}
