//! The BTF reader. BTF describes C types, with no source lines and no alignment.

mod table;

use foldhash::HashSet;

use crate::abi::Target;
use crate::input::{Bytes, Error, Input};
use crate::model::{
    Access, Alias, Batch, Compiler, Dialect, Draft, Element, Extent, Field, Global, Language, Link,
    Member, Naming, Record, RecordKind, ScalarKind, Spelling, Type, limits, standard_typedef,
};
use table::{Entry, Kind, Table};

/// Entries that one spelling may visit. Function types can nest exponentially.
const SPELLING_STEPS: usize = 256;

pub fn read(input: &Input, types: &Bytes, base: Option<&Bytes>) -> Result<Batch, Error> {
    let damaged = || Error::damaged(&input.path, "its BTF cannot be read");
    let mut table = Table::default();
    base.map_or(Some(()), |base| table.extend(base)).ok_or_else(damaged)?;
    let first_own = table.next_id();
    table.extend(types).ok_or_else(damaged)?;

    let (reader, mut batch) = (Reader { table: &table, target: input.target }, Batch::default());
    let mut waiting: Vec<u32> = Vec::new();
    for (id, entry) in
        (first_own..table.next_id()).rev().filter_map(|id| Some((id, table.get(id)?)))
    {
        match entry.kind {
            Kind::Struct | Kind::Union => waiting.push(id),
            Kind::Typedef | Kind::Variable => _ = reader.add_use(id, entry, &mut batch),
            _ => {}
        }
    }
    // Of a base's types, only those that the split part holds by value are wanted.
    let mut seen = HashSet::default();
    while let Some(id) = waiting.pop() {
        let Some(draft) = reader.decode(id) else {
            batch.damage.push(format!(
                "{}: the BTF type {id} is damaged, and was skipped",
                input.path.display()
            ));
            continue;
        };
        for link in &draft.links {
            if let Link::Defined(held) = *link {
                waiting.extend(
                    Some(held as u32).filter(|&held| held < first_own && seen.insert(held)),
                );
            }
        }
        batch.drafts.push(draft);
    }
    Ok(batch)
}

struct Reader<'a> {
    table: &'a Table<'a>,
    target: &'static Target,
}

/// A member's type, the record that is its element, and an old-style bit-field's offset and width.
type Reduced = (Type, Option<Link>, Option<(u32, u32)>);

fn record_kind(entry: &Entry) -> RecordKind {
    if entry.kind == Kind::Union || (entry.kind == Kind::Forward && entry.flag) {
        RecordKind::Union
    } else {
        RecordKind::Struct
    }
}

impl Reader<'_> {
    fn add_use(&self, id: u32, entry: &Entry, batch: &mut Batch) -> Option<()> {
        let (ty, link, _) = self.reduce(entry.value)?;
        let (name, link) = (self.table.text(entry.name)?, link?);
        if entry.kind == Kind::Variable {
            batch.globals.push(Global {
                identity: id.into(),
                name,
                element: link,
                count: ty.extent.count(),
            });
        } else if ty.extent == Extent::Single {
            batch.aliases.push(Alias { name, target: link });
        }
        Some(())
    }

    fn decode(&self, id: u32) -> Option<Draft> {
        let entry = self.table.get(id)?;
        let compiler =
            if self.target.name.starts_with("bpf") { Compiler::Clang } else { Compiler::Gcc };
        let mut record = Record::new(
            self.table.text(entry.name)?,
            record_kind(entry),
            Dialect::new(Language::C, compiler),
            entry.value.into(),
        );
        if record.name.is_empty() {
            (record.name, record.naming) = (record.kind.placeholder().to_owned(), Naming::Unnamed);
        }
        let mut draft = Draft::new(id.into(), record);
        for [name, type_id, place] in entry.groups() {
            let (mut ty, link, old_bits) = self.reduce(type_id)?;
            let (start, bit_width) = match old_bits {
                _ if entry.flag => {
                    (place & 0xff_ffff, Some(place >> 24).filter(|&width| width > 0))
                }
                Some((offset, width)) => (place.checked_add(offset)?, Some(width)),
                None => (place, None),
            };
            if let Some(link) = link {
                ty.element = draft.refer_to(link);
            }
            let type_name = self.spell(type_id, &mut { SPELLING_STEPS })?;
            let member = Member::new(self.table.text(name)?, type_name, Access::Public);
            if !(member.name.is_empty() && bit_width.is_some()) {
                draft.record.push_member(
                    member,
                    Field { bit_width, ..Field::new(0, ty) },
                    start.into(),
                );
            }
        }
        Some(draft)
    }

    fn reduce(&self, mut id: u32) -> Option<Reduced> {
        let (mut extent, mut named_kind) = (Extent::Single, None);
        for _ in 0..limits::NESTING {
            let entry = self.table.get(id)?;
            let scalar = |kind, size| {
                Some(Type { extent, ..Type::scalar(kind, size) }).filter(|_| size < 1 << 28)
            };
            let of_record =
                |link| Some((Type { extent, ..Type::of(Element::Unknown) }, Some(link), None));
            match entry.kind {
                Kind::Struct | Kind::Union => return of_record(Link::Defined(id.into())),
                Kind::Forward => return of_record(Link::Declared(self.table.text(entry.name)?)),
                Kind::Pointer => {
                    return Some((scalar(ScalarKind::Pointer, self.target.pointer)?, None, None));
                }
                Kind::Enum => return Some((scalar(ScalarKind::Fixed, entry.value)?, None, None)),
                Kind::Int | Kind::Float => {
                    let kind = named_kind.unwrap_or(scalar_kind(&self.table.text(entry.name)?));
                    let bits = entry
                        .groups()
                        .next()
                        .map(|[encoding]| (encoding >> 16 & 0xff, encoding & 0xff));
                    let bits =
                        bits.filter(|&(_, width)| u64::from(width) != u64::from(entry.value) * 8);
                    return Some((scalar(kind, entry.value)?, None, bits));
                }
                Kind::Array => {
                    let [element, _, count] = entry.groups().next()?;
                    (id, extent) = (
                        element,
                        if count == 0 { Extent::Flexible } else { Extent::Array(count.into()) }
                            .within(extent),
                    );
                }
                Kind::Typedef => {
                    (id, named_kind) = (
                        entry.value,
                        named_kind.or(standard_typedef(self.table.text(entry.name)?.as_bytes())),
                    );
                }
                Kind::Qualifier(_) => id = entry.value,
                Kind::Prototype | Kind::Variable | Kind::Other => return None,
            }
        }
        None
    }

    fn spell(&self, id: u32, steps: &mut usize) -> Option<Spelling> {
        let Some(left) = steps.checked_sub(1) else { return Some(Spelling::plain("…")) };
        *steps = left;
        let Some(entry) = self.table.get(id) else { return Some(Spelling::plain("void")) };
        let name = self.table.text(entry.name)?;
        Some(match entry.kind {
            Kind::Pointer => self.spell(entry.value, steps)?.pointer("*"),
            Kind::Qualifier("") => self.spell(entry.value, steps)?,
            Kind::Qualifier(word) => self.spell(entry.value, steps)?.qualified(word),
            Kind::Array => {
                let [element, _, count] = entry.groups().next()?;
                self.spell(element, steps)?.followed_by(&if count == 0 {
                    "[]".to_owned()
                } else {
                    format!("[{count}]")
                })
            }
            Kind::Prototype => {
                let parameter = |[_, ty]: [u32; 2]| {
                    if ty == 0 { Some("...".to_owned()) } else { Some(self.spell(ty, steps)?.text) }
                };
                let list = entry.groups().take(64).map(parameter).collect::<Option<Vec<_>>>()?;
                self.spell(entry.value, steps)?.followed_by(&format!("({})", list.join(", ")))
            }
            Kind::Struct | Kind::Union | Kind::Forward | Kind::Enum => {
                let kind =
                    if entry.kind == Kind::Enum { RecordKind::Enum } else { record_kind(entry) };
                Spelling::plain(if name.is_empty() {
                    kind.placeholder().to_owned()
                } else {
                    format!("{} {name}", kind.keyword())
                })
            }
            _ => Spelling::plain(name),
        })
    }
}

fn scalar_kind(name: &str) -> ScalarKind {
    match (name.matches("long").count(), name) {
        (1, _) if name.contains("double") => ScalarKind::LongDouble,
        (1, _) => ScalarKind::Long,
        (_, "double") => ScalarKind::Double,
        (_, "float") => ScalarKind::Float,
        (_, "int" | "unsigned int") => ScalarKind::Int,
        _ => ScalarKind::Fixed,
    }
}
