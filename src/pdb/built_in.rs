//! The types that CodeView gives an index and no record.

use crate::model::{BuiltinKind, ScalarKind, TypeExpr};

#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub name: &'static str,
    pub kind: ScalarKind,
    /// For a complex number, this is the size of each half.
    pub size: u32,
    pub is_complex: bool,
}

impl BuiltIn {
    pub fn type_expr(&self) -> TypeExpr {
        let kind = match self.name {
            "void" => return TypeExpr::Void,
            "bool" => BuiltinKind::Bool,
            _ if self.is_float() => BuiltinKind::Other,
            _ if self.is_signed() => BuiltinKind::Signed,
            _ => BuiltinKind::Unsigned,
        };
        TypeExpr::builtin(self.name, kind, self.size)
    }

    fn is_float(&self) -> bool {
        use ScalarKind::{Double, Float, LongDouble, OtherFloat};
        matches!(self.kind, Float | Double | LongDouble | OtherFloat) || self.name == "_Float16"
    }

    pub fn is_signed(&self) -> bool {
        let is_wide_character = self.name.ends_with("_t");
        !(self.name.starts_with("unsigned") || is_wide_character || self.name == "bool")
    }
}

/// Whether the index stands for the type itself or for a pointer to it, and of which size.
pub fn mode(index: u32) -> u8 {
    (index >> 8) as u8
}

/// The built-in type, or what a built-in pointer points to.
pub fn built_in(index: u32) -> Option<BuiltIn> {
    use ScalarKind::{Double, Fixed, Float, Int, Long, LongDouble, OtherFloat, WideChar};
    let plain = |name, kind, size| BuiltIn { name, kind, size, is_complex: false };
    let complex = |name, kind, size| BuiltIn { name, kind, size, is_complex: true };
    Some(match index as u8 {
        0x03 => plain("void", Fixed, 0),
        0x08 => plain("HRESULT", Fixed, 4),
        0x10 | 0x68 => plain("signed char", Fixed, 1),
        0x20 | 0x69 => plain("unsigned char", Fixed, 1),
        0x70 => plain("char", Fixed, 1),
        0x71 => plain("wchar_t", WideChar, 2),
        0x7a => plain("char16_t", Fixed, 2),
        0x7b => plain("char32_t", Fixed, 4),
        0x7c => plain("char8_t", Fixed, 1),
        0x11 | 0x72 => plain("short", Fixed, 2),
        0x21 | 0x73 => plain("unsigned short", Fixed, 2),
        0x12 => plain("long", Long, 4),
        0x22 => plain("unsigned long", Long, 4),
        0x74 => plain("int", Int, 4),
        0x75 => plain("unsigned int", Int, 4),
        0x13 | 0x76 => plain("long long", Fixed, 8),
        0x23 | 0x77 => plain("unsigned long long", Fixed, 8),
        0x14 | 0x78 => plain("__int128", Fixed, 16),
        0x24 | 0x79 => plain("unsigned __int128", Fixed, 16),
        0x30 => plain("bool", Fixed, 1),
        0x31 => plain("bool", Fixed, 2),
        0x32 => plain("bool", Fixed, 4),
        0x33 => plain("bool", Fixed, 8),
        0x40 => plain("float", Float, 4),
        0x41 => plain("double", Double, 8),
        0x42 => plain("long double", LongDouble, 10),
        0x43 => plain("__float128", OtherFloat, 16),
        0x46 => plain("_Float16", Fixed, 2),
        0x50 => complex("_Complex float", Float, 4),
        0x51 => complex("_Complex double", Double, 8),
        _ => return None,
    })
}
