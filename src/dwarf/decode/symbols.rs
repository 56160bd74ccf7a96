//! Decodes the entries of variables with static storage, and of exported symbols.

use gimli::{DwOp, constants as dw};

use super::decoder::Decoder;
use super::naming::text;
use super::types;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::{Attr, Reader, Role, hash_text, mix};
use crate::input::Linkage;
use crate::model::{Export, TypeExpr, Variable};

pub fn has_static_storage(variable: Die) -> bool {
    let unit = variable.view.unit;
    let Some([op, operand @ ..]) = variable.block(Attr::Location) else { return false };
    match DwOp(*op) {
        // A linker writes zero or all ones for a variable that it dropped.
        dw::DW_OP_addr if operand.len() == usize::from(unit.encoding.address_size) => {
            unit.file.is_unlinked
                || ![0, 0xff].iter().any(|filler| operand.iter().all(|byte| byte == filler))
        }
        dw::DW_OP_addrx | dw::DW_OP_GNU_addr_index => {
            let mut reader = Reader::new(operand, 0);
            reader.unsigned().is_ok() && reader.at == operand.len()
        }
        _ => matches!(
            operand.last().copied().map(DwOp),
            Some(dw::DW_OP_form_tls_address | dw::DW_OP_GNU_push_tls_address)
        ),
    }
}

/// Whether this declares a variable whose address a linker script or `--defsym` has fixed.
pub fn is_absolute(variable: Die, linkage: &Linkage) -> Result<bool> {
    if !linkage.has_absolute_symbols() || has_static_storage(variable) {
        return Ok(false);
    }
    let Some((die, attr)) = symbol_place(variable)? else { return Ok(false) };
    Ok(die.text(attr)?.is_some_and(|symbol| linkage.is_absolute(symbol)))
}

/// None where it stands in `.debug_addr`, which is not loaded.
fn address(variable: Die) -> Option<u64> {
    let unit = variable.view.unit;
    let operand = variable.block(Attr::Location)?.strip_prefix(&[dw::DW_OP_addr.0])?;
    let size = unit.encoding.address_size.clamp(1, 8);
    Reader::new(operand, 0).fixed(size, unit.file.is_big_endian).ok()
}

/// The entry and attribute that hold the symbol of a function or variable with external linkage.
fn symbol_place(definition: Die<'_>) -> Result<Option<(Die<'_>, Attr)>> {
    let declared = definition.declaration()?;
    if !definition.flag(Attr::External) && !declared.flag(Attr::External) {
        return Ok(None);
    }
    // A constructor's concrete entry names no symbol, but its abstract one does.
    let abstract_entry = definition.origin()?.unwrap_or(definition);
    let mangled = [definition, abstract_entry, declared]
        .into_iter()
        .find(|die| die.abbrev.has(Attr::LinkageName));
    Ok(Some(mangled.map_or((declared, Attr::Name), |die| (die, Attr::LinkageName))))
}

/// Hashes a symbol without reading its text. Returns `None` if no other unit can see the symbol.
pub fn symbol_hash(definition: Die) -> Result<Option<u64>> {
    let Some((die, attr)) = symbol_place(definition)? else { return Ok(None) };
    Ok(Some(mix(die.text_hash(attr)?, dw::DW_AT_external.0.into())))
}

/// A definition states its type again where it completes an array's bound or deduces `auto`.
fn declared_type(definition: Die<'_>) -> Result<Option<Die<'_>>> {
    if definition.abbrev.has(Attr::Type) { definition.ty() } else { definition.declaration()?.ty() }
}

impl Decoder<'_> {
    /// None unless it holds records. `unit` is its unit's position.
    pub fn variable(&mut self, die: Die, unit: usize) -> Result<Option<Variable>> {
        let reduced = types::reduce(declared_type(die)?)?;
        let Some(record) = reduced.record else { return Ok(None) };
        let (name, declared) = (self.namer.qualified(die)?, die.declaration()?);
        let is_local = declared.scope().is_some_and(|scope| scope.abbrev.role == Role::Function);
        let is_shared =
            declared.flag(Attr::External) || (is_local && die.view.index.dialect.is_cpp());
        let place = if is_shared { 0 } else { mix(unit as u64 + 1, die.position.into()) };
        Ok(Some(Variable {
            identity: mix(hash_text(name.as_bytes()), place),
            name,
            element: self.link_to(record)?,
            extent: reduced.ty.extent,
            is_read_only: reduced.is_const
                || address(die).is_some_and(|address| self.request.linkage.is_read_only(address)),
            is_absolute: is_absolute(die, self.request.linkage)?,
        }))
    }

    /// None unless the binary exports this function or variable.
    pub fn export(&mut self, definition: Die) -> Result<Option<Export>> {
        let Some((die, attr)) = symbol_place(definition)? else { return Ok(None) };
        let Some(symbol) = die.text(attr)?.filter(|name| self.request.linkage.exports(name)) else {
            return Ok(None);
        };
        let (declared, result) = (definition.declaration()?, declared_type(definition)?);
        let is_function = definition.abbrev.role == Role::Function;
        let this = if is_function { declared.parameters()?.this } else { None };
        let ty = match result {
            None if !is_function || !has_signature(declared) => TypeExpr::Unknown,
            _ if is_function => self.namer.function_type(declared, result)?,
            _ => self.namer.plain_type_expr(result)?,
        };
        Ok(Some(Export {
            symbol: self.namer.qualified(definition)?,
            linkage_name: text(symbol),
            ty,
            this: this.map(|this| self.namer.plain_type_expr(Some(this))).transpose()?,
            convention: declared.constant(Attr::CallingConvention).map_or(0, |code| code as u8),
        }))
    }
}

/// With `-g1`, and in an assembler's debug info, every function looks like `void f()`.
fn has_signature(function: Die) -> bool {
    let mut nodes = function.view.index.tables.nodes.iter().zip(0..);
    let is_type = |die: Die| die.tag() == dw::DW_TAG_base_type || die.is_pointer();
    function.flag(Attr::Prototyped)
        || nodes.any(|(node, at)| node.role == Role::Record || is_type(function.view.die(at)))
}
