//! Ties a census to the audit's records. The two are read apart, and may spell a name differently.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::census::{Observed, Population};
use super::site::Site;
use super::survey::Survey;
use crate::model::runtime::{SlotKind, TypeGraph, TypeId};
use crate::model::{Program, RecordId, names};

/// A census, by the records of one program.
#[derive(Default)]
pub struct Counted {
    pub records: HashMap<TypeId, RecordId>,
    pub populations: BTreeMap<RecordId, Population>,
    /// By the member's position in its record.
    pub members: BTreeMap<RecordId, BTreeMap<usize, Observed>>,
    /// Types that have objects and no record, sorted.
    pub unmatched: Vec<TypeId>,
}

impl Counted {
    pub fn new(survey: &Survey, program: &Program) -> Self {
        let (types, census) = (&survey.runtime.types, &survey.census);
        let mut by_size: HashMap<u64, Vec<RecordId>> = HashMap::default();
        let mut by_name: HashMap<&str, Vec<RecordId>> = HashMap::default();
        for id in program.ids() {
            by_size.entry(program[id].observed.size).or_default().push(id);
            by_name.entry(&program[id].name).or_default().push(id);
        }
        let mut found = HashMap::default();
        let mut record_of = |ty: TypeId| {
            *found.entry(ty).or_insert_with(|| {
                let among = |ids: Option<&Vec<RecordId>>| closest(types, ty, program, ids?);
                among(by_name.get(&*types[ty].name)).or_else(|| among(by_size.get(&types[ty].size)))
            })
        };
        let mut counted = Self::default();
        for (&ty, population) in &census.populations {
            match record_of(ty) {
                Some(id) => counted.populations.entry(id).or_default().add(population),
                None => counted.unmatched.push(ty),
            }
        }
        for (&site, observed) in &census.members {
            let Site::Member(ty, slot) = site else { continue };
            let Some(id) = record_of(ty) else { continue };
            let name = &types.slots(ty)[slot as usize].name;
            if let Some(member) = program[id].members.iter().position(|member| member.name == *name)
            {
                counted.members.entry(id).or_default().entry(member).or_default().add(observed);
            }
        }
        counted.records = found.into_iter().filter_map(|(ty, id)| Some((ty, id?))).collect();
        counted.unmatched.sort_unstable();
        counted
    }
}

/// Of the records with the type's size and members, the one whose name is nearest.
fn closest(types: &TypeGraph, ty: TypeId, program: &Program, ids: &[RecordId]) -> Option<RecordId> {
    let is_member =
        |kind| !matches!(kind, SlotKind::Base | SlotKind::VirtualBase { .. } | SlotKind::Vptr);
    let members =
        || types.slots(ty).iter().filter(|slot| is_member(slot.kind)).map(|slot| &slot.name);
    let name = &types[ty].name;
    let likeness = |id: RecordId| {
        let record = &program[id];
        let has_its_members = record.members.len() == members().count()
            && members().all(|name| record.members.iter().any(|member| member.name == *name));
        if record.observed.size != types[ty].size {
            None
        } else if record.name == *name {
            Some(3 + u8::from(has_its_members))
        } else if !has_its_members {
            None
        } else if names::canonical(&record.name) == names::canonical(name)
            || record.aliases.contains(name)
        {
            Some(2)
        } else {
            let is_unnamed = name.is_empty() && record.naming != crate::model::Naming::Named;
            (is_unnamed || names::identifier(&record.name) == names::identifier(name)).then_some(1)
        }
    };
    let alike = ids.iter().rev().filter_map(|&id| Some((likeness(id)?, id)));
    alike.max_by_key(|&(likeness, _)| likeness).map(|(_, id)| id)
}
