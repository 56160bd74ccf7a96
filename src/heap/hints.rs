//! What the user says about pointers that the debug info leaves open, from `padscan.toml`.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use super::graph::{NodeId, Slot, SlotKind, TypeKind};
use super::runtime::Runtime;
use super::shapes::Field;
use super::site::Site;
use crate::model::{Program, names};

/// The `[heap]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// By `Type.member`, by a variable's name, or by the name of a type that is a common header.
    hints: BTreeMap<String, Hint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Hint {
    #[serde(rename = "type")]
    type_name: Option<String>,
    length: Option<String>,
    length_log2: Option<String>,
    tag: Option<String>,
    mask: Option<u64>,
    /// A type, or a union's member, for each number or enumerator.
    cases: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub field: Field,
    /// The member holds the exponent of a power of two.
    pub is_log2: bool,
}

/// A tag, and what each of its values means.
pub struct Cases<T> {
    pub tag: Field,
    pub cases: Vec<(u64, T)>,
}

/// Fields are read from the member that the hint is about.
#[derive(Default)]
pub struct Hints {
    pub pointees: HashMap<Site, NodeId>,
    pub lengths: HashMap<Site, Length>,
    /// The type that a pointer points to.
    pub tagged_pointers: HashMap<Site, Cases<NodeId>>,
    /// The position of the union's member that is in use.
    pub tagged_unions: HashMap<Site, Cases<usize>>,
    /// The real type of an object that starts with this header.
    pub headers: HashMap<NodeId, Cases<NodeId>>,
}

impl Hints {
    /// The error names the hint, and what is wrong with it.
    pub fn resolve(
        settings: &Settings,
        program: &Program,
        runtime: &Runtime,
    ) -> Result<Self, String> {
        let mut resolver = Resolver { program, runtime, hints: Self::default() };
        for (key, hint) in &settings.hints {
            resolver.add(key, hint).map_err(|cause| format!("the hint for `{key}`: {cause}"))?;
        }
        Ok(resolver.hints)
    }
}

struct Resolver<'a> {
    program: &'a Program,
    runtime: &'a Runtime,
    hints: Hints,
}

/// A member that a path leads to.
struct Member<'a> {
    site: Site,
    slot: &'a Slot,
    /// From where the path starts.
    offset: u64,
}

impl<'a> Resolver<'a> {
    fn add(&mut self, key: &str, hint: &Hint) -> Result<(), String> {
        if hint.tag.is_some() == hint.cases.is_empty() {
            return Err("`tag` and `cases` go together".to_owned());
        } else if [&hint.type_name, &hint.length, &hint.length_log2, &hint.tag] == [&None; 4] {
            return Err("it has no `type`, `length` or `tag`".to_owned());
        }
        let Some((holder, path)) = key.split_once('.') else { return self.add_plain(key, hint) };
        let variables = self.variables(holder).map(|(_, ty)| self.runtime.types.element(ty));
        let holders: Vec<NodeId> = self.records(holder).chain(variables).collect();
        let mut result = Err(format!("no struct or variable is named `{holder}`"));
        // Several types may have the name, and one that has the member is enough.
        for holder in holders {
            result = self.add_member(holder, path, hint).or_else(|cause| result.map_err(|_| cause));
        }
        result
    }

    fn add_plain(&mut self, name: &str, hint: &Hint) -> Result<(), String> {
        if hint.length.is_some() || hint.length_log2.is_some() {
            return Err("a length is for a member, such as `Table.rows`".to_owned());
        } else if hint.tag.is_some() {
            self.named_type(name)?;
            for header in self.records(name).collect::<Vec<_>>() {
                let cases = self.cases(header, 0, hint, |name| self.named_type(name))?;
                self.hints.headers.extend(cases.map(|cases| (header, cases)));
            }
        }
        if let Some(type_name) = &hint.type_name {
            let (pointee, sites) =
                (self.named_type(type_name)?, Vec::from_iter(self.variables(name)));
            if sites.is_empty() {
                return Err(format!("no variable in scope is named `{name}`"));
            }
            self.hints.pointees.extend(sites.into_iter().map(|(site, _)| (site, pointee)));
        }
        Ok(())
    }

    fn add_member(&mut self, holder: NodeId, path: &str, hint: &Hint) -> Result<(), String> {
        let Member { site, slot, offset } = self.member(holder, path)?;
        if let Some(name) = &hint.type_name {
            self.hints.pointees.insert(site, self.named_type(name)?);
        }
        if let Some(name) = hint.length.as_ref().or(hint.length_log2.as_ref()) {
            let field = self.field(holder, name)?.0.seen_from(offset);
            self.hints.lengths.insert(site, Length { field, is_log2: hint.length.is_none() });
        }
        if let Some(union) = self.runtime.types.record(slot.ty).filter(|record| record.is_union) {
            let alternative = |name: &str| {
                let position = union.slots.iter().position(|slot| slot.name == name);
                position.ok_or_else(|| format!("the union has no member `{name}`"))
            };
            let cases = self.cases(holder, offset, hint, alternative)?;
            self.hints.tagged_unions.extend(cases.map(|cases| (site, cases)));
        } else {
            let cases = self.cases(holder, offset, hint, |name| self.named_type(name))?;
            self.hints.tagged_pointers.extend(cases.map(|cases| (site, cases)));
        }
        Ok(())
    }

    /// The tag is a member of `holder`, and is read from `offset` bytes into it.
    fn cases<T>(
        &self,
        holder: NodeId,
        offset: u64,
        hint: &Hint,
        meaning: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<Cases<T>>, String> {
        let Some(name) = &hint.tag else { return Ok(None) };
        let (field, ty) = self.field(holder, name)?;
        let tag =
            Field { mask: field.mask & hint.mask.unwrap_or(u64::MAX), ..field.seen_from(offset) };
        let case = |(value, name): (&String, &String)| {
            Ok((self.tag_value(value, ty)? & field.mask, meaning(name)?))
        };
        Ok(Some(Cases { tag, cases: hint.cases.iter().map(case).collect::<Result<_, String>>()? }))
    }

    fn tag_value(&self, text: &str, tag: NodeId) -> Result<u64, String> {
        // The tag's own enum comes first, since an enumerator's name need not be unique.
        let own = match self.runtime.types[tag].shape {
            TypeKind::Enum { id, .. } => Some(self.program.enumeration(id)),
            _ => None,
        };
        let enums = own.into_iter().chain(&self.program.enums);
        let mut enumerators = enums.flat_map(|enumeration| &enumeration.enumerators);
        let number = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse::<i64>().ok().map(|value| value as u64),
        };
        let value = number.or_else(|| Some(enumerators.find(|one| one.name == text)?.value as u64));
        value.ok_or_else(|| format!("`{text}` is neither a number nor an enumerator"))
    }

    fn field(&self, holder: NodeId, path: &str) -> Result<(Field, NodeId), String> {
        let Member { slot, offset, .. } = self.member(holder, path)?;
        let field = self.runtime.types.field(slot).ok_or(format!("`{path}` is not an integer"))?;
        Ok((Field { offset, ..field }, slot.ty))
    }

    fn member(&self, holder: NodeId, path: &str) -> Result<Member<'a>, String> {
        let (name, rest) = path.split_once('.').unzip();
        let name = name.unwrap_or(path);
        let found =
            self.direct_member(holder, name).ok_or(format!("there is no member `{name}`"))?;
        let Some(rest) = rest else { return Ok(found) };
        let inner = self.member(self.runtime.types.element(found.slot.ty), rest)?;
        Ok(Member { offset: found.offset.wrapping_add(inner.offset), ..inner })
    }

    /// As the language finds it: in the record, in its bases, or in its anonymous members.
    fn direct_member(&self, holder: NodeId, name: &str) -> Option<Member<'a>> {
        self.runtime.types.slots(holder).iter().zip(0..).find_map(|(slot, position)| {
            if slot.name == name {
                return Some(Member {
                    site: Site::Member(holder, position),
                    slot,
                    offset: slot.offset,
                });
            } else if !slot.name.is_empty() && slot.kind != SlotKind::Base {
                return None;
            }
            let inner = self.direct_member(slot.ty, name)?;
            Some(Member { offset: slot.offset.wrapping_add(inner.offset), ..inner })
        })
    }

    fn variables(&self, name: &str) -> impl Iterator<Item = (Site, NodeId)> {
        let roots = self.runtime.roots.iter().zip(0..);
        let named = roots.filter(move |(root, _)| root.name == names::unqualified(name));
        named.map(|(root, position)| (Site::Variable(position), root.ty))
    }

    fn types_named(&self, name: &str) -> impl Iterator<Item = NodeId> {
        let name = name.trim_start_matches("struct ").trim_start_matches("union ");
        let (types, program) = (&self.runtime.types, self.program);
        let aliases = program.ids().flat_map(move |id| {
            program[id].aliases.iter().map(move |alias| (alias, NodeId::of_record(id)))
        });
        let all = types.ids().map(|id| (&types[id].name, id)).chain(aliases);
        let named = all.filter(move |(full, _)| names::suffixes(full).any(|suffix| suffix == name));
        named.map(|(_, id)| id).filter(move |&id| types.size(id) > 0 && !name.is_empty())
    }

    fn records(&self, name: &str) -> impl Iterator<Item = NodeId> {
        self.types_named(name).filter(|&id| self.runtime.types.record(id).is_some())
    }

    fn named_type(&self, name: &str) -> Result<NodeId, String> {
        let found = self.types_named(name).next();
        found.ok_or_else(|| format!("the debug info defines no type named `{name}`"))
    }
}
