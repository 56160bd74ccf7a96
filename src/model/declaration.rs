//! What the source says about a record: the rule engine's whole input. It holds no offsets.

use serde::{Deserialize, Serialize};

use super::dialect::{BitFieldLayout, Dialect};
use super::ty::{Element, RecordId, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Declaration {
    pub dialect: Dialect,
    pub is_union: bool,
    pub bases: Vec<Base>,
    pub fields: Vec<Field>,
    /// `__attribute__((packed))`.
    pub is_packed: bool,
    /// `#pragma pack(N)`.
    pub pack: Option<u32>,
    /// `alignas(N)` on the record itself.
    pub align: Option<u32>,
    /// Declares a virtual function that overrides nothing.
    pub introduces_virtual: bool,
    /// The bases that first declared a function which this class overrides.
    pub overrides: Vec<RecordId>,
    pub specials: Specials,
    /// `__declspec(empty_bases)`.
    pub empty_bases: bool,
    pub vtordisp: VtordispMode,
    /// `__attribute__((ms_struct))` or `__attribute__((gcc_struct))`.
    pub bit_field_layout: Option<BitFieldLayout>,
}

impl Declaration {
    pub fn new(dialect: Dialect, is_union: bool) -> Self {
        Self {
            dialect,
            is_union,
            bases: Vec::new(),
            fields: Vec::new(),
            is_packed: false,
            pack: None,
            align: None,
            introduces_virtual: false,
            overrides: Vec::new(),
            specials: Specials::NONE,
            empty_bases: false,
            vtordisp: VtordispMode::Default,
            bit_field_layout: None,
        }
    }

    /// The element type of each base and each field.
    pub fn elements(&self) -> impl Iterator<Item = Element> + Clone {
        let bases = self.bases.iter().map(|base| base.class);
        bases.chain(self.fields.iter().map(|field| field.ty.element))
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Element> {
        let bases = self.bases.iter_mut().map(|base| &mut base.class);
        bases.chain(self.fields.iter_mut().map(|field| &mut field.ty.element))
    }

    /// The records held by value, with repeats.
    pub fn dependencies(&self) -> impl Iterator<Item = RecordId> + Clone {
        self.elements().filter_map(Element::record)
    }

    /// The position in `fields` of the record's member number `member`.
    pub fn field_of(&self, member: usize) -> Option<usize> {
        let is_wanted = |field: &Field| field.member() == Some(member);
        match self.fields.get(member) {
            Some(field) if is_wanted(field) => Some(member),
            _ => self.fields.iter().position(is_wanted),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Base {
    /// A record, or unknown.
    pub class: Element,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Which of the record's members this is, through any reordering. An unnamed bit-field is none.
    pub origin: Option<u32>,
    pub ty: Type,
    pub bit_width: Option<u32>,
    /// `alignas(N)` on the member.
    pub align: Option<u32>,
    pub is_packed: bool,
    pub no_unique_address: bool,
}

impl Field {
    pub fn new(member: usize, ty: Type) -> Self {
        Self { origin: Some(member as u32), bit_width: None, ..Self::unnamed_bits(ty, 0) }
    }

    pub fn unnamed_bits(ty: Type, width: u32) -> Self {
        Self {
            origin: None,
            ty,
            bit_width: Some(width),
            align: None,
            is_packed: false,
            no_unique_address: false,
        }
    }

    pub fn member(&self) -> Option<usize> {
        self.origin.map(|origin| origin as usize)
    }

    /// Whether other parts may lie in its padding. `[[no_unique_address]]` has that effect only on
    /// a member of class type.
    pub fn is_potentially_overlapping(&self) -> bool {
        self.no_unique_address && self.ty.single_record().is_some()
    }
}

/// `#pragma vtordisp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VtordispMode {
    Never,
    Default,
    Always,
}

bitflags::bitflags! {
    /// The facts about a class that decide whether it is POD for the purpose of layout.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Specials: u16 {
        const USER_DEFAULT_CTOR = 1;
        /// A copy or move constructor.
        const USER_COPY_CTOR = 1 << 1;
        const USER_OTHER_CTOR = 1 << 2;
        const USER_DTOR = 1 << 3;
        const USER_COPY_ASSIGN = 1 << 4;
        const USER_MOVE_ASSIGN = 1 << 5;
        /// Here and below, "defaulted" covers `= delete` too.
        const DEFAULTED_DEFAULT_CTOR = 1 << 6;
        const DEFAULTED_OTHER_CTOR = 1 << 7;
        const DEFAULTED_DTOR = 1 << 8;
        const DEFAULTED_ASSIGN = 1 << 9;
        const EXPLICIT_CTOR = 1 << 10;
        const MEMBER_INITIALISER = 1 << 11;
        const REFERENCE_MEMBER = 1 << 12;
        const NON_PUBLIC_DATA = 1 << 13;
        const MIXED_ACCESS = 1 << 14;

        const USER_CTOR = Self::USER_DEFAULT_CTOR.bits()
            | Self::USER_COPY_CTOR.bits()
            | Self::USER_OTHER_CTOR.bits();
        const DEFAULTED_CTOR =
            Self::DEFAULTED_DEFAULT_CTOR.bits() | Self::DEFAULTED_OTHER_CTOR.bits();
    }
}

impl Specials {
    pub const NONE: Self = Self::empty();

    pub fn any(self, wanted: Self) -> bool {
        self.intersects(wanted)
    }

    /// The same class with `= default` on each of `functions` that can take it.
    pub fn defaulting(self, functions: Self) -> Self {
        [
            (Self::USER_DEFAULT_CTOR, Self::DEFAULTED_DEFAULT_CTOR),
            (Self::USER_COPY_CTOR, Self::DEFAULTED_OTHER_CTOR),
            (Self::USER_DTOR, Self::DEFAULTED_DTOR),
            (Self::USER_COPY_ASSIGN, Self::DEFAULTED_ASSIGN),
            (Self::USER_MOVE_ASSIGN, Self::DEFAULTED_ASSIGN),
        ]
        .into_iter()
        .filter(|&(user, _)| self.any(user) && functions.any(user))
        .fold(self, |specials, (user, defaulted)| (specials - user) | defaulted)
    }

    pub fn all_defaulted(self) -> Self {
        self.defaulting(self)
    }
}
