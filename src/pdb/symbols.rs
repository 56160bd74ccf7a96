//! What CodeView's symbol records add: typedefs, globals, vbtables and the compilers.

use foldhash::HashMap;

use super::Result;
use super::leaf::Reader;
use super::types::text;
use crate::abi::Target;
use crate::model::{Compiler, Language};

pub const VBTABLE_PREFIX: &[u8] = b"??_8";
pub const S_COMPILE3: u16 = 0x113c;

#[derive(Default)]
pub struct Symbols<'a> {
    pub typedefs: Vec<(u32, &'a [u8])>,
    /// Each variable's type, name and address.
    pub variables: Vec<(u32, &'a [u8], u64)>,
    /// Each vbtable's name, and its section and offset.
    pub vbtable_places: Vec<(&'a [u8], u16, u32)>,
    /// Each vbtable's name, and the bytes from its start on.
    pub vbtables: HashMap<&'a [u8], &'a [u8]>,
    pub languages: Vec<Language>,
    pub producers: Vec<String>,
}

impl<'a> Symbols<'a> {
    pub fn add(&mut self, record: &'a [u8]) -> Result<()> {
        let mut reader = Reader(record);
        match reader.u16()? {
            0x1108 => self.typedefs.push((reader.u32()?, reader.name()?)),
            0x110c | 0x110d | 0x1112 | 0x1113 => {
                let (ty, offset, section) = (reader.u32()?, reader.u32()?, reader.u16()?);
                self.variables.push((
                    ty,
                    reader.name()?,
                    u64::from(section) << 32 | u64::from(offset),
                ));
            }
            0x110e if record.get(12..).is_some_and(|name| name.starts_with(VBTABLE_PREFIX)) => {
                let (offset, section) = (reader.skip(4)?.u32()?, reader.u16()?);
                self.vbtable_places.push((reader.name()?, section, offset));
            }
            S_COMPILE3 => self.add_compiler(reader.0)?,
            _ => {}
        }
        Ok(())
    }

    pub fn add_compiler(&mut self, record: &[u8]) -> Result<()> {
        let mut reader = Reader(record);
        let code = reader.u32()? & 0xff;
        let (major, minor) = (reader.skip(2)?.u16()?, reader.u16()?);
        let description = text(reader.skip(12)?.name()?);
        let (language, name) = match code {
            _ if description.contains("rustc") => (Language::Rust, "rustc"),
            0 | 1 => {
                let name = if description.contains("clang") { "clang" } else { "MSVC" };
                (if code == 0 { Language::C } else { Language::Cpp }, name)
            }
            _ => return Ok(()),
        };
        // Import libraries carry the linker's name and a language that means nothing.
        if !description.contains("LINK") && !description.contains("Linker") {
            self.languages.extend((!self.languages.contains(&language)).then_some(language));
            self.producers.push(format!("{name} {major}.{minor}"));
        }
        Ok(())
    }

    /// Only clang writes CodeView for MinGW.
    pub fn compiler(&self, target: &Target) -> Compiler {
        if target.is_msvc() { Compiler::Msvc } else { Compiler::Clang }
    }
}
