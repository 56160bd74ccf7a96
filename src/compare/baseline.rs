//! Saved reports: which of them can be compared with, and what a baseline holds.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use foldhash::HashSet;
use serde::Deserialize;

use super::error::Error;
use super::older::migrate;
use super::shallow::shallow;
use super::snapshot::{Snapshot, is_closure, is_stable, select};
use crate::input;
use crate::model::paths;
use crate::query::{Filter, Query};
use crate::schema::{
    EnumEntry, Head, Interface, Language, Part, Report, SCHEMA, Selection, SourceEntry, Summary,
    Term, TypeEntry,
};

const WRITE_IT: &str = "Write one with `padscan check FILE --write-baseline REPORT.json`.";

impl Snapshot {
    /// Whether a file is meant as a saved report.
    pub fn is_saved(path: &Path) -> bool {
        let starts_with_a_brace = || {
            let mut start = [0];
            std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start == *b"{"
        };
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
            || (path.is_file() && starts_with_a_brace())
    }

    /// Refuses a report that holds less than `filter` asks about, since growth would read as a new type.
    pub fn read(path: &Path, filter: &Filter) -> Result<Self, Error> {
        let (snapshot, selection) = Self::open(path)?;
        if let Some(cause) = shortfall(&selection, filter) {
            let cause = format!("it cannot serve as a baseline: {cause}");
            return Err(Error::new(path, cause, WRITE_IT));
        } else if snapshot.types.is_empty() {
            let has_exports = snapshot.interfaces.iter().flatten().next().is_some();
            let fix = if has_exports { "Gate on its exports, with --abi." } else { WRITE_IT };
            return Err(Error::new(path, "it lists no types", fix));
        }
        Ok(snapshot)
    }

    /// For `--abi`. A baseline holds the whole interface, whatever filters it was made with.
    pub fn read_interface(path: &Path) -> Result<Self, Error> {
        let (mut snapshot, _) = Self::open(path)?;
        for interface in snapshot.interfaces.iter_mut().flatten() {
            let reached = snapshot.types.iter().filter(|entry| entry.is_reached());
            interface
                .types
                .extend(reached.filter(|entry| entry.target == interface.target).cloned());
        }
        if snapshot.interfaces.is_none() {
            let cause = "it records no exports: it is too old, or was not made by --write-baseline";
            let fix = "Give --abi the released library itself, or write its baseline again with this padscan.";
            return Err(Error::new(path, cause, fix));
        }
        Ok(snapshot)
    }

    fn open(path: &Path) -> Result<(Self, Selection), Error> {
        let Report { head, mut types } = parse(path, &input::read_text(path)?)?;
        let Head { reader, inputs, selection, enums, interfaces, .. } = head;
        types.iter_mut().for_each(|entry| migrate(entry, reader));
        let snapshot = Self {
            path: path.to_owned(),
            inputs,
            // The first baselines left closures out, and do not say so.
            has_closures: selection.closures || types.iter().any(is_closure),
            has_placeless_types: selection.paths.is_empty() || interfaces.is_some(),
            types,
            enums,
            interfaces,
            folded: HashSet::default(),
        };
        Ok((snapshot, selection))
    }

    /// The selected types and the exports, without anything that differs from one build machine to
    /// the next.
    pub fn into_baseline(mut self, query: &Query) -> Result<Report, Error> {
        select(&mut [&mut self], &query.filter)?;
        let Self { mut inputs, mut types, mut enums, mut interfaces, .. } = self;
        let listed: HashSet<&str> =
            types.iter().filter(|entry| entry.is_reached()).map(|entry| &*entry.name).collect();
        for interface in interfaces.iter_mut().flatten() {
            interface.types.retain(|entry| !listed.contains(&*entry.name));
        }
        keep_named_enums(&mut enums, &types, interfaces.as_deref().unwrap_or_default());
        let shared_folder = shared_folder(&types).to_owned();
        let mut summary = Summary {
            types: types.len(),
            examined: types.len(),
            cache_line: query.advice.cache_line,
            ..Summary::default()
        };
        for entry in &types {
            *summary.verdicts.entry(entry.verdict.status).or_default() += 1;
        }
        let reached = interfaces.iter_mut().flatten().flat_map(|interface| &mut interface.types);
        for entry in types.iter_mut().chain(reached) {
            if let Some(source) = &mut entry.source {
                make_relative(source, &shared_folder);
            }
            forget_lines(&mut entry.parts);
            entry.aliases.retain(|alias| is_stable(alias));
        }
        for source in enums.iter_mut().flat_map(|entry| &mut entry.source) {
            make_relative(source, &shared_folder);
        }
        for input in &mut inputs {
            input.path = input.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            (input.debug_file, input.notes) = (None, Vec::new());
        }
        let closures = types.iter().any(|entry| entry.language == Language::Rust);
        let selection = Selection { baseline: true, closures, ..query.filter.selection(None) };
        Ok(Report {
            head: Head { enums, interfaces, ..Head::new(inputs, selection, summary) },
            types,
        })
    }
}

fn parse(path: &Path, text: &str) -> Result<Report, Error> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }
    #[derive(Deserialize)]
    struct Types {
        types: Vec<TypeEntry>,
    }
    // Apart, the head and the types are read at once, and serde need not buffer the head's fields.
    let halves = rayon::join(|| serde_json::from_str::<Head>(text), || serde_json::from_str(text));
    if let (Ok(head @ Head { schema: SCHEMA, .. }), Ok(Types { types })) = halves {
        return Ok(Report { head, types });
    }
    // The report is of another version, is damaged, or nests too deeply for serde_json.
    let malformed =
        |error| Error::new(path, format!("it is not a padscan report ({error})"), WRITE_IT);
    let Version { schema } = serde_json::from_str(text).map_err(malformed)?;
    if schema != SCHEMA {
        return Err(Error::new(
            path,
            format!("its schema is version {schema}, and this padscan knows {SCHEMA}"),
            "Upgrade padscan, or write it again.",
        ));
    }
    serde_json::from_str(&shallow(text)).map_err(malformed)
}

fn keep_named_enums(enums: &mut Vec<EnumEntry>, types: &[TypeEntry], interfaces: &[Interface]) {
    let reached = interfaces.iter().flat_map(|interface| &interface.types);
    let exported = interfaces
        .iter()
        .flat_map(|interface| &interface.exports)
        .flat_map(|export| &export.meaning);
    let meanings = types.iter().chain(reached).flat_map(TypeEntry::meanings).chain(exported);
    let named: HashSet<&Term> = meanings.flat_map(|meaning| &meaning.0).collect();
    enums.retain(|entry| named.contains(&Term::Enum(entry.key().to_owned())));
}

/// With its members' lines in it, one new comment would change most lines of a baseline.
fn forget_lines(parts: &mut [Part]) {
    for part in parts {
        part.line = None;
        forget_lines(part.parts.as_deref_mut().unwrap_or_default());
    }
}

/// The folder that holds every source whose build folder is not recorded, as in a PDB.
fn shared_folder(types: &[TypeEntry]) -> &str {
    let sources = types.iter().filter_map(|entry| entry.source.as_ref());
    let files = sources.filter(|source| source.build_folder.is_none());
    let mut absolute = files.map(|source| &*source.file).filter(|file| paths::is_absolute(file));
    let first = absolute.next().unwrap_or_default();
    absolute.fold(paths::common_folder(first, first), paths::common_folder)
}

fn make_relative(source: &mut SourceEntry, shared_folder: &str) {
    if !paths::is_absolute(&source.file) {
        return;
    }
    let root = match &source.build_folder {
        Some(build_folder) => paths::common_folder(build_folder, &source.file),
        None => shared_folder,
    };
    // A file that shares no more than a top folder with the build is not part of its tree.
    let is_in_tree = root.matches('/').count() > 1;
    source.file = match paths::inside(root, &source.file) {
        Some(relative) if is_in_tree => relative,
        _ => source.file.rsplit('/').next().unwrap_or_default(),
    }
    .to_owned();
}

/// Why a report with the `saved` selection may lack types that `filter` asks about.
fn shortfall(saved: &Selection, filter: &Filter) -> Option<String> {
    let set = |patterns: &[String]| patterns.iter().cloned().collect::<BTreeSet<_>>();
    let is_other = |saved: &[String], given| !saved.is_empty() && set(saved) != set(given);
    let not_in_force = |flag: &str, saved: &[String]| {
        format!("it was made with {flag} {}, which is not in force here", saved.join(", "))
    };
    Some(if saved.predicted {
        "it holds predicted layouts".to_owned()
    } else if !saved.all && !saved.baseline {
        "it was filtered by waste (it was made without --all), so growth would read as a new type"
            .to_owned()
    } else if saved.top.is_some() {
        "it was cut by --top".to_owned()
    } else if filter.all && !saved.all {
        "it holds no system types, and --all asks for them".to_owned()
    } else if is_other(&saved.types, &filter.types) {
        not_in_force("--type", &saved.types)
    } else if is_other(&saved.paths, &filter.paths) {
        not_in_force("--path", &saved.paths)
    } else if !set(&saved.excluded).is_subset(&set(&filter.exclude)) {
        not_in_force("--exclude", &saved.excluded)
    } else {
        return None;
    })
}
