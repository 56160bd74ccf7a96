//! Looks for each old export in the new library, as the dynamic linker would.

use foldhash::HashSet;
use itertools::Itertools;

use super::walk::Walk;
use crate::compare::accepts::Accepts;
use crate::compare::snapshot::FILTERED;
use crate::compare::unjudged::Notes;
use crate::schema::{
    ExportEntry, ExportKind, ExportRole, Gate, Interface, Outcome, Term, Violation,
};

/// A program asks for an ELF library by its soname, which an `[[accept]]` cannot name.
pub fn renamed_libraries<'a>(
    old: &'a Interface,
    new: &'a Interface,
) -> impl Iterator<Item = Violation> {
    let gone =
        old.sonames.iter().filter(|name| !new.sonames.is_empty() && !new.sonames.contains(name));
    gone.map(|name| {
        let detail =
            format!("programs ask for {name}, and the soname is now {}", new.sonames.join(", "));
        Violation::new(Gate::Abi, detail)
    })
}

pub fn check<'a>(
    [old, new]: [&'a Interface; 2],
    walk: &mut Walk<'a>,
    accepts: &Accepts,
    outcome: &mut Outcome,
) {
    let by_symbol = new.exports.iter().into_group_map_by(|export| &*export.symbol);
    let [mut untyped, mut internal, mut instances, mut excluded] =
        [const { Vec::<&str>::new() }; 4];
    let mut count = 0;
    for was in old.exports.iter().filter(|export| export.role != ExportRole::Copy) {
        let versions = by_symbol.get(&*was.symbol).map_or(&[][..], Vec::as_slice);
        let fault = match binding(was, versions) {
            _ if walk.visibility.is_excluded(&was.name) => {
                excluded.push(&was.name);
                continue;
            }
            now if walk.is_internal(was) => {
                now.inspect(|now| walk.start_at_class(was, now));
                internal.extend(now.is_none().then_some(&*was.name));
                continue;
            }
            now if was.role == ExportRole::Instance => {
                instances.extend(now.is_none().then_some(&*was.name));
                continue;
            }
            None => Some(removal(was, versions)),
            Some(now) => {
                let is_typed = was.meaning.is_some() && now.meaning.is_some();
                untyped.extend(
                    (!is_typed && was.role == ExportRole::Definition).then_some(&*was.name),
                );
                difference(was, now, walk)
            }
        };
        count += 1;
        outcome.violations.extend(fault.map(|detail| Violation {
            name: Some(was.name.clone()),
            export: Some(was.symbol.clone()),
            accepted: accepts.reason(Gate::Abi, &[&was.symbol]),
            ..Violation::new(Gate::Abi, detail)
        }));
    }
    if let Some(summary) = &mut outcome.abi {
        let known: HashSet<_> =
            old.exports.iter().map(|export| (&export.symbol, &export.version)).collect();
        let meant = new.exports.iter().filter(|export| export.role == ExportRole::Definition);
        summary.added_exports +=
            meant.filter(|export| !known.contains(&(&export.symbol, &export.version))).count();
        summary.exports += count;
    }
    let notes = &mut Notes::of(Gate::Abi, outcome);
    notes.exports(untyped, "the debug info gives no type. The symbol is still there.");
    notes.exports(
        internal,
        "a removed member breaks nothing if its class is internal, and no public header defines the class",
    );
    notes.exports(
        instances,
        "a removed instance of a template breaks a program only if a header declares it `extern`",
    );
    notes.exports(excluded, FILTERED);
}

/// The definition that a program which was linked to `was` gets. `versions` have its symbol.
fn binding<'a>(was: &ExportEntry, versions: &[&'a ExportEntry]) -> Option<&'a ExportEntry> {
    let same = versions.iter().find(|now| now.version == was.version);
    // A program that names no version gets the oldest.
    let oldest = || versions.iter().min_by_key(|now| (!now.old_version, &now.version));
    same.or_else(|| oldest().filter(|_| was.version.is_none())).copied()
}

fn noun(kind: Option<ExportKind>) -> &'static str {
    match kind {
        Some(ExportKind::Function) => "function",
        Some(ExportKind::Variable) => "variable",
        Some(ExportKind::ThreadLocal) => "thread-local variable",
        None => "symbol",
    }
}

fn removal(was: &ExportEntry, versions: &[&ExportEntry]) -> String {
    let demangled = || cpp_demangle::Symbol::new(was.symbol.as_bytes()).ok()?.demangle().ok();
    let symbol = was.symbol.starts_with("_Z").then(demangled).flatten();
    let (noun, symbol) = (noun(was.kind), symbol.as_ref().unwrap_or(&was.symbol));
    match (&was.version, versions.first()) {
        (Some(version), Some(now)) => {
            let other = now
                .version
                .as_ref()
                .map_or("without one".to_owned(), |other| format!("in {other}"));
            format!(
                "the {noun} {symbol} is no longer exported in version {version}, but only {other}"
            )
        }
        _ => format!("the {noun} {symbol} is no longer exported"),
    }
}

/// What breaks in the export itself. The types that it names go to `walk`.
fn difference<'a>(
    was: &'a ExportEntry,
    now: &'a ExportEntry,
    walk: &mut Walk<'a>,
) -> Option<String> {
    walk.start_at_class(was, now);
    if was.kind.zip(now.kind).is_some_and(|(old, new)| old != new) {
        return Some(format!("it was a {}, and is now a {}", noun(was.kind), noun(now.kind)));
    }
    // The size of a vtable follows from its class.
    let resized = was
        .size
        .zip(now.size)
        .filter(|(old, new)| old != new && was.role == ExportRole::Definition);
    let resized =
        resized.map(|(old, new)| format!("the variable changed from {old} to {new} bytes"));
    let Some((old, new)) = was.meaning.as_ref().zip(now.meaning.as_ref()) else { return resized };
    let is_constant = |terms: &[Term]| {
        terms.iter().find(|term| !matches!(term, Term::Array(_))) == Some(&Term::Const)
    };
    if !walk.start_at([old, new], was) {
        Some(format!("its type changed from {old} to {new}"))
    } else if was.takes_this != now.takes_this {
        Some(format!("it is {} static", if now.takes_this { "no longer" } else { "now" }))
    } else if was.convention != now.convention && !walk.differ.is_mixed {
        Some("its calling convention changed".to_owned())
    } else if is_constant(&new.0) && !is_constant(&old.0) {
        Some("the variable is now constant, so a program that writes to it crashes".to_owned())
    } else {
        // A record that changed its size is reported by itself.
        resized.filter(|_| old.records().next().is_none())
    }
}
