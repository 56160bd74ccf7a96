//! Decodes what is not a record: enums, typedefs, variables and exported functions.

use super::table::{Entry, Fault, Kind, Result};
use super::types::{Reduced, Types};
use crate::model::statics::{StaticLocation, StaticVariable};
use crate::model::{
    Alias, Enumeration, Enumerator, Export, Extent, Qualifier, Type, Typedef, Variable,
};

pub fn enumeration(types: &Types, entry: &Entry) -> Result<Enumeration> {
    // The flag is newer than enums are, so an older producer leaves a negative value unmarked.
    let is_signed = entry.flag;
    let values: Vec<(u32, i128)> = if entry.kind == Kind::Enum(2) {
        let wide = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        let value = |bits: u64| if is_signed { (bits as i64).into() } else { bits.into() };
        entry.groups().map(|[name, low, high]| (name, value(wide(low, high)))).collect()
    } else {
        let value = |bits: u32| if is_signed { (bits as i32).into() } else { bits.into() };
        entry.groups().map(|[name, bits]| (name, value(bits))).collect()
    };
    let enumerator = |(name, value)| Ok(Enumerator { name: types.table.text(name)?.into(), value });
    let name = types.table.text(entry.name)?.into_owned();
    Ok(Enumeration {
        has_tag: !name.is_empty(),
        name,
        size: entry.value,
        is_signed,
        enumerators: values.into_iter().map(enumerator).collect::<Result<_>>()?,
        ..Enumeration::default()
    })
}

/// None for `void` and for a function, which a typedef or a variable may have as its type.
fn object_type(types: &Types, id: u32) -> Result<Option<Reduced>> {
    match types.reduce(id) {
        Err(Fault::NoSuchType(0) | Fault::WrongKind(_)) => Ok(None),
        reduced => reduced.map(Some),
    }
}

pub fn typedef(types: &Types, entry: &Entry) -> Result<Typedef> {
    Ok(Typedef {
        name: types.table.text(entry.name)?.into(),
        source: None,
        written: types.type_expr(entry.value)?,
        ty: object_type(types, entry.value)?.map_or(Type::UNKNOWN, |reduced| reduced.ty),
    })
}

/// None unless the typedef names a record.
pub fn alias(types: &Types, entry: &Entry) -> Result<Option<Alias>> {
    let single =
        object_type(types, entry.value)?.filter(|reduced| reduced.ty.extent == Extent::Single);
    let Some(target) = single.and_then(|reduced| reduced.record) else { return Ok(None) };
    Ok(Some(Alias { name: types.table.text(entry.name)?.into(), target }))
}

/// None unless it holds records.
pub fn variable(types: &Types, id: u32, entry: &Entry) -> Result<Option<Variable>> {
    let Some(Reduced { record: Some(element), ty, .. }) = object_type(types, entry.value)? else {
        return Ok(None);
    };
    let name = types.table.text(entry.name)?.into();
    Ok(Some(Variable {
        identity: id.into(),
        name,
        element,
        extent: ty.extent,
        is_read_only: types.type_expr(entry.value)?.has(Qualifier::Const),
        is_absolute: false,
    }))
}

pub fn static_variable(types: &Types, entry: &Entry) -> Result<Option<StaticVariable>> {
    let Some(reduced) = object_type(types, entry.value)? else { return Ok(None) };
    Ok(Some(StaticVariable {
        name: types.table.text(entry.name)?.into(),
        location: StaticLocation::Symbol,
        ty: types.type_expr(entry.value)?,
        layout: reduced.ty,
        source: None,
        input: 0,
    }))
}

/// `entry` is a function or a variable.
pub fn export(types: &Types, entry: &Entry) -> Result<Export> {
    let symbol: String = types.table.text(entry.name)?.into();
    let ty = types.type_expr(entry.value)?;
    Ok(Export { linkage_name: symbol.clone(), symbol, ty, this: None, convention: 0 })
}
