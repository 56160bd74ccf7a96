//! The gates that were asked for, and the failures that are accepted, as `padscan.toml` spells them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::schema::Gate;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gates {
    pub baseline: Option<PathBuf>,
    pub frozen: bool,
    pub max_size: BTreeMap<String, u64>,
    pub max_reclaimable: Option<u64>,
    pub no_padding: Vec<String>,
    pub one_layout: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    #[serde(rename = "type")]
    pub pattern: String,
    /// None for every gate.
    pub gate: Option<Gate>,
    pub reason: String,
}
