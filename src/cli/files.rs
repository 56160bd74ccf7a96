//! The inputs of a command that takes several.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct Files {
    /// Binaries, debug files, archives, build folders, or C or C++ sources
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}
