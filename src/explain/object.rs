//! One object of a record: its direct subobjects by name, and the gaps that they leave.

use std::ops::Range;

use super::analysis::Analysis;
use super::bit_counts::{Tail, has_lost_members, tail_owner};
use super::subobjects::{Subobject, SubobjectKind};
use crate::abi::round_up;
use crate::model::{Record, RecordId};
use crate::schema::PartKind;

pub struct Object<'a> {
    pub analysis: &'a Analysis,
    pub id: RecordId,
    /// In order of offset.
    pub subobjects: Vec<Subobject>,
    /// What it is in its owner. None for a complete object.
    pub role: Option<PartKind>,
    labels: Vec<String>,
}

/// Bits that no direct subobject takes.
pub struct Gap<'a> {
    pub bits: Range<u64>,
    pub kind: GapKind<'a>,
}

pub enum GapKind<'a> {
    Between {
        previous: Option<&'a Subobject>,
        next: &'a Subobject,
    },
    TailPadding,
    /// Virtual bases whose place is not known lie in it, or may.
    Unknown,
    /// It ends an anonymous member that holds a type with no definition, which may reach into it.
    OpenEnd,
}

impl<'a> Object<'a> {
    pub fn new(analysis: &'a Analysis, id: RecordId) -> Self {
        let (subobjects, labels) = (analysis.subobjects(id), analysis.record(id).member_labels());
        Self { analysis, id, subobjects, role: None, labels }
    }

    /// The object that one of its subobjects is. A base leaves its virtual bases to this one.
    pub fn inner(&self, subobject: &Subobject) -> Option<Self> {
        let role = self.kind(subobject);
        let mut inner = Self { role: Some(role), ..Self::new(self.analysis, subobject.class?) };
        if role.is_base() {
            inner.subobjects.retain(|subobject| !subobject.is_virtual());
        }
        Some(inner)
    }

    pub fn record(&self) -> &'a Record {
        self.analysis.record(self.id)
    }

    pub fn kind(&self, subobject: &Subobject) -> PartKind {
        match subobject.kind {
            SubobjectKind::Vptr => PartKind::Vptr,
            SubobjectKind::Vbptr => PartKind::Vbptr,
            SubobjectKind::Vtordisp => PartKind::Vtordisp,
            SubobjectKind::Tag => PartKind::Tag,
            SubobjectKind::Base(_) => PartKind::Base,
            SubobjectKind::VirtualBase(_) => PartKind::VirtualBase,
            SubobjectKind::Member(_) if self.record().variants.is_some() => PartKind::Variant,
            SubobjectKind::Member(_) => PartKind::Member,
        }
    }

    pub fn name(&self, subobject: &Subobject) -> &str {
        let program = &self.analysis.verified.program;
        match (subobject.kind, subobject.class) {
            (SubobjectKind::Vptr, _) => "vptr",
            (SubobjectKind::Vbptr, _) => "vbptr",
            (SubobjectKind::Vtordisp, _) => "vtordisp",
            (SubobjectKind::Tag, _) => "tag",
            (SubobjectKind::Member(member), _) => &self.labels[member],
            (_, Some(class)) => &program[class].name,
            (SubobjectKind::Base(base) | SubobjectKind::VirtualBase(Some(base)), None) => {
                program.base_name(self.id, base)
            }
            (SubobjectKind::VirtualBase(None), None) => "",
        }
    }

    /// The member's position in the record, unless it is an enum's variant or no member at all.
    pub fn member(&self, subobject: &Subobject) -> Option<usize> {
        match subobject.kind {
            SubobjectKind::Member(member) if self.record().variants.is_none() => Some(member),
            _ => None,
        }
    }

    /// Whether its own parts count as the owner's: a base, a variant or an anonymous member.
    pub fn is_transparent(&self, subobject: &Subobject) -> bool {
        let record = self.record();
        match self.member(subobject) {
            Some(member) => {
                record.members[member].name.is_empty()
                    && record.declaration.fields[member].ty.single_record().is_some()
            }
            None => matches!(
                self.kind(subobject),
                PartKind::Base | PartKind::VirtualBase | PartKind::Variant
            ),
        }
    }

    /// The bits after a base's or a member's data that its `sizeof` would cover.
    fn tail_of(&self, subobject: &Subobject) -> Option<Range<u64>> {
        if subobject.taken == 0 {
            return None;
        }
        let verified = &self.analysis.verified;
        let layout = verified.explained(subobject.class?)?;
        let whole = match subobject.kind {
            SubobjectKind::Member(_) => subobject.size?,
            _ if layout.virtual_bases.is_empty() => layout.size * 8,
            _ if verified.target.is_msvc() => return None,
            _ => round_up(layout.nvsize, layout.nvalign.into()) * 8,
        };
        let tail = subobject.end()?..subobject.start?.saturating_add(whole);
        (!tail.is_empty()).then_some(tail)
    }

    /// For each subobject, the earlier one in whose tail padding it lies.
    pub fn hosts(&self) -> Vec<Option<&Subobject>> {
        let mut hosts = vec![None; self.subobjects.len()];
        if self.record().declaration.is_union {
            return hosts;
        }
        let (mut lender, mut lent) = (None, 0..0);
        for (subobject, host) in self.subobjects.iter().zip(&mut hosts) {
            if subobject.taken > 0 && subobject.start.is_some_and(|start| lent.contains(&start)) {
                *host = lender;
            }
            if let Some(tail) = self.tail_of(subobject)
                && tail.end > lent.end
            {
                (lender, lent) = (Some(subobject), tail);
            }
        }
        hosts
    }

    /// The gaps in the first `extent` bits. An enum has none, since each variant has its own.
    pub fn gaps(&self, extent: u64) -> Vec<Gap<'_>> {
        if self.record().variants.is_some() {
            return Vec::new();
        }
        let (mut gaps, mut reached, mut previous) = (Vec::new(), 0, None);
        for next in self.subobjects.iter().filter(|subobject| subobject.ends_a_gap()) {
            let Some(start) = next.start.map(|start| start.min(extent)) else { continue };
            if start > reached {
                gaps.push(Gap { bits: reached..start, kind: GapKind::Between { previous, next } });
            }
            reached = reached.max(start.saturating_add(next.taken));
            previous = Some(next);
        }
        if reached < extent {
            let (verified, outlines) = (&self.analysis.verified, self.analysis.outlines());
            let outline = &outlines[self.id.index()];
            let kind =
                match tail_owner(verified, outline, self.id, &self.subobjects, extent - reached) {
                    Tail::FlexibleArray if self.role != Some(PartKind::Base) => return gaps,
                    Tail::Unknown if self.role.is_none() => GapKind::Unknown,
                    _ if outline.is_open_ended => GapKind::OpenEnd,
                    _ => GapKind::TailPadding,
                };
            gaps.push(Gap { bits: reached..extent, kind });
        }
        if has_lost_members(&self.analysis.verified, self.id) {
            gaps.iter_mut().for_each(|gap| gap.kind = GapKind::Unknown);
        }
        gaps
    }
}
