//! libclang, loaded when it is first needed, behind types that are safe to use.
//!
//! All of `fix`'s unsafe code is in this folder. Every cursor and type borrows the `Unit` that it
//! came from, so none outlives the syntax tree. Each call only reads that tree.

mod cursor;
mod library;
mod ty;
mod unit;

pub use clang_sys as sys;
pub use cursor::{Cursor, Position};
pub use library::Library;
pub use ty::Type;
pub use unit::{File, Unit};

/// Copies a string that libclang returned, and frees the original.
fn owned(string: sys::CXString) -> String {
    // SAFETY: the pointer is null or a C string, and it is valid until the string is disposed of.
    unsafe {
        let text = sys::clang_getCString(string);
        let copy = text.as_ref().map(|text| std::ffi::CStr::from_ptr(text).to_string_lossy());
        let copy = copy.unwrap_or_default().into_owned();
        sys::clang_disposeString(string);
        copy
    }
}
