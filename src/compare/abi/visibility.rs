//! Which types a program can see into, where it has only a pointer to them.

use foldhash::HashSet;

use crate::compare::error::Error;
use crate::compare::snapshot::Snapshot;
use crate::model::paths;
use crate::query::{Filter, Selectable, path_matcher};
use crate::schema::{Interface, Origin, TypeEntry};

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Public,
    Opaque,
    /// Its header looks internal, and the user has not said which headers are public.
    PresumablyOpaque,
}

pub struct Visibility<'a> {
    /// The files that match `--public-headers`, if that is given.
    named: Option<HashSet<&'a str>>,
    /// The `src` folders that have an `include` folder beside them.
    source_folders: Vec<String>,
    /// The types and exports that `--exclude` leaves in.
    included: Option<HashSet<&'a str>>,
}

impl<'a> Visibility<'a> {
    pub fn new(
        side: &'a Snapshot,
        old: &'a Interface,
        public_headers: &[String],
        filter: &Filter,
    ) -> Result<Self, Error> {
        let own = old
            .types
            .iter()
            .filter(|entry| entry.origin == Origin::User)
            .flat_map(|entry| &entry.source);
        let sources = own.chain(side.enums.iter().flat_map(|entry| &entry.source));
        let files: HashSet<&str> = sources.map(|source| &*source.file).collect();
        let matchers: Vec<_> = public_headers.iter().map(|pattern| path_matcher(pattern)).collect();
        let named =
            files.iter().copied().filter(|file| matchers.iter().any(|matches| matches(file)));
        let project = |file: &&str| {
            let (start, _) = file
                .rmatch_indices("include/")
                .find(|(at, _)| *at == 0 || file[..*at].ends_with('/'))?;
            Some(format!("{}src/", &file[..start]))
        };
        let source_folders = HashSet::<String>::from_iter(files.iter().filter_map(project));
        Ok(Self {
            named: (!matchers.is_empty()).then(|| named.collect()),
            source_folders: source_folders.into_iter().collect(),
            included: included(side, old, filter)?,
        })
    }

    pub fn is_excluded(&self, name: &str) -> bool {
        self.included.as_ref().is_some_and(|included| !included.contains(name))
    }

    pub fn of(&self, entry: &TypeEntry) -> Sight {
        let is_internal = |file: &str| {
            paths::is_private(file)
                || self.source_folders.iter().any(|folder| file.starts_with(folder))
        };
        match (entry.file(), &self.named) {
            _ if entry.contract.as_ref().is_some_and(|contract| contract.rust_only) => {
                Sight::Opaque
            }
            (None, _) => Sight::Public,
            (Some(file), _) if !paths::is_header(file) => Sight::Opaque,
            _ if entry.origin == Origin::System => Sight::Public,
            (Some(file), Some(named)) if named.contains(file) => Sight::Public,
            // A pattern that matches no header at all may be mistyped.
            (Some(_), Some(named)) if named.is_empty() => Sight::PresumablyOpaque,
            (Some(_), Some(_)) => Sight::Opaque,
            (Some(file), None) if is_internal(file) => Sight::PresumablyOpaque,
            (Some(_), None) => Sight::Public,
        }
    }
}

fn included<'a>(
    side: &'a Snapshot,
    old: &'a Interface,
    filter: &Filter,
) -> Result<Option<HashSet<&'a str>>, Error> {
    if filter.exclude.is_empty() {
        return Ok(None);
    }
    let plain =
        |name: &'a str, file| Selectable { key: name, name, aliases: &[], file, is_own: true };
    let types = old.types.iter().map(|entry| Selectable::of(entry, true));
    let enums = side
        .enums
        .iter()
        .map(|entry| plain(entry.key(), entry.source.as_ref().map(|source| &*source.file)));
    let exports = old.exports.iter().map(|export| plain(&export.name, None));
    let candidates: Vec<_> = types.chain(enums).chain(exports).collect();
    let excluding = Filter { exclude: filter.exclude.clone(), ..Filter::default() };
    let selected = excluding.select(&candidates).map_err(Error::filtering(&side.path))?;
    Ok(Some(selected.kept.into_iter().collect()))
}
