//! Where a binary's data lies: its loaded sections, and the symbols of the objects in them.
//!
//! `symbol_table` reads ELF, Mach-O and COFF. A PDB and a WebAssembly module have tables of their own.

mod pdb_tables;
mod symbol_table;
mod wasm;

use object::{BinaryFormat, Object};

use super::bytes::Bytes;
use super::opened::{DebugInfo, Input};
use super::options::{Options, Statics};
use crate::model::statics::Section;

#[derive(Default)]
pub struct DataMap {
    pub sections: Vec<Section>,
    /// The stored bytes of each section. A debug file alone has none, and totals need none.
    pub contents: Vec<Bytes>,
    /// Sorted by address. A format that gives no sizes has had them estimated.
    pub symbols: Vec<DataSymbol>,
    /// The address from which the offset of a thread-local counts, where the format has one.
    pub thread_base: Option<u64>,
    /// WebAssembly leaves zeroed data out of the file. The last section stands for that data, and
    /// only its variables show how far it reaches.
    pub ends_in_implied_section: bool,
}

pub struct DataSymbol {
    pub name: String,
    pub section: usize,
    pub address: u64,
    pub size: u64,
    /// The size is only the distance to the next symbol.
    pub is_size_estimated: bool,
}

/// Says that an input's data is to be mapped.
pub struct DataSource {
    /// A PDB that is given alone has no binary.
    binary: Option<Bytes>,
    wanted: Statics,
}

impl Input {
    pub(super) fn with_data_in(self, binary: Option<&Bytes>, options: &Options) -> Self {
        let source = DataSource { binary: binary.cloned(), wanted: options.statics };
        Self { data_source: (options.statics != Statics::None).then_some(source), ..self }
    }

    /// The error is a sentence for `damage`.
    pub fn data_map(&self) -> std::result::Result<Option<DataMap>, String> {
        let Some(DataSource { binary, wanted }) = &self.data_source else { return Ok(None) };
        self.read_data_map(binary.as_ref(), *wanted).map_err(|error| {
            format!("{}: its data sections cannot be read: {error}", self.path.display())
        })
    }

    fn read_data_map(&self, binary: Option<&Bytes>, wanted: Statics) -> Result<Option<DataMap>> {
        let mut map = match (&self.debug, binary) {
            (DebugInfo::Pdb { pdb, image }, _) if binary.is_none() || image.is_some() => {
                pdb_tables::read(pdb, image.as_ref())?
            }
            (debug, Some(binary)) => {
                let file = object::File::parse(&**binary)?;
                let debug_file = match debug {
                    DebugInfo::Dwarf { images, .. } if self.debug_file.is_some() => images.first(),
                    _ => None,
                };
                let debug_file = debug_file.map(|image| object::File::parse(&*image.symbols));
                match file.format() {
                    BinaryFormat::Wasm if file.kind() == object::ObjectKind::Relocatable => {
                        return Ok(None);
                    }
                    BinaryFormat::Wasm => wasm::read(binary)?,
                    _ => symbol_table::read(binary, &file, debug_file.transpose()?.as_ref()),
                }
            }
            (_, None) => return Ok(None),
        };
        if wanted == Statics::Totals {
            // They would keep the file mapped while the types are linked.
            map.contents.clear();
        }
        map.symbols.sort_by_key(|symbol| symbol.address);
        Ok((!map.sections.is_empty()).then_some(map))
    }
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Ends each symbol that has no size at the next of `boundaries`, which are sections and addresses.
fn estimate_sizes(map: &mut DataMap, mut boundaries: Vec<(usize, u64)>) {
    boundaries.extend(map.sections.iter().map(Section::end).enumerate());
    boundaries.extend(map.symbols.iter().map(|symbol| (symbol.section, symbol.address)));
    boundaries.sort_unstable();
    for symbol in &mut map.symbols {
        let next = boundaries.partition_point(|&place| place <= (symbol.section, symbol.address));
        let end = boundaries.get(next).filter(|(section, _)| *section == symbol.section);
        symbol.size = end.map_or(0, |(_, end)| end - symbol.address);
    }
}
