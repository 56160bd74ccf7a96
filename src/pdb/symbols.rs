//! What CodeView's symbol records add: typedefs, globals, vbtables and the compilers.

use foldhash::HashMap;

use super::codeview as cv;
use super::fault::Result;
use super::reader::{Reader, text};
use crate::abi::Target;
use crate::model::{Compiler, Language};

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

#[derive(Clone, Copy)]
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
    /// Each vbtable's name, and where it is.
    pub vbtable_places: Vec<(&'a [u8], Address)>,
    /// Each vbtable's name, and the bytes from its start on.
    pub vbtables: HashMap<&'a [u8], &'a [u8]>,
    pub languages: Vec<Language>,
    pub producers: Vec<String>,
}

impl<'a> Symbols<'a> {
    pub fn add(&mut self, record: &'a [u8]) -> Result<()> {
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
                if reader.0.starts_with(VBTABLE_PREFIX) {
                    self.vbtable_places.push((reader.name()?, address));
                }
            }
            cv::S_COMPILE3 => self.add_compiler(reader.0)?,
            _ => {}
        }
        Ok(())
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
