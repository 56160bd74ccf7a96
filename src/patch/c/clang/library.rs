//! Finds and loads libclang.

use std::sync::Arc;

use super::sys;

/// What to do when there is no libclang, or only an old one.
const CURE: &str = "install libclang 17 or later (`apt install clang-19`, `dnf install clang-libs`, \
    `brew install llvm` or `winget install LLVM.LLVM`), or set LIBCLANG_PATH to its folder";

#[derive(Clone)]
pub struct Library(Arc<sys::SharedLibrary>);

impl Library {
    /// Loads the library that `LIBCLANG_PATH` names, or else the newest that is installed. The error
    /// says what to install.
    pub fn load() -> Result<Self, String> {
        let library = sys::load_manually()
            .map_err(|_| format!("libclang was not found, so no C or C++ was analysed; {CURE}"))?;
        // Earlier versions do not tell which operator an expression applies.
        if library.functions.clang_getCursorBinaryOperatorKind.is_none() {
            let path = library.path().display();
            return Err(format!("{path} is too old, so no C or C++ was analysed; {CURE}"));
        }
        Ok(Self(Arc::new(library)))
    }

    /// clang-sys keeps the library for each thread, so a thread calls this before any other function.
    pub(super) fn enter(&self) {
        sys::set_library(Some(self.0.clone()));
    }
}
