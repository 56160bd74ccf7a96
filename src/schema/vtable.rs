//! The tables that a class's vptrs and vbptrs point to.

use serde::{Deserialize, Serialize};

use super::is_default;
use super::layout::{PartKind, SlotOrigin};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Vtable {
    /// The pointer: `vptr` or `vbptr`.
    pub kind: PartKind,
    /// The outermost class that uses the pointer as its own.
    pub subobject: String,
    /// Where the pointer is in the complete object.
    pub bit_offset: u64,
    pub slots: Vec<TableSlot>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TableSlot {
    /// Counted from the entry that the pointer points to, and so negative before it.
    pub slot: i64,
    pub kind: SlotKind,
    /// The function, the virtual base, or the complete object's class.
    pub name: String,
    /// A function's parameters, without typedefs, and its `const`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: String,
    /// The class whose function it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<SlotOrigin>,
    /// The bytes that an offset's entry holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<i64>,
    /// The fixed number of bytes that a thunk adds to `this`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub this_adjustment: i64,
    /// If the slot holds a thunk: all that it does, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thunk: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SlotKind {
    #[default]
    Function,
    /// The destructor that also frees the object.
    DeletingDestructor,
    /// A function's slot through which no call goes, since its base lies elsewhere in this class.
    Unused,
    /// To the complete object. In a vbtable: to the class that introduced the vbptr.
    OffsetToTop,
    TypeInfo,
    VirtualBaseOffset,
    /// From a virtual base to the class that overrides one of its functions.
    VirtualCallOffset,
}
