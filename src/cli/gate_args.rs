//! The flags of `check`.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct GateArgs {
    /// Fail if a type is larger than in this saved report
    #[arg(long, value_name = "REPORT.json")]
    pub baseline: Option<PathBuf>,
    /// With a baseline: fail on any change to one of its types
    #[arg(long)]
    pub frozen: bool,
    /// With a baseline: fail on any change to this type, or to one that it holds
    #[arg(long, value_name = "TYPE")]
    pub freeze: Vec<String>,
    /// With a baseline: freeze the types that are declared in these files
    #[arg(long, value_name = "PATTERN")]
    pub freeze_path: Vec<String>,
    /// With a baseline: freeze the types that the binary exports, and those of uapi headers
    #[arg(long)]
    pub freeze_public: bool,
    /// With a baseline: fail if a new or changed type could be smaller
    #[arg(long)]
    pub no_new_waste: bool,
    /// Fail if a type is larger than this
    #[arg(long, value_name = "TYPE=BYTES", value_parser = size_limit)]
    pub max_size: Vec<(String, u64)>,
    /// Fail if reordering could save more than this in all
    #[arg(long, value_name = "BYTES")]
    pub max_reclaimable: Option<u64>,
    /// Fail if a type holds any padding
    #[arg(long, value_name = "TYPE")]
    pub no_padding: Vec<String>,
    /// Fail if one name has two layouts across the files
    #[arg(long)]
    pub one_layout: bool,
    /// Save every user type as a baseline, and check nothing
    #[arg(long, value_name = "REPORT.json", conflicts_with_all = ["baseline", "frozen", "freeze", "freeze_path", "freeze_public", "no_new_waste", "max_size", "max_reclaimable", "no_padding", "one_layout"])]
    pub write_baseline: Option<PathBuf>,
}

fn size_limit(text: &str) -> Result<(String, u64), &'static str> {
    const USAGE: &str = "give a type and a number of bytes, such as shop::Crate=32";
    let (name, bytes) = text.rsplit_once('=').ok_or(USAGE)?;
    match (name.trim(), bytes.trim().parse()) {
        ("", _) | (_, Err(_)) => Err(USAGE),
        (name, Ok(bytes)) => Ok((name.to_owned(), bytes)),
    }
}
