//! Records and classes under the Microsoft ABI.

use super::cursor::{Cursor, Footprint, Shape};
use super::empties::{Empties, Holder, Role, largest_empty};
use super::layout::{Measured, within_limit};
use super::{Layout, LayoutError, Layouts, Placement, Rule, Target, VirtualBase, round_up};
use crate::model::{Declaration, Extent, Field, Language, RecordId, Specials, VtordispMode};

const VTORDISP_BYTES: u32 = 4;

pub(super) fn lay_out(
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
    members_end: Option<u64>,
) -> Result<Layout, LayoutError> {
    // On x86 nothing is required at first, which leaves the final size unrounded.
    let required_align = u32::from(target.pointer == 8);
    let mut builder = Builder {
        declaration,
        target,
        known,
        layout: Layout { align: 1, required_align, is_empty: true, ..Layout::default() },
        empties: Empties::new(declaration, known),
        tracks_empties: !declaration.is_union
            && declaration.fields.iter().any(|field| field.no_unique_address),
        previous_ends_with_zero_size: false,
        vbptr_site: 0,
    };
    builder.place_non_virtual_bases()?;
    builder.place_members(members_end)?;
    builder.insert_pointers();
    builder.place_virtual_bases()?;
    builder.finish()
}

fn capped(align: u32, declaration: &Declaration, target: &Target) -> u32 {
    let pragma = declaration.pack.filter(|&pack| pack <= target.pointer);
    let pack = if declaration.is_packed { Some(1) } else { pragma };
    pack.or(declaration.dialect.default_pack).map_or(align, |pack| align.min(pack))
}

pub(super) fn measure(
    field: &Field,
    declaration: &Declaration,
    target: &Target,
    known: &impl Layouts,
) -> Result<Shape, LayoutError> {
    let measured = Measured::new(&field.ty, &declaration.dialect, target, known)?;
    let class = measured.class.filter(|_| !field.ty.is_atomic);
    let of_class = class.filter(|class| class.has_own_align).map(|class| class.align);
    let of_type = field.ty.align.or(of_class).unwrap_or(0);
    let inherited = class.map_or(0, |class| class.required_align);
    let required = field.align.unwrap_or(0).max(of_type).max(inherited);
    let packed = if field.is_packed { 1 } else { capped(measured.align, declaration, target) };
    let align = packed.max(required);

    let (unit, align_bits) = (measured.size * 8, u64::from(align) * 8);
    let footprint = match field.bit_width.map(u64::from) {
        None => Footprint::Whole { size: unit, align: align_bits },
        Some(0) => Footprint::UnitBreak { align: align_bits },
        Some(width) => Footprint::UnitBits { width: width.min(unit), unit, align: align_bits },
    };
    let rule = match align.cmp(&measured.align) {
        _ if declaration.is_union => Rule::UnionMember,
        std::cmp::Ordering::Less => Rule::Packing,
        std::cmp::Ordering::Greater => Rule::RequestedAlignment,
        std::cmp::Ordering::Equal if field.ty.extent == Extent::Flexible => Rule::FlexibleArray,
        std::cmp::Ordering::Equal => Rule::NaturalAlignment,
    };
    let is_bit_field = field.bit_width.is_some();
    Ok(Shape {
        footprint,
        record_align: if is_bit_field && declaration.is_union { 1 } else { align },
        required_align: if is_bit_field { 0 } else { required },
        rule,
    })
}

struct Builder<'a, L> {
    declaration: &'a Declaration,
    target: &'a Target,
    known: &'a L,
    layout: Layout,
    /// Members only, and only if one of them is `[[msvc::no_unique_address]]`.
    empties: Empties<'a, L>,
    tracks_empties: bool,
    previous_ends_with_zero_size: bool,
    /// The end of the last declared non-virtual base.
    vbptr_site: u64,
}

impl<'a, L: Layouts> Builder<'a, L> {
    fn capped(&self, align: u32) -> u32 {
        capped(align, self.declaration, self.target)
    }

    fn place_non_virtual_bases(&mut self) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        let mut bases = Vec::with_capacity(declaration.bases.len());
        for (position, base) in declaration.bases.iter().enumerate() {
            let (id, class) = self.known.of(base.class)?;
            self.layout.has_virtual_functions |= class.has_virtual_functions;
            self.layout.is_empty &= class.is_empty && !base.is_virtual;
            let inherited = class.virtual_bases.iter().map(|it| (it.class, it.has_vtordisp));
            for (class, has_vtordisp) in inherited.chain(base.is_virtual.then_some((id, false))) {
                let listed = &mut self.layout.virtual_bases;
                match listed.iter_mut().find(|it| it.class == class) {
                    Some(listed) => listed.has_vtordisp |= has_vtordisp,
                    None => listed.push(VirtualBase {
                        class,
                        placement: Placement::UNPLACED,
                        has_vtordisp,
                    }),
                }
            }
            if !base.is_virtual {
                bases.push((position, id, class));
            }
        }
        self.layout.non_virtual_bases = bases.iter().map(|base| base.1).collect();
        self.layout.bases = vec![Placement::UNPLACED; declaration.bases.len()];

        let with_vptr = bases.iter().filter(|base| base.2.has_extendable_vptr);
        self.layout.primary_base = with_vptr.clone().next().map(|base| base.1);
        let others = bases.iter().filter(|base| !base.2.has_extendable_vptr);
        for (placed, &(position, _, class)) in with_vptr.chain(others).enumerate() {
            if placed == 0 {
                self.layout.leads_with_zero_size = class.leads_with_zero_size;
            }
            self.layout.bases[position] = self.place_base(class, placed == 0)?;
        }

        let offset = |position: usize| self.layout.bases[position].offset();
        self.vbptr_site = bases.last().map_or(0, |base| offset(base.0) + base.2.nvsize);
        let shared = bases.iter().find_map(|base| Some(offset(base.0) + base.2.vbptr?.0));
        let layout = &mut self.layout;
        layout.vbptr = shared.map(|offset| (offset, false));
        layout.has_own_vptr = declaration.introduces_virtual && layout.primary_base.is_none();
        layout.has_extendable_vptr = layout.has_own_vptr || layout.primary_base.is_some();
        layout.has_virtual_functions |= declaration.introduces_virtual;
        layout.is_dynamic = layout.has_virtual_functions || !layout.virtual_bases.is_empty();
        layout.is_empty &= !layout.is_dynamic;
        Ok(())
    }

    fn needs_gap_before(&self, class: &Layout) -> bool {
        self.previous_ends_with_zero_size
            && class.leads_with_zero_size
            && !self.declaration.empty_bases
    }

    /// Takes on a base's alignment, and returns the alignment to place it at.
    fn adopt(&mut self, class: &Layout) -> u32 {
        let align = self.capped(class.align);
        self.layout.align = self.layout.align.max(align);
        self.layout.required_align = self.layout.required_align.max(class.required_align);
        self.layout.ends_with_zero_size = class.ends_with_zero_size;
        self.previous_ends_with_zero_size = class.ends_with_zero_size;
        align.max(class.required_align)
    }

    fn place_base(&mut self, class: &Layout, is_first: bool) -> Result<Placement, LayoutError> {
        let has_gap = self.needs_gap_before(class);
        let align = self.adopt(class);
        if self.declaration.empty_bases && class.is_empty && class.nvsize == 0 {
            return Ok(Placement::at_byte(0, align, Rule::EmptyBase));
        }
        let offset = round_up(self.layout.size + u64::from(has_gap), align.into());
        self.layout.size = within_limit(offset + class.nvsize)?;
        let rule = match () {
            () if has_gap => Rule::ZeroSizedGap,
            () if class.is_empty => Rule::EmptyBase,
            () if is_first && class.has_extendable_vptr => Rule::PrimaryBase,
            () => Rule::Base,
        };
        Ok(Placement::at_byte(offset, align, rule))
    }

    fn place_members(&mut self, forced_end: Option<u64>) -> Result<(), LayoutError> {
        let declaration = self.declaration;
        self.layout.members_start = self.layout.size;
        self.layout.has_fields = !declaration.fields.is_empty();
        let mut cursor = Cursor::at_byte(self.layout.size);
        // Past the cursor only where an empty member is.
        let mut end = cursor.end();
        for field in &declaration.fields {
            let shape = measure(field, declaration, self.target, self.known)?;
            let is_break = matches!(shape.footprint, Footprint::UnitBreak { .. });
            let counts = cursor.has_open_unit() || !is_break;
            if declaration.is_union {
                cursor = Cursor::at_byte(0);
                if is_break && counts {
                    end = end.max(
                        Measured::new(&field.ty, &declaration.dialect, self.target, self.known)?
                            .size
                            * 8,
                    );
                }
            } else if field.bit_width.is_some() && end > cursor.end() && counts {
                cursor = Cursor::at_byte(end / 8);
            }
            let placement = self.place_member(field, &shape, &mut cursor)?;
            if counts && placement.rule != Rule::BitFieldJoinsUnit {
                self.layout.align = self.layout.align.max(shape.record_align);
            }
            self.layout.required_align = self.layout.required_align.max(shape.required_align);
            self.layout.is_empty &= is_break || placement.rule == Rule::EmptyMember;
            self.layout.fields.push(placement);
            end = end.max(cursor.end());
            if placement.rule == Rule::EmptyMember {
                end = end.max(placement.bit_offset + shape.footprint.payload());
            }
            within_limit(end / 8)?;
        }
        self.layout.members_end_bit = forced_end.unwrap_or(end);
        self.layout.size = self.layout.members_end_bit.div_ceil(8);
        Ok(())
    }

    fn place_member(
        &mut self,
        field: &Field,
        shape: &Shape,
        cursor: &mut Cursor,
    ) -> Result<Placement, LayoutError> {
        let (declaration, align) = (self.declaration, shape.footprint.align() / 8);
        let class = field.ty.element.record().filter(|_| !field.ty.is_atomic);
        let mut rule = shape.rule;
        if let Some((id, class)) = class.and_then(|id| Some((id, self.known.layout(id)?))) {
            self.layout.ends_with_zero_size = class.ends_with_zero_size;
            if self.tracks_empties {
                let vanishes = field.no_unique_address
                    && field.ty.single_record().is_some()
                    && class.is_empty
                    && !class.has_fields;
                let (data_end, count) =
                    (round_up(cursor.end() / 8, align), field.ty.extent.count());
                let mut holder = Holder {
                    class: id,
                    offset: if vanishes { 0 } else { data_end },
                    count,
                    role: Role::Member,
                };
                while self.empties.clashes(&holder)? {
                    let skips_data =
                        holder.offset == 0 && data_end > 0 && !declaration.bases.is_empty();
                    (holder.offset, rule) = (
                        if skips_data { data_end } else { holder.offset + align },
                        Rule::DistinctAddress,
                    );
                }
                self.empties.add(holder, field.no_unique_address);
                *cursor = Cursor::at_byte(if vanishes { cursor.end() / 8 } else { holder.offset });
                if vanishes {
                    return Ok(Placement::at_byte(holder.offset, align as u32, Rule::EmptyMember));
                }
            }
        }
        let (bit_offset, bit_field_rule) = cursor.place(shape.footprint);
        Ok(Placement { bit_offset, align: align as u32, rule: bit_field_rule.unwrap_or(rule) })
    }

    /// The parts that hold an empty class, for users that have `[[msvc::no_unique_address]]` members.
    fn holders(&self) -> Vec<Holder> {
        let (declaration, layout, mut all) =
            (self.declaration, &self.layout, Empties::new(self.declaration, self.known));
        let holder = |class, placed: &Placement, count, role| Holder {
            class,
            offset: placed.offset(),
            count,
            role,
        };
        let bases = declaration.bases.iter().zip(&layout.bases).filter(|it| !it.0.is_virtual);
        let bases = bases
            .filter_map(|(base, placed)| Some(holder(base.class.record()?, placed, 1, Role::Base)));
        let fields = declaration.fields.iter().zip(&layout.fields);
        let fields = fields.filter_map(|(it, placed)| {
            Some(holder(it.ty.element.record()?, placed, it.ty.extent.count(), Role::Member))
        });
        let shared = layout
            .virtual_bases
            .iter()
            .map(|it| holder(it.class, &it.placement, 1, Role::VirtualBase));
        bases.chain(fields).chain(shared).for_each(|it| all.add(it, true));
        all.into_holders()
    }

    /// MSVC lays a class out without its vbptr and vfptr, then moves the rest up to make room,
    /// by a multiple of the class's alignment.
    fn insert_pointers(&mut self) {
        let pointer = u64::from(self.target.pointer);
        let pointer_align = self.capped(self.target.pointer);
        let step = u64::from(self.layout.align.max(self.layout.required_align));
        let has_own_vbptr = self.layout.vbptr.is_none() && !self.layout.virtual_bases.is_empty();
        if has_own_vbptr {
            let offset = round_up(self.vbptr_site, pointer_align.into());
            self.shift(self.vbptr_site, round_up(offset + pointer - self.vbptr_site, step));
            self.layout.vbptr = Some((offset, true));
        }
        if self.layout.has_own_vptr {
            let distance = round_up(pointer, step);
            self.shift(0, distance);
            if let Some((offset, _)) = &mut self.layout.vbptr {
                *offset += distance;
            }
        }
        if has_own_vbptr || self.layout.has_own_vptr {
            self.layout.align = self.layout.align.max(pointer_align);
        }
        let is_cpp = self.declaration.dialect.is_cpp();
        let rounding = if is_cpp { self.capped(self.layout.align) } else { self.layout.align };
        let layout = &mut self.layout;
        layout.size = round_up(layout.size, rounding.into());
        layout.nvsize = layout.size;
        layout.required_align = layout.required_align.max(self.declaration.align.unwrap_or(0));
    }

    /// Moves all members, and the bases at or past `site`.
    fn shift(&mut self, site: u64, distance: u64) {
        let layout = &mut self.layout;
        let bases = layout.bases.iter_mut().filter(|base| base.offset() >= site);
        for placement in bases.chain(&mut layout.fields) {
            placement.bit_offset += distance * 8;
        }
        layout.size += distance;
    }

    fn place_virtual_bases(&mut self) -> Result<(), LayoutError> {
        let known = self.known;
        let class_of = |id| known.layout(id).ok_or(LayoutError::Incomplete);
        for base in &self.layout.virtual_bases {
            self.layout.required_align =
                self.layout.required_align.max(class_of(base.class)?.required_align);
        }
        let gap_align = self.capped(VTORDISP_BYTES).max(self.layout.required_align);
        self.previous_ends_with_zero_size = false;
        for position in 0..self.layout.virtual_bases.len() {
            let VirtualBase { class: id, has_vtordisp, .. } = self.layout.virtual_bases[position];
            let class = class_of(id)?;
            let has_vtordisp = has_vtordisp || self.wants_vtordisp(id, class);
            let has_gap = self.needs_gap_before(class);
            if has_vtordisp || has_gap {
                self.layout.size =
                    round_up(self.layout.size, gap_align.into()) + u64::from(VTORDISP_BYTES);
                self.layout.align = self.layout.align.max(gap_align);
            }
            let align = self.adopt(class);
            let offset = round_up(self.layout.size, align.into());
            self.layout.size = within_limit(offset + class.nvsize)?;
            let rule =
                if has_gap && !has_vtordisp { Rule::ZeroSizedGap } else { Rule::VirtualBase };
            let placement = Placement::at_byte(offset, align, rule);
            self.layout.virtual_bases[position] =
                VirtualBase { class: id, placement, has_vtordisp };
            for (base, slot) in self.declaration.bases.iter().zip(&mut self.layout.bases) {
                if base.is_virtual && base.class.record() == Some(id) {
                    *slot = placement;
                }
            }
        }
        Ok(())
    }

    fn wants_vtordisp(&self, id: RecordId, class: &Layout) -> bool {
        let constructs = Specials::USER_CTOR
            | Specials::DEFAULTED_CTOR
            | Specials::USER_DTOR
            | Specials::DEFAULTED_DTOR;
        match self.declaration.vtordisp {
            VtordispMode::Never => false,
            VtordispMode::Always => class.has_extendable_vptr,
            VtordispMode::Default => {
                self.declaration.specials.any(constructs) && self.overrides_within(id)
            }
        }
    }

    /// Whether this class overrides a function that `id`, or a non-virtual base of it, introduced.
    fn overrides_within(&self, id: RecordId) -> bool {
        let bases = self.known.layout(id).map_or(&[][..], |class| &class.non_virtual_bases);
        self.declaration.overrides.contains(&id)
            || bases.iter().any(|&base| self.overrides_within(base))
    }

    fn finish(mut self) -> Result<Layout, LayoutError> {
        (self.layout.holders, self.layout.largest_empty) =
            (self.holders(), largest_empty(self.declaration, self.known));
        let required = self.layout.required_align;
        if required > 0 {
            self.layout.align = self.layout.align.max(required);
            let rounding = self.capped(self.layout.align).max(required);
            self.layout.size = round_up(self.layout.size, rounding.into());
        }
        let (declaration, mut layout) = (self.declaration, self.layout);
        let language = declaration.dialect.language;
        if layout.size == 0 && language != Language::Rust {
            if !(declaration.empty_bases && layout.is_empty) {
                layout.leads_with_zero_size = true;
                layout.ends_with_zero_size = true;
            }
            let least = if language == Language::Cpp { 1 } else { 4 };
            layout.size = if required >= least { layout.align } else { least }.into();
        }
        layout.is_empty &= language == Language::Cpp;
        layout.dsize = within_limit(layout.size)?;
        layout.nvalign = layout.align;
        layout.has_own_align = declaration.align.is_some();
        (layout.is_pod, layout.overlap_size) = (true, layout.size);
        Ok(layout)
    }
}
