//! Every unit of every module, and references from one entry to another.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::{AttributeValue, DwAt, DwTag, Dwarf, UnitOffset, UnitRef, UnitType, constants as dw};

use super::sections::{Reader, Sections, reader, text};
use crate::model::Language;

/// No compiler chains more declarations and abstract origins than this.
const MAX_ORIGINS: usize = 8;

pub type Entry<'d> = gimli::DebuggingInformationEntry<Reader<'d>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DieRef {
    pub unit: usize,
    pub offset: UnitOffset,
}

pub struct Unit<'d> {
    /// The position of its module in the process.
    pub module: usize,
    pub path: &'d Path,
    pub language: Language,
    dwarf: Arc<Dwarf<Reader<'d>>>,
    unit: gimli::Unit<Reader<'d>>,
    /// Positions in `Units::files`: its own file, and the dwz file that it may refer to.
    file: usize,
    supplement: Option<usize>,
}

impl<'d> Unit<'d> {
    pub fn view(&self) -> UnitRef<'_, Reader<'d>> {
        self.unit.unit_ref(&self.dwarf)
    }
}

#[derive(Default)]
pub struct Units<'d> {
    pub all: Vec<Unit<'d>>,
    /// For each file: where each unit starts in `.debug_info`, with its position in `all`.
    files: Vec<Vec<(usize, usize)>>,
    by_signature: HashMap<u64, DieRef>,
}

impl<'d> Units<'d> {
    pub fn new(modules: &'d [Sections], damage: &mut Vec<String>) -> Self {
        let mut units = Self::default();
        for sections in modules {
            if let Err(error) = units.add_module(sections) {
                damage.push(format!("{}: a unit is damaged: {error}", sections.path.display()));
            }
        }
        units
    }

    fn add_module(&mut self, sections: &'d Sections) -> gimli::Result<()> {
        let mut supplement = None;
        if let Some(shared) = &sections.supplement {
            supplement = Some(self.files.len());
            self.add_file(sections, Arc::new(shared.borrow(reader)), None)?;
        }
        let dwarf = Arc::new(sections.own.borrow_with_sup(sections.supplement.as_ref(), reader));
        let first = self.all.len();
        self.add_file(sections, dwarf.clone(), supplement)?;

        let empty = Reader::new(&[], gimli::LittleEndian);
        let package = sections.package.as_ref().map(|package| package.borrow(reader, empty));
        let package = package.transpose()?;
        let loose: HashMap<_, _> = sections.split.iter().map(|(id, file)| (*id, file)).collect();
        for skeleton in first..self.all.len() {
            let Some(id) = self.all[skeleton].unit.dwo_id else { continue };
            let split = match &package {
                Some(package) => package.find_cu(id, &dwarf)?,
                None => loose.get(&id).map(|file| {
                    let mut split = file.borrow(reader);
                    split.make_dwo(&dwarf);
                    split
                }),
            };
            let Some(split) = split else { continue };
            let added = self.all.len();
            self.add_file(sections, Arc::new(split), None)?;
            let (earlier, halves) = self.all.split_at_mut(added);
            for half in halves {
                half.unit.copy_relocated_attributes(&earlier[skeleton].unit);
            }
        }
        Ok(())
    }

    fn add_file(
        &mut self,
        sections: &'d Sections,
        dwarf: Arc<Dwarf<Reader<'d>>>,
        supplement: Option<usize>,
    ) -> gimli::Result<()> {
        let file = self.files.len();
        self.files.push(Vec::new());
        for header in dwarf.units().chain(dwarf.type_units()) {
            let (header, position) = (header?, self.all.len());
            let mut unit = dwarf.unit(header)?;
            unit.line_program = None;
            let language = language(&unit.entry(header.root_offset())?);
            if let Some(start) = header.debug_info_offset() {
                self.files[file].push((start.0, position));
            }
            if let UnitType::Type { type_signature, type_offset }
            | UnitType::SplitType { type_signature, type_offset } = header.type_()
            {
                let ty = DieRef { unit: position, offset: type_offset };
                self.by_signature.insert(type_signature.0, ty);
            }
            let (module, path, dwarf) = (sections.module, &sections.path, dwarf.clone());
            self.all.push(Unit { module, path, language, dwarf, unit, file, supplement });
        }
        Ok(())
    }

    pub fn die(&self, at: DieRef) -> Option<Die<'_, 'd>> {
        let entry = self.all[at.unit].unit.entry(at.offset).ok()?;
        Some(Die { units: self, unit: at.unit, entry })
    }

    /// The entry that an attribute of an entry in `unit` refers to.
    pub fn resolve(&self, unit: usize, value: AttributeValue<Reader>) -> Option<DieRef> {
        let in_file = |file: usize, offset: usize| {
            let starts = &self.files[file];
            let after = starts.partition_point(|&(start, _)| start <= offset);
            let (start, unit) = starts[after.checked_sub(1)?];
            Some(DieRef { unit, offset: UnitOffset(offset - start) })
        };
        match value {
            AttributeValue::UnitRef(offset) => Some(DieRef { unit, offset }),
            AttributeValue::DebugInfoRef(offset) => in_file(self.all[unit].file, offset.0),
            AttributeValue::DebugInfoRefSup(offset) => {
                in_file(self.all[unit].supplement?, offset.0)
            }
            AttributeValue::DebugTypesRef(signature) => {
                self.by_signature.get(&signature.0).copied()
            }
            _ => None,
        }
    }
}

/// A unit that names no language was made by dwz, and C++'s scopes do no harm to its C types.
fn language(root: &Entry) -> Language {
    use dw::{DW_LANG_C, DW_LANG_C11, DW_LANG_C17, DW_LANG_C89, DW_LANG_C99};
    match root.attr_value(dw::DW_AT_language) {
        Some(AttributeValue::Language(dw::DW_LANG_Rust)) => Language::Rust,
        Some(AttributeValue::Language(
            DW_LANG_C | DW_LANG_C89 | DW_LANG_C99 | DW_LANG_C11 | DW_LANG_C17,
        )) => Language::C,
        _ => Language::Cpp,
    }
}

/// An entry that knows its unit.
#[derive(Clone)]
pub struct Die<'u, 'd> {
    pub units: &'u Units<'d>,
    pub unit: usize,
    pub entry: Entry<'d>,
}

impl<'u, 'd> Die<'u, 'd> {
    pub fn at(&self) -> DieRef {
        DieRef { unit: self.unit, offset: self.entry.offset() }
    }

    pub fn tag(&self) -> DwTag {
        self.entry.tag()
    }

    pub fn owner(&self) -> &'u Unit<'d> {
        &self.units.all[self.unit]
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.entry.has_attr(name)
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        let value = self.entry.attr_value_raw(name)?;
        match value {
            AttributeValue::Data16(wide) => Some(wide as u64),
            AttributeValue::Sdata(signed) => Some(signed as u64),
            _ => value.udata_value(),
        }
    }

    pub fn raw_name(&self) -> Option<Reader<'d>> {
        self.owner().view().attr_string(self.entry.attr_value(dw::DW_AT_name)?).ok()
    }

    pub fn name(&self) -> String {
        self.raw_name().map(text).unwrap_or_default()
    }

    pub fn reference(&self, name: DwAt) -> Option<DieRef> {
        self.units.resolve(self.unit, self.entry.attr_value(name)?)
    }

    /// This entry, then the abstract origins and declarations that it takes attributes from.
    pub fn with_origins(&self) -> impl Iterator<Item = Self> + use<'u, 'd> {
        let origin = |die: &Self| {
            let origin = die.reference(dw::DW_AT_abstract_origin);
            die.units.die(origin.or_else(|| die.reference(dw::DW_AT_specification))?)
        };
        std::iter::successors(Some(self.clone()), origin).take(MAX_ORIGINS)
    }

    pub fn inherited_name(&self) -> String {
        self.with_origins().find_map(|die| die.raw_name()).map(text).unwrap_or_default()
    }

    pub fn inherited_type(&self) -> Option<DieRef> {
        self.with_origins().find_map(|die| die.reference(dw::DW_AT_type))
    }

    /// Its children that have one of these tags. Damage ends the list early.
    pub fn children(&self, tags: &[DwTag]) -> Vec<Self> {
        let mut children = Vec::new();
        let mut collect = || -> gimli::Result<()> {
            let mut tree = self.owner().unit.entries_tree(Some(self.entry.offset()))?;
            let mut nodes = tree.root()?.children();
            while let Some(node) = nodes.next()? {
                if tags.contains(&node.entry().tag()) {
                    children.push(Self { entry: node.entry().clone(), ..*self });
                }
            }
            Ok(())
        };
        // The index has walked the same entries, and has reported the damage.
        let _ = collect();
        children
    }

    /// The addresses of its code, as the file has them.
    pub fn ranges(&self) -> impl Iterator<Item = gimli::Range> + use<'d> {
        self.owner().view().die_ranges(&self.entry).into_iter().flatten().map_while(Result::ok)
    }
}
