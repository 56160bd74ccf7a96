//! Go: a struct is proven if every value that leads to it keeps a type that the sources declare.
//!
//! `packages` groups the files and resolves their imports. The `checker` then gives every expression
//! one of the `types`, in a single pass for all structs, and notes `facts`: above all each *exit*,
//! where a value goes into an interface, a type parameter or code that was not read. `outside` adds
//! the exits that the binary and the assembly files show. `reach` follows the exits to the structs,
//! and `atomics` works out which fields must stay aligned. Unkeyed literals get keys.

mod alignment;
mod atomics;
mod checker;
mod declaration;
mod facts;
mod literals;
mod outside;
mod packages;
mod reach;
#[cfg(test)]
mod tests;
mod types;

use std::path::Path;

pub use alignment::realigned;

use super::by_name::{self, ByName};
use super::study::{Obstacle, Study, Wanted};
use super::text::{FileKind, Grammar, Node, Sources};
use crate::input::GoTables;
use atomics::Atomics;
use checker::Checker;
use facts::Facts;
use literals::Literals;
use packages::Packages;
use reach::Reach;
use types::Types;

pub fn study(sources: &Sources, binary: &Path, wanted: &[&Wanted]) -> Vec<Result<Study, Obstacle>> {
    let trees = by_name::parse_all(sources, FileKind::Go, Grammar::Go);
    let tables = GoTables::read(binary);
    let packages = Packages::new(sources, &trees, &tables);
    let (types, facts) = check(&packages, &tables);
    let reach = Reach::new(sources, &types, &facts, tables.calls_methods_by_reflection);
    let (atomics, literals) = (Atomics::new(&types, &facts), Literals::new(&types, &facts));
    let built = types.type_specs().filter(|spec| packages.of(*spec).is_built);
    let specs = ByName::new(built);
    let study_one = |wanted: &&Wanted| {
        let read = |spec: Node| declaration::read(spec, wanted, &sources[spec.tree.file].text);
        let (spec, mut study) = specs.likeliest(sources, wanted, read)?;
        let Some(id) = spec.field("type").and_then(|literal| types.declared_at(literal)) else {
            study.doubt(spec.place(), "its declaration could not be analysed");
            return Ok(study);
        };
        reach.restrict(id, &mut study);
        literals.rewrite(sources, id, &mut study);
        atomics.restrict(id, &mut study);
        Ok(study)
    };
    wanted.iter().map(study_one).collect()
}

fn check<'a>(packages: &'a Packages<'a>, tables: &GoTables) -> (Types<'a>, Facts<'a>) {
    let mut checker = Checker::new(packages);
    checker.check_all();
    outside::add_exits(&mut checker, packages, tables);
    checker.finish()
}
