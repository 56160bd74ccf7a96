//! A class while it is being laid out.

use super::claims::Claims;
use crate::abi::empties::Empties;
use crate::abi::layout::{EmptyCarrier, Layout, LayoutError, Layouts, Placement, round_up};
use crate::abi::sysv;
use crate::abi::target::Target;
use crate::model::{Declaration, Field, RecordId};

pub(super) struct Builder<'a, L> {
    pub declaration: &'a Declaration,
    pub target: &'a Target,
    pub known: &'a L,
    pub layout: Layout,
    pub empties: Empties<'a, L>,
    pub claims: Claims,
    /// clang keeps the whole of a `[[no_unique_address]]` member inside the object.
    pub least_size: u64,
    /// Bits left in a last Microsoft bit-field unit, which gcc skips again before a virtual base.
    pub unit_rest: u64,
    /// Whether `alignas` reaches the non-virtual part.
    pub is_base_user_aligned: bool,
    /// The last member takes no room.
    pub ends_with_nothing: bool,
}

impl<'a, L: Layouts> Builder<'a, L> {
    pub fn new(declaration: &'a Declaration, target: &'a Target, known: &'a L) -> Self {
        Self {
            declaration,
            target,
            known,
            layout: Layout { align: 1, ..Layout::default() },
            empties: Empties::new(declaration, known),
            claims: Claims::default(),
            least_size: 0,
            unit_rest: 0,
            is_base_user_aligned: false,
            ends_with_nothing: false,
        }
    }

    pub fn is_gcc(&self) -> bool {
        self.declaration.dialect.is_gcc()
    }

    pub fn class(&self, id: RecordId) -> Result<&'a Layout, LayoutError> {
        self.known.layout(id).ok_or(LayoutError::Incomplete)
    }

    /// The class of a member, or of its elements.
    pub fn class_of(&self, field: &Field) -> Option<&'a Layout> {
        self.known.layout(field.ty.element.record()?)
    }

    /// gcc drops the attribute from a class once it has passed over a member.
    pub fn is_packed(&self) -> bool {
        let Declaration { dialect, fields, .. } = self.declaration;
        let resists =
            |field| sysv::resists_packing(field, self.class_of(field), dialect, self.target);
        sysv::is_packed(self.declaration) && !(self.is_gcc() && fields.iter().any(resists))
    }

    pub fn set_virtual_base(&mut self, id: RecordId, placement: Placement) {
        if let Some(base) = self.layout.virtual_bases.iter_mut().find(|base| base.class == id) {
            base.placement = placement;
        }
    }

    /// The first offset from `start` at which `group` clashes with nothing. gcc steps by the
    /// type's `natural` alignment, even under packing.
    pub fn first_free(
        &self,
        group: &[EmptyCarrier],
        mut start: u64,
        align: u32,
        natural: u32,
    ) -> Result<u64, LayoutError> {
        let step = if self.is_gcc() { natural } else { align };
        while self.clashes_at(group, round_up(start, align.into()))? {
            start += u64::from(step);
        }
        Ok(round_up(start, align.into()))
    }

    pub fn clashes_at(&self, group: &[EmptyCarrier], offset: u64) -> Result<bool, LayoutError> {
        for carrier in group {
            if self
                .empties
                .clashes(&EmptyCarrier { offset: offset + carrier.offset, ..*carrier })?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
