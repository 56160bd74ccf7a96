//! Objective-C classes. Under a modern runtime, DWARF puts every instance variable at offset 0,
//! and the real offset is the value of a symbol.

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::dwarf::fault::{Fault, Result};
use crate::input::{self, Image};
use crate::model::{Language, Record};

pub struct InstanceVariables<'a> {
    images: &'a [Image],
    /// By `Class.variable`. Read when the first class needs them.
    offsets: OnceLock<HashMap<String, u64>>,
}

impl<'a> InstanceVariables<'a> {
    pub fn new(images: &'a [Image]) -> Self {
        Self { images, offsets: OnceLock::new() }
    }

    pub fn finish_class(&self, class: &mut Record) -> Result<()> {
        // The runtime may move a class's variables, so no rules bind them.
        class.declaration.dialect.language = Language::Other;
        let bits = &mut class.observed.member_bits;
        let has_one_place = class.bases.is_empty() && bits.len() == 1;
        if has_one_place || bits.iter().any(|&offset| offset >= 8) {
            return Ok(());
        }
        let read = || self.images.iter().flat_map(input::instance_variable_offsets).collect();
        for (member, bit_in_byte) in class.members.iter().zip(bits) {
            let byte =
                self.offsets.get_or_init(read).get(&format!("{}.{}", class.name, member.name));
            let reason = "no symbols hold the offsets of its instance variables";
            *bit_in_byte += 8 * byte.ok_or(Fault::Indescribable(reason))?;
        }
        Ok(())
    }
}
