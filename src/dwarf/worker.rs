//! Reads one unit after another, and decodes what no earlier unit holds.

use foldhash::HashSet;
use gimli::{DwOp, constants as dw};
use rayon::prelude::*;

use super::bytes::Reader;
use super::claims::{Claims, Found};
use super::die::{Die, View};
use super::identity::{hash_text, mix};
use super::index::{Care, Index, Tables};
use super::lines::Files;
use super::naming::{Namer, text};
use super::plan::{Attr, Role};
use super::records::Decoder;
use super::root::Root;
use super::split::Skeleton;
use super::units::{Dwarf, Unit};
use super::{Fault, Result, producer, types};
use crate::input::SplitUnit;
use crate::model::{Alias, Batch, Global, Language};

/// With more new types than this, as in a unity build, all threads decode one unit.
const MANY: usize = 8192;

#[derive(Default)]
pub struct Worker {
    tables: Tables,
    /// Hashes met in this worker's earlier units, which no later unit can claim.
    seen: HashSet<u64>,
    globals: Vec<Global>,
    producers: HashSet<Vec<u8>>,
    library_crates: Vec<String>,
}

pub fn gather(workers: impl IntoIterator<Item = Worker>, claims: Claims, batch: &mut Batch) {
    for worker in workers {
        batch.globals.extend(worker.globals);
        batch.producers.extend(worker.producers.iter().filter_map(|it| producer::label(&text(it))));
        batch.library_crates.extend(worker.library_crates);
    }
    batch.globals.sort_unstable();
    claims.add_to(batch);
}

impl Worker {
    /// `position` must rise from one call to the next. A skeleton's types are elsewhere.
    pub fn read_unit<'d>(
        &mut self,
        dwarf: &Dwarf<'d>,
        unit: &Unit<'d>,
        position: usize,
        claims: &Claims,
    ) -> Result<Option<Skeleton<'d>>> {
        match self.read_with(Care::Quick, dwarf, unit, position, claims) {
            // gcc puts the pointer to a coroutine's frame inside a function type.
            Err(Fault::BadReference) => {
                self.read_with(Care::Thorough, dwarf, unit, position, claims)
            }
            result => result,
        }
    }

    fn read_with<'d>(
        &mut self,
        care: Care,
        dwarf: &Dwarf<'d>,
        unit: &Unit<'d>,
        position: usize,
        claims: &Claims,
    ) -> Result<Option<Skeleton<'d>>> {
        let index = Index::build(dwarf, unit, std::mem::take(&mut self.tables), care)?;
        let root = Root::read(dwarf, unit, &index.plans)?;
        let producer = root.text(Attr::Producer).filter(|it| !self.producers.contains(*it));
        self.producers.extend(producer.map(<[u8]>::to_vec));
        if index.dialect.language == Language::Rust {
            let name = text(root.text(Attr::Name).unwrap_or_default());
            self.library_crates.extend(
                producer::library_crate(&name, &text(root.build_folder())).map(str::to_owned),
            );
        }
        // clang points at its precompiled modules in the same way; those hold no new types.
        let is_half = |name: &&[u8]| !unit.file.is_split && !name.ends_with(b".pcm");
        let skeleton = root.text(Attr::SplitName).filter(is_half).map(|name| {
            let (build_folder, line_table) = (root.build_folder(), root.number(Attr::LineTable));
            let (name, id) = (text(name).into(), root.split_id());
            let split = SplitUnit { name, build_folder: text(build_folder).into(), id };
            Skeleton { unit: split, file: unit.file, line_table, build_folder }
        });
        let result =
            self.read_subjects(View { dwarf, unit, index: &index }, &root, position, claims);
        self.tables = index.tables;
        result.map(|()| skeleton)
    }

    /// Claims nothing until the whole unit has been read, so that a damaged one leaves no trace.
    fn read_subjects<'a>(
        &mut self,
        view: View<'a>,
        root: &Root<'_, 'a>,
        position: usize,
        claims: &Claims,
    ) -> Result<()> {
        let (mut fresh, mut variables) = (Vec::new(), Vec::new());
        for &node in &view.index.tables.subjects {
            let die = view.die(node);
            let is_candidate = match die.plan.role {
                Role::Record => die.is_defined_record(),
                Role::Typedef => {
                    is_alias_scope(die)
                        && die.stripped()?.is_some_and(|it| it.plan.role == Role::Record)
                }
                _ => {
                    variables.extend(has_static_storage(die).then_some(die));
                    false
                }
            };
            if is_candidate {
                let key = die.identity()?;
                fresh.extend((!self.seen.contains(&key)).then_some((key, die)));
            }
        }
        if fresh.is_empty() && variables.is_empty() {
            return Ok(());
        }

        let decoder = || Decoder { namer: Namer::default(), files: Files::new(view, root) };
        let decode = |decoder: &mut Decoder<'a>, &(key, die): &(u64, Die<'a>)| {
            let found = match die.plan.role {
                Role::Record => Found::Record(decoder.decode(die)?),
                _ => read_alias(die, decoder)?.map_or(Found::Nothing, Found::Alias),
            };
            Ok((key, die.position, found))
        };
        let is_wanted = |it: &&(u64, Die)| claims.is_wanted_from(it.0, position);
        let (own, shared) = fresh.split_at(if fresh.len() > MANY { 0 } else { fresh.len() });
        let mut decoded: Vec<Result<_>> = shared
            .par_iter()
            .with_min_len(MANY / 8)
            .filter(is_wanted)
            .map_init(decoder, decode)
            .collect();
        let mut decoder = decoder();
        decoded.extend(own.iter().filter(is_wanted).map(|it| decode(&mut decoder, it)));
        let decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
        let globals = variables
            .into_iter()
            .filter_map(|die| read_global(die, position, &mut decoder).transpose());
        self.globals.extend(globals.collect::<Result<Vec<_>>>()?);
        self.seen.extend(fresh.iter().map(|it| it.0));
        for (key, node, found) in decoded {
            claims.offer(key, (position, node), found);
        }
        Ok(())
    }
}

/// Nobody knows a type by a name such as `vector<T>::value_type`, or by a function's own typedef.
fn is_alias_scope(typedef: Die) -> bool {
    std::iter::successors(typedef.scope(), Die::scope)
        .all(|scope| !scope.node().is_template && scope.plan.role != Role::Function)
}

fn read_alias(typedef: Die, decoder: &mut Decoder) -> Result<Option<Alias>> {
    let Some(record) = typedef.stripped()? else { return Ok(None) };
    let name = decoder.namer.qualified(typedef)?;
    // gcc lists no parameters for some template instances.
    if typedef.view.index.dialect.is_cpp() && name.contains('<') {
        return Ok(None);
    }
    Ok(Some(Alias { name, target: decoder.link_to(record)? }))
}

fn has_static_storage(variable: Die) -> bool {
    let unit = variable.view.unit;
    let Some([op, operand @ ..]) = variable.block(Attr::Location) else { return false };
    match DwOp(*op) {
        // A linker writes zero or all ones for a variable that it dropped.
        dw::DW_OP_addr if operand.len() == usize::from(unit.encoding.address_size) => {
            unit.file.is_unlinked
                || ![0, 0xff].iter().any(|filler| operand.iter().all(|byte| byte == filler))
        }
        dw::DW_OP_addrx | dw::DW_OP_GNU_addr_index => {
            let mut reader = Reader::new(operand, 0);
            reader.unsigned().is_ok() && reader.at == operand.len()
        }
        _ => matches!(
            operand.last().copied().map(DwOp),
            Some(dw::DW_OP_form_tls_address | dw::DW_OP_GNU_push_tls_address)
        ),
    }
}

fn read_global(variable: Die, unit: usize, decoder: &mut Decoder) -> Result<Option<Global>> {
    let declared = variable.declaration()?;
    // A definition states its type again where it completes an array's bound.
    let typed = if variable.plan.has(Attr::Type) { variable } else { declared };
    let reduced = types::reduce(typed.ty()?)?;
    let Some(record) = reduced.record else { return Ok(None) };
    let name = decoder.namer.qualified(variable)?;
    let is_local = declared.scope().is_some_and(|scope| scope.plan.role == Role::Function);
    let is_shared =
        declared.flag(Attr::External) || (is_local && variable.view.index.dialect.is_cpp());
    let place = if is_shared { 0 } else { mix(unit as u64 + 1, variable.position.into()) };
    let identity = mix(hash_text(name.as_bytes()), place);
    Ok(Some(Global {
        identity,
        name,
        element: decoder.link_to(record)?,
        count: reduced.ty.extent.count(),
    }))
}
