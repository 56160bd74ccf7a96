//! Spells out a complete object for its entry: the parts as a tree, and the holes between them.

use super::ids::Ids;
use super::meanings::Meanings;
use crate::explain::subobjects::Subobject;
use crate::explain::{Gap, GapKind, Object, declare, reasons};
use crate::model::{Extent, RecordId, limits};
use crate::schema::{Hole, OffsetSource, Part, PartKind, TailReuse};

#[derive(Clone, Copy)]
pub struct PartTreeBuilder<'a> {
    /// Adds the holes, and the rule and the reason for each part. A baseline has none of these.
    pub explains: bool,
    /// How many levels of named members are opened.
    pub expand: usize,
    pub ids: Option<&'a Ids>,
    /// The file of the outermost type, which members' lines refer to.
    pub file: Option<&'a str>,
    /// Set for the gates, which compare what types mean.
    pub meanings: Option<Meanings<'a>>,
}

impl PartTreeBuilder<'_> {
    pub const EXPLAINING: Self =
        Self { explains: true, expand: 0, ids: None, file: None, meanings: None };

    pub fn id(self, record: RecordId) -> Option<String> {
        self.ids?.of(record)
    }

    /// The builder for a subobject's own parts, if it is opened.
    fn inside(self, object: &Object, subobject: &Subobject) -> Option<Self> {
        if object.is_transparent(subobject) {
            return Some(self);
        }
        let expand = self.expand.checked_sub(1)?;
        object.record().declaration.fields[object.member(subobject)?].ty.single_record()?;
        Some(Self { expand, ..self })
    }

    /// Whether the tree would have no more parts than the limit. Each level can double them.
    pub fn is_within_limit(self, object: &Object) -> bool {
        self.left_after(object, limits::PARTS).is_some()
    }

    fn left_after(self, object: &Object, room: u64) -> Option<u64> {
        object.subobjects.iter().try_fold(room, |room, subobject| {
            let room = room.checked_sub(1)?;
            let opened = self.inside(object, subobject);
            match opened.and_then(|tree| Some((tree, object.inner(subobject)?))) {
                Some((tree, inner)) => tree.left_after(&inner, room),
                None => Some(room),
            }
        })
    }

    /// The parts of an object that starts at bit `origin` of the outermost one.
    pub fn parts(self, object: &Object, origin: u64) -> Vec<Part> {
        let part = |(subobject, host)| self.part(object, subobject, host, origin);
        object.subobjects.iter().zip(object.hosts()).map(part).collect()
    }

    /// The holes in the first `extent` bits of an object that starts at bit `origin`.
    pub fn holes(self, object: &Object, origin: u64, extent: u64) -> Vec<Hole> {
        if !self.explains {
            return Vec::new();
        }
        let hole = |gap: Gap| Hole {
            bit_offset: origin.saturating_add(gap.bits.start),
            bit_size: gap.bits.end - gap.bits.start,
            unknown: matches!(gap.kind, GapKind::Unknown | GapKind::OpenEnd),
            reason: reasons::for_gap(object, &gap.kind),
        };
        object.gaps(extent).into_iter().map(hole).collect()
    }

    fn part(
        self,
        object: &Object,
        subobject: &Subobject,
        host: Option<&Subobject>,
        origin: u64,
    ) -> Part {
        let mut part = Part {
            kind: object.kind(subobject),
            name: object.name(subobject).to_owned(),
            bit_offset: subobject.start.map(|start| origin.saturating_add(start)),
            bit_size: subobject.size,
            offset_from: offset_source(object, subobject),
            ..Part::default()
        };
        if self.explains {
            part.rule = subobject.placement.map(|placed| placed.rule.name().to_owned());
            part.note = reasons::for_subobject(object, subobject, host);
            if subobject.size != Some(subobject.taken) && part.kind != PartKind::Variant {
                part.taken_bits = Some(subobject.taken);
            }
            part.type_id = subobject.class.and_then(|class| self.id(class));
        }
        if let Some(member) = object.member(subobject) {
            self.describe_member(&mut part, object, subobject, member);
        }
        if let Some(tree) = self.inside(object, subobject) {
            // A base's members are compared in the base's own entry.
            let meanings = tree.meanings.filter(|_| !part.kind.is_base());
            let tree = Self { meanings, ..tree };
            tree.open(&mut part, object, subobject);
        }
        part
    }

    fn describe_member(
        self,
        part: &mut Part,
        object: &Object,
        subobject: &Subobject,
        member: usize,
    ) {
        let (analysis, record) = (object.analysis, object.record());
        let field = &record.declaration.fields[member];
        part.bit_field = field.bit_width.is_some();
        part.type_name = Some(record.members[member].ty.spell());
        if let Some(meanings) = self.meanings.filter(|_| !object.is_transparent(subobject)) {
            part.meaning = Some(meanings.of(&record.members[member].ty));
            let rivals = record.rival_enums.iter().filter(|(at, _)| *at as usize == member);
            part.rival_enums = rivals.map(|&(_, id)| meanings.enum_key(id)).collect();
        }
        let source = record.member_source(member);
        part.line =
            source.filter(|source| Some(&*source.file) == self.file).map(|source| source.line);
        if self.explains {
            part.declared = declare(record, member);
            part.flexible = matches!(field.ty.extent, Extent::Flexible | Extent::Array(0));
            if let Some(pointee) = record.members[member].pointee() {
                part.points_to = Some(analysis.record(pointee).name.clone());
                part.type_id = self.id(pointee);
            }
        }
        if let Some(class) = subobject.class
            && !object.is_transparent(subobject)
        {
            let padding = analysis.bits(class).padding().saturating_mul(field.ty.extent.count());
            let lent = subobject.size.unwrap_or(0).saturating_sub(subobject.taken);
            part.padding_bits = padding.saturating_sub(lent);
            part.holds = Some(analysis.record(class).name.clone());
        }
    }

    fn open(self, part: &mut Part, object: &Object, subobject: &Subobject) {
        let Some((inner, start)) = object.inner(subobject).zip(part.bit_offset) else {
            part.parts = Some(Vec::new());
            return;
        };
        part.overlapping = inner.record().declaration.is_union || inner.record().variants.is_some();
        part.parts = Some(self.parts(&inner, start));
        if part.kind == PartKind::Variant {
            // A variant is as large as its enum in the debug info; what matters is where it ends.
            let ends = inner.subobjects.iter().filter_map(Subobject::end);
            part.bit_size = Some(ends.max().unwrap_or(0));
        } else if subobject.taken > 0 {
            part.holes = self.holes(&inner, start, subobject.taken);
        }
    }
}

fn offset_source(object: &Object, subobject: &Subobject) -> Option<OffsetSource> {
    if object.kind(subobject) != PartKind::VirtualBase || subobject.start.is_none() {
        return None;
    }
    let mut read = object.record().observed.virtual_bases.iter();
    let is_read = read.any(|&(class, _)| Some(class) == subobject.class);
    let is_read = is_read && object.analysis.predicted_from.is_none();
    Some(if is_read { OffsetSource::Vtable } else { OffsetSource::Rules })
}

pub fn tail_reuse(object: &Object) -> Vec<TailReuse> {
    let reuse = |(subobject, host): (&Subobject, Option<&Subobject>)| {
        let host = object.name(host?).to_owned();
        Some(TailReuse { name: object.name(subobject).to_owned(), host })
    };
    object.subobjects.iter().zip(object.hosts()).filter_map(reuse).collect()
}
