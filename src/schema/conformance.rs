//! The result of `padscan conform`.

use serde::Serialize;

/// How often a compiler and the rules agreed on random types.
#[derive(Debug, Default, Serialize)]
pub struct Conformance {
    pub schema: u32,
    /// The command, as the user gave it.
    pub compiler: String,
    pub target: &'static str,
    pub languages: Vec<String>,
    pub seed: u64,
    pub types: usize,
    pub disagreed: usize,
    /// Types that hold one on which the two disagree.
    pub not_judged: usize,
    /// The random hierarchies whose vtables were compared, apart from `types`.
    pub hierarchies: usize,
    /// How many of their classes have each verdict on their tables.
    pub vtables: std::collections::BTreeMap<super::VtableStatus, usize>,
    pub rules: Vec<RuleCount>,
    pub reproducers: Vec<Reproducer>,
}

/// How many types exercised a rule, and on how many of them the compiler agreed.
#[derive(Debug, Serialize)]
pub struct RuleCount {
    pub rule: &'static str,
    pub exercised: usize,
    pub held: usize,
}

/// A disagreement, shrunk to a few lines of source.
#[derive(Debug, Serialize)]
pub struct Reproducer {
    pub file: &'static str,
    pub source: String,
    /// Of the last type in the source.
    pub layout: Vec<Measurement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vtable_difference: Option<String>,
    pub commands: Vec<String>,
}

/// A size or an offset, from the rules and from the compiler.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    pub subject: String,
    /// Null where the rules give no layout.
    pub predicted_bits: Option<u64>,
    /// Null where the compiler's debug info lacks it.
    pub actual_bits: Option<u64>,
}

impl Measurement {
    /// A value that either side lacks is a disagreement.
    pub fn agrees(&self) -> bool {
        self.predicted_bits.is_some() && self.predicted_bits == self.actual_bits
    }
}
