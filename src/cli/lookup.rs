//! The commands that look types up: show and list.

use std::path::PathBuf;

use clap::Args;

use super::files::Files;
use super::listing::print;
use super::{Exit, Failure, Session, output};
use crate::input;
use crate::query::{Declarations, ListOptions, Purpose, Query, ShowOptions, SortKey};
use crate::report::{self, Format};

#[derive(Args)]
pub struct Show {
    file: PathBuf,
    /// A plain name, a qualified name, a typedef, an enum, or a pattern with * and ?
    #[arg(value_name = "TYPE", required_unless_present = "types")]
    names: Vec<String>,
    /// Open nested members, all the way or DEPTH levels, with offsets from the outermost type
    #[arg(long, value_name = "DEPTH", require_equals = true)]
    expand: Option<Option<usize>>,
    /// Offsets and sizes in hexadecimal
    #[arg(long)]
    hex: bool,
    /// The member at this byte, in decimal or as 0x…
    #[arg(long, value_name = "OFFSET", value_parser = bytes)]
    at: Option<u64>,
    /// Print a C or C++ header that declares the type, and all that it needs
    #[arg(long, conflicts_with_all = ["expand", "hex", "at"])]
    declaration: bool,
    /// A JSON report of `heap`, from which to tell what each member was seen to hold
    #[arg(long, value_name = "FILE", conflicts_with_all = ["at", "declaration"])]
    census: Option<PathBuf>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    files: Files,
    /// Names go from A, and numbers from the largest
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    sort: SortKey,
    /// Only types of at least this size
    #[arg(long, value_name = "BYTES", value_parser = bytes, default_value_t = 0, hide_default_value = true)]
    min_size: u64,
    /// Only types that have this one as a member, an array or a base
    #[arg(long, value_name = "TYPE")]
    contains: Option<String>,
    /// Only types with a member that points or refers to this one
    #[arg(long, value_name = "TYPE")]
    points_to: Option<String>,
    /// Only types with a member of this name; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    parsed
        .ok()
        .filter(|&bytes| bytes < 1 << 60)
        .ok_or("give a number of bytes, such as 712 or 0x2c8")
}

pub fn show(session: &mut Session, show: Show) -> Result<Exit, Failure> {
    let Show { file, names, expand, hex, at, declaration, census } = show;
    let expand = expand.map_or(0, |depth| depth.unwrap_or(usize::MAX));
    let show = ShowOptions { expand, at, is_hex: hex };
    let census = census.as_deref().map(super::heap::read_census).transpose()?.unwrap_or_default();
    let query = Query { show, census, ..session.query(Purpose::Show, &names)? };
    let files = std::slice::from_ref(&file);
    if let Some(identifiers) = query.identifiers().filter(|_| !declaration) {
        session.read_declarations(input::Declarations::Named(identifiers));
        if let Ok(findings) = session.findings(session.scan(files, query.purpose)?, &query) {
            return print(session, findings).map(|()| Exit::Done);
        }
    }
    // Wildcards, a header and the near matches for a typo all need every name.
    session.read_declarations(input::Declarations::All);
    if declaration {
        return declare(session, file, &query);
    }
    print(session, session.findings(session.scan(files, query.purpose)?, &query)?)?;
    Ok(Exit::Done)
}

fn declare(session: &Session, file: PathBuf, query: &Query) -> Result<Exit, Failure> {
    let format = session.format_among(&[Format::Text, Format::Markdown], "--declaration")?;
    let scan = session.scan(std::slice::from_ref(&file), query.purpose)?;
    let Declarations { header, refused } =
        Declarations::new(scan, query).map_err(|error| format!("{}: {error}", file.display()))?;
    output::warn(scan.inputs.iter().flat_map(|input| &input.damage));
    let said = |(name, refusal)| format!("{name} cannot be declared: {refusal}");
    let mut warnings: Vec<String> = refused.into_iter().map(said).collect();
    let Some(header) = header else {
        let cause =
            report::printable(warnings.first().map_or("no type is selected", String::as_str));
        return Err(format!(
            "{}: {cause}\n`padscan show` tells what is known about the type.",
            file.display()
        )
        .into());
    };
    if header.renamed > 0 {
        warnings.push(format!(
            "types that stand under another name, since their own cannot be declared: {}",
            header.renamed
        ));
    }
    output::warn(&warnings);
    output::print(|out, _| report::header(out, &header, format))?;
    Ok(Exit::Done)
}

pub fn list(session: &mut Session, list: List) -> Result<Exit, Failure> {
    let List { files, sort, min_size, contains, points_to, member } = list;
    if contains.is_some() || points_to.is_some() {
        session.read_declarations(input::Declarations::All);
    }
    let list = ListOptions { sort, min_size, contains, points_to, member };
    let query = Query { list, ..session.query(Purpose::List, &[])? };
    print(session, session.findings(session.scan(&files.files, query.purpose)?, &query)?)?;
    Ok(Exit::Done)
}
