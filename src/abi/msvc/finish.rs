//! Makes room for the vfptr and the vbptr, and rounds the size.

use super::builder::Builder;
use crate::abi::empties::{Empties, largest_empty};
use crate::abi::layout::{
    EmptyCarrier, Layout, LayoutError, Layouts, PartRole, Placement, round_up, within_limit,
};
use crate::model::Language;

impl<L: Layouts> Builder<'_, L> {
    /// MSVC lays a class out without its vbptr and vfptr, then moves the rest up to make room,
    /// by a multiple of the class's alignment.
    pub fn insert_pointers(&mut self) {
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

    /// The parts that hold an empty class, for users that have `[[msvc::no_unique_address]]` members.
    fn carriers(&self) -> Vec<EmptyCarrier> {
        let (declaration, layout) = (self.declaration, &self.layout);
        let mut all = Empties::new(declaration, self.known);
        let mut add = |class, placed: &Placement, count, role| {
            all.add(EmptyCarrier { class, offset: placed.offset(), count, role }, true);
        };
        for (base, placed) in declaration.bases.iter().zip(&layout.bases) {
            if let (Some(class), false) = (base.class.record(), base.is_virtual) {
                add(class, placed, 1, PartRole::Base);
            }
        }
        for (field, placed) in declaration.fields.iter().zip(&layout.fields) {
            if let Some(class) = field.ty.element.record() {
                add(class, placed, field.ty.extent.count(), PartRole::Member);
            }
        }
        for base in &layout.virtual_bases {
            add(base.class, &base.placement, 1, PartRole::VirtualBase);
        }
        all.into_carriers()
    }

    pub fn finish(mut self) -> Result<Layout, LayoutError> {
        self.layout.carriers = self.carriers();
        self.layout.largest_empty = largest_empty(self.declaration, self.known);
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
