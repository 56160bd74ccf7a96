//! Seeded random families of declarations.

pub use super::abilities::Abilities;
use super::leaf_types::{CHAR, Group, LEAF_TYPES, LeafType};
use super::spec::{Base, Class, Family, Kind, Member, Special};
use crate::model::{Extent, VtordispMode};
use crate::verify::Random;

pub const SPECIALS: [Special; 10] = [
    Special::Constructor,
    Special::ConvertingConstructor,
    Special::Destructor,
    Special::CopyAssignment,
    Special::MoveAssignment,
    Special::DefaultedConstructor,
    Special::ExplicitDefaultedConstructor,
    Special::DefaultedCopyConstructor,
    Special::DefaultedDestructor,
    Special::DefaultedAssignment,
];
/// How many of `SPECIALS` every debug format records as they are.
const RECORDED_SPECIALS: usize = 4;
const ALIGNMENTS: [u32; 5] = [2, 4, 8, 16, 32];

/// `count` named classes. The same seed and number always give the same family.
pub fn family(abilities: &Abilities, seed: u64, number: u64, count: usize) -> Family {
    let mut maker =
        Maker { abilities, random: Random::new(seed, number), family: Family::default() };
    for _ in 0..count {
        let class = maker.class();
        maker.family.classes.push(class);
    }
    maker.family
}

struct Maker<'a> {
    abilities: &'a Abilities,
    random: Random,
    family: Family,
}

impl Maker<'_> {
    fn hidden(&mut self, percent: usize) -> bool {
        self.random.chance(percent) && self.abilities.may_hide_facts
    }

    /// With a chance of `percent`, picks one of `items` as a hidden fact.
    fn pick_hidden<T: Copy>(&mut self, items: &[T], percent: usize) -> Option<T> {
        let item = self.random.pick(items);
        if self.hidden(percent) { item } else { None }
    }

    fn sometimes<T>(&mut self, item: Option<T>, percent: usize) -> Option<T> {
        if item.is_some() && self.random.chance(percent) { item } else { None }
    }

    fn earlier(&mut self, suits: impl Fn(&Family, usize) -> bool) -> Option<usize> {
        let is_whole = |class: &Class| {
            !class.is_anonymous
                && class.members.iter().all(|member| member.extent != Extent::Flexible)
        };
        let family = &self.family;
        let candidates: Vec<usize> = (0..family.classes.len())
            .filter(|&at| is_whole(&family.classes[at]) && suits(family, at))
            .collect();
        self.random.pick(&candidates)
    }

    fn class(&mut self) -> Class {
        let Abilities { is_cpp, has_gnu_extensions, target, .. } = *self.abilities;
        let mut class = Class { is_union: self.random.chance(10), ..Class::default() };
        class.is_packed = self.hidden(7) && has_gnu_extensions;
        class.pack = self.pick_hidden(&[1, 2, 4, 8, 16], 10);
        class.align = self.pick_hidden(&ALIGNMENTS, 7);
        let is_class = is_cpp && !class.is_union;
        let count = if is_class && self.random.chance(25) { 0 } else { 1 + self.random.below(6) };
        self.add_members(&mut class, count, 0);
        if is_class {
            self.make_it_a_class(&mut class);
        }
        if !is_cpp && !class.is_union && class.has_data() && self.random.chance(6) {
            let abilities = self.abilities;
            let kind = Kind::Leaf(self.leaf(|leaf| {
                matches!(leaf.group, Group::Integer | Group::Scalar)
                    && abilities.allows_array_of(leaf)
            }));
            class.members.push(Member { extent: Extent::Flexible, ..Member::of(kind) });
        }
        if is_class && target.is_msvc() {
            // clang 19 crashes where an empty base at 0 draws the vbptr before the vfptr.
            class.empty_bases =
                self.hidden(15) && !(class.bases.len() > 2 && class.has_virtual_base());
            class.vtordisp = self.pick_hidden(&[VtordispMode::Never, VtordispMode::Always], 8);
        }
        class
    }

    fn make_it_a_class(&mut self, class: &mut Class) {
        for _ in 0..self.random.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3]).unwrap_or(0) {
            let base = self.earlier(|family, at| {
                !family.classes[at].is_union && class.bases.iter().all(|base| base.class != at)
            });
            let is_virtual = self.random.chance(25);
            class.bases.extend(base.map(|class| Base { class, is_virtual }));
        }
        class.introduces_virtual = self.random.chance(20);
        class.overrides = self.random.chance(30);
        let specials = if self.abilities.may_hide_facts {
            &SPECIALS[..]
        } else {
            &SPECIALS[..RECORDED_SPECIALS]
        };
        let special = self.random.pick(specials);
        class.special = self.sometimes(special, 35);
        let position = self.random.below(class.members.len() + 1);
        if self.hidden(5) {
            class.members.insert(position, Member::of(Kind::Initialised));
        } else if self.random.chance(3) {
            class.members.insert(position, Member::of(Kind::Reference));
        }
        let first_private = self.random.pick(&[0, position]);
        class.private_from = self.sometimes(first_private, 12);
    }

    fn add_members(&mut self, class: &mut Class, count: usize, depth: usize) {
        let mut is_in_bit_fields = false;
        for _ in 0..count {
            is_in_bit_fields = self.random.chance(if is_in_bit_fields { 65 } else { 13 });
            let member =
                if is_in_bit_fields { self.bit_field() } else { self.whole_member(class, depth) };
            class.members.push(member);
        }
        // C, and an anonymous member, need something with a name.
        if (!self.abilities.is_cpp || depth > 0) && !class.has_data() {
            class.members.push(Member::of(Kind::Leaf(CHAR)));
        }
    }

    fn leaf(&mut self, suits: impl Fn(&LeafType) -> bool) -> &'static LeafType {
        let available = LEAF_TYPES.iter().filter(|leaf| self.abilities.allows(leaf) && suits(leaf));
        self.random.pick(&available.collect::<Vec<_>>()).unwrap_or(CHAR)
    }

    fn bit_field(&mut self) -> Member {
        let (ty, target) = (self.leaf(|leaf| leaf.group == Group::Integer), self.abilities.target);
        let is_long = ty.name.ends_with(" long")
            && ty.size(target, &self.abilities.dialect) == target.long
            && !self.abilities.may_hide_facts;
        let bits = if is_long { 32 } else { ty.size(target, &self.abilities.dialect) as usize * 8 };
        let is_named = !self.hidden(22);
        let width = match self.random.below(10) {
            0..4 if !is_named => 0,
            0..6 => 1 + self.random.below(7),
            _ => 1 + self.random.below(bits),
        };
        let is_packed = self.hidden(3) && self.abilities.has_gnu_extensions && is_named;
        Member { is_packed, ..Member::of(Kind::Bits { ty, width: width as u32, is_named }) }
    }

    fn whole_member(&mut self, owner: &Class, depth: usize) -> Member {
        // A PDB does not show where an anonymous member begins and ends.
        if depth < 2
            && self.random.chance(5)
            && (self.abilities.may_hide_facts || !self.abilities.target.is_msvc())
        {
            let mut inner = Class {
                is_union: self.random.chance(60),
                is_anonymous: true,
                pack: owner.pack,
                ..Class::default()
            };
            let count = 1 + self.random.below(3);
            self.add_members(&mut inner, count, depth + 1);
            self.family.classes.push(inner);
            return Member::of(Kind::Class(self.family.classes.len() - 1));
        }
        let must_be_trivial = owner.is_union || depth > 0;
        let class = self.earlier(|family, at| !must_be_trivial || family.is_trivial(at));
        let class = self.sometimes(class, 28);
        let is_usual = self.random.chance(80);
        let leaf =
            self.leaf(|leaf| is_usual == matches!(leaf.group, Group::Integer | Group::Scalar));
        let mut member = Member::of(class.map_or(Kind::Leaf(leaf), Kind::Class));
        // An array's element must fill whole units of its alignment, which on x86 MSVC these may not.
        let may_be_ragged = class
            .map_or(leaf.group == Group::MemberPointer, |at| self.family.holds_virtual_bases(at));
        let allows_ragged = self.abilities.may_hide_facts
            && !(self.abilities.target.is_msvc() && self.abilities.target.pointer == 4);
        if self.random.chance(15)
            && (class.is_some() || self.abilities.allows_array_of(leaf))
            && (allows_ragged || !may_be_ragged)
        {
            let is_empty = self.hidden(6)
                && self.abilities.has_gnu_extensions
                && class.is_none()
                && !must_be_trivial;
            member.extent =
                Extent::Array(if is_empty { 0 } else { 1 + self.random.below(5) as u64 });
        }
        member.align = self.pick_hidden(&ALIGNMENTS, 5);
        member.is_packed = self.hidden(3) && self.abilities.has_gnu_extensions;
        // With an empty virtual base inside, gcc's answer depends on unrelated classes in the unit.
        let may_overlap = class.is_some_and(|at| !self.family.may_hold_empty_virtual_base(at))
            && member.extent == Extent::Single
            && !must_be_trivial;
        member.no_unique_address =
            self.hidden(30) && may_overlap && self.abilities.has_no_unique_address();
        member
    }
}
