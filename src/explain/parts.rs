//! Spells out a complete object: its parts as a tree, and the holes between them.

use super::bit_counts::{Tail, tail_owner};
use super::subobjects::{Subobject, SubobjectKind};
use super::{Analysis, reasons};
use crate::abi::round_up;
use crate::model::{Naming, RecordId, Spelling};
use crate::schema::{Hole, Part, PartKind, TailReuse};

/// The subobjects of one record, with the names that parts and reasons use.
pub struct PartTreeBuilder<'a> {
    pub analysis: &'a Analysis,
    pub id: RecordId,
    pub subobjects: Vec<Subobject>,
    labels: Vec<String>,
}

impl<'a> PartTreeBuilder<'a> {
    pub fn new(analysis: &'a Analysis, id: RecordId) -> Self {
        Self {
            analysis,
            id,
            subobjects: analysis.subobjects(id),
            labels: analysis.record(id).member_labels(),
        }
    }

    pub fn kind(&self, subobject: &Subobject) -> PartKind {
        match subobject.kind {
            SubobjectKind::Vptr => PartKind::Vptr,
            SubobjectKind::Vbptr => PartKind::Vbptr,
            SubobjectKind::Vtordisp => PartKind::Vtordisp,
            SubobjectKind::Tag => PartKind::Tag,
            SubobjectKind::Base(_) => PartKind::Base,
            SubobjectKind::VirtualBase(_) => PartKind::VirtualBase,
            SubobjectKind::Member(_) if self.analysis.record(self.id).variants.is_some() => {
                PartKind::Variant
            }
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

    /// The bits after a base's or a member's data that its `sizeof` would cover.
    pub fn tail_of(&self, subobject: &Subobject) -> Option<std::ops::Range<u64>> {
        let layout =
            self.analysis.verified.explained(subobject.class?).filter(|_| subobject.taken > 0)?;
        let whole = match subobject.kind {
            SubobjectKind::Member(_) => subobject.size?,
            _ if layout.virtual_bases.is_empty() => layout.size * 8,
            _ if self.analysis.verified.target.is_msvc() => return None,
            _ => round_up(layout.nvsize, layout.nvalign.into()) * 8,
        };
        Some(subobject.end()?..subobject.start?.saturating_add(whole))
            .filter(|tail| !tail.is_empty())
    }

    /// For each subobject, the earlier one in whose tail padding it lies.
    pub fn hosts(&self) -> Vec<Option<&Subobject>> {
        let is_layered = self.analysis.record(self.id).declaration.is_union;
        let mut open: Option<(&Subobject, std::ops::Range<u64>)> = None;
        let mut hosts = Vec::with_capacity(self.subobjects.len());
        for subobject in &self.subobjects {
            let lies_in = |tail: &std::ops::Range<u64>| {
                subobject.taken > 0 && subobject.start.is_some_and(|start| tail.contains(&start))
            };
            hosts.push(open.as_ref().filter(|it| lies_in(&it.1) && !is_layered).map(|it| it.0));
            let reaches = open.as_ref().map_or(0, |it| it.1.end);
            if let Some(tail) = self.tail_of(subobject).filter(|tail| tail.end > reaches) {
                open = Some((subobject, tail));
            }
        }
        hosts
    }

    pub fn tail_reuse(&self) -> Vec<TailReuse> {
        let reuse = |(subobject, host): (&Subobject, Option<&Subobject>)| {
            let host = self.name(host?).to_owned();
            Some(TailReuse { name: self.name(subobject).to_owned(), host })
        };
        self.subobjects.iter().zip(self.hosts()).filter_map(reuse).collect()
    }

    /// The parts, for a record that starts at bit `origin` of the outermost one.
    pub fn parts(&self, origin: u64, explains: bool) -> Vec<Part> {
        let part = |(subobject, host)| self.part(subobject, host, origin, explains);
        self.subobjects.iter().zip(self.hosts()).map(part).collect()
    }

    fn part(
        &self,
        subobject: &Subobject,
        host: Option<&Subobject>,
        origin: u64,
        explains: bool,
    ) -> Part {
        let (analysis, record) = (self.analysis, self.analysis.record(self.id));
        let mut part = Part {
            kind: self.kind(subobject),
            name: self.name(subobject).to_owned(),
            type_name: None,
            bit_offset: subobject.start.map(|start| origin.saturating_add(start)),
            bit_size: subobject.size,
            bit_field: false,
            holds: None,
            padding_bits: 0,
            offset_from: None,
            rule: subobject.placement.filter(|_| explains).map(|it| it.rule.name().to_owned()),
            note: explains.then(|| reasons::for_part(self, subobject, host)).flatten(),
            declared: String::new(),
            parts: None,
            holes: Vec::new(),
        };
        let mut is_opened =
            matches!(part.kind, PartKind::Base | PartKind::VirtualBase | PartKind::Variant);
        if let (SubobjectKind::Member(position), PartKind::Member) = (subobject.kind, part.kind) {
            let (member, field) = (&record.members[position], &record.declaration.fields[position]);
            is_opened = member.name.is_empty() && field.ty.single_record().is_some();
            part.bit_field = field.bit_width.is_some();
            part.type_name = Some(member.type_name.text.clone());
            if explains {
                part.declared =
                    declare(analysis, self.id, &member.type_name, &member.name, field.bit_width);
            }
            if let Some(class) = subobject.class.filter(|_| !is_opened) {
                let padding =
                    analysis.bits(class).padding().saturating_mul(field.ty.extent.count());
                let lent = subobject.size.unwrap_or(0).saturating_sub(subobject.taken);
                part.padding_bits = padding.saturating_sub(lent);
                part.holds = Some(analysis.record(class).name.clone());
            }
        }
        if part.kind == PartKind::VirtualBase && subobject.start.is_some() {
            let read = record.observed.virtual_bases.iter().any(|it| Some(it.0) == subobject.class);
            let source = if read && analysis.predicted_from.is_none() { "vtable" } else { "rules" };
            part.offset_from = Some(source.to_owned());
        }
        if is_opened {
            part.parts = Some(Vec::new());
            if let Some((class, start)) = subobject.class.zip(part.bit_offset) {
                self.open(&mut part, subobject, class, start, explains);
            }
        }
        part
    }

    fn open(
        &self,
        part: &mut Part,
        subobject: &Subobject,
        class: RecordId,
        start: u64,
        explains: bool,
    ) {
        let mut inner = PartTreeBuilder::new(self.analysis, class);
        if part.kind == PartKind::Variant {
            // A variant is as large as its enum in the debug info; what matters is where it ends.
            let end = inner.subobjects.iter().filter_map(Subobject::end).max().unwrap_or(0);
            part.bit_size = Some(end);
        } else if part.kind != PartKind::Member {
            inner.subobjects.retain(|subobject| !subobject.is_virtual());
        }
        part.parts = Some(inner.parts(start, explains));
        if explains && part.kind != PartKind::Variant && subobject.taken > 0 {
            part.holes = inner.holes(start, subobject.taken, Some(part.kind));
        }
    }

    /// The gaps in the first `extent` bits. `role` is what the record is in its owner, if it has one.
    pub fn holes(&self, origin: u64, extent: u64, role: Option<PartKind>) -> Vec<Hole> {
        if self.analysis.record(self.id).variants.is_some() {
            return Vec::new();
        }
        let (mut holes, mut reached, mut previous) = (Vec::new(), 0, None);
        let mut add = |start: u64, end: u64, unknown, reason| {
            holes.push(Hole {
                bit_offset: origin.saturating_add(start),
                bit_size: end - start,
                unknown,
                reason,
            });
        };
        let is_flexible = |subobject: &Subobject| {
            subobject.size == Some(0) && matches!(subobject.kind, SubobjectKind::Member(_))
        };
        for subobject in
            self.subobjects.iter().filter(|subobject| subobject.taken > 0 || is_flexible(subobject))
        {
            let Some(start) = subobject.start.map(|start| start.min(extent)) else { continue };
            if start > reached {
                add(reached, start, false, reasons::for_hole(self, previous, subobject));
            }
            reached = reached.max(start.saturating_add(subobject.taken));
            previous = Some(subobject);
        }
        if reached < extent {
            let (verified, outline) = (&self.analysis.verified, self.analysis.outline(self.id));
            match tail_owner(verified, outline, self.id, &self.subobjects, extent - reached) {
                Tail::FlexibleArray if role != Some(PartKind::Base) => {}
                Tail::Unknown if role.is_none() => {
                    add(reached, extent, true, "virtual bases may lie here".to_owned());
                }
                _ => add(reached, extent, false, reasons::for_tail(self, role)),
            }
        }
        holes
    }
}

/// A member as its language declares it.
pub fn declare(
    analysis: &Analysis,
    owner: RecordId,
    ty: &Spelling,
    name: &str,
    width: Option<u32>,
) -> String {
    use crate::model::Language;
    match (analysis.record(owner).language(), width) {
        (Language::Rust, _) => format!("{name}: {}", ty.text),
        (Language::Go, _) => format!("{name} {}", ty.text),
        (_, Some(width)) => format!("{} : {width}", ty.declare(name)),
        (_, None) => ty.declare(name).trim_end().to_owned(),
    }
}

/// Whether a record is shown only inside its owner.
pub fn is_inline(analysis: &Analysis, id: RecordId) -> bool {
    analysis.record(id).naming == Naming::Inline
}
