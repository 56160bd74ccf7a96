//! Gives every byte of a data section to one variable, to alignment, or to neither.

use std::cmp::Reverse;
use std::ops::Range;

use crate::input::{DataMap, DataSymbol};
use crate::model::names;
use crate::model::statics::{DataSection, PlacedVariable, Section, StaticData};

/// `typed` are the variables that the debug info describes. The other symbols are added to them.
pub fn account(typed: Vec<PlacedVariable>, map: DataMap) -> StaticData {
    let mut variables = without_overlaps(typed);
    let untyped = beside_typed(map.symbols, &mut variables);
    variables.extend(without_overlaps(untyped));
    variables.sort_by_cached_key(|variable| (variable.section, variable.address, variable.size));

    let mut data = StaticData::default();
    let mut rest = &mut variables[..];
    for (position, header) in map.sections.into_iter().enumerate() {
        let count = rest.partition_point(|variable| variable.section == position);
        let own = rest.split_off_mut(..count).unwrap_or_default();
        let is_data = !header.is_executable && (header.is_writable || header.is_constant_data());
        if header.size == 0 || (own.is_empty() && !is_data) {
            data.code_bytes = data.code_bytes.saturating_add(header.file_bytes);
            continue;
        }
        own.iter_mut().for_each(|variable| variable.section = data.sections.len());
        let contents = map.contents.get(position).map_or(&[][..], |contents| contents);
        data.sections.push(data_section(header, own, contents));
    }
    StaticData { variables, ..data }
}

/// Keeps the first and largest of the variables that share bytes, with the others as its aliases.
fn without_overlaps(mut variables: Vec<PlacedVariable>) -> Vec<PlacedVariable> {
    variables.sort_by_cached_key(|variable| {
        (variable.section, variable.address, Reverse(variable.size))
    });
    let (empty, sized): (Vec<_>, Vec<_>) = variables.into_iter().partition(|one| one.size == 0);
    let mut kept: Vec<PlacedVariable> = Vec::with_capacity(sized.len() + empty.len());
    for variable in sized {
        match kept.last_mut() {
            Some(last) if last.section == variable.section && variable.address < last.end() => {
                add_alias(last, variable.name);
            }
            _ => kept.push(variable),
        }
    }
    kept.extend(empty.into_iter().filter(|variable| variable.ty.is_some()));
    kept.dedup_by(|next, one| {
        (next.section, next.address, &next.name) == (one.section, one.address, &one.name)
    });
    kept
}

/// An alias is dropped if it only repeats the variable's name, mangled or with other scopes.
fn add_alias(variable: &mut PlacedVariable, alias: String) {
    let is_own = alias.contains(names::identifier(&variable.name));
    if !is_own && variable.aliases.last() != Some(&alias) {
        variable.aliases.push(alias);
    }
}

/// The symbols that lie in none of the `typed` variables, each cut short where one of those starts.
fn beside_typed(symbols: Vec<DataSymbol>, typed: &mut [PlacedVariable]) -> Vec<PlacedVariable> {
    // The variables with a size come first, in order.
    let sized = typed.partition_point(|variable| variable.size > 0);
    let typed = &mut typed[..sized];
    let untyped = |DataSymbol { name, section, address, mut size, is_size_estimated }| {
        let next = typed.partition_point(|one| (one.section, one.end()) <= (section, address));
        match typed.get_mut(next).filter(|next| next.section == section) {
            Some(covering) if covering.address <= address => {
                add_alias(covering, name);
                return None;
            }
            Some(next) => size = size.min(next.address - address),
            None => {}
        }
        let (aliases, ty, objects, source) = Default::default();
        Some(PlacedVariable {
            name,
            aliases,
            section,
            address,
            size,
            is_size_estimated,
            ty,
            objects,
            source,
        })
    };
    symbols.into_iter().filter_map(untyped).collect()
}

fn data_section(header: Section, variables: &[PlacedVariable], contents: &[u8]) -> DataSection {
    let sized = || variables.iter().filter(|variable| variable.size > 0);
    let starts = sized().map(|variable| variable.address).chain([header.end()]);
    let ends = [header.address].into_iter().chain(sized().map(PlacedVariable::end));
    let between = ends.zip(starts).map(|(end, start)| end..start);
    let gaps =
        between.filter(|bytes| !variables.is_empty() && is_alignment(bytes, &header, contents));
    DataSection {
        variable_bytes: sized().map(|variable| variable.size).sum(),
        gap_bytes: gaps.map(|bytes| bytes.end - bytes.start).sum(),
        header,
    }
}

/// Whether bytes that no variable covers can be there only to align what follows them. Otherwise
/// they hold something that has no symbol, such as a string literal, a table or a stack.
fn is_alignment(bytes: &Range<u64>, section: &Section, contents: &[u8]) -> bool {
    let most = 1u64.checked_shl(bytes.end.trailing_zeros()).unwrap_or(u64::MAX).min(section.align);
    let offset = |address: u64| usize::try_from(address - section.address).unwrap_or(usize::MAX);
    let stored = contents.get(offset(bytes.start)..offset(bytes.end)).unwrap_or_default();
    // Some linkers fill flash with all ones.
    let is_filler = || [0, 0xff].iter().any(|filler| stored.iter().all(|byte| byte == filler));
    bytes.end - bytes.start < most && is_filler()
}
