//! What a reordering could break.

use std::ops::Range;

use crate::abi::{self, Layout};
use crate::advice::advisor::Advisor;
use crate::advice::knock_on::Resized;
use crate::advice::order::{Order, ends_in};
use crate::model::{Declaration, Extent, Language, RecordId, Specials};

/// Alignment this strict is taken to be about cache lines, whatever their size is said to be.
const USUAL_LINE: u64 = 64;

/// Members are positions in the record.
#[derive(Clone, Copy, Debug)]
pub enum Risk {
    /// A member joins the cache line of one that is aligned to a line.
    FalseSharing {
        aligned: usize,
        joining: usize,
    },
    /// A type that contains this one gets larger.
    Grows(Resized),
    InitialisationOrder,
    PositionalInitialisers,
    /// The first member, which may serve as a header, is no longer first.
    FirstMember,
    /// A last array of one element, which may stand for a longer one, is no longer last.
    TrailingArray,
    /// Any change of layout breaks what was built or stored with the old one.
    Abi,
}

impl Advisor<'_> {
    pub fn risks(&self, id: RecordId, order: &Order, knock_on: &[Resized]) -> Vec<Risk> {
        let (verified, record) = (self.verified(), self.analysis.record(id));
        let declaration = verified.declaration(id);
        let mut risks = Vec::from_iter(self.false_sharing(id, order));
        if let Some(&grown) = knock_on.iter().find(|holder| holder.new_size > holder.old_size) {
            risks.push(Risk::Grows(grown));
        }
        let is_dynamic = verified.predictive_layout(id).is_some_and(|layout| layout.is_dynamic);
        let is_aggregate = !is_dynamic
            && !declaration.specials.any(Specials::USER_CTOR | Specials::NON_PUBLIC_DATA);
        let mut held =
            declaration.dependencies().filter_map(|held| verified.predictive_layout(held));
        let constructs = !is_aggregate || order.bases.is_some() || held.any(|held| !held.is_pod);
        if declaration.dialect.is_cpp() && constructs {
            risks.push(Risk::InitialisationOrder);
        }
        if is_aggregate && record.language() != Language::Rust {
            risks.push(Risk::PositionalInitialisers);
        }
        let starts_with_member = !is_dynamic && record.bases.is_empty();
        if starts_with_member && order.members.first().is_some_and(|&first| first != 0) {
            risks.push(Risk::FirstMember);
        }
        let moves_last = order.members.last().is_some_and(|&last| last + 1 != order.members.len());
        if moves_last && ends_in(&verified.program, id, &[Extent::Array(1)]) {
            risks.push(Risk::TrailingArray);
        }
        risks.push(Risk::Abi);
        risks
    }

    /// This needs the order itself, which is slower to find than its size.
    pub fn risks_false_sharing(&self, id: RecordId) -> bool {
        let fields = self.verified().predictive_layout(id).map(|layout| &layout.fields);
        fields.into_iter().flatten().any(|field| self.is_cache_aligned(field.align))
            && self
                .chosen(id)
                .is_some_and(|chosen| self.false_sharing(id, chosen.order(&self.present)).is_some())
    }

    pub fn is_cache_aligned(&self, align: u32) -> bool {
        u64::from(align) >= self.cache_line.min(USUAL_LINE)
    }

    fn false_sharing(&self, id: RecordId, order: &Order) -> Option<Risk> {
        let (declaration, layout) =
            (self.verified().declaration(id), self.verified().predictive_layout(id)?);
        let moved = order.apply(declaration);
        let before = self.lines(declaration, layout);
        let after = self.lines(&moved, &self.present.lay_out(&moved)?);
        let share = |lines: &[Range<u64>], one: usize, other: usize| {
            lines[one].start.max(lines[other].start) < lines[one].end.min(lines[other].end)
        };
        let members = 0..before.len();
        let is_aligned = |&member: &usize| self.is_cache_aligned(layout.fields[member].align);
        members.clone().filter(is_aligned).find_map(|aligned| {
            let joins = |&other: &usize| {
                other != aligned && share(&after, aligned, other) && !share(&before, aligned, other)
            };
            Some(Risk::FalseSharing { aligned, joining: members.clone().find(joins)? })
        })
    }

    /// The cache lines of each member, in source order. A marker of no size claims its line.
    fn lines(&self, declaration: &Declaration, layout: &Layout) -> Vec<Range<u64>> {
        let (verified, line) = (self.verified(), self.cache_line * 8);
        let mut lines = vec![0..0; declaration.fields.len()];
        for (field, placed) in declaration.fields.iter().zip(&layout.fields) {
            let bits = abi::field_bits(field, declaration, verified.target, verified)
                .map_or(0, |bits| bits.taken);
            if let Some(member) = field.member()
                && (bits > 0 || self.is_cache_aligned(placed.align))
            {
                lines[member] =
                    placed.bit_offset / line..(placed.bit_offset + bits.max(1)).div_ceil(line);
            }
        }
        lines
    }
}
