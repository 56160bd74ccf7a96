//! Proposes the hints that the untyped blocks support.
//!
//! One block seldom shows its type, but all that one pointer leads to, or all with one tag, are
//! alike. A type is proposed only if nearly all of them fit it, its pointers speak for it, and no
//! other type does as well. A size alone is never enough.

use std::collections::BTreeMap;

use toml::{Table, Value};

use super::Tracer;
use super::evidence::sole_best;
use super::headers::{SAMPLE, TOLERATED_ONE_IN, tags_of};
use super::infer::is_printable;
use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::{NodeId, NodeKind, Slot, SlotKind};
use crate::heap::plan::UnionMember;
use crate::heap::site::{Site, SiteNames};

pub struct Proposal {
    pub key: String,
    pub hint: Value,
    /// The blocks that it gives a type, without those that they lead to.
    pub bytes: u64,
}

/// What a trace met, for the proposals.
#[derive(Default)]
pub struct Sightings<'a> {
    /// By site and declared type: each pointer to a block that had no claim then, with its address.
    pub pointers: BTreeMap<(Site, NodeId), Vec<(u64, Block)>>,
    /// The steps of each union's members, and the addresses of such unions.
    pub unions: BTreeMap<Site, (&'a [UnionMember], Vec<u64>)>,
}

/// The record whose members a site's hint can name.
struct Holder {
    ty: NodeId,
    /// Of the site in it.
    offset: u64,
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Table(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn sample<T: Copy>(all: &[T]) -> Vec<T> {
    all.iter().copied().step_by(all.len().div_ceil(SAMPLE).max(1)).collect()
}

fn bytes_of(blocks: impl Iterator<Item = Block>) -> u64 {
    let distinct: BTreeMap<usize, u64> = blocks.map(|block| (block.index, block.usable)).collect();
    distinct.values().sum()
}

fn is_nearly_all(some: usize, all: usize) -> bool {
    all - some <= all / TOLERATED_ONE_IN
}

impl Tracer<'_> {
    pub(super) fn propose(&self, sightings: &Sightings, names: &SiteNames) -> Vec<Proposal> {
        let mut proposals = self.propose_headers(names);
        let mut add = |site, found: Option<(Value, u64)>| {
            proposals.extend(found.map(|(hint, bytes)| Proposal {
                key: names.path(site),
                hint,
                bytes,
            }));
        };
        for (&(site, declared), seen) in &sightings.pointers {
            let is_open = |&(_, block): &(u64, Block)| self.ledger.claim(block.index).is_none();
            let untyped: Vec<(u64, Block)> = seen.iter().copied().filter(is_open).collect();
            let holder = self.holder_of(site, names);
            let for_all = |hint| (hint, bytes_of(untyped.iter().map(|&(_, block)| block)));
            let hint = || match self.plans.types.size(declared) {
                0 => match self.likeliest_type(&sample(&untyped)) {
                    Some(ty) => Some(for_all(table([("type", names.of_type(ty).into())]))),
                    None => self.propose_cases(&untyped, holder.as_ref()?, names),
                },
                size => self.propose_length(&untyped, size, holder.as_ref()?).map(for_all),
            };
            let found = (!untyped.is_empty()).then(hint).flatten();
            add(site, found);
        }
        for (&site, (members, places)) in &sightings.unions {
            let found = self
                .holder_of(site, names)
                .and_then(|holder| self.propose_union(site, members, places, &holder));
            add(site, found);
        }
        proposals
    }

    /// None for a site that is an array, since its pointers lie at many offsets.
    fn holder_of(&self, site: Site, names: &SiteNames) -> Option<Holder> {
        let (Site::Member(record, position), types) = (site, self.plans.types) else { return None };
        let slot = Some(&types.slots(record)[position as usize])
            .filter(|slot| types.element(slot.ty) == slot.ty)?;
        let outer = match names.user_of(record) {
            Some(user @ Site::Member(..)) => self.holder_of(user, names)?,
            _ => Holder { ty: record, offset: 0 },
        };
        Some(Holder { offset: outer.offset + slot.offset, ..outer })
    }

    /// The tags that inference has decided.
    fn propose_headers(&self, names: &SiteNames) -> Vec<Proposal> {
        let mut by_header: BTreeMap<NodeId, (Table, u64)> = BTreeMap::new();
        for (&(header, tag), &(ty, bytes)) in &self.headers.decided {
            let (cases, sum) = by_header.entry(header).or_default();
            cases.insert(tag.to_string(), names.of_type(ty).into());
            *sum += bytes;
        }
        let proposal = |(header, (cases, bytes)): (NodeId, (Table, u64))| {
            let (tag, _) = tags_of(self.plans.types, header).next()?;
            let hint = table([("tag", tag.name.clone().into()), ("cases", cases.into())]);
            Some(Proposal { key: names.of_type(header), hint, bytes })
        };
        by_header.into_iter().filter_map(proposal).collect()
    }

    /// A type for each value of a tag beside the pointer.
    fn propose_cases(
        &self,
        untyped: &[(u64, Block)],
        holder: &Holder,
        names: &SiteNames,
    ) -> Option<(Value, u64)> {
        let by_tag = tags_of(self.plans.types, holder.ty).map(|(tag, field)| {
            let mut groups: BTreeMap<u64, Vec<(u64, Block)>> = BTreeMap::new();
            for &(at, block) in untyped {
                let value = field.read(&self.space.memory, at.wrapping_sub(holder.offset));
                groups.entry(value.unwrap_or(0)).or_default().push((at, block));
            }
            let (mut cases, mut bytes) = (Table::new(), 0);
            for (value, group) in groups.iter().take(SAMPLE) {
                if let Some(ty) = self.likeliest_type(&sample(group)) {
                    cases.insert(value.to_string(), names.of_type(ty).into());
                    bytes += bytes_of(group.iter().map(|&(_, block)| block));
                }
            }
            (table([("tag", tag.name.clone().into()), ("cases", cases.into())]), bytes)
        });
        by_tag.filter(|&(_, bytes)| bytes > 0).max_by_key(|&(_, bytes)| bytes)
    }

    fn likeliest_type(&self, sample: &[(u64, Block)]) -> Option<NodeId> {
        let (types, space) = (self.plans.types, self.space);
        let at_start =
            sample.iter().filter(|&&(at, block)| space.memory.field(at, 0) == block.start);
        let blocks: Vec<Block> = at_start.map(|&(_, block)| block).collect();
        let is_text = |block: &&Block| {
            let text = space
                .text(block.start, block.usable)
                .filter(|text| block.suits(text.len() as u64 + 1));
            text.is_some_and(|text| text.len() > 1 && is_printable(text))
        };
        if is_nearly_all(blocks.iter().filter(is_text).count(), sample.len()) {
            return types.ids().find(|&id| types[id].name == "char");
        }
        let is_candidate = |&ty: &NodeId| {
            let fitting = blocks.iter().filter(|block| block.suits(types.size(ty)));
            types.is_own_struct(ty) && is_nearly_all(fitting.count(), sample.len())
        };
        let score = |ty: NodeId| {
            let found: Vec<u32> =
                blocks.iter().filter_map(|block| self.evidence(ty, block.start)).collect();
            let exact =
                blocks.iter().filter(|block| block.fit(types.size(ty)) == Fit::Exact).count();
            let evidence: usize = found.iter().map(|&evidence| evidence as usize).sum();
            (is_nearly_all(found.len(), blocks.len()) && evidence >= blocks.len().max(4))
                .then_some(((evidence, exact), ty))
        };
        sole_best(types.ids().filter(is_candidate).filter_map(score))
    }

    /// An integer beside the pointer whose elements just fill nearly every block.
    fn propose_length(
        &self,
        untyped: &[(u64, Block)],
        size: u64,
        holder: &Holder,
    ) -> Option<Value> {
        let (types, memory, sample) = (self.plans.types, &self.space.memory, sample(untyped));
        let explains = |slot: &&Slot| {
            let Some(field) = types
                .field(slot)
                .filter(|_| matches!(types[slot.ty].kind, NodeKind::Integer { .. }))
            else {
                return false;
            };
            let fits = sample.iter().filter(|&&(at, block)| {
                let length = field.read(memory, at.wrapping_sub(holder.offset)).unwrap_or(0);
                memory.field(at, 0) == block.start
                    && length > 0
                    && block.suits(length.saturating_mul(size))
            });
            is_nearly_all(fits.count(), sample.len())
        };
        let length = types.slots(holder.ty).iter().find(explains)?;
        Some(table([("length", length.name.clone().into())]))
    }

    /// A member of the union for each value of a tag beside it.
    fn propose_union(
        &self,
        site: Site,
        members: &[UnionMember],
        places: &[u64],
        holder: &Holder,
    ) -> Option<(Value, u64)> {
        let (Site::Member(record, position), types) = (site, self.plans.types) else { return None };
        let union =
            Some(types.slots(record)[position as usize].ty).filter(|&ty| types.is_union(ty))?;
        let (tag, field) = tags_of(types, holder.ty).next()?;
        let mut groups: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
        for &at in places {
            groups
                .entry(field.read(&self.space.memory, at.wrapping_sub(holder.offset))?)
                .or_default()
                .push(at);
        }
        let (mut cases, mut blocks) = (Table::new(), Vec::new());
        for (value, group) in groups.iter().take(SAMPLE) {
            let sample = sample(group);
            let score = |(position, steps): &UnionMember| {
                let found: Vec<u32> =
                    sample.iter().filter_map(|&at| self.evidence_of_steps(steps, at)).collect();
                let evidence: usize = found.iter().map(|&evidence| evidence as usize).sum();
                let slot = types
                    .slots(union)
                    .get(*position as usize)
                    .filter(|slot| slot.kind == SlotKind::Member && !slot.name.is_empty())?;
                (is_nearly_all(found.len(), sample.len()) && 2 * evidence >= sample.len())
                    .then_some((evidence, slot))
            };
            if let Some(slot) = sole_best(members.iter().filter_map(score)) {
                cases.insert(value.to_string(), slot.name.clone().into());
                let words = group
                    .iter()
                    .flat_map(|&at| self.space.memory.words(at..at + types.size(slot.ty)));
                blocks.extend(words.filter_map(|(_, word)| self.space.blocks.containing(word)));
            }
        }
        blocks.retain(|block| self.ledger.claim(block.index).is_none_or(|claim| claim.is_inferred));
        let hint = table([("tag", tag.name.clone().into()), ("cases", cases.into())]);
        Some((hint, bytes_of(blocks.into_iter()))).filter(|&(_, bytes)| bytes > 0)
    }
}
