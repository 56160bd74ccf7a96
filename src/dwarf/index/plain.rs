//! The hashes of `identity` for plain entries, which it spares the general reader.
//!
//! Each function gives what `identity` would, or None to leave the entry to it. A test holds the
//! two equal.

use gimli::constants as dw;

use super::die::View;
use super::identity::{with_number, with_scope};
use super::tables::{Node, NodeFlags};
use crate::dwarf::fault::Result;
use crate::dwarf::raw::{
    Attr, CompiledAbbrev, Kind, Plain, PlainFormat, Reader, Slot, StringOffsets, mix,
};

struct Entry<'a> {
    node: &'a Node,
    abbrev: &'a CompiledAbbrev,
    format: &'a PlainFormat,
    values: Plain<'a>,
}

impl<'a> View<'a> {
    #[inline(always)]
    fn plain(&self, position: u32) -> Option<Entry<'a>> {
        let node = &self.index.tables.nodes[position as usize];
        let abbrev = self.index.abbrevs.at(node.abbrev);
        let format = abbrev.format.as_ref().filter(|_| self.index.takes_short_cuts)?;
        let offsets = StringOffsets {
            section: self.unit.string_offsets,
            base: self.index.string_offsets_base,
        };
        let attributes = node.offset as usize + usize::from(node.code_length);
        Some(Entry {
            node,
            abbrev,
            format,
            values: format.read(offsets, self.unit.bytes, attributes)?,
        })
    }

    #[inline(always)]
    pub(super) fn plain_identity(&self, position: u32, depth: usize) -> Result<Option<u64>> {
        let Some(entry) = self.plain(position) else { return Ok(None) };
        let Entry { abbrev, format, ref values, .. } = entry;
        let with = |hash, attr, slot: Slot| {
            if slot.is_present { with_number(hash, attr, values.get(slot).into()) } else { hash }
        };
        let held = || match format.ty.is_present {
            true => self.identity_of(self.index.tables.find(values.get(format.ty).into())?, depth),
            false => Ok(0),
        };
        let name = || self.name_hash_of(position, depth);
        Ok(Some(match format.kind {
            Kind::Pointer | Kind::FunctionType => with(name()?, Attr::ByteSize, format.bytes),
            Kind::Qualifier => mix(mix(abbrev.tag.0.into(), 0), held()?),
            Kind::Typedef => mix(name()?, held()?),
            Kind::DeclaredRecord => name()?,
            Kind::Record => {
                let hash = with(name()?, Attr::ByteSize, format.bytes);
                let hash = mix(mix(hash, self.index.dialect_hash), abbrev.tag.0.into());
                let file = format.file.is_present.then(|| values.get(format.file).into());
                let hash = with(mix(hash, self.file_hash(file)), Attr::Line, format.line);
                self.with_parts(position, hash, depth)?
            }
            Kind::Member | Kind::Parameter => return Ok(None),
        }))
    }

    #[inline(always)]
    pub(super) fn plain_name_hash(&self, position: u32, depth: usize) -> Result<Option<u64>> {
        let Some(Entry { node, abbrev, format, values }) = self.plain(position) else {
            return Ok(None);
        };
        let tag = match format.kind {
            Kind::Pointer | Kind::Qualifier | Kind::FunctionType => {
                let hash = mix(abbrev.tag.0.into(), self.type_name(format, &values, depth)?);
                if abbrev.has_children {
                    return self.with_plain_parameters(hash, values.end, depth);
                }
                return Ok(Some(hash));
            }
            Kind::Record | Kind::DeclaredRecord => dw::DW_TAG_structure_type,
            Kind::Typedef => abbrev.tag,
            Kind::Member | Kind::Parameter => return Ok(None),
        };
        let may_lack_arguments =
            node.flags.contains(NodeFlags::TEMPLATE) && !self.index.dialect.is_gcc();
        if node.namer != 0 || may_lack_arguments {
            return Ok(None);
        }
        with_scope(mix(tag.0.into(), values.name), self, node, depth).map(Some)
    }

    #[inline(always)]
    fn type_name(&self, format: &PlainFormat, values: &Plain, depth: usize) -> Result<u64> {
        if !format.ty.is_present {
            return Ok(0);
        }
        self.name_hash_of(self.index.tables.find(values.get(format.ty).into())?, depth)
    }

    fn with_plain_parameters(&self, mut hash: u64, at: usize, depth: usize) -> Result<Option<u64>> {
        let mut reader = Reader::new(self.unit.bytes, at);
        while let code @ 1.. = reader.unsigned()? {
            let format = self.index.abbrevs.format(code, Kind::Parameter);
            let read = |format: &'a PlainFormat| {
                Some((format, format.read_nameless(reader.data, reader.at)?))
            };
            let Some((format, values)) = format.and_then(read) else { return Ok(None) };
            hash = mix(hash, self.type_name(format, &values, depth)?);
            reader.at = values.end;
        }
        Ok(Some(hash))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::dwarf::index::{Dwarf, SiblingSkipping, Tables, View, build_index};
    use crate::input::{self, DebugInfo, Options};

    #[test]
    fn the_short_cut_gives_every_entry_the_hashes_that_the_general_reader_does() {
        let mut taken = 0;
        for name in ["shop-gcc.so", "shop-clang.so", "shop-i686.so", "wire.so"] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("testbins/prebuilt").join(name);
            let input = input::open(&path, &Options::default()).unwrap().remove(0);
            let DebugInfo::Dwarf { files, .. } = &input.debug else { panic!("{name}") };
            let dwarf = &Dwarf::new(files, None, &[], input.target);
            for unit in &dwarf.units {
                let [quick, mut general] = [(); 2].map(|()| {
                    build_index(dwarf, unit, Tables::default(), SiblingSkipping::Off).unwrap()
                });
                general.takes_short_cuts = false;
                let [quick, general] = [&quick, &general].map(|index| View { dwarf, unit, index });
                for (one, other) in quick.dies().zip(general.dies()) {
                    assert_eq!(one.identity(), other.identity(), "{name}: {}", one.tag());
                    assert_eq!(one.name_hash(), other.name_hash(), "{name}: {}", one.tag());
                    taken += usize::from(quick.plain_identity(one.position, 0).unwrap().is_some());
                }
            }
        }
        assert!(taken > 100, "{taken}");
    }
}
