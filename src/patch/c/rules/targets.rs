//! The studies of the wanted types, while the code that uses them is being judged.

use foldhash::HashMap;

use crate::patch::c::declaration::Declared;
use crate::patch::c::facts::*;
use crate::patch::c::finding::{Demand, Finding};
use crate::patch::c::project::Project;
use crate::patch::study::{Cause, Obstacle, Rule, Study};
use crate::patch::text::Sources;

pub struct Targets<'a> {
    pub project: &'a Project,
    pub linked: &'a Linked<'a>,
    pub sources: &'a Sources,
    all: Vec<Result<Declared<'a>, Obstacle>>,
    /// The position in `all` for each configuration, and each instance, of a wanted declaration.
    by_record: HashMap<Key, usize>,
    /// The wanted records in each record that a finding has named.
    contents: HashMap<Key, Vec<Key>>,
}

impl<'a> Targets<'a> {
    pub fn new(
        project: &'a Project,
        linked: &'a Linked<'a>,
        sources: &'a Sources,
        mut all: Vec<Result<Declared<'a>, Obstacle>>,
    ) -> Self {
        // Each member of a template's instance lies where the template declares it.
        let sites = |record: &'a Record| {
            record.fields.iter().map(|field| (field.site, field.name.as_str()))
        };
        let mut by_site = HashMap::default();
        for (position, slot) in all.iter_mut().enumerate() {
            let Ok(declared) = slot else { continue };
            let Some(record) = linked.record(declared.record) else { continue };
            if sites(record).any(|site| by_site.contains_key(&site)) {
                *slot = Err(Cause::SeveralLayouts
                    .at(declared.study.body.place(declared.study.body.head.start)));
            } else {
                by_site.extend(sites(record).map(|site| (site, position)));
            }
        }
        let position = |&record: &&'a Record| {
            Some((record.key, *sites(record).find_map(|site| by_site.get(&site))?))
        };
        let by_record = linked.records.values().filter_map(position).collect();
        Self { project, linked, sources, all, by_record, contents: HashMap::default() }
    }

    pub fn finish(self) -> Vec<Result<Study, Obstacle>> {
        self.all.into_iter().map(|declared| Ok(declared?.study)).collect()
    }

    pub fn declared(&mut self) -> impl Iterator<Item = &mut Declared<'a>> {
        self.all.iter_mut().flatten()
    }

    /// Every configuration and every instance of the wanted declarations.
    pub fn records(&self) -> Vec<&'a Record> {
        let records = self.linked.records.values().copied();
        records.filter(|record| self.by_record.contains_key(&record.key)).collect()
    }

    /// The same number for all records of one wanted declaration.
    pub fn declaration_of(&self, record: Key) -> Option<usize> {
        self.by_record.get(&record).copied()
    }

    pub fn study(&self, record: Key) -> Option<&Study> {
        Some(&self.all[self.declaration_of(record)?].as_ref().ok()?.study)
    }

    pub fn study_mut(&mut self, record: Key) -> Option<&mut Study> {
        let position = self.declaration_of(record)?;
        Some(&mut self.all[position].as_mut().ok()?.study)
    }

    /// The number that a field has among the members of its study.
    pub fn member(&self, reference: FieldRef) -> Option<usize> {
        let (body, field) = (&self.study(reference.record)?.body, self.linked.field(reference)?);
        let offset = field.site.offset as usize;
        let position = body.statements.partition_point(|statement| statement.code.end <= offset);
        let members = &body.statements.get(position)?.members;
        let named = members.clone().find(|&member| body.members[member].name == field.name);
        named.or(Some(members.start))
    }

    pub fn restrict(&mut self, record: Key, rule: Rule, cause: Cause, site: Site) {
        let place = self.project.place(self.sources, site);
        if let Some(study) = self.study_mut(record) {
            study.restrict(rule, Obstacle { place, ..cause.nowhere() });
        }
    }

    /// The fields at these two positions do not pass each other.
    pub fn keep_in_order(&mut self, record: &Record, pair: [usize; 2], cause: Cause, site: Site) {
        let members = pair.map(|index| self.member(record.field_ref(index)));
        if let [Some(one), Some(other)] = members
            && one != other
        {
            self.restrict(record.key, Rule::InOrder(one.min(other), one.max(other)), cause, site);
        }
    }

    fn wanted_in(&mut self, record: Key) -> Vec<Key> {
        let (linked, by_record) = (self.linked, &self.by_record);
        let keys = || linked.contents(record).into_iter().map(|inner| inner.key);
        let find = || keys().filter(|key| by_record.contains_key(key)).collect();
        self.contents.entry(record).or_insert_with(find).clone()
    }

    pub fn apply(&mut self, Finding { site, demand }: Finding) {
        match demand {
            Demand::Freeze(record, cause) => {
                self.wanted_in(record)
                    .into_iter()
                    .for_each(|inner| self.restrict(inner, Rule::Frozen, cause, site));
            }
            Demand::Doubt(record, reason) => {
                let place = self.project.place(self.sources, site);
                let outer = self.linked.record(record).map_or("", |outer| &outer.name);
                for inner in self.wanted_in(record) {
                    let is_inside = !outer.is_empty() && !self.linked.is_same(inner, record);
                    let reason = if is_inside {
                        format!("it is part of `{outer}`, which is unproven: {reason}")
                    } else {
                        reason.clone()
                    };
                    let Some(study) = self.study_mut(inner) else { continue };
                    study.doubt(place.unwrap_or(study.body.place(study.body.head.start)), reason);
                }
            }
            Demand::Stay(field, cause) => {
                self.stay(field, cause, site, |member, _| member..member + 1)
            }
            Demand::StayUpTo(field, cause) => {
                self.stay(field, cause, site, |member, _| 0..member + 1)
            }
            Demand::StayFrom(field, cause) => {
                self.stay(field, cause, site, |member, count| member..count)
            }
            Demand::KeepRun(field) => self.keep_run(field, site),
            Demand::KeepAligned(record) => {
                let linked = self.linked;
                for holder in linked.records.values().filter(|holder| !holder.is_standard) {
                    let contents = linked.contents(holder.key);
                    if contents.iter().any(|inner| linked.is_same(inner.key, record)) {
                        self.apply(Demand::Freeze(holder.key, Cause::AlignedLoad).at(site));
                    }
                }
            }
        }
    }

    fn stay(
        &mut self,
        field: FieldRef,
        cause: Cause,
        site: Site,
        members: impl Fn(usize, usize) -> std::ops::Range<usize>,
    ) {
        if let Some((member, study)) = self.member(field).zip(self.study(field.record)) {
            let rule = Rule::Stay(members(member, study.body.members.len()));
            self.restrict(field.record, rule, cause, site);
        }
    }

    fn keep_run(&mut self, field: FieldRef, site: Site) {
        let Some(record) = self.linked.record(field.record) else { return };
        let (start, types) = (field.index as usize, |own: &Field| (own.type_key, own.bit_width));
        let run = &record.fields[start..];
        let length = run.iter().take_while(|next| types(next) == types(&run[0])).count();
        let ends = self.member(field).zip(self.member(record.field_ref(start + length - 1)));
        if let Some((first, last)) = ends.filter(|_| length > 1) {
            self.restrict(field.record, Rule::Together(first..last + 1), Cause::AddressRun, site);
        }
    }
}
