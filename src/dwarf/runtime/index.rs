//! One walk over every unit, which names the records and notes the variables and functions.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use gimli::{AttributeValue, DwTag, Operation, UnitOffset, constants as dw};
use rayon::prelude::*;

use super::units::{Die, DieRef, Entry, Units};
use crate::input::Progress;
use crate::model::{Language, names};

/// Units that are walked at once. Each holds the names of all its records until it is merged.
const CHUNK: usize = 32;

pub const RECORD_TAGS: [DwTag; 3] =
    [dw::DW_TAG_structure_type, dw::DW_TAG_class_type, dw::DW_TAG_union_type];

const OTHER_TAGS: [DwTag; 6] = [
    dw::DW_TAG_member,
    dw::DW_TAG_subprogram,
    dw::DW_TAG_typedef,
    dw::DW_TAG_variable,
    dw::DW_TAG_namespace,
    dw::DW_TAG_inheritance,
];

/// Records with the same name, size and member names are taken to be one type.
pub struct DistinctRecord {
    pub name: String,
    /// None if it is only ever declared.
    pub definition: Option<DieRef>,
}

pub struct Function {
    pub module: usize,
    /// As the file has them.
    pub addresses: gimli::Range,
    pub die: DieRef,
}

#[derive(Default)]
pub struct Index {
    pub records: Vec<DistinctRecord>,
    /// For each unit: its named records in order, each with a position in `records`.
    named: Vec<Vec<(UnitOffset, usize)>>,
    /// The first definition of each name, or else a declaration.
    by_name: HashMap<String, usize>,
    by_identity: HashMap<u64, usize>,
    pub typedefs: HashMap<String, DieRef>,
    /// Those with a fixed address, and thread-locals.
    pub variables: Vec<DieRef>,
    /// Those outside functions that are defined and have no location.
    pub unplaced: Vec<DieRef>,
    /// Sorted by module and address.
    functions: Vec<Function>,
}

impl Index {
    pub fn new(units: &Units, progress: &Progress, damage: &mut Vec<String>) -> Self {
        let mut index = Self::default();
        let positions: Vec<usize> = (0..units.all.len()).collect();
        progress.expect(units.all.iter().map(|unit| unit.view().unit_length()).sum());
        for chunk in positions.chunks(CHUNK) {
            let walk = |&unit: &usize| {
                let mut found = Found::default();
                let result = found.walk(units, unit);
                progress.advance(units.all[unit].view().unit_length());
                (unit, found, result)
            };
            for (unit, found, result) in chunk.par_iter().map(walk).collect::<Vec<_>>() {
                if let Err(error) = result {
                    let path = units.all[unit].path.display();
                    damage.push(format!("{path}: a unit is damaged: {error}"));
                }
                index.merge(unit, found);
            }
        }
        index.functions.sort_by_key(|function| (function.module, function.addresses.begin));
        index
    }

    fn merge(&mut self, unit: usize, found: Found) {
        let mut named = Vec::new();
        for record in found.records.into_iter().filter(|record| !record.name.is_empty()) {
            let FoundRecord { offset, name, layout } = record;
            let identity = layout.map(|layout| hash((&name, layout)));
            let known = match identity {
                Some(identity) => self.by_identity.get(&identity),
                None => self.by_name.get(&name),
            };
            let position = known.copied().unwrap_or(self.records.len());
            if known.is_none() {
                let first = self.by_name.entry(name.clone()).or_insert(position);
                if self.records.get(*first).is_some_and(|first| first.definition.is_none()) {
                    *first = position;
                }
                self.by_identity.extend(identity.map(|identity| (identity, position)));
                let definition = identity.map(|_| DieRef { unit, offset });
                self.records.push(DistinctRecord { name, definition });
            }
            named.push((offset, position));
        }
        self.named.push(named);
        for (name, target) in found.typedefs {
            self.typedefs.entry(name).or_insert(target);
        }
        self.variables.extend(found.variables);
        self.unplaced.extend(found.unplaced);
        self.functions.extend(found.functions);
    }

    /// The position in `records` of a named record. A declaration stands for its definition.
    pub fn record_at(&self, at: DieRef) -> Option<usize> {
        let named = &self.named[at.unit];
        let found = named.binary_search_by_key(&at.offset, |&(offset, _)| offset).ok()?;
        let (_, position) = named[found];
        match &self.records[position] {
            DistinctRecord { name, definition: None } => self.by_name.get(name).copied(),
            _ => Some(position),
        }
    }

    /// `address` is as the module's file has it.
    pub fn function_at(&self, module: usize, address: u64) -> Option<DieRef> {
        let is_before =
            |function: &Function| (function.module, function.addresses.begin) <= (module, address);
        let function = &self.functions[self.functions.partition_point(is_before).checked_sub(1)?];
        (function.module == module && address < function.addresses.end).then_some(function.die)
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

struct FoundRecord {
    offset: UnitOffset,
    /// Empty if nothing names it.
    name: String,
    /// A hash of its size and its members' names. None for a declaration.
    layout: Option<u64>,
}

/// What one unit holds.
#[derive(Default)]
struct Found {
    records: Vec<FoundRecord>,
    typedefs: Vec<(String, DieRef)>,
    unplaced: Vec<DieRef>,
    variables: Vec<DieRef>,
    functions: Vec<Function>,
}

/// A namespace, record or function whose children are being walked.
struct Scope<'u, 'd> {
    depth: isize,
    kind: ScopeKind<'u, 'd>,
}

enum ScopeKind<'u, 'd> {
    Namespace(String),
    /// Its position in `Found::records`.
    Record(usize),
    /// Few functions hold a type, so the name is looked up only when one does.
    Function(Die<'u, 'd>),
}

impl Found {
    fn walk(&mut self, units: &Units, unit: usize) -> gimli::Result<()> {
        let view = units.all[unit].view();
        let mut entries = view.entries_raw(None)?;
        let mut die = Die { units, unit, entry: Entry::null() };
        let mut scopes: Vec<Scope> = Vec::new();
        while !entries.is_empty() {
            let (depth, offset) = (entries.next_depth(), entries.next_offset());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            while scopes.pop_if(|scope| scope.depth >= depth).is_some() {}
            let tag = abbreviation.tag();
            if !OTHER_TAGS.contains(&tag) && !RECORD_TAGS.contains(&tag) {
                entries.skip_attributes(abbreviation.attributes())?;
                continue;
            }
            entries.read_attributes(abbreviation.attributes(), &mut die.entry.attrs)?;
            (die.entry.tag, die.entry.offset) = (tag, offset);
            if let Some(kind) = self.note(&die, &scopes) {
                scopes.push(Scope { depth, kind });
            }
        }
        self.name_after_typedefs(unit);
        Ok(())
    }

    /// Returns the scope that the entry opens, if it opens one.
    fn note<'u, 'd>(&mut self, die: &Die<'u, 'd>, scopes: &[Scope]) -> Option<ScopeKind<'u, 'd>> {
        match die.tag() {
            dw::DW_TAG_namespace => {
                let name = Some(die.name()).filter(|name| !name.is_empty());
                let name = name.as_deref().unwrap_or("(anonymous namespace)");
                return Some(ScopeKind::Namespace(self.qualify(die, name, scopes)));
            }
            dw::DW_TAG_subprogram if !die.has(dw::DW_AT_declaration) => {
                let (module, at) = (die.owner().module, die.at());
                // The linker leaves a discarded function at address zero.
                let kept = die.ranges().filter(|range| range.begin != 0);
                self.functions.extend(kept.map(|addresses| Function {
                    module,
                    addresses,
                    die: at,
                }));
                return Some(ScopeKind::Function(die.clone()));
            }
            dw::DW_TAG_member | dw::DW_TAG_inheritance if !die.has(dw::DW_AT_declaration) => {
                if let ScopeKind::Record(record) = scopes.last()?.kind {
                    let layout = self.records[record].layout.as_mut()?;
                    *layout = hash((*layout, die.raw_name().map(|name| name.slice())));
                }
            }
            dw::DW_TAG_typedef if !matches!(scopes.last(), Some(scope) if scope.is_record()) => {
                let target = die.reference(dw::DW_AT_type)?;
                self.typedefs.push((self.qualify(die, &die.name(), scopes), target));
            }
            dw::DW_TAG_variable if has_static_storage(die) => self.variables.push(die.at()),
            dw::DW_TAG_variable if !scopes.iter().any(Scope::is_function) => {
                let placing = [dw::DW_AT_location, dw::DW_AT_const_value, dw::DW_AT_declaration];
                self.unplaced
                    .extend((!placing.iter().any(|&name| die.has(name))).then(|| die.at()));
            }
            tag if RECORD_TAGS.contains(&tag) => {
                let name = self.record_name(die, scopes);
                let is_defined = !die.has(dw::DW_AT_declaration);
                let layout = die.number(dw::DW_AT_byte_size).filter(|_| is_defined);
                self.records.push(FoundRecord { offset: die.at().offset, name, layout });
                return Some(ScopeKind::Record(self.records.len() - 1));
            }
            _ => {}
        }
        None
    }

    fn record_name(&self, die: &Die, scopes: &[Scope]) -> String {
        if let Some(declaration) = die.reference(dw::DW_AT_specification)
            && declaration.unit == die.unit
            && let Some(declared) = self.record_at(declaration.offset)
        {
            return self.records[declared].name.clone();
        }
        // A stub for a type unit may leave its name to the type itself.
        let signed = || die.units.die(die.reference(dw::DW_AT_signature)?)?.raw_name();
        match die.raw_name().or_else(signed).map(|name| name.to_string_lossy()) {
            // gcc makes up names such as `._anon_3` and `<lambda(int)>`, which are not unique.
            Some(name) if !name.starts_with("._") && !name.starts_with("<lambda") => {
                self.qualify(die, &name, scopes)
            }
            _ => String::new(),
        }
    }

    fn qualify(&self, die: &Die, name: &str, scopes: &[Scope]) -> String {
        // C has one name space for all tags, wherever they are declared.
        if die.owner().language == Language::C {
            return name.to_owned();
        }
        names::bounded(match scopes.last().map(|scope| &scope.kind) {
            None => name.to_owned(),
            Some(ScopeKind::Namespace(outer)) => format!("{outer}::{name}"),
            Some(ScopeKind::Record(outer)) => format!("{}::{name}", self.records[*outer].name),
            Some(ScopeKind::Function(outer)) => format!("{}::{name}", outer.inherited_name()),
        })
    }

    fn record_at(&self, offset: UnitOffset) -> Option<usize> {
        self.records.binary_search_by_key(&offset, |record| record.offset).ok()
    }

    fn name_after_typedefs(&mut self, unit: usize) {
        for (name, target) in &self.typedefs {
            if let Some(record) = self.record_at(target.offset)
                && target.unit == unit
                && self.records[record].name.is_empty()
            {
                self.records[record].name.clone_from(name);
            }
        }
    }
}

impl Scope<'_, '_> {
    fn is_function(&self) -> bool {
        matches!(self.kind, ScopeKind::Function(_))
    }

    fn is_record(&self) -> bool {
        matches!(self.kind, ScopeKind::Record(_))
    }
}

/// Whether the variable's location is the same in every frame: an address, or a thread's offset.
pub fn has_static_storage(variable: &Die) -> bool {
    let Some(AttributeValue::Exprloc(expression)) = variable.entry.attr_value(dw::DW_AT_location)
    else {
        return false;
    };
    let operations = expression.operations(variable.owner().view().encoding());
    let mut is_static = false;
    for operation in operations.map_while(Result::ok) {
        match operation {
            Operation::Address { .. } | Operation::AddressIndex { .. } | Operation::TLS => {
                is_static = true;
            }
            Operation::StackValue | Operation::FrameOffset { .. } => return false,
            _ => {}
        }
    }
    is_static
}
