//! Containers, debug files, compile databases and damaged input.

mod btf;
mod containers;
#[cfg(unix)]
mod cut_short;
mod database;
mod download;
mod pdb;

use crate::support::Folder;

fn recorded() -> Folder {
    Folder::with(&["testbins/inputs/built"])
}

/// Where a section's bytes lie in its file.
fn section_range(file: &[u8], name: &str) -> std::ops::Range<usize> {
    use object::{Object, ObjectSection};
    let file = object::File::parse(file).unwrap();
    let (start, size) = file.section_by_name(name).unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}
