//! Rounds the size, and works out what a class that holds this one needs to know.

use super::builder::Builder;
use crate::abi::empties::largest_empty;
use crate::abi::layout::{
    Layout, LayoutError, Layouts, MachineMode, PodTraits, round_up, within_limit,
};
use crate::abi::machine_mode::machine_mode;
use crate::abi::measured::field_bits;
use crate::abi::pod::{cpp03_reason, non_pod_reason};
use crate::model::Language;

impl<L: Layouts> Builder<'_, L> {
    pub fn finish(mut self) -> Result<Layout, LayoutError> {
        self.layout.is_packed = self.is_packed();
        self.layout.overlap_size = self.overlap_size()?;
        self.round_size()?;
        self.layout.has_own_align = self.declaration.align.is_some();
        self.layout.is_user_aligned |= self.layout.has_own_align;
        if self.is_gcc() {
            self.adjust_gcc_alignment();
        }
        let Self { declaration, target, known, mut layout, empties, claims, .. } = self;
        layout.pod_traits = PodTraits::new(declaration, layout.is_dynamic, known);
        layout.is_pod = non_pod_reason(declaration, &layout, target, known).is_none();
        layout.is_cpp03_pod = cpp03_reason(declaration, &layout, target, known).is_none();
        if layout.is_pod {
            layout.overlap_size = layout.size;
            layout.dsize = layout.size;
            layout.nvsize = layout.size;
        }
        layout.largest_empty = largest_empty(declaration, known);
        layout.carriers = empties.into_carriers();
        layout.claims = claims.settle(&layout.bases);
        Ok(layout)
    }

    fn round_size(&mut self) -> Result<(), LayoutError> {
        let (layout, dialect) = (&mut self.layout, &self.declaration.dialect);
        layout.size = layout.size.max(self.least_size);
        match dialect.language {
            Language::Cpp if layout.is_empty => layout.size = layout.size.max(1),
            // Go keeps the address of a final zero-sized field inside the object.
            Language::Go if self.ends_with_nothing && layout.size > 0 => layout.size += 1,
            _ => {}
        }
        layout.is_empty &= dialect.is_cpp();
        layout.size = within_limit(round_up(layout.size, layout.align.into()))?;
        Ok(())
    }

    fn adjust_gcc_alignment(&mut self) {
        let Self { declaration, target, known, .. } = *self;
        let layout = &mut self.layout;
        // gcc lets a class stand for its own base part where the sizes agree, unless only a virtual
        // base asks for alignment.
        let forgets_who_asked = target.gcc_realigns_small_classes && layout.size <= 8;
        if layout.size == layout.nvsize && (self.is_base_user_aligned || forgets_who_asked) {
            layout.nvalign = layout.align;
        }
        if target.lowers_to_long_long(&declaration.dialect) {
            layout.mode = machine_mode(declaration, layout.size, target, known);
        }
        layout.unlowered_align = layout.align;
        if layout.mode == MachineMode::Integer && !layout.is_user_aligned {
            (layout.align, layout.nvalign) = (layout.align.min(4), layout.nvalign.min(4));
        }
    }

    /// The room that the class takes as a `[[no_unique_address]]` member. gcc looks for the end of
    /// the last part. Version 12 measures a bit-field from the byte that it starts in, and can fall short.
    fn overlap_size(&self) -> Result<u64, LayoutError> {
        let (declaration, layout) = (self.declaration, &self.layout);
        if !self.is_gcc() {
            return Ok(layout.dsize.max(layout.nvsize));
        }
        let mut end = if layout.is_dynamic { self.target.pointer.into() } else { 0 };
        for (field, placed) in declaration.fields.iter().zip(&layout.fields) {
            let bits = field_bits(field, declaration, self.target, self.known)?;
            let extent = if bits.taken == 0 { bits.size } else { bits.taken };
            let start = if declaration.dialect.version > 12 {
                placed.bit_offset
            } else {
                placed.offset() * 8
            };
            end = end.max((start + extent).div_ceil(8));
        }
        for (base, placed) in declaration.bases.iter().zip(&layout.bases) {
            if !base.is_virtual {
                let (_, class) = self.known.of(base.class)?;
                let extent = if class.is_empty { class.size } else { class.nvsize };
                end = end.max(placed.offset() + extent);
            }
        }
        for base in &layout.virtual_bases {
            let class = self.class(base.class)?;
            let extent = if class.is_empty && class.is_pod { 0 } else { class.nvsize };
            end = end.max(base.placement.offset() + extent);
        }
        Ok(end)
    }
}
