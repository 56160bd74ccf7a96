//! Takes a scan from the cache, and puts a new scan there when the command has finished.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crate::cache::{Cache, Derived, Key};
use crate::input::disk::{self, Observations};
use crate::input::{Declarations, Error, Options};
use crate::load::Loader;
use crate::query::Scan;

/// Inputs of fewer bytes are read in a few milliseconds.
const LEAST_BYTES: u64 = 2 << 20;

pub struct CachedScans {
    cache: Cache,
    unsaved: Mutex<Vec<Unsaved>>,
}

struct Unsaved {
    key: Key,
    /// Stands for the options and for the files as they were read.
    basis: Key,
    scan: &'static Scan,
    seen: Observations,
}

/// A report has the paths as they were typed. The real paths keep two projects' `./app` apart.
fn key(files: &[PathBuf], options: &Options) -> Option<Key> {
    let real: Vec<_> = files.iter().map(|file| dunce::canonicalize(file).ok()).collect();
    Key::of(&(files, real, options))
}

/// The key of an audit's scan, if that is as good as the scan which `options` ask for. It is if they
/// differ only in asking for enums and typedefs by names that none has.
fn audit_key<'a>(files: &[PathBuf], options: &'a Options) -> Option<(Key, &'a [String])> {
    // Which files of a folder count as having types depends on whether declarations are read.
    let (Declarations::Named(names), false) = (&options.declarations, options.has_other_inputs)
    else {
        return None;
    };
    Some((key(files, &Options { declarations: Declarations::None, ..options.clone() })?, names))
}

impl CachedScans {
    pub fn open() -> Option<Self> {
        Some(Self { cache: Cache::open()?, unsaved: Mutex::default() })
    }

    /// The cached scan of the files, or else what `read` makes of them.
    pub fn scan(
        &self,
        files: &[PathBuf],
        mut loader: Loader,
        read: impl FnOnce(&Loader) -> Result<Scan, Error>,
    ) -> Result<&'static Scan, Error> {
        loader.options.lists_declarations = true;
        let (own, audit) = (key(files, &loader.options), audit_key(files, &loader.options));
        let serving = |scan: &Scan| audit.filter(|(_, names)| scan.declared().has_none_of(names));
        let get = |key| self.cache.get::<(Key, Scan)>(key);
        let of_audit = || get(audit?.0).filter(|(_, scan)| serving(scan).is_some());
        let cached = loader.progress.time("recall", || own.and_then(get).or_else(of_audit));
        if let Some((basis, scan)) = cached {
            return Ok(self.adopt(scan, basis));
        }
        let (scan, seen) = disk::observing(|| read(&loader));
        let (scan, is_worth_it) = (scan?, seen.bytes >= LEAST_BYTES && !seen.is_unrepeatable);
        let key = serving(&scan).map(|(key, _)| key).or(own).filter(|_| is_worth_it);
        let Some((key, basis)) = key.zip(Key::of(&(own, &seen))) else {
            return Ok(Box::leak(Box::new(scan)));
        };
        let scan = self.adopt(scan, basis);
        let mut unsaved = self.unsaved.lock().unwrap_or_else(PoisonError::into_inner);
        unsaved.push(Unsaved { key, basis, scan, seen });
        Ok(scan)
    }

    fn adopt(&self, mut scan: Scan, basis: Key) -> &'static Scan {
        scan.derived = Some(Derived { cache: self.cache.clone(), basis });
        Box::leak(Box::new(scan))
    }

    pub fn save(self) {
        let unsaved = self.unsaved.into_inner().unwrap_or_else(PoisonError::into_inner);
        for Unsaved { key, basis, scan, seen } in unsaved {
            scan.complete_indexes();
            self.cache.put(key, &(basis, scan), seen);
        }
    }
}
