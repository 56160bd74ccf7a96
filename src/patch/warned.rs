//! What the binary and `padscan.toml` say against an edit, before any source is read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Request;
use super::obstacle::{Cause, Obstacle};
use super::study::{Rule, Study};
use crate::advice::{Advisor, Danger, Exposure, SharedRun, ends_in, is_reorderable};
use crate::input::Error;
use crate::model::{Extent, Language, RecordId};
use crate::query::Findings;
use crate::schema::Origin;

/// Alignment this strict is taken to be about cache lines.
const CACHE_LINE: u32 = 64;

pub struct Warnings<'a> {
    advisor: &'a Advisor<'a>,
    named: BTreeSet<RecordId>,
    /// Each kept type and all that it holds, with the entry that keeps it.
    kept: BTreeMap<RecordId, &'a str>,
    kept_members: Vec<(RecordId, usize)>,
}

impl<'a> Warnings<'a> {
    pub fn new(findings: &'a Findings<'a>, request: &Request<'a>) -> Result<Self, Error> {
        let (advisor, names) = (&findings.advisors[0], findings.scan.names());
        let find =
            |pattern: &str| names.find(pattern).map(|found| found.into_iter().map(|at| at.id));
        // A wildcard selects types without the user having looked at each.
        let is_name = |pattern: &&String| !pattern.contains(['*', '?']) || pattern.ends_with('>');
        let named =
            request.named.iter().filter(is_name).flat_map(|name| find(name).into_iter().flatten());
        let mut warnings = Self {
            advisor,
            named: named.collect(),
            kept: BTreeMap::new(),
            kept_members: Vec::new(),
        };
        for entry in &request.settings.keep {
            if let Ok(types) = find(entry) {
                types.for_each(|id| warnings.keep(id, entry));
                continue;
            }
            // One file may serve several binaries, so a type that this one lacks is no error.
            let Some((owner, member)) = entry.rsplit_once('.') else { continue };
            let Ok(owners) = find(owner) else { continue };
            let position = |id| {
                Some((
                    id,
                    advisor
                        .analysis
                        .record(id)
                        .members
                        .iter()
                        .position(|own| own.name == member)?,
                ))
            };
            let members: Vec<_> = owners.filter_map(position).collect();
            if members.is_empty() {
                let cause = format!("it keeps `{entry}`, and `{owner}` has no member `{member}`");
                return Err(Error::new(
                    Path::new("padscan.toml"),
                    cause,
                    "Correct the name; `padscan show` lists the members.",
                ));
            }
            warnings.kept_members.extend(members);
        }
        Ok(warnings)
    }

    fn keep(&mut self, id: RecordId, entry: &'a str) {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            if self.kept.insert(id, entry).is_none() {
                waiting.extend(self.advisor.verified().declaration(id).dependencies());
            }
        }
    }

    pub fn is_named(&self, instances: &[RecordId]) -> bool {
        instances.iter().any(|id| self.named.contains(id))
    }

    pub fn keeps_member(&self, id: RecordId, member: usize) -> bool {
        self.kept_members.contains(&(id, member))
    }

    /// Why the declaration is not even read. A Rust type that `is_boxed` needs no order.
    pub fn refusal(&self, instances: &[RecordId], is_boxed: bool) -> Option<Obstacle> {
        instances.iter().find_map(|&id| {
            if self.advisor.analysis.origin(id) != Origin::User {
                Some(Cause::NotEditable.nowhere())
            } else if self.advisor.is_register_block(id) {
                Some(Cause::RegisterBlock.nowhere())
            } else if !is_boxed && !is_reorderable(self.advisor.verified(), id) {
                Some(Cause::NoAdvice.nowhere())
            } else if let Some(entry) = self.kept.get(&id) {
                Some(Cause::Kept.nowhere().citing(format!("`{entry}` in padscan.toml")))
            } else if self.is_named(instances) {
                None
            } else {
                self.danger(id)
            }
        })
    }

    /// What may make other code, or stored data, depend on the whole layout.
    fn danger(&self, id: RecordId) -> Option<Obstacle> {
        let (program, declaration) =
            (&self.advisor.verified().program, self.advisor.verified().declaration(id));
        let obstacle = |danger| match danger {
            Danger::Twin { other } => Some(Cause::Twin.nowhere().citing(&program[other].name)),
            Danger::Public(Exposure::Header) => {
                Some(Cause::Public.nowhere().citing("its header is installed"))
            }
            Danger::Public(Exposure::Export(_)) | Danger::CommonHeader(_) => None,
        };
        let is_packed = declaration.is_packed || declaration.pack.is_some();
        self.advisor
            .dangers(id)
            .into_iter()
            .find_map(obstacle)
            .or(is_packed.then(|| Cause::Packed.nowhere()))
    }

    /// The export that makes a type public, unless the sources show that nothing uses the exports.
    pub fn export(&self, instances: &[RecordId]) -> Option<Obstacle> {
        let mut dangers = instances.iter().flat_map(|&id| self.advisor.dangers(id));
        let export = dangers.find_map(|danger| match danger {
            Danger::Public(Exposure::Export(export)) => Some(export),
            _ => None,
        });
        let export = &self.advisor.verified().program.exports
            [export.filter(|_| !self.is_named(instances))?];
        Some(Cause::Public.nowhere().citing(format!("`{}` is exported", export.symbol)))
    }

    pub fn restrict(&self, instances: &[RecordId], study: &mut Study) {
        let verified = self.advisor.verified();
        for danger in instances.iter().flat_map(|&id| self.advisor.dangers(id)) {
            if let Danger::CommonHeader(SharedRun { other, members }) = danger {
                let obstacle = Cause::CommonHeader.at(study.body.place(study.body.head.start));
                study.restrict(
                    Rule::Stay(0..study.in_source[members - 1] + 1),
                    obstacle.citing(&verified.program[other].name),
                );
            }
        }
        let mut stay = |member: usize, cause: Cause| {
            let (body, member) = (&study.body, study.in_source[member]);
            let place = body.place(body.statements[body.statement_of(member)].code.start);
            study.restrict(Rule::stay(member), cause.at(place));
        };
        for &id in instances {
            for &(_, member) in self.kept_members.iter().filter(|(owner, _)| *owner == id) {
                stay(member, Cause::Kept);
            }
            let placed = verified.predictive_layout(id).map_or(&[][..], |layout| &layout.fields);
            for (member, _) in
                placed.iter().enumerate().filter(|(_, field)| field.align >= CACHE_LINE)
            {
                stay(member, Cause::CacheLine);
            }
            let record = &verified.program[id];
            let open_ends: &[Extent] = match record.language() {
                Language::Go => &[],
                Language::Rust => &[Extent::Array(0), Extent::Array(1)],
                _ => &[Extent::Array(1)],
            };
            if ends_in(&verified.program, id, open_ends) {
                stay(record.members.len() - 1, Cause::OpenEnd);
            }
        }
    }
}
