//! Links what does not decide layout: the names in members' types and in template arguments, and
//! the enums, typedefs, exports and variables.

use std::mem::take;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::model::runtime::Located;
use crate::model::statics::StaticVariable;
use crate::model::{
    Batch, ByName, Definition, Element, EnumId, Enumeration, Export, Naming, Program, Record,
    RecordId, RecordKind, Source, TypeExpr, TypeId, Typedef, TypedefId,
};

/// At most this many records of one name are searched for the one in a given file.
const NAMESAKES: usize = 64;

/// All that batches hold besides records. Until `attach`, the id of an enum or a typedef is its
/// position here.
#[derive(Debug, Default)]
pub struct Others {
    /// Each distinct enum without its source, and then its position and its source.
    enums: HashMap<Enumeration, (u32, Option<Source>)>,
    typedefs: Vec<Typedef>,
    exports: Vec<Export>,
    located: Vec<Located>,
    statics: Vec<StaticVariable>,
}

/// Replaces a batch's keys with the linker's positions. A key is missing if its type was not
/// wanted, or was in a damaged unit.
pub fn replace_keys(ty: &mut TypeExpr, by_key: &HashMap<u64, TypeId>) {
    ty.for_each_name(|name, _| {
        if let Some(key) = name.key() {
            name.definition =
                by_key.get(&key).map_or(Definition::Missing, |&id| Definition::Id(id));
        }
    });
}

impl Others {
    /// Takes one batch's items, and adds their keys to those of its records.
    pub fn take_from(&mut self, batch: &mut Batch, by_key: &mut HashMap<u64, TypeId>) {
        for (key, mut enumeration) in take(&mut batch.enums) {
            let (next, source) = (self.enums.len() as u32, enumeration.source.take());
            let (position, kept) = self.enums.entry(enumeration).or_insert((next, None));
            *kept = kept.take().into_iter().chain(source).min();
            by_key.insert(key, TypeId::Enum(EnumId(*position)));
        }
        let (keys, typedefs): (Vec<u64>, _) = take(&mut batch.typedefs).into_iter().unzip();
        let positions = (self.typedefs.len() as u32..).map(TypedefId);
        by_key.extend(keys.into_iter().zip(positions.map(TypeId::Typedef)));
        let (exports, located) = (take(&mut batch.exports), take(&mut batch.located));
        let mut added = Self {
            typedefs,
            exports,
            located,
            statics: take(&mut batch.statics),
            ..Self::default()
        };
        added.types_mut().for_each(|ty| replace_keys(ty, by_key));
        self.typedefs.extend(added.typedefs);
        self.exports.extend(added.exports);
        self.located.extend(added.located);
        self.statics.extend(added.statics);
    }

    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut TypeExpr> {
        let of_typedefs = self.typedefs.iter_mut().map(|typedef| &mut typedef.written);
        let exported = self.exports.iter_mut().flat_map(Export::types_mut);
        let located = self.located.iter_mut().map(|located| &mut located.ty);
        let statics = self.statics.iter_mut().map(|variable| &mut variable.ty);
        of_typedefs.chain(exported).chain(located).chain(statics)
    }
}

/// Gives every name its final id, and moves `others` into the program.
pub fn attach(program: &mut Program, others: Others) {
    let Others { enums, typedefs, exports, mut located, mut statics } = others;
    let (enums, enum_ids) = sorted_enums(enums);
    // The resolver reads the records' names while their types change, so the types are moved out.
    let take_types = |record: &mut Record| {
        let functions = take(&mut record.virtual_functions);
        (take(&mut record.members), take(&mut record.type_arguments), functions)
    };
    let mut types: Vec<_> = program.records.par_iter_mut().map(take_types).collect();
    let mut resolver = Resolver::new(&program.records, &enums, enum_ids);
    let typedefs = resolver.distinct_typedefs(typedefs);
    let exports = resolver.exports(exports);
    located.par_iter_mut().for_each(|located| resolver.resolve(&mut located.ty, None));
    statics.par_iter_mut().for_each(|variable| resolver.resolve(&mut variable.ty, None));
    types.par_iter_mut().zip(&*program.records).for_each(|(types, record)| {
        let (members, arguments, functions) = types;
        let own = members.iter_mut().map(|member| &mut member.ty).chain(arguments);
        let own = own.chain(functions.iter_mut().map(|function| &mut function.ty));
        own.for_each(|ty| resolver.resolve(ty, record.source.as_ref()));
    });
    let Resolver { enum_ids, .. } = resolver;
    program.records.par_iter_mut().zip(types).for_each(|(record, types)| {
        (record.members, record.type_arguments, record.virtual_functions) = types;
        record.members.iter_mut().for_each(|member| member.named = member.ty.named());
        record.template_arguments = record.type_arguments.iter().map(TypeExpr::named).collect();
        record.rival_enums.iter_mut().for_each(|(_, id)| *id = enum_ids[id.0 as usize]);
        record.rival_enums.sort_unstable();
    });
    (program.enums, program.typedefs) = (enums.into(), typedefs.into());
    (program.exports, program.located, program.statics) = (exports.into(), located, statics);
}

/// Also returns the id for each of the linker's positions.
fn sorted_enums(
    enums: HashMap<Enumeration, (u32, Option<Source>)>,
) -> (Vec<Enumeration>, Vec<EnumId>) {
    let mut enums: Vec<(Enumeration, u32)> = enums
        .into_iter()
        .map(|(enumeration, (position, source))| (Enumeration { source, ..enumeration }, position))
        .collect();
    enums.par_sort_unstable();
    let mut ids = vec![EnumId(0); enums.len()];
    for ((_, position), id) in enums.iter().zip(0..) {
        ids[*position as usize] = EnumId(id);
    }
    (enums.into_iter().map(|(enumeration, _)| enumeration).collect(), ids)
}

struct Resolver<'p> {
    records: &'p [Record],
    enums: &'p [Enumeration],
    by_name: ByName<'p>,
    enum_ids: Vec<EnumId>,
    typedef_ids: Vec<TypedefId>,
}

impl<'p> Resolver<'p> {
    fn new(records: &'p [Record], enums: &'p [Enumeration], enum_ids: Vec<EnumId>) -> Self {
        let by_name = ByName::new(records, |record| {
            (record.naming == Naming::Named).then_some(&*record.name)
        });
        Self { records, enums, by_name, enum_ids, typedef_ids: Vec::new() }
    }

    /// `user` is where the type is written.
    fn resolve(&self, ty: &mut TypeExpr, user: Option<&Source>) {
        ty.for_each_name(|name, _| {
            let id = match name.definition {
                Definition::Id(TypeId::Enum(position)) => {
                    Some(TypeId::Enum(self.enum_ids[position.0 as usize]))
                }
                Definition::Id(TypeId::Typedef(position)) => {
                    self.typedef_ids.get(position.0 as usize).copied().map(TypeId::Typedef)
                }
                Definition::Declared if name.kind == Some(RecordKind::Enum) => {
                    self.enum_named(&name.text)
                }
                Definition::Declared => self.record_named(&name.text, user),
                _ => name.id(),
            };
            name.definition = id.map_or(Definition::Missing, Definition::Id);
        });
    }

    /// Of several records with the name, one in the same file as `user` is preferred.
    fn record_named(&self, name: &str, user: Option<&Source>) -> Option<TypeId> {
        let namesakes = self.by_name.positions(name).map(RecordId);
        let first = namesakes.clone().next()?;
        let file = |id: RecordId| self.records[id.index()].source.as_ref().map(|own| &own.file);
        let beside = namesakes.take(NAMESAKES).find(|&id| file(id) == user.map(|user| &user.file));
        Some(TypeId::Record(beside.unwrap_or(first)))
    }

    fn enum_named(&self, name: &str) -> Option<TypeId> {
        let first = self.enums.partition_point(|enumeration| enumeration.name.as_str() < name);
        (self.enums.get(first)?.name == name).then_some(TypeId::Enum(EnumId(first as u32)))
    }

    /// Sorted by name. Afterwards, `resolve` gives ids to typedefs too.
    fn distinct_typedefs(&mut self, typedefs: Vec<Typedef>) -> Vec<Typedef> {
        let mut sorted: Vec<_> = typedefs.into_iter().enumerate().collect();
        sorted.par_sort_by(|(_, one), (_, other)| {
            (&one.name, &one.source).cmp(&(&other.name, &other.source))
        });
        let content = |(_, typedef): &(usize, Typedef)| {
            let mut written = typedef.written.clone();
            self.resolve(&mut written, typedef.source.as_ref());
            (typedef.name.clone(), written.spell(), typedef.ty, written.named())
        };
        let contents: Vec<_> = sorted.par_iter().map(content).collect();
        let (mut by_content, mut distinct) = (HashMap::default(), Vec::new());
        self.typedef_ids = vec![TypedefId(0); sorted.len()];
        for ((position, typedef), content) in sorted.into_iter().zip(contents) {
            self.typedef_ids[position] = *by_content.entry(content).or_insert_with(|| {
                distinct.push(typedef);
                TypedefId(distinct.len() as u32 - 1)
            });
        }
        for Typedef { written, source, ty, .. } in &mut distinct {
            self.resolve(written, source.as_ref());
            let held = written.named().filter(|named| named.is_by_value());
            if let Some(record) = held.and_then(|named| named.record()) {
                ty.element = Element::Record(record);
            }
        }
        distinct
    }

    fn exports(&self, mut exports: Vec<Export>) -> Vec<Export> {
        let types = exports.par_iter_mut().flat_map_iter(Export::types_mut);
        types.for_each(|ty| self.resolve(ty, None));
        exports.par_sort_by(|one, other| {
            (&one.symbol, &one.linkage_name).cmp(&(&other.symbol, &other.linkage_name))
        });
        exports
    }
}
