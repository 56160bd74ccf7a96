//! Compiles each abbreviation: how to step over an entry, and where each wanted attribute lies.
//!
//! Most entries have a fixed size, so that skipping one is a single addition, and reading one
//! attribute touches no other.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{DwAt, DwForm, DwTag, Encoding, constants as dw};

use super::attr::{ATTRIBUTES, Attr, AttrSet, wanted};
use super::bytes::Reader;
use super::form::{Class, Forms, Spec, Value, Width, classify};
use super::plain_format::{Kind, PlainFormat};
use super::role::{Role, role};
use crate::dwarf::fault::{Fault, Result};

#[derive(Clone)]
pub struct CompiledAbbrev {
    code: u64,
    /// The abbreviation's position in the table.
    pub slot: u32,
    pub tag: DwTag,
    pub role: Role,
    pub has_children: bool,
    /// The index needs nothing of such an entry but its place.
    pub is_plain_leaf: bool,
    pub format: Option<PlainFormat>,
    /// Bytes after the last attribute of varying size; all of them if there is none.
    fixed_tail: u32,
    first_spec: u32,
    skips: Range<u32>,
    present: AttrSet,
    /// For each attribute in `present`, its position in the abbreviation.
    positions: [u8; ATTRIBUTES],
}

impl CompiledAbbrev {
    /// For code 0, which ends a list of children.
    const NULL: Self = Self {
        code: 0,
        slot: 0,
        tag: dw::DW_TAG_null,
        role: Role::Ignored,
        has_children: false,
        is_plain_leaf: false,
        format: None,
        fixed_tail: 0,
        first_spec: 0,
        skips: 0..0,
        present: AttrSet::EMPTY,
        positions: [0; ATTRIBUTES],
    };

    #[inline(always)]
    pub fn has(&self, attr: Attr) -> bool {
        self.has_any([attr])
    }

    #[inline(always)]
    pub fn has_any<const N: usize>(&self, attrs: [Attr; N]) -> bool {
        self.present.intersects(attrs.into_iter().fold(AttrSet::EMPTY, AttrSet::with))
    }

    /// The abbreviation's plain format, if its entries are plain ones of this kind.
    #[inline(always)]
    pub fn plain(&self, kind: Kind) -> Option<&PlainFormat> {
        self.format.as_ref().filter(|format| format.kind == kind)
    }

    #[inline(always)]
    fn position(&self, attr: Attr) -> Option<usize> {
        self.has(attr).then(|| self.positions[attr as usize].into())
    }
}

/// Fixed bytes, then one attribute of varying size.
struct Skip {
    fixed: u32,
    width: Width,
}

pub struct AbbrevTable {
    /// Compilers number them from 1 without gaps, so a code is nearly always its slot.
    abbrevs: Vec<CompiledAbbrev>,
    /// The slot of each other code.
    displaced: HashMap<u64, u32>,
    specs: Vec<Spec>,
    skips: Vec<Skip>,
    forms: Forms,
}

impl AbbrevTable {
    pub fn parse(bytes: &[u8], encoding: Encoding, is_big_endian: bool) -> Result<Self> {
        let mut table = Self {
            abbrevs: Vec::with_capacity(256),
            displaced: HashMap::default(),
            specs: Vec::with_capacity(1024),
            skips: Vec::new(),
            forms: Forms { encoding, is_big_endian },
        };
        table.abbrevs.push(CompiledAbbrev::NULL);
        let mut reader = Reader::new(bytes, 0);
        while reader.at < bytes.len() {
            let code = reader.unsigned()?;
            if code == 0 {
                break;
            }
            let abbrev = table.compile(code, &mut reader).map_err(|fault| match fault {
                Fault::Truncated => Fault::BadAbbreviation(code),
                other => other,
            })?;
            if code != u64::from(abbrev.slot) {
                table.displaced.insert(code, abbrev.slot);
            }
            table.abbrevs.push(abbrev);
        }
        Ok(table)
    }

    fn compile(&mut self, code: u64, reader: &mut Reader) -> Result<CompiledAbbrev> {
        let tag = DwTag(reader.unsigned()? as u16);
        let first_skip = self.skips.len() as u32;
        let mut abbrev = CompiledAbbrev {
            code,
            slot: self.abbrevs.len() as u32,
            tag,
            role: role(tag),
            has_children: reader.byte()? != 0,
            first_spec: self.specs.len() as u32,
            skips: first_skip..first_skip,
            ..CompiledAbbrev::NULL
        };
        for position in 0..u8::MAX {
            let (name, form) = (DwAt(reader.unsigned()? as u16), DwForm(reader.unsigned()? as u16));
            if name == dw::DW_AT_null && form == dw::DW_FORM_null {
                self.find_short_cuts(&mut abbrev);
                return Ok(abbrev);
            }
            let implicit =
                if form == dw::DW_FORM_implicit_const { reader.signed()? as u64 } else { 1 };
            let (class, width) = classify(form, self.forms.encoding)?;
            let at = abbrev.skips.is_empty().then_some(abbrev.fixed_tail as u16);
            self.specs.push(Spec { class, width, at, implicit });
            if let Some(size) = width.fixed_bytes() {
                abbrev.fixed_tail += size;
            } else {
                self.skips.push(Skip { fixed: std::mem::take(&mut abbrev.fixed_tail), width });
                abbrev.skips.end += 1;
            }
            if let Some(attr) = wanted(name) {
                abbrev.present = abbrev.present.with(attr);
                abbrev.positions[attr as usize] = position;
            }
        }
        Err(Fault::BadAbbreviation(code))
    }

    fn find_short_cuts(&self, abbrev: &mut CompiledAbbrev) {
        abbrev.is_plain_leaf = match abbrev.role {
            _ if abbrev.has_children => false,
            Role::Other | Role::Part => true,
            Role::Function => abbrev.has(Attr::Declaration),
            _ => false,
        };
        let (head, specs) =
            ((abbrev.tag, abbrev.has_children), &self.specs[abbrev.first_spec as usize..]);
        abbrev.format = PlainFormat::of(head, specs, |attr| abbrev.position(attr), self.forms);
    }

    pub fn refers_to_other_units(&self) -> bool {
        let is_far =
            |class| matches!(class, Class::SectionRef | Class::SupplementRef | Class::SignatureRef);
        self.specs.iter().any(|spec| is_far(spec.class) || spec.width == Width::Indirect)
    }

    #[inline(always)]
    pub fn get(&self, code: u64) -> Result<&CompiledAbbrev> {
        match self.abbrevs.get(code as usize) {
            Some(abbrev) if abbrev.code == code => Ok(abbrev),
            _ => self.get_displaced(code),
        }
    }

    #[cold]
    fn get_displaced(&self, code: u64) -> Result<&CompiledAbbrev> {
        self.displaced.get(&code).map(|&slot| self.at(slot)).ok_or(Fault::BadAbbreviation(code))
    }

    #[inline(always)]
    pub fn format(&self, code: u64, kind: Kind) -> Option<&PlainFormat> {
        self.get(code).ok()?.plain(kind)
    }

    #[inline(always)]
    pub fn at(&self, slot: u32) -> &CompiledAbbrev {
        &self.abbrevs[slot as usize]
    }

    /// Steps from an entry's first attribute to the next entry.
    #[inline(always)]
    pub fn skip(&self, abbrev: &CompiledAbbrev, reader: &mut Reader) -> Result<()> {
        if !abbrev.skips.is_empty() {
            for skip in &self.skips[abbrev.skips.start as usize..abbrev.skips.end as usize] {
                reader.at += skip.fixed as usize;
                match skip.width {
                    Width::String => reader.skip_short_string()?,
                    Width::Block(0) => {
                        let length = reader.unsigned()?;
                        reader.take(length)?;
                    }
                    width => drop(self.forms.read_varying(Class::Other, width, reader)?),
                }
            }
        }
        reader.at += abbrev.fixed_tail as usize;
        Ok(())
    }

    /// Reads one attribute of the entry whose first attribute `reader` is at. `skip` has passed
    /// over the entry before, so that none is cut short.
    #[inline(always)]
    pub fn value(&self, abbrev: &CompiledAbbrev, attr: Attr, mut reader: Reader) -> Option<Value> {
        let first = abbrev.first_spec as usize;
        let position = first + abbrev.position(attr)?;
        let spec = &self.specs[position];
        let Some(at) = spec.at else { return self.walk_to(first, position, reader).ok() };
        reader.at += usize::from(at);
        self.forms.read(spec, &mut reader).ok()
    }

    fn walk_to(&self, first: usize, position: usize, mut reader: Reader) -> Result<Value> {
        for spec in &self.specs[first..position] {
            match spec.width {
                Width::Bytes(size) => reader.at += usize::from(size),
                Width::Implicit => {}
                Width::String => reader.skip_short_string()?,
                width => drop(self.forms.read_varying(spec.class, width, &mut reader)?),
            }
        }
        self.forms.read(&self.specs[position], &mut reader)
    }
}
