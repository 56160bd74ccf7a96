//! Finds the section, the address and the size that the linker gave each variable.

use std::cell::OnceCell;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::input::{DataMap, DataSymbol, readable_symbol};
use crate::model::statics::{PlacedVariable, StaticLocation, StaticVariable};
use crate::model::{Extent, Program, RecordId, names};

/// A linker writes an address that is nearly all ones for a variable that it dropped.
const DROPPED_IN_WASM32: u64 = 0xffff_fff0;

/// The variables that are in the image. One variable may stand here several times.
pub fn locate(
    variables: Vec<StaticVariable>,
    map: &mut DataMap,
    program: &Program,
) -> Vec<PlacedVariable> {
    if map.ends_in_implied_section {
        extend_implied_section(map, &variables, program);
    }
    let mut locator = Locator::new(map);
    let place = |variable: StaticVariable| {
        let (record, stated_size) = (held_record(&variable), stated_size(&variable, program));
        let Spot { section, address, symbol } = locator.find(&variable, stated_size)?;
        let exact = symbol.filter(|symbol| !symbol.is_size_estimated).map(|symbol| symbol.size);
        // An initialiser can make a flexible array longer than the type says.
        let size = exact.or(stated_size).or(symbol.map(|symbol| symbol.size))?;
        let size = size.min(map.sections[section].end() - address);
        let objects = record.map(|id| {
            let fitting = size.checked_div(program[id].observed.size).unwrap_or(0);
            match variable.layout.extent {
                Extent::Flexible => (id, fitting),
                extent => (id, extent.count().min(fitting)),
            }
        });
        Some(PlacedVariable {
            name: variable.name,
            aliases: Vec::new(),
            section,
            address,
            size,
            is_size_estimated: exact.or(stated_size).is_none(),
            ty: Some(variable.ty),
            objects,
            source: variable.source,
        })
    };
    variables.into_iter().filter_map(place).collect()
}

fn held_record(variable: &StaticVariable) -> Option<RecordId> {
    variable.ty.named().filter(|named| named.is_by_value())?.record()
}

/// None if the type has no definition, or is an array with no length.
fn stated_size(variable: &StaticVariable, program: &Program) -> Option<u64> {
    let element = match held_record(variable) {
        Some(id) => program[id].observed.size,
        None => variable.layout.element.plain_size()?,
    };
    let extent = Some(variable.layout.extent).filter(|&extent| extent != Extent::Flexible)?;
    Some(element.saturating_mul(extent.count()))
}

/// Makes the last section reach over the variables that lie past all the stored data.
fn extend_implied_section(map: &mut DataMap, variables: &[StaticVariable], program: &Program) {
    let Some(implied) = map.sections.last_mut() else { return };
    let extent = |variable: &StaticVariable| match variable.location {
        StaticLocation::Address(start)
            if (implied.address.max(1)..DROPPED_IN_WASM32).contains(&start) =>
        {
            Some((start, start.saturating_add(stated_size(variable, program)?)))
        }
        _ => None,
    };
    let whole = variables
        .iter()
        .filter_map(extent)
        .reduce(|(start, end), next| (start.min(next.0), end.max(next.1)));
    if let Some((start, end)) = whole {
        (implied.address, implied.size) = (start, end - start);
    }
}

struct Spot<'a> {
    section: usize,
    address: u64,
    symbol: Option<&'a DataSymbol>,
}

impl<'a> From<&'a DataSymbol> for Spot<'a> {
    fn from(symbol: &'a DataSymbol) -> Self {
        Self { section: symbol.section, address: symbol.address, symbol: Some(symbol) }
    }
}

/// The positions of symbols, by the last identifier of their names.
type ByIdentifier = HashMap<String, Vec<usize>>;

struct Locator<'a> {
    map: &'a DataMap,
    /// For the shared symbols and for the thread-local ones. Most binaries need neither.
    by_identifier: [OnceCell<ByIdentifier>; 2],
    /// For each symbol: whether a variable was found by its name, or confirmed by it.
    is_taken: Vec<bool>,
}

impl<'a> Locator<'a> {
    fn new(map: &'a DataMap) -> Self {
        Self { map, by_identifier: Default::default(), is_taken: vec![false; map.symbols.len()] }
    }

    fn find(&mut self, variable: &StaticVariable, size: Option<u64>) -> Option<Spot<'a>> {
        use StaticLocation::*;
        let (name, map) = (variable.name.as_str(), self.map);
        let in_thread = |offset| map.thread_base.map(|base| base.wrapping_add(offset));
        match variable.location {
            Address(address) => self.at(address, false, name, size),
            Unlinked(address) => {
                self.confirmed(address, false, name, size).or_else(|| self.named(name, false, size))
            }
            InSection(number, offset) => {
                let section = usize::from(number) - 1;
                let header =
                    map.sections.get(section).filter(|header| u64::from(offset) < header.size)?;
                let address = header.address.saturating_add(offset.into());
                let symbol = self.symbols_at(address).next().map(|at| &map.symbols[at]);
                Some(Spot { section, address, symbol })
            }
            ThreadOffset(offset) => in_thread(offset)
                .and_then(|address| self.confirmed(address, true, name, size))
                .or_else(|| self.named(name, true, size)),
            FromWasmGlobal(offset) => match in_thread(offset) {
                Some(address) => self.at(address, true, name, size),
                None => self.at(offset, false, name, size),
            },
            Symbol => self.named(name, false, size).or_else(|| self.named(name, true, size)),
            ThreadSymbol => self.named(name, true, size),
        }
    }

    fn symbols_at(&self, address: u64) -> impl Iterator<Item = usize> + use<'a> {
        let symbols = &self.map.symbols;
        let first = symbols.partition_point(|symbol| symbol.address < address);
        (first..symbols.len()).take_while(move |&at| symbols[at].address == address)
    }

    fn is_thread_local(&self, symbol: usize) -> bool {
        self.map.sections[self.map.symbols[symbol].section].is_thread_local
    }

    /// The variable at an address of the linked image.
    fn at(
        &mut self,
        address: u64,
        is_thread_local: bool,
        name: &str,
        size: Option<u64>,
    ) -> Option<Spot<'a>> {
        if let Some(spot) = self.confirmed(address, is_thread_local, name, size) {
            return Some(spot);
        }
        // A linker leaves a dropped variable at zero or just above, where firmware has its flash.
        // So in a section at zero, only a symbol can show that the variable is there.
        let (map, has_symbols) = (self.map, !self.map.symbols.is_empty());
        let section = map.sections.iter().position(|section| {
            section.is_thread_local == is_thread_local
                && (section.address..section.end()).contains(&address)
                && (section.address != 0
                    || (!has_symbols && (address != 0 || map.ends_in_implied_section)))
        })?;
        // An `asm` label gives the symbol another name.
        let mut symbols = self.symbols_at(address).map(|at| &map.symbols[at]);
        let symbol = symbols.find(|symbol| symbol.section == section && size != Some(0));
        Some(Spot { section, address, symbol })
    }

    /// The symbol at the address that has the variable's identifier in its name.
    fn confirmed(
        &mut self,
        address: u64,
        is_thread_local: bool,
        name: &str,
        size: Option<u64>,
    ) -> Option<Spot<'a>> {
        let (identifier, symbols) = (names::identifier(name), &self.map.symbols);
        let fits = |&at: &usize| {
            self.is_thread_local(at) == is_thread_local
                && symbols[at].name.contains(identifier)
                && size != Some(0)
                && (address != 0
                    || names::identifier(&readable_symbol(&symbols[at].name)) == identifier)
        };
        // In an object file, every section starts at zero.
        let closeness = |&at: &usize| {
            (self.is_taken[at], Some(symbols[at].size) != size, symbols[at].name.len())
        };
        let at = self.symbols_at(address).filter(fits).min_by_key(closeness)?;
        self.is_taken[at] = true;
        Some((&symbols[at]).into())
    }

    /// Statics of one name stand in the same order in the debug info and in their section, so each
    /// takes the first free symbol that fits it.
    fn named(&mut self, name: &str, is_thread_local: bool, size: Option<u64>) -> Option<Spot<'a>> {
        let symbols = &self.map.symbols;
        let index = || {
            let sections = &self.map.sections;
            let entry = |(at, symbol): (usize, &DataSymbol)| {
                (sections[symbol.section].is_thread_local == is_thread_local)
                    .then(|| (names::identifier(&readable_symbol(&symbol.name)).to_owned(), at))
            };
            let entries: Vec<_> = symbols.par_iter().enumerate().filter_map(entry).collect();
            entries.into_iter().into_group_map_with_hasher(Default::default())
        };
        let by_identifier = self.by_identifier[usize::from(is_thread_local)].get_or_init(index);
        let fits =
            |&&at: &&usize| !self.is_taken[at] && size.is_none_or(|size| size <= symbols[at].size);
        let mut free = by_identifier.get(names::identifier(name))?.iter().filter(fits);
        // clang calls a function's static `function.name`, and gcc calls it `name.1`.
        let spelled = |&at: &usize| readable_symbol(&symbols[at].name).replace('.', "::");
        let (whole, own) = (names::canonical(name), names::identifier(name));
        let exact = free.clone().find(|at| names::canonical(&spelled(at)) == whole);
        let at = *exact.or_else(|| free.find(|at| spelled(at) == own))?;
        self.is_taken[at] = true;
        Some((&symbols[at]).into())
    }
}
