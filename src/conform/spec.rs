//! Declarations as the generator knows them, with nothing hidden.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::leaf_types::{CHAR, LeafType};
use crate::model::{BitFieldLayout, Extent, VtordispMode, reachable};

/// Classes that refer to earlier ones by position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Family {
    pub classes: Vec<Class>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub is_union: bool,
    /// The class is written inside the one class that has it as a member.
    pub is_anonymous: bool,
    pub bases: Vec<Base>,
    pub members: Vec<Member>,
    pub is_packed: bool,
    pub pack: Option<u32>,
    pub align: Option<u32>,
    pub special: Option<Special>,
    /// Members from this position on are private.
    pub private_from: Option<usize>,
    /// The class declares a virtual function of its own.
    pub introduces_virtual: bool,
    /// The class overrides every function that it inherits.
    pub overrides: bool,
    pub empty_bases: bool,
    pub vtordisp: Option<VtordispMode>,
    pub bit_field_layout: Option<BitFieldLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Base {
    pub class: usize,
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub kind: Kind,
    pub extent: Extent,
    pub align: Option<u32>,
    pub is_packed: bool,
    pub no_unique_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Leaf(&'static LeafType),
    Bits {
        ty: &'static LeafType,
        width: u32,
        is_named: bool,
    },
    Class(usize),
    Reference,
    /// A `char` with a default member initialiser.
    Initialised,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Special {
    Constructor,
    ConvertingConstructor,
    Destructor,
    CopyAssignment,
    MoveAssignment,
    DefaultedConstructor,
    ExplicitDefaultedConstructor,
    DefaultedCopyConstructor,
    DefaultedDestructor,
    DefaultedAssignment,
}

impl Member {
    pub fn of(kind: Kind) -> Self {
        Self {
            kind,
            extent: Extent::Single,
            align: None,
            is_packed: false,
            no_unique_address: false,
        }
    }

    pub fn class(&self) -> Option<usize> {
        if let Kind::Class(class) = self.kind { Some(class) } else { None }
    }

    pub fn is_named(&self) -> bool {
        !matches!(self.kind, Kind::Bits { is_named: false, .. })
    }
}

impl Class {
    pub fn dependencies(&self) -> impl Iterator<Item = usize> {
        self.bases
            .iter()
            .map(|base| base.class)
            .chain(self.members.iter().filter_map(Member::class))
    }

    pub fn has_virtual_base(&self) -> bool {
        self.bases.iter().any(|base| base.is_virtual)
    }

    /// Whether the class has a named member that takes room, as C requires.
    pub fn has_data(&self) -> bool {
        self.members.iter().any(|member| member.is_named() && member.extent.count() > 0)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.members.iter().any(|member| member.kind == kind)
    }
}

impl Family {
    /// The class and all that it holds, in order.
    pub fn closure(&self, class: usize) -> Vec<usize> {
        reachable([class], |at| self.classes[at].dependencies()).into_iter().sorted().collect()
    }

    /// Only `class` and what it holds, with `class` last.
    pub fn cut_down_to(&self, class: usize) -> Self {
        let kept = self.closure(class);
        let moved = |old: usize| kept.partition_point(|&at| at < old);
        let mut classes: Vec<Class> = kept.iter().map(|&at| self.classes[at].clone()).collect();
        for class in &mut classes {
            class.bases.iter_mut().for_each(|base| base.class = moved(base.class));
            for member in &mut class.members {
                if let Kind::Class(held) = &mut member.kind {
                    *held = moved(*held);
                }
            }
        }
        Self { classes }
    }

    /// Whether `test` holds for the class, or for any that it holds.
    pub fn holds(&self, class: usize, test: impl Fn(&Class) -> bool) -> bool {
        self.closure(class).into_iter().any(|at| test(&self.classes[at]))
    }

    /// Whether a union may hold it with no constructor of its own.
    pub fn is_trivial(&self, class: usize) -> bool {
        !self.holds(class, |held| {
            held.special.is_some()
                || held.introduces_virtual
                || held.has_virtual_base()
                || held.has(Kind::Reference)
                || held.has(Kind::Initialised)
        })
    }

    /// Whether `T object;` compiles.
    pub fn is_constructible(&self, class: usize) -> bool {
        use Special::{ConvertingConstructor, DefaultedCopyConstructor};
        !self.holds(class, |held| {
            matches!(held.special, Some(ConvertingConstructor | DefaultedCopyConstructor))
                || held.has(Kind::Reference)
        })
    }

    pub fn holds_virtual_bases(&self, class: usize) -> bool {
        self.holds(class, Class::has_virtual_base)
    }

    pub fn may_hold_empty_virtual_base(&self, class: usize) -> bool {
        let is_data = |member: &Member| member.is_named() && !member.no_unique_address;
        let may_be_empty =
            |base: &Base| base.is_virtual && !self.classes[base.class].members.iter().any(is_data);
        self.holds(class, |held| held.bases.iter().any(may_be_empty))
    }

    fn ancestors(&self, class: usize) -> BTreeSet<usize> {
        let bases = |at: usize| self.classes[at].bases.iter().map(|base| base.class);
        reachable(bases(class), bases).into_iter().collect()
    }

    /// Direct and indirect.
    pub fn virtual_bases(&self, class: usize) -> BTreeSet<usize> {
        let hierarchy = self.ancestors(class).into_iter().chain([class]);
        let bases = hierarchy.flat_map(|at| &self.classes[at].bases);
        bases.filter(|base| base.is_virtual).map(|base| base.class).collect()
    }

    /// The classes whose function `class` overrides. Where two bases could bring overriders, it must.
    pub fn overridden(&self, class: usize) -> Vec<usize> {
        let ancestors = self.ancestors(class);
        let has_rivals = self.classes[class].bases.len() > 1
            && ancestors.iter().any(|&at| self.classes[at].overrides);
        ancestors
            .into_iter()
            .filter(|&at| {
                self.classes[at].introduces_virtual && (self.classes[class].overrides || has_rivals)
            })
            .collect()
    }
}

/// A family with classes added that show what debug info does not state: a member after a `char`
/// shows a class's alignment, and a derived `char` the end of its data.
pub struct Probed {
    pub family: Family,
    /// For each class that the generator made, the positions of its probes.
    pub probes: Vec<Range<usize>>,
}

impl Probed {
    pub fn new(mut family: Family, is_cpp: bool) -> Self {
        let (byte, mut probes) = (Member::of(Kind::Leaf(CHAR)), Vec::new());
        for at in 0..family.classes.len() {
            let Class { is_anonymous, is_union, .. } = family.classes[at];
            let first = family.classes.len();
            if !is_anonymous {
                let members = vec![byte, Member::of(Kind::Class(at))];
                family.classes.push(Class { members, ..Class::default() });
            }
            if is_cpp && !is_anonymous && !is_union {
                let bases = vec![Base { class: at, is_virtual: false }];
                family.classes.push(Class { bases, members: vec![byte], ..Class::default() });
            }
            probes.push(first..family.classes.len());
        }
        Self { family, probes }
    }
}
