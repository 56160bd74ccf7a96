//! Why an edit is not made, and where.

use super::text::{Place, Sources};
pub use crate::schema::EditCause as Cause;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub cause: Cause,
    pub place: Option<Place>,
    /// Evidence that has no place in the source, such as an exported symbol.
    pub detail: String,
}

impl Obstacle {
    pub fn citing(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn describe(&self, sources: &Sources) -> String {
        let place = self.place.map(|place| sources.describe(place) + ": ").unwrap_or_default();
        let colon = if self.detail.is_empty() { "" } else { ": " };
        format!("{place}{}{colon}{}", self.cause.words(), self.detail)
    }
}

impl Cause {
    pub fn at(self, place: Place) -> Obstacle {
        Obstacle { place: Some(place), ..self.nowhere() }
    }

    pub fn nowhere(self) -> Obstacle {
        Obstacle { cause: self, place: None, detail: String::new() }
    }

    fn words(self) -> &'static str {
        match self {
            Self::NoAdvice => "padscan knows no smaller order for it",
            Self::Unproven => "it is unproven, and is patched only when named",
            Self::Public => "it is public, and is patched only when named",
            Self::Twin => "it has a twin, and is patched only when named",
            Self::Packed => "it is packed, as stored formats are, and is patched only when named",
            Self::CommonHeader => "its leading members are shared with another type",
            Self::CacheLine => "a member is aligned to a cache line",
            Self::OpenEnd => "its last member may run past its end",
            Self::BaseOrder => {
                "only another order of its bases is smaller, and bases are not moved"
            }
            Self::HolderGrows => "a type that holds it would grow",
            Self::RegisterBlock => "it describes a device's registers, whose offsets are fixed",
            Self::EnumWidth => "another type, or the code, may rely on the width of its enum",
            Self::TupleStruct => "its fields are known by their positions",
            Self::AtomicAlignment => {
                "a 64-bit field may be used atomically, and must stay aligned on 32-bit targets"
            }
            Self::BuildFailed => "the build command fails with this edit",
            Self::LastingUse => "a member cannot move behind a pointer",
            Self::NeedsBuild => "it is boxed only with --build, since rustc must find its uses",
            Self::OutputChanged => "the workload prints or ends otherwise with this edit",
            Self::NoSaving => "the workload frees less than half of what this edit promised",
            Self::Slower => "the workload is clearly slower with this edit",
            Self::NotRebuilt => {
                "the binary still has the old layout, so the command did not rebuild all of it"
            }
            Self::WrongSize => "the rebuilt binary does not have the promised size",
            Self::NotFound => "its declaration was not found under the source root",
            Self::Stale => "the source no longer matches the binary; build it again",
            Self::NotEditable => {
                "the file is generated, read-only, in UTF-16, or outside the source root"
            }
            Self::Unparsed => "this code could not be parsed",
            Self::MacroMadeType => "a macro writes the declaration",
            Self::Duplicate => "it is declared here too, and the two must agree",
            Self::SeveralLayouts => {
                "the binary has another layout of this declaration, which comes first"
            }
            Self::UnnamedBitField => "an unnamed bit-field holds a place on purpose",
            Self::Kept => "it is kept on request",
            Self::CommentOnOrder => "a comment says that the order matters",
            Self::Pinned => "members under #if or from a macro stay where they are",
            Self::Unsplittable => "this declaration cannot be split",
            Self::NeedsDeclaration => "a member needs what is declared here",
            Self::MacroInitialiser => "a macro writes this initialiser",
            Self::UneditableInitialiser => "an initialiser is in a file that may not be edited",
            Self::ElidedBraces => "this initialiser leaves out inner braces",
            Self::ConditionalInitialiser => "what this initialiser sets depends on an #if",
            Self::UntypedInitialiser => "this list is in code that could not be analysed",
            Self::DefaultValue => "this initialiser relies on a member's default value",
            Self::PositionalUse => "this use by position cannot be rewritten",
            Self::SideEffects => "these initialisers have side effects, and run in member order",
            Self::ReadsMember => "an initialiser uses another member",
            Self::Lifetimes => "members that do work are made and destroyed in this order",
            Self::Comparison => "the comparison follows the member order",
            Self::Boundary => "a member is used as a boundary",
            Self::AddressRun => "a member's address may be used to reach the next ones",
            Self::FirstMember => "a pointer to it may stand for one to its first member",
            Self::Reinterpreted => "its memory is used as another type",
            Self::RawBytes => "its bytes are read or written as they lie",
            Self::AssertedLayout => "the code checks its size or an offset",
            Self::AlignedLoad => "this code needs a member to be as aligned as it is today",
            Self::SeparateBitFields => {
                "bit-fields that lie apart stay apart, so that threads can each write their own"
            }
            Self::FieldsInOrder => "its fields may be printed, hashed or encoded in their order",
            Self::Conversion => "another struct has the same fields, and may be converted to it",
            Self::Union => "a union overlays it with another type",
        }
    }
}
