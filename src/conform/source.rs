//! Writes families as C or C++.

use itertools::Itertools;

use super::leaf_types;
use super::random::Abilities;
use super::spec::{Base, Class, Family, Kind, Member, Special};
use crate::model::{BitFieldLayout, Extent, VtordispMode};

/// The strictest alignment that the generator uses, and so one that `alignas` always accepts.
const STRICTEST: u32 = 32;

/// `family` is a position in one source file.
pub fn class_name(family: usize, class: usize) -> String {
    if family == 0 { format!("T{class}") } else { format!("T{class}_{family}") }
}

pub fn member_name(class: usize, member: usize) -> String {
    format!("m{class}_{member}")
}

pub fn source(families: &[Family], abilities: &Abilities) -> String {
    let members =
        || families.iter().flat_map(|family| &family.classes).flat_map(|class| &class.members);
    let used = leaf_types::all().filter(|leaf| {
        !leaf.declaration.is_empty() && members().any(|member| member.kind == Kind::Leaf(leaf))
    });
    let mut text: String = used.map(|leaf| format!("{}\n", leaf.declaration)).collect();
    let mut classes = families.iter().flat_map(|family| &family.classes);
    if classes.any(Class::has_virtual_base) {
        // The library's own would not do: some systems have none for an over-aligned type.
        text += "void *operator new(decltype(sizeof 0), int);\n";
    }
    for (number, family) in families.iter().enumerate() {
        let writer = Writer { family, number, abilities };
        text.extend(
            (0..family.classes.len())
                .filter(|&at| !family.classes[at].is_anonymous)
                .map(|at| writer.definition(at)),
        );
    }
    text
}

struct Writer<'a> {
    family: &'a Family,
    number: usize,
    abilities: &'a Abilities,
}

fn keyword(class: &Class) -> &'static str {
    if class.is_union { "union" } else { "struct" }
}

impl Writer<'_> {
    /// `alignas` does not mix with other attributes, and makes clang judge `= default` too early.
    fn aligned(&self, align: Option<u32>, allows_keyword: bool) -> String {
        match align {
            None => String::new(),
            Some(STRICTEST) if self.abilities.has_any_alignas() && allows_keyword => {
                format!("alignas({STRICTEST}) ")
            }
            Some(align) if self.abilities.has_gnu_extensions => {
                format!("__attribute__((aligned({align}))) ")
            }
            Some(align) => format!("__declspec(align({align})) "),
        }
    }

    fn definition(&self, at: usize) -> String {
        let (class, name) = (&self.family.classes[at], class_name(self.number, at));
        let mode = |mode| if mode == VtordispMode::Never { 0 } else { 2 };
        let pragmas = class
            .pack
            .map(|pack| ("pack", pack))
            .into_iter()
            .chain(class.vtordisp.map(|chosen| ("vtordisp", mode(chosen))));
        let (push, pop): (String, String) = pragmas
            .map(|(name, value)| {
                (format!("#pragma {name}(push, {value})\n"), format!("#pragma {name}(pop)\n"))
            })
            .unzip();
        let flags = [
            (class.is_packed, "__attribute__((packed)) "),
            (
                class.bit_field_layout == Some(BitFieldLayout::Microsoft),
                "__attribute__((ms_struct)) ",
            ),
            (class.bit_field_layout == Some(BitFieldLayout::Gcc), "__attribute__((gcc_struct)) "),
            (class.empty_bases, "__declspec(empty_bases) "),
        ];
        let flags: String =
            flags.iter().filter_map(|&(is_set, text)| is_set.then_some(text)).collect();
        let base = |&Base { class: base, is_virtual }| {
            format!("{}{}", if is_virtual { "virtual " } else { "" }, class_name(self.number, base))
        };
        let bases = class.bases.iter().map(base).join(", ");
        let bases = if bases.is_empty() { bases } else { format!(" : {bases}") };
        let user = if self.needs_object(at) {
            format!("void *make_{name}() {{ return new (0) {name}; }}\n")
        } else {
            String::new()
        };
        let aligned = self.aligned(class.align, flags.is_empty() && class.special.is_none());
        let head = format!("{} {aligned}{flags}{name}{bases}", keyword(class));
        let body = self.functions(at) + &self.members(at);
        format!("{push}{head} {{ {body}}} *{};\n{pop}{user}", name.to_lowercase())
    }

    /// Constructing an object brings the vtable, which holds the virtual bases' offsets.
    fn needs_object(&self, at: usize) -> bool {
        let overlaps = |class: &Class| class.members.iter().any(|member| member.no_unique_address);
        // clang 19 can crash on a constructor of a class with [[msvc::no_unique_address]] members.
        let may_crash = self.abilities.target.is_msvc() && self.family.holds(at, overlaps);
        self.family.holds_virtual_bases(at) && self.family.is_constructible(at) && !may_crash
    }

    fn functions(&self, at: usize) -> String {
        let (class, name) = (&self.family.classes[at], class_name(self.number, at));
        let special = class.special.map(|special| match special {
            Special::Constructor if self.family.is_constructible(at) => format!("{name}() {{}} "),
            Special::Constructor => format!("{name}(); "),
            Special::ConvertingConstructor => format!("{name}(int); "),
            Special::Destructor => format!("~{name}() {{}} "),
            Special::CopyAssignment => format!("{name} &operator=(const {name} &); "),
            Special::MoveAssignment => format!("{name} &operator=({name} &&); "),
            Special::DefaultedConstructor => format!("{name}() = default; "),
            Special::ExplicitDefaultedConstructor => format!("explicit {name}() = default; "),
            Special::DefaultedCopyConstructor => format!("{name}(const {name} &) = default; "),
            Special::DefaultedDestructor => format!("~{name}() = default; "),
            Special::DefaultedAssignment => {
                format!("{name} &operator=(const {name} &) = default; ")
            }
        });
        let virtuals =
            self.family.overridden(at).into_iter().chain(class.introduces_virtual.then_some(at));
        special
            .into_iter()
            .chain(virtuals.map(|owner| format!("virtual void f{owner}() {{}} ")))
            .collect()
    }

    fn members(&self, at: usize) -> String {
        let class = &self.family.classes[at];
        let access = |position| if class.private_from == Some(position) { "private: " } else { "" };
        let written = |(position, member)| {
            format!("{}{}; ", access(position), self.member(member, &member_name(at, position)))
        };
        class.members.iter().enumerate().map(written).collect()
    }

    fn member(&self, member: &Member, name: &str) -> String {
        let extent = match member.extent {
            Extent::Single => String::new(),
            Extent::Array(count) => format!("[{count}]"),
            Extent::Flexible => "[]".to_owned(),
        };
        let declared = match member.kind {
            Kind::Leaf(leaf) => format!("{} {name}{extent}", leaf.name),
            Kind::Bits { ty, width, is_named } => {
                format!("{} {} : {width}", ty.name, if is_named { name } else { "" })
            }
            Kind::Class(at) if self.family.classes[at].is_anonymous => {
                format!("{} {{ {}}}", keyword(&self.family.classes[at]), self.members(at))
            }
            // The scope avoids a name that a base class brings in.
            Kind::Class(at) if self.abilities.is_cpp => {
                format!("::{} {name}{extent}", class_name(self.number, at))
            }
            Kind::Class(at) => format!(
                "{} {} {name}{extent}",
                keyword(&self.family.classes[at]),
                class_name(self.number, at)
            ),
            Kind::Reference => format!("char &{name}"),
            Kind::Initialised => format!("char {name} = 0"),
        };
        let overlap = self.abilities.target.overlap_attribute(member.no_unique_address);
        let packed = if member.is_packed { " __attribute__((packed))" } else { "" };
        format!("{overlap}{}{declared}{packed}", self.aligned(member.align, true))
    }
}
