//! Decodes every class of one table of types, and the names that symbols give them.

use std::path::Path;

use rayon::prelude::*;

use super::reader::text;
use super::records::Decoder;
use super::sources::Sources;
use super::symbols::{Symbols, TypedefSymbol, VariableSymbol};
use super::types::Types;
use crate::abi::Target;
use crate::model::{Alias, Batch, Extent, Global};

/// The types, and the target whose rules they follow.
pub type Read = (Batch, &'static Target);

pub fn decode(path: &Path, mut types: Types, sources: &Sources, symbols: Symbols) -> Read {
    if has_itanium_names(&types) {
        let mingw = types.target.name.replace("pc-windows-msvc", "w64-mingw32");
        types.target = Target::from_triple(&mingw).unwrap_or(types.target);
    }
    let decoder = Decoder { types: &types, sources, symbols: &symbols };
    let classes = types.defined.par_iter().with_max_len(256);
    let decoded: Vec<_> =
        classes.map(|(index, class)| decoder.decode(*index, &(*class)?)).collect();

    let mut batch = Batch { drafts: Vec::with_capacity(decoded.len()), ..Batch::default() };
    let path = path.display();
    for (result, (index, class)) in decoded.into_iter().zip(&types.defined) {
        match result {
            Ok(drafts) => batch.drafts.extend(drafts),
            Err(fault) => {
                let name = class.map_or(format!("{index:#x}"), |class| text(class.name));
                batch.damage.push(format!("{path}: the type {name} was skipped: {fault}"));
            }
        }
    }
    if let unread @ 1.. = types.table.unread {
        batch.damage.push(format!("{path}: the last {unread} bytes of type records are damaged"));
    }
    batch.aliases =
        symbols.typedefs.par_iter().filter_map(|symbol| alias(&types, symbol)).collect();
    batch.globals = symbols.variables.iter().filter_map(|symbol| global(&types, symbol)).collect();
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

fn alias(types: &Types, &TypedefSymbol { ty, name }: &TypedefSymbol) -> Option<Alias> {
    // Every class has such a symbol for its own name.
    if name.contains(&b'<') || types.class(ty).is_ok_and(|class| class.name == name) {
        return None;
    }
    let reduced = types.reduce(ty).ok().filter(|reduced| reduced.ty.extent == Extent::Single)?;
    Some(Alias { name: text(name), target: types.link(reduced.class?).ok()? })
}

fn global(types: &Types, &VariableSymbol { ty, address, name }: &VariableSymbol) -> Option<Global> {
    let reduced = types.reduce(ty).ok()?;
    let element = types.link(reduced.class?).ok()?;
    let place = u64::from(address.section) << 32 | u64::from(address.offset);
    let identity = place ^ u64::from(crc32fast::hash(name)) << 32;
    Some(Global { identity, name: text(name), element, count: reduced.ty.extent.count() })
}
