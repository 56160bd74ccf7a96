//! The BTF reader. BTF describes C types, with no source lines and no alignment.

mod declarations;
mod records;
mod rust;
mod table;
#[cfg(test)]
mod tests;
mod type_exprs;
mod types;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::abi::Target;
use crate::input::{BtfBase, Bytes, Declarations, Error, Input, Options};
use crate::model::{Batch, Declared, Language, LeftOut, names};
use table::{Entry, Fault, Kind, Table, Unread};
use types::Types;

pub fn read(input: &Input, own: &Bytes, base: &BtfBase, options: &Options) -> Result<Batch, Error> {
    let (types, unread) = open(input, own, base)?;
    let mut reader = Reader {
        types: &types,
        input,
        declarations: &options.declarations,
        rust_records: rust::records(&types),
        batch: Batch::default(),
    };
    match unread {
        Some(Unread { kind, bytes: 0 }) => {
            reader.batch.notes.push(format!("its last entry is {}", newer(kind)))
        }
        Some(Unread { kind, bytes }) => {
            let (path, entry) = (input.path.display(), newer(kind));
            reader
                .batch
                .damage
                .push(format!("{path}: {bytes} bytes were not read, after an entry {entry}"));
        }
        None => {}
    }
    if types.is_base_distilled {
        let note =
            "its BTF only names the kernel's types: pass vmlinux as another input to complete them";
        reader.batch.notes.push(note.to_owned());
    }
    reader.read_all();
    if options.lists_declarations {
        let found = reader.declared_identifiers();
        reader.batch.declared =
            Declared { is_partial: found.is_none(), identifiers: found.unwrap_or_default() };
    }
    Ok(reader.batch)
}

fn newer(kind: u32) -> String {
    format!("of the BTF kind {kind}, which padscan does not know")
}

fn open<'a>(
    input: &Input,
    own: &'a Bytes,
    base: &'a BtfBase,
) -> Result<(Types<'a>, Option<Unread>), Error> {
    let (mut table, base_path) =
        (Table::default(), input.debug_file.as_ref().unwrap_or(&input.path));
    if let Some(base) = base.bytes()
        && let Some(unread) =
            table.extend(base).map_err(|fault| Error::damaged(base_path, fault))?
    {
        let cause =
            format!("it has an entry {}, so later ones cannot be numbered", newer(unread.kind));
        return Err(Error::new(base_path, cause, "Use the DWARF, or a newer padscan."));
    }
    let first_own = table.next_id();
    let unread = table.extend(own).map_err(|fault| Error::damaged(&input.path, fault))?;
    // Split BTF has no record of its base. But with another base, its names are out of step.
    let is_in_step = |id| table.get(id).is_ok_and(|entry| table.starts_a_name(entry.name));
    if matches!(base, BtfBase::Whole(_)) && !(first_own..table.next_id()).all(is_in_step) {
        let cause = format!("its BTF does not continue that of {}", base_path.display());
        let fix = "Pass the kernel that it was built against: --debug-file vmlinux.";
        return Err(Error::new(&input.path, cause, fix));
    }
    if let Some((cause, example)) = contradiction(&table, own, input.target) {
        let cause = format!("{cause}, so it was not built for {}", input.target.name);
        let fix = format!("Name its target, as in --target {example}.");
        return Err(Error::new(&input.path, cause, fix));
    }
    let is_base_distilled = matches!(base, BtfBase::Distilled(_));
    Ok((Types { table, target: input.target, first_own, is_base_distilled }, unread))
}

/// Raw BTF names no target, but it shows its byte order and the size of `long`. Returns what speaks
/// against `target`, and a target that fits.
fn contradiction(table: &Table, bytes: &[u8], target: &Target) -> Option<(String, &'static str)> {
    let is_big_endian = bytes.first() == Some(&0xeb);
    let is_long =
        |name: &str| ["long", "long int", "unsigned long", "long unsigned int"].contains(&name);
    let entries = (1..table.next_id()).filter_map(|id| table.get(id).ok());
    let mut integers = entries.filter(|entry| entry.kind == Kind::Int);
    let long = integers.find(|entry| table.text(entry.name).is_ok_and(|name| is_long(&name)));
    let long = long.map_or(target.long, |entry| entry.value);
    let example = match (is_big_endian, long) {
        (false, 4) => "i686-linux-gnu or arm-linux-gnueabihf",
        (false, _) => "x86_64-linux-gnu",
        (true, 4) => "powerpc-linux-gnu",
        (true, _) => "s390x-linux-gnu",
    };
    if is_big_endian != target.is_big_endian {
        let order = if is_big_endian { "big" } else { "little" };
        return Some((format!("its BTF is {order}-endian"), example));
    }
    (long != target.long).then(|| (format!("its `long` has {long} bytes"), example))
}

struct Reader<'a> {
    types: &'a Types<'a>,
    input: &'a Input,
    declarations: &'a Declarations,
    rust_records: HashSet<u32>,
    batch: Batch,
}

impl Reader<'_> {
    /// Reads the file's own entries, and then those of its base that they need.
    fn read_all(&mut self) {
        let table = &self.types.table;
        let mut ids: Vec<u32> = (self.types.first_own..table.next_id()).collect();
        let reads_typedefs = *self.declarations != Declarations::None;
        let mut taken_from_base = HashSet::default();
        while !ids.is_empty() {
            let (drafts, typedefs) = (self.batch.drafts.len(), self.batch.typedefs.len());
            self.read(&ids);
            let of_drafts = self.batch.drafts[drafts..].iter_mut();
            let of_typedefs = self.batch.typedefs[typedefs..].iter_mut();
            let written = (of_drafts.flat_map(|draft| draft.record.types_mut()))
                .chain(of_typedefs.map(|(_, typedef)| &mut typedef.written));
            ids.clear();
            for ty in written {
                // What is held by value is needed, and for declarations so is every typedef.
                ty.for_each_name(|name, is_complete| {
                    let is_needed = if name.kind.is_some() { is_complete } else { reads_typedefs };
                    ids.extend(name.key().filter(|_| is_needed).map(|key| key as u32));
                });
            }
            ids.retain(|&id| id < self.types.first_own && taken_from_base.insert(id));
        }
        self.name_enums_after_typedefs();
    }

    fn read(&mut self, ids: &[u32]) {
        let types = self.types;
        let entries = ids.iter().filter_map(|&id| Some((id, types.table.get(id).ok()?)));
        let mut records = Vec::new();
        for (id, entry) in entries {
            let is_record = matches!(entry.kind, Kind::Struct | Kind::Union);
            if is_record && rust::is_hollow(entry) && self.rust_records.contains(&id) {
                let name = types.table.text(entry.name).unwrap_or_default().into();
                let reason = "BTF does not describe the variants of a Rust enum";
                self.batch.left_out.push(LeftOut { name, reason });
            } else if is_record {
                records.push(id);
            } else if let Err(fault) = self.read_other(id, entry) {
                self.report(id, fault);
            }
        }
        let decode = |&id: &u32| {
            let language =
                if self.rust_records.contains(&id) { Language::Rust } else { Language::C };
            records::decode(types, id, language)
        };
        let drafts: Vec<_> = records.par_iter().map(decode).collect();
        for (id, draft) in records.into_iter().zip(drafts) {
            match draft {
                Ok(draft) => self.batch.drafts.push(draft),
                Err(fault) => self.report(id, fault),
            }
        }
    }

    fn read_other(&mut self, id: u32, entry: &Entry) -> Result<(), Fault> {
        let (types, batch, linkage) = (self.types, &mut self.batch, &self.input.linkage);
        match entry.kind {
            Kind::Enum(_) => {
                batch.enums.push((id.into(), declarations::enumeration(types, entry)?))
            }
            Kind::Typedef => {
                // A base's typedefs are read only for declarations, which must not rename a type.
                if id >= types.first_own {
                    batch.aliases.extend(declarations::alias(types, entry)?);
                }
                if *self.declarations != Declarations::None {
                    batch.typedefs.push((id.into(), declarations::typedef(types, entry)?));
                }
            }
            Kind::Variable => {
                batch.variables.extend(declarations::variable(types, id, entry)?);
                if self.input.data_source.is_some() {
                    batch.statics.extend(declarations::static_variable(types, entry)?);
                }
            }
            _ => {}
        }
        if matches!(entry.kind, Kind::Function | Kind::Variable)
            && linkage.has_exports()
            && linkage.exports(types.table.text(entry.name)?.as_bytes())
        {
            batch.exports.push(declarations::export(types, entry)?);
        }
        Ok(())
    }

    /// The base's enums and typedefs count too, since a request for declarations may read them.
    fn declared_identifiers(&self) -> Option<HashSet<String>> {
        let (types, mut found) = (self.types, HashSet::default());
        for entry in (1..types.table.next_id()).filter_map(|id| types.table.get(id).ok()) {
            let is_declared = match entry.kind {
                Kind::Enum(_) => true,
                Kind::Typedef => !declarations::typedef(types, entry).ok()?.names_a_record(),
                _ => false,
            };
            if is_declared {
                found.insert(names::lookup_key(&types.table.text(entry.name).ok()?));
            }
        }
        Some(found)
    }

    fn name_enums_after_typedefs(&mut self) {
        let table = &self.types.table;
        let entries = (1..table.next_id()).rev().filter_map(|id| table.get(id).ok());
        let typedefs = entries.filter(|entry| entry.kind == Kind::Typedef);
        let names: HashMap<u64, u32> =
            typedefs.map(|entry| (entry.value.into(), entry.name)).collect();
        for (key, enumeration) in self.batch.enums.iter_mut().filter(|(_, found)| !found.has_tag) {
            let name = names.get(key).and_then(|&name| table.text(name).ok());
            enumeration.name = name.unwrap_or_default().into();
        }
    }

    fn report(&mut self, id: u32, fault: Fault) {
        let path = self.input.path.display();
        self.batch.damage.push(format!("{path}: the BTF type {id} was skipped: {fault}"));
    }
}
