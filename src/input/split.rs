//! Where the `.dwo` and `.dwp` files of a split build may be.

use std::path::{Path, PathBuf};

use super::disk;
use super::error::Error;
use super::opened::Input;
use super::options::Options;
use super::places::{file_name, linked_file, moved_places, real_folder, with_suffix};
use super::sections::DwarfFile;

/// What a skeleton unit says about its DWO file.
pub struct SplitUnit {
    pub name: PathBuf,
    pub build_folder: PathBuf,
    pub id: Option<u64>,
}

pub fn find_package(input: &Input, options: &Options) -> Result<Option<DwarfFile>, Error> {
    let given = [&input.path].into_iter().chain(&input.debug_file);
    let linked: Vec<PathBuf> = given.clone().filter_map(|path| linked_file(path)).collect();
    let binaries = given.chain(&linked);
    let names = binaries.flat_map(|path| [with_suffix(path, ".dwp"), path.with_extension("dwp")]);
    let beside: Vec<PathBuf> = names.collect();
    let folders = options.debug_dirs.iter();
    let elsewhere =
        folders.flat_map(|folder| beside.iter().map(|name| folder.join(file_name(name))));
    let places = options.debug_files.iter().cloned().chain(beside.iter().cloned()).chain(elsewhere);
    for place in places.filter(|place| disk::is_file(place)) {
        if let Some(package) =
            DwarfFile::load_split(&place)?.filter(|file| !file.unit_index.is_empty())
        {
            return Ok(Some(package));
        }
    }
    Ok(None)
}

/// The recorded place first, then those that a moved build folder would give.
pub fn split_candidates(unit: &SplitUnit, input: &Input, options: &Options) -> Vec<PathBuf> {
    let recorded = unit.build_folder.join(&unit.name);
    let folder = real_folder(&input.path);
    let given = options.debug_dirs.iter().map(PathBuf::as_path);
    let roots = given.chain(folder.ancestors().take(4)).chain([Path::new(".")]);
    let moved: Vec<PathBuf> = roots.flat_map(|root| moved_places(root, &recorded)).collect();
    let named = options.debug_files.iter().filter(|given| file_name(given) == file_name(&recorded));
    let named: Vec<PathBuf> = named.cloned().collect();
    [recorded].into_iter().chain(named).chain(moved).collect()
}
