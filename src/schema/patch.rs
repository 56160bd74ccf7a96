//! What `fix` prints.
//!
//! The comments on these items become the descriptions in `docs/fix.schema.json`.

use serde::Serialize;

/// What `fix` prints.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PatchReport {
    pub schema: u32,
    /// A unified diff that `git apply` takes in the source root.
    pub patch: String,
    /// The patch has been applied to the files.
    pub written: bool,
    /// In the order of `suggest`.
    pub edits: Vec<TypeEdit>,
    /// With `--measure`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Measured>,
    pub warnings: Vec<String>,
}

/// The workload without the patch, and with the edits that stay.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Measured {
    pub before: WorkloadCost,
    pub after: WorkloadCost,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkloadCost {
    /// On the heap, near the peak.
    pub live_bytes: u64,
    /// At the peak.
    pub resident_bytes: u64,
    pub cpu_seconds: f64,
}

/// What became of one type's advice. Sizes are bytes.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypeEdit {
    #[serde(rename = "type")]
    pub name: String,
    pub status: EditStatus,
    pub old_size: u64,
    /// Promised for the patch as a whole. Null for a skipped type.
    pub new_size: Option<u64>,
    /// Read from the binary after `--build`.
    pub measured_size: Option<u64>,
    /// Why it was skipped or reverted, with the file and line where there is one.
    pub reason: Option<String>,
    /// The kind of `reason`, or of `held_back_by`.
    pub cause: Option<EditCause>,
    /// For a patched type: what stands in the way of a still smaller order.
    pub held_back_by: Option<String>,
    /// For a patched type: why its new order is not the one that `suggest` shows.
    pub order_changed_by: Option<String>,
    /// The uses that padscan could not follow. A type that has any is patched only when it is named.
    pub unchecked: Vec<UncheckedUse>,
    /// For a patched type: what is done to it.
    pub changes: Vec<String>,
    /// With `--measure` or `--census`: what the edit frees on that heap, or would free if it were made.
    pub saves_bytes: Option<u64>,
}

/// Code that may depend on a type's member order, and that padscan could not analyse.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UncheckedUse {
    /// Relative to the source root, or the whole path of a file outside it.
    pub file: String,
    pub line: usize,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EditStatus {
    Patched,
    Skipped,
    Reverted,
}

/// What stands in the way of an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EditCause {
    NoAdvice,
    Unproven,
    Public,
    Twin,
    Packed,
    CommonHeader,
    CacheLine,
    OpenEnd,
    BaseOrder,
    HolderGrows,
    RegisterBlock,
    EnumWidth,
    NotFound,
    Stale,
    NotEditable,
    Unparsed,
    MacroMadeType,
    TupleStruct,
    Duplicate,
    SeveralLayouts,
    UnnamedBitField,
    Kept,
    CommentOnOrder,
    Pinned,
    Unsplittable,
    NeedsDeclaration,
    MacroInitialiser,
    UneditableInitialiser,
    ElidedBraces,
    ConditionalInitialiser,
    UntypedInitialiser,
    DefaultValue,
    PositionalUse,
    SideEffects,
    ReadsMember,
    Lifetimes,
    Comparison,
    Boundary,
    AddressRun,
    FirstMember,
    Reinterpreted,
    RawBytes,
    AssertedLayout,
    AlignedLoad,
    SeparateBitFields,
    AtomicAlignment,
    FieldsInOrder,
    Conversion,
    Union,
    BuildFailed,
    NotRebuilt,
    WrongSize,
    LastingUse,
    NeedsBuild,
    OutputChanged,
    NoSaving,
    Slower,
}
