//! Spells out a complete object: its parts as a tree, and the holes between them.

use super::entry::{Hole, Part, PartKind, TailReuse};
use super::pieces::{Piece, PieceKind};
use super::waste::{Tail, tail_owner};
use super::{Analysis, reasons};
use crate::abi::round_up;
use crate::model::{Naming, RecordId, Spelling};

/// The pieces of one record, with the names that parts and reasons use.
pub struct Level<'a> {
    pub analysis: &'a Analysis,
    pub id: RecordId,
    pub pieces: Vec<Piece>,
    labels: Vec<String>,
}

impl<'a> Level<'a> {
    pub fn new(analysis: &'a Analysis, id: RecordId) -> Self {
        Self {
            analysis,
            id,
            pieces: analysis.pieces(id),
            labels: analysis.record(id).member_labels(),
        }
    }

    pub fn kind(&self, piece: &Piece) -> PartKind {
        match piece.kind {
            PieceKind::Vptr => PartKind::Vptr,
            PieceKind::Vbptr => PartKind::Vbptr,
            PieceKind::Vtordisp => PartKind::Vtordisp,
            PieceKind::Tag => PartKind::Tag,
            PieceKind::Base(_) => PartKind::Base,
            PieceKind::VirtualBase(_) => PartKind::VirtualBase,
            PieceKind::Member(_) if self.analysis.record(self.id).variants.is_some() => {
                PartKind::Variant
            }
            PieceKind::Member(_) => PartKind::Member,
        }
    }

    pub fn name(&self, piece: &Piece) -> &str {
        let program = &self.analysis.verified.program;
        match (piece.kind, piece.class) {
            (PieceKind::Vptr, _) => "vptr",
            (PieceKind::Vbptr, _) => "vbptr",
            (PieceKind::Vtordisp, _) => "vtordisp",
            (PieceKind::Tag, _) => "tag",
            (PieceKind::Member(member), _) => &self.labels[member],
            (_, Some(class)) => &program[class].name,
            (PieceKind::Base(base) | PieceKind::VirtualBase(Some(base)), None) => {
                program.base_name(self.id, base)
            }
            (PieceKind::VirtualBase(None), None) => "",
        }
    }

    /// The bits after a base's or a member's data that its `sizeof` would cover.
    pub fn tail_of(&self, piece: &Piece) -> Option<std::ops::Range<u64>> {
        let layout = self.analysis.verified.explained(piece.class?).filter(|_| piece.taken > 0)?;
        let whole = match piece.kind {
            PieceKind::Member(_) => piece.size?,
            _ if layout.virtual_bases.is_empty() => layout.size * 8,
            _ if self.analysis.verified.target.is_msvc() => return None,
            _ => round_up(layout.base_size, layout.base_align.into()) * 8,
        };
        Some(piece.end()?..piece.start?.saturating_add(whole)).filter(|tail| !tail.is_empty())
    }

    /// For each piece, the earlier one in whose tail padding it lies.
    pub fn hosts(&self) -> Vec<Option<&Piece>> {
        let is_layered = self.analysis.record(self.id).declaration.is_union;
        let mut open: Option<(&Piece, std::ops::Range<u64>)> = None;
        let mut hosts = Vec::with_capacity(self.pieces.len());
        for piece in &self.pieces {
            let lies_in = |tail: &std::ops::Range<u64>| {
                piece.taken > 0 && piece.start.is_some_and(|start| tail.contains(&start))
            };
            hosts.push(open.as_ref().filter(|it| lies_in(&it.1) && !is_layered).map(|it| it.0));
            let reaches = open.as_ref().map_or(0, |it| it.1.end);
            if let Some(tail) = self.tail_of(piece).filter(|tail| tail.end > reaches) {
                open = Some((piece, tail));
            }
        }
        hosts
    }

    pub fn tail_reuse(&self) -> Vec<TailReuse> {
        let reuse = |(piece, host): (&Piece, Option<&Piece>)| {
            let host = self.name(host?).to_owned();
            Some(TailReuse { name: self.name(piece).to_owned(), host })
        };
        self.pieces.iter().zip(self.hosts()).filter_map(reuse).collect()
    }

    /// The parts, for a record that starts at bit `origin` of the outermost one.
    pub fn parts(&self, origin: u64, explains: bool) -> Vec<Part> {
        let part = |(piece, host)| self.part(piece, host, origin, explains);
        self.pieces.iter().zip(self.hosts()).map(part).collect()
    }

    fn part(&self, piece: &Piece, host: Option<&Piece>, origin: u64, explains: bool) -> Part {
        let (analysis, record) = (self.analysis, self.analysis.record(self.id));
        let mut part = Part {
            kind: self.kind(piece),
            name: self.name(piece).to_owned(),
            type_name: None,
            bit_offset: piece.start.map(|start| origin.saturating_add(start)),
            bit_size: piece.size,
            bit_field: false,
            holds: None,
            padding_bits: 0,
            offset_from: None,
            rule: piece.placement.filter(|_| explains).map(|it| it.rule.name().to_owned()),
            note: explains.then(|| reasons::for_part(self, piece, host)).flatten(),
            declared: String::new(),
            parts: None,
            holes: Vec::new(),
        };
        let mut is_opened =
            matches!(part.kind, PartKind::Base | PartKind::VirtualBase | PartKind::Variant);
        if let (PieceKind::Member(position), PartKind::Member) = (piece.kind, part.kind) {
            let (member, field) = (&record.members[position], &record.declaration.fields[position]);
            is_opened = member.name.is_empty() && field.ty.single_record().is_some();
            part.bit_field = field.bit_width.is_some();
            part.type_name = Some(member.type_name.text.clone());
            if explains {
                part.declared =
                    declare(analysis, self.id, &member.type_name, &member.name, field.bit_width);
            }
            if let Some(class) = piece.class.filter(|_| !is_opened) {
                let padding =
                    analysis.bits(class).padding().saturating_mul(field.ty.extent.count());
                let lent = piece.size.unwrap_or(0).saturating_sub(piece.taken);
                part.padding_bits = padding.saturating_sub(lent);
                part.holds = Some(analysis.record(class).name.clone());
            }
        }
        if part.kind == PartKind::VirtualBase && piece.start.is_some() {
            let read = record.observed.virtual_bases.iter().any(|it| Some(it.0) == piece.class);
            let source = if read && analysis.predicted_from.is_none() { "vtable" } else { "rules" };
            part.offset_from = Some(source.to_owned());
        }
        if is_opened {
            part.parts = Some(Vec::new());
            if let Some((class, start)) = piece.class.zip(part.bit_offset) {
                self.open(&mut part, piece, class, start, explains);
            }
        }
        part
    }

    fn open(&self, part: &mut Part, piece: &Piece, class: RecordId, start: u64, explains: bool) {
        let mut inner = Level::new(self.analysis, class);
        if part.kind == PartKind::Variant {
            // A variant is as large as its enum in the debug info; what matters is where it ends.
            let end = inner.pieces.iter().filter_map(Piece::end).max().unwrap_or(0);
            part.bit_size = Some(end);
        } else if part.kind != PartKind::Member {
            inner.pieces.retain(|piece| !piece.is_virtual());
        }
        part.parts = Some(inner.parts(start, explains));
        if explains && part.kind != PartKind::Variant && piece.taken > 0 {
            part.holes = inner.holes(start, piece.taken, Some(part.kind));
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
        let is_flexible =
            |piece: &Piece| piece.size == Some(0) && matches!(piece.kind, PieceKind::Member(_));
        for piece in self.pieces.iter().filter(|piece| piece.taken > 0 || is_flexible(piece)) {
            let Some(start) = piece.start.map(|start| start.min(extent)) else { continue };
            if start > reached {
                add(reached, start, false, reasons::for_hole(self, previous, piece));
            }
            reached = reached.max(start.saturating_add(piece.taken));
            previous = Some(piece);
        }
        if reached < extent {
            let (verified, outline) = (&self.analysis.verified, self.analysis.outline(self.id));
            match tail_owner(verified, outline, self.id, &self.pieces, extent - reached) {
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
