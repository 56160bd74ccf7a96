//! One parsed compilation unit, and the files that it read.

use std::ffi::CString;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use super::{Cursor, Library, Position, owned, sys};

pub struct Unit {
    index: sys::CXIndex,
    raw: sys::CXTranslationUnit,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct File<'u>(pub(super) sys::CXFile, pub(super) PhantomData<&'u Unit>);

impl File<'_> {
    pub fn path(self) -> PathBuf {
        // SAFETY: the file belongs to a unit that is still alive.
        owned(unsafe { sys::clang_getFileName(self.0) }).into()
    }
}

impl Unit {
    /// Returns `None` if libclang could not start on the file, or crashed on it.
    pub fn parse(library: &Library, path: &Path, flags: &[String]) -> Option<Self> {
        library.enter();
        let path = CString::new(path.to_str()?).ok()?;
        let flags: Vec<CString> =
            flags.iter().map(|flag| CString::new(flag.as_str()).ok()).collect::<Option<_>>()?;
        let pointers: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        // SAFETY: the strings outlive the call, and `Drop` disposes of the index and the unit once.
        unsafe {
            // With this first argument, the unit's children are the declarations that clang would
            // hand to a code generator. They include every function that a template gave rise to,
            // even a destructor or a virtual method that no expression names.
            let mut unit = Self { index: sys::clang_createIndex(1, 0), raw: null_mut() };
            let outcome = sys::clang_parseTranslationUnit2(
                unit.index,
                path.as_ptr(),
                pointers.as_ptr(),
                pointers.len().try_into().ok()?,
                null_mut(),
                0,
                // The record of preprocessing holds the stretches that an `#if` left out.
                sys::CXTranslationUnit_DetailedPreprocessingRecord,
                &mut unit.raw,
            );
            (outcome == sys::CXError_Success).then_some(unit)
        }
    }

    pub fn root(&self) -> Cursor<'_> {
        // SAFETY: the unit is alive.
        Cursor::new(unsafe { sys::clang_getTranslationUnitCursor(self.raw) })
    }

    pub fn pointer_bytes(&self) -> u64 {
        // SAFETY: the description of the target is disposed of after its one use.
        unsafe {
            let target = sys::clang_getTranslationUnitTargetInfo(self.raw);
            let bits = sys::clang_TargetInfo_getPointerWidth(target);
            sys::clang_TargetInfo_dispose(target);
            u64::try_from(bits).unwrap_or(64) / 8
        }
    }

    /// The first error in the source. A complaint about a flag that only gcc knows has no position,
    /// and does not count.
    pub fn first_error(&self) -> Option<(Position<'_>, String)> {
        // SAFETY: each index is below the count, and each diagnostic is disposed of after its use.
        unsafe {
            (0..sys::clang_getNumDiagnostics(self.raw)).find_map(|index| {
                let diagnostic = sys::clang_getDiagnostic(self.raw, index);
                let severity = sys::clang_getDiagnosticSeverity(diagnostic);
                let position = Position::of(sys::clang_getDiagnosticLocation(diagnostic));
                let message = owned(sys::clang_getDiagnosticSpelling(diagnostic));
                sys::clang_disposeDiagnostic(diagnostic);
                match severity {
                    sys::CXDiagnostic_Error => Some((position?, message)),
                    // A forced include that is missing stops the parse, and has no position either.
                    sys::CXDiagnostic_Fatal => Some((position.or(self.root().start())?, message)),
                    _ => None,
                }
            })
        }
    }

    /// The source file, and every file that it includes.
    pub fn files(&self) -> Vec<File<'_>> {
        extern "C" fn add(
            file: sys::CXFile,
            _: *mut sys::CXSourceLocation,
            _: std::ffi::c_uint,
            files: sys::CXClientData,
        ) {
            // SAFETY: `files` is the vector below, which nothing else touches during the visit.
            unsafe { &mut *files.cast::<Vec<File>>() }.push(File(file, PhantomData));
        }
        let mut files = Vec::new();
        // SAFETY: the unit is alive.
        unsafe { sys::clang_getInclusions(self.raw, add, (&raw mut files).cast()) };
        files
    }

    /// Whether the file lies in one of the folders that are searched for system headers.
    pub fn is_system_header(&self, file: File) -> bool {
        // SAFETY: the file belongs to this unit.
        unsafe {
            let start = sys::clang_getLocationForOffset(self.raw, file.0, 0);
            sys::clang_Location_isInSystemHeader(start) != 0
        }
    }

    pub fn text(&self, file: File) -> &[u8] {
        let mut length = 0;
        // SAFETY: the unit owns the buffer, whose length libclang has just stored.
        unsafe {
            let start = sys::clang_getFileContents(self.raw, file.0, &mut length);
            if start.is_null() { &[] } else { std::slice::from_raw_parts(start.cast(), length) }
        }
    }

    /// Where each stretch that an `#if` left out starts, and the offset at which it ends.
    pub fn skipped(&self) -> Vec<(Position<'_>, u32)> {
        // SAFETY: the list holds `count` ranges, and is disposed of after they have been copied.
        unsafe {
            let list = sys::clang_getAllSkippedRanges(self.raw);
            let ranges = (0..(*list).count as usize).map(|index| *(*list).ranges.add(index));
            let stretch = |range| {
                let end = Position::of(sys::clang_getRangeEnd(range))?.offset;
                Some((Position::of(sys::clang_getRangeStart(range))?, end))
            };
            let stretches = ranges.filter_map(stretch).collect();
            sys::clang_disposeSourceRangeList(list);
            stretches
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the unit any more. libclang ignores a null unit.
        unsafe {
            sys::clang_disposeTranslationUnit(self.raw);
            sys::clang_disposeIndex(self.index);
        }
    }
}
