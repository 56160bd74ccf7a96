//! The member types that are no generated class.

use crate::abi::Target;
use crate::model::{Dialect, Element, Inheritance, Scalar, ScalarKind, Type};

#[derive(Debug, PartialEq)]
pub struct LeafType {
    pub name: &'static str,
    /// The line that declares the name, if it needs one.
    pub declaration: &'static str,
    pub group: Group,
    kind: ScalarKind,
    /// Bytes, where the target does not decide.
    size: u32,
    pub align: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Integer,
    Scalar,
    SmallEnum,
    WideChar,
    Int128,
    BitInt,
    Complex,
    Atomic,
    AtomicComplex,
    Vector { is_integer: bool },
    AlignedTypedef,
    MemberPointer,
}

const fn leaf(name: &'static str, group: Group, kind: ScalarKind, size: u32) -> LeafType {
    LeafType { name, declaration: "", group, kind, size, align: None }
}

const fn declared(
    name: &'static str,
    declaration: &'static str,
    group: Group,
    kind: ScalarKind,
    size: u32,
) -> LeafType {
    LeafType { declaration, ..leaf(name, group, kind, size) }
}

const fn member_pointer(
    name: &'static str,
    declaration: &'static str,
    kind: ScalarKind,
) -> LeafType {
    declared(name, declaration, Group::MemberPointer, kind, 0)
}

pub static LEAF_TYPES: [LeafType; 31] = {
    use Group::{AlignedTypedef, Atomic, Complex, Int128, Integer, Scalar, Vector};
    use Inheritance::{Multiple, Single, Unknown, Virtual};
    use ScalarKind::{
        DataMemberPointer, Double, Fixed, Float, FunctionMemberPointer, Int, Long, LongDouble,
        Pointer,
    };
    [
        leaf("char", Integer, Fixed, 1),
        leaf("unsigned char", Integer, Fixed, 1),
        leaf("short", Integer, ScalarKind::Short, 2),
        leaf("int", Integer, Int, 0),
        leaf("unsigned long", Integer, Long, 0),
        leaf("long long", Integer, Fixed, 8),
        leaf("float", Scalar, Float, 0),
        leaf("double", Scalar, Double, 0),
        leaf("long double", Scalar, LongDouble, 0),
        leaf("void *", Scalar, Pointer, 0),
        declared("wide_enum", "typedef enum { widest = 0x7fffffff } wide_enum;", Scalar, Fixed, 4),
        leaf("__int128", Int128, Fixed, 16),
        leaf("_Complex float", Complex, Float, 0),
        leaf("_Complex double", Complex, Double, 0),
        leaf("_Atomic short", Atomic, ScalarKind::Short, 2),
        leaf("_Atomic long long", Atomic, Fixed, 8),
        leaf("_Atomic double", Atomic, Double, 0),
        declared(
            "short2",
            "typedef short short2 __attribute__((vector_size(4)));",
            Vector { is_integer: true },
            Fixed,
            4,
        ),
        declared(
            "short4",
            "typedef short short4 __attribute__((vector_size(8)));",
            Vector { is_integer: true },
            Fixed,
            8,
        ),
        declared(
            "float2",
            "typedef float float2 __attribute__((vector_size(8)));",
            Vector { is_integer: false },
            Fixed,
            8,
        ),
        declared(
            "float4",
            "typedef float float4 __attribute__((vector_size(16)));",
            Vector { is_integer: false },
            Fixed,
            16,
        ),
        declared(
            "float8",
            "typedef float float8 __attribute__((vector_size(32)));",
            Vector { is_integer: false },
            Fixed,
            32,
        ),
        LeafType {
            align: Some(16),
            ..declared(
                "strict_short",
                "typedef short strict_short __attribute__((aligned(16)));",
                AlignedTypedef,
                Fixed,
                2,
            )
        },
        LeafType {
            align: Some(2),
            ..declared(
                "lax_long",
                "typedef long long lax_long __attribute__((aligned(2)));",
                AlignedTypedef,
                Fixed,
                8,
            )
        },
        member_pointer(
            "data_of_single",
            "struct S1 {}; typedef int S1::*data_of_single;",
            DataMemberPointer(Single),
        ),
        member_pointer(
            "data_of_virtual",
            "struct S2 {}; struct V2 : virtual S2 {}; typedef int V2::*data_of_virtual;",
            DataMemberPointer(Virtual),
        ),
        member_pointer(
            "data_of_unknown",
            "struct U3; typedef int U3::*data_of_unknown;",
            DataMemberPointer(Unknown),
        ),
        member_pointer(
            "method_of_single",
            "struct S4 {}; typedef void (S4::*method_of_single)();",
            FunctionMemberPointer(Single),
        ),
        member_pointer(
            "method_of_multiple",
            "struct S5 {}; struct R5 {}; struct M5 : S5, R5 {}; typedef void (M5::*method_of_multiple)();",
            FunctionMemberPointer(Multiple),
        ),
        member_pointer(
            "method_of_virtual",
            "struct S6 {}; struct V6 : virtual S6 {}; typedef void (V6::*method_of_virtual)();",
            FunctionMemberPointer(Virtual),
        ),
        member_pointer(
            "method_of_unknown",
            "struct U7; typedef void (U7::*method_of_unknown)();",
            FunctionMemberPointer(Unknown),
        ),
    ]
};

/// These replace a few of the others, after a family is made.
pub static RARE_LEAF_TYPES: [LeafType; 10] = {
    use Group::{Atomic, AtomicComplex, BitInt, Complex, SmallEnum, WideChar};
    use ScalarKind::{Double, Fixed, LongDouble};
    [
        declared("small_enum", "typedef enum { small = 1 } small_enum;", SmallEnum, Fixed, 1),
        declared("middle_enum", "typedef enum { middle = 300 } middle_enum;", SmallEnum, Fixed, 2),
        leaf("__WCHAR_TYPE__", WideChar, ScalarKind::WideChar, 0),
        leaf("_Complex long double", Complex, LongDouble, 0),
        leaf("_BitInt(24)", BitInt, ScalarKind::BitInt, 4),
        leaf("_BitInt(33)", BitInt, ScalarKind::BitInt, 8),
        leaf("_BitInt(65)", BitInt, ScalarKind::BitInt, 9),
        leaf("_BitInt(128)", BitInt, ScalarKind::BitInt, 16),
        leaf("_Atomic _Complex double", AtomicComplex, Double, 0),
        declared("_Atomic three", "typedef struct { char c[3]; } three;", Atomic, Fixed, 3),
    ]
};

pub static CHAR: &LeafType = &LEAF_TYPES[0];

pub fn all() -> impl Iterator<Item = &'static LeafType> {
    LEAF_TYPES.iter().chain(&RARE_LEAF_TYPES)
}

impl LeafType {
    pub fn is_long_double(&self) -> bool {
        self.kind == ScalarKind::LongDouble
    }

    pub fn size(&self, target: &Target, dialect: &Dialect) -> u32 {
        match self.group {
            Group::SmallEnum => target.enum_scalar(self.size, dialect).size,
            _ => target.size_on(Scalar { kind: self.kind, size: self.size }, dialect),
        }
    }

    pub fn ty(&self, target: &Target, dialect: &Dialect) -> Type {
        let scalar = Scalar { kind: self.kind, size: self.size(target, dialect) };
        let element = match self.group {
            Group::Complex | Group::AtomicComplex => Element::Complex(scalar),
            Group::Vector { is_integer } => Element::Vector { size: scalar.size, is_integer },
            _ => Element::Scalar(scalar),
        };
        let is_atomic = matches!(self.group, Group::Atomic | Group::AtomicComplex);
        Type { align: self.align, is_atomic, ..Type::of(element) }
    }
}
