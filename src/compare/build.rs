//! The binaries under check, as the `schema` entries that the gates ask for.

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashSet;

use super::error::Error;
use super::snapshot::Snapshot;
use crate::advice::exposures;
use crate::query::{Findings, Names, Purpose, Query, Scan, TypeRef, UnknownType};
use crate::schema::{Gate, InputEntry, Origin, TypeEntry};

/// A large binary has too many types to describe them all for a gate that names one.
pub struct Build<'a> {
    scan: &'a Scan,
    pub query: &'a Query,
    names: OnceCell<Names<'a, TypeRef>>,
}

/// What reordering saves in one object of a type.
pub struct Saving<'a> {
    pub name: &'a str,
    pub bytes: u64,
}

impl<'a> Build<'a> {
    pub fn new(scan: &'a Scan, query: &'a Query) -> Self {
        Self { scan, query, names: OnceCell::new() }
    }

    pub fn inputs(&self) -> &'a [InputEntry] {
        &self.scan.inputs
    }

    /// The file that errors name.
    pub fn path(&self) -> &'a Path {
        Path::new(&self.scan.inputs[0].path)
    }

    /// Every type that the filters may pick from. They apply later, to both sides at once.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let all = self.query.all || !self.query.types.is_empty();
        let unfiltered =
            Query { all, cache_line: self.query.cache_line, ..Query::new(Purpose::Compare) };
        let findings = self.findings(&unfiltered)?;
        let exposures: Vec<_> = self.scan.analyses.iter().map(exposures).collect();
        let mut types: Vec<TypeEntry> = findings.entries().collect();
        for (entry, listed) in types.iter_mut().zip(&findings.listed) {
            entry.public = exposures[listed.at.analysis][listed.at.id.index()].is_some();
        }
        let is_folded = |at: &TypeRef| self.scan.origin(*at) != Origin::User;
        let folded =
            self.scan.types().filter(is_folded).map(|at| self.scan.record(at).name.clone());
        let mut head = findings.head;
        head.selection.closures = true;
        Ok(Snapshot { path: self.path().to_owned(), types, head, folded: folded.collect() })
    }

    /// The full names of the types that a pattern matches.
    pub fn names(&self, pattern: &str) -> Result<Vec<&'a str>, UnknownType> {
        Ok(self.find(pattern)?.into_iter().map(|at| self.scan.record(at).name.as_str()).collect())
    }

    /// The size of the largest type with this full name.
    pub fn size_of(&self, name: &str) -> Option<u64> {
        let found =
            self.find(name).ok()?.into_iter().filter(|&at| self.scan.record(at).name == name);
        found.map(|at| self.scan.analysis(at).verified.size(at.id)).max()
    }

    /// The types that a pattern matches. Where some are the user's, only those.
    pub fn entries(&self, pattern: &str) -> Result<Vec<TypeEntry>, UnknownType> {
        let mut found = self.find(pattern)?;
        let is_own = |at: &TypeRef| self.query.all || self.scan.origin(*at) == Origin::User;
        if found.iter().any(is_own) {
            found.retain(is_own);
        }
        Ok(found.into_iter().map(|at| self.scan.describe(at)).collect())
    }

    /// Without rules no order can be searched, and a gate that passed would have checked nothing.
    pub fn require_rules(&self, gate: Gate) -> Result<(), Error> {
        if self.scan.analyses.iter().any(|analysis| analysis.verified.target.has_rules) {
            return Ok(());
        }
        let (gate, target) = (gate.name(), &self.scan.inputs[0].target);
        Err(Error::new(
            self.path(),
            format!(
                "the {gate} gate can judge no type: padscan has no rules for its target, {target}"
            ),
            "Gate on --baseline, --max-size or --no-padding, which need none.",
        ))
    }

    /// Each selected type that reordering makes smaller, and how many were not searched.
    pub fn savings(&self) -> Result<(Vec<Saving<'a>>, usize), Error> {
        let query = self.audit();
        let findings = self.findings(&query)?;
        let shrinking = findings.listed.iter().filter(|listed| listed.saved > 0);
        let savings = shrinking
            .map(|listed| Saving { name: &self.scan.record(listed.at).name, bytes: listed.saved });
        Ok((savings.collect(), findings.head.summary.not_searched))
    }

    /// The selected types that have one of these full names.
    pub fn with_advice(&self, names: &HashSet<&str>) -> Result<Vec<TypeEntry>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let query = self.audit();
        let mut findings = self.findings(&query)?;
        findings.listed.retain(|listed| names.contains(&*self.scan.record(listed.at).name));
        Ok(findings.entries().collect())
    }

    fn audit(&self) -> Query {
        Query { purpose: Purpose::Audit, counts: None, lists_tight: true, ..self.query.clone() }
    }

    fn find(&self, pattern: &str) -> Result<Vec<TypeRef>, UnknownType> {
        self.names.get_or_init(|| self.scan.names()).find(pattern)
    }

    fn findings<'q>(&'q self, query: &'q Query) -> Result<Findings<'q>, Error> {
        Findings::new(self.scan, query)
            .map_err(|error| Error::Filter { path: self.path().to_owned(), error })
    }
}
