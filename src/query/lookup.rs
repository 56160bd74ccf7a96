//! Finds types by the names that people type.

use std::collections::BTreeSet;

use foldhash::HashMap;
use globset::{Glob, GlobMatcher};

use crate::model::names;

const NEAR_MATCHES: usize = 5;

#[derive(Debug, thiserror::Error)]
#[error("no type matches `{pattern}`\n{}", self.hint())]
pub struct UnknownType {
    pub pattern: String,
    pub near: Vec<String>,
}

impl UnknownType {
    pub fn hint(&self) -> String {
        if self.near.is_empty() {
            "List the types with --all. A compiler leaves out a type that no code uses.".to_owned()
        } else {
            format!("Did you mean {}?", self.near.join(", "))
        }
    }
}

/// Names and aliases, indexed by their last identifier.
pub struct Names<'a, K> {
    /// Each key with one of its names, and whether that is an alias.
    by_identifier: HashMap<String, Vec<(K, &'a str, bool)>>,
}

impl<'a, K: Copy + Ord> Names<'a, K> {
    pub fn new(types: impl Iterator<Item = (K, &'a str, &'a [String])>) -> Self {
        let mut by_identifier: HashMap<String, Vec<_>> = HashMap::default();
        for (key, name, aliases) in types {
            for (name, is_alias) in
                aliases.iter().map(|it| (it.as_str(), true)).chain([(name, false)])
            {
                by_identifier
                    .entry(names::identifier(name).to_lowercase())
                    .or_default()
                    .push((key, name, is_alias));
            }
        }
        Self { by_identifier }
    }

    /// The types that best match: by full name, alias, shorter name, template name, or wildcards.
    pub fn find(&self, pattern: &str) -> Result<Vec<K>, UnknownType> {
        let wanted = names::canonical(pattern);
        let wanted = wanted.trim_start_matches("::");
        let candidates = self.by_identifier.get(&names::identifier(wanted).to_lowercase());
        let rated = candidates
            .into_iter()
            .flatten()
            .filter_map(|&(key, name, is_alias)| Some(((closeness(wanted, name)?, is_alias), key)));
        let rated: BTreeSet<_> = rated.collect();
        let best = rated.first().map(|it| it.0);
        let mut found: BTreeSet<K> =
            rated.iter().filter(|it| Some(it.0) == best).map(|it| it.1).collect();
        if found.is_empty()
            && let Some(glob) = wildcards(pattern.trim())
        {
            let all = self.by_identifier.values().flatten();
            found.extend(
                all.filter(|it| names::suffixes(it.1).any(|name| glob.is_match(name)))
                    .map(|it| it.0),
            );
        }
        if found.is_empty() {
            return Err(UnknownType { pattern: pattern.to_owned(), near: self.near(wanted) });
        }
        Ok(found.into_iter().collect())
    }

    fn near(&self, wanted: &str) -> Vec<String> {
        let wanted = names::identifier(wanted).replace(['*', '?'], "").to_lowercase();
        let mut near = BTreeSet::new();
        for (identifier, entries) in &self.by_identifier {
            let holds_it = wanted.len() > 2 && identifier.contains(&wanted);
            let is_comparable = identifier.len().abs_diff(wanted.len()) <= 3 && wanted.len() < 256;
            let distance = is_comparable.then(|| strsim::osa_distance(identifier, &wanted));
            let distance = distance.filter(|&it| it <= wanted.len().div_ceil(3));
            if let Some(distance) = distance.or(holds_it.then_some(identifier.len())) {
                near.extend(entries.iter().map(|it| (distance, it.1.len(), it.1)));
            }
        }
        near.into_iter().take(NEAR_MATCHES).map(|it| it.2.chars().take(100).collect()).collect()
    }
}

/// Lower is closer. `wanted` is in canonical spelling.
fn closeness(wanted: &str, name: &str) -> Option<u8> {
    let name = names::canonical(name);
    let stem = names::without_arguments(&name);
    match () {
        () if name == wanted => Some(0),
        () if names::suffixes(&name).any(|it| it == wanted) => Some(1),
        () if names::suffixes(&stem).any(|it| it == wanted) => Some(2),
        () if names::suffixes(&name).any(|it| it.eq_ignore_ascii_case(wanted)) => Some(3),
        () => None,
    }
}

/// Only `*` and `?` are special, since brackets and braces occur in names.
fn wildcards(pattern: &str) -> Option<GlobMatcher> {
    let literal = |c: char| {
        if matches!(c, '*' | '?') { c.to_string() } else { globset::escape(&c.to_string()) }
    };
    let mut glob: String = pattern.chars().map(literal).collect();
    while glob.contains("**") {
        glob = glob.replace("**/", "*").replace("**", "*");
    }
    Some(Glob::new(&glob).ok().filter(|_| pattern.contains(['*', '?']))?.compile_matcher())
}

/// A pattern with wildcards matches from any folder on. One without matches any part of the path.
pub fn path_matcher(pattern: &str) -> impl Fn(&str) -> bool + Sync + use<> {
    let pattern = pattern.replace('\\', "/").trim_start_matches("./").to_owned();
    let glob = wildcards(&pattern);
    move |path| match &glob {
        Some(glob) => {
            let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
            starts.into_iter().any(|start| glob.is_match(&path[start..]))
        }
        None => path.contains(&pattern),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str) -> Result<Vec<usize>, UnknownType> {
        let alias = ["crate_t".to_owned()];
        let names = ["shop::Crate", "Crate", "shop::Box<long unsigned int>", "shop::Box<char *>"];
        let types = names.into_iter().enumerate();
        Names::new(types.map(|(at, name)| (at, name, if at == 0 { &alias[..] } else { &[] })))
            .find(pattern)
    }

    #[test]
    fn the_closest_kind_of_match_wins() {
        for (pattern, keys) in [
            ("struct Crate", &[1][..]),
            ("crate_t", &[0]),
            ("Box<unsigned long>", &[2]),
            ("Box<char*>", &[3]),
            ("Box", &[2, 3]),
            ("shop::*", &[0, 2, 3]),
            ("SHOP::crate", &[0]),
        ] {
            assert_eq!(find(pattern).unwrap(), keys, "{pattern}");
        }
    }

    #[test]
    fn a_typo_gets_near_matches() {
        assert_eq!(find("Craet").unwrap_err().near[..2], ["Crate", "shop::Crate"]);
    }

    #[test]
    fn paths_match_from_any_folder() {
        assert!(path_matcher("net/*.h")("/build/src/net/ip/tcp.h"));
        assert!(path_matcher("src/**/*.h")("src/tcp.h"));
        assert!(path_matcher(".\\src\\net")("src/net/tcp.h"));
        assert!(!path_matcher("net/*.h")("src/subnet/tcp.h"));
    }
}
