//! `/proc/slabinfo` as a file of counts, and the type that each of its caches holds.

use foldhash::HashMap;

use crate::query::scan::{Scan, TypeRef};

/// A cache is often named after its type, with a cache suffix added and a type suffix dropped.
const CACHE_SUFFIXES: [&str; 7] = ["", "_cache", "_cachep", "_caches", "_jar", "_slab", "_pool"];
const TYPE_SUFFIXES: [&str; 3] = ["", "_struct", "_info"];
/// A cache may round its objects up to a cache line.
const ROUNDING: u64 = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    pub name: String,
    pub objects: u64,
    pub object_size: u64,
}

/// None if `text` is no slabinfo.
pub fn parse(text: &str) -> Option<Result<Vec<Cache>, String>> {
    let is_heading = |line: &&str| line.starts_with("slabinfo - ") || line.starts_with('#');
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().take_while(is_heading).find(|line| line.contains("<active_objs>"))?;
    let cache = |line: &str| {
        let mut cells = line.split_whitespace();
        let (name, objects, object_size) = (cells.next()?, cells.next()?, cells.nth(1)?);
        let (objects, object_size) = (objects.parse().ok()?, object_size.parse().ok()?);
        Some(Cache { name: name.to_owned(), objects, object_size })
    };
    let rows = lines.filter(|line| !is_heading(line));
    let row = |line| cache(line).ok_or(format!("the row `{line}` is no row of slabinfo"));
    Some(rows.map(row).collect())
}

pub struct Kernel<'a> {
    scan: &'a Scan,
    by_name: HashMap<&'a str, Vec<TypeRef>>,
}

impl<'a> Kernel<'a> {
    pub fn new(scan: &'a Scan) -> Self {
        let mut by_name: HashMap<&str, Vec<TypeRef>> = HashMap::default();
        scan.types().for_each(|at| by_name.entry(&scan.record(at).name).or_default().push(at));
        Self { scan, by_name }
    }

    /// A heuristic: the first type with a name like the cache's, and a size that fits its objects.
    pub fn type_in(&self, cache: &Cache) -> Option<TypeRef> {
        let name = cache.name.replace('-', "_").to_lowercase();
        let stems = CACHE_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
        let guesses = stems.flat_map(|stem| TYPE_SUFFIXES.map(|suffix| format!("{stem}{suffix}")));
        let fits = |&at: &TypeRef| {
            let spare = cache.object_size.checked_sub(self.scan.size(at));
            spare.is_some_and(|spare| spare < ROUNDING && spare < cache.object_size / 2)
        };
        guesses.filter_map(|guess| self.by_name.get(guess.as_str())).flatten().copied().find(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_active_objects_and_their_size_are_read() {
        let head = "slabinfo - version: 2.1\r\n# name  <active_objs> <num_objs> <objsize>\r\n";
        let caches = parse(&format!("{head}dentry  900 1050 192 21 1 : tunables 0 0 0\r\n"));
        let dentry = Cache { name: "dentry".to_owned(), objects: 900, object_size: 192 };
        assert_eq!(caches, Some(Ok(vec![dentry])));
        assert!(parse(&format!("{head}dentry 900\n")).unwrap().is_err());
        assert_eq!(parse("# name,count\ndentry,900\n"), None);
    }
}
