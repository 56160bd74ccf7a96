//! One side of a comparison: the layouts of a binary, or of a saved report.

use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Deserialize;

use crate::input::{self, Error};
use crate::model::paths;
use crate::query::{Findings, Names, Purpose, Query, Scan, path_matcher};
use crate::schema::{Head, Origin, Report, SCHEMA, Selection, SourceEntry, Summary, TypeEntry};

const WRITE_IT: &str = "Write one with `padscan check FILE --write-baseline REPORT.json`.";

pub struct Snapshot {
    pub path: PathBuf,
    pub head: Head,
    pub types: Vec<TypeEntry>,
}

impl Snapshot {
    /// Whether a file is meant as a saved report.
    pub fn is_saved(path: &Path) -> bool {
        let starts_with_a_brace = || {
            let mut start = [0];
            std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start == *b"{"
        };
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
            || (path.is_file() && starts_with_a_brace())
    }

    /// All that `select` may pick from.
    pub fn of(scan: &Scan, query: &Query) -> Result<Self, Error> {
        let path = PathBuf::from(&scan.inputs[0].path);
        let all = query.all || !query.types.is_empty();
        let unfiltered =
            Query { all, cache_line: query.cache_line, ..Query::new(Purpose::Compare) };
        let findings =
            Findings::new(scan, &unfiltered).map_err(|error| Error::new(&path, error, ""))?;
        Ok(Self { path, types: findings.entries().collect(), head: findings.head })
    }

    /// Refuses a report that holds less than `query` asks about, since growth would read as a new type.
    pub fn read(path: &Path, query: &Query) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let text = input::read_text(path)?;
        let malformed =
            |error| Error::new(path, format!("it is not a padscan report ({error})"), WRITE_IT);
        let Version { schema } = serde_json::from_str(&text).map_err(malformed)?;
        if schema != SCHEMA {
            return Err(Error::new(
                path,
                format!("its schema is version {schema}, and this padscan knows {SCHEMA}"),
                "Upgrade padscan, or write it again.",
            ));
        }
        let mut reader = serde_json::Deserializer::from_str(&text);
        let Report { head, types } = Report::deserialize(&mut reader).map_err(malformed)?;
        match shortfall(&head.selection, query) {
            Some(cause) => {
                Err(Error::new(path, format!("it cannot serve as a baseline: {cause}"), WRITE_IT))
            }
            None if types.is_empty() => Err(Error::new(path, "it lists no types", WRITE_IT)),
            None => Ok(Self { path: path.to_owned(), head, types }),
        }
    }

    /// Without anything that differs from one build machine to the next.
    pub fn into_baseline(mut self, query: &Query) -> Result<Report, Error> {
        select(&mut [&mut self], query)?;
        let Self { mut head, mut types, .. } = self;
        let files =
            types.iter().filter_map(|it| it.source.as_ref()).filter(|it| it.build_folder.is_none());
        let mut absolute = files.map(|it| it.file.as_str()).filter(|it| paths::is_absolute(it));
        let first = absolute.next().unwrap_or_default();
        let shared =
            absolute.fold(paths::common_folder(first, first), paths::common_folder).to_owned();
        for entry in &mut types {
            entry.source.iter_mut().for_each(|source| make_relative(source, &shared));
            entry.aliases.retain(|alias| is_stable(alias));
        }
        for input in &mut head.inputs {
            input.path = input.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            (input.debug_file, input.notes) = (None, Vec::new());
        }
        head.selection = query.selection();
        head.summary = Summary {
            types: types.len(),
            examined: types.len(),
            cache_line: query.cache_line,
            ..Summary::default()
        };
        types
            .iter()
            .for_each(|it| *head.summary.verdicts.entry(it.verdict.status).or_default() += 1);
        head.warnings.clear();
        Ok(Report { head, types })
    }
}

fn make_relative(source: &mut SourceEntry, shared: &str) {
    if paths::is_absolute(&source.file) {
        let root = source
            .build_folder
            .as_deref()
            .map_or(shared, |it| paths::common_folder(it, &source.file));
        let name = source.file.rsplit('/').next().unwrap_or_default();
        // A file that shares no more than a top folder with the build is not part of its tree.
        source.file = paths::inside(root, &source.file)
            .filter(|_| root.matches('/').count() > 1)
            .unwrap_or(name)
            .to_owned();
    }
}

fn shortfall(saved: &Selection, query: &Query) -> Option<String> {
    let sorted = |list: &[String]| list.iter().cloned().collect::<std::collections::BTreeSet<_>>();
    let lacks = |flag: &str, saved: &[String]| {
        Some(format!("it was made with {flag} {}, which is not in force here", saved.join(", ")))
    };
    match () {
        () if saved.predicted => Some("it holds predicted layouts".to_owned()),
        () if !saved.all && !saved.baseline => Some("it was filtered by waste (it was made without --all), so growth would read as a new type".to_owned()),
        () if saved.top.is_some() => Some("it was cut by --top".to_owned()),
        () if query.all && !saved.all => Some("it holds no system types, and --all asks for them".to_owned()),
        () if !saved.types.is_empty() && sorted(&saved.types) != sorted(&query.types) => lacks("--type", &saved.types),
        () if !saved.paths.is_empty() && sorted(&saved.paths) != sorted(&query.paths) => lacks("--path", &saved.paths),
        () if !sorted(&saved.excluded).is_subset(&sorted(&query.excluded)) => lacks("--exclude", &saved.excluded),
        () => None,
    }
}

/// A closure or an unnamed type is named by its place in the source, or not at all.
fn is_stable(name: &str) -> bool {
    !["(lambda", "<lambda", "{lambda", "(unnamed", "<unnamed", "{closure", "{async", "{impl#"]
        .iter()
        .any(|it| name.contains(it))
}

/// Keeps the types that `query` is about. A pattern needs a match on only one side.
pub(super) fn select(sides: &mut [&mut Snapshot], query: &Query) -> Result<(), Error> {
    let entries = || sides.iter().flat_map(|side| &side.types);
    let names = std::cell::LazyCell::new(|| {
        Names::new(entries().map(|it| (it.name.as_str(), it.name.as_str(), it.aliases.as_slice())))
    });
    let (path, mut named) = (&sides[0].path, HashSet::default());
    for pattern in &query.types {
        named.extend(
            names.find(pattern).map_err(|it| {
                Error::new(path, format!("no type matches `{pattern}`"), it.hint())
            })?,
        );
    }
    let mut excluded: HashSet<&str> =
        query.excluded.iter().flat_map(|it| names.find(it).unwrap_or_default()).collect();
    let declared_in = |pattern: &String| {
        let matches = path_matcher(pattern);
        let is_there =
            |it: &&TypeEntry| it.source.as_ref().is_some_and(|source| matches(&source.file));
        entries().filter(is_there).map(|it| it.name.as_str()).collect::<Vec<_>>()
    };
    excluded
        .extend(query.excluded.iter().filter(|it| it.contains(['/', '.'])).flat_map(declared_in));
    let mut placed = HashSet::default();
    for pattern in &query.paths {
        let found = Some(declared_in(pattern)).filter(|it| !it.is_empty());
        let cause = format!("no type is declared in a file that matches `{pattern}`");
        placed.extend(found.ok_or_else(|| {
            Error::new(path, cause, "List the types and their files with --all.")
        })?);
    }
    let passes = |it: &&TypeEntry| {
        let name = it.name.as_str();
        (query.types.is_empty() || named.contains(name))
            && (query.paths.is_empty() || placed.contains(name))
            && !excluded.contains(name)
            && it.origin != Origin::Generated
            && is_stable(name)
    };
    let is_own = |it: &&TypeEntry| query.all || it.origin == Origin::User;
    let has_own = entries().filter(passes).any(|it| is_own(&it));
    let kept: HashSet<String> = entries()
        .filter(passes)
        .filter(|it| is_own(it) || !has_own)
        .map(|it| it.name.clone())
        .collect();
    if kept.is_empty() {
        return Err(Error::new(
            path,
            "the filters leave no type to compare",
            "Loosen --type, --path or --exclude.",
        ));
    }
    drop(names);
    sides.iter_mut().for_each(|side| side.types.retain(|it| kept.contains(&it.name)));
    Ok(())
}
