//! A handle on one indexed entry, whose attributes are read on demand.

use gimli::{DwTag, constants as dw};

use super::bytes::Reader;
use super::index::{Care, Index, Memo, Node, Tables};
use super::plan::{Attr, Class, Plan, Role, Value};
use super::units::{Dwarf, Unit};
use super::{Fault, Result, root};
use crate::model::limits;

/// A unit with its index.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub dwarf: &'a Dwarf<'a>,
    pub unit: &'a Unit<'a>,
    pub index: &'a Index,
}

#[derive(Clone, Copy)]
pub struct Die<'a> {
    pub view: View<'a>,
    pub position: u32,
    pub plan: &'a Plan,
    /// Where its first attribute is, in the unit.
    attributes: u32,
}

/// The types of a function's parameters.
pub struct Parameters<'a> {
    pub this: Option<Die<'a>>,
    pub written: Vec<Die<'a>>,
    pub is_variadic: bool,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn die(self, position: u32) -> Die<'a> {
        let node = &self.index.tables.nodes[position as usize];
        let attributes = node.offset + u32::from(node.code_length);
        Die { view: self, position, plan: self.index.plans.known(node.code), attributes }
    }

    #[inline(always)]
    pub fn follow(self, reference: Value) -> Result<Die<'a>> {
        match reference.class {
            Class::UnitRef => {
                Ok(self.die(self.index.find(reference.number).ok_or(Fault::BadReference)?))
            }
            _ => self.follow_far(reference),
        }
    }

    fn follow_far(self, reference: Value) -> Result<Die<'a>> {
        let dwarf = self.dwarf;
        let (unit, offset) = match reference.class {
            Class::SectionRef => dwarf.locate(self.unit.section, reference.number)?,
            Class::SupplementRef => dwarf.locate_in_supplement(reference.number)?,
            Class::SignatureRef => dwarf.locate_signature(reference.number)?,
            _ => return Err(Fault::BadReference),
        };
        let unit = &dwarf.units[unit];
        let view = if std::ptr::eq(unit, self.unit) {
            self
        } else {
            let build =
                || Index::build(dwarf, unit, Tables::default(), Care::Thorough).map(Box::new);
            View {
                dwarf,
                unit,
                index: unit.shared_index.get_or_init(build).as_ref().map_err(|fault| *fault)?,
            }
        };
        Ok(view.die(view.index.find(offset as u64).ok_or(Fault::BadReference)?))
    }
}

impl<'a> Die<'a> {
    #[inline(always)]
    pub fn node(&self) -> &'a Node {
        &self.view.index.tables.nodes[self.position as usize]
    }

    #[inline(always)]
    pub fn memo(&self) -> &'a Memo {
        &self.view.index.tables.memos[self.position as usize]
    }

    pub fn tag(&self) -> DwTag {
        self.plan.tag
    }

    #[inline(always)]
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.view.unit.bytes, self.attributes as usize)
    }

    #[inline(always)]
    pub fn value(&self, attr: Attr) -> Option<Value> {
        self.view.index.plans.value(self.plan, attr, self.reader())
    }

    #[inline(always)]
    pub fn constant(&self, attr: Attr) -> Option<u64> {
        self.value(attr).filter(|value| value.class == Class::Constant).map(|value| value.number)
    }

    #[inline(always)]
    pub fn flag(&self, attr: Attr) -> bool {
        self.plan.has(attr) && self.constant(attr).is_some_and(|value| value != 0)
    }

    pub fn block(&self, attr: Attr) -> Option<&'a [u8]> {
        let value = self.value(attr).filter(|value| value.class == Class::Block)?;
        self.view.unit.bytes.get(value.number as usize..)?.get(..value.length as usize)
    }

    pub fn text(&self, attr: Attr) -> Result<Option<&'a [u8]>> {
        let View { dwarf, unit, index } = self.view;
        self.value(attr)
            .map(|value| root::string(dwarf, unit, index.string_offsets_base, value))
            .transpose()
    }

    /// Empty if it has none.
    pub fn name(&self) -> Result<&'a [u8]> {
        Ok(self.text(Attr::Name)?.unwrap_or_default())
    }

    #[inline(always)]
    pub fn reference(&self, attr: Attr) -> Result<Option<Die<'a>>> {
        let Some(value) = self.value(attr) else { return Ok(None) };
        self.view.follow(value).map(Some)
    }

    /// The type that it has or modifies, in its type unit if it lives in one. None for `void`.
    #[inline(always)]
    pub fn ty(&self) -> Result<Option<Die<'a>>> {
        let Some(ty) = self.reference(Attr::Type)? else { return Ok(None) };
        ty.behind_stub().map(Some)
    }

    #[inline(always)]
    pub fn behind_stub(self) -> Result<Die<'a>> {
        Ok(self.reference(Attr::Signature)?.unwrap_or(self))
    }

    /// The type under any typedefs and qualifiers.
    pub fn stripped(self) -> Result<Option<Die<'a>>> {
        let mut die = self;
        for _ in 0..limits::NESTING {
            if !(die.plan.role == Role::Typedef || die.is_qualifier()) {
                return Ok(Some(die));
            }
            let Some(inner) = die.ty()? else { return Ok(None) };
            die = inner;
        }
        Err(Fault::TooDeep)
    }

    /// Its type under any typedefs and qualifiers.
    pub fn stripped_type(&self) -> Result<Option<Die<'a>>> {
        self.ty()?.map_or(Ok(None), Die::stripped)
    }

    pub fn is_qualifier(&self) -> bool {
        matches!(
            self.tag(),
            dw::DW_TAG_const_type | dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type
        )
    }

    /// A record that states its size. One with a variable-length member does not.
    pub fn is_defined_record(&self) -> bool {
        self.plan.role == Role::Record
            && !self.flag(Attr::Declaration)
            && !self.plan.has(Attr::Signature)
            && self.view.index.plans.is_constant(self.plan, Attr::ByteSize)
    }

    /// The declaration that this entry completes, or the entry itself.
    pub fn declaration(self) -> Result<Die<'a>> {
        let mut die = self;
        // A concrete instance, its abstract one and a declaration make three; LTO adds one.
        for _ in 0..4 {
            match die.reference(Attr::Origin) {
                Ok(Some(origin)) => die = origin,
                // The origin of a function's static variable is not indexed.
                Ok(None) | Err(Fault::BadReference) => break,
                Err(fault) => return Err(fault),
            }
        }
        Ok(die)
    }

    /// The namespace, record or function around it.
    #[inline]
    pub fn scope(&self) -> Option<Die<'a>> {
        let parent = self.node().parent;
        (parent != 0).then(|| self.view.die(parent))
    }

    #[inline(always)]
    pub fn children(&self) -> impl Iterator<Item = Die<'a>> + use<'a> {
        let (view, end, mut next) = (self.view, self.node().end, self.position + 1);
        let mut in_run = 0;
        std::iter::from_fn(move || {
            let child = (next < end).then(|| view.die(next))?;
            let run = view.index.tables.run_of(child.node());
            let member = run.get(in_run);
            in_run += 1;
            if in_run >= run.len() {
                (next, in_run) = (child.node().end, 0);
            }
            let Some(member) = member else { return Some(child) };
            let mut reader = Reader::new(view.unit.bytes, member.offset as usize);
            let plan = view.index.plans.known(reader.unsigned().ok()? as u32);
            Some(Die { plan, attributes: reader.at as u32, ..child })
        })
    }

    /// A function's, or a function type's. These are not indexed.
    pub fn parameters(&self) -> Result<Parameters<'a>> {
        let (plans, mut reader) = (&self.view.index.plans, self.reader());
        plans.skip(self.plan, &mut reader)?;
        let (mut this, mut written, mut is_variadic) = (None, Vec::new(), false);
        let mut depth = usize::from(self.plan.has_children);
        while depth > 0 {
            let code = reader.unsigned()?;
            if code == 0 {
                depth -= 1;
                continue;
            }
            let plan = plans.get(code)?;
            is_variadic |= depth == 1 && plan.tag == dw::DW_TAG_unspecified_parameters;
            let is_parameter = depth == 1 && plan.tag == dw::DW_TAG_formal_parameter;
            if let Some(ty) = plans.value(plan, Attr::Type, reader).filter(|_| is_parameter) {
                let ty = self.view.follow(ty)?.behind_stub()?;
                if plan.has(Attr::Artificial) { this = this.or(Some(ty)) } else { written.push(ty) }
            }
            plans.skip(plan, &mut reader)?;
            depth += usize::from(plan.has_children);
        }
        Ok(Parameters { this, written, is_variadic })
    }
}
