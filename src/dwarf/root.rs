//! A unit's first entry: its language, compiler, build folder and tables.

use std::collections::VecDeque;

use foldhash::HashMap;
use gimli::{DwLang, UnitType, constants as dw};
use rayon::prelude::*;

use super::bytes::Reader;
use super::plan::{Attr, Class, Plan, Plans, Value};
use super::units::{Dwarf, Unit};
use super::{Fault, Result, producer};
use crate::model::Dialect;

/// What a compilation unit lends to its type units and partial units.
#[derive(Clone, Copy)]
pub struct Owner<'d> {
    pub dialect: Dialect,
    pub build_folder: &'d [u8],
    /// No unit imports this one, so the owner is a guess.
    pub is_guessed: bool,
}

pub struct Root<'a, 'd> {
    dwarf: &'a Dwarf<'d>,
    unit: &'a Unit<'d>,
    plans: &'a Plans,
    plan: &'a Plan,
    attributes: Reader<'d>,
}

impl<'a, 'd> Root<'a, 'd> {
    pub fn read(dwarf: &'a Dwarf<'d>, unit: &'a Unit<'d>, plans: &'a Plans) -> Result<Self> {
        let mut attributes = Reader::new(unit.bytes, unit.first_entry);
        let plan = plans.get(attributes.unsigned()?)?;
        let units = [
            dw::DW_TAG_compile_unit,
            dw::DW_TAG_partial_unit,
            dw::DW_TAG_type_unit,
            dw::DW_TAG_skeleton_unit,
        ];
        if units.contains(&plan.tag) {
            Ok(Self { dwarf, unit, plans, plan, attributes })
        } else {
            Err(Fault::BadAbbreviation)
        }
    }

    pub fn number(&self, attr: Attr) -> Option<u64> {
        self.plans.value(self.plan, attr, self.attributes).map(|value| value.number)
    }

    pub fn text(&self, attr: Attr) -> Option<&'d [u8]> {
        let value = self.plans.value(self.plan, attr, self.attributes)?;
        string(self.dwarf, self.unit, self.string_offsets_base(), value).ok()
    }

    /// A split unit's offsets start right after their header, which only DWARF 5 has.
    pub fn string_offsets_base(&self) -> usize {
        let encoding = self.unit.encoding;
        let header = if encoding.version >= 5 { 2 * encoding.format.word_size() } else { 0 };
        self.number(Attr::StringOffsets).unwrap_or(header.into()) as usize
    }

    pub fn split_id(&self) -> Option<u64> {
        match self.unit.kind {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id.0),
            _ => self.number(Attr::SplitId),
        }
    }

    pub fn build_folder(&self) -> &'d [u8] {
        let of_skeleton = || Some(self.dwarf.skeletons.get(&self.split_id()?)?.build_folder);
        let of_owner = || Some(self.unit.owner?.build_folder);
        self.text(Attr::BuildFolder).or_else(of_skeleton).or_else(of_owner).unwrap_or_default()
    }

    pub fn dialect(&self) -> Dialect {
        let code = self.number(Attr::Language).map(|code| DwLang(code as u16));
        match (self.text(Attr::Producer), self.unit.owner) {
            (None, Some(Owner { dialect, .. })) => {
                Dialect { language: code.map_or(dialect.language, producer::language), ..dialect }
            }
            (text, _) => {
                let text = String::from_utf8_lossy(text.unwrap_or_default());
                producer::dialect(&text, code, self.unit.encoding.version)
            }
        }
    }

    /// dwz puts a unit's imports before its other entries.
    fn imports(&self) -> Result<Vec<usize>> {
        let mut reader = self.attributes;
        self.plans.skip(self.plan, &mut reader)?;
        let mut imports = Vec::new();
        while let Some(plan) = reader
            .unsigned()
            .and_then(|code| self.plans.get(code))
            .ok()
            .filter(|_| self.plan.has_children)
        {
            let Some(value) = self
                .plans
                .value(plan, Attr::Import, reader)
                .filter(|_| plan.tag == dw::DW_TAG_imported_unit)
            else {
                break;
            };
            imports.push(match value.class {
                Class::SupplementRef => self.dwarf.locate_in_supplement(value.number)?.0,
                _ => self.dwarf.locate(self.unit.section, value.number)?.0,
            });
            self.plans.skip(plan, &mut reader)?;
        }
        Ok(imports)
    }
}

/// The section and offset that hold a string.
#[inline(always)]
pub fn string_place<'d>(
    dwarf: &Dwarf<'d>,
    unit: &Unit<'d>,
    offsets_base: usize,
    value: Value,
) -> Result<(&'d [u8], usize)> {
    let offset = value.number as usize;
    let (section, offset): (&[u8], _) = match value.class {
        Class::String => (unit.strings, offset),
        Class::InlineString => (unit.bytes, offset),
        Class::StringIndex => {
            let size = unit.encoding.format.word_size();
            let at = offset.saturating_mul(size.into()).saturating_add(offsets_base);
            (
                unit.strings,
                Reader::new(unit.string_offsets, at).fixed(size, unit.file.is_big_endian)? as usize,
            )
        }
        Class::LineString => (&unit.file.line_strings, offset),
        Class::SupplementString => (&dwarf.supplement.ok_or(Fault::BadReference)?.strings, offset),
        _ => return Err(Fault::BadReference),
    };
    if offset < section.len() { Ok((section, offset)) } else { Err(Fault::BadReference) }
}

pub fn string<'d>(
    dwarf: &Dwarf<'d>,
    unit: &Unit<'d>,
    offsets_base: usize,
    value: Value,
) -> Result<&'d [u8]> {
    let (section, offset) = string_place(dwarf, unit, offsets_base, value)?;
    Reader::new(section, offset).string()
}

struct Summary<'d> {
    /// Set for a compilation unit.
    lends: Option<Owner<'d>>,
    line_table: Option<u64>,
    imports: Vec<usize>,
}

/// Finds a compilation unit for each type unit and partial unit, since those name no compiler.
pub fn find_owners<'d>(dwarf: &Dwarf<'d>) -> Vec<(usize, Owner<'d>)> {
    let summarize = |unit: &Unit<'d>| {
        let plans = unit.plans().ok()?;
        let root = Root::read(dwarf, unit, &plans).ok()?;
        let lends = root.plan.has(Attr::Producer).then(|| Owner {
            dialect: root.dialect(),
            build_folder: root.build_folder(),
            is_guessed: false,
        });
        Some(Summary {
            lends,
            line_table: root.number(Attr::LineTable),
            imports: root.imports().unwrap_or_default(),
        })
    };
    let is_plain = |unit: &Unit| {
        matches!(
            unit.kind,
            UnitType::Compilation | UnitType::Skeleton(_) | UnitType::SplitCompilation(_)
        )
    };
    // Before DWARF 5 a partial unit has a plain header, but dwz puts those first.
    let first_lends =
        || dwarf.units.first().and_then(summarize).is_none_or(|first| first.lends.is_some());
    if dwarf.supplement.is_none() && dwarf.units.iter().all(is_plain) && first_lends() {
        return Vec::new();
    }
    let summaries: Vec<Option<Summary>> = dwarf.units.par_iter().map(summarize).collect();
    let mut owners: Vec<Option<Owner>> = summaries.iter().map(|it| it.as_ref()?.lends).collect();

    let mut queue: VecDeque<usize> = (0..owners.len()).filter(|&it| owners[it].is_some()).collect();
    let file_of = |position: usize| std::ptr::from_ref(dwarf.units[position].file).addr();
    let line_table = |position: usize| summaries[position].as_ref().and_then(|it| it.line_table);
    let mut by_line_table = HashMap::default();
    for &position in &queue {
        by_line_table.entry((file_of(position), line_table(position))).or_insert(position);
        by_line_table.entry((file_of(position), None)).or_insert(position);
    }
    while let Some(position) = queue.pop_front() {
        for &imported in summaries[position].iter().flat_map(|it| &it.imports) {
            if owners[imported].is_none() {
                owners[imported] = owners[position];
                queue.push_back(imported);
            }
        }
    }
    // C++ can read C's types, but C cannot read C++'s.
    let guess = owners
        .iter()
        .flatten()
        .max_by_key(|it| it.dialect.is_cpp())
        .map(|it| Owner { is_guessed: true, ..*it });
    let owner = |position: usize| {
        let lender =
            |table| by_line_table.get(&(file_of(position), table)).and_then(|&it| owners[it]);
        Some((
            position,
            owners[position]
                .or_else(|| lender(line_table(position)))
                .or_else(|| lender(None))
                .or(guess)?,
        ))
    };
    (0..owners.len()).filter_map(owner).collect()
}
