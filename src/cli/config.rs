//! `padscan.toml`. An unknown key is an error, so that a typo cannot turn a check off.

use std::path::Path;

use serde::Deserialize;

use crate::compare::{Accepted, Gates};
use crate::input::{self, Error};

/// Each command that has settings of its own has one table here.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    pub check: Gates,
    pub fix: crate::patch::Settings,
    pub filter: crate::query::Filter,
    pub heap: crate::heap::Settings,
    pub accept: Vec<Accepted>,
}

impl Config {
    pub const FILE_NAME: &str = "padscan.toml";
    const VERSION: u32 = 1;

    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = input::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
        let fix = "Correct it; docs/ci.md lists the keys.";
        let mut config: Self = toml::from_str(&text)
            .map_err(|error| Error::new(path, error.to_string().trim_end(), fix))?;
        if let Some(version) = config.version.filter(|&version| version != Self::VERSION) {
            return Err(Error::new(
                path,
                format!("its version is {version}, and this padscan knows {}", Self::VERSION),
                "Upgrade padscan.",
            ));
        }
        if let Some(accepted) =
            config.accept.iter().find(|accepted| accepted.reason.trim().is_empty())
        {
            return Err(Error::new(
                path,
                format!("`{}` is accepted with an empty reason", accepted.pattern),
                "Say why it is accepted.",
            ));
        }
        for named in [&mut config.check.baseline, &mut config.check.abi].into_iter().flatten() {
            *named = path.with_file_name("").join(&named);
        }
        Ok(config)
    }
}
