//! What a hint says that one pointer leads to.

use super::formula::{Formula, Frame};
use crate::heap::graph::NodeId;
use crate::heap::process::Memory;

/// What each value of a tag means. A case without a number takes all other tags.
pub type Cases<T> = Vec<(Option<u64>, T)>;

#[inline]
pub fn case_for<T>(cases: &Cases<T>, tag: u64) -> Option<&T> {
    let case = |number| cases.iter().find(|(case, _)| *case == number);
    case(Some(tag)).or_else(|| case(None)).map(|(_, meaning)| meaning)
}

/// The default leads to the pointer's own type.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// Where the object starts, if not where the pointer points.
    pub address: Option<Formula>,
    pub length: Option<Formula>,
    /// The object's bytes, with whatever follows its type's.
    pub size: Option<Formula>,
    pub is_part: bool,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, Default)]
pub enum Meaning {
    #[default]
    Declared,
    Type(NodeId),
    Tagged {
        tag: Formula,
        cases: Cases<Rule>,
    },
    /// Each of these holds. With none, the word is no pointer.
    All(Vec<Rule>),
}

/// An object, or an array of them, that a rule leads to.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub ty: NodeId,
    pub address: u64,
    pub length: Option<u64>,
    pub size: Option<u64>,
    /// It is a part of another object, so its pointers are followed and it is not counted.
    pub is_part: bool,
    /// A tag or an address singled it out, so it is one object and no array of unknown length.
    pub is_one: bool,
}

impl Outcome {
    pub fn new(ty: NodeId, address: u64) -> Self {
        Self { ty, address, length: None, size: None, is_part: false, is_one: false }
    }
}

impl Rule {
    /// Refines `so_far`, whose address is `self` in the formulas. Returns false if a tag has no case.
    pub fn apply(
        &self,
        memory: &Memory,
        frame: Frame,
        so_far: Outcome,
        reach: &mut dyn FnMut(Outcome),
    ) -> bool {
        let frame = Frame { this: so_far.address, ..frame };
        let read = |formula: &Formula| formula.read(memory, frame);
        let Some(address) = self.address.as_ref().map_or(Some(so_far.address), read) else {
            return true;
        };
        let outcome = Outcome {
            ty: so_far.ty,
            address,
            length: self.length.as_ref().map(|length| read(length).unwrap_or(0)).or(so_far.length),
            size: self.size.as_ref().and_then(read).or(so_far.size),
            is_part: so_far.is_part || self.is_part,
            is_one: so_far.is_one || self.address.is_some() || self.size.is_some(),
        };
        match &self.meaning {
            Meaning::Declared => reach(outcome),
            &Meaning::Type(ty) => reach(Outcome { ty, ..outcome }),
            Meaning::All(rules) => {
                rules.iter().for_each(|rule| _ = rule.apply(memory, frame, outcome, reach))
            }
            Meaning::Tagged { tag, cases } => {
                return read(tag).and_then(|tag| case_for(cases, tag)).is_some_and(|rule| {
                    rule.apply(memory, frame, Outcome { is_one: true, ..outcome }, reach)
                });
            }
        }
        true
    }

    pub fn reads_holder(&self) -> bool {
        [&self.address, &self.length, &self.size].into_iter().flatten().any(Formula::reads_holder)
            || match &self.meaning {
                Meaning::Declared | Meaning::Type(_) => false,
                Meaning::Tagged { tag, cases } => {
                    tag.reads_holder() || cases.iter().any(|(_, rule)| rule.reads_holder())
                }
                Meaning::All(rules) => rules.iter().any(Self::reads_holder),
            }
    }

    /// Whether some case keeps the pointer's own type.
    pub fn needs_declared_type(&self) -> bool {
        match &self.meaning {
            Meaning::Declared => true,
            Meaning::Type(_) => false,
            Meaning::Tagged { cases, .. } => {
                cases.iter().any(|(_, rule)| rule.needs_declared_type())
            }
            Meaning::All(rules) => rules.iter().any(Self::needs_declared_type),
        }
    }
}
