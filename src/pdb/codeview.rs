//! CodeView's numbers, under the names that Microsoft's `cvinfo.h` gives them.

use bitflags::bitflags;

/// Lower type indices are built-in types.
pub const FIRST_INDEX: u32 = 0x1000;

// Type records.
pub const LF_MODIFIER: u16 = 0x1001;
pub const LF_POINTER: u16 = 0x1002;
pub const LF_PROCEDURE: u16 = 0x1008;
pub const LF_MFUNCTION: u16 = 0x1009;
pub const LF_ARGLIST: u16 = 0x1201;
pub const LF_FIELDLIST: u16 = 0x1203;
pub const LF_BITFIELD: u16 = 0x1205;
pub const LF_METHODLIST: u16 = 0x1206;
pub const LF_ARRAY: u16 = 0x1503;
pub const LF_CLASS: u16 = 0x1504;
pub const LF_STRUCTURE: u16 = 0x1505;
pub const LF_UNION: u16 = 0x1506;
pub const LF_ENUM: u16 = 0x1507;
pub const LF_PRECOMP: u16 = 0x1509;
pub const LF_ALIAS: u16 = 0x150a;
pub const LF_INTERFACE: u16 = 0x1519;

// Recent compilers write classes in a second form, with wider properties.
pub const LF_CLASS2: u16 = 0x1608;
pub const LF_STRUCTURE2: u16 = 0x1609;
pub const LF_UNION2: u16 = 0x160a;
pub const LF_INTERFACE2: u16 = 0x160b;

// Records of the ID stream.
pub const LF_BUILDINFO: u16 = 0x1603;
pub const LF_STRING_ID: u16 = 0x1605;
pub const LF_UDT_SRC_LINE: u16 = 0x1606;
pub const LF_UDT_MOD_SRC_LINE: u16 = 0x1607;

// Entries of a field list.
pub const LF_BCLASS: u16 = 0x1400;
pub const LF_VBCLASS: u16 = 0x1401;
pub const LF_IVBCLASS: u16 = 0x1402;
pub const LF_INDEX: u16 = 0x1404;
pub const LF_VFUNCTAB: u16 = 0x1409;
pub const LF_FRIENDCLS: u16 = 0x140a;
pub const LF_VFUNCOFF: u16 = 0x140c;
pub const LF_ENUMERATE: u16 = 0x1502;
pub const LF_FRIENDFCN: u16 = 0x150c;
pub const LF_MEMBER: u16 = 0x150d;
pub const LF_STMEMBER: u16 = 0x150e;
pub const LF_METHOD: u16 = 0x150f;
pub const LF_NESTTYPE: u16 = 0x1510;
pub const LF_ONEMETHOD: u16 = 0x1511;
pub const LF_NESTTYPEEX: u16 = 0x1512;
pub const LF_BINTERFACE: u16 = 0x151a;
/// A byte from here on pads between entries.
pub const LF_PAD0: u8 = 0xf0;

// A number below `LF_CHAR` stands for itself. Each of these codes says that a wider number follows.
pub const LF_CHAR: u16 = 0x8000;
pub const LF_SHORT: u16 = 0x8001;
pub const LF_USHORT: u16 = 0x8002;
pub const LF_LONG: u16 = 0x8003;
pub const LF_ULONG: u16 = 0x8004;
pub const LF_QUADWORD: u16 = 0x8009;
pub const LF_UQUADWORD: u16 = 0x800a;
pub const LF_OCTWORD: u16 = 0x8017;
pub const LF_UOCTWORD: u16 = 0x8018;

// Symbol records.
pub const S_CONSTANT: u16 = 0x1107;
pub const S_UDT: u16 = 0x1108;
pub const S_LDATA32: u16 = 0x110c;
pub const S_GDATA32: u16 = 0x110d;
pub const S_PUB32: u16 = 0x110e;
pub const S_LPROC32: u16 = 0x110f;
pub const S_GPROC32: u16 = 0x1110;
pub const S_LTHREAD32: u16 = 0x1112;
pub const S_GTHREAD32: u16 = 0x1113;
pub const S_COMPILE3: u16 = 0x113c;

/// The kind of subsection in an object's `.debug$S` that holds symbol records.
pub const DEBUG_S_SYMBOLS: u32 = 0xf1;

// Source languages.
pub const CV_CFL_C: u8 = 0;
pub const CV_CFL_CXX: u8 = 1;

// Who may use a member.
pub const CV_PRIVATE: u16 = 1;
pub const CV_PROTECTED: u16 = 2;

// Kinds of member function. A function that "introduces" gets a new slot in the vtable.
pub const CV_MTVIRTUAL: u16 = 1;
pub const CV_MTINTRO: u16 = 4;
pub const CV_MTPUREVIRT: u16 = 5;
pub const CV_MTPUREINTRO: u16 = 6;

// What a pointer record stands for.
pub const CV_PTR_MODE_LVREF: u32 = 1;
pub const CV_PTR_MODE_PMEM: u32 = 2;
pub const CV_PTR_MODE_PMFUNC: u32 = 3;
pub const CV_PTR_MODE_RVREF: u32 = 4;

// The inheritance that a pointer to a data member (D) or a member function (F) allows for.
pub const CV_PMTYPE_UNDEF: u16 = 0;
pub const CV_PMTYPE_D_SINGLE: u16 = 1;
pub const CV_PMTYPE_D_MULTIPLE: u16 = 2;
pub const CV_PMTYPE_D_VIRTUAL: u16 = 3;
pub const CV_PMTYPE_F_SINGLE: u16 = 5;
pub const CV_PMTYPE_F_MULTIPLE: u16 = 6;
pub const CV_PMTYPE_F_VIRTUAL: u16 = 7;

// The high byte of a built-in type's index: the type itself, or a pointer to it.
pub const CV_TM_DIRECT: u8 = 0;
pub const CV_TM_NPTR32: u8 = 4;
pub const CV_TM_NPTR64: u8 = 6;

/// A 16-bit pointer to `void`, which compilers now use for `std::nullptr_t`.
pub const T_PVOID: u32 = 0x103;

bitflags! {
    /// What a class or an enum says about itself.
    #[derive(Clone, Copy)]
    pub struct Properties: u32 {
        const FORWARD_REFERENCE = 0x80;
        const HAS_UNIQUE_NAME = 0x200;
        /// One of MSVC's own vector types, whose declared alignment the PDB drops.
        const INTRINSIC = 0x2000;
    }

    #[derive(Clone, Copy)]
    pub struct Qualifiers: u16 {
        const CONST = 1;
        const VOLATILE = 2;
    }

    #[derive(Clone, Copy)]
    pub struct PointerAttributes: u32 {
        const MODE = 7 << 5;
        const CONST = 0x400;
        const SIZE = 0x3f << 13;
    }

    /// What an entry of a field list says about itself.
    #[derive(Clone, Copy)]
    pub struct Attributes: u16 {
        const ACCESS = 3;
        const METHOD_KIND = 7 << 2;
        const COMPILER_GENERATED = 0x100;
    }
}

impl PointerAttributes {
    /// The number that the bits of `mask` hold.
    pub fn field(self, mask: Self) -> u32 {
        (self & mask).bits() >> mask.bits().trailing_zeros()
    }
}

impl Attributes {
    /// The number that the bits of `mask` hold.
    pub fn field(self, mask: Self) -> u16 {
        (self & mask).bits() >> mask.bits().trailing_zeros()
    }
}
