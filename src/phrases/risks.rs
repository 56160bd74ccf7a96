//! What an order or an edit could break, in words.

use super::namer::Namer;
use crate::advice::{self, Danger, Edit, Exposure, Resized, SharedRun};
use crate::schema::{Risk, RiskKind};

/// The risk of a narrower enum names at most this many other types that have it.
const NAMED_USERS: usize = 3;

impl Namer<'_> {
    pub fn risk(&self, risk: &advice::Risk) -> Risk {
        use advice::Risk::*;
        let labels = &self.labels;
        let (kind, detail): (_, &str) = match *risk {
            FalseSharing { aligned, joining } => {
                let joins =
                    format!("{} joins the cache line of {}", labels[joining], labels[aligned]);
                (RiskKind::FalseSharing, &format!("{joins}, which may be alone on purpose"))
            }
            Grows(Resized { of, old_size, new_size }) => {
                let name = self.name(of);
                (RiskKind::Grows, &format!("{name} grows from {old_size} to {new_size} bytes"))
            }
            InitialisationOrder => (
                RiskKind::InitialisationOrder,
                "constructors initialise in declaration order: check for members that depend on others",
            ),
            PositionalInitialisers => (
                RiskKind::PositionalInitialisers,
                "initialisers such as {1, 2} must follow the new order",
            ),
            FirstMember => {
                let check = "check for casts that use it as a header";
                (RiskKind::FirstMember, &format!("{} is no longer first: {check}", labels[0]))
            }
            TrailingArray => {
                let last = &labels[labels.len() - 1];
                let check = "check that it does not stand for a longer array";
                (RiskKind::TrailingArray, &format!("{last} is no longer last: {check}"))
            }
            Abi => (
                RiskKind::Abi,
                "the layout changes: not for a type in a public ABI, on disk or on the wire",
            ),
        };
        Risk::new(kind, detail)
    }

    pub fn risk_of_edit(&self, edit: &Edit) -> Option<Risk> {
        Some(match *edit {
            Edit::NarrowEnum { enumeration, .. } => {
                let member = &self.labels[*edit.members(self.record()).first()?];
                let users = self.advisor.users_of_enum(enumeration).iter();
                let mut others: Vec<&str> =
                    users.filter(|&&user| user != self.id).map(|&user| self.name(user)).collect();
                if others.len() > NAMED_USERS {
                    others.splice(NAMED_USERS.., ["others"]);
                }
                let mut detail =
                    format!("{member} must hold no value beyond the range of its enumerators");
                if !others.is_empty() {
                    detail += &format!("; the enum is also in {}", others.join(", "));
                }
                Risk::new(RiskKind::EnumRange, detail)
            }
            Edit::BitField { .. } => Risk::new(
                RiskKind::SharedBits,
                "neighbouring bit-fields share one memory location, so two threads may not write \
                 them at once; and a bit-field has no address",
            ),
            Edit::SplitOptional { .. } => Risk::new(
                RiskKind::AlwaysConstructed,
                "the value is always constructed, and each use must test its flag by hand",
            ),
            _ => return None,
        })
    }

    pub fn danger(&self, danger: &Danger) -> Risk {
        let (kind, evidence, detail) = match *danger {
            Danger::CommonHeader(SharedRun { other, members }) => {
                let (other, last) = (self.name(other), &self.labels[members - 1]);
                let starts = format!("up to {last}, it starts as {other} does");
                (RiskKind::CommonHeader, other, format!("{starts}: check for casts between them"))
            }
            Danger::Twin { other } => {
                let other = self.name(other);
                let detail = format!("{other} has the same members, and may have to match");
                (RiskKind::Twin, other, detail)
            }
            Danger::Public(Exposure::Header) => {
                let file = self.record().source.as_ref().map_or("", |source| &source.file);
                (RiskKind::Public, file, format!("it is declared in the public header {file}"))
            }
            Danger::Public(Exposure::Export(export)) => {
                let symbol = self.advisor.verified().program.exports[export].symbol.as_str();
                let detail = format!("other binaries reach it through the export {symbol}");
                (RiskKind::Public, symbol, detail)
            }
        };
        Risk { kind, detail, evidence: Some(evidence.to_owned()) }
    }
}
