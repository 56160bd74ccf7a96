//! The binaries under check, as the `schema` entries that the gates ask for.

use std::cell::OnceCell;
use std::path::Path;

use super::error::Error;
use super::snapshot::Snapshot;
use crate::query::{Findings, Names, Purpose, Query, Scan, TypeRef, UnknownType};
use crate::schema::{InputEntry, Origin, TypeEntry};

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
        let types = findings.entries().collect();
        Ok(Snapshot { path: self.path().to_owned(), types, head: findings.head })
    }

    /// The full names of the types that a pattern matches.
    pub fn names(&self, pattern: &str) -> Result<Vec<&'a str>, UnknownType> {
        Ok(self.find(pattern)?.into_iter().map(|at| self.scan.record(at).name.as_str()).collect())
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

    /// For each selected type that reordering makes smaller.
    pub fn savings(&self) -> Result<Vec<Saving<'a>>, Error> {
        let query = Query { purpose: Purpose::Audit, counts: None, ..self.query.clone() };
        let findings = self.findings(&query)?;
        let shrinking = findings.listed.iter().filter(|listed| listed.saved > 0);
        Ok(shrinking
            .map(|listed| Saving { name: &self.scan.record(listed.at).name, bytes: listed.saved })
            .collect())
    }

    fn find(&self, pattern: &str) -> Result<Vec<TypeRef>, UnknownType> {
        self.names.get_or_init(|| self.scan.names()).find(pattern)
    }

    fn findings<'q>(&'q self, query: &'q Query) -> Result<Findings<'q>, Error> {
        Findings::new(self.scan, query)
            .map_err(|error| Error::Filter { path: self.path().to_owned(), error })
    }
}
