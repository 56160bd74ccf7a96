//! The gates that were asked for, and the failures that are accepted, as `padscan.toml` spells them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::schema::Gate;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gates {
    pub baseline: Option<PathBuf>,
    /// Every type of the baseline is frozen.
    pub frozen: bool,
    /// Patterns of the names of frozen types.
    pub freeze: Vec<String>,
    /// Patterns of the files whose types are frozen.
    pub freeze_path: Vec<String>,
    pub freeze_public: bool,
    pub no_new_waste: bool,
    pub max_size: BTreeMap<String, u64>,
    pub max_reclaimable: Option<u64>,
    pub no_padding: Vec<String>,
    pub one_layout: bool,
}

impl Gates {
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
    #[serde(rename = "type")]
    pub pattern: String,
    /// None for every gate.
    pub gate: Option<Gate>,
    /// A type of more bytes than this is no longer accepted.
    pub max_size: Option<u64>,
    pub reason: String,
}
