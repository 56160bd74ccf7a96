//! Resizes a record with hundreds of members in a few steps, when only a few of them change.
//!
//! A struct that holds thousands of types is asked "what if" once for each of them. The members after
//! a changed one all move by the same distance, up to the next whose alignment does not divide that
//! distance, so only such members need placing again. A union ends where its largest member does.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;

use crate::abi::{self, Cursor, Footprint, Layout, Layouts, Target, round_up};
use crate::model::{Declaration, Field, Language, RecordId};

/// One whole member, or bit-fields that follow one another. Offsets are bytes.
struct Run {
    fields: Range<usize>,
    /// Where the run before it ends.
    start: u64,
    end: u64,
}

pub struct WideRecord {
    /// The present layout, without its fields.
    outline: Layout,
    footprints: Vec<Footprint>,
    runs: Vec<Run>,
    /// For each alignment in bytes, the positions of the runs that have it.
    runs_by_align: BTreeMap<u64, Vec<usize>>,
    runs_by_type: HashMap<RecordId, Vec<usize>>,
    /// For a union: the positions of its runs, from the one that ends last.
    largest_first: Option<Vec<usize>>,
}

impl WideRecord {
    /// For a record with fewer members, the engine itself is just as fast.
    pub const LEAST_MEMBERS: usize = 128;

    /// None unless the members simply follow or overlay one another, and the size is their end, rounded up.
    pub fn new(
        declaration: &Declaration,
        layout: &Layout,
        target: &Target,
        known: &impl Layouts,
    ) -> Option<Self> {
        let Declaration { fields, pack, dialect, is_union, .. } = declaration;
        if fields.len() < Self::LEAST_MEMBERS
            || (*is_union && fields.iter().any(|field| field.bit_width.is_some()))
            || !layout.virtual_bases.is_empty()
            || fields.iter().any(|field| field.no_unique_address)
            || (target.is_msvc() && pack.or(dialect.default_pack).is_some())
        {
            return None;
        }
        let footprints = abi::footprints(declaration, target, known).ok()?;
        let mut wide = Self {
            outline: layout.clone(),
            footprints,
            runs: Vec::new(),
            runs_by_align: BTreeMap::new(),
            runs_by_type: HashMap::default(),
            largest_first: None,
        };
        wide.outline.fields = Vec::new();
        let (mut first, mut start) = (0, layout.fields[0].offset());
        let is_bit_field = |field: &Field| field.bit_width.is_some();
        for run in fields.chunk_by(|one, next| is_bit_field(one) && is_bit_field(next)) {
            let (range, mut cursor, mut align) =
                (first..first + run.len(), Cursor::at_byte(start), 1);
            for at in range.clone() {
                if cursor.place(wide.footprints[at]).0 != layout.fields[at].bit_offset {
                    return None;
                }
                align = align.max(wide.footprints[at].align() / 8);
            }
            wide.runs_by_align.entry(align).or_default().push(wide.runs.len());
            if let Some(class) = run[0].ty.element.record() {
                wide.runs_by_type.entry(class).or_default().push(wide.runs.len());
            }
            let end = cursor.end() / 8;
            wide.runs.push(Run { fields: range.clone(), start, end });
            (first, start) = (range.end, if *is_union { 0 } else { end });
        }
        if *is_union {
            let mut positions: Vec<usize> = (0..wide.runs.len()).collect();
            positions.sort_by_key(|&run| Reverse(wide.runs[run].end));
            wide.largest_first = Some(positions);
        }
        // Go pads after a final member of no size.
        let may_pad = dialect.language == Language::Go && wide.footprints.last()?.payload() == 0;
        let sizes = |layout: &Layout| (layout.size, layout.dsize, layout.nvsize);
        let is_reproduced = sizes(&wide.ending_at(wide.end(&BTreeMap::new())?)) == sizes(layout);
        (is_reproduced && !may_pad).then_some(wide)
    }

    fn ending_at(&self, end: u64) -> Layout {
        let mut outline = self.outline.clone();
        outline.size = round_up(end, outline.align.into());
        outline.dsize = if outline.is_pod { outline.size } else { end };
        outline.nvsize = outline.dsize;
        outline
    }

    /// Where the members end, if the runs in `changed` take room as it says.
    fn end(&self, changed: &BTreeMap<usize, Footprint>) -> Option<u64> {
        let Some(largest_first) = &self.largest_first else {
            return self.runs.last()?.end.checked_add_signed(self.shift_of_end(changed)?);
        };
        let unchanged = largest_first.iter().find(|run| !changed.contains_key(run));
        let sizes = changed.values().map(|footprint| footprint.payload() / 8);
        sizes.chain(unchanged.map(|&run| self.runs[run].end)).max()
    }

    /// The record's layout, without its fields, where the types `changed` are as `known` has them.
    /// None where only the engine can tell.
    pub fn outline(
        &self,
        declaration: &Declaration,
        target: &Target,
        changed: impl Iterator<Item = RecordId>,
        known: &impl Layouts,
    ) -> Option<Layout> {
        let mut positions: BTreeSet<usize> = BTreeSet::new();
        for class in changed {
            if declaration.bases.iter().any(|base| base.class.record() == Some(class)) {
                return None;
            }
            positions.extend(self.runs_by_type.get(&class).into_iter().flatten());
        }
        // Where the first member starts may depend on what it is.
        if positions.contains(&0) {
            return None;
        }
        let mut probe = Declaration::new(declaration.dialect, false);
        (probe.is_packed, probe.pack) = (declaration.is_packed, declaration.pack);
        probe
            .fields
            .extend(positions.iter().map(|&run| declaration.fields[self.runs[run].fields.start]));
        let footprints = abi::footprints(&probe, target, known).ok()?;
        let changed: BTreeMap<usize, Footprint> = positions.into_iter().zip(footprints).collect();
        if !self.keeps_alignment(&changed) {
            return None;
        }
        Some(self.ending_at(self.end(&changed)?))
    }

    /// Whether no member asks for more than before, and an unchanged one still asks for the most.
    fn keeps_alignment(&self, changed: &BTreeMap<usize, Footprint>) -> bool {
        let old_align = |run: usize| self.footprints[self.runs[run].fields.start].align();
        let strictest = self.runs_by_align.get(&self.outline.align.into());
        let is_kept_whole = |run: &usize| {
            let footprint = self.footprints[self.runs[*run].fields.start];
            matches!(footprint, Footprint::Whole { .. }) && !changed.contains_key(run)
        };
        let may_fall = strictest.is_some_and(|runs| runs.iter().any(is_kept_whole));
        changed.iter().all(|(&run, new)| {
            new.align() == old_align(run) || (may_fall && new.align() < old_align(run))
        })
    }

    /// How many bytes the end of the last member moves.
    fn shift_of_end(&self, changed: &BTreeMap<usize, Footprint>) -> Option<i64> {
        let (mut shift, mut from) = (0i64, 0);
        loop {
            let misaligned =
                self.runs_by_align.iter().filter(|(align, _)| shift % **align as i64 != 0);
            let misaligned = misaligned
                .filter_map(|(_, runs)| runs.get(runs.partition_point(|&run| run < from)));
            let next_changed = changed.range(from..).next().map(|(run, _)| run);
            let Some(&position) = misaligned.chain(next_changed).min() else { return Some(shift) };
            let run = &self.runs[position];
            let mut cursor = Cursor::at_byte(run.start.checked_add_signed(shift)?);
            for at in run.fields.clone() {
                cursor.place(changed.get(&position).copied().unwrap_or(self.footprints[at]));
            }
            (shift, from) = ((cursor.end() / 8) as i64 - run.end as i64, position + 1);
        }
    }
}
