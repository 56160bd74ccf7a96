//! Decodes every class of one table of types, and what symbols say of them.

use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::codeview::LF_ENUM;
use super::declarations;
use super::fault::Result;
use super::reader::text;
use super::records::Decoder;
use super::sources::Sources;
use super::symbols::Symbols;
use super::types::Types;
use crate::abi::Target;
use crate::input::{Declarations, Options, Statics};
use crate::model::Batch;

/// Type indices have 32 bits and anonymous members the next few, so no class has such a key.
const FIRST_TYPEDEF_KEY: u64 = 1 << 63;

/// The types, and the target whose rules they follow.
pub type Read = (Batch, &'static Target);

pub fn decode(
    path: &Path,
    mut types: Types,
    sources: &Sources,
    symbols: Symbols,
    options: &Options,
) -> Read {
    if has_itanium_names(&types) {
        types.target = types.target.as_mingw();
    }
    let reads_all = options.declarations != Declarations::None;
    let decoder = Decoder { types: &types, sources, symbols: &symbols };
    let mut batch = Batch::default();
    add_classes(&decoder, &mut batch);
    add_symbols(&decoder, &mut batch);
    if reads_all {
        add_typedefs(&decoder, &mut batch);
    }
    if options.statics != Statics::None {
        add_statics(&decoder, &mut batch);
    }
    add_enums(&decoder, reads_all || options.reads_interface, &mut batch);
    if options.lists_declarations {
        let mut all = Batch::default();
        add_typedefs(&decoder, &mut all);
        add_enums(&decoder, true, &mut all);
        batch.declared = all.list_declared();
    }
    if let unread @ 1.. = types.table.unread {
        batch.damage.push(format!("the last {unread} bytes of type records are damaged"));
    }
    let damage = batch.damage.iter().chain(&symbols.damage);
    batch.damage = damage.map(|phrase| format!("{}: {phrase}", path.display())).collect();
    batch.table_images = options
        .reads_vtables
        .then(|| super::table_images::with_classes(&types, symbols.table_images));
    batch.producers = symbols.producers;
    (batch, types.target)
}

/// clang can write CodeView for MinGW, and only the mangling shows that it did.
fn has_itanium_names(types: &Types) -> bool {
    let mangled_as = |prefix: &[u8]| {
        let classes = types.defined.iter().filter_map(|(_, class)| class.as_ref().ok());
        classes.filter(|class| class.unique.starts_with(prefix)).count()
    };
    mangled_as(b"_ZTS") > mangled_as(b".?A")
}

fn add_classes(decoder: &Decoder, batch: &mut Batch) {
    let defined = &decoder.types.defined;
    let classes = defined.par_iter().with_max_len(256);
    let decoded: Vec<_> =
        classes.map(|(index, class)| decoder.decode(*index, &(*class)?)).collect();
    batch.drafts.reserve(decoded.len());
    for (result, (index, class)) in decoded.into_iter().zip(defined) {
        match result {
            Ok(drafts) => batch.drafts.extend(drafts),
            Err(fault) => {
                let name = class.map_or(format!("{index:#x}"), |class| text(class.name));
                batch.damage.push(format!("the type {name} was skipped: {fault}"));
            }
        }
    }
}

/// Decodes each item. All the items that cannot be decoded are reported in one sentence.
fn decode_all<Item: Sync, Decoded: Send>(
    (what, items): (&str, &[Item]),
    damage: &mut Vec<String>,
    decode: impl Fn(&Item) -> Result<Option<Decoded>> + Sync,
) -> Vec<Decoded> {
    let results: Vec<_> = items.par_iter().filter_map(|item| decode(item).transpose()).collect();
    let mut faults = results.iter().filter_map(|result| result.as_ref().err());
    if let Some(first) = faults.next() {
        damage.push(format!("{what} were skipped ({}); of the first, {first}", faults.count() + 1));
    }
    results.into_iter().flatten().collect()
}

fn add_typedefs(&Decoder { types, symbols, .. }: &Decoder, batch: &mut Batch) {
    let (damage, typedefs) = (&mut batch.damage, ("typedefs", &symbols.typedefs[..]));
    let decoded = decode_all(typedefs, damage, |symbol| declarations::typedef(types, symbol));
    batch.typedefs = (FIRST_TYPEDEF_KEY..).zip(decoded).collect();
}

fn add_symbols(&Decoder { types, symbols, .. }: &Decoder, batch: &mut Batch) {
    let (damage, typedefs) = (&mut batch.damage, ("typedefs", &symbols.typedefs[..]));
    batch.aliases = decode_all(typedefs, damage, |symbol| declarations::alias(types, symbol));
    let variables = ("variables", &symbols.variables[..]);
    batch.variables = decode_all(variables, damage, |symbol| declarations::variable(types, symbol));

    let mut exported = symbols.exported_functions.clone();
    for variable in &symbols.variables {
        exported.extend(symbols.exports(variable.ty, variable.address, variable.name));
    }
    batch.exports = decode_all(("exports", &exported), damage, |export| {
        declarations::export(types, export).map(Some)
    });
}

/// Even the totals need every variable, since the linker folds equal constants of any types.
fn add_statics(&Decoder { types, symbols, .. }: &Decoder, batch: &mut Batch) {
    // link.exe also lists a function's statics among the globals, without the function's name. Of
    // two descriptions of one variable the first is kept, so the qualified ones come first.
    let mut variables = symbols.local_statics.clone();
    variables.extend(symbols.variables.iter().map(|one| (one.ty, one.address, text(one.name))));
    batch.statics = decode_all(("variables", &variables), &mut batch.damage, |variable| {
        declarations::static_variable(types, variable)
    });
}

/// Adds the enums that a member names, or all enums.
fn add_enums(
    &Decoder { types, sources, symbols, .. }: &Decoder,
    reads_all: bool,
    batch: &mut Batch,
) {
    let members = batch.drafts.iter().flat_map(|draft| &draft.record.members);
    let mut wanted: Vec<u32> = if reads_all {
        types.table.indices().collect()
    } else {
        members.filter_map(|member| Some(member.ty.innermost()?.0.key()? as u32)).collect()
    };
    wanted.retain(|&index| types.table.expect(index, LF_ENUM).is_ok());
    wanted.sort_unstable();
    wanted.dedup();
    let of_enums =
        symbols.typedefs.iter().rev().filter(|symbol| wanted.binary_search(&symbol.ty).is_ok());
    let typedef_names: HashMap<u32, &[u8]> =
        of_enums.map(|symbol| (symbol.ty, symbol.name)).collect();
    batch.enums = decode_all(("enums", &wanted), &mut batch.damage, |&index| {
        let decoded = declarations::enumeration(types, sources, &typedef_names, index)?;
        Ok(decoded.map(|enumeration| (index.into(), enumeration)))
    });
}
