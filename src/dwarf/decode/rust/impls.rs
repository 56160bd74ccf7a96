//! Gives closures and futures names that survive an edit elsewhere in their file.
//!
//! rustc puts those of a method in a namespace such as `{impl#3}`, which counts the `impl` blocks
//! above. The symbol of any function in that namespace names the type that it is for.

use std::iter::successors;

use foldhash::{HashMap, HashSet};
use gimli::constants as dw;

use crate::dwarf::decode::naming::{Namer, identifier, text};
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, View};
use crate::dwarf::raw::{Attr, Role};
use crate::model::{ClosureKind, Draft, Link, names};

const MARK: &str = "{impl#";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ImplName {
    /// Such as `app::{impl#3}`.
    numbered: String,
    /// Such as `Server` or `<Server as Service>`.
    subject: String,
}

/// The names of the unit's `impl` blocks that hold a type.
pub fn impl_names(view: View) -> Result<Vec<ImplName>> {
    let mut unnamed = HashSet::default();
    for scope in view.dies().filter(|die| die.tag() == dw::DW_TAG_namespace) {
        let inside = &view.index.tables.nodes[scope.position as usize..scope.node().end as usize];
        if scope.name()?.starts_with(MARK.as_bytes())
            && inside.iter().any(|node| node.role == Role::Record)
        {
            unnamed.insert(scope.address());
        }
    }
    let (mut names, mut namer) = (Vec::new(), Namer::default());
    for function in view.dies().filter(|die| die.abbrev.role == Role::Function) {
        if unnamed.is_empty() {
            break;
        }
        let Some(inner) = place_in_namespaces(function)? else { continue };
        let mut scopes = successors(inner.scope(), Die::scope).enumerate();
        let Some((between, scope)) = scopes.find(|(_, scope)| unnamed.contains(&scope.address()))
        else {
            continue;
        };
        let Some(symbol) = function.text(Attr::LinkageName)? else { continue };
        let path = format!("{:#}", rustc_demangle::demangle(&text(symbol)));
        if let Some(subject) = subject(&path, between + 1) {
            unnamed.remove(&scope.address());
            names.push(ImplName { numbered: namer.qualified(scope)?, subject });
        }
    }
    Ok(names)
}

/// A method is listed in its type. If it returns its own future, that lies in a namespace of the
/// method's name, which stands where the method would.
fn place_in_namespaces(function: Die<'_>) -> Result<Option<Die<'_>>> {
    if function.scope().is_none_or(|scope| scope.abbrev.role != Role::Record) {
        return Ok(Some(function));
    }
    let Some(namespace) = function.ty()?.and_then(|returned| returned.scope()) else {
        return Ok(None);
    };
    Ok((namespace.name()? == identifier(function.name()?)).then_some(namespace))
}

/// What the `impl` block is for, where it stands `depth` segments before the end of a symbol's path.
fn subject(path: &str, depth: usize) -> Option<String> {
    let suffixes: Vec<&str> = names::suffixes(path).chain([""]).collect();
    let segments = suffixes
        .windows(2)
        .map(|pair| pair[0][..pair[0].len() - pair[1].len()].trim_end_matches(':'));
    let is_arguments = |at: usize, segment: &str| {
        at > 0 && segment.starts_with('<') && !segment.starts_with("<impl ")
    };
    let segments: Vec<_> =
        segments.enumerate().filter(|&(at, segment)| !is_arguments(at, segment)).collect();
    let (_, block) = segments.iter().rev().nth(depth)?;
    let inner = block.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(block);
    let inner = names::without_arguments(inner.strip_prefix("impl ").unwrap_or(inner));
    let implemented = inner.split_once(" for ").map(|(name, ty)| (ty, name));
    Some(match inner.split_once(" as ").or(implemented) {
        Some((ty, name)) => format!("<{} as {}>", names::unqualified(ty), names::unqualified(name)),
        None => names::unqualified(&inner).to_owned(),
    })
}

/// Renames closures, futures and their states. The name that rustc gave stays as an alias.
pub fn name_closures(drafts: &mut [Draft], mut impls: Vec<ImplName>) {
    // If an `impl` block has several names, sorting makes the same name win in every run.
    impls.sort_unstable();
    let subjects: HashMap<&str, &str> =
        impls.iter().rev().map(|name| (&*name.numbered, &*name.subject)).collect();
    let futures = drafts.iter().filter(|draft| draft.record.closure == Some(ClosureKind::Future));
    let states: HashSet<u64> =
        futures.flat_map(|future| future.links.iter().filter_map(Link::key)).collect();
    for Draft { key, record, .. } in drafts {
        if record.closure.is_none() && !states.contains(key) {
            continue;
        }
        let name = with_subjects(&record.name, &subjects);
        let numbered = std::mem::replace(&mut record.name, name);
        if record.closure.is_some() && numbered != record.name {
            record.aliases.push(numbered);
        }
        record.aliases.extend(async_function(&record.name).filter(|_| record.closure.is_some()));
        for member in &mut record.members {
            member
                .ty
                .for_each_name(|name, _| name.text = with_subjects(&name.text, &subjects).into());
        }
    }
}

/// `app::run<T>` for `app::run::{async_fn_env#0}<T>`.
fn async_function(future: &str) -> Option<String> {
    let own = names::unqualified(future);
    let arguments = own.strip_prefix("{async_fn_env#0}")?;
    Some(format!("{}{arguments}", future.strip_suffix(own)?.strip_suffix("::")?))
}

fn with_subjects(name: &str, subjects: &HashMap<&str, &str>) -> String {
    let is_in_path = |symbol: char| symbol.is_alphanumeric() || "_:{#}".contains(symbol);
    let (mut renamed, mut copied) = (String::new(), 0);
    for (at, _) in name.match_indices(MARK) {
        let Some(end) = name[at..].find('}').map(|last| at + last + 1) else { break };
        let start = name[..at].trim_end_matches(is_in_path).len();
        if let Some(subject) = subjects.get(&name[start..end]).filter(|_| at >= copied) {
            renamed.extend([&name[copied..at], subject]);
            copied = end;
        }
    }
    renamed + &name[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_manglings_give_one_subject() {
        for (path, depth, expected) in [
            ("app::Server<T>::run::{{closure}}", 2, "Server"),
            ("<app::Server<u16>>::run::<u8>::{closure#0}", 2, "Server"),
            ("app::net::<impl app::Server>::run", 1, "Server"),
            ("<app::Server as tower::Service<R>>::call", 1, "<Server as Service>"),
            ("app::net::<impl tower::Service<R> for app::Server>::call", 1, "<Server as Service>"),
        ] {
            assert_eq!(subject(path, depth).as_deref(), Some(expected), "{path}");
        }
    }

    #[test]
    fn a_block_is_renamed_in_type_arguments_too() {
        let subjects = HashMap::from_iter([("a::{impl#0}", "Pool"), ("a::b::{impl#0}", "Job")]);
        assert_eq!(
            with_subjects(
                "a::{impl#0}::f::{closure_env#0}<a::b::{impl#0}::g::X, c::{impl#0}::Y>",
                &subjects
            ),
            "a::Pool::f::{closure_env#0}<a::b::Job::g::X, c::{impl#0}::Y>"
        );
    }
}
