//! Tells a source file's language by its name.

use std::path::Path;

use crate::model::Language;

const CPP_EXTENSIONS: [&str; 11] =
    ["cc", "cpp", "cxx", "c++", "cp", "hh", "hpp", "hxx", "h++", "ipp", "inl"];

/// The languages that a file may be in, likeliest first.
pub fn languages(path: &Path) -> &'static [Language] {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    match (&*extension, extension.to_lowercase().as_str()) {
        ("C", _) => &[Language::Cpp],
        (_, "c") => &[Language::C],
        (_, "h") => &[Language::C, Language::Cpp],
        (_, other) if CPP_EXTENSIONS.contains(&other) => &[Language::Cpp],
        _ => &[],
    }
}

pub fn is_source(path: &Path) -> bool {
    !languages(path).is_empty()
}
