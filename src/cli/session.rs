//! One run of a command that reads debug info: its flags, merged with the config file.

use std::path::{Path, PathBuf};

use super::cached::CachedScans;
use super::config::Config;
use super::flags::{Common, Describing, Input, Weights};
use super::{Exit, Failure, output};
use crate::input::{Error, Options, Progress, Statics};
use crate::load::Loader;
use crate::query::{AdviceOptions, Counts, Filter, Findings, Query, QueryError, Scan};
use crate::report::{self, Format, TextReport};

pub struct Session {
    pub format: Format,
    pub config: Config,
    /// The file that `config` was read from. It is empty if there is none.
    pub config_path: PathBuf,
    pub query: Query,
    pub loader: Loader,
    cached: Option<CachedScans>,
    prints_timings: bool,
}

impl Session {
    /// `names` are the types that the command names in its own arguments.
    pub fn new(common: Common, input: Input, names: &[String]) -> Result<Self, Failure> {
        let Common { format, filter, debug_file, debug_dir, .. } = common;
        let config = common.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        for path in debug_file.iter().chain(&debug_dir) {
            path.metadata().map_err(|error| Error::io(path, &error))?;
        }
        let (mut targets, mut seen) = (input.targets, foldhash::HashSet::default());
        targets.retain(|target| seen.insert(target.name));
        let progress = Progress::default();
        let options = Options {
            debug_files: debug_file,
            debug_dirs: debug_dir,
            arch: input.arch,
            format: input.debug_format,
            target: targets.first().copied(),
            download: common.download.then(|| progress.clone()),
            ..Options::default()
        };
        let or_configured = |given: Vec<String>, configured: &[String]| {
            if given.is_empty() { configured.to_vec() } else { given }
        };
        let (kept, cache_line) = (config.fix.keep.clone(), common.cache_line);
        let query = Query {
            filter: Filter {
                all: filter.all,
                types: or_configured([names, &filter.types].concat(), &config.filter.types),
                paths: or_configured(filter.paths, &config.filter.paths),
                exclude: [&config.filter.exclude[..], &filter.exclude].concat(),
            },
            top: common.top,
            screenful: matches!(format, Format::Text | Format::Markdown).then_some(report::ROWS),
            lists_tight: format == Format::Html,
            lists_users: false,
            lists_variables: format == Format::Html,
            reports_cache: format == Format::Html,
            draws_changes: format == Format::Html,
            advice: AdviceOptions { kept, targets, cache_line, ..AdviceOptions::default() },
        };
        let loader = Loader { options, compiler: input.cc, progress };
        let cached = if input.no_cache { None } else { CachedScans::open() };
        let config_path = common.config.unwrap_or_default();
        Ok(Self {
            format,
            config,
            config_path,
            query,
            loader,
            cached,
            prints_timings: common.timings,
        })
    }

    pub fn describing(flags: Describing, names: &[String]) -> Result<Self, Failure> {
        let mut session = Self::new(flags.common, flags.input, names)?.weighing(flags.weights)?;
        session.loader.options.statics = Statics::Totals;
        session.query.lists_users = flags.users;
        session.query.reports_cache |= flags.cache_report;
        Ok(session)
    }

    pub fn weighing(mut self, weights: Weights) -> Result<Self, Failure> {
        self.query.advice.counts = weights.counts.as_deref().map(Counts::read).transpose()?;
        self.query.advice.allocator = weights.allocator;
        Ok(self)
    }

    /// Runs one phase of the command under the progress bar, and times it.
    pub fn phase<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let progress = &self.loader.progress;
        output::with_progress(progress, || progress.time(name, work))
    }

    /// The scan lives until the process ends: freeing it would take longer than printing it.
    pub fn scan(&self, files: &[PathBuf]) -> Result<&'static Scan, Failure> {
        let mut loader = self.loader.clone();
        if files.len() > 1 || files.iter().any(|one| one.is_dir()) {
            loader.options.has_other_inputs = true;
            // A build folder has each variable twice: in its object file, and in the binary.
            if !loader.options.needs_no_records {
                loader.options.statics = Statics::None;
            }
        }
        let read = |loader: &Loader| {
            let loaded = output::with_progress(&loader.progress, || loader.load(files))?;
            Ok(self.phase("verify", || Scan::new(loaded)))
        };
        Ok(match &self.cached {
            Some(cached) => cached.scan(files, loader, read)?,
            None => Box::leak(Box::new(read(&loader)?)),
        })
    }

    /// Reads the files, and answers a command's question about them.
    pub fn ask<T>(
        &self,
        files: &[PathBuf],
        command: impl FnOnce(&'static Scan, &Query) -> Result<T, QueryError>,
    ) -> Result<&'static T, Failure> {
        self.answer(self.scan(files)?, command)
    }

    /// Like the scan, the answer is never freed.
    pub fn answer<T>(
        &self,
        scan: &'static Scan,
        command: impl FnOnce(&'static Scan, &Query) -> Result<T, QueryError>,
    ) -> Result<&'static T, Failure> {
        let answer = self.phase("advise", || command(scan, &self.query));
        Ok(Box::leak(Box::new(
            answer.map_err(|error| format!("{}: {error}", scan.inputs[0].path))?,
        )))
    }

    pub fn print(&self, findings: &Findings, text: TextReport) -> Result<Exit, Failure> {
        output::warn(findings.head.damage().chain(&findings.head.warnings));
        self.loader.progress.time("print", || {
            output::print(|out, terminal| {
                report::findings(out, findings, text, self.format, terminal)
            })
        })?;
        Ok(Exit::Done)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(cached) = self.cached.take().filter(|_| !std::thread::panicking()) {
            self.loader.progress.time("store", || cached.save());
        }
        let timings = self.loader.progress.timings().into_iter().filter(|_| self.prints_timings);
        for (phase, time) in timings {
            output::inform(&format!("{phase:>8} {:8.1} ms", time.as_secs_f64() * 1000.0));
        }
    }
}

impl Common {
    /// Without `--config`, takes the `padscan.toml` of the current folder if there is one.
    pub fn or_local_config(mut self) -> Self {
        let local = Some(Path::new(Config::FILE_NAME)).filter(|path| path.exists());
        self.config = self.config.or(local.map(Path::to_owned));
        self
    }
}
