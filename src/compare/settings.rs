//! The gates that were asked for, and the failures that are accepted, as `padscan.toml` spells them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::schema::Gate;

/// The flags of `check`, which are also the `[check]` table.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gates {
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
    #[serde(deserialize_with = "size_limits")]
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
    /// Fail if a program built against this library, or the one of this baseline, could break
    #[arg(long, value_name = "OLD")]
    pub abi: Option<PathBuf>,
    /// With --abi: the headers that users include. A pointer to any other type is opaque
    #[arg(long, value_name = "PATTERN")]
    pub public_headers: Vec<String>,
}

fn size_limit(text: &str) -> Result<(String, u64), &'static str> {
    const USAGE: &str = "give a type and a number of bytes, such as shop::Crate=32";
    let (name, bytes) = text.rsplit_once('=').ok_or(USAGE)?;
    match (name.trim(), bytes.trim().parse()) {
        ("", _) | (_, Err(_)) => Err(USAGE),
        (name, Ok(bytes)) => Ok((name.to_owned(), bytes)),
    }
}

fn size_limits<'de, D: Deserializer<'de>>(table: D) -> Result<Vec<(String, u64)>, D::Error> {
    Ok(BTreeMap::deserialize(table)?.into_iter().collect())
}

impl Gates {
    /// These gates together with the `configured` ones. Where both set a limit, this one wins.
    pub fn and(self, configured: Self) -> Self {
        let max_size = BTreeMap::from_iter(configured.max_size.into_iter().chain(self.max_size));
        Self {
            baseline: self.baseline.or(configured.baseline),
            frozen: self.frozen || configured.frozen,
            freeze: [configured.freeze, self.freeze].concat(),
            freeze_path: [configured.freeze_path, self.freeze_path].concat(),
            freeze_public: self.freeze_public || configured.freeze_public,
            no_new_waste: self.no_new_waste || configured.no_new_waste,
            max_size: max_size.into_iter().collect(),
            max_reclaimable: self.max_reclaimable.or(configured.max_reclaimable),
            no_padding: [configured.no_padding, self.no_padding].concat(),
            one_layout: self.one_layout || configured.one_layout,
            abi: self.abi.or(configured.abi),
            public_headers: [configured.public_headers, self.public_headers].concat(),
        }
    }

    /// The name of a gate that was asked for, and compares with a baseline.
    pub fn needing_baseline(&self) -> Option<&'static str> {
        let gates = [
            (self.frozen, "frozen"),
            (!self.freeze.is_empty(), "freeze"),
            (!self.freeze_path.is_empty(), "freeze-path"),
            (self.freeze_public, "freeze-public"),
            (self.no_new_waste, "no-new-waste"),
        ];
        gates.into_iter().find_map(|(is_asked, name)| is_asked.then_some(name))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Accepted {
    #[serde(rename = "type", alias = "export")]
    pub pattern: String,
    /// None for every gate.
    pub gate: Option<Gate>,
    /// A type of more bytes than this is no longer accepted.
    pub max_size: Option<u64>,
    pub reason: String,
}
