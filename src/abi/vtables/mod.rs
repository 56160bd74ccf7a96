//! Derives a class's vtables, and MSVC's vbtables, from its declaration and its layout.
//!
//! `hierarchy` spells out the complete object's base subobjects and finds final overriders.
//! `itanium` and `msvc` build the tables from that. None of them sees a slot that was read.

mod hierarchy;
mod itanium;
mod msvc;

use super::layout::Layouts;
use super::target::{Family, Target};
use crate::model::{Declaration, RecordId, TableKind};
use hierarchy::Hierarchy;

/// What the rules need to know about each class, besides its layout.
pub trait Classes: Layouts {
    fn declaration(&self, id: RecordId) -> &Declaration;
    /// The virtual functions that its source declares, in that order.
    fn methods(&self, id: RecordId) -> Vec<Method<'_>>;
}

#[derive(Clone, Copy, Debug)]
pub struct Method<'a> {
    pub signature: Signature<'a>,
    pub is_pure: bool,
    pub result: Returned<'a>,
    /// Its position among the record's virtual functions. None for an implicit destructor.
    pub position: Option<usize>,
}

/// Equal for a function and its overriders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signature<'a> {
    Destructor,
    Named(&'a str, u64),
}

/// The class that a function returns a pointer or a reference to, which an overrider may narrow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Returned<'a> {
    /// Empty for any other result.
    pub identifier: &'a str,
    pub class: Option<RecordId>,
}

#[derive(Debug)]
pub struct Table<'a> {
    pub kind: TableKind,
    /// The outermost class that uses the pointer as its own.
    pub subobject: RecordId,
    /// Where the pointer is in the complete object, in bytes.
    pub offset: u64,
    pub entries: Vec<Entry<'a>>,
    /// The position of the entry that the pointer points to.
    pub address_point: usize,
}

/// Offsets are bytes.
#[derive(Clone, Copy, Debug)]
pub enum Entry<'a> {
    /// From a virtual base to the class that overrides this function of it.
    CallOffset(Function<'a>, i64),
    /// From the pointer to a virtual base.
    BaseOffset(RecordId, i64),
    /// From the vptr to the complete object, or from the vbptr to the class that introduced it.
    OffsetToTop(i64),
    TypeInfo,
    Call(Call<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub owner: RecordId,
    pub method: Method<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The final overrider.
    pub function: Function<'a>,
    /// The overrider overrides nothing.
    pub is_new: bool,
    /// It is the destructor that also frees the object.
    pub deletes: bool,
    /// No call goes through this slot, since its base has been placed elsewhere.
    pub is_unused: bool,
    pub this: Adjustment,
    /// A thunk converts the result to the type that this slot returns.
    pub adjusts_result: bool,
}

impl Call<'_> {
    /// In words, what the slot's thunk does. None if the slot holds the function itself.
    pub fn thunk(&self) -> Option<String> {
        let Adjustment { fixed, stored } = self.this;
        let steps = [
            (fixed != 0).then(|| format!("this {fixed:+}")),
            stored.map(|stored| match stored {
                Stored::CallOffset(at) => format!("this + the call offset at byte {at}"),
                Stored::Vtordisp(at) => format!("this - the vtordisp at byte {at}"),
                Stored::VtordispEx { vtordisp, entry, .. } => {
                    format!("this - the vtordisp at byte {vtordisp}, and on through byte {entry} of the vbtable")
                }
            }),
            self.adjusts_result.then(|| "a converted result".to_owned()),
        ];
        steps.into_iter().flatten().reduce(|one, other| format!("{one}, {other}"))
    }
}

/// What a thunk adds to `this` before it jumps to the function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Adjustment {
    pub fixed: i64,
    pub stored: Option<Stored>,
}

/// The part of an adjustment that is read at run time. Each field says where, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    /// From the address point of the virtual base's vtable.
    CallOffset(i64),
    /// From `this`.
    Vtordisp(i64),
    /// The overrider lies in another virtual base, which is found through the vbtable.
    VtordispEx { vtordisp: i64, vbptr: i64, entry: i64 },
}

/// In the order in which the Itanium ABI emits them. None if the class is past the limits, or if a
/// class that matters has no layout.
pub fn derive<'a>(
    id: RecordId,
    target: &Target,
    classes: &'a impl Classes,
) -> Option<Vec<Table<'a>>> {
    if !classes.layout(id)?.is_dynamic {
        return Some(Vec::new());
    }
    let hierarchy = Hierarchy::new(id, classes)?;
    match target.family {
        Family::Itanium => itanium::tables(&hierarchy, target.pointer.into()),
        Family::Msvc => msvc::tables(&hierarchy),
    }
}
