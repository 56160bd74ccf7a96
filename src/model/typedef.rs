//! A typedef, as a header would have to repeat it.

use super::{Mention, NamedType, Source, Spelling, Type, TypeId};

/// In a batch, both `N` and `M` are a `Link`.
#[derive(Clone, Debug)]
pub struct Typedef<N = TypeId, M = Option<TypeId>> {
    /// Qualified.
    pub name: String,
    pub source: Option<Source>,
    /// What it stands for, one step on: `unsigned int` for `gfp_t`.
    pub spelling: Spelling,
    /// What it comes to in the end. A reader leaves a record unknown, and `link` takes it from
    /// `named`.
    pub ty: Type,
    pub named: Option<NamedType<N>>,
    /// What `spelling` names.
    pub mentions: Vec<Mention<M>>,
}
