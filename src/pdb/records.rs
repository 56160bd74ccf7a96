//! Decodes one class into the model.

use super::class::Class;
use super::codeview::Properties;
use super::fault::{Fault, Result, bounded};
use super::fields::{self, Entry};
use super::sources::Sources;
use super::symbols::Symbols;
use super::types::Types;
use super::{flat, members, methods, origin, rust_enum, vbtables};
use crate::model::{Access, Base, BaseInfo, Dialect, Draft, Language, Record, names};

/// The size of `__m512`, the widest of MSVC's vector types.
const WIDEST_VECTOR: u64 = 64;

pub struct Decoder<'a> {
    pub types: &'a Types<'a>,
    pub sources: &'a Sources,
    pub symbols: &'a Symbols<'a>,
}

impl<'a> Decoder<'a> {
    /// The class's draft comes last, after those of its anonymous members.
    pub fn decode(&self, index: u32, class: &Class<'a>) -> Result<Vec<Draft>> {
        let entries = fields::entries(self.types.table, class.fields)?;
        if rust_enum::is_wrapper(class, &entries) {
            return Ok(Vec::new());
        }
        let mut draft = Draft::new(index.into(), self.bare_record(index, class, &entries)?);
        if class.rust_enum().is_some() {
            rust_enum::add_variants(self.types, self.symbols, &mut draft, &entries)?;
            return Ok(vec![draft]);
        }
        self.add_bases(&mut draft, &entries)?;
        self.add_functions(&mut draft.record, &entries)?;
        if draft.record.observed.vbptr.is_some() {
            self.add_virtual_base_offsets(&mut draft, class, &entries)?;
        }
        let flat = flat::members(self.types, &entries)?;
        let mut drafts = members::add(self.types, &mut draft, &flat)?;
        drafts.push(draft);
        Ok(drafts)
    }

    fn bare_record(&self, index: u32, class: &Class, entries: &[Entry]) -> Result<Record> {
        let language = origin::language(class, entries, &self.symbols.languages);
        let dialect = Dialect::new(language, self.symbols.compiler(self.types.target));
        let mut record = Record::new(class.title(), class.kind, dialect, bounded(class.size)?);
        record.naming = origin::naming(class, &record);
        if language == Language::Rust {
            record.closure = origin::rust_closure(&record.name);
        }
        record.source = self.sources.of(index);
        let is_vector = class.properties.contains(Properties::INTRINSIC);
        if is_vector && class.size.is_power_of_two() && class.size <= WIDEST_VECTOR {
            record.declaration.align = Some(class.size as u32);
        }
        Ok(record)
    }

    fn add_bases(&self, draft: &mut Draft, entries: &[Entry]) -> Result<()> {
        for entry in entries {
            match *entry {
                Entry::Base { attributes, class, offset } => {
                    self.add_base(draft, class, attributes.access(), Some(bounded(offset)?))?;
                }
                Entry::VirtualBase { attributes, class, is_direct, vbptr, .. } => {
                    if self.types.target.is_msvc() {
                        draft.record.observed.vbptr = Some(bounded(vbptr)?);
                    }
                    if is_direct {
                        self.add_base(draft, class, attributes.access(), None)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A virtual base has no `offset`.
    fn add_base(
        &self,
        draft: &mut Draft,
        index: u32,
        access: Access,
        offset: Option<u64>,
    ) -> Result<()> {
        let class = self.types.reduce(index)?.class.ok_or(Fault::WrongKind(index))?;
        let class = draft.refer_to(self.types.link(class)?);
        let info = BaseInfo { declared_name: String::new(), access, offset_slot: None };
        draft.record.push_base(Base { class, is_virtual: offset.is_none() }, info, offset);
        Ok(())
    }

    fn add_functions(&self, record: &mut Record, entries: &[Entry]) -> Result<()> {
        let mut constructor = None;
        for entry in entries {
            match entry {
                Entry::Vfptr => {
                    record.observed.vptr = Some(0);
                    record.declaration.introduces_virtual |= record.bases.is_empty();
                }
                Entry::Method(method) => {
                    let name = constructor
                        .get_or_insert_with(|| names::identifier(&record.name).to_owned());
                    methods::read_method(self.types, method, name.as_bytes(), record)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_virtual_base_offsets(
        &self,
        draft: &mut Draft,
        class: &Class,
        entries: &[Entry],
    ) -> Result<()> {
        let offsets = vbtables::offsets(self.types, self.symbols, class, entries);
        for (base, offset) in offsets.unwrap_or_default() {
            let id = draft.refer_to(self.types.link(base)?).record();
            draft.record.observed.virtual_bases.extend(id.map(|id| (id, offset)));
        }
        Ok(())
    }
}
