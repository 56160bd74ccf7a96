//! A class while it is being laid out.

use crate::abi::empties::Empties;
use crate::abi::layout::{Layout, Layouts};
use crate::abi::target::Target;
use crate::model::Declaration;

/// `align` under the packing in force. A `#pragma pack` above the size of a pointer is ignored.
pub(super) fn capped(align: u32, declaration: &Declaration, target: &Target) -> u32 {
    let pragma = declaration.pack.filter(|&pack| pack <= target.pointer);
    let pack = if declaration.is_packed { Some(1) } else { pragma };
    pack.or(declaration.dialect.default_pack).map_or(align, |pack| align.min(pack))
}

pub(super) struct Builder<'a, L> {
    pub declaration: &'a Declaration,
    pub target: &'a Target,
    pub known: &'a L,
    pub layout: Layout,
    /// Members only, and only if one of them is `[[msvc::no_unique_address]]`.
    pub empties: Empties<'a, L>,
    pub tracks_empties: bool,
    pub previous_ends_with_zero_size: bool,
    /// The end of the last declared non-virtual base.
    pub vbptr_site: u64,
}

impl<'a, L: Layouts> Builder<'a, L> {
    pub fn new(declaration: &'a Declaration, target: &'a Target, known: &'a L) -> Self {
        // On x86 nothing is required at first, which leaves the final size unrounded.
        let required_align = u32::from(target.pointer == 8);
        Self {
            declaration,
            target,
            known,
            layout: Layout { align: 1, required_align, is_empty: true, ..Layout::default() },
            empties: Empties::new(declaration, known),
            tracks_empties: !declaration.is_union
                && declaration.fields.iter().any(|field| field.no_unique_address),
            previous_ends_with_zero_size: false,
            vbptr_site: 0,
        }
    }

    pub fn capped(&self, align: u32) -> u32 {
        capped(align, self.declaration, self.target)
    }
}
