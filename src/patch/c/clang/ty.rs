//! A C or C++ type.
//!
//! SAFETY, for the whole file: a type borrows its unit, and libclang answers a question that does not
//! apply to a type with an invalid type or a negative number.

use std::marker::PhantomData;

use super::{Cursor, Unit, owned, sys};

#[derive(Clone, Copy)]
pub struct Type<'u>(sys::CXType, PhantomData<&'u Unit>);

/// Defines methods that say whether a type is of one of some kinds.
macro_rules! kinds {
    ($($(#[$comment:meta])* $method:ident => $($kind:ident)|*,)*) => {$(
        $(#[$comment])*
        pub fn $method(self) -> bool {
            matches!(self.0.kind, $(sys::$kind)|*)
        }
    )*};
}

impl<'u> Type<'u> {
    pub(super) fn new(raw: sys::CXType) -> Self {
        Self(raw, PhantomData)
    }

    /// Without typedefs, and without `_Atomic`.
    pub fn canonical(self) -> Self {
        let canonical = Self::new(unsafe { sys::clang_getCanonicalType(self.0) });
        if canonical.0.kind == sys::CXType_Atomic {
            return Self::new(unsafe { sys::clang_Type_getValueType(canonical.0) }).canonical();
        }
        canonical
    }

    kinds! {
        is_void => CXType_Void,
        is_double => CXType_Double,
        is_long_double => CXType_LongDouble,
        is_record => CXType_Record,
        is_enum => CXType_Enum,
        is_pointer => CXType_Pointer | CXType_BlockPointer,
        is_member_pointer => CXType_MemberPointer,
        is_reference => CXType_LValueReference | CXType_RValueReference,
        is_rvalue_reference => CXType_RValueReference,
        is_function => CXType_FunctionProto | CXType_FunctionNoProto,
        /// Whether it depends on a template's argument, so that nothing is known of it.
        is_dependent => CXType_Invalid | CXType_Unexposed | CXType_Dependent | CXType_Auto,
    }

    pub fn is_array(self) -> bool {
        (sys::CXType_IncompleteArray..=sys::CXType_DependentSizedArray).contains(&self.0.kind)
            || self.0.kind == sys::CXType_ConstantArray
    }

    /// `bool` and the character types are integers too, and enums are not.
    pub fn is_integer(self) -> bool {
        (sys::CXType_Bool..=sys::CXType_Int128).contains(&self.0.kind)
    }

    /// Whether it is `void`, a character type or `std::byte`: a type through which memory is bytes.
    pub fn is_bytes(self) -> bool {
        let is_small = (self.is_integer() || self.is_enum()) && self.size() == Some(1);
        self.is_void() || (is_small && self.0.kind != sys::CXType_Bool)
    }

    pub fn leads_to_bytes(self) -> bool {
        self.target().is_some_and(Self::is_bytes)
    }

    /// Whether it is a number, or leads to numbers or text, and so does not announce a structure.
    pub fn is_plain_data(self) -> bool {
        self.target().map_or(self.is_integer() || self.is_double(), Self::is_plain_data)
    }

    pub fn is_const(self) -> bool {
        unsafe { sys::clang_isConstQualifiedType(self.0) != 0 }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { sys::clang_isVolatileQualifiedType(self.0) != 0 }
    }

    /// Whether it is plain old data: making, copying and destroying it runs no code.
    pub fn is_plain(self) -> bool {
        unsafe { sys::clang_isPODType(self.0) != 0 }
    }

    /// Whether two canonical types are the same but for `const` and `volatile`.
    pub fn is_same(self, other: Self) -> bool {
        let bare = |ty: Self| match ty.0.kind {
            sys::CXType_Invalid => ty.0,
            _ => unsafe { sys::clang_getUnqualifiedType(ty.0) },
        };
        unsafe { sys::clang_equalTypes(bare(self), bare(other)) != 0 }
    }

    /// What a pointer or a reference leads to, or an array's element. libclang shows a parameter
    /// that is declared as an array with that type, though it is a pointer.
    pub fn target(self) -> Option<Self> {
        let target = if self.is_array() {
            unsafe { sys::clang_getArrayElementType(self.0) }
        } else if self.is_pointer() || self.is_reference() || self.is_member_pointer() {
            unsafe { sys::clang_getPointeeType(self.0) }
        } else {
            return None;
        };
        Some(Self::new(target).canonical())
    }

    /// An array's innermost element. Any other type is its own element.
    pub fn element(self) -> Self {
        self.target().filter(|_| self.is_array()).map_or(self, Self::element)
    }

    /// What a reference leads to. Any other type stays as it is.
    pub fn without_reference(self) -> Self {
        self.target().filter(|_| self.is_reference()).unwrap_or(self)
    }

    pub fn size(self) -> Option<u64> {
        self.measure(sys::clang_Type_getSizeOf)
    }

    pub fn align(self) -> Option<u64> {
        self.measure(sys::clang_Type_getAlignOf)
    }

    /// libclang crashes if it is asked to measure a placeholder, such as an overloaded name's type.
    fn measure(self, ask: unsafe fn(sys::CXType) -> std::ffi::c_longlong) -> Option<u64> {
        let canonical = self.canonical();
        let is_placeholder = canonical.is_dependent() || canonical.0.kind == sys::CXType_Overload;
        if is_placeholder { None } else { unsafe { ask(self.0) }.try_into().ok() }
    }

    pub fn declaration(self) -> Option<Cursor<'u>> {
        Cursor::valid(unsafe { sys::clang_getTypeDeclaration(self.0) })
    }

    /// A record's data members, with unnamed bit-fields and the members that stand for anonymous
    /// structs and unions.
    pub fn fields(self) -> Vec<Cursor<'u>> {
        extern "C" fn add(field: sys::CXCursor, fields: sys::CXClientData) -> sys::CXVisitorResult {
            unsafe { &mut *fields.cast::<Vec<Cursor>>() }.push(Cursor::new(field));
            sys::CXVisit_Continue
        }
        let mut fields = Vec::new();
        unsafe { sys::clang_Type_visitFields(self.0, add, (&raw mut fields).cast()) };
        fields
    }

    /// A function type's result.
    pub fn result(self) -> Self {
        Self::new(unsafe { sys::clang_getResultType(self.0) }).canonical()
    }

    /// A function type's parameters.
    pub fn parameters(self) -> Vec<Self> {
        let count = unsafe { sys::clang_getNumArgTypes(self.0) }.max(0).unsigned_abs();
        let parameter = |index| Self::new(unsafe { sys::clang_getArgType(self.0, index) });
        (0..count).map(parameter).map(Self::canonical).collect()
    }

    /// The arguments of a class template's instance. One that is no type is an invalid type.
    pub fn template_arguments(self) -> Vec<Self> {
        let count = unsafe { sys::clang_Type_getNumTemplateArguments(self.0) }.max(0);
        let argument =
            |index| Self::new(unsafe { sys::clang_Type_getTemplateArgumentAsType(self.0, index) });
        (0..count.unsigned_abs()).map(argument).map(Self::canonical).collect()
    }

    pub fn spelling(self) -> String {
        owned(unsafe { sys::clang_getTypeSpelling(self.0) })
    }
}
