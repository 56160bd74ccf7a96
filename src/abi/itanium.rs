//! Records under the System V ABI, and classes under the Itanium C++ ABI.

use super::cursor::{Cursor, Footprint, Shape};
use super::empties::{Empties, Holder, Role, largest_empty};
use super::layout::{Claim, within_limit};
use super::pod::{PodTraits, cpp03_reason, non_pod_reason};
use super::{Layout, LayoutError, Layouts, Placement, Rule, Target, VirtualBase, round_up, sysv};
use crate::model::{Declaration, Extent, Field, Language, RecordId};

pub(super) fn lay_out(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    members_end: Option<u64>,
) -> Result<Layout, LayoutError> {
    let mut builder = Builder {
        declaration,
        target,
        known,
        layout: Layout { align: 1, ..Layout::default() },
        empties: Empties::new(declaration, known),
        claims: Vec::new(),
        least_size: 0,
        unit_rest: 0,
        is_base_user_aligned: false,
    };
    builder.place_non_virtual_bases()?;
    builder.place_members(members_end)?;
    builder.close_non_virtual_part()?;
    builder.place_virtual_bases()?;
    builder.finish()
}

/// Where the subobject that claims a virtual base lies.
#[derive(Clone, Copy, PartialEq)]
enum Host {
    /// In the direct non-virtual base at this position.
    Direct(usize),
    Virtual(RecordId),
    /// It is the class itself.
    Own,
}

struct Builder<'a, L> {
    declaration: &'a Declaration,
    target: &'a Target,
    known: &'a L,
    layout: Layout,
    empties: Empties<'a, L>,
    /// Virtual bases that are some subobject's primary, with the subobject's offset in its host.
    claims: Vec<(RecordId, Host, u64)>,
    /// clang keeps the whole of a `[[no_unique_address]]` member inside the object.
    least_size: u64,
    /// Bits left in a last Microsoft bit-field unit, which gcc skips again before a virtual base.
    unit_rest: u64,
    /// Whether `alignas` reaches the non-virtual part.
    is_base_user_aligned: bool,
}

impl<'a, L: Layouts> Builder<'a, L> {
    fn class(&self, id: RecordId) -> Result<&'a Layout, LayoutError> {
        self.known.layout(id).ok_or(LayoutError::Incomplete)
    }

    fn place_non_virtual_bases(&mut self) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        self.survey_bases()?;
        let mut primary = None;
        for (position, base) in declaration.bases.iter().enumerate() {
            let (id, class) = self.known.of(base.class)?;
            if !base.is_virtual && class.is_dynamic {
                primary = Some(position);
                self.layout.primary_base = Some(id);
                self.layout.bases[position] =
                    self.place_base(id, Host::Direct(position), Rule::PrimaryBase)?;
                break;
            }
        }
        if primary.is_none() && self.layout.is_dynamic {
            match self.choose_virtual_primary() {
                Some(id) => self.place_virtual_primary(id)?,
                None => self.place_vptr(),
            }
        }
        for (position, base) in declaration.bases.iter().enumerate() {
            if !base.is_virtual && primary != Some(position) {
                let (id, _) = self.known.of(base.class)?;
                self.layout.bases[position] =
                    self.place_base(id, Host::Direct(position), Rule::Base)?;
            }
        }
        Ok(())
    }

    /// Lists the virtual bases in graph order, and which subobject claims each as its primary.
    fn survey_bases(&mut self) -> Result<(), LayoutError> {
        let layout = &mut self.layout;
        layout.has_virtual_functions = self.declaration.introduces_virtual;
        layout.is_empty = true;
        layout.bases = vec![Placement::UNPLACED; self.declaration.bases.len()];
        for (position, base) in self.declaration.bases.iter().enumerate() {
            let (id, class) = self.known.of(base.class)?;
            layout.has_virtual_functions |= class.has_virtual_functions;
            layout.is_empty &= class.is_empty;
            let inherited = class.virtual_bases.iter().map(|it| it.class);
            for class in base.is_virtual.then_some(id).into_iter().chain(inherited) {
                if layout.virtual_bases.iter().all(|it| it.class != class) {
                    let placement = Placement::UNPLACED;
                    layout.virtual_bases.push(VirtualBase {
                        class,
                        placement,
                        has_vtordisp: false,
                    });
                }
            }
            let outer = if base.is_virtual { Host::Virtual(id) } else { Host::Direct(position) };
            for claim in &class.claims {
                if self.claims.iter().all(|it| it.0 != claim.class) {
                    self.claims.push((
                        claim.class,
                        claim.within.map_or(outer, Host::Virtual),
                        claim.offset,
                    ));
                }
            }
        }
        layout.is_dynamic = layout.has_virtual_functions || !layout.virtual_bases.is_empty();
        layout.is_empty &= !layout.is_dynamic;
        Ok(())
    }

    fn choose_virtual_primary(&self) -> Option<RecordId> {
        let classes = self.layout.virtual_bases.iter().map(|it| it.class);
        let mut nearly_empty =
            classes.filter(|&id| self.class(id).is_ok_and(|class| class.is_nearly_empty));
        let is_free = |id: &RecordId| self.claims.iter().all(|claim| claim.0 != *id);
        nearly_empty.clone().find(is_free).or_else(|| nearly_empty.next())
    }

    fn place_virtual_primary(&mut self, id: RecordId) -> Result<(), LayoutError> {
        self.layout.primary_base = Some(id);
        self.claims.retain(|claim| claim.0 != id);
        self.claims.insert(0, (id, Host::Own, 0));
        let placement = self.place_base(id, Host::Virtual(id), Rule::SharedVirtualBase)?;
        self.set_virtual_base(id, placement);
        Ok(())
    }

    /// gcc drops the attribute from a class once it has passed over a member.
    fn is_packed(&self) -> bool {
        let Declaration { dialect, fields, .. } = self.declaration;
        let resists = |field: &Field| {
            sysv::resists_packing(
                field,
                field.ty.element.record().and_then(|id| self.known.layout(id)),
                dialect,
                self.target,
            )
        };
        dialect.packs_all
            || (self.declaration.is_packed && !(dialect.is_gcc() && fields.iter().any(resists)))
    }

    fn place_vptr(&mut self) {
        let natural = if self.is_packed() { 1 } else { self.target.pointer_align() };
        self.layout.has_own_vptr = true;
        self.layout.align = sysv::capped(natural, self.declaration);
        self.layout.size = self.target.pointer.into();
        self.layout.dsize = self.layout.size;
    }

    fn set_virtual_base(&mut self, id: RecordId, placement: Placement) {
        if let Some(base) = self.layout.virtual_bases.iter_mut().find(|it| it.class == id) {
            base.placement = placement;
        }
    }

    /// A base, and the virtual bases that travel with it as primaries of its subobjects.
    fn with_claimed(&self, id: RecordId, host: Host) -> Vec<Holder> {
        let role = if matches!(host, Host::Direct(_)) { Role::Base } else { Role::VirtualBase };
        let mut group = vec![Holder { class: id, offset: 0, count: 1, role }];
        let mut next = 0;
        while let Some(&Holder { class, offset: origin, .. }) = group.get(next) {
            let host = if next == 0 { host } else { Host::Virtual(class) };
            let claimed = self.claims.iter().filter(|claim| claim.1 == host);
            group.extend(claimed.map(|&(class, _, offset)| Holder {
                class,
                offset: origin + offset,
                count: 1,
                role: Role::VirtualBase,
            }));
            next += 1;
        }
        group
    }

    /// The first offset from `start` at which `group` clashes with nothing. gcc steps by the
    /// type's `natural` alignment, even under packing.
    fn first_free(
        &self,
        group: &[Holder],
        mut start: u64,
        align: u32,
        natural: u32,
    ) -> Result<u64, LayoutError> {
        let step = if self.declaration.dialect.is_gcc() { natural } else { align };
        while self.clashes_at(group, round_up(start, align.into()))? {
            start += u64::from(step);
        }
        Ok(round_up(start, align.into()))
    }

    fn clashes_at(&self, group: &[Holder], offset: u64) -> Result<bool, LayoutError> {
        for holder in group {
            if self.empties.clashes(&Holder { offset: offset + holder.offset, ..*holder })? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn place_base(
        &mut self,
        id: RecordId,
        host: Host,
        rule: Rule,
    ) -> Result<Placement, LayoutError> {
        let class = self.class(id)?;
        let group = self.with_claimed(id, host);
        let is_gcc = self.declaration.dialect.is_gcc();
        let fits_at_zero = class.is_empty && !self.clashes_at(&group, 0)?;
        // No pack reaches an empty base at offset 0, and with gcc none reaches any empty base.
        let align = match fits_at_zero || (class.is_empty && is_gcc) {
            true => class.nvalign,
            false => sysv::capped(class.nvalign, self.declaration),
        };
        let skipped =
            if class.is_empty { 0 } else { std::mem::take(&mut self.unit_rest).div_ceil(8) };
        let start = if fits_at_zero { 0 } else { self.layout.dsize + skipped };
        let offset = self.first_free(&group, start, align, class.nvalign)?;

        if class.is_empty {
            self.layout.size = self.layout.size.max(offset + class.size);
        } else {
            self.layout.dsize = within_limit(offset + class.nvsize)?;
            self.layout.size = self.layout.size.max(self.layout.dsize);
        }
        self.layout.is_user_aligned |= class.is_user_aligned;
        if !(is_gcc && class.is_empty) || class.is_user_aligned {
            self.layout.align = self.layout.align.max(align);
        }
        for (position, holder) in group.into_iter().enumerate() {
            let offset = offset + holder.offset;
            self.empties.add(Holder { offset, ..holder }, class.is_empty);
            if position > 0 {
                let placement = Placement::at_byte(offset, align, Rule::SharedVirtualBase);
                self.set_virtual_base(holder.class, placement);
            }
        }
        let rule = match () {
            () if fits_at_zero => Rule::EmptyBase,
            () if class.is_empty || offset != round_up(start, align.into()) => {
                Rule::DistinctAddress
            }
            () => rule,
        };
        Ok(Placement::at_byte(offset, align, rule))
    }

    fn place_members(&mut self, forced_end: Option<u64>) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        let size_of_bases = self.layout.size;
        self.layout.members_start = self.layout.dsize;
        self.layout.fields.reserve_exact(declaration.fields.len());
        let mut cursor = Cursor::at_byte(self.layout.dsize);
        let mut end = cursor.end();
        for field in &declaration.fields {
            let shape = self.shape(field, &cursor)?;
            let had_open_unit =
                cursor.has_open_unit() && !(declaration.is_union && declaration.dialect.is_gcc());
            if declaration.is_union {
                cursor = Cursor::at_byte(0);
            }
            let placement = self.place_member(field, &shape, &mut cursor)?;
            if had_open_unit || !matches!(shape.footprint, Footprint::UnitBreak { .. }) {
                self.layout.align = self.layout.align.max(shape.record_align);
            }
            self.layout.fields.push(placement);
            end = end.max(self.end_after(&cursor, shape.footprint));
            within_limit(end / 8)?;
        }
        if forced_end.is_some() {
            (self.layout.size, self.least_size) = (size_of_bases, 0);
        } else if declaration.dialect.is_gcc() {
            self.unit_rest = cursor.room_in_unit(cursor.open_unit());
            // gcc fills the unit out only if its bit-field is the very last member.
            if self.unit_rest > 0
                && declaration.fields.last().is_some_and(|last| last.bit_width.is_none())
                && !declaration.is_union
            {
                end = round_up(cursor.next, 8);
            }
        }
        self.layout.members_end_bit = forced_end.unwrap_or(end);
        self.layout.dsize = self.layout.members_end_bit.div_ceil(8);
        self.layout.size = self.layout.size.max(self.layout.dsize);
        Ok(())
    }

    /// The System V shape, but for what gcc does in its own way.
    fn shape(&mut self, field: &Field, cursor: &Cursor) -> Result<Shape, LayoutError> {
        let mut shape = sysv::measure(field, self.declaration, self.target, self.known)?;
        let class = field.ty.element.record().and_then(|id| self.known.layout(id));
        let is_heeded = field.align.is_some_and(|align| align >= shape.record_align);
        self.layout.is_user_aligned |=
            is_heeded || field.ty.align.is_some() || class.is_some_and(|it| it.is_user_aligned);
        let may_overlap = field.no_unique_address && field.ty.single_record().is_some();
        match (&mut shape.footprint, class) {
            _ if !self.declaration.dialect.is_gcc() || self.declaration.is_union => {}
            // A unit follows another of its size with no gap.
            (Footprint::UnitBits { unit, align, .. }, _) if *unit == cursor.open_unit() => {
                *align = 8
            }
            // An empty member is placed like a base, whatever its own attributes or any packing say.
            (Footprint::Whole { align, .. }, Some(class)) if may_overlap && class.is_empty => {
                *align = u64::from(class.align) * 8;
                shape.record_align = field.align.unwrap_or(1).max(if class.is_user_aligned {
                    class.align
                } else {
                    1
                });
            }
            _ => {}
        }
        Ok(shape)
    }

    fn end_after(&self, cursor: &Cursor, footprint: Footprint) -> u64 {
        let is_gcc = self.declaration.dialect.is_gcc();
        match footprint {
            // In a union, gcc takes only the bytes that a Microsoft bit-field uses.
            Footprint::UnitBits { width, .. } if self.declaration.is_union && is_gcc => {
                round_up(width, 8)
            }
            Footprint::UnitBreak { .. } if self.declaration.is_union && !is_gcc => 8,
            _ => cursor.end(),
        }
    }

    fn place_member(
        &mut self,
        field: &Field,
        shape: &Shape,
        cursor: &mut Cursor,
    ) -> Result<Placement, LayoutError> {
        let align = (shape.footprint.align() / 8).max(1) as u32;
        let class = field.ty.element.record().filter(|_| field.bit_width.is_none());
        let Some((id, class)) = class.and_then(|id| Some((id, self.known.layout(id)?))) else {
            self.layout.is_empty &= field.bit_width == Some(0);
            let (bit_offset, rule) = cursor.place(shape.footprint);
            let rule = rule.filter(|_| shape.rule != Rule::BitFieldTooWide).unwrap_or(shape.rule);
            return Ok(Placement { bit_offset, align, rule });
        };

        let holder =
            Holder { class: id, offset: 0, count: field.ty.extent.count(), role: Role::Member };
        let may_overlap = field.no_unique_address && field.ty.single_record().is_some();
        let vanishes = may_overlap && class.is_empty;
        self.layout.is_empty &= vanishes;
        let (offset, rule) = if self.declaration.is_union {
            (0, shape.rule)
        } else if vanishes && !self.clashes_at(&[holder], 0)? {
            (0, Rule::EmptyMember)
        } else {
            // gcc lets an empty member start in a byte that bit-fields have only begun.
            let is_gcc = self.declaration.dialect.is_gcc();
            let from = if vanishes && is_gcc { cursor.next } else { cursor.end() };
            let start = round_up(from / 8, align.into());
            let step = class.align.max(field.align.filter(|_| vanishes).unwrap_or(1));
            let offset =
                self.first_free(&[holder], if vanishes { start } else { from / 8 }, align, step)?;
            (offset, if vanishes || offset != start { Rule::DistinctAddress } else { shape.rule })
        };
        self.empties.add(
            Holder { offset, ..holder },
            vanishes || (may_overlap && !self.declaration.dialect.is_gcc()),
        );
        if !vanishes {
            *cursor = Cursor::at_byte(offset);
            if may_overlap && !self.declaration.dialect.is_gcc() {
                self.least_size = self.least_size.max(offset + class.size);
            }
            cursor.place(shape.footprint);
        } else if !self.declaration.dialect.is_gcc() {
            *cursor = Cursor::at_byte(cursor.end() / 8);
        }
        if vanishes {
            self.layout.size = self.layout.size.max(offset + class.size);
        }
        Ok(Placement::at_byte(offset, align, rule))
    }

    fn close_non_virtual_part(&mut self) -> Result<(), LayoutError> {
        let layout = &mut self.layout;
        layout.align = layout.align.max(self.declaration.align.unwrap_or(1));
        layout.nvsize = layout.size;
        layout.nvalign = layout.align;
        self.is_base_user_aligned = layout.is_user_aligned || self.declaration.align.is_some();
        self.layout.is_nearly_empty = self.layout.is_dynamic && self.is_nearly_empty()?;
        Ok(())
    }

    /// clang measures the class. gcc looks at what is in it, and where.
    fn is_nearly_empty(&self) -> Result<bool, LayoutError> {
        let pointer = u64::from(self.target.pointer);
        if !self.declaration.dialect.is_gcc() {
            return Ok(self.layout.nvsize == pointer);
        }
        for (base, placement) in self.declaration.bases.iter().zip(&self.layout.bases) {
            let (_, class) = self.known.of(base.class)?;
            let is_slight = class.is_nearly_empty
                || (class.is_empty && class.bases.iter().all(|it| it.bit_offset == 0));
            if !base.is_virtual && (placement.bit_offset != 0 || !is_slight) {
                return Ok(false);
            }
        }
        let takes_no_room = |field| {
            super::field_bits(field, self.declaration, self.target, self.known)
                .is_ok_and(|it| it.taken == 0)
        };
        Ok(self
            .declaration
            .fields
            .iter()
            .all(|field| takes_no_room(field) && field.ty.extent == Extent::Single))
    }

    fn place_virtual_bases(&mut self) -> Result<(), LayoutError> {
        for position in 0..self.layout.virtual_bases.len() {
            let id = self.layout.virtual_bases[position].class;
            if self.claims.iter().all(|claim| claim.0 != id) {
                let placement = self.place_base(id, Host::Virtual(id), Rule::VirtualBase)?;
                self.layout.virtual_bases[position].placement = placement;
            }
        }
        Ok(())
    }

    /// gcc measures a bit-field here from the byte that it starts in, and so can fall a byte short.
    fn overlap_size(&self) -> u64 {
        let (declaration, layout) = (self.declaration, &self.layout);
        let usual = layout.dsize.max(layout.nvsize);
        if !declaration.dialect.is_gcc() {
            return usual;
        }
        let fields = declaration.fields.iter().zip(&layout.fields).map(|(field, placed)| {
            let bits = super::field_bits(field, declaration, self.target, self.known);
            placed.offset()
                + bits.map_or(0, |it| if it.taken == 0 { it.size } else { it.taken }).div_ceil(8)
        });
        let direct = declaration.bases.iter().zip(&layout.bases).filter(|it| !it.0.is_virtual);
        let direct =
            direct.filter_map(|(base, placed)| Some((self.known.of(base.class).ok()?.1, placed)));
        let shared = layout
            .virtual_bases
            .iter()
            .filter_map(|it| Some((self.class(it.class).ok()?, &it.placement)));
        let direct = direct.map(|(class, placed)| {
            placed.offset() + if class.is_empty { class.size } else { class.nvsize }
        });
        let shared = shared.map(|(class, placed)| {
            placed.offset() + if class.is_empty && class.is_pod { 0 } else { class.nvsize }
        });
        fields
            .chain(direct)
            .chain(shared)
            .fold(if layout.is_dynamic { self.target.pointer.into() } else { 0 }, u64::max)
    }

    fn finish(mut self) -> Result<Layout, LayoutError> {
        (self.layout.is_packed, self.layout.overlap_size) = (self.is_packed(), self.overlap_size());
        self.layout.size = self.layout.size.max(self.least_size);
        let Self { declaration, target, known, mut layout, empties, claims, .. } = self;
        let dialect = &declaration.dialect;
        let last_is_zero_sized =
            layout.fields.last().is_some_and(|last| last.bit_offset == layout.members_end_bit);
        match dialect.language {
            Language::Cpp if layout.is_empty => layout.size = layout.size.max(1),
            // Go keeps the address of a final zero-sized field inside the object.
            Language::Go if last_is_zero_sized && layout.size > 0 => layout.size += 1,
            _ => {}
        }
        layout.is_empty &= dialect.is_cpp();
        layout.size = within_limit(round_up(layout.size, layout.align.into()))?;
        layout.is_user_aligned |= declaration.align.is_some();
        // gcc lets a class stand for its own base part where the sizes agree, unless only a virtual
        // base asks for alignment. On ARM it forgets who asked, in a class as small as a register.
        let forgets = target.name.starts_with("arm-") && layout.size <= 8;
        if dialect.is_gcc()
            && layout.size == layout.nvsize
            && (self.is_base_user_aligned || forgets)
        {
            layout.nvalign = layout.align;
        }
        layout.fits_a_register = target.lowers_small_records(dialect)
            && sysv::fits_a_register(declaration, layout.size, target, known);
        if layout.fits_a_register
            && !layout.is_user_aligned
            && declaration.fields.iter().any(|field| field.ty.is_atomic)
        {
            (layout.align, layout.nvalign) = (layout.align.min(4), layout.nvalign.min(4));
        }
        layout.has_own_align = declaration.align.is_some();
        layout.pod_traits = PodTraits::new(declaration, layout.is_dynamic, known);
        layout.is_pod = non_pod_reason(declaration, &layout, target, known).is_none();
        layout.is_cpp03_pod = cpp03_reason(declaration, &layout, target, known).is_none();
        if layout.is_pod {
            layout.overlap_size = layout.size;
            layout.dsize = layout.size;
            layout.nvsize = layout.size;
        }
        for (base, placement) in declaration.bases.iter().zip(&mut layout.bases) {
            let shared =
                layout.virtual_bases.iter().find(|it| base.class.record() == Some(it.class));
            if let Some(shared) = shared.filter(|_| base.is_virtual) {
                *placement = shared.placement;
            }
        }
        layout.largest_empty = largest_empty(declaration, known);
        layout.holders = empties.into_holders();
        let claim = |(class, host, offset)| match host {
            Host::Direct(base) => {
                Claim { class, within: None, offset: layout.bases[base].offset() + offset }
            }
            Host::Virtual(within) => Claim { class, within: Some(within), offset },
            Host::Own => Claim { class, within: None, offset },
        };
        layout.claims = claims.into_iter().map(claim).collect();
        Ok(layout)
    }
}
