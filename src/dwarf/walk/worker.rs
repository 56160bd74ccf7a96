//! Reads one unit after another, and decodes what no earlier unit holds.

use foldhash::{HashMap, HashSet};
use gimli::constants as dw;
use rayon::prelude::*;

use super::dedup::{Decoded, Dedup, Found};
use super::named::{Lister, Named};
use crate::dwarf::decode::{
    Decoder, ImplName, ProvenanceReader, Request, finish_rust, has_constructor_template,
    has_static_storage, impl_names, is_absolute, is_alias, main_source, static_variables,
    symbol_hash, text,
};
use crate::dwarf::fault::{Fault, Result};
use crate::dwarf::index::{
    Die, Dwarf, NodeFlags, Root, SiblingSkipping, Skeleton, Tables, Unit, View, build_index,
};
use crate::dwarf::producer;
use crate::dwarf::raw::{Attr, Role};
use crate::input::{Declarations, SplitUnit, Statics};
use crate::model::runtime::{Located, Place};
use crate::model::statics::StaticVariable;
use crate::model::{Batch, Language, LeftOut, Source, Variable};

/// With more new types than this, as in a unity build, all threads decode one unit.
const MANY: usize = 8192;

pub struct Worker<'w> {
    dedup: &'w Dedup,
    request: Request<'w>,
    named: Option<Named<'w>>,
    lister: Lister,
    tables: Tables,
    /// Keys met in this worker's earlier units, which no later unit can be the first to hold.
    seen: HashSet<u64>,
    variables: Vec<Variable>,
    producers: HashSet<Vec<u8>>,
    provenance: ProvenanceReader,
    units: Vec<Source>,
    /// The keys of the classes that were seen to have a constructor template.
    constructor_templates: HashSet<u64>,
    impls: Vec<ImplName>,
    /// What the probe found, each with the position of its unit.
    located: Vec<(usize, Located)>,
    /// The variables of each unit, with the position of that unit.
    statics: Vec<(usize, Vec<StaticVariable>)>,
    /// Sentences about units that lost something other than types, each with the unit's position.
    damage: Vec<(usize, String)>,
}

/// An entry that this worker meets for the first time.
struct Fresh<'a> {
    key: u64,
    die: Die<'a>,
    /// A typedef is wanted for its own sake, and not just as a record's other name.
    is_whole: bool,
}

/// Adds what the workers found, and takes it out of their `dedup`.
pub fn gather(workers: Vec<Worker>, dedup: &Dedup, batch: &mut Batch) {
    let first = batch.drafts.len();
    dedup.move_to(batch);
    let (mut constructor_templates, mut impls, mut damage) =
        (HashSet::default(), Vec::new(), Vec::new());
    let (mut located, mut statics) = (Vec::new(), Vec::new());
    for worker in workers {
        batch.declared.add(worker.lister.finish());
        statics.extend(worker.statics);
        located.extend(worker.located);
        constructor_templates.extend(worker.constructor_templates);
        impls.extend(worker.impls);
        damage.extend(worker.damage);
        batch.variables.extend(worker.variables);
        let labels = worker.producers.iter().filter_map(|name| producer::label(&text(name)));
        batch.producers.extend(labels);
        let notes =
            worker.producers.iter().filter_map(|name| producer::unchecked_note(&text(name)));
        batch.notes.extend(notes);
        batch.provenance.add(worker.provenance.found);
        batch.units.extend(worker.units);
    }
    batch.located.extend(in_unit_order(located));
    statics.sort_unstable_by_key(|(unit, _)| *unit);
    batch.statics.extend(statics.into_iter().flat_map(|(_, variables)| variables));
    batch.notes.sort_unstable();
    batch.notes.dedup();
    batch.variables.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
    damage.sort_unstable();
    batch.damage.extend(damage.into_iter().map(|(_, sentence)| sentence));
    let drafts = &mut batch.drafts[first..];
    drafts.par_iter_mut().for_each(|draft| {
        draft.has_constructor_template = constructor_templates.contains(&draft.key);
    });
    if drafts.par_iter().any(|draft| draft.record.language() == Language::Rust) {
        finish_rust(drafts, impls);
    }
}

/// Several units may describe an inline function, and only the first gives a frame its locals.
fn in_unit_order(mut located: Vec<(usize, Located)>) -> impl Iterator<Item = Located> {
    located.sort_by_key(|(unit, _)| *unit);
    let mut first_units = HashMap::default();
    located.retain(|(unit, located)| match located.place {
        Place::Local { frame, .. } => first_units.entry(frame).or_insert(*unit) == unit,
        _ => true,
    });
    located.into_iter().map(|(_, located)| located)
}

fn order(variable: &Variable) -> impl Ord {
    (variable.identity, &variable.element, variable.extent.count(), variable.is_read_only)
}

impl<'w> Worker<'w> {
    pub fn new(dedup: &'w Dedup, request: Request<'w>) -> Self {
        Self {
            dedup,
            request,
            named: match request.declarations {
                Declarations::Named(identifiers) => Some(Named::new(identifiers)),
                _ => None,
            },
            lister: Lister::default(),
            tables: Tables::default(),
            seen: HashSet::default(),
            variables: Vec::new(),
            producers: HashSet::default(),
            provenance: ProvenanceReader::default(),
            units: Vec::new(),
            constructor_templates: HashSet::default(),
            impls: Vec::new(),
            located: Vec::new(),
            statics: Vec::new(),
            damage: Vec::new(),
        }
    }

    /// `position` must rise from one call to the next. A skeleton's types are elsewhere.
    pub fn read_unit<'d>(
        &mut self,
        dwarf: &Dwarf<'d>,
        unit: &Unit<'d>,
        position: usize,
    ) -> Result<Option<Skeleton<'d>>> {
        if self.request.probe.is_some() {
            // A local's type may be declared anywhere, even inside an inlined call.
            return self.read_with(SiblingSkipping::Off, dwarf, unit, position);
        }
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
        root.check_texts()?;
        let view = View { dwarf, unit, index: &index };
        let producer = root.text(Attr::Producer).filter(|name| !self.producers.contains(*name));
        self.producers.extend(producer.map(<[u8]>::to_vec));
        if index.dialect.language == Language::Rust {
            self.impls.extend(impl_names(view)?);
        }
        self.units.extend(main_source(&root));
        let skeleton = skeleton(unit, &root);
        let result = self.read_subjects(view, &root, position, skipping);
        if let (Ok(()), Some(Err(fault))) = (result, index.file_hashes.get()) {
            let sentence = format!("{} gives its types no source: {fault}", unit.label());
            self.damage.push((position, sentence));
        }
        if result.is_ok()
            && let Err(fault) = self.provenance.read_unit(view, &root, self.request.linkage)
        {
            let sentence = format!("{} lost the files of its functions: {fault}", unit.label());
            self.damage.push((position, sentence));
        }
        if result.is_ok() && self.request.statics != Statics::None {
            match static_variables(view, &root, self.request) {
                Ok(variables) => self.statics.push((position, variables)),
                Err(fault) => {
                    let sentence = format!("{} lost its variables: {fault}", unit.label());
                    self.damage.push((position, sentence));
                }
            }
        }
        if let (Ok(()), Some(probe)) = (result, self.request.probe) {
            let (located, outcome) = probe.read_unit(view, &root);
            self.located.extend(located.into_iter().map(|located| (position, located)));
            let sentence = |fault| format!("{} lost some variables: {fault}", unit.label());
            self.damage.extend(outcome.err().map(|fault| (position, sentence(fault))));
        }
        self.tables = index.tables;
        result.map(|()| skeleton)
    }

    /// Offers nothing until the whole unit has been hashed, so that a damaged one leaves no trace.
    fn read_subjects<'a>(
        &mut self,
        view: View<'a>,
        root: &Root<'_, 'a>,
        unit: usize,
        skipping: SiblingSkipping,
    ) -> Result<()>
    where
        'w: 'a,
    {
        let (mut fresh, mut statics, mut enums) = (Vec::new(), Vec::new(), Vec::new());
        let is_whole = *self.request.declarations == Declarations::All;
        let mut note = |die| -> Result<()> {
            fresh.extend(self.key(die)?.map(|key| Fresh { key, die, is_whole }));
            Ok(())
        };
        for &node in &view.index.tables.subjects {
            let die = view.die(node);
            match die.abbrev.role {
                Role::Enumeration => enums.push(node),
                Role::Variable if is_absolute(die, self.request.linkage)? => statics.push(die),
                Role::Variable if !has_static_storage(die) => {}
                Role::Variable => {
                    statics.push(die);
                    note(die)?;
                }
                _ => note(die)?,
            }
        }
        if self.request.reads_interface && self.request.linkage.has_exports() {
            // gcc gives no code to a function that it folded into an equal one.
            let nodes = view.index.tables.nodes.iter().zip(0..);
            let functions = nodes.filter(|(node, _)| node.role == Role::Function);
            let mut folded = functions.map(|(_, node)| view.die(node));
            folded.try_for_each(|die| {
                match die.abbrev.has_any([Attr::Code, Attr::Declaration]) {
                    true => Ok(()),
                    false => note(die),
                }
            })?;
        }
        // Only now that the records are hashed is it known which enums they hold.
        enums.into_iter().try_for_each(|node| note(view.die(node)))?;
        self.note_named(view, &mut fresh)?;
        // In a loop of their own, these lookups wait for memory at the same time.
        fresh.retain(|entry| !self.seen.contains(&entry.key));
        if self.request.lists_declarations {
            self.lister.note_unit(view);
        }
        if view.index.dialect.is_cpp() {
            self.note_constructor_templates(view)?;
        }
        if fresh.is_empty() && statics.is_empty() {
            return Ok(());
        }

        let (dedup, request) = (self.dedup, self.request);
        let new_decoder = || Decoder::new(view, root, request);
        let is_wanted = |entry: &&Fresh| dedup.is_wanted_from(entry.key, unit);
        let decode = |decoder: &mut Decoder<'a>, entry: &Fresh<'a>| {
            let found = if std::ptr::eq(entry.die.view.unit, view.unit) {
                decode_or_explain(decoder, entry, skipping)?
            } else {
                let far = entry.die.view;
                let root = Root::read(far.dwarf, far.unit, &far.index.abbrevs)?;
                decode_or_explain(&mut Decoder::new(far, &root, request), entry, skipping)?
            };
            Ok(found.map(|found| Decoded {
                key: entry.key,
                place: (unit, entry.die.position),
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
        for damaged in
            decoded.iter().flatten().filter(|decoded| matches!(decoded.found, Found::Damaged(_)))
        {
            self.seen.remove(&damaged.key);
        }
        decoded.into_iter().flatten().for_each(|decoded| dedup.offer(decoded));
        Ok(())
    }

    fn note_named<'a>(&mut self, view: View<'a>, fresh: &mut Vec<Fresh<'a>>) -> Result<()> {
        let Some(named) = &mut self.named else { return Ok(()) };
        for &node in &view.index.tables.subjects {
            for die in named.chain(view.die(node))? {
                fresh.push(Fresh { key: die.identity()?, die, is_whole: true });
            }
        }
        Ok(())
    }

    fn note_constructor_templates(&mut self, view: View) -> Result<()> {
        for &node in &view.index.tables.subjects {
            let class = view.die(node);
            if class.abbrev.role == Role::Record && class.is(NodeFlags::HOLDS_FUNCTION_TEMPLATE) {
                let key = class.identity()?;
                if !self.constructor_templates.contains(&key) && has_constructor_template(class)? {
                    self.constructor_templates.insert(key);
                }
            }
        }
        Ok(())
    }

    /// Returns a key that is equal for an entry and its repeats, or `None` if the entry is not
    /// needed.
    #[inline]
    fn key(&self, die: Die) -> Result<Option<u64>> {
        let reads_all = || *self.request.declarations == Declarations::All;
        let is_useful = match die.abbrev.role {
            Role::Record => {
                let has_members = || die.children().any(|child| child.tag() == dw::DW_TAG_member);
                die.is_definition() || (die.is_record_with_body() && has_members())
            }
            Role::Enumeration => {
                (die.is_held() || reads_all() || self.request.follows_pointers())
                    && die.is_definition()
            }
            Role::Typedef => reads_all() || is_alias(die)?,
            _ if !self.request.linkage.has_exports() => false,
            _ => return symbol_hash(die),
        };
        is_useful.then(|| die.identity()).transpose()
    }
}

/// Which copies of a type are decoded depends on the threads, so a fault here costs only that copy.
fn decode_or_explain(
    decoder: &mut Decoder,
    &Fresh { die, is_whole, .. }: &Fresh,
    skipping: SiblingSkipping,
) -> Result<Option<Found>> {
    match decode(decoder, die, is_whole) {
        Err(Fault::TooDeep) => Err(Fault::TooDeep),
        Err(fault @ Fault::NoEntry(_)) if skipping == SiblingSkipping::On => Err(fault),
        Err(Fault::Indescribable(reason)) => {
            let name = decoder.namer.qualified(die)?;
            Ok(Some(Found::LeftOut(Box::new(LeftOut { name, reason }))))
        }
        Err(fault) => {
            let (unit, offset) = (die.view.unit.label(), die.node().offset);
            Ok(Some(Found::Damaged(
                format!("{unit} lost its entry at {offset:#x}: {fault}").into(),
            )))
        }
        found => found,
    }
}

fn decode(decoder: &mut Decoder, die: Die, is_whole: bool) -> Result<Option<Found>> {
    Ok(match die.abbrev.role {
        Role::Record => Some(Found::Record(Box::new(decoder.record(die)?))),
        Role::Enumeration => Some(Found::Enumeration(Box::new(decoder.enumeration(die)?))),
        Role::Typedef => {
            let whole = is_whole.then(|| decoder.typedef(die)).transpose()?;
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
    let is_module = root.imports_a_module();
    if unit.file.is_split && !is_module {
        return None;
    }
    let (build_folder, line_table) = (root.build_folder(), root.number(Attr::LineTable));
    let (name, id) = (text(name).into(), root.dwo_id());
    let split = SplitUnit { name, build_folder: text(build_folder).into(), id };
    let Unit { file, bytes, abbreviations, .. } = *unit;
    let address_base = root.number(Attr::AddressBase);
    Some(Skeleton {
        unit: split,
        is_module,
        file,
        bytes,
        abbreviations,
        line_table,
        address_base,
        build_folder,
    })
}
