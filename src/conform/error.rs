//! Why a compiler could not be compared with the rules.

use crate::compiler::CompilerError;
use crate::input;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compiler(#[from] CompilerError),
    #[error("what the compiler wrote cannot be read: {}", .0.cause)]
    Unreadable(#[from] input::Error),
    #[error("the temporary folder cannot be written: {0}")]
    Folder(#[from] std::io::Error),
    #[error("padscan has no rules for the compiler's target")]
    NoRules,
}
