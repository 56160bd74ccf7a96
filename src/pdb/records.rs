//! Decodes one class into the model.

use std::cell::LazyCell;

use super::fields::{self, Entry};
use super::leaf::Class;
use super::regroup::{Node, Place, regroup};
use super::sources::Sources;
use super::symbols::Symbols;
use super::types::{Reduced, Types, class_name, text};
use super::{Fault, Result, methods, vbtables};
use crate::model::{
    Access, Base, BaseInfo, Dialect, Draft, Field, Language, Link, Member, Naming, Record,
    RecordKind, Spelling, Type, limits, names,
};

pub struct Decoder<'a> {
    pub types: &'a Types<'a>,
    pub sources: &'a Sources,
    pub symbols: &'a Symbols<'a>,
}

/// A data member, as the field list has it.
#[derive(Clone, Copy)]
struct Flat<'a> {
    name: &'a [u8],
    index: u32,
    access: Access,
    offset: u64,
    reduced: Reduced,
}

impl Flat<'_> {
    fn place(&self) -> Place {
        let (unit, Reduced { bytes, element_bytes, bits, .. }) = (self.offset * 8, self.reduced);
        let (width, position) =
            bits.map_or((bytes * 8, 0), |(width, position)| (width.into(), position.into()));
        let align = 8 << element_bytes.trailing_zeros().min(3);
        Place {
            unit,
            start: unit + position,
            end: unit + position + width,
            unit_end: unit + bytes * 8,
            align,
        }
    }
}

fn bounded(offset: u64) -> Result<u64> {
    if offset <= limits::TYPE_BYTES { Ok(offset) } else { Err(Fault::BadValue) }
}

impl<'a> Decoder<'a> {
    /// The class's draft comes last, after those of its regrouped members.
    pub fn decode(&self, index: u32, class: &Class<'a>) -> Result<Vec<Draft>> {
        let entries = fields::entries(self.types.table, class.fields)?;
        let dialect =
            Dialect::new(self.language(class, &entries), self.symbols.compiler(self.types.target));
        let mut draft = Draft::new(
            index.into(),
            Record::new(class_name(class), class.kind, dialect, bounded(class.size)?),
        );
        draft.record.naming = naming(class, &draft.record);
        draft.record.source = self.sources.of(index);
        if class.is_intrinsic() && class.size.is_power_of_two() && class.size <= 64 {
            draft.record.declaration.align = Some(class.size as u32);
        }
        let name = LazyCell::new(|| class_name(class));
        let constructor = LazyCell::new(|| names::identifier(&name).as_bytes());
        for entry in &entries {
            match *entry {
                Entry::Base { attributes, class, offset } => {
                    self.add_base(&mut draft, class, attributes.access(), Some(bounded(offset)?))?
                }
                Entry::VirtualBase { attributes, class, is_direct, vbptr, .. } => {
                    draft.record.observed.vbptr =
                        Some(bounded(vbptr)?).filter(|_| self.types.target.is_msvc());
                    if is_direct {
                        self.add_base(&mut draft, class, attributes.access(), None)?;
                    }
                }
                Entry::Vfptr => draft.record.observed.vptr = Some(0),
                Entry::Method(method) => {
                    methods::read_method(self.types, &method, *constructor, &mut draft.record)?
                }
                Entry::Member { .. } | Entry::Nested(_) => {}
            }
        }
        let record = &mut draft.record;
        record.declaration.introduces_virtual |=
            record.observed.vptr.is_some() && record.bases.is_empty();
        if record.observed.vbptr.is_some() {
            for (base, offset) in
                vbtables::offsets(self.types, self.symbols, class, &entries).unwrap_or_default()
            {
                let id = draft.refer_to(self.types.link(base)?).record();
                draft.record.observed.virtual_bases.extend(id.map(|id| (id, offset)));
            }
        }

        let mut members = self.members(&entries)?;
        self.collapse_nested(&mut members, &entries);
        let mut places: Vec<Place> = members.iter().map(Flat::place).collect();
        let nodes = match dialect.language {
            Language::Rust => (0..members.len()).map(Node::Member).collect(),
            _ => regroup(&mut places, class.kind == RecordKind::Union),
        };
        let (members, mut drafts) =
            (members.into_iter().zip(places).collect::<Vec<_>>(), Vec::new());
        self.add_members(&mut draft, &nodes, &members, 0, &mut drafts)?;
        drafts.push(draft);
        Ok(drafts)
    }

    /// A PDB does not say in which language a type was declared.
    fn language(&self, class: &Class, entries: &[Entry]) -> Language {
        let is_mangled =
            [&b".?A"[..], b"??@", b"_ZTS"].iter().any(|it| class.unique.starts_with(it));
        let has = |language| self.symbols.languages.contains(&language);
        let is_cpp_only = |entry: &Entry| !matches!(entry, Entry::Member { .. } | Entry::Nested(_));
        match () {
            () if has(Language::Rust) && !is_mangled && !class.unique.is_empty() => Language::Rust,
            () if entries.iter().any(is_cpp_only) => Language::Cpp,
            () if has(Language::C) && (!has(Language::Cpp) || class.unique.is_empty()) => {
                Language::C
            }
            () if has(Language::C) && entries.is_empty() && class.size == 4 => Language::C,
            () => Language::Cpp,
        }
    }

    fn add_base(
        &self,
        draft: &mut Draft,
        class: u32,
        access: Access,
        offset: Option<u64>,
    ) -> Result<()> {
        let class = draft.refer_to(
            self.types.link(self.types.reduce(class)?.class.ok_or(Fault::BadReference)?)?,
        );
        draft.record.declaration.bases.push(Base { class, is_virtual: offset.is_none() });
        draft.record.bases.push(BaseInfo {
            declared_name: String::new(),
            access,
            offset_slot: None,
        });
        draft.record.observed.base_bytes.push(offset);
        Ok(())
    }

    fn members(&self, entries: &[Entry<'a>]) -> Result<Vec<Flat<'a>>> {
        let mut members = Vec::new();
        for entry in entries {
            if let Entry::Member { attributes, ty, offset, name } = *entry {
                let (offset, reduced) = (bounded(offset)?, self.types.reduce(ty)?);
                if !(name.is_empty() && reduced.bits.is_some()) {
                    members.push(Flat {
                        name,
                        index: ty,
                        access: attributes.access(),
                        offset,
                        reduced,
                    });
                }
            }
        }
        Ok(members)
    }

    /// Where an anonymous member's own type is recorded too, it stands for its flattened members.
    fn collapse_nested(&self, members: &mut Vec<Flat<'a>>, entries: &[Entry<'a>]) -> Option<()> {
        for entry in entries {
            let Entry::Nested(nested) = *entry else { continue };
            let is_unnamed = self.types.class(nested).is_ok_and(|class| class.is_unnamed());
            let Some((index, class)) = is_unnamed.then(|| self.types.definition(nested)).flatten()
            else {
                continue;
            };
            let inner =
                self.members(&fields::entries(self.types.table, class.fields).ok()?).ok()?;
            let Some(first) = inner.first().filter(|first| !first.name.is_empty()) else {
                continue;
            };
            let Some(start) = members.iter().position(|it| it.name == first.name) else { continue };
            let (run, origin) =
                (start..start + inner.len(), members[start].offset.wrapping_sub(first.offset));
            let is_same = |(flat, own): (&Flat, &Flat)| {
                (flat.name, flat.offset.wrapping_sub(own.offset)) == (own.name, origin)
            };
            let is_named_type = members
                .iter()
                .any(|it| it.reduced.class.is_some_and(|it| it == nested || it == index));
            if members.get(run.clone()).is_some_and(|it| it.iter().zip(&inner).all(is_same))
                && !is_named_type
            {
                let (offset, reduced) = (bounded(origin).ok()?, self.types.reduce(index).ok()?);
                let whole =
                    Flat { name: b"", index, access: members[start].access, offset, reduced };
                members.splice(run, [whole]);
            }
        }
        Some(())
    }

    /// `origin` is the bit at which `draft` starts in the class.
    fn add_members(
        &self,
        draft: &mut Draft,
        nodes: &[Node],
        members: &[(Flat, Place)],
        origin: u64,
        drafts: &mut Vec<Draft>,
    ) -> Result<()> {
        for node in nodes {
            let (first, place) = &members[first_member(node)];
            let (member, field, start) = match node {
                Node::Member(_) => {
                    let mut ty = first.reduced.ty;
                    if let Some(class) = first.reduced.class {
                        ty.element = draft.refer_to(self.types.link(class)?);
                    }

                    let field = Field {
                        bit_width: first.reduced.bits.map(|it| it.0.into()),
                        ..Field::new(0, ty)
                    };
                    let member =
                        Member::new(text(first.name), self.types.spell(first.index), first.access);
                    (member, field, place.start)
                }
                Node::Struct(inner) | Node::Union(inner) => {
                    let kind = if matches!(node, Node::Union(_)) {
                        RecordKind::Union
                    } else {
                        RecordKind::Struct
                    };
                    let mut record = Record::new(
                        kind.placeholder().to_owned(),
                        kind,
                        draft.record.declaration.dialect,
                        0,
                    );
                    (record.naming, record.source, record.observed.is_regrouped) =
                        (Naming::Unnamed, draft.record.source.clone(), true);
                    let (mut group, start) = (Draft::new(draft.key, record), place.unit);
                    self.add_members(&mut group, inner, members, start, drafts)?;
                    group.record.observed.size = reach(node, members).saturating_sub(start) / 8;
                    // Type indices have 32 bits, which leaves the rest of a key free.
                    group.key |= (drafts.len() as u64 + 1) << 32;
                    let ty = Type::of(draft.refer_to(Link::Defined(group.key)));
                    drafts.push(group);
                    let member = Member::new(
                        String::new(),
                        Spelling::plain(kind.placeholder()),
                        first.access,
                    );
                    (member, Field::new(0, ty), start)
                }
            };
            let access =
                if draft.record.observed.is_regrouped { Access::Public } else { member.access };
            draft.record.push_member(
                Member { access, ..member },
                field,
                start.checked_sub(origin).ok_or(Fault::BadValue)?,
            );
        }
        Ok(())
    }
}

fn first_member(node: &Node) -> usize {
    match node {
        Node::Member(member) => *member,
        Node::Struct(inner) | Node::Union(inner) => inner.first().map_or(0, first_member),
    }
}

fn reach(node: &Node, members: &[(Flat, Place)]) -> u64 {
    match node {
        Node::Member(member) => members[*member].1.unit_end,
        Node::Struct(inner) | Node::Union(inner) => {
            inner.iter().map(|it| reach(it, members)).max().unwrap_or(0)
        }
    }
}

fn naming(class: &Class, record: &Record) -> Naming {
    let last = || names::unqualified(&record.name);
    let is_generated = match record.language() {
        Language::Rust => last().contains('$'),
        _ => {
            record.name.ends_with('>')
                && record.name.contains("<lambda")
                && last().starts_with("<lambda")
                || record.name.contains("$_ResumeCoro")
        }
    };
    match () {
        () if is_generated => Naming::Generated,
        () if class.is_unnamed() => Naming::Unnamed,
        () => Naming::Named,
    }
}
