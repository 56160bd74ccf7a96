//! Links what does not decide layout: pointees, template arguments, enums, typedefs and exports.

use foldhash::HashMap;
use rayon::prelude::*;

use super::node::Target;
use crate::model::{
    ByName, Element, EnumId, Enumeration, Export, Link, NamedType, Naming, Program, Record,
    RecordId, References, Source, TypeId, Typedef, TypedefId,
};

/// At most this many records of one name are searched for the one in a given file.
const NAMESAKES: usize = 64;

/// All that batches hold besides records.
#[derive(Debug, Default)]
pub struct Others {
    /// Each distinct enum, without its source; then its position, and the source.
    enums: HashMap<Enumeration, (u32, Option<Source>)>,
    typedefs: Vec<Typedef<Target, Target>>,
    exports: Vec<Export<Target>>,
}

pub fn target(link: Link, by_key: &HashMap<u64, Target>) -> Target {
    match link {
        Link::Declared(name) => Target::Declared(name.into()),
        Link::Defined(key) => {
            by_key.get(&key).cloned().unwrap_or_else(|| Target::Declared("".into()))
        }
    }
}

impl Others {
    /// Takes one batch's items, and adds their keys to those of its records.
    pub fn add(
        &mut self,
        enums: Vec<(u64, Enumeration)>,
        typedefs: Vec<(u64, Typedef<Link, Link>)>,
        exports: Vec<Export<Link>>,
        by_key: &mut HashMap<u64, Target>,
    ) {
        for (key, mut enumeration) in enums {
            let (next, source) = (self.enums.len() as u32, enumeration.source.take());
            let (position, kept) = self.enums.entry(enumeration).or_insert((next, None));
            *kept = kept.take().into_iter().chain(source).min();
            by_key.insert(key, Target::Enum(*position));
        }
        let positions = (self.typedefs.len() as u32..).map(Target::Typedef);
        by_key.extend(typedefs.iter().map(|(key, _)| *key).zip(positions));
        let convert = |link| target(link, by_key);
        self.typedefs.extend(typedefs.into_iter().map(|(_, typedef)| Typedef {
            name: typedef.name,
            source: typedef.source,
            spelling: typedef.spelling,
            ty: typedef.ty,
            named: typedef.named.map(|named| named.map(convert)),
            mentions: typedef.mentions.into_iter().map(|mention| mention.map(convert)).collect(),
        }));
        self.exports.extend(exports.into_iter().map(|export| Export {
            symbol: export.symbol,
            is_function: export.is_function,
            types: export.types.into_iter().map(|named| named.map(convert)).collect(),
        }));
    }

    pub fn targets_mut(&mut self) -> impl Iterator<Item = &mut Target> {
        let of_typedefs = self.typedefs.iter_mut().flat_map(|typedef| {
            let mentioned = typedef.mentions.iter_mut().map(|mention| &mut mention.target);
            typedef.named.iter_mut().map(|named| &mut named.target).chain(mentioned)
        });
        let exported = self.exports.iter_mut().flat_map(|export| &mut export.types);
        of_typedefs.chain(exported.map(|named| &mut named.target))
    }
}

/// `references` is parallel to the program's records.
pub fn attach(program: &mut Program, references: Vec<References<Target>>, others: Others) {
    let (enums, enum_ids) = sorted_enums(others.enums);
    let mut resolver = Resolver::new(&program.records, &enums, enum_ids);
    let typedefs = resolver.distinct_typedefs(others.typedefs);
    let exports = resolver.exports(others.exports);
    let resolved: Vec<References<Option<TypeId>>> = references
        .into_par_iter()
        .zip(&program.records)
        .map(|(own, record)| own.map(|target| resolver.id(&target, record.source.as_ref())))
        .collect();
    program.records.par_iter_mut().zip(resolved).for_each(|(record, own)| fill(record, own));
    (program.enums, program.typedefs, program.exports) = (enums, typedefs, exports);
}

fn if_defined(named: NamedType<Option<TypeId>>) -> Option<NamedType> {
    Some(NamedType { target: named.target?, pointers: named.pointers })
}

fn fill(record: &mut Record, references: References<Option<TypeId>>) {
    for (member, field) in record.members.iter_mut().zip(&record.declaration.fields) {
        let held = field.ty.element.record().map(TypeId::Record);
        member.named = if_defined(NamedType { target: held, pointers: 0 });
    }
    for (member, named) in references.members {
        if let Some(member) = record.members.get_mut(member as usize) {
            member.named = member.named.or(if_defined(named));
        }
    }
    let arguments = references.template_arguments.into_iter();
    record.template_arguments = arguments.map(|named| if_defined(named?)).collect();
    record.mentions = references.mentions;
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

    /// Of several records with a declared name, one in the `user`'s file comes first.
    fn id(&self, target: &Target, user: Option<&Source>) -> Option<TypeId> {
        match target {
            Target::Node(node) => Some(TypeId::Record(RecordId(*node))),
            Target::Enum(position) => Some(TypeId::Enum(self.enum_ids[*position as usize])),
            Target::Typedef(position) => {
                self.typedef_ids.get(*position as usize).copied().map(TypeId::Typedef)
            }
            Target::Declared(name) if name.is_empty() => None,
            Target::Declared(name) => {
                let namesakes = self.by_name.positions(name).map(RecordId);
                let Some(first) = namesakes.clone().next() else {
                    return self.enum_named(name);
                };
                let file = |id: RecordId| {
                    self.records[id.index()].source.as_ref().map(|source| &source.file)
                };
                let mut near = namesakes.take(NAMESAKES);
                let beside = near.find(|&id| file(id) == user.map(|source| &source.file));
                Some(TypeId::Record(beside.unwrap_or(first)))
            }
        }
    }

    fn enum_named(&self, name: &str) -> Option<TypeId> {
        let first = self.enums.partition_point(|enumeration| enumeration.name.as_str() < name);
        (self.enums.get(first)?.name == name).then_some(TypeId::Enum(EnumId(first as u32)))
    }

    fn named(&self, named: &NamedType<Target>, user: Option<&Source>) -> Option<NamedType> {
        Some(NamedType { target: self.id(&named.target, user)?, pointers: named.pointers })
    }

    /// Sorted by name. Afterwards, a target that is a typedef has an id too.
    fn distinct_typedefs(&mut self, typedefs: Vec<Typedef<Target, Target>>) -> Vec<Typedef> {
        let mut sorted: Vec<_> = typedefs.into_iter().enumerate().collect();
        sorted.par_sort_by(|(_, one), (_, other)| {
            (&one.name, &one.source).cmp(&(&other.name, &other.source))
        });
        let (mut ids, mut by_content) = (vec![TypedefId(0); sorted.len()], HashMap::default());
        let mut is_first = Vec::with_capacity(sorted.len());
        for (position, typedef) in &sorted {
            let named =
                typedef.named.as_ref().and_then(|named| self.named(named, typedef.source.as_ref()));
            let next = TypedefId(by_content.len() as u32);
            let content = (&typedef.name, &typedef.spelling, typedef.ty, named);
            ids[*position] = *by_content.entry(content).or_insert(next);
            is_first.push(ids[*position] == next);
        }
        self.typedef_ids = ids;
        let distinct = sorted.into_iter().zip(is_first).filter(|(_, is_first)| *is_first);
        distinct.map(|((_, typedef), _)| self.typedef(typedef)).collect()
    }

    fn typedef(&self, typedef: Typedef<Target, Target>) -> Typedef {
        let Typedef { name, source, spelling, mut ty, named, mentions } = typedef;
        let named = named.and_then(|named| self.named(&named, source.as_ref()));
        if let Some(record) = named.filter(|named| named.is_by_value()).and_then(NamedType::record)
        {
            ty.element = Element::Record(record);
        }
        let id = |target| self.id(&target, source.as_ref());
        let mentions = mentions.into_iter().map(|mention| mention.map(id)).collect();
        Typedef { name, source, spelling, ty, named, mentions }
    }

    fn exports(&self, exports: Vec<Export<Target>>) -> Vec<Export> {
        let resolve = |Export { symbol, is_function, types }: Export<Target>| {
            let types: Vec<_> = types.iter().filter_map(|named| self.named(named, None)).collect();
            (!types.is_empty()).then_some(Export { symbol, is_function, types })
        };
        let mut exports: Vec<Export> = exports.into_par_iter().filter_map(resolve).collect();
        exports.par_sort_unstable();
        exports.dedup();
        exports
    }
}
