//! The binaries under check, as the `schema` entries that the gates ask for.

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashSet;

use super::error::Error;
use super::snapshot::Snapshot;
use crate::query::{
    self, Filter, Findings, Gated, Names, Query, Scan, TypeRef, UnknownType, Wanted,
};
use crate::schema::{Gate, InputEntry, Origin, Report, TypeEntry};

/// A large binary has too many types to describe them all for a gate that names one.
pub struct Binaries<'a> {
    scan: &'a Scan,
    pub query: &'a Query,
    names: OnceCell<Names<'a, TypeRef>>,
}

type SavedByName<'a> = Vec<(&'a str, u64)>;

impl<'a> Binaries<'a> {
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
        self.described(true, false)
    }

    /// The exports, and only the types that they lead to.
    pub fn interface(&self) -> Result<Snapshot, Error> {
        self.described(false, true)
    }

    pub fn baseline(&self) -> Result<Report, Error> {
        self.described(true, true)?.into_baseline(self.query)
    }

    fn described(&self, own_types: bool, interfaces: bool) -> Result<Snapshot, Error> {
        let other_types = self.query.filter.all || !self.query.filter.types.is_empty();
        let Gated { types, enums, interfaces } =
            query::gated(self.scan, Wanted { own_types, other_types, interfaces })
                .map_err(Error::filtering(self.path()))?;
        let is_folded = |at: &TypeRef| own_types && self.scan.origin(*at) != Origin::User;
        let folded =
            self.scan.types().filter(is_folded).map(|at| self.scan.record(at).name.clone());
        Ok(Snapshot {
            path: self.path().to_owned(),
            inputs: self.inputs().to_vec(),
            has_closures: true,
            has_placeless_types: true,
            types,
            enums,
            interfaces: Some(interfaces),
            folded: folded.collect(),
        })
    }

    /// The names of the user's types that the filters leave out of an audit.
    pub fn filtered(&self) -> Result<Vec<&'a str>, Error> {
        let selected =
            self.scan.select(&self.query.filter).map_err(Error::filtering(self.path()))?;
        let kept: HashSet<TypeRef> = selected.kept.into_iter().collect();
        let others = self
            .scan
            .types()
            .filter(|at| self.scan.origin(*at) == Origin::User && !kept.contains(at));
        Ok(others.map(|at| &*self.scan.record(at).name).collect())
    }

    /// The full names of the types that a pattern matches.
    pub fn names(&self, pattern: &str) -> Result<Vec<&'a str>, UnknownType> {
        Ok(self.find(pattern)?.into_iter().map(|at| self.scan.record(at).name.as_str()).collect())
    }

    /// The size of the largest type with this full name.
    pub fn size_of(&self, name: &str) -> Option<u64> {
        let found =
            self.find(name).ok()?.into_iter().filter(|&at| self.scan.record(at).name == name);
        found.map(|at| self.scan.size(at)).max()
    }

    /// The types that a pattern matches. Where some are the user's, only those.
    pub fn entries(&self, pattern: &str) -> Result<Vec<TypeEntry>, UnknownType> {
        let mut found = self.find(pattern)?;
        let is_own = |at: &TypeRef| self.query.filter.all || self.scan.origin(*at) == Origin::User;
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
        let target = &self.scan.inputs[0].target;
        Err(Error::new(
            self.path(),
            format!(
                "the {gate} gate can judge no type: padscan has no rules for its target, {target}"
            ),
            "Gate on --baseline, --max-size or --no-padding, which need none.",
        ))
    }

    /// The name of each selected type that reordering makes smaller, with the bytes that it saves,
    /// and the number of types that were not searched.
    pub fn savings(&self) -> Result<(SavedByName<'a>, usize), Error> {
        let findings = self.audit(self.query.filter.clone())?;
        let shrinking = findings.listed.iter().filter(|listed| listed.saved > 0);
        let savings = shrinking.map(|listed| (&*self.scan.record(listed.at).name, listed.saved));
        Ok((savings.collect(), findings.head.summary.not_searched))
    }

    /// The selected types that have one of these full names.
    pub fn with_advice(&self, names: &HashSet<&str>) -> Result<Vec<TypeEntry>, Error> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        // The names have passed the filters, and some may have no file for `--path` to match.
        let mut findings = self.audit(Filter { paths: Vec::new(), ..self.query.filter.clone() })?;
        findings.listed.retain(|listed| names.contains(&*self.scan.record(listed.at).name));
        Ok(findings.entries().collect())
    }

    fn audit(&self, filter: Filter) -> Result<Findings<'a>, Error> {
        let query = Query { filter, top: None, lists_tight: true, ..self.query.clone() };
        query::audit(self.scan, &query, None).map_err(Error::filtering(self.path()))
    }

    fn find(&self, pattern: &str) -> Result<Vec<TypeRef>, UnknownType> {
        self.names.get_or_init(|| self.scan.names()).find(pattern)
    }
}
