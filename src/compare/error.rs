//! Why two sides could not be compared, or a gate could not be checked.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::input;
use crate::query::QueryError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] input::Error),
    #[error("{}: {error}", path.display())]
    Filter { path: PathBuf, error: QueryError },
}

impl Error {
    pub fn filtering(path: &Path) -> impl Fn(QueryError) -> Self {
        move |error| Self::Filter { path: path.to_owned(), error }
    }

    pub fn new(path: &Path, cause: impl Display, fix: impl Display) -> Self {
        input::Error::new(path, cause, fix).into()
    }
}
