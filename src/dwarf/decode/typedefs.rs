//! Decodes a typedef's entry: as another name for a record, or whole.

use super::decoder::Decoder;
use super::types;
use crate::dwarf::fault::Result;
use crate::dwarf::index::Die;
use crate::dwarf::raw::Role;
use crate::model::{Alias, Typedef};

/// Whether the typedef is another name for a record. Typedefs inside templates and functions do not
/// count, since nobody looks a record up by a name such as `vector<T>::value_type`.
pub fn is_alias(typedef: Die) -> Result<bool> {
    let mut scopes = std::iter::successors(typedef.scope(), Die::scope);
    Ok(scopes.all(|scope| !scope.is_template() && scope.abbrev.role != Role::Function)
        && typedef.stripped()?.is_some_and(|ty| ty.abbrev.role == Role::Record))
}

impl Decoder<'_> {
    pub fn alias(&mut self, typedef: Die) -> Result<Option<Alias>> {
        let (true, Some(record)) = (is_alias(typedef)?, typedef.stripped()?) else {
            return Ok(None);
        };
        let name = self.namer.qualified(typedef)?;
        // gcc lists no parameters for some template instances.
        if typedef.view.index.dialect.is_cpp() && name.contains('<') {
            return Ok(None);
        }
        Ok(Some(Alias { name, target: self.link_to(record)? }))
    }

    pub fn typedef(&mut self, die: Die) -> Result<Typedef> {
        Ok(Typedef {
            name: self.namer.qualified(die)?,
            source: self.files.source_of(die)?,
            written: self.namer.type_expr(die.ty()?)?,
            ty: types::reduce(Some(die))?.ty,
        })
    }
}
