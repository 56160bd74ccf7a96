//! Loads the other half of each skeleton unit, from a package or from `.dwo` files.

use foldhash::HashSet;
use rayon::prelude::*;

use super::root::Root;
use super::units::Dwarf;
use crate::input::{self, DwarfFile, Error, Input, Options, SplitUnit};
use crate::model::Batch;

pub struct Skeleton<'d> {
    pub unit: SplitUnit,
    pub file: &'d DwarfFile,
    pub line_table: Option<u64>,
    pub build_folder: &'d [u8],
}

fn unit_ids(file: &DwarfFile, input: &Input) -> HashSet<u64> {
    let dwarf = Dwarf::new(std::slice::from_ref(file), None, &[], input.target);
    dwarf
        .units
        .iter()
        .filter_map(|unit| Root::read(&dwarf, unit, &*unit.plans().ok()?).ok()?.split_id())
        .collect()
}

/// A missing half is damage if anything else can be read, and an error if not.
pub fn load(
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
        loose.map(|skeleton| find_half(&skeleton.unit, input, options)).collect();

    let mut files: Vec<DwarfFile> =
        package.into_iter().filter(|_| skeletons.iter().any(is_packaged)).collect();
    let mut errors = Vec::new();
    for half in found {
        match half {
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

fn find_half(unit: &SplitUnit, input: &Input, options: &Options) -> Result<DwarfFile, Error> {
    let places = input::split_candidates(unit, input, options);
    let mut refusal = None;
    for place in places.iter().filter(|place| place.is_file()) {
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
