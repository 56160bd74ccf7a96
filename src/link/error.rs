//! The one way in which linking fails.

use crate::model::{Record, limits};

/// A type that is past a limit, with the position of an input that holds it.
#[derive(Debug, thiserror::Error)]
#[error("type `{name}` {problem}")]
pub struct LinkError {
    pub input: usize,
    name: String,
    problem: String,
}

impl LinkError {
    pub(super) fn new(record: &Record, problem: String) -> Self {
        let input = record.inputs.first().map_or(0, |&input| input as usize);
        Self { input, name: record.name.chars().take(200).collect(), problem }
    }

    pub(super) fn too_deep(record: &Record) -> Self {
        let limit = limits::NESTING;
        Self::new(record, format!("nests types more than {limit} deep, which is the limit"))
    }
}
