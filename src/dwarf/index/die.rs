//! A handle on one indexed entry, whose attributes are read on demand.

use gimli::{DwTag, constants as dw};

use super::identity::MAX_DEPTH;
use super::root;
use super::scan::{SiblingSkipping, build_index};
use super::tables::{Index, Memo, Node, NodeFlags, Tables};
use super::unit::Unit;
use super::units::{Dwarf, Place};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::raw::{Attr, Class, CompiledAbbrev, Kind, Reader, Role, Value};
use crate::model::{Language, limits};

/// A concrete instance, its abstract one and a declaration make three entries. LTO adds one.
const MAX_ORIGINS: usize = 4;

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
    pub abbrev: &'a CompiledAbbrev,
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
        Die { view: self, position, abbrev: self.index.abbrevs.at(node.abbrev), attributes }
    }

    /// Every indexed entry of the unit.
    pub fn dies(self) -> impl Iterator<Item = Die<'a>> {
        (0..self.index.tables.nodes.len() as u32).map(move |position| self.die(position))
    }

    #[inline(always)]
    pub fn follow(self, reference: Value) -> Result<Die<'a>> {
        match reference.class {
            Class::UnitRef => Ok(self.die(self.index.tables.find(reference.number)?)),
            _ => self.follow_far(reference),
        }
    }

    fn follow_far(self, reference: Value) -> Result<Die<'a>> {
        let (view, offset) = self.locate(reference)?;
        Ok(view.die(view.index.tables.find(offset as u64)?))
    }

    /// Returns the entry at `offset`, even if the index leaves it out. Only the attributes and
    /// children of such an entry can be read.
    pub fn entry_at(self, offset: usize) -> Result<Die<'a>> {
        let mut reader = Reader::new(self.unit.bytes, offset);
        let abbrev = self.index.abbrevs.get(reader.unsigned()?)?;
        Ok(Die { view: self, position: 0, abbrev, attributes: reader.at as u32 })
    }

    /// The unit that a reference leads to, and the offset in it.
    fn locate(self, reference: Value) -> Result<(Self, usize)> {
        let dwarf = self.dwarf;
        let Place { unit, offset } = match reference.class {
            Class::UnitRef => return Ok((self, reference.number as usize)),
            Class::SectionRef => dwarf.locate(self.unit.section, reference.number)?,
            Class::SupplementRef => dwarf.locate_in_supplement(reference.number)?,
            Class::SignatureRef => dwarf.locate_signature(reference.number)?,
            _ => return Err(Fault::NoEntry(reference.number)),
        };
        let unit = &dwarf.units[unit];
        let view = if std::ptr::eq(unit, self.unit) {
            self
        } else {
            let build =
                || build_index(dwarf, unit, Tables::default(), SiblingSkipping::Off).map(Box::new);
            View {
                dwarf,
                unit,
                index: unit.shared_index.get_or_init(build).as_ref().map_err(|fault| *fault)?,
            }
        };
        Ok((view, offset))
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
        self.abbrev.tag
    }

    #[inline(always)]
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.view.unit.bytes, self.attributes as usize)
    }

    #[inline(always)]
    pub fn value(&self, attr: Attr) -> Option<Value> {
        self.view.index.abbrevs.value(self.abbrev, attr, self.reader())
    }

    #[inline(always)]
    pub fn constant(&self, attr: Attr) -> Option<u64> {
        self.value(attr).filter(|value| value.class == Class::Constant).map(|value| value.number)
    }

    #[inline(always)]
    pub fn flag(&self, attr: Attr) -> bool {
        self.abbrev.has(attr) && self.constant(attr).is_some_and(|value| value != 0)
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
            if !(die.abbrev.role == Role::Typedef || die.is_qualifier()) {
                return Ok(Some(die));
            }
            let Some(inner) = die.ty()? else { return Ok(None) };
            die = inner;
        }
        Err(Fault::TooDeep)
    }

    /// The first type that is not a typedef. No entry means `void`.
    pub fn past_typedefs(mut ty: Option<Self>) -> Result<Option<Self>> {
        for _ in 0..MAX_DEPTH {
            match ty {
                Some(typedef) if typedef.abbrev.role == Role::Typedef => ty = typedef.ty()?,
                _ => return Ok(ty),
            }
        }
        Err(Fault::TooDeep)
    }

    /// Its type under any typedefs and qualifiers.
    pub fn stripped_type(&self) -> Result<Option<Die<'a>>> {
        self.ty()?.map_or(Ok(None), Die::stripped)
    }

    /// The fault of an entry that lacks a number which its kind must state.
    pub fn unstated(&self) -> Fault {
        Fault::Unstated(self.attributes - u32::from(self.node().code_length))
    }

    pub fn language(&self) -> Language {
        self.view.index.dialect.language
    }

    pub fn is_template(&self) -> bool {
        self.is(NodeFlags::TEMPLATE)
    }

    #[inline(always)]
    pub fn is(&self, flags: NodeFlags) -> bool {
        self.node().flags.contains(flags)
    }

    /// Tells indexed entries apart for as long as their units' indexes live.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self.node()).addr()
    }

    /// A pointer or a reference.
    #[inline(always)]
    pub fn is_pointer(&self) -> bool {
        matches!(
            self.tag(),
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type
        )
    }

    pub fn is_qualifier(&self) -> bool {
        matches!(
            self.tag(),
            dw::DW_TAG_const_type | dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type
        )
    }

    /// Whether the entry is a record that states its size. A record with a variable-length member
    /// does not.
    #[inline]
    pub fn is_defined_record(&self) -> bool {
        self.abbrev.plain(Kind::Record).is_some()
            || (self.is_record_with_body() && self.constant(Attr::ByteSize).is_some())
    }

    /// An Objective-C class shows all its instance variables only where it is implemented.
    #[inline(always)]
    pub fn is_record_with_body(&self) -> bool {
        self.abbrev.role == Role::Record
            && !self.flag(Attr::Declaration)
            && !self.abbrev.has(Attr::Signature)
            && (!self.abbrev.has(Attr::RuntimeClass) || self.abbrev.has(Attr::CompleteClass))
    }

    /// A record, enum or typedef that is more than a name or a stub.
    pub fn is_definition(&self) -> bool {
        match self.abbrev.role {
            Role::Record => self.is_defined_record(),
            Role::Enumeration => !self.abbrev.has_any([Attr::Declaration, Attr::Signature]),
            role => role == Role::Typedef,
        }
    }

    /// The declaration that this entry completes, or the entry itself.
    pub fn declaration(self) -> Result<Die<'a>> {
        let mut die = self;
        for _ in 0..MAX_ORIGINS {
            let Some(origin) = die.origin()? else { break };
            die = origin;
        }
        Ok(die)
    }

    /// The nearest of this entry and its origins that has `attr`, or else the last origin. The
    /// entries need not be indexed, and so only the result's attributes can be asked.
    pub fn origin_with(self, attr: Attr) -> Result<Die<'a>> {
        let mut die = self;
        for _ in 0..MAX_ORIGINS {
            let Some(origin) = die.value(Attr::Origin).filter(|_| !die.abbrev.has(attr)) else {
                break;
            };
            let (view, offset) = die.view.locate(origin)?;
            die = view.entry_at(offset)?;
        }
        Ok(die)
    }

    /// The next entry on the way to this entry's declaration.
    #[inline]
    pub fn origin(&self) -> Result<Option<Die<'a>>> {
        match self.reference(Attr::Origin) {
            // The origin of a function's static variable is not indexed.
            Err(Fault::NoEntry(offset)) if self.may_be_entry(offset) => Ok(None),
            origin => origin,
        }
    }

    fn may_be_entry(&self, offset: u64) -> bool {
        let is_near = self.value(Attr::Origin).is_some_and(|origin| origin.class == Class::UnitRef);
        !is_near || offset < self.view.unit.bytes.len() as u64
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
            let abbrev = view.index.abbrevs.get(reader.unsigned().ok()?).ok()?;
            Some(Die { abbrev, attributes: reader.at as u32, ..child })
        })
    }

    /// Reads the children from the unit's bytes, which also finds the children that the index
    /// leaves out: parameters, enumerators and template parameters. Only their attributes and
    /// children can be read.
    #[inline(always)]
    pub fn for_each_child(&self, mut visit: impl FnMut(Die<'a>) -> Result<()>) -> Result<()> {
        let (abbrevs, mut reader) = (&self.view.index.abbrevs, self.reader());
        abbrevs.skip(self.abbrev, &mut reader)?;
        let mut depth = usize::from(self.abbrev.has_children);
        while depth > 0 {
            let code = reader.unsigned()?;
            if code == 0 {
                depth -= 1;
                continue;
            }
            let (abbrev, attributes) = (abbrevs.get(code)?, reader.at as u32);
            abbrevs.skip(abbrev, &mut reader)?;
            if depth == 1 {
                visit(Die { abbrev, attributes, ..*self })?;
            }
            depth += usize::from(abbrev.has_children);
        }
        Ok(())
    }

    /// A function's, or a function type's.
    pub fn parameters(&self) -> Result<Parameters<'a>> {
        let mut found = Parameters { this: None, written: Vec::new(), is_variadic: false };
        self.for_each_child(|child| {
            found.is_variadic |= child.tag() == dw::DW_TAG_unspecified_parameters;
            if child.tag() == dw::DW_TAG_formal_parameter
                && let Some(ty) = child.ty()?
            {
                if child.abbrev.has(Attr::Artificial) {
                    found.this.get_or_insert(ty);
                } else {
                    found.written.push(ty);
                }
            }
            Ok(())
        })?;
        Ok(found)
    }
}
