//! The facts of all units, joined as a linker joins their code.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::*;

pub struct Definition<'a> {
    pub function: &'a Function,
    pub is_in_binary: bool,
}

#[derive(Default)]
pub struct Linked<'a> {
    /// All of them, with those that have an error.
    pub units: &'a [UnitFacts],
    pub records: BTreeMap<Key, &'a Record>,
    /// Sorted by key. Programs that share a source tree may each define one name.
    pub functions: Vec<Definition<'a>>,
    pub symbols: BTreeMap<Key, &'a Symbol>,
    pub notes: Vec<&'a Note>,
    /// The records that have one declared key.
    families: HashMap<Key, Vec<&'a Record>>,
    defined_variables: HashSet<Key>,
    system_files: HashSet<Key>,
    /// The unions whose members are views of one value, each with a read that shows it.
    pub overlays: HashMap<Key, Site>,
}

impl<'a> Linked<'a> {
    /// Joins the records and the notes of all units. `link` then adds the code of one program.
    pub fn new(units: &'a [UnitFacts]) -> Self {
        let analysed = || units.iter().filter(|unit| unit.error.is_none());
        let records: BTreeMap<Key, &Record> =
            analysed().flat_map(|unit| &unit.records).map(|record| (record.key, record)).collect();
        let mut families: HashMap<Key, Vec<&Record>> = HashMap::default();
        for &record in records.values() {
            families.entry(record.declared_key).or_default().push(record);
        }
        let files = units.iter().flat_map(|unit| &unit.files);
        let mut linked = Self {
            units,
            records,
            notes: analysed().flat_map(|unit| &unit.notes).collect(),
            families,
            system_files: files.filter(|file| file.is_system).map(|file| file.key).collect(),
            ..Self::default()
        };
        linked.overlays = crate::patch::c::unions::overlays(&linked);
        linked
    }

    /// Replaces the code with that of the units at the positions `members`.
    pub fn link(&mut self, members: impl IntoIterator<Item = usize>) {
        let units = members.into_iter().map(|member| &self.units[member]);
        let units: Vec<&UnitFacts> = units.filter(|unit| unit.error.is_none()).collect();
        let definitions_in = |&unit: &&'a UnitFacts| {
            let is_in_binary = unit.is_in_binary;
            unit.functions.iter().map(move |function| Definition { function, is_in_binary })
        };
        self.functions = units.iter().flat_map(definitions_in).collect();
        self.functions.sort_by_key(|own| (own.function.key, own.function.site));
        let symbols = || units.iter().flat_map(|unit| &unit.symbols);
        self.symbols = symbols().map(|symbol| (symbol.key, symbol)).collect();
        self.defined_variables = symbols().filter_map(Symbol::defined_variable).collect();
    }

    /// The record with this key. A unit that only declares a record may mean any of its definitions.
    pub fn definitions(&self, record: Key) -> &[&'a Record] {
        match self.records.get(&record) {
            Some(record) => std::slice::from_ref(record),
            None => self.families.get(&record).map_or(&[], Vec::as_slice),
        }
    }

    pub fn record(&self, key: Key) -> Option<&'a Record> {
        self.definitions(key).first().copied()
    }

    pub fn field(&self, field: FieldRef) -> Option<&'a Field> {
        self.records.get(&field.record)?.fields.get(field.index as usize)
    }

    /// Whether two keys stand for one declaration, perhaps under different macros.
    pub fn is_same(&self, one: Key, other: Key) -> bool {
        let is_other = |own: &&Record| {
            let matches =
                |other: &&Record| own.declared_key == other.declared_key && own.site == other.site;
            self.definitions(other).iter().any(matches)
        };
        one == other || self.definitions(one).iter().any(is_other)
    }

    /// A record, and all the records whose bytes are part of it.
    pub fn contents(&self, record: Key) -> Vec<&'a Record> {
        let mut found = self.definitions(record).to_vec();
        let mut done = 0;
        while let Some(&outer) = found.get(done) {
            for inner in outer.held().flat_map(|inner| self.definitions(inner)) {
                if !found.iter().any(|known| known.key == inner.key) {
                    found.push(inner);
                }
            }
            done += 1;
        }
        found
    }

    /// The positions in `functions` of a function's definitions.
    pub fn bodies(&self, function: Key) -> std::ops::Range<usize> {
        let start = self.functions.partition_point(|own| own.function.key < function);
        let same = self.functions[start..].iter().take_while(|own| own.function.key == function);
        start..start + same.count()
    }

    pub fn defines_variable(&self, variable: Key) -> bool {
        self.defined_variables.contains(&variable)
    }

    pub fn is_system(&self, site: Site) -> bool {
        site == Site::default() || self.system_files.contains(&site.file)
    }

    /// Whether the binary is a whole program, whose functions no other code calls by their names.
    pub fn has_main(&self) -> bool {
        self.functions.iter().any(|own| own.is_in_binary && own.function.is_main)
    }
}
