//! Names that have more than one layout.

use foldhash::{HashMap, HashSet};

use super::entry;
use super::parts::PartTreeBuilder;
use super::scan::{Scan, TypeRef};
use crate::model::{ByName, Language, Naming, Record};
use crate::schema::{Origin, TypeEntry};

/// Names that the warning spells out.
const NAMED: usize = 3;

/// How many layouts each such name has in each analysis.
pub struct Rivals<'a> {
    scan: &'a Scan,
    layouts: HashMap<(usize, &'a str), usize>,
}

impl<'a> Rivals<'a> {
    /// Two copies of one declaration that differ only in their unnamed parts count once.
    pub fn new(scan: &'a Scan, scope: &[TypeRef]) -> Self {
        let (mut layouts, mut seen) = (HashMap::<_, usize>::default(), HashSet::default());
        let name = |&at: &TypeRef| {
            let record = scan.record(at);
            (record.naming == Naming::Named).then_some(&*record.name)
        };
        for (_, positions) in ByName::new(scope, name).shared() {
            seen.clear();
            for at in positions.into_iter().map(|position| scope[position as usize]) {
                let Record { name, observed, .. } = scan.record(at);
                let layout = (observed.size, &observed.member_bits, &observed.base_bytes);
                if seen.insert((at.analysis, layout)) {
                    *layouts.entry((at.analysis, name.as_str())).or_default() += 1;
                }
            }
        }
        layouts.retain(|_, count| *count > 1);
        Self { scan, layouts }
    }

    /// The type's entry, with what tells it from other types of its name.
    pub fn describe(&self, at: TypeRef, tree: PartTreeBuilder) -> TypeEntry {
        let mut entry = entry::describe(self.scan.analysis(at), at.id, tree);
        entry.other_layouts = self.other_layouts(at);
        if self.scan.inputs.len() > 1 {
            entry.inputs.clone_from(&self.scan.record(at).inputs);
        }
        entry
    }

    fn other_layouts(&self, at: TypeRef) -> usize {
        if self.layouts.is_empty() {
            return 0;
        }
        let key = (at.analysis, self.scan.record(at).name.as_str());
        self.layouts.get(&key).map_or(0, |count| count - 1)
    }

    /// C allows two files to give one name to different types. C++ does not.
    pub fn warning(&self, scope: &[TypeRef]) -> Option<String> {
        let breaks_the_rule = |&&at: &&TypeRef| {
            let record = self.scan.record(at);
            record.language() == Language::Cpp
                && self.scan.origin(at) == Origin::User
                && self.other_layouts(at) > 0
                && has_linkage(&record.name)
        };
        let rivals = scope.iter().filter(breaks_the_rule);
        let mut names: Vec<&str> = rivals.map(|&at| self.scan.record(at).name.as_str()).collect();
        names.sort_unstable_by_key(|name| (name.len(), *name));
        names.dedup();
        let (named, others) = names.split_at(NAMED.min(names.len()));
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let warning = "one name has several layouts, against the one-definition rule";
        (!named.is_empty()).then(|| format!("{warning}: {}{more}", named.join(", ")))
    }
}

/// Compilers mark the names of local types, lambdas and anonymous namespaces in these ways.
fn has_linkage(name: &str) -> bool {
    !["(", "`", "{", "<lambda", "::__l"].iter().any(|mark| name.contains(mark))
}
