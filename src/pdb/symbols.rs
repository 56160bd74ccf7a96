//! What CodeView's symbol records add: typedefs, globals, vbtables and the compilers.

use foldhash::HashMap;

use super::codeview as cv;
use super::fault::Result;
use super::reader::{Reader, text};
use crate::abi::Target;
use crate::input::Linkage;
use crate::model::{Compiler, Language, names};

pub const VBTABLE_PREFIX: &[u8] = b"??_8";

/// A name, and the index of its type.
pub struct TypedefSymbol<'a> {
    pub ty: u32,
    pub name: &'a [u8],
}

pub struct VariableSymbol<'a> {
    pub ty: u32,
    pub address: Address,
    pub name: &'a [u8],
}

/// A function or a variable that the image exports.
#[derive(Clone)]
pub struct ExportedSymbol<'a> {
    pub ty: u32,
    pub name: String,
    pub exported_as: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub offset: u32,
    pub section: u16,
}

impl Address {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self { offset: reader.u32()?, section: reader.u16()? })
    }
}

#[derive(Default)]
pub struct Symbols<'a> {
    pub typedefs: Vec<TypedefSymbol<'a>>,
    pub variables: Vec<VariableSymbol<'a>>,
    /// The statics that only the modules list, each with the name of its function.
    pub local_statics: Vec<(u32, Address, String)>,
    /// Each vbtable's name, and where it is.
    pub vbtable_places: Vec<(&'a [u8], Address)>,
    /// Each vbtable's name, and the bytes from its start on.
    pub vbtables: HashMap<&'a [u8], &'a [u8]>,
    /// Only on request: every public symbol, and then the tables among them.
    pub publics: Option<Vec<(&'a [u8], Address)>>,
    pub table_images: Vec<super::table_images::Found<'a>>,
    /// The tag's value for each variant of a Rust enum, by the name of its wrapper.
    pub discriminants: HashMap<&'a [u8], u64>,
    /// The names under which the image exports what is at each address.
    pub exported: HashMap<Address, Vec<&'a [u8]>>,
    pub exported_functions: Vec<ExportedSymbol<'a>>,
    /// One phrase for each part of the symbols or the source files that could not be read.
    pub damage: Vec<String>,
    pub languages: Vec<Language>,
    pub producers: Vec<String>,
}

impl<'a> Symbols<'a> {
    pub fn add(&mut self, record: &'a [u8], linkage: &Linkage) -> Result<()> {
        let reader = &mut Reader(record);
        match reader.u16()? {
            cv::S_UDT => {
                self.typedefs.push(TypedefSymbol { ty: reader.u32()?, name: reader.name()? })
            }
            cv::S_LDATA32 | cv::S_GDATA32 | cv::S_LTHREAD32 | cv::S_GTHREAD32 => {
                let (ty, address) = (reader.u32()?, Address::read(reader)?);
                self.variables.push(VariableSymbol { ty, address, name: reader.name()? });
            }
            cv::S_PUB32 => {
                let address = Address::read(reader.skip(4)?)?;
                if let Some(publics) = &mut self.publics {
                    publics.push((Reader(reader.0).name()?, address));
                }
                if reader.0.starts_with(VBTABLE_PREFIX) {
                    self.vbtable_places.push((reader.name()?, address));
                } else if linkage.has_exports() {
                    let name = reader.name()?;
                    let spellings =
                        [name, name.strip_prefix(b"_").unwrap_or(name), undecorated(name)];
                    if let Some(name) = spellings.into_iter().find(|name| linkage.exports(name)) {
                        self.exported.entry(address).or_default().push(name);
                    }
                }
            }
            cv::S_CONSTANT => {
                // A constant can be of any type, and only these integers matter.
                if let Ok(value) = reader.skip(4)?.integer()
                    && let Some(wrapper) = reader.name()?.strip_suffix(b"::DISCR_EXACT")
                {
                    self.discriminants.insert(wrapper, value as u64);
                }
            }
            cv::S_COMPILE3 => self.add_compiler(reader.0)?,
            _ => {}
        }
        Ok(())
    }

    /// Notes a function if it is exported. Returns where its own symbols end in the module.
    pub fn add_function(&mut self, record: &[u8]) -> Result<u32> {
        let reader = &mut Reader(record);
        // Its parent comes before the end, and its successor, length and body after it.
        let (end, ty) = (reader.skip(4)?.u32()?, reader.skip(16)?.u32()?);
        let address = Address::read(reader)?;
        if self.exported.contains_key(&address) {
            let exports = self.exports(ty, address, reader.skip(1)?.name()?);
            self.exported_functions.extend(exports);
        }
        Ok(end)
    }

    /// The name of a function, and where its own symbols end in the module.
    pub fn function_scope(record: &[u8]) -> Result<(&[u8], u32)> {
        let reader = &mut Reader(record);
        let end = reader.skip(4)?.u32()?;
        // Its successor, extent, type, address and flags lie between the two.
        Ok((reader.skip(27)?.name()?, end))
    }

    pub fn add_local_static(&mut self, function: &[u8], record: &[u8]) -> Result<()> {
        let reader = &mut Reader(record);
        let (ty, address) = (reader.u32()?, Address::read(reader)?);
        let (function, own) = (text(function), text(reader.name()?));
        // clang may have qualified the name already.
        self.local_statics.push((ty, address, format!("{function}::{}", names::unqualified(&own))));
        Ok(())
    }

    /// The exports that a definition stands for. The linker gives equal functions one address, so
    /// the name must fit too.
    pub fn exports(&self, ty: u32, address: Address, name: &[u8]) -> Vec<ExportedSymbol<'a>> {
        let Some(symbols) = self.exported.get(&address) else { return Vec::new() };
        let name = text(name);
        let own = names::identifier(&name).trim_start_matches('~');
        let fits = |symbol: &&&[u8]| match symbol {
            [b'?', b'?', ..] if own.starts_with("operator") => true,
            [b'?', ..] | [b'_', b'Z', ..] => memchr::memmem::find(symbol, own.as_bytes()).is_some(),
            _ => [symbol, undecorated(symbol)].iter().any(|plain| {
                plain.split(|&byte| byte == b'@').find(|part| !part.is_empty())
                    == Some(own.as_bytes())
            }),
        };
        let export =
            |&exported_as: &&'a [u8]| ExportedSymbol { ty, name: name.clone(), exported_as };
        symbols.iter().filter(fits).map(export).collect()
    }

    pub fn add_compiler(&mut self, record: &[u8]) -> Result<()> {
        let mut reader = Reader(record);
        let code = reader.u8()?;
        // Flags and the machine come before the front end's version, and the back end's after it.
        let (major, minor) = (reader.skip(5)?.u16()?, reader.u16()?);
        let description = text(reader.skip(12)?.name()?);
        let c_compiler = if description.contains("clang") { "clang" } else { "MSVC" };
        let (language, name) = match code {
            _ if description.contains("rustc") => (Language::Rust, "rustc"),
            cv::CV_CFL_C => (Language::C, c_compiler),
            cv::CV_CFL_CXX => (Language::Cpp, c_compiler),
            _ => return Ok(()),
        };
        // Import libraries carry the linker's name and a language that means nothing.
        if !description.contains("LINK") && !description.contains("Linker") {
            if !self.languages.contains(&language) {
                self.languages.push(language);
            }
            self.producers.push(format!("{name} {major}.{minor}"));
        }
        Ok(())
    }

    /// Only clang writes CodeView for MinGW.
    pub fn compiler(&self, target: &Target) -> Compiler {
        if target.is_msvc() { Compiler::Msvc } else { Compiler::Clang }
    }
}

/// On x86, a C function `f` has the symbol `_f` or `_f@8`, and is usually exported as `f`.
fn undecorated(symbol: &[u8]) -> &[u8] {
    let bare = symbol.strip_prefix(b"_").and_then(|rest| rest.split(|&byte| byte == b'@').next());
    bare.unwrap_or(symbol)
}
