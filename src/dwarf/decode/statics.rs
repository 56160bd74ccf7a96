//! Decodes the variables that have static or thread storage, each with its address.

use foldhash::HashMap;
use gimli::{Operation, Reader as _};

use super::decoder::{Decoder, Request};
use super::lines::Files;
use super::naming::{borrowed_text, text};
use super::types;
use crate::dwarf::fault::Result;
use crate::dwarf::index::{Die, Root, View, slice};
use crate::dwarf::raw::{Attr, Reader, Role};
use crate::input::Statics;
use crate::model::statics::{StaticLocation, StaticVariable};
use crate::model::{Language, names};

/// The variables of one unit that the request asks for.
pub fn static_variables<'a>(
    view: View<'a>,
    root: &Root<'_, 'a>,
    request: Request<'a>,
) -> Result<Vec<StaticVariable>> {
    let subjects = view.index.tables.subjects.iter().map(|&node| view.die(node));
    let (addresses, is_unlinked) = (root.addresses(), root.is_unlinked());
    let decoder = Decoder::new(view, root, request);
    let (mut reader, mut found) =
        (StaticReader { decoder, far_files: HashMap::default() }, Vec::new());
    for variable in subjects.filter(|die| die.abbrev.role == Role::Variable) {
        let location = match location(variable, addresses) {
            Some(StaticLocation::Address(address)) if is_unlinked => {
                StaticLocation::Unlinked(address)
            }
            Some(location) => location,
            None => continue,
        };
        found.extend(reader.read(variable, location)?);
    }
    Ok(found)
}

/// None for a declaration, and for a variable that the optimiser has taken apart or made a constant.
fn location(variable: Die, addresses: &[u8]) -> Option<StaticLocation> {
    if !variable.abbrev.has(Attr::Location) {
        // Compilers for AArch64 give a thread-local no location.
        let is_defined = !variable.abbrev.has_any([Attr::Declaration, Attr::ConstValue]);
        return is_defined.then_some(StaticLocation::ThreadSymbol);
    }
    let unit = variable.view.unit;
    let indexed = |index: usize| {
        let size = unit.encoding.address_size.clamp(1, 8);
        let mut reader = Reader::new(addresses, index.checked_mul(size.into())?);
        reader.fixed(size, unit.file.is_big_endian).ok()
    };
    let mut expression = slice(unit.file, variable.block(Attr::Location)?);
    let (mut sum, mut location) = (0u64, None::<fn(u64) -> StaticLocation>);
    while !expression.is_empty() {
        let term = match Operation::parse(&mut expression, unit.encoding).ok()? {
            Operation::Address { address } => {
                location.get_or_insert(StaticLocation::Address);
                address
            }
            Operation::AddressIndex { index } => {
                location.get_or_insert(StaticLocation::Address);
                indexed(index.0)?
            }
            Operation::ConstantIndex { index } => indexed(index.0)?,
            // clang merges the globals of a unit for ARM, and adds each one's offset.
            Operation::UnsignedConstant { value } | Operation::PlusConstant { value } => value,
            Operation::Plus => 0,
            Operation::TLS => return Some(StaticLocation::ThreadOffset(sum)),
            Operation::WasmGlobal { .. } => {
                location = Some(StaticLocation::FromWasmGlobal);
                0
            }
            // Position-independent firmware keeps the address of its data in a register.
            Operation::RegisterOffset { .. } => return Some(StaticLocation::Symbol),
            _ => return None,
        };
        sum = sum.wrapping_add(term);
    }
    Some(location?(sum))
}

struct StaticReader<'a> {
    decoder: Decoder<'a>,
    /// After link-time optimisation, a variable is declared in another unit than the one that
    /// locates it. These are the files of those units, by each unit's offset.
    far_files: HashMap<(usize, usize), Files<'a>>,
}

impl<'a> StaticReader<'a> {
    fn read(
        &mut self,
        variable: Die<'a>,
        location: StaticLocation,
    ) -> Result<Option<StaticVariable>> {
        let ty = variable.origin_with(Attr::Type)?.ty()?;
        let reduced = types::reduce(ty)?;
        let reads_all = self.decoder.request.statics == Statics::All;
        if !reads_all && reduced.record.is_none() {
            return Ok(None);
        }
        let named = variable.origin_with(Attr::Name)?;
        // clang describes each string literal as a variable with no name.
        if !named.abbrev.has(Attr::Name) {
            return Ok(None);
        }
        let (name, namer) = (self.name(variable, named)?, &mut self.decoder.namer);
        let ty = if reads_all { namer.type_expr(ty)? } else { namer.plain_type_expr(ty)? };
        let placed = variable.origin_with(Attr::File)?;
        let source = match reads_all {
            true if std::ptr::eq(placed.view.unit, variable.view.unit) => {
                self.decoder.files.source_of(placed)?
            }
            true => self.files_of(placed.view)?.source_of(placed)?,
            false => None,
        };
        Ok(Some(StaticVariable { name, location, ty, layout: reduced.ty, source, input: 0 }))
    }

    /// `named` is the variable's own entry, or the one that it takes its name from.
    fn name(&mut self, variable: Die, named: Die) -> Result<String> {
        let (declared, namer) = (variable.declaration()?, &mut self.decoder.namer);
        let scope = declared.scope();
        let is_in_function = scope.is_some_and(|scope| scope.abbrev.role == Role::Function);
        match scope {
            Some(function) if is_in_function => {
                let own = borrowed_text(named.name()?);
                Ok(names::bounded(format!("{}::{own}", namer.qualified(function)?)))
            }
            Some(_) if variable.language() != Language::C && declared.abbrev.has(Attr::Name) => {
                namer.qualified(declared)
            }
            _ => Ok(text(named.name()?)),
        }
    }

    fn files_of(&mut self, view: View<'a>) -> Result<&mut Files<'a>> {
        let root = Root::read(view.dwarf, view.unit, &view.index.abbrevs)?;
        let files = self.far_files.entry((view.unit.section, view.unit.offset));
        Ok(files.or_insert_with(|| Files::new(view, &root)))
    }
}
