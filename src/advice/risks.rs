//! What a reordering could break.

use std::ops::Range;

use super::Advisor;
use crate::abi::{self, Layout};
use crate::advice::order::{Order, ends_in};
use crate::model::{Declaration, Extent, Language, RecordId, Specials};
use crate::schema::{Resized, Risk};

/// Alignment this strict is taken to be about cache lines, whatever their size is said to be.
const USUAL_LINE: u64 = 64;

impl Advisor<'_> {
    pub(super) fn risks(&self, id: RecordId, order: &Order, knock_on: &[Resized]) -> Vec<Risk> {
        let (verified, record) = (self.verified(), self.analysis.record(id));
        let (declaration, labels) = (verified.declaration(id), record.member_labels());
        let mut risks = Vec::new();
        let mut add =
            |kind: &str, detail: String| risks.push(Risk { kind: kind.to_owned(), detail });

        if let Some((aligned, other)) = self.false_sharing(id, order) {
            let (aligned, other) = (&labels[aligned], &labels[other]);
            add(
                "false_sharing",
                format!("{other} joins the cache line of {aligned}, which may be alone on purpose"),
            );
        }
        if let Some(grown) = knock_on.iter().find(|it| it.new_size > it.old_size) {
            add(
                "grows",
                format!("{} grows from {} to {} bytes", grown.name, grown.old_size, grown.new_size),
            );
        }
        let is_dynamic = verified.predictive_layout(id).is_some_and(|layout| layout.is_dynamic);
        let constructs = Specials::USER_CTOR | Specials::NON_PUBLIC_DATA;
        let is_aggregate = !is_dynamic && !declaration.specials.any(constructs);
        let holds_classes = declaration
            .dependencies()
            .any(|it| verified.predictive_layout(it).is_some_and(|it| !it.is_pod));
        if declaration.dialect.is_cpp() && (!is_aggregate || holds_classes || order.bases.is_some())
        {
            add("initialisation_order", "constructors initialise in declaration order: check for members that depend on others".to_owned());
        }
        if is_aggregate && record.language() != Language::Rust {
            add(
                "positional_initialisers",
                "initialisers such as {1, 2} must follow the new order".to_owned(),
            );
        }
        if order.members.first().is_some_and(|&first| first != 0)
            && !is_dynamic
            && record.bases.is_empty()
        {
            add(
                "first_member",
                format!(
                    "{} is no longer first: check for casts that use it as a header",
                    labels[0]
                ),
            );
        }
        if let Some(last) =
            labels.len().checked_sub(1).filter(|last| order.members.last() != Some(last))
            && ends_in(&verified.program, id, &[Extent::Array(1)])
        {
            add(
                "trailing_array",
                format!(
                    "{} is no longer last: check that it does not stand for a longer array",
                    labels[last]
                ),
            );
        }
        add(
            "abi",
            "the layout changes: not for a type in a public ABI, on disk or on the wire".to_owned(),
        );
        risks
    }

    fn is_cache_aligned(&self, align: u32) -> bool {
        u64::from(align) >= self.cache_line.min(USUAL_LINE)
    }

    pub(super) fn has_cache_aligned_member(&self, id: RecordId) -> bool {
        self.verified()
            .predictive_layout(id)
            .is_some_and(|it| it.fields.iter().any(|field| self.is_cache_aligned(field.align)))
    }

    /// A cache-aligned member, and another that `order` brings to one of its lines.
    pub(super) fn false_sharing(&self, id: RecordId, order: &Order) -> Option<(usize, usize)> {
        let (declaration, layout) =
            (self.verified().declaration(id), self.verified().predictive_layout(id)?);
        let (moved, moved_layout) = self.reordered(id, order)?;
        let (before, after) = (self.lines(declaration, layout), self.lines(&moved, &moved_layout));
        let share = |lines: &[Range<u64>], a: usize, b: usize| {
            lines[a].start.max(lines[b].start) < lines[a].end.min(lines[b].end)
        };
        let mut aligned =
            (0..before.len()).filter(|&it| self.is_cache_aligned(layout.fields[it].align));
        aligned.find_map(|one| {
            let joins = |&other: &usize| {
                other != one && share(&after, one, other) && !share(&before, one, other)
            };
            Some((one, (0..before.len()).find(joins)?))
        })
    }

    /// The cache lines of each member, in source order. A marker of no size claims its line.
    fn lines(&self, declaration: &Declaration, layout: &Layout) -> Vec<Range<u64>> {
        let (verified, line) = (self.verified(), self.cache_line * 8);
        let mut lines = vec![0..0; declaration.fields.len()];
        for (field, placed) in declaration.fields.iter().zip(&layout.fields) {
            let bits = abi::field_bits(field, declaration, verified.target, verified)
                .map_or(0, |it| it.taken);
            if let Some(member) =
                field.member().filter(|_| bits > 0 || self.is_cache_aligned(placed.align))
            {
                lines[member] =
                    placed.bit_offset / line..(placed.bit_offset + bits.max(1)).div_ceil(line);
            }
        }
        lines
    }
}
