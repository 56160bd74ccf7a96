//! Reads one unit after another, and decodes what no earlier unit holds.

use foldhash::HashSet;
use rayon::prelude::*;

use super::dedup::{Decoded, Dedup, Found};
use crate::dwarf::decode::{
    Decoder, Request, has_static_storage, is_alias, main_source, symbol_hash, text,
};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{
    Die, Dwarf, Root, SiblingSkipping, Skeleton, Tables, Unit, View, build_index,
};
use crate::dwarf::producer;
use crate::dwarf::raw::{Attr, Role};
use crate::input::SplitUnit;
use crate::model::{Batch, Language, Source, Variable};

/// With more new types than this, as in a unity build, all threads decode one unit.
const MANY: usize = 8192;

pub struct Worker<'w> {
    dedup: &'w Dedup,
    request: Request<'w>,
    tables: Tables,
    /// Keys met in this worker's earlier units, which no later unit can be the first to hold.
    seen: HashSet<u64>,
    variables: Vec<Variable>,
    producers: HashSet<Vec<u8>>,
    library_crates: Vec<String>,
    units: Vec<Source>,
}

/// An entry that this worker meets for the first time.
struct Fresh<'a> {
    key: u64,
    die: Die<'a>,
}

/// Adds what the workers found apart from their `Dedup`.
pub fn gather(workers: Vec<Worker>, batch: &mut Batch) {
    for worker in workers {
        batch.variables.extend(worker.variables);
        let labels = worker.producers.iter().filter_map(|name| producer::label(&text(name)));
        batch.producers.extend(labels);
        batch.library_crates.extend(worker.library_crates);
        batch.units.extend(worker.units);
    }
    batch.variables.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
}

fn order(variable: &Variable) -> impl Ord {
    (variable.identity, &variable.element, variable.extent.count(), variable.is_read_only)
}

impl<'w> Worker<'w> {
    pub fn new(dedup: &'w Dedup, request: Request<'w>) -> Self {
        Self {
            dedup,
            request,
            tables: Tables::default(),
            seen: HashSet::default(),
            variables: Vec::new(),
            producers: HashSet::default(),
            library_crates: Vec::new(),
            units: Vec::new(),
        }
    }

    /// `position` must rise from one call to the next. A skeleton's types are elsewhere.
    pub fn read_unit<'d>(
        &mut self,
        dwarf: &Dwarf<'d>,
        unit: &Unit<'d>,
        position: usize,
    ) -> Result<Option<Skeleton<'d>>> {
        match self.read_with(SiblingSkipping::On, dwarf, unit, position) {
            // gcc puts the pointer to a coroutine's frame inside a function type.
            Err(Fault::NoEntry(_)) => self.read_with(SiblingSkipping::Off, dwarf, unit, position),
            result => result,
        }
    }

    fn read_with<'d>(
        &mut self,
        skipping: SiblingSkipping,
        dwarf: &Dwarf<'d>,
        unit: &Unit<'d>,
        position: usize,
    ) -> Result<Option<Skeleton<'d>>> {
        let index = build_index(dwarf, unit, std::mem::take(&mut self.tables), skipping)?;
        let root = Root::read(dwarf, unit, &index.abbrevs)?;
        let producer = root.text(Attr::Producer).filter(|name| !self.producers.contains(*name));
        self.producers.extend(producer.map(<[u8]>::to_vec));
        if index.dialect.language == Language::Rust {
            let name = text(root.text(Attr::Name).unwrap_or_default());
            self.library_crates.extend(
                producer::library_crate(&name, &text(root.build_folder())).map(str::to_owned),
            );
        }
        self.units.extend(main_source(&root));
        let skeleton = skeleton(unit, &root);
        let result = self.read_subjects(View { dwarf, unit, index: &index }, &root, position);
        self.tables = index.tables;
        result.map(|()| skeleton)
    }

    /// Offers nothing until the whole unit has been read, so that a damaged one leaves no trace.
    fn read_subjects<'a>(&mut self, view: View<'a>, root: &Root<'_, 'a>, unit: usize) -> Result<()>
    where
        'w: 'a,
    {
        let (mut fresh, mut statics, mut enums) = (Vec::new(), Vec::new(), Vec::new());
        let mut note = |die| -> Result<()> {
            let key = self.key(die)?.filter(|key| !self.seen.contains(key));
            fresh.extend(key.map(|key| Fresh { key, die }));
            Ok(())
        };
        for &node in &view.index.tables.subjects {
            let die = view.die(node);
            match die.abbrev.role {
                Role::Enumeration => enums.push(node),
                Role::Variable if !has_static_storage(die) => {}
                Role::Variable => {
                    statics.push(die);
                    note(die)?;
                }
                _ => note(die)?,
            }
        }
        // Only now that the records are hashed is it known which enums they hold.
        enums.into_iter().try_for_each(|node| note(view.die(node)))?;
        if fresh.is_empty() && statics.is_empty() {
            return Ok(());
        }

        let (dedup, request) = (self.dedup, self.request);
        let new_decoder = || Decoder::new(view, root, request);
        let is_wanted = |entry: &&Fresh| dedup.is_wanted_from(entry.key, unit);
        let decode = |decoder: &mut Decoder, &Fresh { key, die }: &Fresh| {
            Ok(decode(decoder, die)?.map(|found| Decoded {
                key,
                place: (unit, die.position),
                found,
            }))
        };
        let mut decoder = new_decoder();
        let decoded: Vec<Result<_>> = if fresh.len() > MANY {
            let wanted = fresh.par_iter().with_min_len(MANY / 8).filter(is_wanted);
            wanted.map_init(new_decoder, decode).collect()
        } else {
            fresh.iter().filter(is_wanted).map(|entry| decode(&mut decoder, entry)).collect()
        };
        let decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
        let variables =
            statics.into_iter().filter_map(|die| decoder.variable(die, unit).transpose());
        self.variables.extend(variables.collect::<Result<Vec<_>>>()?);
        self.seen.extend(fresh.iter().map(|entry| entry.key));
        decoded.into_iter().flatten().for_each(|decoded| dedup.offer(decoded));
        Ok(())
    }

    /// Equal for a subject and its repeats. None for one that is of no use.
    #[inline]
    fn key(&self, die: Die) -> Result<Option<u64>> {
        let is_useful = match die.abbrev.role {
            Role::Record => die.is_definition(),
            Role::Enumeration => {
                (self.request.declarations || die.is_held()) && die.is_definition()
            }
            Role::Typedef => self.request.declarations || is_alias(die)?,
            _ if !self.request.linkage.has_exports() => false,
            _ => return symbol_hash(die),
        };
        is_useful.then(|| die.identity()).transpose()
    }
}

fn decode(decoder: &mut Decoder, die: Die) -> Result<Option<Found>> {
    Ok(match die.abbrev.role {
        Role::Record => Some(Found::Record(Box::new(decoder.record(die)?))),
        Role::Enumeration => Some(Found::Enumeration(Box::new(decoder.enumeration(die)?))),
        Role::Typedef => {
            let whole = decoder.request.declarations.then(|| decoder.typedef(die)).transpose()?;
            Some(Found::Typedef {
                alias: decoder.alias(die)?.map(Box::new),
                whole: whole.map(Box::new),
            })
        }
        _ => decoder.export(die)?.map(Box::new).map(Found::Export),
    })
}

fn skeleton<'d>(unit: &Unit<'d>, root: &Root<'_, 'd>) -> Option<Skeleton<'d>> {
    let name = root.text(Attr::DwoName)?;
    // clang points at its precompiled modules in the same way; those hold no new types.
    if unit.file.is_split || name.ends_with(b".pcm") {
        return None;
    }
    let (build_folder, line_table) = (root.build_folder(), root.number(Attr::LineTable));
    let (name, id) = (text(name).into(), root.dwo_id());
    let split = SplitUnit { name, build_folder: text(build_folder).into(), id };
    Some(Skeleton { unit: split, file: unit.file, line_table, build_folder })
}
