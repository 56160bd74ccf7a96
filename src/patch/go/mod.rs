//! Go: unkeyed literals get keys, and a struct whose field order can be seen is left alone.

mod alignment;
mod declaration;
mod literals;
mod packages;
mod values;

pub use alignment::realigned;

use super::by_name;
use super::study::{Obstacle, Study, Wanted};
use super::text::{FileKind, Grammar, Node, Sources};
use packages::Packages;

pub fn study(sources: &Sources, wanted: &[&Wanted]) -> Vec<Result<Study, Obstacle>> {
    let trees = by_name::parse_all(sources, FileKind::Go, Grammar::Go);
    let packages = Packages::new(sources, &trees);
    let study_one = |wanted: &&Wanted| {
        let read = |spec: Node| declaration::read(spec, wanted, &sources[spec.tree.file].text);
        let (spec, mut study) = by_name::likeliest(sources, wanted, packages.specs(), read)?;
        literals::read(&packages, spec, &mut study);
        values::read(&packages, spec, wanted, &mut study);
        Ok(study)
    };
    wanted.iter().map(study_one).collect()
}
