//! Judges the untyped memory that a pointer to a record became, or came from.
//!
//! Where one record is all that the memory holds, a use of its bytes is a dependency. Where the memory
//! has had several uses, the analysis cannot tell which of them concern the record, and it is unproven.

use super::graph::{Graph, Memory};
use super::shapes::Shapes;
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};
use crate::patch::c::unions;
use crate::patch::study::Cause;

/// The alignment from which a load is a vector's, and faults on every target if it is not met.
pub const VECTOR_ALIGN: u64 = 16;

/// Two conversions that lie further apart in the text are not taken for the halves of one cast.
const MOST_CAST_BYTES: u32 = 200;

/// A record that the memory is seen as.
#[derive(Clone, Copy)]
struct View<'a> {
    record: &'a Record,
    key: Key,
    site: Site,
    /// The memory's contents are taken to be this record.
    is_read: bool,
    /// An object of this record is put there.
    is_made: bool,
}

struct Judge<'a> {
    shapes: &'a Shapes<'a>,
    memory: &'a Memory,
    views: Vec<View<'a>>,
    findings: &'a mut Vec<Finding>,
}

pub fn judge<'a>(
    shapes: &'a Shapes<'a>,
    graph: &'a Graph,
    memory: &'a Memory,
    findings: &'a mut Vec<Finding>,
) {
    let mut views: Vec<View> = Vec::new();
    for (mark, site) in memory.marks() {
        let (Mark::MadeFrom(key) | Mark::TakenFor(key)) = mark else { continue };
        let is_made = mark == Mark::MadeFrom(key);
        let is_read = mark == Mark::TakenFor(key) || memory.has(Mark::Copied);
        let has_meaning = shapes.get(key).is_some_and(|shape| !shape.is_storage);
        let Some(record) = shapes.linked.record(key).filter(|_| has_meaning) else { continue };
        let is_same =
            |view: &View| view.record.site == record.site && shapes.linked.is_same(view.key, key);
        match views.iter_mut().find(|view| is_same(view)) {
            Some(view) => {
                (view.is_read, view.is_made) = (view.is_read || is_read, view.is_made || is_made)
            }
            None => views.push(View { record, key, site, is_read, is_made }),
        }
    }
    let lengths = memory.cell(Cell::Length).map(|lengths| &graph[lengths]);
    let mut judge = Judge { shapes, memory, views, findings };
    for view in judge.views.clone() {
        // A function that nothing calls may cast its argument to one record or another.
        if memory.marks().any(|(mark, _)| mark.is_origin()) {
            judge.other_records(view);
        }
        judge.uses(view);
        judge.lengths(view, lengths);
    }
}

impl<'a> Judge<'a> {
    /// `clause` says what is done with the memory, as in "is read or written as bytes".
    fn depends(&mut self, view: View, cause: Cause, site: Site, clause: &str) {
        // Code that has a pointer to a base as bytes can go on into the rest of the object.
        for heir in self.shapes.heirs(view.key) {
            let reason = format!("a pointer to its base `{}` {clause}", view.record.name);
            self.doubt(View { key: heir, ..view }, site, reason);
        }
        if self.views.len() > 1 || !self.memory.is_clear() {
            return self.doubt(
                view,
                site,
                format!("an untyped pointer that may lead to it {clause}"),
            );
        }
        let site = if self.shapes.linked.is_system(site) { view.site } else { site };
        self.findings.push(Demand::Freeze(view.key, cause).at(site));
    }

    fn doubt(&mut self, view: View, site: Site, reason: impl Into<String>) {
        let site = if self.shapes.linked.is_system(site) { view.site } else { site };
        self.findings.push(Demand::Doubt(view.key, reason.into()).at(site));
    }

    fn other_records(&mut self, view: View<'a>) {
        let is_near = |one: Site, other: Site| {
            one.file == other.file && one.offset.abs_diff(other.offset) < MOST_CAST_BYTES
        };
        let is_cast = self.memory.is_direct()
            && matches!(self.views[..], [one, other] if is_near(one.site, other.site));
        for other in self.views.clone() {
            let is_pair = other.key != view.key && (view.is_read || other.is_read);
            if !is_pair
                || self.keep_shared_start(view, other, is_cast)
                || self.keep_alternatives(view, other)
            {
                continue;
            }
            let (name, site) =
                (&other.record.name, if view.is_read { view.site } else { other.site });
            let name =
                if name.is_empty() { "another type".to_owned() } else { format!("`{name}`") };
            if is_cast {
                return self.findings.push(Demand::Freeze(view.key, Cause::Reinterpreted).at(site));
            }
            let reason = format!("an untyped pointer may lead both to it and to {name}");
            return self.doubt(view, site, reason);
        }
    }

    /// Returns whether the two records share a start that explains why a pointer passes for both.
    fn keep_shared_start(&mut self, view: View<'a>, other: View<'a>, is_cast: bool) -> bool {
        let shapes = self.shapes;
        if shapes.are_related(view.record, other.record) {
            return true;
        }
        for (depth, own) in shapes.first_members(view.record).enumerate() {
            for (other_depth, theirs) in shapes.first_members(other.record).enumerate() {
                let is_alike = |(own, theirs): &(&Field, &Field)| {
                    own.name == theirs.name
                        && own.size == theirs.size
                        && own.bit_offset == theirs.bit_offset
                };
                let is_same = shapes.linked.is_same(own.key, theirs.key);
                let shared = own.fields.iter().zip(&theirs.fields).take_while(is_alike).count();
                let is_whole = (depth == 0 && shared == own.fields.len())
                    || (other_depth == 0 && shared == theirs.fields.len());
                // Records with one header may lie in one container, but a cast from one to the other
                // looks past the header.
                if (is_same || shared > 0) && (is_whole || !is_cast) {
                    self.keep_first_members(view, depth);
                    if !is_same {
                        self.keep_header(view, own, shared);
                    }
                    return true;
                }
            }
        }
        false
    }

    /// Returns whether the memory holds now one record and now the other, as a callback's argument does.
    /// The sign of that is that each record which is taken out is put in too. As in a tagged union, the
    /// members that both start with may be read through either.
    fn keep_alternatives(&mut self, view: View, other: View) -> bool {
        let are_alternatives = view.is_made && other.is_made && !self.memory.has(Mark::Copied);
        if are_alternatives {
            self.keep_header(view, view.record, unions::common_start(view.record, other.record));
        }
        are_alternatives
    }

    /// The first `count` members of `record` stay where they are.
    fn keep_header(&mut self, view: View, record: &Record, count: usize) {
        let stay =
            |last| Demand::StayUpTo(record.field_ref(last), Cause::CommonHeader).at(view.site);
        self.findings.extend(count.checked_sub(1).map(stay));
    }

    fn keep_first_members(&mut self, view: View<'a>, depth: usize) {
        let outers = self.shapes.first_members(view.record).take(depth);
        for outer in outers.filter(|outer| outer.bases.is_empty()) {
            self.findings.push(Demand::Stay(outer.field_ref(0), Cause::FirstMember).at(view.site));
        }
    }

    fn uses(&mut self, view: View<'a>) {
        let (memory, size) = (self.memory, view.record.size.max(1));
        let innermost = self.shapes.first_members(view.record).last().unwrap_or(view.record);
        let is_shifted = memory.has(Mark::Shifted) || memory.has(Mark::ShiftedBack);
        let is_first = |field: FieldRef| {
            field.index == 0
                && self.shapes.first_members(view.record).any(|own| own.key == field.record)
        };
        let largest_heir = || {
            let heirs = self.shapes.heirs(view.key).into_iter();
            heirs.filter_map(|heir| Some(self.shapes.linked.record(heir)?.size)).max().unwrap_or(0)
        };
        let mut uses_first_member = false;
        let mut found = Vec::new();
        for (mark, site) in memory.marks() {
            let (cause, clause) = match mark {
                Mark::Access { size, align } => {
                    let (size, align) = (u64::from(size), u64::from(align));
                    if align >= VECTOR_ALIGN && align > view.record.align && memory.is_clear() {
                        self.findings.push(Demand::KeepAligned(view.key).at(site));
                    }
                    if !is_shifted
                        && innermost.fields.first().is_some_and(|first| size <= first.size)
                    {
                        uses_first_member = true;
                        continue;
                    }
                    (Cause::RawBytes, "is read or written as bytes or numbers")
                }
                Mark::Member(field) | Mark::ArrayMember(field) if is_first(field) => {
                    uses_first_member = true;
                    continue;
                }
                Mark::Bytes => (Cause::RawBytes, "is read or written as bytes"),
                Mark::Handed(_) | Mark::Unseen(Outsider::Transfer) if !memory.is_small() => {
                    (Cause::RawBytes, "is passed to code that was not analysed")
                }
                Mark::Unseen(Outsider::Transfer) | Mark::Handed(Outsider::Transfer)
                    if memory.is_clear() =>
                {
                    (Cause::RawBytes, "is handed to a system call")
                }
                Mark::Scalar | Mark::Member(_) if view.is_read => {
                    (Cause::Reinterpreted, "may also lead to a number or a pointer")
                }
                Mark::FixedAddress if view.is_read => {
                    (Cause::RegisterBlock, "may be a constant address")
                }
                Mark::FixedStep(bytes) | Mark::FixedLength(bytes)
                    if bytes > 0 && bytes % size == 0 =>
                {
                    (Cause::AssertedLayout, "is used with its size, written as a number")
                }
                Mark::FixedStep(_) => (Cause::Boundary, "is advanced by a constant"),
                Mark::FixedLength(1..) => {
                    (Cause::Boundary, "is copied or cleared with a constant length")
                }
                Mark::Skips(bytes) if bytes < size.max(largest_heir()) => {
                    (Cause::Boundary, "is advanced by less than its size")
                }
                Mark::FixedSize(bytes)
                    if bytes > size
                        && view.record.fields.last().is_some_and(|last| last.is_array) =>
                {
                    let last = view.record.field_ref(view.record.fields.len() - 1);
                    self.findings.push(Demand::Stay(last, Cause::OpenEnd).at(site));
                    continue;
                }
                _ => continue,
            };
            found.push((cause, site, clause));
        }
        // One reason is enough, and a raw use says most.
        found.sort_by_key(|&(cause, ..)| cause != Cause::RawBytes);
        if let Some(&(cause, site, clause)) = found.first() {
            self.depends(view, cause, site, clause);
        }
        if uses_first_member {
            self.keep_first_members(view, usize::MAX);
        }
        let has_origin = |(mark, _): (Mark, Site)| mark.is_origin() && mark != Mark::FromInteger;
        if let Some(site) =
            memory.site_of(Mark::FromInteger).filter(|_| !memory.marks().any(has_origin))
        {
            self.doubt(view, site, "its address is made from a number whose origin is not known");
        }
    }

    /// Copying, clearing or comparing is safe for whole objects, whose length `sizeof` gave.
    fn lengths(&mut self, view: View, lengths: Option<&Memory>) {
        let (Some(site), Some(lengths)) = (self.memory.site_of(Mark::Spanned), lengths) else {
            return;
        };
        let size = |(mark, _)| if let Mark::SizeOf(bytes) = mark { Some(bytes) } else { None };
        let sizes = || lengths.marks().filter_map(size);
        let is_whole = |bytes: u64| {
            let covers = |own: &View| bytes >= own.record.size;
            covers(&view) || self.views.iter().any(|own| bytes == own.record.size)
        };
        // A distance to a member has made that member a boundary already.
        if lengths.has(Mark::Distance) {
            return;
        }
        if lengths.is_small() && sizes().next().is_some() && !sizes().any(is_whole) {
            let clause = "is copied, cleared or compared in part";
            return self.depends(view, Cause::RawBytes, site, clause);
        }
        let is_sum = lengths.has(Mark::Shifted) || !lengths.is_clear();
        let is_whole = if is_sum {
            sizes().any(is_whole)
        } else {
            sizes().next().is_some() && sizes().all(is_whole)
        };
        if !is_whole || (lengths.has(Mark::ShiftedBack) && lengths.is_clear()) {
            let reason = "it may be copied, cleared or compared with a length that is not its size";
            self.doubt(view, site, reason);
        }
    }
}
