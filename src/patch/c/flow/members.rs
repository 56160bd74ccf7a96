//! Judges the addresses of members, through which code could reach the members beside them.

use super::exposure;
use super::graph::{Graph, Memory};
use super::objects::VECTOR_ALIGN;
use super::shapes::Shapes;
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};
use crate::patch::study::Cause;

pub fn judge(shapes: &Shapes, graph: &Graph, memory: &Memory, findings: &mut Vec<Finding>) {
    let members = memory.marks().filter_map(|(mark, site)| match mark {
        Mark::Member(field) | Mark::ArrayMember(field) => {
            Some((field, shapes.linked.field(field)?, site))
        }
        _ => None,
    });
    let members: Vec<_> = members.collect();
    let Some(uses) = members.first().map(|_| Uses::of(shapes, graph, memory)) else { return };
    // Memory that also holds arrays, or other members, may be indexed for their sake.
    let has_other_origin = memory.has(Mark::Data) || memory.has(Mark::Fresh) || members.len() > 1;
    let is_sole = memory.is_clear() && !has_other_origin;
    let largest = members.iter().map(|(_, field, _)| field.size).max().unwrap_or(0);
    for (reference, field, site) in members {
        let mut demand = |demand: Demand, at: Site| {
            findings.push(demand.at(if shapes.linked.is_system(at) { site } else { at }));
        };
        if let Some((align, at)) = uses.align
            && align > field.align
            // A library aligns the room that it keeps for other objects.
            && !shapes.linked.is_system(field.site)
            && field.bit_offset % (align * 8) == 0
            && (is_sole || (align >= VECTOR_ALIGN && field.size >= align))
        {
            let doubt = Demand::Doubt(
                reference.record,
                format!("this aligned load may be of `{}`", field.name),
            );
            let certain = Demand::KeepAligned(reference.record);
            demand(if memory.is_clear() { certain } else { doubt }, at);
        }
        let room = if is_sole { field.size } else { largest };
        let is_bounded =
            memory.is_clear() && !memory.has(Mark::Data) && !memory.has(Mark::Fresh) && room > 0;
        if let Some((_, at)) = uses.length.filter(|&(length, _)| is_bounded && length > room) {
            demand(Demand::StayFrom(reference, Cause::AddressRun), at);
        }
        if field.is_array {
            continue;
        }
        if let Some(at) =
            memory.site_of(Mark::Measured).filter(|_| is_sole && uses.length.is_none())
        {
            demand(Demand::Stay(reference, Cause::Boundary), at);
        }
        let is_bytes = memory.has(Mark::Erased) || field.size == 1;
        if is_bytes && uses.has_stated_length {
            continue;
        }
        match (uses.step, uses.unseen) {
            (Some(at), _) if is_sole && memory.has(Mark::ShiftedBack) => {
                demand(Demand::Freeze(reference.record, Cause::AddressRun), at);
            }
            (Some(at), _) if is_sole => demand(Demand::StayFrom(reference, Cause::AddressRun), at),
            (_, Some((outsider, at))) if memory.has(Mark::Erased) && memory.is_clear() => {
                let (name, reach) = (&field.name, exposure::reason(shapes.linked, outsider));
                let reason =
                    format!("the address of `{name}` has no type and no length, and {reach}");
                demand(Demand::Doubt(reference.record, reason), at);
            }
            (Some(at), _) | (_, Some((_, at))) => demand(Demand::KeepRun(reference), at),
            _ => {}
        }
    }
}

/// What is done with some memory, as far as it could reach past one member.
#[derive(Default)]
struct Uses {
    /// The most bytes that are known to be used at once, and the strictest alignment that is needed.
    length: Option<(u64, Site)>,
    align: Option<(u64, Site)>,
    /// The code says how many bytes it uses.
    has_stated_length: bool,
    /// The pointer is advanced, or its bytes are used up to an end that the code does not state.
    step: Option<Site>,
    unseen: Option<(Outsider, Site)>,
}

impl Uses {
    fn of(shapes: &Shapes, graph: &Graph, memory: &Memory) -> Self {
        let mut uses = Self::default();
        let lengths = memory.cell(Cell::Length).map(|lengths| &graph[lengths]);
        let lengths = lengths.filter(|own| own.is_clear()).into_iter().flat_map(Memory::marks);
        let is_used_as_bytes =
            [Mark::Bytes, Mark::Spanned, Mark::Shifted].into_iter().any(|mark| memory.has(mark));
        let sizes = lengths.filter(|(mark, _)| matches!(mark, Mark::SizeOf(_)));
        for (mark, site) in memory.marks().chain(sizes) {
            let (length, align) = match mark {
                Mark::Access { size, align } => (size.into(), align.into()),
                Mark::TakenFor(record) => match shapes.linked.record(record) {
                    // A cast from a member to a larger record is one to the record around it.
                    Some(record) if !record.fields.is_empty() => (0, record.align),
                    _ => continue,
                },
                Mark::PassedWith(bytes) | Mark::FixedLength(bytes) | Mark::SizeOf(bytes) => {
                    uses.has_stated_length = true;
                    (if is_used_as_bytes { bytes } else { 0 }, 0)
                }
                Mark::Shifted
                | Mark::ShiftedBack
                | Mark::Skips(_)
                | Mark::Bytes
                | Mark::Spanned => {
                    uses.step.get_or_insert(site);
                    continue;
                }
                Mark::Unseen(outsider) | Mark::Handed(outsider) => {
                    uses.unseen.get_or_insert((outsider, site));
                    continue;
                }
                _ => continue,
            };
            uses.length = uses.length.max(Some((length, site)).filter(|_| length > 0));
            uses.align = uses.align.max(Some((align, site)));
        }
        uses
    }
}
