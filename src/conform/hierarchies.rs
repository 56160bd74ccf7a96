//! Seeded random class hierarchies, made to exercise the rules for vtables.

use itertools::Itertools;

use crate::model::reachable;
use crate::verify::Random;

/// Classes in one hierarchy.
pub const CLASSES: usize = 8;

/// The functions that a class may declare. Three are overloads, and the last has a result that an
/// overrider may narrow.
const FUNCTIONS: [&str; 7] = ["f()", "g()", "f(int)", "h()", "f() const", "k(char *)", "r()"];
const COVARIANT: usize = FUNCTIONS.len() - 1;

/// Each result derives from the one before: at its start, after other data, and virtually.
pub const PRELUDE: &str = "\
void *operator new(decltype(sizeof 0), int);
struct R0 { int a; }; struct R1 : R0 { int b; }; struct Front { int c; };
struct R2 : Front, R1 {}; struct R3 : virtual R2 {} result;
";
const RESULTS: usize = 4;

#[derive(Clone, Default)]
struct Class {
    /// Each with whether it is virtual.
    bases: Vec<(usize, bool)>,
    /// In order of declaration, each with whether it is pure. None is the destructor.
    functions: Vec<(Option<usize>, bool)>,
    has_data: bool,
    has_constructor: bool,
    /// It or a base has a pure function.
    may_be_abstract: bool,
    /// Which of the results it has for the covariant function.
    result: usize,
    /// For each function: the class or a base declares it.
    declared: [bool; FUNCTIONS.len()],
    /// For each function: a virtual base declares it.
    shared: [bool; FUNCTIONS.len()],
    /// For each function: the class or a base overrides that of a virtual base.
    overrides_shared: [bool; FUNCTIONS.len()],
}

pub struct Hierarchy {
    classes: Vec<Class>,
    number: usize,
}

impl Hierarchy {
    /// The same seed and number always give the same hierarchy.
    pub fn random(seed: u64, number: usize, is_msvc: bool) -> Self {
        let random = &mut Random::new(seed, !(number as u64));
        let virtual_percent = random.pick(&[0, 30, 50, 80]).unwrap_or(0);
        let most_bases = random.pick(&[1, 2, 3, 3]).unwrap_or(1);
        // MSVC refuses a class in which two paths to a virtual base each narrow a result.
        let narrows = random.chance(40) && (!is_msvc || virtual_percent == 0 || most_bases == 1);
        let mut classes: Vec<Class> = Vec::new();
        for position in 0..CLASSES {
            let mut class = Class { has_data: random.chance(55), ..Class::default() };
            for _ in 0..random.below(most_bases + 1).min(position) {
                let base = random.below(position);
                if class.bases.iter().all(|&(other, _)| other != base) {
                    class.bases.push((base, random.chance(virtual_percent)));
                }
            }
            class.add_functions(&classes, random, narrows);
            classes.push(class);
        }
        Self { classes, number }
    }

    pub fn name(&self, class: usize) -> String {
        format!("H{class}_{}", self.number)
    }

    pub fn source(&self) -> String {
        (0..CLASSES).map(|class| self.definition(class)).collect()
    }

    /// The source of one class and of its bases.
    pub fn excerpt(&self, class: usize) -> String {
        let needed =
            reachable([class], |outer| self.classes[outer].bases.iter().map(|base| base.0));
        needed.into_iter().sorted().map(|class| self.definition(class)).collect()
    }

    /// A constructor, or a `new`, brings the class's tables into the object file.
    fn definition(&self, position: usize) -> String {
        let (class, name) = (&self.classes[position], self.name(position));
        let base = |&(base, is_virtual): &(usize, bool)| {
            format!("{}{}", if is_virtual { "virtual " } else { "" }, self.name(base))
        };
        let bases = class.bases.iter().map(base).reduce(|one, other| format!("{one}, {other}"));
        let function = |&(function, is_pure): &(Option<usize>, bool)| match function {
            None => format!("virtual ~{name}() {{}} "),
            Some(function) => {
                let result = if function == COVARIANT { class.result } else { 0 };
                format!(
                    "virtual R{result} *{} {} ",
                    FUNCTIONS[function],
                    if is_pure { "= 0;" } else { "{ return 0; }" }
                )
            }
        };
        let (constructor, user) = match class.has_constructor {
            true => (format!("{name}(); "), format!("{name}::{name}() {{}}")),
            false => (String::new(), format!("void *make_{name}() {{ return new (0) {name}; }}")),
        };
        let (bases, data) = (
            bases.map(|list| format!(" : {list}")).unwrap_or_default(),
            if class.has_data { "int m; " } else { "" },
        );
        let functions: String = class.functions.iter().map(function).collect();
        format!("struct {name}{bases} {{ {constructor}{functions}{data}}}; {user}\n")
    }
}

impl Class {
    fn add_functions(&mut self, earlier: &[Self], random: &mut Random, narrows: bool) {
        let bases: Vec<(&Self, bool)> =
            self.bases.iter().map(|&(base, is_virtual)| (&earlier[base], is_virtual)).collect();
        self.result = bases.iter().map(|(base, _)| base.result).max().unwrap_or(0);
        let percent = random.pick(&[0, 15, 30, 50]).unwrap_or(0);
        for function in 0..FUNCTIONS.len() {
            // Two overriders of one virtual base's function need a final one.
            let rivals = bases.iter().filter(|(base, _)| base.overrides_shared[function]).count();
            let declares = rivals > 1 || random.chance(percent);
            self.shared[function] = bases.iter().any(|&(base, is_virtual)| {
                base.shared[function] || (is_virtual && base.declared[function])
            });
            self.declared[function] =
                declares || bases.iter().any(|(base, _)| base.declared[function]);
            self.overrides_shared[function] = rivals > 0 || (declares && self.shared[function]);
            if declares {
                self.functions.insert(
                    random.below(self.functions.len() + 1),
                    (Some(function), random.chance(6)),
                );
            }
            if declares && narrows && function == COVARIANT {
                self.result = (self.result + random.below(3)).min(RESULTS - 1);
            }
        }
        if random.chance(15) {
            self.functions.insert(random.below(self.functions.len() + 1), (None, false));
        }
        self.may_be_abstract = self.functions.iter().any(|&(_, is_pure)| is_pure)
            || bases.iter().any(|(base, _)| base.may_be_abstract);
        self.has_constructor = self.may_be_abstract || random.chance(35);
    }
}
