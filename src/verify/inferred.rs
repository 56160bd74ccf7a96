//! A declaration, completed with the hidden facts that explain its layout.

use serde::{Deserialize, Serialize};

use super::hidden_fact::HiddenFact;
use crate::model::Declaration;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InferredDeclaration {
    /// Facts that the type's own layout calls for.
    pub own: Vec<HiddenFact>,
    /// Facts that the layout of a type which holds this one calls for.
    pub pinned: Vec<HiddenFact>,
    /// The declaration with all the facts applied.
    pub declaration: Declaration,
}

impl InferredDeclaration {
    /// A declaration that rests on no hidden fact.
    pub fn plain(declaration: Declaration) -> Self {
        Self { own: Vec::new(), pinned: Vec::new(), declaration }
    }

    pub fn facts(&self) -> impl Iterator<Item = &HiddenFact> {
        self.own.iter().chain(&self.pinned)
    }
}
