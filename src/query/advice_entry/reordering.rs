//! The entry of an advised order, and of its risks.

use super::naming::{Namer, targets};
use super::rewrite::rewrite;
use crate::advice::{self, Danger, Exposure, Reordering, SharedRun};
use crate::explain::Object;
use crate::schema::{
    Advice, Assumption, AssumptionKind, Cautious, OneMove, Placed, Risk, RiskKind,
};
use crate::verify::verdict;

impl Namer<'_> {
    pub fn advice(&self, advice: &Reordering, with_declaration: bool) -> Advice {
        let (analysis, order) = (self.advisor.analysis, &advice.arrangement.order);
        let base_name =
            |&base: &usize| analysis.verified.program.base_name(self.id, base).to_owned();
        let lines = |size: u64| size.div_ceil(self.advisor.cache_line);
        let risks = advice.risks.iter().map(|risk| self.risk(risk));
        Advice {
            size: advice.size,
            order: self.members(&order.members),
            base_order: order.bases.as_ref().map(|bases| bases.iter().map(base_name).collect()),
            optimal: advice.is_optimal,
            assumes: [self.assumptions(&advice.assumes), self.unrecorded_alignments()].concat(),
            moves: advice.arrangement.moves.iter().map(|step| self.step(step)).collect(),
            parts: self.placed(advice),
            one_move: advice.one_move.map(|(step, size)| OneMove { step: self.step(&step), size }),
            knock_on: self.holders(&advice.knock_on),
            other_instances: advice.other_instances,
            targets: targets(&advice.targets),
            total_bytes: advice.total_bytes,
            cache_lines_saved: lines(analysis.verified.size(self.id)) - lines(advice.size),
            risks: risks.chain(advice.dangers.iter().map(|danger| self.danger(danger))).collect(),
            cautious: advice.cautious.as_ref().map(|(arrangement, size)| Cautious {
                size: *size,
                order: self.members(&arrangement.order.members),
                moves: arrangement.moves.iter().map(|step| self.step(step)).collect(),
            }),
            declaration: with_declaration.then(|| rewrite(analysis, self.id, order)),
        }
    }

    /// A PDB flattens an anonymous struct, whose tail padding then looks like an alignment.
    fn unrecorded_alignments(&self) -> Vec<Assumption> {
        let verified = self.advisor.verified();
        if !verified.target.is_msvc() || self.record().declaration.dialect.records_alignment {
            return Vec::new();
        }
        let mut assumed = verdict::assumptions_of(verified, self.id);
        assumed.retain(|one| {
            one.kind == AssumptionKind::Aligned && self.labels.contains(&one.subject)
        });
        for one in &mut assumed {
            one.detail += ", and does not follow an anonymous struct, which a PDB flattens";
        }
        assumed
    }

    fn placed(&self, advice: &Reordering) -> Vec<Placed> {
        let object = Object::new(self.advisor.analysis, self.id);
        let placed = |subobject| {
            let (kind, name) = (object.kind(subobject), object.name(subobject).to_owned());
            Some(Placed { kind, name, bit_offset: subobject.start?, bit_size: subobject.taken })
        };
        advice.subobjects.iter().filter_map(placed).collect()
    }

    fn risk(&self, risk: &advice::Risk) -> Risk {
        let labels = &self.labels;
        let (kind, detail) = match *risk {
            advice::Risk::FalseSharing { aligned, joining } => (
                RiskKind::FalseSharing,
                format!(
                    "{} joins the cache line of {}, which may be alone on purpose",
                    labels[joining], labels[aligned]
                ),
            ),
            advice::Risk::Grows(advice::Resized { of, old_size, new_size }) => (
                RiskKind::Grows,
                format!("{} grows from {old_size} to {new_size} bytes", self.name(of)),
            ),
            advice::Risk::InitialisationOrder => (
                RiskKind::InitialisationOrder,
                "constructors initialise in declaration order: \
                 check for members that depend on others"
                    .to_owned(),
            ),
            advice::Risk::PositionalInitialisers => (
                RiskKind::PositionalInitialisers,
                "initialisers such as {1, 2} must follow the new order".to_owned(),
            ),
            advice::Risk::FirstMember => (
                RiskKind::FirstMember,
                format!(
                    "{} is no longer first: check for casts that use it as a header",
                    labels[0]
                ),
            ),
            advice::Risk::TrailingArray => (
                RiskKind::TrailingArray,
                format!(
                    "{} is no longer last: check that it does not stand for a longer array",
                    labels[labels.len() - 1]
                ),
            ),
            advice::Risk::Abi => (
                RiskKind::Abi,
                "the layout changes: not for a type in a public ABI, on disk or on the wire"
                    .to_owned(),
            ),
        };
        Risk::new(kind, detail)
    }

    pub fn danger(&self, danger: &Danger) -> Risk {
        let (kind, evidence, detail) = match *danger {
            Danger::CommonHeader(SharedRun { other, members }) => {
                let (other, last) = (self.name(other), &self.labels[members - 1]);
                let detail = format!(
                    "up to {last}, it starts as {other} does: check for casts between them"
                );
                (RiskKind::CommonHeader, other, detail)
            }
            Danger::Twin { other } => {
                let other = self.name(other);
                (
                    RiskKind::Twin,
                    other,
                    format!("{other} has the same members, and may have to match"),
                )
            }
            Danger::Public(Exposure::Header) => {
                let file = self.record().source.as_ref().map_or("", |source| &source.file);
                (RiskKind::Public, file, format!("it is declared in the public header {file}"))
            }
            Danger::Public(Exposure::Export(export)) => {
                let symbol = self.advisor.verified().program.exports[export].symbol.as_str();
                (
                    RiskKind::Public,
                    symbol,
                    format!("other binaries reach it through the export {symbol}"),
                )
            }
        };
        Risk { kind, detail, evidence: Some(evidence.to_owned()) }
    }
}
