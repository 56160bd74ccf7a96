//! The innermost members that cover one byte of an object.

use super::analysis::Analysis;
use super::object::Object;
use super::subobjects::Subobject;
use crate::model::{Element, Extent, RecordId};
use crate::schema::PartKind;

/// Nested unions multiply their alternatives, so the search stops at this many.
const MOST: usize = 10_000;

pub struct Covering {
    /// What C would write after the dot.
    pub path: String,
    pub start: u64,
    /// Bits. None where its type has no definition.
    pub size: Option<u64>,
}

/// Returns one entry for each union alternative or bit-field at `byte`, and none for padding.
pub fn covering(analysis: &Analysis, id: RecordId, byte: u64) -> Vec<Covering> {
    let mut search =
        ByteLookup { bit: byte.saturating_mul(8), found: Vec::new(), steps: 100 * MOST };
    search.within(&Object::new(analysis, id), 0, "", true);
    search.found
}

struct ByteLookup {
    /// The first bit of the byte.
    bit: u64,
    found: Vec<Covering>,
    steps: usize,
}

impl ByteLookup {
    /// `is_last` holds where nothing follows the object, so that a flexible array can run on.
    fn within(&mut self, object: &Object, origin: u64, path: &str, is_last: bool) {
        let is_layered = object.record().declaration.is_union || object.record().variants.is_some();
        for (position, subobject) in object.subobjects.iter().enumerate() {
            let Some(start) = subobject.start.map(|start| origin.saturating_add(start)) else {
                continue;
            };
            let is_last = is_last && (is_layered || position + 1 == object.subobjects.len());
            let is_past_it = start.saturating_add(subobject.taken) <= self.bit;
            if start / 8 > self.bit / 8 || (is_past_it && !is_last) {
                continue;
            }
            if self.steps == 0 || self.found.len() >= MOST {
                return;
            }
            self.steps -= 1;
            let dot = if path.is_empty() { "" } else { "." };
            let own = format!("{path}{dot}{}", object.name(subobject));
            if object.is_transparent(subobject)
                && let Some(inner) = object.inner(subobject)
            {
                let is_variant = object.kind(subobject) == PartKind::Variant;
                self.within(&inner, start, if is_variant { &own } else { path }, is_last);
            } else if let Some(member) = object.member(subobject) {
                self.member(
                    object,
                    subobject,
                    member,
                    Covering { path: own, start, size: subobject.size },
                    is_last,
                );
            } else if !is_past_it {
                self.found.push(Covering { path: own, start, size: subobject.size });
            }
        }
    }

    /// Narrows `whole`, a named member, to an array's element, and then to a member of that.
    fn member(
        &mut self,
        object: &Object,
        subobject: &Subobject,
        member: usize,
        mut whole: Covering,
        is_last: bool,
    ) {
        let (record, verified) = (object.record(), &object.analysis.verified);
        let ty = record.declaration.fields[member].ty;
        let mut end = whole.start.saturating_add(subobject.taken);
        if ty.extent != Extent::Single {
            let element_bytes = match ty.element {
                Element::Record(class) => Some(verified.size(class)),
                other => verified
                    .target
                    .measure(other, &record.declaration.dialect)
                    .map(|(size, _)| size),
            };
            if let Some(bits @ 1..) = element_bytes.map(|bytes| bytes.saturating_mul(8)) {
                let runs_on = is_last && ty.extent.count() == 0;
                if end <= self.bit && !runs_on {
                    return;
                }
                let index = (self.bit - whole.start) / bits;
                whole.path += &indexes(index, &record.members[member].ty.dimensions());
                (whole.start, whole.size) = (whole.start + index * bits, Some(bits));
                end = whole.start.saturating_add(bits);
            }
        }
        match object.inner(subobject) {
            Some(inner) => {
                self.within(
                    &inner,
                    whole.start,
                    &whole.path,
                    is_last && ty.extent == Extent::Single,
                );
            }
            None if self.bit < end => self.found.push(whole),
            None => {}
        }
    }
}

/// `[1][2]`, for the element at `flat` in an array with these dimensions, outermost first.
fn indexes(mut flat: u64, dimensions: &[u64]) -> String {
    let mut inner = String::new();
    for &length in dimensions.iter().skip(1).rev().filter(|&&length| length > 0) {
        inner.insert_str(0, &format!("[{}]", flat % length));
        flat /= length;
    }
    format!("[{flat}]{inner}")
}
