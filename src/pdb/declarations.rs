//! Decodes what is not a class: enums, typedefs, variables and exports.

use foldhash::HashMap;

use super::codeview::LF_FIELDLIST;
use super::fault::{Fault, Result};
use super::leaf::Leaf;
use super::reader::text;
use super::sources::Sources;
use super::symbols::{Address, ExportedSymbol, TypedefSymbol, VariableSymbol};
use super::types::Types;
use crate::model::statics::{StaticLocation, StaticVariable};
use crate::model::{Alias, Enumeration, Export, Extent, Qualifier, Typedef, Variable};

/// None for a forward reference. `typedef_names` has a typedef's name for each type index that one names.
pub fn enumeration(
    types: &Types,
    sources: &Sources,
    typedef_names: &HashMap<u32, &[u8]>,
    index: u32,
) -> Result<Option<Enumeration>> {
    let Leaf::Enum(own) = types.table.leaf(index)? else { return Err(Fault::WrongKind(index)) };
    if own.is_forward() {
        return Ok(None);
    }
    let mut enumeration = own.decode(|list| types.table.expect(list, LF_FIELDLIST))?;
    if let Some(name) = typedef_names.get(&index).filter(|_| !enumeration.has_tag) {
        enumeration.name = text(name);
    }
    Ok(Some(Enumeration { source: sources.of(index), ..enumeration }))
}

/// Every class and enum has such a symbol for its own name, which is no typedef.
fn is_own_name(types: &Types, &TypedefSymbol { ty, name }: &TypedefSymbol) -> Result<bool> {
    Ok(match types.table.leaf(ty)? {
        Leaf::Class(class) => class.name == name,
        Leaf::Enum(own) => own.name == name,
        _ => false,
    })
}

/// None unless the symbol gives a class another name.
pub fn alias(types: &Types, symbol: &TypedefSymbol) -> Result<Option<Alias>> {
    if symbol.name.contains(&b'<') || is_own_name(types, symbol)? {
        return Ok(None);
    }
    let reduced = types.reduce(symbol.ty)?;
    match reduced.class {
        Some(class) if reduced.ty.extent == Extent::Single => {
            Ok(Some(Alias { name: text(symbol.name), target: types.link(class)? }))
        }
        _ => Ok(None),
    }
}

pub fn typedef(types: &Types, symbol: &TypedefSymbol) -> Result<Option<Typedef>> {
    if is_own_name(types, symbol)? {
        return Ok(None);
    }
    Ok(Some(Typedef {
        name: text(symbol.name),
        source: None,
        written: types.type_expr(symbol.ty)?,
        ty: types.reduce(symbol.ty)?.ty,
    }))
}

/// None unless it holds classes.
pub fn variable(types: &Types, symbol: &VariableSymbol) -> Result<Option<Variable>> {
    let &VariableSymbol { ty, address, name } = symbol;
    let reduced = types.reduce(ty)?;
    let Some(class) = reduced.class else { return Ok(None) };
    let place = u64::from(address.section) << 32 | u64::from(address.offset);
    Ok(Some(Variable {
        identity: place ^ u64::from(crc32fast::hash(name)) << 32,
        name: text(name),
        element: types.link(class)?,
        extent: reduced.ty.extent,
        is_read_only: types.type_expr(ty)?.has(Qualifier::Const),
        is_absolute: false,
    }))
}

pub fn static_variable(
    types: &Types,
    &(ty, Address { section, offset }, ref name): &(u32, Address, String),
) -> Result<Option<StaticVariable>> {
    // MSVC lists a jump table as a static with no type.
    if ty == 0 {
        return Ok(None);
    }
    let reduced = types.reduce(ty)?;
    // An object file leaves the section to a relocation.
    let location = if section == 0 {
        StaticLocation::Symbol
    } else {
        StaticLocation::InSection(section, offset)
    };
    let (name, ty) = (name.clone(), types.type_expr(ty)?);
    Ok(Some(StaticVariable { name, location, ty, layout: reduced.ty, source: None, input: 0 }))
}

pub fn export(types: &Types, export: &ExportedSymbol) -> Result<Export> {
    let (this, convention) = match types.table.leaf(export.ty)? {
        Leaf::Function { this, convention, .. } => (this, convention),
        _ => (0, 0),
    };
    Ok(Export {
        symbol: export.name.clone(),
        linkage_name: text(export.exported_as),
        ty: types.type_expr(export.ty)?,
        this: (this != 0).then(|| types.type_expr(this)).transpose()?,
        convention,
    })
}
