//! Virtual bases that take no room of their own.
//!
//! A nearly empty virtual base can be the primary base of several subobjects. The first of them in
//! graph order claims it, and the two then share an address.

use crate::abi::layout::{Claim, EmptyCarrier, Layout, PartRole, Placement};
use crate::model::RecordId;

/// The part of the class in which a claiming subobject lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Host {
    /// The direct non-virtual base at this position.
    Direct(usize),
    Virtual(RecordId),
    /// The class itself.
    Own,
}

struct Claimed {
    class: RecordId,
    host: Host,
    /// From the start of the host, which has no offset yet.
    offset: u64,
}

#[derive(Default)]
pub(super) struct Claims(Vec<Claimed>);

impl Claims {
    pub fn contains(&self, class: RecordId) -> bool {
        self.0.iter().any(|claimed| claimed.class == class)
    }

    /// Takes over the claims of a direct base, but for those that an earlier base has made.
    pub fn inherit(&mut self, base: &Layout, host: Host) {
        for &Claim { class, within, offset } in &base.claims {
            if !self.contains(class) {
                self.0.push(Claimed { class, host: within.map_or(host, Host::Virtual), offset });
            }
        }
    }

    /// The class's own claim to its primary base beats any that it inherits.
    pub fn take_as_own_primary(&mut self, class: RecordId) {
        self.0.retain(|claimed| claimed.class != class);
        self.0.insert(0, Claimed { class, host: Host::Own, offset: 0 });
    }

    /// A base at offset 0, followed by the virtual bases that move with it.
    pub fn group(&self, base: RecordId, host: Host) -> Vec<EmptyCarrier> {
        let role =
            if matches!(host, Host::Direct(_)) { PartRole::Base } else { PartRole::VirtualBase };
        let mut group = vec![EmptyCarrier { class: base, offset: 0, count: 1, role }];
        let mut next = 0;
        while let Some(&EmptyCarrier { class, offset: origin, .. }) = group.get(next) {
            let host = if next == 0 { host } else { Host::Virtual(class) };
            let hosted = self.0.iter().filter(|claimed| claimed.host == host);
            group.extend(hosted.map(|claimed| EmptyCarrier {
                class: claimed.class,
                offset: origin + claimed.offset,
                count: 1,
                role: PartRole::VirtualBase,
            }));
            next += 1;
        }
        group
    }

    /// The claims as a derived class inherits them, now that the direct bases are placed.
    pub fn settle(self, bases: &[Placement]) -> Vec<Claim> {
        let settle = |Claimed { class, host, offset }| match host {
            Host::Direct(base) => {
                Claim { class, within: None, offset: bases[base].offset() + offset }
            }
            Host::Virtual(within) => Claim { class, within: Some(within), offset },
            Host::Own => Claim { class, within: None, offset },
        };
        self.0.into_iter().map(settle).collect()
    }
}
