//! The direct subobjects of a complete object, with the room that each takes.
//!
//! Where the engine explains a type its layout is the source, which also serves a prediction.
//! Elsewhere only what the binary states is used.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::abi::{self, Layout, Layouts, Placement, Rule, VirtualBase};
use crate::model::{Declaration, Element, Extent, RecordId};
use crate::verify::Verified;

const VTORDISP_BITS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubobjectKind {
    Vptr,
    Vbptr,
    Vtordisp,
    Base(usize),
    /// If the virtual base has no definition, this holds the position of the direct base that names
    /// it.
    VirtualBase(Option<usize>),
    Member(usize),
    Tag,
}

/// All values are bits.
#[derive(Clone, Copy, Debug)]
pub struct Subobject {
    pub kind: SubobjectKind,
    /// The class of the part, or of its elements.
    pub class: Option<RecordId>,
    /// None for a virtual base that neither a vtable nor the rules place.
    pub start: Option<u64>,
    /// A member's `sizeof`, or a base's data. None without a definition.
    pub size: Option<u64>,
    /// The room that no other part shares.
    pub taken: u64,
    pub placement: Option<Placement>,
    /// An unnamed bit-field is assumed just before this member.
    pub follows_unnamed_bits: bool,
}

impl Subobject {
    fn new(kind: SubobjectKind, start: u64, size: Option<u64>) -> Self {
        let taken = size.unwrap_or(u64::MAX);
        let start = Some(start);
        Self { kind, class: None, start, size, taken, placement: None, follows_unnamed_bits: false }
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.kind, SubobjectKind::VirtualBase(_) | SubobjectKind::Vtordisp)
    }

    pub fn end(&self) -> Option<u64> {
        Some(self.start? + self.taken)
    }

    /// The bits that it takes.
    pub fn range(&self) -> Option<Range<u64>> {
        Some(self.start?..self.end()?)
    }

    /// An empty class can lie in the middle of a hole. A flexible array ends one, for all its size of 0.
    pub fn ends_a_gap(&self) -> bool {
        self.taken > 0 || (self.size == Some(0) && matches!(self.kind, SubobjectKind::Member(_)))
    }
}

/// What a record's users need to know about it, where the engine cannot tell them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The room that it takes as a base, in bits.
    pub base_bits: u64,
    /// The record has a base with no definition, which may bring virtual bases of its own.
    pub has_unknown_base: bool,
    pub has_virtual_bases: bool,
    /// A PDB gives an anonymous member no size, so with an undefined member its end is not known.
    pub is_open_ended: bool,
}

/// In order of offset. `outlines` covers the records that this one holds.
pub fn subobjects(verified: &Verified, outlines: &[Outline], id: RecordId) -> Vec<Subobject> {
    let Some(layout) = verified.explained(id) else {
        let mut subobjects = as_stated(verified, outlines, id);
        subobjects.sort_by_key(|subobject| subobject.start.unwrap_or(u64::MAX));
        clip(&mut subobjects, verified, id);
        return subobjects;
    };
    let mut subobjects = by_the_rules(verified, outlines, verified.declaration(id), layout);
    if !subobjects.is_sorted_by_key(|subobject| subobject.start) {
        subobjects.sort_by_key(|subobject| subobject.start);
    }
    subobjects
}

/// In the order of the declaration, which may be an edited one.
pub fn by_the_rules(
    verified: &Verified,
    outlines: &[Outline],
    declaration: &Declaration,
    layout: &Layout,
) -> Vec<Subobject> {
    let target = verified.target;
    let pointer = Some(u64::from(target.pointer) * 8);
    let mut subobjects = Vec::with_capacity(declaration.bases.len() + declaration.fields.len() + 1);
    // A class whose primary base is virtual still starts with a vptr when that base is elsewhere.
    let has_direct_primary = layout.bases.iter().any(|base| base.rule == Rule::PrimaryBase);
    if layout.has_own_vptr || (layout.is_dynamic && !target.is_msvc() && !has_direct_primary) {
        subobjects.push(Subobject::new(SubobjectKind::Vptr, 0, pointer));
    }
    let base = |kind, class: RecordId, placed: Placement| {
        let size = outlines[class.index()].base_bits;
        let taken = if placed.rule == Rule::SharedVirtualBase { 0 } else { size };
        let subobject = Subobject::new(kind, placed.bit_offset, Some(size));
        Subobject { class: Some(class), taken, placement: Some(placed), ..subobject }
    };
    for (position, (declared, &placed)) in declaration.bases.iter().zip(&layout.bases).enumerate() {
        if let Some(class) = declared.class.record()
            && !declared.is_virtual
        {
            subobjects.push(base(SubobjectKind::Base(position), class, placed));
        }
    }
    if let Some((offset, true)) = layout.vbptr {
        subobjects.push(Subobject::new(SubobjectKind::Vbptr, offset * 8, pointer));
    }
    let mut follows_unnamed_bits = false;
    for (field, &placed) in declaration.fields.iter().zip(&layout.fields) {
        let bits = abi::field_bits(field, declaration, target, verified);
        if let (Some(member), Ok(bits)) = (field.member(), bits) {
            let subobject =
                Subobject::new(SubobjectKind::Member(member), placed.bit_offset, Some(bits.size));
            let class = field.ty.element.record();
            subobjects.push(Subobject {
                class,
                taken: bits.taken,
                placement: Some(placed),
                follows_unnamed_bits,
                ..subobject
            });
        }
        follows_unnamed_bits = field.member().is_none();
    }
    for &VirtualBase { class, placement, has_vtordisp } in &layout.virtual_bases {
        if has_vtordisp && let Some(at) = placement.bit_offset.checked_sub(VTORDISP_BITS) {
            subobjects.push(Subobject::new(SubobjectKind::Vtordisp, at, Some(VTORDISP_BITS)));
        }
        subobjects.push(base(SubobjectKind::VirtualBase(None), class, placement));
    }
    subobjects
}

fn as_stated(verified: &Verified, outlines: &[Outline], id: RecordId) -> Vec<Subobject> {
    let (record, target) = (&verified.program[id], verified.target);
    let (declaration, observed) = (&record.declaration, &record.observed);
    let pointer = Some(u64::from(target.pointer) * 8);
    let mut subobjects = Vec::new();
    let base_bits = |class: Option<RecordId>| class.map(|class| outlines[class.index()].base_bits);
    for (position, (base, offset)) in declaration.bases.iter().zip(&observed.base_bytes).enumerate()
    {
        if let Some(offset) = offset {
            let class = base.class.record();
            let subobject =
                Subobject::new(SubobjectKind::Base(position), offset * 8, base_bits(class));
            subobjects.push(Subobject { class, ..subobject });
        }
    }
    let virtual_bases = virtual_bases(verified, outlines, id);
    let is_covered = |at: u64| {
        let covers = |base: &Subobject| {
            base.start.is_some_and(|start| start <= at && at - start < base.taken)
        };
        subobjects.iter().any(covers)
    };
    let implied = (!virtual_bases.is_empty() && !target.is_msvc() && !is_covered(0)).then_some(0);
    let vbptr = observed.vbptr.filter(|&offset| !is_covered(offset * 8));
    let vptr =
        observed.vptr.or(implied).map(|at| Subobject::new(SubobjectKind::Vptr, at * 8, pointer));
    subobjects.splice(0..0, vptr);
    subobjects
        .extend(vbptr.map(|offset| Subobject::new(SubobjectKind::Vbptr, offset * 8, pointer)));
    if let Some((offset, size)) = record.variants.as_ref().and_then(|variants| variants.tag) {
        subobjects.push(Subobject::new(SubobjectKind::Tag, offset * 8, Some(size * 8)));
    }
    for (member, (field, &start)) in
        declaration.fields.iter().zip(&observed.member_bits).enumerate()
    {
        let bytes = match field.ty.element {
            Element::Record(class) if outlines[class.index()].is_open_ended => None,
            Element::Record(class) => Some(verified.size(class)),
            other => target.measure(other, &declaration.dialect).map(|(size, _)| size),
        };
        let bits =
            bytes.map(|bytes| bytes.saturating_mul(field.ty.extent.count()).saturating_mul(8));
        let bits = bits.or((field.ty.extent == Extent::Flexible).then_some(0));
        let subobject = Subobject::new(
            SubobjectKind::Member(member),
            start,
            field.bit_width.map(u64::from).or(bits),
        );
        subobjects.push(Subobject { class: field.ty.element.record(), ..subobject });
    }
    for (class, named_by) in virtual_bases {
        let mut read = observed.virtual_bases.iter();
        let read = read.find(|&&(base, _)| Some(base) == class).map(|(_, offset)| offset * 8);
        let subobject = Subobject::new(SubobjectKind::VirtualBase(named_by), 0, base_bits(class));
        subobjects.push(Subobject { class, start: read, ..subobject });
    }
    subobjects
}

/// Lists the virtual bases, direct or not. A base with no definition is known only if it is direct.
fn virtual_bases(
    verified: &Verified,
    outlines: &[Outline],
    id: RecordId,
) -> Vec<(Option<RecordId>, Option<usize>)> {
    let (mut found, mut seen, mut waiting) = (Vec::new(), foldhash::HashSet::default(), vec![id]);
    while let Some(class) = waiting.pop() {
        for (position, base) in verified.program[class].declaration.bases.iter().enumerate() {
            let entry = match base.class.record() {
                Some(base) => Some((Some(base), None)),
                None => (class == id).then_some((None, Some(position))),
            };
            found.extend(entry.filter(|entry| base.is_virtual && !found.contains(entry)));
            let has_more = |base: &RecordId| outlines[base.index()].has_virtual_bases;
            waiting.extend(base.class.record().filter(|base| has_more(base) && seen.insert(*base)));
        }
    }
    found
}

/// Ends each part where the next begins, so that no bit is counted twice.
fn clip(subobjects: &mut [Subobject], verified: &Verified, id: RecordId) {
    let record = &verified.program[id];
    let size = record.observed.size * 8;
    let may_overlap = record.declaration.is_union || record.variants.is_some();
    let is_empty = |subobject: &Subobject| {
        let layout = subobject.class.and_then(|class| verified.layout(class));
        layout.is_some_and(|layout| layout.is_empty)
    };
    let mut limit = size;
    for run in subobjects.chunk_by_mut(|a, b| a.start == b.start).rev() {
        let Some(start) = run[0].start else {
            run.iter_mut().for_each(|subobject| subobject.taken = 0);
            continue;
        };
        // If several parts share an address, the room goes to a part that is known to hold data.
        let claim = |subobject: &Subobject| {
            let holds_data = subobject.size.is_some() && !is_empty(subobject);
            (subobject.taken > 0, holds_data, !subobject.is_virtual(), subobject.taken)
        };
        let occupant = (0..run.len()).max_by_key(|&at| claim(&run[at]));
        for (at, subobject) in run.iter_mut().enumerate() {
            let room =
                if may_overlap || Some(at) == occupant { limit.saturating_sub(start) } else { 0 };
            subobject.taken = subobject.taken.min(room);
        }
        if !may_overlap && run.iter().any(|subobject| subobject.taken > 0) {
            limit = limit.min(start);
        }
    }
}
