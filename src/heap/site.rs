//! The members and variables to which pointers, buffers and observed values are charged.

use foldhash::HashMap;

use super::graph::NodeId;
use super::runtime::Runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    /// A record, and a position among its slots.
    Member(NodeId, u32),
    /// A position among the roots.
    Variable(u32),
}

/// Whom a pointer or a container belongs to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Owner {
    /// The innermost member that the program itself declares, or else a variable.
    pub site: Option<Site>,
    /// The counted type that holds it.
    pub object: Option<NodeId>,
}

impl Owner {
    /// What a library's type holds belongs to whoever owns that.
    pub fn or(self, outer: Self) -> Self {
        if self.site.is_some() { self } else { outer }
    }
}

/// Spells sites as the keys of hints do.
pub struct SiteNames<'a> {
    runtime: &'a Runtime,
    /// The first user of each record that has no name.
    users: HashMap<NodeId, Site>,
}

impl<'a> SiteNames<'a> {
    pub fn new(runtime: &'a Runtime) -> Self {
        let types = &runtime.types;
        let members = types.ids().flat_map(|id| {
            types.slots(id).iter().zip(0..).map(move |(slot, at)| (slot.ty, Site::Member(id, at)))
        });
        let variables =
            runtime.roots.iter().zip(0..).map(|(root, at)| (root.ty, Site::Variable(at)));
        let mut users = HashMap::default();
        for (ty, site) in members.chain(variables) {
            if types.record(types.element(ty)).is_some() && types[types.element(ty)].name.is_empty()
            {
                users.entry(types.element(ty)).or_insert(site);
            }
        }
        Self { runtime, users }
    }

    pub fn of_type(&self, id: NodeId) -> String {
        let named_after_user = || self.users.get(&id).map(|&user| self.path(user));
        named_after_user().unwrap_or_else(|| self.runtime.types[id].name.clone())
    }

    /// The member or variable that a record without a name is called after.
    pub fn user_of(&self, id: NodeId) -> Option<Site> {
        self.users.get(&id).copied()
    }

    pub fn bare(&self, site: Site) -> &'a str {
        match site {
            Site::Member(record, slot) => &self.runtime.types.slots(record)[slot as usize].name,
            Site::Variable(root) => &self.runtime.roots[root as usize].name,
        }
    }

    /// `Type.member`, or a variable's name.
    pub fn path(&self, site: Site) -> String {
        match (site, self.bare(site)) {
            (Site::Member(record, _), "") => self.of_type(record),
            (Site::Member(record, _), member) => format!("{}.{member}", self.of_type(record)),
            (Site::Variable(_), name) => name.to_owned(),
        }
    }
}
