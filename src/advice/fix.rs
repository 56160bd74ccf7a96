//! An edit other than a smaller member order, and what it does.

use super::order::Arrangement;
use super::redesign::{MemberEdit, Redesign};
use super::step::Step;
use crate::abi::Target;
use crate::model::RecordId;
use crate::verify::PodAmbiguity;

/// Sizes before and after an edit, of another record or on another target.
#[derive(Clone, Copy, Debug)]
pub struct Resized<T = RecordId> {
    pub of: T,
    pub old_size: u64,
    pub new_size: u64,
}

impl<T> Resized<T> {
    pub fn saving(&self) -> u64 {
        self.old_size.saturating_sub(self.new_size)
    }
}

/// An edit that the user asks about.
#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub id: RecordId,
    pub edit: MemberEdit,
    /// Its position among the user's questions.
    pub question: usize,
}

/// Members are positions in the record.
#[derive(Clone, Debug)]
pub enum Edit {
    NoUniqueAddress {
        members: Vec<usize>,
    },
    EmptyBases,
    /// Give a POD base a constructor, so that its tail padding can be used.
    NonPodBase {
        base: RecordId,
    },
    /// Give these bit-fields a type of `bytes` bytes, so that all of them share units.
    BitFieldTypes {
        members: Vec<usize>,
        bytes: u32,
    },
    /// Put the data of a Rust enum's variant in a `Box`.
    BoxVariant {
        variant: usize,
    },
    /// Put the future that each of these states awaits in a `Box`.
    BoxFuture {
        states: Vec<usize>,
    },
    /// Edits to members, and the order that follows them.
    Members {
        steps: Vec<Step>,
        redesign: Redesign,
    },
    /// The same, with the user's own edits.
    Proposed {
        proposals: Vec<Proposal>,
        redesign: Redesign,
    },
    /// An order that leaves the derived classes more tail padding.
    FreeTail(Arrangement),
    /// An order that is smaller only on other targets.
    OtherTargets(Arrangement),
}

pub struct Fix {
    pub edit: Edit,
    /// The type's size afterwards.
    pub size: u64,
    /// Each unproven POD status that would change the size.
    pub assumes: Vec<PodAmbiguity>,
    pub knock_on: Vec<Resized>,
    pub targets: Vec<Resized<&'static Target>>,
}

impl Fix {
    pub(super) fn new(edit: Edit, size: u64) -> Self {
        Self { edit, size, assumes: Vec::new(), knock_on: Vec::new(), targets: Vec::new() }
    }

    /// What it saves in a type of `size` bytes, or else the most that it saves in any other.
    pub fn saving(&self, size: u64) -> u64 {
        if self.size < size {
            return size - self.size;
        }
        let holders = self.knock_on.iter().map(Resized::saving);
        holders.chain(self.targets.iter().map(Resized::saving)).max().unwrap_or(0)
    }
}
