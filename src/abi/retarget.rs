//! Rewrites a declaration as a compiler for another target would read the same source.

use super::target::Target;
use crate::model::{Compiler, Declaration, Dialect, Element, Language, Scalar};

pub fn retarget(declaration: &Declaration, from: &Target, to: &Target) -> Declaration {
    let mut moved = declaration.clone();
    if from == to {
        return moved;
    }
    moved.dialect = dialect_on(&declaration.dialect, from, to);
    let is_go = declaration.dialect.language == Language::Go;
    for field in &mut moved.fields {
        if let Element::Scalar(Scalar { kind, size }) | Element::Complex(Scalar { kind, size }) =
            &mut field.ty.element
        {
            *size = to.size_of(*kind).unwrap_or(*size);
        }
        // MSVC ignores the standard attribute.
        field.no_unique_address &= from.is_msvc() || !to.is_msvc() || is_go;
    }
    moved
}

/// Keeps the compiler where it serves the new target, and the flags that are not about one target.
fn dialect_on(dialect: &Dialect, from: &Target, to: &Target) -> Dialect {
    let fallback = if from.is_msvc() { Compiler::Clang } else { dialect.compiler };
    let compiler = to.usual_compiler.unwrap_or(fallback);
    Dialect {
        version: if compiler == dialect.compiler { dialect.version } else { u16::MAX },
        standard: dialect.standard,
        packs_all: dialect.packs_all,
        default_pack: dialect.default_pack,
        records_alignment: dialect.records_alignment,
        records_defaulted: dialect.records_defaulted,
        ..Dialect::new(dialect.language, compiler)
    }
}
