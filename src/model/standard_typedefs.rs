//! The one table of library names that layout depends on. `docs/predict.md` documents it.
//!
//! `int64_t` is a `long` on one target and a `long long` on another, so only its name says how it
//! follows the target.

use super::ScalarKind;

/// How an integer typedef of the C or C++ standard, or of Linux or Windows, follows the target.
pub fn standard_typedef(name: &[u8]) -> Option<ScalarKind> {
    let name = name.strip_prefix(b"__").unwrap_or(name);
    match name {
        b"int16_t" | b"uint16_t" | b"int32_t" | b"uint32_t" | b"int64_t" | b"uint64_t"
        | b"int_least16_t" | b"uint_least16_t" | b"int_least32_t" | b"uint_least32_t"
        | b"int_least64_t" | b"uint_least64_t" | b"int_fast64_t" | b"uint_fast64_t"
        | b"intmax_t" | b"uintmax_t" | b"u_int32_t" | b"u_int64_t" | b"char32_t" | b"s32"
        | b"u32" | b"s64" | b"u64" => Some(ScalarKind::Fixed),
        b"size_t" | b"ssize_t" | b"ptrdiff_t" | b"intptr_t" | b"uintptr_t" => {
            Some(ScalarKind::Pointer)
        }
        b"wchar_t" => Some(ScalarKind::WideChar),
        _ => None,
    }
}

/// The alignment that Go's compiler gives a type by its name. An empty `align64` field is how
/// `atomic.Int64` comes to be aligned on a 32-bit target.
pub fn go_alignment(name: &str) -> Option<u32> {
    let package = name.strip_suffix(".align64")?;
    matches!(package, "sync/atomic" | "runtime/internal/atomic" | "internal/runtime/atomic")
        .then_some(8)
}
