//! Lists the units of a set of files, and finds the one that a reference leads to.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use gimli::{
    DebugCuIndex, DebugInfo, DebugTuIndex, DebugTypes, Encoding, EndianSlice, IndexSectionId,
    RunTimeEndian, UnitHeader, UnitIndex, UnitType,
};

use super::index::Index;
use super::plan::{Attr, Plans};
use super::root::{self, Owner, Root};
use super::split::Skeleton;
use super::{Fault, Result};
use crate::abi::Target;
use crate::input::DwarfFile;

pub type Slice<'d> = EndianSlice<'d, RunTimeEndian>;

pub fn slice<'d>(file: &DwarfFile, bytes: &'d [u8]) -> Slice<'d> {
    EndianSlice::new(
        bytes,
        if file.is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little },
    )
}

pub struct Unit<'d> {
    pub file: &'d DwarfFile,
    /// From the start of its header to its end.
    pub bytes: &'d [u8],
    pub first_entry: usize,
    pub encoding: Encoding,
    pub kind: UnitType<usize>,
    /// Which section it is in, counted over all files, and where.
    pub section: usize,
    pub offset: usize,
    pub is_supplementary: bool,
    pub strings: &'d [u8],
    /// Its shares of sections that a package divides between units.
    abbreviations: &'d [u8],
    pub string_offsets: &'d [u8],
    pub lines: &'d [u8],
    /// Set where other units have the same abbreviations.
    shared_plans: Option<Arc<OnceLock<Result<Arc<Plans>>>>>,
    /// What a type unit or partial unit takes from the unit that it serves.
    pub owner: Option<Owner<'d>>,
    /// Built only if another unit refers to this one.
    pub shared_index: OnceLock<Result<Box<Index>>>,
}

impl Unit<'_> {
    /// It is in dwz's shared file, and this binary does not import it.
    pub fn is_stray(&self) -> bool {
        self.is_supplementary && self.owner.is_none_or(|it| it.is_guessed)
    }

    pub fn plans(&self) -> Result<Arc<Plans>> {
        let parse = || {
            Plans::parse(self.abbreviations, self.encoding, self.file.is_big_endian).map(Arc::new)
        };
        self.shared_plans.as_ref().map_or_else(parse, |shared| shared.get_or_init(parse).clone())
    }
}

pub struct Dwarf<'d> {
    /// In order of section and offset.
    pub units: Vec<Unit<'d>>,
    pub target: &'static Target,
    pub supplement: Option<&'d DwarfFile>,
    /// Names must be compared by their text, since each file has its own string table.
    pub has_many_files: bool,
    pub skeletons: HashMap<u64, &'d Skeleton<'d>>,
    /// Sections that end in something other than a unit.
    pub damage: Vec<String>,
    supplement_section: Option<usize>,
    signatures: HashMap<u64, (usize, usize)>,
    sections: usize,
}

impl<'d> Dwarf<'d> {
    pub fn new(
        files: &'d [DwarfFile],
        supplement: Option<&'d DwarfFile>,
        skeletons: &'d [Skeleton<'d>],
        target: &'static Target,
    ) -> Self {
        let mut dwarf = Self {
            supplement,
            has_many_files: files.len() > 1,
            skeletons: skeletons.iter().filter_map(|it| Some((it.unit.id?, it))).collect(),
            ..Self::empty(target)
        };
        files.iter().for_each(|file| dwarf.add_file(file, false));
        if let Some(file) = supplement {
            dwarf.supplement_section = Some(dwarf.sections);
            dwarf.add_file(file, true);
        }
        dwarf.share_plans();
        for (position, owner) in root::find_owners(&dwarf) {
            dwarf.units[position].owner = Some(owner);
        }
        dwarf
    }

    /// None unless the unit can be read without any other.
    pub fn of_lone_unit(
        file: &'d DwarfFile,
        bytes: &'d [u8],
        target: &'static Target,
    ) -> Option<Self> {
        let header = DebugInfo::from(slice(file, bytes)).units().next().ok()??;
        let mut dwarf = Self::empty(target);
        dwarf.add_unit(file, bytes, &header, Share::default(), false);
        dwarf.units[0].shared_plans = Some(Arc::default());
        let (unit, plans) = (&dwarf.units[0], dwarf.units[0].plans().ok()?);
        let names_its_compiler =
            Root::read(&dwarf, unit, &plans).ok()?.text(Attr::Producer).is_some();
        let stands_alone = unit.kind == UnitType::Compilation
            && names_its_compiler
            && !plans.refers_to_other_units();
        stands_alone.then_some(dwarf)
    }

    fn empty(target: &'static Target) -> Self {
        Self {
            units: Vec::new(),
            target,
            supplement: None,
            has_many_files: false,
            skeletons: HashMap::default(),
            damage: Vec::new(),
            supplement_section: None,
            signatures: HashMap::default(),
            sections: 0,
        }
    }

    fn add_file(&mut self, file: &'d DwarfFile, is_supplementary: bool) {
        let shares = package_shares(file);
        let inflated = file.deflated_info.as_ref().map(|it| it.whole()).transpose();
        self.damage
            .extend(inflated.err().map(|it| format!("{}: .debug_info: {it}", file.path.display())));
        let info = file
            .info
            .iter()
            .chain(inflated.ok().flatten())
            .map(|bytes| (IndexSectionId::DebugInfo, bytes));
        for (id, bytes) in
            info.chain(file.types.iter().map(|bytes| (IndexSectionId::DebugTypes, bytes)))
        {
            let mut info = DebugInfo::from(slice(file, bytes)).units();
            let mut types = DebugTypes::from(slice(file, bytes)).units();
            let is_types = id == IndexSectionId::DebugTypes;
            let mut offset = 0;
            loop {
                match if is_types { types.next() } else { info.next() } {
                    Ok(Some(header)) => {
                        let share = shares.get(&(is_types, offset)).copied().unwrap_or_default();
                        let bytes = &bytes[offset..][..header.length_including_self()];
                        self.add_unit(file, bytes, &header, share, is_supplementary);
                        offset += bytes.len();
                    }
                    // Linkers may pad a section with zeros.
                    Err(error) if bytes[offset..].iter().any(|&byte| byte != 0) => {
                        let (path, lost) = (file.path.display(), bytes.len() - offset);
                        self.damage.push(format!("{path}: the last {lost} bytes of units were lost at offset {offset:#x}: {error}"));
                        break;
                    }
                    _ => break,
                }
            }
            self.sections += 1;
        }
    }

    fn add_unit(
        &mut self,
        file: &'d DwarfFile,
        bytes: &'d [u8],
        header: &UnitHeader<Slice>,
        share: Share,
        is_supplementary: bool,
    ) {
        let from = |section: &'d [u8], offset: usize| section.get(offset..).unwrap_or_default();
        let kind = header.type_();
        if let UnitType::Type { type_signature, type_offset }
        | UnitType::SplitType { type_signature, type_offset } = kind
        {
            self.signatures.entry(type_signature.0).or_insert((self.units.len(), type_offset.0));
        }
        self.units.push(Unit {
            file,
            bytes,
            first_entry: header.size_of_header(),
            encoding: header.encoding(),
            kind,
            section: self.sections,
            offset: header.offset().0,
            is_supplementary,
            strings: &file.strings,
            abbreviations: from(
                from(&file.abbrev, share.abbreviations),
                header.debug_abbrev_offset().0,
            ),
            string_offsets: from(&file.string_offsets, share.string_offsets),
            lines: from(&file.line, share.lines),
            shared_plans: None,
            owner: None,
            shared_index: OnceLock::new(),
        });
    }

    fn share_plans(&mut self) {
        let key = |unit: &Unit| (unit.abbreviations.as_ptr().addr(), unit.encoding);
        let mut tables: HashMap<_, (usize, Arc<OnceLock<_>>)> = HashMap::default();
        self.units.iter().for_each(|unit| tables.entry(key(unit)).or_default().0 += 1);
        for unit in &mut self.units {
            let (users, plans) = &tables[&key(unit)];
            unit.shared_plans = (*users > 1).then(|| plans.clone());
        }
    }

    /// The unit at `offset` in a section, and the offset within it.
    pub fn locate(&self, section: usize, offset: u64) -> Result<(usize, usize)> {
        let offset = offset as usize;
        let after =
            self.units.partition_point(|unit| (unit.section, unit.offset) <= (section, offset));
        let position = after.checked_sub(1).filter(|&it| self.units[it].section == section);
        position.map(|it| (it, offset - self.units[it].offset)).ok_or(Fault::BadReference)
    }

    pub fn locate_in_supplement(&self, offset: u64) -> Result<(usize, usize)> {
        self.locate(self.supplement_section.ok_or(Fault::BadReference)?, offset)
    }

    pub fn locate_signature(&self, signature: u64) -> Result<(usize, usize)> {
        self.signatures.get(&signature).copied().ok_or(Fault::BadReference)
    }

    /// A type unit that repeats an earlier one.
    pub fn is_redundant(&self, position: usize) -> bool {
        let unit = &self.units[position];
        match unit.kind {
            UnitType::Type { type_signature, .. } | UnitType::SplitType { type_signature, .. } => {
                self.signatures[&type_signature.0].0 != position
            }
            _ => false,
        }
    }
}

/// Where one unit's share of each section starts, in a `.dwp` file.
#[derive(Clone, Copy, Default)]
struct Share {
    abbreviations: usize,
    string_offsets: usize,
    lines: usize,
}

/// Keyed by whether the unit is in `.debug_types`, and by its offset.
fn package_shares(file: &DwarfFile) -> HashMap<(bool, usize), Share> {
    let units = DebugCuIndex::from(slice(file, &file.unit_index)).index();
    let types = DebugTuIndex::from(slice(file, &file.type_index)).index();
    let row = |index: &UnitIndex<Slice>, row| {
        let (mut key, mut share) = (None, Share::default());
        for part in index.sections(row).ok()? {
            let offset = part.offset as usize;
            match part.section {
                IndexSectionId::DebugInfo => key = Some((false, offset)),
                IndexSectionId::DebugTypes => key = Some((true, offset)),
                IndexSectionId::DebugAbbrev => share.abbreviations = offset,
                IndexSectionId::DebugStrOffsets => share.string_offsets = offset,
                IndexSectionId::DebugLine => share.lines = offset,
                _ => {}
            }
        }
        Some((key?, share))
    };
    let indexes = [units, types];
    let rows = indexes
        .iter()
        .flatten()
        .flat_map(|index| (1..=index.unit_count()).map_while(move |at| row(index, at)));
    rows.collect()
}
