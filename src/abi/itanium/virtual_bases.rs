//! Lists and places the virtual bases, and decides whether a class is nearly empty.

use super::builder::Builder;
use super::claims::Host;
use crate::abi::layout::{LayoutError, Layouts, Placement, VirtualBase};
use crate::abi::measured::field_bits;
use crate::abi::rule::Rule;
use crate::model::{Extent, Field};

impl<L: Layouts> Builder<'_, L> {
    /// Lists the virtual bases in graph order, and notes what else the class inherits.
    pub fn survey_bases(&mut self) -> Result<(), LayoutError> {
        let layout = &mut self.layout;
        layout.has_virtual_functions = self.declaration.introduces_virtual;
        layout.is_empty = true;
        layout.bases = vec![Placement::UNPLACED; self.declaration.bases.len()];
        for (position, base) in self.declaration.bases.iter().enumerate() {
            let (id, class) = self.known.of(base.class)?;
            layout.has_virtual_functions |= class.has_virtual_functions;
            layout.is_empty &= class.is_empty;
            if base.is_virtual {
                layout.list_virtual_base(id, false);
            }
            for &VirtualBase { class: inherited, .. } in &class.virtual_bases {
                layout.list_virtual_base(inherited, false);
            }
            let host = if base.is_virtual { Host::Virtual(id) } else { Host::Direct(position) };
            self.claims.inherit(class, host);
        }
        layout.is_dynamic = layout.has_virtual_functions || !layout.virtual_bases.is_empty();
        layout.is_empty &= !layout.is_dynamic;
        Ok(())
    }

    /// Fixes `nvsize` and `nvalign`, which the virtual bases do not count towards.
    pub fn close_non_virtual_part(&mut self) -> Result<(), LayoutError> {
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
        if !self.is_gcc() {
            return Ok(self.layout.nvsize == u64::from(self.target.pointer));
        }
        for (base, placement) in self.declaration.bases.iter().zip(&self.layout.bases) {
            let (_, class) = self.known.of(base.class)?;
            let is_compact = class.is_empty && class.bases.iter().all(|at| at.bit_offset == 0);
            let adds_nothing = placement.bit_offset == 0 && (class.is_nearly_empty || is_compact);
            if !base.is_virtual && !adds_nothing {
                return Ok(false);
            }
        }
        let takes_no_room = |field: &Field| {
            let bits = field_bits(field, self.declaration, self.target, self.known);
            field.ty.extent == Extent::Single && bits.is_ok_and(|bits| bits.taken == 0)
        };
        Ok(self.declaration.fields.iter().all(takes_no_room))
    }

    /// A claimed virtual base is placed together with the subobject that claims it.
    pub fn place_virtual_bases(&mut self) -> Result<(), LayoutError> {
        for position in 0..self.layout.virtual_bases.len() {
            let id = self.layout.virtual_bases[position].class;
            if !self.claims.contains(id) {
                let placement = self.place_base(id, Host::Virtual(id), Rule::VirtualBase)?;
                self.layout.virtual_bases[position].placement = placement;
            }
        }
        self.layout.copy_virtual_placements(&self.declaration.bases);
        Ok(())
    }
}
