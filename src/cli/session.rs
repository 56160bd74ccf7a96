//! The flags and the config file, merged into plain settings.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::args::Common;
use super::config::Config;
use super::{Failure, output};
use crate::input::{Declarations, Error, Options, Progress};
use crate::load::Loader;
use crate::query::{Counts, Findings, Purpose, Query, Scan};
use crate::report::Format;

pub struct Session {
    pub common: Common,
    pub config: Config,
    pub loader: Loader,
}

impl Session {
    pub fn new(common: Common, finds_config: bool) -> Result<Self, Failure> {
        let usual = Some(Path::new(Config::FILE_NAME)).filter(|path| finds_config && path.exists());
        let config =
            common.config.as_deref().or(usual).map(Config::read).transpose()?.unwrap_or_default();
        for path in common.debug_file.iter().chain(&common.debug_dir) {
            path.metadata().map_err(|error| Error::io(path, &error))?;
        }
        let progress = Progress::default();
        let options = Options {
            debug_files: common.debug_file.clone(),
            debug_dirs: common.debug_dir.clone(),
            arch: common.arch.clone(),
            format: common.debug_format,
            download: common.download.then(|| progress.clone()),
            ..Options::default()
        };
        let loader = Loader { options, compiler: common.cc.clone(), progress };
        Ok(Self { common, config, loader })
    }

    pub fn read_declarations(&mut self, declarations: Declarations) {
        self.loader.options.declarations = declarations;
    }

    pub fn options(&self) -> &Options {
        &self.loader.options
    }

    pub fn progress(&self) -> &Progress {
        &self.loader.progress
    }

    pub fn format_among(&self, formats: &[Format], command: &str) -> Result<Format, Failure> {
        let name = |format: &Format| {
            format.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
        };
        if formats.contains(&self.common.format) {
            return Ok(self.common.format);
        }
        let others = formats.iter().map(name).collect::<Vec<_>>().join(", ");
        Err(format!("{command} has no {} report\nUse one of: {others}.", name(&self.common.format))
            .into())
    }

    /// `names` are the types that the command itself names.
    pub fn query(&self, purpose: Purpose, names: &[String]) -> Result<Query, Failure> {
        let (common, filter) = (&self.common, &self.config.filter);
        let or_configured = |given: Vec<String>, configured: &[String]| {
            if given.is_empty() { configured.to_vec() } else { given }
        };
        let mut targets = common.targets.clone();
        let mut seen = foldhash::HashSet::default();
        targets.retain(|target| seen.insert(target.name));
        Ok(Query {
            all: common.all,
            types: or_configured([names, &common.types].concat(), &filter.types),
            paths: or_configured(common.paths.clone(), &filter.paths),
            excluded: [&filter.exclude[..], &common.exclude].concat(),
            top: common.top,
            screenful: matches!(common.format, Format::Text | Format::Markdown)
                .then_some(crate::report::ROWS),
            counts: common.counts.as_deref().map(Counts::read).transpose()?,
            allocator: common.allocator,
            kept: self.config.fix.keep.clone(),
            cache_line: common.cache_line,
            targets,
            lists_tight: common.format == Format::Html,
            lists_users: common.users,
            reports_cache: common.cache_report || common.format == Format::Html,
            ..Query::new(purpose)
        })
    }

    /// The scan lives until the process ends: freeing it would take longer than printing it.
    pub fn scan(&self, files: &[PathBuf], purpose: Purpose) -> Result<&'static Scan, Failure> {
        let loader = Loader {
            options: Options {
                target: self
                    .common
                    .targets
                    .first()
                    .copied()
                    .filter(|_| purpose != Purpose::Predict),
                has_other_inputs: files.len() > 1
                    || purpose == Purpose::Compare
                    || files.iter().any(|path| path.is_dir()),
                ..self.loader.options.clone()
            },
            ..self.loader.clone()
        };
        let scan = output::with_progress(self.progress(), || {
            loader.load(files).map(|loaded| self.progress().time("verify", || Scan::new(loaded)))
        });
        Ok(Box::leak(Box::new(scan?)))
    }

    pub fn findings<'a>(
        &self,
        scan: &'a Scan,
        query: &'a Query,
    ) -> Result<&'a Findings<'a>, Failure> {
        let findings = output::with_progress(self.progress(), || {
            self.progress().time("advise", || Findings::new(scan, query))
        });
        Ok(Box::leak(Box::new(
            findings.map_err(|error| format!("{}: {error}", scan.inputs[0].path))?,
        )))
    }

    pub fn print_timings(&self) {
        for (phase, time) in self.progress().timings().into_iter().filter(|_| self.common.timings) {
            output::inform(&format!("{phase:>8} {:8.1} ms", time.as_secs_f64() * 1000.0));
        }
    }
}
