//! The larger types that an object may be a part of.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::heap::blocks::{Block, Fit};
use crate::heap::graph::{NodeId, SlotKind, TypeGraph};
use crate::heap::shapes::Nested;

/// A type that is held in more places than this says nothing about its holder.
const MAX_HOLDERS: usize = 5000;

pub struct Holders<'a> {
    types: &'a TypeGraph,
    /// For each record: the records that have it as a member or a base, with its offset in each.
    direct: HashMap<NodeId, Vec<Nested>>,
    /// The program's structs, by the names of their first two members.
    by_leading_names: HashMap<[&'a str; 2], Vec<NodeId>>,
    all: Vec<OnceCell<Vec<Nested>>>,
    /// The distinct sizes of those that start with it.
    sizes: Vec<OnceCell<Vec<u64>>>,
}

fn leading_names(types: &TypeGraph, id: NodeId) -> Option<[&str; 2]> {
    let leading = types.slots(id).first_chunk::<2>()?;
    let are_members =
        leading.iter().all(|slot| slot.kind != SlotKind::Base && !slot.name.is_empty());
    (are_members && types.record(id)?.may_run_on() && !types.is_library(id))
        .then(|| leading.each_ref().map(|slot| &*slot.name))
}

impl<'a> Holders<'a> {
    pub fn new(types: &'a TypeGraph) -> Self {
        let mut direct: HashMap<_, Vec<_>> = HashMap::default();
        let mut by_leading_names: HashMap<_, Vec<_>> = HashMap::default();
        for id in types.ids() {
            for slot in types.slots(id).iter().filter(|slot| types.record(slot.ty).is_some()) {
                if matches!(slot.kind, SlotKind::Member | SlotKind::Base) {
                    direct.entry(slot.ty).or_default().push(Nested { offset: slot.offset, ty: id });
                }
            }
            if let Some(names) = leading_names(types, id) {
                by_leading_names.entry(names).or_default().push(id);
            }
        }
        let (all, sizes) = types.ids().map(|_| (OnceCell::new(), OnceCell::new())).unzip();
        Self { types, direct, by_leading_names, all, sizes }
    }

    /// The structs that repeat all of `header`'s members at their start.
    pub fn extensions(&self, header: NodeId) -> impl Iterator<Item = NodeId> {
        let alike =
            leading_names(self.types, header).and_then(|names| self.by_leading_names.get(&names));
        alike.into_iter().flatten().copied().filter(move |&outer| self.types.extends(outer, header))
    }

    /// The program's own structs that hold or extend `inner` and add to it, each with the offset of
    /// `inner`. Those that a vtable would have revealed are left out.
    pub fn of(&self, inner: NodeId) -> &[Nested] {
        self.all[inner.index()].get_or_init(|| {
            let types = self.types;
            let mut found = vec![Nested { offset: 0, ty: inner }];
            found.extend(self.extensions(inner).map(|ty| Nested { offset: 0, ty }));
            let (mut seen, mut next) = (HashSet::default(), 0);
            let mut wrappers = HashSet::from_iter([inner]);
            while let Some(&held) = found.get(next).filter(|_| found.len() < MAX_HOLDERS) {
                for holder in self.direct.get(&held.ty).into_iter().flatten() {
                    let offset = holder.offset.wrapping_add(held.offset);
                    if types[holder.ty].size == types[held.ty].size
                        && types.tail(holder.ty).is_none()
                    {
                        wrappers.insert(holder.ty);
                    }
                    if seen.insert((holder.ty, offset)) {
                        found.push(Nested { offset, ty: holder.ty });
                    }
                }
                next += 1;
            }
            found.retain(|&Nested { ty, .. }| {
                types.is_own_struct(ty) && !wrappers.contains(&ty) && !types.is_polymorphic(ty)
            });
            found
        })
    }

    /// Whether a larger type that starts with `inner` has just the size of the block.
    #[inline]
    pub fn could_fill(&self, inner: NodeId, block: Block) -> bool {
        let sizes = self.sizes[inner.index()].get_or_init(|| {
            let leading = self.of(inner).iter().filter(|holder| holder.offset == 0);
            leading.map(|holder| self.types[holder.ty].size).unique().collect()
        });
        sizes.iter().any(|&size| block.fit(size) == Fit::Exact)
    }
}
