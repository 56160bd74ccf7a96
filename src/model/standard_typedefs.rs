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

/// The typedefs that each C library declares in its own way.
const LIBRARY_TYPEDEFS: [&str; 26] = [
    "time_t",
    "clock_t",
    "suseconds_t",
    "useconds_t",
    "off_t",
    "ino_t",
    "dev_t",
    "mode_t",
    "nlink_t",
    "blksize_t",
    "blkcnt_t",
    "fsblkcnt_t",
    "pid_t",
    "uid_t",
    "gid_t",
    "socklen_t",
    "sa_family_t",
    "pthread_t",
    "pthread_key_t",
    "wint_t",
    "wctype_t",
    "int_fast16_t",
    "uint_fast16_t",
    "int_fast32_t",
    "uint_fast32_t",
    "rlim_t",
];

/// The typedef's usual name, if its size follows the target's C library and not its compiler.
pub fn library_typedef(name: &[u8]) -> Option<&'static str> {
    let name = name.strip_prefix(b"__").unwrap_or(name);
    LIBRARY_TYPEDEFS.into_iter().find(|known| known.as_bytes() == name)
}
