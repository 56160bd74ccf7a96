//! Records under the System V ABI, and classes under the Itanium C++ ABI.

use super::cursor::{Cursor, Footprint, Shape};
use super::empties::{Empties, Holder, Role};
use super::layout::{Claim, within_limit};
use super::pod::{PodTraits, non_pod_reason};
use super::{Layout, LayoutError, Layouts, Placement, Rule, Target, VirtualBase, round_up, sysv};
use crate::model::{Declaration, Field, Language, RecordId};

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
        empties: Empties::new(known),
        claims: Vec::new(),
        has_clash: false,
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
    has_clash: bool,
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

    fn place_vptr(&mut self) {
        let natural =
            if sysv::is_packed(self.declaration) { 1 } else { self.target.pointer_align() };
        self.layout.has_own_vptr = true;
        self.layout.align = sysv::capped(natural, self.declaration);
        self.layout.size = self.target.pointer.into();
        self.layout.data_size = self.layout.size;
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

    /// The first offset from `start`, in steps of `align`, at which `group` clashes with nothing.
    fn first_free(&mut self, group: &[Holder], start: u64, align: u32) -> Result<u64, LayoutError> {
        let mut offset = start;
        while self.clashes_at(group, offset)? {
            offset += u64::from(align);
        }
        Ok(offset)
    }

    fn clashes_at(&mut self, group: &[Holder], offset: u64) -> Result<bool, LayoutError> {
        for holder in group {
            if self.empties.clashes(&Holder { offset: offset + holder.offset, ..*holder })? {
                self.has_clash = true;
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
            true => class.base_align,
            false => sysv::capped(class.base_align, self.declaration),
        };
        let start = if fits_at_zero { 0 } else { round_up(self.layout.data_size, align.into()) };
        let offset = self.first_free(&group, start, align)?;

        if class.is_empty {
            self.layout.size = self.layout.size.max(offset + class.size);
        } else {
            self.layout.data_size = within_limit(offset + class.base_size)?;
            self.layout.size = self.layout.size.max(self.layout.data_size);
        }
        self.layout.align = self.layout.align.max(align);
        for (position, holder) in group.into_iter().enumerate() {
            let offset = offset + holder.offset;
            self.empties.add(Holder { offset, ..holder });
            if position > 0 {
                let placement = Placement::at_byte(offset, align, Rule::SharedVirtualBase);
                self.set_virtual_base(holder.class, placement);
            }
        }
        let rule = match () {
            () if fits_at_zero => Rule::EmptyBase,
            () if class.is_empty || offset != start => Rule::DistinctAddress,
            () => rule,
        };
        Ok(Placement::at_byte(offset, align, rule))
    }

    fn place_members(&mut self, forced_end: Option<u64>) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        let size_of_bases = self.layout.size;
        self.layout.members_start = self.layout.data_size;
        self.layout.fields.reserve_exact(declaration.fields.len());
        let mut cursor = Cursor::at_byte(self.layout.data_size);
        let mut end = cursor.end();
        for field in &declaration.fields {
            let shape = sysv::measure(field, declaration, self.target, self.known)?;
            let had_open_unit = cursor.has_open_unit();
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
            self.layout.size = size_of_bases;
        }
        self.layout.members_end_bit = forced_end.unwrap_or(end);
        self.layout.data_size = self.layout.members_end_bit.div_ceil(8);
        self.layout.size = self.layout.size.max(self.layout.data_size);
        Ok(())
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
            let offset = self.first_free(&[holder], start, align)?;
            (offset, if vanishes || offset != start { Rule::DistinctAddress } else { shape.rule })
        };
        self.empties.add(Holder { offset, ..holder });
        if !vanishes {
            *cursor = Cursor::at_byte(offset);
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
        layout.base_size = layout.size;
        layout.base_align = layout.align;
        self.layout.is_nearly_empty = self.layout.is_dynamic && self.is_nearly_empty()?;
        Ok(())
    }

    /// clang measures the class. gcc looks at what is in it, and where.
    fn is_nearly_empty(&self) -> Result<bool, LayoutError> {
        let pointer = u64::from(self.target.pointer);
        if !self.declaration.dialect.is_gcc() {
            return Ok(self.layout.base_size == pointer);
        }
        for (base, placement) in self.declaration.bases.iter().zip(&self.layout.bases) {
            let (_, class) = self.known.of(base.class)?;
            let is_slight = class.is_nearly_empty
                || (class.is_empty && class.bases.iter().all(|it| it.bit_offset == 0));
            if !base.is_virtual && (placement.bit_offset != 0 || !is_slight) {
                return Ok(false);
            }
        }
        let is_slight = |(field, placement): (&Field, &Placement)| {
            field.bit_width == Some(0)
                || matches!(placement.rule, Rule::EmptyMember)
                || (field.no_unique_address && placement.rule == Rule::DistinctAddress)
        };
        let mut fields = self.declaration.fields.iter().zip(&self.layout.fields);
        Ok(self.layout.data_size <= pointer.max(self.layout.members_start) && fields.all(is_slight))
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

    fn finish(self) -> Result<Layout, LayoutError> {
        let Self { declaration, target, known, mut layout, empties, claims, has_clash } = self;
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
        layout.is_packed = sysv::is_packed(declaration);
        layout.has_own_align = declaration.align.is_some();
        layout.pod_traits = PodTraits::new(declaration, layout.is_dynamic, has_clash, known);
        layout.is_pod = non_pod_reason(declaration, &layout, target, known).is_none();
        if layout.is_pod {
            layout.data_size = layout.size;
            layout.base_size = layout.size;
        }
        for (base, placement) in declaration.bases.iter().zip(&mut layout.bases) {
            let shared =
                layout.virtual_bases.iter().find(|it| base.class.record() == Some(it.class));
            if let Some(shared) = shared.filter(|_| base.is_virtual) {
                *placement = shared.placement;
            }
        }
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
