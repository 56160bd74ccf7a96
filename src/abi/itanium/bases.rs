//! Places the vptr or the primary base, and then the other non-virtual bases.

use super::builder::Builder;
use super::claims::Host;
use crate::abi::layout::{EmptyCarrier, LayoutError, Layouts, Placement, round_up, within_limit};
use crate::abi::rule::Rule;
use crate::abi::sysv;
use crate::model::RecordId;

impl<L: Layouts> Builder<'_, L> {
    pub fn place_non_virtual_bases(&mut self) -> Result<(), LayoutError> {
        let declaration = self.declaration;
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

    /// The first nearly empty virtual base that no base has claimed, or else the first of all.
    fn choose_virtual_primary(&self) -> Option<RecordId> {
        let classes = self.layout.virtual_bases.iter().map(|base| base.class);
        let mut nearly_empty =
            classes.filter(|&id| self.class(id).is_ok_and(|class| class.is_nearly_empty));
        nearly_empty.clone().find(|&id| !self.claims.contains(id)).or_else(|| nearly_empty.next())
    }

    fn place_virtual_primary(&mut self, id: RecordId) -> Result<(), LayoutError> {
        self.layout.primary_base = Some(id);
        self.claims.take_as_own_primary(id);
        let placement = self.place_base(id, Host::Virtual(id), Rule::SharedVirtualBase)?;
        self.set_virtual_base(id, placement);
        Ok(())
    }

    fn place_vptr(&mut self) {
        let natural =
            if self.is_packed() { 1 } else { self.target.pointer_align(&self.declaration.dialect) };
        self.layout.has_own_vptr = true;
        self.layout.align = sysv::capped(natural, self.declaration);
        self.layout.size = self.target.pointer.into();
        self.layout.dsize = self.layout.size;
    }

    /// Places a base of any kind, with the virtual bases that its subobjects claim.
    pub fn place_base(
        &mut self,
        id: RecordId,
        host: Host,
        rule: Rule,
    ) -> Result<Placement, LayoutError> {
        let class = self.class(id)?;
        let group = self.claims.group(id, host);
        let is_gcc = self.is_gcc();
        let fits_at_zero = class.is_empty && !self.clashes_at(&group, 0)?;
        // No pack reaches an empty base at offset 0, and with gcc none reaches any empty base.
        let resists_pack = fits_at_zero || (class.is_empty && is_gcc);
        let align = if resists_pack {
            class.nvalign
        } else {
            sysv::capped(class.nvalign, self.declaration)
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
        for (position, carrier) in group.into_iter().enumerate() {
            let offset = offset + carrier.offset;
            self.empties.add(EmptyCarrier { offset, ..carrier }, class.is_empty);
            if position > 0 {
                let placement = Placement::at_byte(offset, align, Rule::SharedVirtualBase);
                self.set_virtual_base(carrier.class, placement);
            }
        }
        let rule = if fits_at_zero {
            Rule::EmptyBase
        } else if class.is_empty || offset != round_up(start, align.into()) {
            Rule::DistinctAddress
        } else {
            rule
        };
        Ok(Placement::at_byte(offset, align, rule))
    }
}
