//! What `heap` finds in a process. Every size is in bytes.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::is_default;

/// The heap as a whole. `live_bytes` is `typed_bytes` and all of `untyped` together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Heap {
    /// The executable that ran.
    pub program: String,
    pub allocator: HeapAllocator,
    /// The process's resident size, with what it has in swap. For a core, what the core holds.
    pub resident_bytes: u64,
    /// The parts add up to `resident_bytes`.
    pub memory: Vec<MemoryPart>,
    /// `resident_bytes` is what a core holds, which may include pages that were never touched.
    pub from_core: bool,
    /// For a command: how much more anonymous memory it had at its peak than in this sample.
    pub below_peak_bytes: u64,
    pub blocks: u64,
    /// The usable size of every live block, without the allocator's headers.
    pub live_bytes: u64,
    pub typed_bytes: u64,
    /// The part of `typed_bytes` that rests on a guess.
    pub inferred_bytes: u64,
    /// The part of `typed_bytes` that lies outside every allocator that was walked. There, only what
    /// variables lead to is counted, and a freed object counts while a pointer to it is left.
    pub reached_bytes: u64,
    /// The part of `typed_bytes` that the allocator added to what was asked for.
    pub rounding_bytes: u64,
    /// What the allocators hold and the program does not, resident or not.
    pub free_bytes: u64,
    /// What keeps the untyped blocks alive, the largest first. With `unreached_bytes`, these add up
    /// to all of `untyped`.
    pub owners: Vec<OwnedBuffers>,
    /// The untyped blocks that nothing points to. They are probably leaked; under Go they are garbage.
    pub unreached_bytes: u64,
    pub unreached_blocks: u64,
    /// `min` and `max` are exact, and not rounded outwards to a power of two.
    pub exact_values: bool,
    /// The largest total first.
    pub untyped: Vec<UntypedBlocks>,
    /// What the safe savings free together. No byte counts twice.
    #[serde(default)]
    pub safe_bytes: u64,
    /// The same for all the savings.
    #[serde(default)]
    pub possible_bytes: u64,
    /// The safe ones first, and then the largest first.
    pub savings: Vec<HeapSaving>,
    /// The members and variables whose buffers take most, the largest first.
    pub buffers: Vec<OwnedBuffers>,
    pub conflicts: Vec<TypeConflict>,
    /// The pointers that lead to untyped blocks. A hint for the first would explain most.
    pub leads: Vec<Lead>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HeapAllocator {
    Glibc,
    Jemalloc,
    Tcmalloc,
    Mimalloc,
    Musl,
    Go,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MemoryPart {
    pub kind: MemoryKind,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    /// The pages of live blocks that have been written. It is at most `live_bytes`.
    Live,
    /// The allocators' headers, records and free space.
    Allocator,
    /// Anonymous memory that belongs to no allocator that was walked, and holds no counted object.
    OtherAnonymous,
    Stacks,
    /// The written data of the executable and its libraries.
    Static,
    /// Code, constants and other mapped files.
    Files,
}

impl Heap {
    pub fn resident(&self, kind: MemoryKind) -> u64 {
        self.memory.iter().filter(|part| part.kind == kind).map(|part| part.bytes).sum()
    }

    /// Under Go, the blocks that the collector has yet to free.
    pub fn garbage_bytes(&self) -> u64 {
        if self.allocator == HeapAllocator::Go { self.unreached_bytes } else { 0 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UntypedBlocks {
    /// The usable size of each.
    pub size: u64,
    pub blocks: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OwnedBuffers {
    /// `Type.member`, or a variable's name. An owner of untyped blocks may also be an area of
    /// memory, in parentheses.
    pub owner: String,
    pub bytes: u64,
}

/// Blocks that two types claim. They count as the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypeConflict {
    pub types: [String; 2],
    pub blocks: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lead {
    /// `Type.member`, or a variable's name, as a hint's key spells it.
    pub pointer: String,
    /// The untyped blocks that it leads to, directly or through each other.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HeapSavingKind {
    #[default]
    Reorder,
    /// Remove a pointer or an optional value that is never set.
    AlwaysNull,
    /// Move a container or an optional value that is nearly always empty behind a pointer.
    MostlyEmpty,
    /// Give an enum the smallest type that holds all its enumerators.
    NarrowEnum,
    /// Box a Rust enum's variant, or the future that a future awaits in one of its states.
    BoxVariant,
    /// Give an integer a type that just holds the values seen.
    Narrow,
    /// Make a Rust `Vec` or `String` that has no spare capacity a boxed slice.
    NeverGrows,
    /// Several of those edits together.
    Combined,
    /// The type is at most a word too large for a cheaper size class.
    SizeClass,
    SpareCapacity,
    DuplicateStrings,
}

/// An edit, and what it would free after the allocator's rounding.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HeapSaving {
    pub kind: HeapSavingKind,
    /// Null where `member` is a variable.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub member: Option<String>,
    /// An edit to a member includes the best order that follows.
    pub bytes: u64,
    /// For a saving that is not safe: the part of `bytes` that the type's safe saving frees by itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub safe_part_bytes: u64,
    /// The edited type can still hold every value that it can hold today. Any other saving rests on
    /// the values of one run.
    #[serde(default)]
    pub safe: bool,
    /// What other code may depend on the type's layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<super::Risk>,
    /// Another saving frees the same bytes or more, or no edit is known that reaches this one.
    #[serde(default)]
    pub alternative: bool,
    /// The type's size now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_size: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<ObservedEdit>,
    /// Where the direct parts lie after `edits`. Only a type's first saving has them, and not if
    /// rustc chooses the layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<super::Placed>,
    /// The part of `bytes` in pages that hold only zeros, and so may never have been resident.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unwritten_bytes: u64,
    /// With `--show-strings`: the start of the string that is repeated most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
}

impl HeapSaving {
    /// What it frees beyond the safe saving that it builds on.
    pub fn added_bytes(&self) -> u64 {
        self.bytes.saturating_sub(self.safe_part_bytes)
    }
}

/// An edit to one member, with the evidence for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ObservedEdit {
    pub kind: HeapSavingKind,
    /// The member's size afterwards.
    pub size: u64,
    pub member: LiveMember,
}

/// A type's objects on the heap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Live {
    /// Blocks of this type, and elements in use. Bases and members of other objects are left out.
    pub objects: u64,
    /// How many of them rest on a guess.
    pub inferred: u64,
    /// The objects themselves, with their flexible arrays.
    pub bytes: u64,
    /// The buffers and nodes that their members own. Objects in those count under their types too.
    pub owned_bytes: u64,
    /// What the advised order frees after the allocator's rounding.
    pub saves_bytes: u64,
    /// What all of its savings free together, without the alternatives.
    pub could_save_bytes: u64,
    pub members: Vec<LiveMember>,
}

/// What one member holds, over all the objects on the heap that have it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct LiveMember {
    pub name: String,
    /// The objects in which it was read.
    pub samples: u64,
    /// For an integer with at least ten samples. Without `--show-values`, it is rounded outwards to a
    /// power of two, as is `max`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Number>,
    /// For a pointer or an optional value: the samples in which it is not set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub null: Option<u64>,
    /// For a container: the samples in which it is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty: Option<u64>,
    /// The buffers and nodes that it owns.
    #[serde(skip_serializing_if = "is_default")]
    pub owned_bytes: u64,
}
