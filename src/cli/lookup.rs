//! The commands that look types up: show and list.

use std::path::PathBuf;

use clap::Args;

use super::flags::{Describing, Files};
use super::listing::see_show;
use super::{Exit, Failure, Session, output};
use crate::input::{Declarations, Statics};
use crate::query::{self, ListOptions, ShowOptions, parse_bytes};
use crate::report::{self, Format};

#[derive(Args)]
pub struct Show {
    /// A binary, a debug file, an archive, a build folder, or a C or C++ source
    file: PathBuf,
    /// A plain name, a qualified name, a typedef, an enum, a variable, or a pattern with * and ?
    #[arg(value_name = "TYPE", required_unless_present = "types")]
    names: Vec<String>,
    /// Open nested members, all the way or DEPTH levels, with offsets from the outermost type
    #[arg(long, value_name = "DEPTH", require_equals = true)]
    expand: Option<Option<usize>>,
    /// Offsets and sizes in hexadecimal
    #[arg(long)]
    hex: bool,
    /// The member at this byte, in decimal or as 0x…
    #[arg(long, value_name = "OFFSET", value_parser = parse_bytes)]
    at: Option<u64>,
    /// Print a C or C++ header that declares the type, and all that it needs
    #[arg(long, conflicts_with_all = ["expand", "hex", "at"])]
    declaration: bool,
    /// A JSON report of `heap`, from which to tell what each member was seen to hold
    #[arg(long, value_name = "FILE", conflicts_with_all = ["at", "declaration"])]
    census: Option<PathBuf>,
    #[command(flatten)]
    flags: Describing,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    options: ListOptions,
    #[command(flatten)]
    flags: Describing,
}

pub fn show(args: Show) -> Result<Exit, Failure> {
    let census = args.census.as_deref().map(super::heap::read_census).transpose()?;
    let expand = args.expand.map_or(0, |depth| depth.unwrap_or(usize::MAX));
    let options =
        ShowOptions { expand, at: args.at, is_hex: args.hex, census: census.unwrap_or_default() };
    let (mut session, files) = (Session::describing(args.flags, &args.names)?, [args.file]);
    let show = |scan, query: &_| query::show(scan, query, &options);
    if let Some(identifiers) = session.query.filter.identifiers().filter(|_| !args.declaration) {
        session.loader.options.declarations = Declarations::Named(identifiers);
        if let Ok(findings) = session.answer(session.scan(&files)?, show)
            && findings.head.variables.is_empty()
        {
            return session.print(findings, report::show);
        }
    }
    // Wildcards, a header, a variable and the near matches for a typo all need every name.
    session.loader.options.declarations = Declarations::All;
    if args.declaration {
        return declare(&session, &files);
    }
    session.loader.options.statics = Statics::All;
    session.print(session.ask(&files, show)?, report::show)
}

fn declare(session: &Session, files: &[PathBuf]) -> Result<Exit, Failure> {
    if !matches!(session.format, Format::Text | Format::Markdown) {
        return Err("--declaration has no such report\nUse one of: text, markdown.".into());
    }
    let scan = session.scan(files)?;
    let (header, refused) = session.answer(scan, query::declarations)?;
    output::warn(scan.inputs.iter().flat_map(|input| &input.damage));
    let said = |(name, refusal): &(_, _)| format!("{name} cannot be declared: {refusal}");
    let mut warnings: Vec<String> = refused.iter().map(said).collect();
    let Some(header) = header else {
        return Err(see_show(&files[0], warnings.first().map_or("no type is selected", |why| why)));
    };
    if let renamed @ 1.. = header.renamed {
        let what = "types that stand under another name, since their own cannot be declared";
        warnings.push(format!("{what}: {renamed}"));
    }
    output::warn(&warnings);
    output::print(|out, _| report::header(out, header, session.format))?;
    Ok(Exit::Done)
}

pub fn list(List { files, options, flags }: List) -> Result<Exit, Failure> {
    let mut session = Session::describing(flags, &[])?;
    if options.contains.is_some() || options.points_to.is_some() {
        session.loader.options.declarations = Declarations::All;
    }
    let findings = session.ask(&files.files, |scan, query| query::list(scan, query, &options))?;
    session.print(findings, report::list)
}
