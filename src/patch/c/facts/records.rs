//! Structs, classes and unions, as the front end sees them.

use super::{Effects, Extent, Key, Site, recordable};
use crate::patch::text::Access;

recordable! {
    #[derive(Default)]
    pub struct Record {
        pub key: Key,
        /// Its key in a unit that declares it and does not define it.
        pub declared_key: Key,
        /// Without scopes or template arguments. It is empty for a record without a tag.
        pub name: String,
        pub site: Site,
        /// These are zero for a template, which has no layout.
        pub size: u64,
        pub align: u64,
        pub is_union: bool,
        pub is_cpp: bool,
        /// Making, copying and destroying it runs no code.
        pub is_plain: bool,
        /// It belongs to the C++ standard library.
        pub is_standard: bool,
        /// It is declared inside a function.
        pub is_local: bool,
        /// It is a template or part of one, and no instance.
        pub is_template: bool,
        /// These two leave out what is defaulted or deleted.
        pub has_constructor: bool,
        pub has_destructor: bool,
        /// libclang does not list the bases of a template's instance. Where a base depends on the
        /// template's arguments, those arguments stand in for it.
        pub bases: Vec<Key>,
        pub template_arguments: Vec<Key>,
        /// Without unnamed bit-fields.
        pub fields: Vec<Field>,
        pub unnamed_bit_field: Option<Site>,
        /// The slots of the virtual methods that it declares.
        pub slots: Vec<Key>,
        /// Set where the project's own files hold the text of the declaration.
        pub outline: Option<Outline>,
    }

    #[derive(Default)]
    pub struct Field {
        /// The same in every configuration of its record.
        pub key: Key,
        /// Empty for an anonymous struct or union.
        pub name: String,
        pub site: Site,
        /// What the member is, or what its elements are.
        pub class: FieldClass,
        /// Equal for members whose types are the same after typedefs.
        pub type_key: Key,
        pub bit_offset: u64,
        pub size: u64,
        pub align: u64,
        pub is_array: bool,
        /// It is a number, or leads to numbers or text.
        pub is_plain_data: bool,
        pub bit_width: Option<u32>,
    }

    #[derive(Copy, Default, PartialEq, Eq)]
    pub enum FieldClass {
        Integer,
        Enum(Key),
        Float,
        /// A pointer or a reference, with the record that it leads to directly.
        Pointer(Option<Key>),
        Record(Key),
        /// It depends on a template's argument.
#[default]
        Dependent,
    }

    /// A member of a record, by its position.
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct FieldRef {
        pub record: Key,
        pub index: u32,
    }

    /// A member's default value.
    pub struct DefaultValue {
        pub field: FieldRef,
        pub site: Site,
        /// Its text, if that is a literal, which means the same in any scope.
        pub literal: Option<String>,
        pub effects: Effects,
    }

    /// Where the parts of a declaration lie in its file.
    pub struct Outline {
        /// From `struct`, `class` or `template` to the closing brace.
        pub extent: Extent,
        pub parts: Vec<Part>,
    }

    /// One declaration between a record's braces.
    pub struct Part {
        pub extent: Extent,
        pub role: Role,
    }

    pub enum Role {
        Field { name: String, name_offset: u32, access: Access },
        /// `public:` or one of its kin.
        Label,
        /// A method, a nested type or the like. `provides` holds the names that the type of a member
        /// could use. A method's head ends where its body starts.
        Other { provides: Vec<String>, head_end: u32 },
    }
}

impl Record {
    /// Its bases, and the records that its members hold by value.
    pub fn held(&self) -> impl Iterator<Item = Key> {
        self.bases.iter().copied().chain(self.fields.iter().filter_map(Field::held))
    }

    pub fn field_ref(&self, index: usize) -> FieldRef {
        FieldRef { record: self.key, index: index as u32 }
    }
}

impl Part {
    /// The name of the member that it declares, and the offset of that name.
    pub fn field(&self) -> Option<(&str, u32)> {
        let Role::Field { name, name_offset, .. } = &self.role else { return None };
        Some((name, *name_offset))
    }
}

impl Field {
    /// A member of which only the text was seen.
    pub fn unknown(name: String, site: Site) -> Self {
        let key = Key::of((&name, site));
        Self { key, name, site, type_key: key, ..Self::default() }
    }

    /// The record that it holds by value, alone or in an array.
    pub fn held(&self) -> Option<Key> {
        match self.class {
            FieldClass::Record(record) => Some(record),
            _ => None,
        }
    }

    /// The record that it holds or points to.
    pub fn led_to(&self) -> Option<Key> {
        match self.class {
            FieldClass::Pointer(record) => record,
            _ => self.held(),
        }
    }

    /// Whether `0` is a value for it.
    pub fn takes_zero(&self) -> bool {
        use FieldClass::{Float, Integer, Pointer};
        !self.is_array && matches!(self.class, Integer | Float | Pointer(_))
    }
}
