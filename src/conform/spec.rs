//! Declarations as the generator knows them, with nothing hidden.

use super::leaf_types::LeafType;
use crate::model::{Extent, VtordispMode};

/// Classes that refer to earlier ones by position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Family {
    pub classes: Vec<Class>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub is_union: bool,
    /// It is written inside the one class that has it as a member.
    pub is_anonymous: bool,
    /// Each with whether it is virtual.
    pub bases: Vec<(usize, bool)>,
    pub members: Vec<Member>,
    pub is_packed: bool,
    pub pack: Option<u32>,
    pub align: Option<u32>,
    pub special: Option<Special>,
    /// Members from this position on are private.
    pub private_from: Option<usize>,
    /// It declares a virtual function of its own.
    pub introduces_virtual: bool,
    /// It overrides every function that it inherits.
    pub overrides: bool,
    pub empty_bases: bool,
    pub vtordisp: Option<VtordispMode>,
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
        self.bases.iter().map(|base| base.0).chain(self.members.iter().filter_map(Member::class))
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.members.iter().any(|member| member.kind == kind)
    }
}

impl Family {
    /// The class and all that it holds, in order.
    pub fn closure(&self, class: usize) -> Vec<usize> {
        let mut found = std::collections::BTreeSet::from([class]);
        for at in (0..=class).rev() {
            if found.contains(&at) {
                found.extend(self.classes[at].dependencies());
            }
        }
        found.into_iter().collect()
    }

    /// Only `class` and what it holds, with `class` last.
    pub fn cut_down_to(&self, class: usize) -> Self {
        let kept = self.closure(class);
        let moved = |old: usize| kept.partition_point(|&it| it < old);
        let mut classes: Vec<Class> = kept.iter().map(|&at| self.classes[at].clone()).collect();
        for class in &mut classes {
            class.bases.iter_mut().for_each(|base| base.0 = moved(base.0));
            class
                .members
                .iter_mut()
                .for_each(|it| it.kind = it.class().map_or(it.kind, |old| Kind::Class(moved(old))));
        }
        Self { classes }
    }

    /// Whether a union may hold it with no constructor of its own.
    pub fn is_trivial(&self, class: usize) -> bool {
        self.closure(class).into_iter().map(|at| &self.classes[at]).all(|it| {
            it.special.is_none()
                && !it.introduces_virtual
                && !it.bases.iter().any(|base| base.1)
                && !it.has(Kind::Reference)
                && !it.has(Kind::Initialised)
        })
    }

    /// Whether `T object;` compiles.
    pub fn is_constructible(&self, class: usize) -> bool {
        self.closure(class).into_iter().map(|at| &self.classes[at]).all(|it| {
            !matches!(
                it.special,
                Some(Special::ConvertingConstructor | Special::DefaultedCopyConstructor)
            ) && !it.has(Kind::Reference)
        })
    }

    pub fn holds_virtual_bases(&self, class: usize) -> bool {
        self.closure(class).into_iter().any(|at| self.classes[at].bases.iter().any(|base| base.1))
    }

    pub fn may_hold_empty_virtual_base(&self, class: usize) -> bool {
        let is_data = |member: &Member| member.is_named() && !member.no_unique_address;
        let may_be_empty =
            |base: &(usize, bool)| base.1 && !self.classes[base.0].members.iter().any(is_data);
        self.closure(class).into_iter().any(|at| self.classes[at].bases.iter().any(may_be_empty))
    }

    fn ancestors(&self, class: usize) -> std::collections::BTreeSet<usize> {
        self.classes[class]
            .bases
            .iter()
            .flat_map(|base| self.ancestors(base.0).into_iter().chain([base.0]))
            .collect()
    }

    /// The classes whose function `class` overrides. Where two bases could bring overriders, it must.
    pub fn overridden(&self, class: usize) -> Vec<usize> {
        let ancestors = self.ancestors(class);
        let has_rivals = self.classes[class].bases.len() > 1
            && ancestors.iter().any(|&it| self.classes[it].overrides);
        ancestors
            .into_iter()
            .filter(|&it| {
                self.classes[it].introduces_virtual && (self.classes[class].overrides || has_rivals)
            })
            .collect()
    }
}
