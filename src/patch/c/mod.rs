//! C and C++: finds each type's declaration, and all the code that depends on its order.
//!
//! `parse` expands the project's macros and keeps every `#if` branch, and `index` gives names and
//! expressions their types. The files from `initialisers` on each look for one kind of dependency.

mod branches;
mod includes;
mod lexer;
mod macros;
mod parse;

mod class;
mod declaration;
mod declarator;
mod expressions;
mod index;
mod pointers;
mod resolve;
mod staleness;
mod ty;

mod addresses;
mod bytes;
mod claims;
mod constructors;
mod effects;
mod enums;
mod findings;
mod initialisers;
mod punning;
mod scratch;
mod witness;

use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;

pub use includes::Includes;
pub use scratch::Checker;

use super::study::{Cause, Obstacle, Rule, Study, Wanted};
use super::text::{FileId, Place, Sources, trivia};
use crate::input::Error;
use findings::{Findings, Target};
use index::Index;
use parse::Project;

pub fn study(
    sources: &Sources,
    includes: &Includes,
    checker: &Checker,
    wanted: &[&Wanted],
) -> Result<Vec<Result<Study, Obstacle>>, Error> {
    let declaring = wanted.iter().filter_map(|wanted| wanted.position).map(|(file, _)| file);
    // A file may have a copy of a declaration, or get the real one by a flag and no `#include`.
    let names: HashSet<&str> = wanted
        .iter()
        .flat_map(|wanted| wanted.aliases.iter().chain([&wanted.name]))
        .map(String::as_str)
        .collect();
    let names_one = |&file: &FileId| {
        sources[file].kind.is_c_family()
            && trivia::words(&String::from_utf8_lossy(&sources[file].text))
                .any(|word| names.contains(word))
    };
    let naming: Vec<FileId> =
        sources.ids().collect::<Vec<_>>().into_par_iter().filter(names_one).collect();
    let project = Project::new(sources, includes, declaring.chain(naming).collect());
    let (trees, unread) = project.parse();
    let index = Index::new(&project, &trees);
    let mut findings = Findings { index: &index, targets: BTreeMap::new(), open: Vec::new() };
    let mut classes = Vec::new();
    for wanted in wanted {
        classes.push(index.locate(wanted).and_then(|(class, study)| {
            if findings.targets.contains_key(&class) {
                return Err(Cause::SeveralLayouts.at(index[class].node.place()));
            }
            findings.add(class, wanted, study);
            Ok(class)
        }));
    }
    for file in unread {
        let visible = includes.below(includes.above([file]));
        let sees_it = |target: &&mut Target| visible.contains(&target.study.body.file);
        for target in findings.targets.values_mut().filter(sees_it) {
            target.study.restrict(Rule::Frozen, Cause::Unparsed.at(Place { file, offset: 0 }));
        }
    }
    findings.read_keep_comments();
    findings.read_initialisers();
    findings.read_special_members();
    findings.read_addresses();
    findings.read_conversions();
    findings.read_byte_uses();
    findings.read_enums();
    findings.settle_open(checker)?;
    let study_of = |class| findings.targets[&class].study.clone();
    Ok(classes.into_iter().map(|class| class.map(study_of)).collect())
}
