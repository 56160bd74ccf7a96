//! What the source says about a record: the rule engine's whole input. It holds no offsets.

use super::{Dialect, Element, RecordId, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
        let is_it = |field: &Field| field.member() == Some(member);
        match self.fields.get(member) {
            Some(field) if is_it(field) => Some(member),
            _ => self.fields.iter().position(is_it),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Base {
    /// A record, or unknown.
    pub class: Element,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
}

/// `#pragma vtordisp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VtordispMode {
    Never,
    Default,
    Always,
}

/// The facts about a class that decide whether it is POD for the purpose of layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specials(u16);

impl Specials {
    pub const NONE: Self = Self(0);
    pub const USER_DEFAULT_CTOR: Self = Self(1);
    /// A copy or move constructor.
    pub const USER_COPY_CTOR: Self = Self(1 << 1);
    pub const USER_OTHER_CTOR: Self = Self(1 << 2);
    pub const USER_DTOR: Self = Self(1 << 3);
    pub const USER_COPY_ASSIGN: Self = Self(1 << 4);
    pub const USER_MOVE_ASSIGN: Self = Self(1 << 5);
    /// Here and below, "defaulted" covers `= delete` too.
    pub const DEFAULTED_DEFAULT_CTOR: Self = Self(1 << 6);
    pub const DEFAULTED_OTHER_CTOR: Self = Self(1 << 7);
    pub const DEFAULTED_DTOR: Self = Self(1 << 8);
    pub const DEFAULTED_ASSIGN: Self = Self(1 << 9);
    pub const EXPLICIT_CTOR: Self = Self(1 << 10);
    pub const MEMBER_INITIALISER: Self = Self(1 << 11);
    pub const REFERENCE_MEMBER: Self = Self(1 << 12);
    pub const NON_PUBLIC_DATA: Self = Self(1 << 13);
    pub const MIXED_ACCESS: Self = Self(1 << 14);

    pub const USER_CTOR: Self =
        Self(Self::USER_DEFAULT_CTOR.0 | Self::USER_COPY_CTOR.0 | Self::USER_OTHER_CTOR.0);
    pub const DEFAULTED_CTOR: Self =
        Self(Self::DEFAULTED_DEFAULT_CTOR.0 | Self::DEFAULTED_OTHER_CTOR.0);

    pub fn any(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }

    pub fn without(self, unwanted: Self) -> Self {
        Self(self.0 & !unwanted.0)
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
        .fold(self, |specials, (user, defaulted)| specials.without(user) | defaulted)
    }

    pub fn all_defaulted(self) -> Self {
        self.defaulting(self)
    }
}

impl std::ops::BitOr for Specials {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitOrAssign for Specials {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
