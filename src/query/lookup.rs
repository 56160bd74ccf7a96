//! Finds types by the names that people type.

use std::collections::BTreeSet;

use foldhash::HashMap;
use globset::{Glob, GlobMatcher};
use rayon::prelude::*;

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

/// How well a name fits what was typed, from the best fit to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    WithoutScopes,
    /// A typedef in some scope. Templates have many that repeat a class's name.
    AliasWithoutScopes,
    WithoutArguments,
    AliasWithoutArguments,
    OtherCase,
    AliasInOtherCase,
}

#[derive(Clone, Copy)]
struct Name<'a, K> {
    key: K,
    text: &'a str,
    is_alias: bool,
}

/// Names and aliases, indexed by their last identifier in lower case.
pub struct Names<'a, K> {
    by_identifier: HashMap<String, Vec<Name<'a, K>>>,
}

impl<'a, K: Copy + Ord + Sync> Names<'a, K> {
    pub fn new(types: impl Iterator<Item = (K, &'a str, &'a [String])>) -> Self {
        let mut all = Vec::new();
        for (key, text, aliases) in types {
            all.extend(aliases.iter().map(|text| Name { key, text, is_alias: true }));
            all.push(Name { key, text, is_alias: false });
        }
        let identifiers: Vec<_> = all.par_iter().map(|name| names::lookup_key(name.text)).collect();
        let mut by_identifier: HashMap<String, Vec<_>> = HashMap::default();
        for (identifier, name) in identifiers.into_iter().zip(all) {
            by_identifier.entry(identifier).or_default().push(name);
        }
        Self { by_identifier }
    }

    /// The types that best match: by full name, alias, shorter name, template name, or wildcards.
    pub fn find(&self, pattern: &str) -> Result<Vec<K>, UnknownType> {
        let wanted = names::canonical(pattern);
        let wanted = wanted.trim_start_matches("::");
        let keyword = pattern.split_whitespace().next().unwrap_or_default();
        let wants_tag = ["struct", "class", "union", "enum"].contains(&keyword);
        let candidates = self.by_identifier.get(&names::lookup_key(wanted));
        let rate =
            |name: &Name<K>| Some(((fit(wanted, name)?, wants_tag && name.is_alias), name.key));
        let rated: BTreeSet<_> = candidates.into_iter().flatten().filter_map(rate).collect();
        let best = rated.first().map(|&(rating, _)| rating);
        let best = rated.iter().filter(|(rating, _)| Some(*rating) == best);
        let mut found: BTreeSet<K> = best.map(|&(_, key)| key).collect();
        if found.is_empty()
            && let Some(glob) = wildcards(pattern.trim())
        {
            let matches =
                |name: &&Name<K>| names::suffixes(name.text).any(|end| glob.is_match(end));
            found
                .extend(self.by_identifier.values().flatten().filter(matches).map(|name| name.key));
        }
        if found.is_empty() {
            return Err(UnknownType { pattern: pattern.to_owned(), near: self.near(wanted) });
        }
        Ok(found.into_iter().collect())
    }

    /// Whether `find` succeeds without having to ignore the letter case.
    pub fn has_in_same_case(&self, pattern: &str) -> bool {
        let wanted = names::canonical(pattern);
        let wanted = wanted.trim_start_matches("::");
        let mut candidates =
            self.by_identifier.get(&names::lookup_key(wanted)).into_iter().flatten();
        candidates.any(|name| fit(wanted, name).is_some_and(|fit| fit < Fit::OtherCase))
            || (pattern.contains(['*', '?']) && self.find(pattern).is_ok())
    }

    /// The names that a slip of the fingers, or a forgotten prefix or suffix, turns into `wanted`.
    fn near(&self, wanted: &str) -> Vec<String> {
        let wanted = names::identifier(wanted).replace(['*', '?'], "").to_lowercase();
        let slips = (wanted.len() / 4).clamp(1, 3);
        let mut near = BTreeSet::new();
        for (identifier, entries) in &self.by_identifier {
            let extra = identifier.len().abs_diff(wanted.len());
            let distance = if extra <= slips && wanted.len() < 256 {
                strsim::osa_distance(identifier, &wanted)
            } else {
                usize::MAX
            };
            let is_most_of_it = extra <= wanted.len() && identifier.contains(&wanted);
            if distance <= slips || is_most_of_it {
                let distance = distance.min(slips + extra);
                near.extend(entries.iter().map(|name| (distance, name.text.len(), name.text)));
            }
        }
        let shortened = |(.., name): (usize, usize, &str)| name.chars().take(100).collect();
        near.into_iter().take(NEAR_MATCHES).map(shortened).collect()
    }
}

/// The last identifier of every name that fits `pattern`, in lower case. None if it has wildcards.
pub fn identifier_of(pattern: &str) -> Option<String> {
    let identifier = names::lookup_key(&names::canonical(pattern));
    Some(identifier).filter(|identifier| !identifier.contains(['*', '?']))
}

/// `wanted` is in canonical spelling.
fn fit<K>(wanted: &str, name: &Name<K>) -> Option<Fit> {
    let text = names::canonical(name.text);
    let (as_name, as_alias) = if text == wanted {
        (Fit::Whole, Fit::Whole)
    } else if names::suffixes(&text).any(|end| end == wanted) {
        // A typedef in a plain namespace or class is as good a name as a tag.
        let is_in_template = text[..text.len() - wanted.len()].contains('<');
        let as_alias = if is_in_template { Fit::AliasWithoutScopes } else { Fit::WithoutScopes };
        (Fit::WithoutScopes, as_alias)
    } else if names::suffixes(&names::without_arguments(&text)).any(|end| {
        end.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    }) {
        (Fit::WithoutArguments, Fit::AliasWithoutArguments)
    } else if names::suffixes(&text).any(|end| end.eq_ignore_ascii_case(wanted)) {
        (Fit::OtherCase, Fit::AliasInOtherCase)
    } else {
        return None;
    };
    Some(if name.is_alias { as_alias } else { as_name })
}

/// Only `*` and `?` are special, since brackets and braces occur in names.
pub fn wildcards(pattern: &str) -> Option<GlobMatcher> {
    if !pattern.contains(['*', '?']) {
        return None;
    }
    let literal = |c: char| {
        if matches!(c, '*' | '?') { c.to_string() } else { globset::escape(&c.to_string()) }
    };
    let mut glob: String = pattern.chars().map(literal).collect();
    while glob.contains("**") {
        glob = glob.replace("**/", "*").replace("**", "*");
    }
    Some(Glob::new(&glob).ok()?.compile_matcher())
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
    fn a_name_with_spaces_is_found_as_it_is_printed() {
        for name in ["(&[u64; 300], u64)", "*const [u8]", "struct { a int }", "S::(anonymous 1)"] {
            assert_eq!(Names::new([(7, name, &[][..])].into_iter()).find(name).unwrap(), [7]);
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
