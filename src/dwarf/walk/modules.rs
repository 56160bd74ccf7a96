//! Follows `-gmodules`, which leaves a header's types in a clang module or a precompiled header.

use std::path::Path;

use foldhash::HashSet;

use super::collect::collect;
use super::dwo::unit_ids;
use crate::dwarf::decode::Request;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Dwarf;
use crate::input::disk;
use crate::input::{self, Bytes, DwarfFile, Input, Options, Progress, SplitUnit};
use crate::model::Batch;

/// Adds the types of the `wanted` modules, and of the modules that they import. A module lives in a
/// cache that is often cleaned, so a missing module does not count as damage. The records that
/// contain its types are then incomplete.
pub fn collect_modules(
    mut wanted: Vec<SplitUnit>,
    input: &Input,
    options: &Options,
    request: Request,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<()> {
    let (mut seen, mut missing) = (HashSet::default(), Vec::new());
    while !wanted.is_empty() {
        let mut files = Vec::new();
        for module in std::mem::take(&mut wanted) {
            let recorded = module.build_folder.join(&module.name);
            if seen.insert((recorded.clone(), module.id)) {
                match find(&module, input, options) {
                    Some(file) => files.push(file),
                    None => missing.push(recorded),
                }
            }
        }
        let mut dwarf = Dwarf::new(&files, None, &[], input.target);
        // These types share a batch with those of other files.
        dwarf.has_many_files = true;
        let imports = collect(dwarf, request, batch, progress)?.into_iter();
        wanted.extend(imports.filter(|import| import.is_module).map(|import| import.unit));
    }
    if let Some(first) = missing.iter().min() {
        batch.notes.push(format!(
            "clang modules that are missing, damaged or from another build: {}, such as {}; build \
             again, or name the module cache with --debug-dir, to read their types",
            missing.len(),
            first.display()
        ));
    }
    Ok(())
}

fn find(module: &SplitUnit, input: &Input, options: &Options) -> Option<DwarfFile> {
    let places = input::split_candidates(module, input, options);
    let mut files =
        places.iter().filter(|place| disk::is_file(place)).filter_map(|place| load(place));
    files.find(|file| module.id.is_none_or(|id| unit_ids(file, input).contains(&id)))
}

fn load(path: &Path) -> Option<DwarfFile> {
    let bytes = Bytes::map(path).ok()?;
    DwarfFile::load(path, &bytes, &object::File::parse(&*bytes).ok()?).ok()?
}
