//! What was counted and observed in one snapshot.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::graph::NodeId;
use super::site::Site;
use crate::schema::Heap;

/// The values in fewer objects than this are too little evidence, and may be somebody's secret.
pub const LEAST_SAMPLES: u64 = 10;

#[derive(Default)]
pub struct Census {
    /// The report, with only its counts of blocks and bytes filled in.
    pub totals: Heap,
    pub populations: HashMap<NodeId, Population>,
    pub members: HashMap<Site, Observed>,
    /// The number of blocks of each usable size.
    pub untyped: BTreeMap<u64, u64>,
    /// The number of blocks that each pair of types claims. The blocks count as the first type.
    pub conflicts: BTreeMap<[NodeId; 2], u64>,
    /// The bytes of untyped blocks that each keeper keeps alive.
    pub kept: HashMap<Keeper, u64>,
    /// The first declared pointer to each untyped block.
    pub untyped_targets: Vec<Target>,
    /// The part of `Heap::reached_bytes` that is resident.
    pub reached_resident_bytes: u64,
}

/// What keeps a block without a type alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keeper {
    Site(Site),
    /// A block of this type, at a place where it has no member.
    Block(NodeId),
    /// Data that no variable describes, in the module at this position.
    StaticData(Option<u32>),
    Stacks,
    OtherMemory,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub site: Site,
    pub address: u64,
}

/// The objects of one type.
#[derive(Clone, Default)]
pub struct Population {
    pub objects: u64,
    pub inferred: u64,
    /// Those that have a block to themselves.
    pub alone: u64,
    /// What their flexible arrays add to their size.
    pub tail_bytes: u64,
    pub owned_bytes: u64,
    /// The rooms that they are in, each with the number of such rooms.
    pub rooms: Vec<(Room, u64)>,
}

impl Population {
    /// Adds the figures of other objects. Rooms are shared out later.
    pub fn add(&mut self, other: &Self) {
        self.objects += other.objects;
        self.inferred += other.inferred;
        self.alone += other.alone;
        self.tail_bytes += other.tail_bytes;
        self.owned_bytes += other.owned_bytes;
    }
}

/// A block, as far as it decides what a smaller type would save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Room {
    /// What was asked of the allocator. None where no rounding is known to apply.
    pub request: Option<u64>,
    /// The values that it has room for.
    pub slots: u64,
    /// A value may be a library's wrapper, with this many objects and this alignment.
    pub objects_each: u64,
    pub align: u64,
}

/// What one member or variable holds.
#[derive(Clone, Default)]
pub struct Observed {
    pub samples: u64,
    pub values: Values,
    pub owned_bytes: u64,
    /// After the allocator's rounding, as is `duplicate_bytes`.
    pub spare_bytes: u64,
    /// The part of `spare_bytes` in whole pages of zeros.
    pub unwritten_bytes: u64,
    pub duplicate_bytes: u64,
    /// The start of the string that is repeated most, with its copies. Kept only on request.
    pub commonest: Option<(u32, String)>,
}

impl Observed {
    /// Adds what other objects hold. Duplicates are found later.
    pub fn add(&mut self, other: &Self) {
        self.samples += other.samples;
        self.values.add(other.values);
        self.owned_bytes += other.owned_bytes;
        self.spare_bytes += other.spare_bytes;
        self.unwritten_bytes += other.unwritten_bytes;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Values {
    #[default]
    Unread,
    Range {
        min: i128,
        max: i128,
        is_signed: bool,
    },
    Nullable {
        null: u64,
    },
    Container {
        empty: u64,
    },
}

impl Values {
    #[inline]
    pub fn add(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Range { min, max, .. }, Self::Range { min: low, max: high, .. }) => {
                (*min, *max) = (low.min(*min), high.max(*max));
            }
            (Self::Nullable { null: sum }, Self::Nullable { null: more })
            | (Self::Container { empty: sum }, Self::Container { empty: more }) => *sum += more,
            (Self::Unread, _) => *self = other,
            _ => {}
        }
    }
}
