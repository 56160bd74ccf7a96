//! Loads the DWO unit of each skeleton, from a package or from `.dwo` files.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::dwarf::index::{Dwarf, Root, Skeleton, Unit};
use crate::input::disk;
use crate::input::{self, DwarfFile, Error, Input, Options, SplitUnit};
use crate::model::Batch;

/// The IDs of the units that a file holds, and not of the modules that they import.
pub fn unit_ids(file: &DwarfFile, input: &Input) -> HashSet<u64> {
    let dwarf = Dwarf::new(std::slice::from_ref(file), None, &[], input.target);
    let id = |unit: &Unit| {
        let abbrevs = unit.abbrevs().ok()?;
        let root = Root::read(&dwarf, unit, &abbrevs).ok()?;
        if root.imports_a_module() { None } else { root.dwo_id() }
    };
    dwarf.units.iter().filter_map(id).collect()
}

/// A missing DWO file is damage if anything else can be read, and an error if not.
pub fn load_dwo_files(
    skeletons: &[Skeleton],
    input: &Input,
    options: &Options,
    batch: &mut Batch,
) -> Result<Vec<DwarfFile>, Error> {
    let package = input::find_package(input, options)?;
    let packaged = package.as_ref().map(|file| unit_ids(file, input)).unwrap_or_default();
    let is_packaged =
        |skeleton: &Skeleton| skeleton.unit.id.is_some_and(|id| packaged.contains(&id));
    let loose = skeletons.par_iter().filter(|skeleton| !is_packaged(skeleton));
    let found: Vec<Result<DwarfFile, Error>> =
        loose.map(|skeleton| find_dwo(&skeleton.unit, input, options)).collect();

    let mut files: Vec<DwarfFile> = Vec::new();
    if skeletons.iter().any(is_packaged) {
        files.extend(package);
    }
    let mut errors = Vec::new();
    for dwo in found {
        match dwo {
            Ok(file) if files.iter().any(|other| other.path == file.path) => {}
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    if files.is_empty() && batch.drafts.is_empty() && !errors.is_empty() {
        return Err(errors.swap_remove(0));
    }
    batch
        .damage
        .extend(errors.iter().map(|error| format!("{}: {}", error.path.display(), error.cause)));
    Ok(files)
}

fn find_dwo(unit: &SplitUnit, input: &Input, options: &Options) -> Result<DwarfFile, Error> {
    let places = input::split_candidates(unit, input, options);
    let mut refusal = None;
    for place in places.iter().filter(|place| disk::is_file(place)) {
        let Ok(Some(file)) = DwarfFile::load_split(place) else {
            refusal.get_or_insert_with(|| {
                format!("{}, which holds its types, is damaged", place.display())
            });
            continue;
        };
        let ids = unit_ids(&file, input);
        let Some(ours) = unit.id.filter(|id| !ids.contains(id)) else { return Ok(file) };
        let theirs = ids.iter().min().map_or("none".to_owned(), |id| format!("{id:016x}"));
        let place = place.display();
        refusal.get_or_insert_with(|| format!("{place} does not match it: the binary wants ID {ours:016x}, and the file has {theirs}"));
    }
    let missing = || format!("its types are in {}, which is missing", places[0].display());
    let fix = "Keep the .dwo files or a .dwp package beside the binary, or name their folder with --debug-dir.";
    Err(Error::new(&input.path, refusal.unwrap_or_else(missing), fix))
}
