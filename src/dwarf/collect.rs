//! Walks all units in parallel, and keeps each type from the first unit that holds it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use gimli::{DwOp, constants as dw};
use rayon::prelude::*;

use super::bytes::Reader;
use super::die::{Die, View};
use super::identity::{hash_text, mix};
use super::index::{Index, Tables};
use super::lines::Files;
use super::naming::{Namer, text};
use super::plan::{Attr, Role};
use super::records::Decoder;
use super::root::Root;
use super::split::Skeleton;
use super::units::Dwarf;
use super::{Fault, Result, producer, types};
use crate::input::{Progress, SplitUnit};
use crate::model::{Alias, Batch, Draft, Global, Language};

const SHARDS: usize = 64;

enum Found {
    Record(Draft),
    Alias(Alias),
    Nothing,
}

/// For each hash, the earliest unit and node seen to hold it. That makes the result the same
/// however the threads interleave.
struct Claims(Vec<Mutex<Shard>>);

type Shard = HashMap<u64, ((usize, u32), Found)>;

impl Claims {
    fn with<T>(&self, key: u64, work: impl FnOnce(&mut Shard) -> T) -> T {
        work(&mut self.0[(key >> 32) as usize % SHARDS].lock().unwrap_or_else(|it| it.into_inner()))
    }

    fn is_wanted_from(&self, key: u64, unit: usize) -> bool {
        self.with(key, |claims| claims.get(&key).is_none_or(|claim| unit < claim.0.0))
    }

    fn offer(&self, key: u64, place: (usize, u32), found: Found) {
        self.with(key, |claims| {
            if claims.get(&key).is_none_or(|claim| place < claim.0) {
                claims.insert(key, (place, found));
            }
        });
    }
}

#[derive(Default)]
struct Worker<'d> {
    tables: Tables,
    /// Hashes met in this worker's earlier units, which no later unit can claim.
    seen: HashSet<u64>,
    globals: Vec<Global>,
    skeletons: Vec<(usize, Skeleton<'d>)>,
    faults: Vec<(usize, Fault)>,
    producers: HashSet<&'d [u8]>,
    library_crates: Vec<String>,
}

/// Adds what the units hold to `batch`, and returns the skeletons whose types are elsewhere.
pub fn collect<'d>(
    dwarf: &Dwarf<'d>,
    batch: &mut Batch,
    progress: &Progress,
) -> Result<Vec<Skeleton<'d>>> {
    progress.expect(dwarf.units.iter().map(|unit| unit.bytes.len()).sum());
    let claims = Claims((0..SHARDS).map(|_| Mutex::default()).collect());
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut worker = Worker::default();
        loop {
            let position = next.fetch_add(1, Relaxed);
            let Some(unit) = dwarf.units.get(position) else { break };
            if !dwarf.is_redundant(position)
                && let Err(fault) = worker.read_unit(dwarf, position, &claims)
            {
                worker.faults.push((position, fault));
            }
            progress.advance(unit.bytes.len());
        }
        worker
    };
    let threads = rayon::current_num_threads().min(dwarf.units.len());
    let workers: Vec<Worker> = (0..threads).into_par_iter().map(work).collect();

    let (mut skeletons, mut faults) = (Vec::new(), Vec::new());
    for worker in workers {
        batch.globals.extend(worker.globals);
        batch
            .producers
            .extend(worker.producers.into_iter().filter_map(|it| producer::label(&text(it))));
        batch.library_crates.extend(worker.library_crates);
        skeletons.extend(worker.skeletons);
        faults.extend(worker.faults);
    }
    if faults.iter().any(|fault| fault.1 == Fault::TooDeep) {
        return Err(Fault::TooDeep);
    }
    batch.globals.sort_unstable();
    faults.sort_unstable_by_key(|fault| fault.0);
    batch.damage.extend(dwarf.damage.iter().cloned());
    batch.damage.extend(faults.into_iter().map(|(position, fault)| {
        let unit = &dwarf.units[position];
        format!(
            "{}: the unit at offset {:#x} was skipped: {fault}",
            unit.file.path.display(),
            unit.offset
        )
    }));

    let shards =
        claims.0.into_iter().map(|shard| shard.into_inner().unwrap_or_else(|it| it.into_inner()));
    let mut found: Vec<_> = shards.flat_map(HashMap::into_values).collect();
    found.par_sort_unstable_by_key(|claim| claim.0);
    batch.drafts.reserve(found.len());
    for (_, found) in found {
        match found {
            Found::Record(draft) => batch.drafts.push(draft),
            Found::Alias(alias) => batch.aliases.push(alias),
            Found::Nothing => {}
        }
    }
    skeletons.sort_unstable_by_key(|skeleton| skeleton.0);
    Ok(skeletons.into_iter().map(|skeleton| skeleton.1).collect())
}

impl<'d> Worker<'d> {
    fn read_unit(&mut self, dwarf: &Dwarf<'d>, position: usize, claims: &Claims) -> Result<()> {
        let unit = &dwarf.units[position];
        let index = Index::build(dwarf, unit, std::mem::take(&mut self.tables))?;
        let root = Root::read(dwarf, unit, &index.plans)?;
        self.producers.extend(root.text(Attr::Producer));
        if index.dialect.language == Language::Rust {
            let name = text(root.text(Attr::Name).unwrap_or_default());
            self.library_crates.extend(
                producer::library_crate(&name, &text(root.build_folder())).map(str::to_owned),
            );
        }
        if let Some(name) = root.text(Attr::SplitName).filter(|_| !unit.file.is_split) {
            let build_folder = root.build_folder();
            let split = SplitUnit {
                name: text(name).into(),
                build_folder: text(build_folder).into(),
                id: root.split_id(),
            };
            let line_table = root.number(Attr::LineTable);
            // clang points at its precompiled modules in the same way; those hold no new types.
            if !name.ends_with(b".pcm") {
                self.skeletons.push((
                    position,
                    Skeleton { unit: split, file: unit.file, line_table, build_folder },
                ));
            }
        }
        let result =
            self.read_subjects(View { dwarf, unit, index: &index }, &root, position, claims);
        self.tables = index.tables;
        result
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

        let mut decoder = Decoder { namer: Namer::default(), files: Files::new(view, root) };
        let mut decoded = Vec::new();
        for &(key, die) in fresh.iter().filter(|it| claims.is_wanted_from(it.0, position)) {
            let found = match die.plan.role {
                Role::Record => Found::Record(decoder.decode(die)?),
                _ => read_alias(die, &mut decoder)?.map_or(Found::Nothing, Found::Alias),
            };
            decoded.push((key, die.position, found));
        }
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
