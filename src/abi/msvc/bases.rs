//! Places the bases: the non-virtual ones before the members, and the virtual ones last.

use super::builder::Builder;
use crate::abi::layout::{
    Layout, LayoutError, Layouts, Placement, VirtualBase, round_up, within_limit,
};
use crate::abi::rule::Rule;
use crate::model::{RecordId, Specials, VtordispMode};

const VTORDISP_BYTES: u32 = 4;

/// A direct base that is not virtual.
struct Direct<'a> {
    position: usize,
    id: RecordId,
    class: &'a Layout,
}

impl<'a, L: Layouts> Builder<'a, L> {
    /// Lists the virtual bases, each after its own, and returns the others.
    fn survey_bases(&mut self) -> Result<Vec<Direct<'a>>, LayoutError> {
        let (layout, mut direct) = (&mut self.layout, Vec::new());
        for (position, base) in self.declaration.bases.iter().enumerate() {
            let (id, class) = self.known.of(base.class)?;
            layout.has_virtual_functions |= class.has_virtual_functions;
            layout.is_empty &= class.is_empty;
            for inherited in &class.virtual_bases {
                layout.list_virtual_base(inherited.class, inherited.has_vtordisp);
            }
            if base.is_virtual {
                layout.list_virtual_base(id, false);
            } else {
                direct.push(Direct { position, id, class });
            }
        }
        layout.non_virtual_bases = direct.iter().map(|base| base.id).collect();
        layout.bases = vec![Placement::UNPLACED; self.declaration.bases.len()];
        layout.has_virtual_functions |= self.declaration.introduces_virtual;
        layout.is_dynamic = layout.has_virtual_functions || !layout.virtual_bases.is_empty();
        layout.is_empty &= !layout.is_dynamic;
        Ok(direct)
    }

    /// Bases that have a vfptr go first.
    pub fn place_non_virtual_bases(&mut self) -> Result<(), LayoutError> {
        let bases = self.survey_bases()?;
        let with_vptr = bases.iter().filter(|base| base.class.has_extendable_vptr);
        self.layout.primary_base = with_vptr.clone().next().map(|base| base.id);
        let others = bases.iter().filter(|base| !base.class.has_extendable_vptr);
        for (placed, base) in with_vptr.chain(others).enumerate() {
            if placed == 0 {
                self.layout.leads_with_zero_size = base.class.leads_with_zero_size;
            }
            self.layout.bases[base.position] = self.place_base(base.class, placed == 0)?;
        }

        let offset = |base: &Direct| self.layout.bases[base.position].offset();
        self.vbptr_site = bases.last().map_or(0, |base| offset(base) + base.class.nvsize);
        let shared = bases.iter().find_map(|base| {
            let (vbptr, _) = base.class.vbptr?;
            Some(offset(base) + vbptr)
        });
        let layout = &mut self.layout;
        layout.vbptr = shared.map(|offset| (offset, false));
        layout.has_own_vptr = self.declaration.introduces_virtual && layout.primary_base.is_none();
        layout.has_extendable_vptr = layout.has_own_vptr || layout.primary_base.is_some();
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
        let rule = if has_gap {
            Rule::ZeroSizedGap
        } else if class.is_empty {
            Rule::EmptyBase
        } else if is_first && class.has_extendable_vptr {
            Rule::PrimaryBase
        } else {
            Rule::Base
        };
        Ok(Placement::at_byte(offset, align, rule))
    }

    pub fn place_virtual_bases(&mut self) -> Result<(), LayoutError> {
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
        }
        self.layout.copy_virtual_placements(&self.declaration.bases);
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
}
