//! The command `fix`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use clap::{Args, ValueHint};

use super::flags::{Common, Input, Weights};
use super::measure::Workload;
use super::{Exit, Failure, Session, heap, listing, output};
use crate::patch::{self, Action, Build, OtherFix, Request, Survey, Transaction, Warn};
use crate::query;
use crate::report::{self, Format};
use crate::schema::EditCause;

#[derive(Args)]
pub struct FixArgs {
    /// The binary that was built from the sources
    file: PathBuf,
    /// Only these types. A public type or a twin is patched only when it is named
    #[arg(value_name = "TYPE")]
    names: Vec<String>,
    /// Edit the files
    #[arg(long)]
    write: bool,
    /// Edit the files, run this to rebuild FILE and test it, and take back the edits that fail
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    build: Option<String>,
    /// Make the safe edits that shrink this workload's heap, and take back those that do not
    #[arg(long, value_name = "COMMAND", requires = "build", value_hint = ValueHint::CommandString)]
    measure: Option<String>,
    /// Make the safe edits that have weight in this report of `heap --format json`
    #[arg(long, value_name = "FILE", conflicts_with = "measure")]
    census: Option<PathBuf>,
    /// The folder of the sources. Nothing outside it is edited
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    source_root: PathBuf,
    /// Edits to make besides reordering
    #[arg(long, value_name = "FIX", value_enum, value_delimiter = ',')]
    also: Vec<OtherFix>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    input: Input,
}

pub fn fix(args: FixArgs) -> Result<Exit, Failure> {
    let named = [&args.names[..], &args.common.filter.types].concat();
    let common = args.common.or_local_config();
    let session = Session::new(common, args.input, &args.names)?;
    let (format, session) = (session.format, session.weighing(args.weights)?);
    // These warnings are shown at once, and then listed in the report too.
    let (sender, shown) = mpsc::channel();
    let warn: Warn = Arc::new(move |message| {
        output::warn([&message.to_owned()]);
        let _ = sender.send(message.to_owned());
    });
    // This comes first, because FILE may itself be a source file with an unfinished patch.
    let transaction = if args.write || args.build.is_some() {
        Some(Transaction::begin(&args.source_root, &args.file, Arc::clone(&warn))?)
    } else {
        patch::refuse_unfinished_patch(&args.source_root)?;
        None
    };
    let files = std::slice::from_ref(&args.file);
    let findings = session.ask(files, query::fix)?;
    listing::refuse_damage(findings.head.damage())?;
    let workload = args.measure.as_deref().map(|command| Workload { session: &session, command });
    let (measure, taken) = workload.map(Workload::begin).transpose()?.unzip();
    let census = taken.or(args.census.as_deref().map(heap::read_savings).transpose()?);
    let request = Request {
        census: census.as_ref(),
        source_root: &args.source_root,
        named: &named,
        settings: &session.config.fix,
        other_fixes: &args.also,
        top: session.query.top,
        compiler: session.loader.compiler.as_deref(),
        progress: &session.loader.progress,
        warn: &*warn,
    };
    let survey = session.phase("sources", || Survey::new(findings, &request))?;
    let reload = || {
        let programs = session.loader.load(files)?.programs;
        Ok(programs.into_iter().next().map(|(_, program)| program).unwrap_or_default())
    };
    let announce = &output::inform;
    let action = match (transaction, &args.build) {
        (Some(transaction), Some(command)) => Action::Prove(
            transaction,
            Box::new(Build { command, binary: &args.file, reload: &reload, announce, measure }),
        ),
        (Some(transaction), None) => Action::Write(transaction),
        (None, _) => Action::Print,
    };
    let mut patch =
        session.loader.progress.time("patch", || patch::fix(survey, &request, action))?;
    output::warn(&findings.head.warnings);
    let not_shown = patch.report.warnings.clone();
    patch.report.warnings.extend(shown.try_iter());
    let is_shown = std::io::stdout().is_terminal();
    output::print(|out, terminal| {
        report::patch(out, &patch, format, is_shown.then_some(terminal))
    })?;
    if format == Format::Json {
        output::warn(&not_shown);
    } else {
        report::patch_summary(&patch.report).iter().for_each(|line| output::inform(line));
    }
    let edits = &patch.report.edits;
    let has = |cause| edits.iter().any(|edit| edit.cause == Some(cause));
    if edits.iter().all(|edit| edit.cause == Some(EditCause::NotFound)) && has(EditCause::NotFound)
    {
        output::inform("Run fix in the folder of the sources, or name it with --source-root DIR.");
    }
    Ok(Exit::Done)
}
