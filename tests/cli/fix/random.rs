//! Random programs print the same after the patch. `PADSCAN_SEEDS=1..200` runs more of them.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::routes::*;
use super::*;

const TYPES: usize = 24;
const SCALARS: [&str; 7] = ["char", "char", "short", "int", "long", "double", "unsigned char"];
const PRELUDE: &str = "#include <stddef.h>
#include <stdio.h>
#include <string.h>
#define SAME(x) x
static int calls;
static char next(void) { return (char)(++calls % 100); }
";
/// A few lines stand in for the standard library, which takes long to compile.
const CPP_PRELUDE: &str = "#include <compare>
template <class T> struct Noisy {
    T id;
    Noisy(T given = 0) : id(given) { printf(\"+%g \", (double)id); }
    ~Noisy() { printf(\"-%g \", (double)id); }
    auto operator<=>(const Noisy &) const = default;
};
template <class T> struct Sink { T take(T value) { return value; } };
";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Scalar,
    Array,
    Noisy,
    Nested(usize),
}

struct Generator {
    random: TestRng,
    is_cpp: bool,
    /// Each aggregate's number, and its members.
    aggregates: Vec<(usize, Vec<(String, Kind)>)>,
    header: String,
    body: String,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn number(&mut self) -> String {
        match self.below(40) {
            0 => "next()".to_owned(),
            1 => format!("SAME({})", self.below(100)),
            _ => (1 + self.below(100)).to_string(),
        }
    }

    fn value(&mut self, kind: Kind) -> String {
        match kind {
            Kind::Scalar | Kind::Noisy => self.number(),
            Kind::Array => format!("{{{}, {}}}", self.number(), self.number()),
            Kind::Nested(aggregate) => self.list(aggregate),
        }
    }

    /// Whole or partial, by position or by name, on one line or on many.
    fn list(&mut self, aggregate: usize) -> String {
        let members = self.aggregates[aggregate].1.clone();
        let count = if self.below(4) == 0 { 1 + self.below(members.len()) } else { members.len() };
        let (is_designated, separator) =
            (self.below(4) == 0, [", ", ",\n        ", ", /* note */ "][self.below(3)]);
        let mut item = |(name, kind): &(String, Kind)| {
            let designator = if is_designated { format!(".{name} = ") } else { String::new() };
            designator + &self.value(*kind)
        };
        format!(
            "{{{}}}",
            members[..count].iter().map(&mut item).collect::<Vec<_>>().join(separator)
        )
    }

    /// The members, their declarations, and the statements that print them.
    fn members(&mut self, number: usize, is_class: bool) -> (Vec<(String, Kind)>, String, String) {
        let (mut members, mut declared, mut printed) = (Vec::new(), String::new(), String::new());
        let line_end = if self.below(5) == 0 { " " } else { "\n    " };
        while members.len() < 3 || self.below(4) > 0 && members.len() < 9 {
            let scalar = SCALARS[self.below(SCALARS.len())];
            let (kind, ty) = match self.below(12) {
                0 => (Kind::Array, scalar.to_owned()),
                1 if !self.aggregates.is_empty() => {
                    let aggregate = self.below(self.aggregates.len().min(4));
                    (Kind::Nested(aggregate), format!("struct T{}", self.aggregates[aggregate].0))
                }
                2..=4 if is_class => (Kind::Noisy, format!("Noisy<{scalar}>")),
                _ => (Kind::Scalar, scalar.to_owned()),
            };
            let mut declarators = Vec::new();
            for _ in 0..1 + usize::from(self.below(5) == 0) {
                let name = format!("m{number}_{}", members.len());
                let has_default = self.is_cpp && (is_class || self.below(6) == 0);
                let default =
                    if has_default { format!(" = {}", self.value(kind)) } else { String::new() };
                declarators.push(format!(
                    "{name}{}{default}",
                    if kind == Kind::Array { "[2]" } else { "" }
                ));
                printed += &match kind {
                    Kind::Scalar => format!("printf(\"%g \", (double)v->{name});"),
                    Kind::Noisy => format!("printf(\"%g \", (double)v->{name}.id);"),
                    Kind::Array => {
                        format!("printf(\"%g %g \", (double)v->{name}[0], (double)v->{name}[1]);")
                    }
                    Kind::Nested(inner) => {
                        format!("print{}(&v->{name});", self.aggregates[inner].0)
                    }
                };
                members.push((name, kind));
            }
            let label =
                if is_class { ["", "", "private: ", "public: "][self.below(4)] } else { "" };
            let (before, after) =
                [("", ""), ("", ""), ("/* about */ ", ""), ("", " // remark\n")][self.below(4)];
            write!(declared, "{line_end}{label}{before}{ty} {};{after}", declarators.join(", "))
                .unwrap();
        }
        (members, declared, printed)
    }

    fn add_class(&mut self, number: usize) {
        let (members, declared, printed) = self.members(number, true);
        let (mut entries, mut earlier) = (Vec::new(), None::<&String>);
        for (name, kind) in &members {
            match (kind, self.below(5), earlier) {
                (Kind::Scalar | Kind::Noisy, 0, Some(other)) => {
                    entries.push(format!("{name}({other} + 1)"))
                }
                (Kind::Scalar | Kind::Noisy, 1..=3, _) => {
                    entries.push(format!("{name}({} + given)", self.number()))
                }
                _ => {}
            }
            earlier = Some(name).filter(|_| *kind == Kind::Scalar).or(earlier);
        }
        let list = if entries.is_empty() {
            String::new()
        } else {
            format!(": {}", entries.join(",\n      "))
        };
        writeln!(
            self.header,
            "class T{number} {{{declared}\npublic:\n    T{number}(int given);\n    static void print(T{number} *v) {{ {printed} }}\n}};
inline T{number}::T{number}(int given)\n    {list} {{}}"
        )
        .unwrap();
        writeln!(self.body, "{{ T{number} object(3); T{number}::print(&object); }}").unwrap();
    }

    /// The address of a new object travels a few routes, and is then used in one way.
    fn journey(&mut self, number: usize, members: &[(String, Kind)]) -> String {
        // A static object's padding is zero, so its bytes are the same in every run.
        let mut code = "static TYPE object; void *p0 = &object;".to_owned();
        for (name, _) in members.iter().filter(|(_, kind)| *kind == Kind::Scalar) {
            write!(code, " object.{name} = {};", 1 + self.below(100)).unwrap();
        }
        let routes = [&ROUTES[..], if self.is_cpp { &CPP_ROUTES } else { &[] }].concat();
        let mut steps: Vec<&str> =
            (0..self.below(4)).map(|_| routes[self.below(routes.len())]).collect();
        let ends = if self.below(3) == 0 { &DEPENDENT[..] } else { &HARMLESS };
        steps.push(ends[self.below(ends.len())]);
        for (done, step) in steps.into_iter().enumerate() {
            code += &format!("\n{step}")
                .replace('@', &format!("p{done}"))
                .replace('$', &(done + 1).to_string());
        }
        format!("{code} print{number}(&object);").replace("TYPE", &format!("struct T{number}"))
    }

    fn add_aggregate(&mut self, number: usize) {
        let (members, declared, printed) = self.members(number, false);
        let is_flat = members.iter().all(|(_, kind)| *kind == Kind::Scalar);
        let is_compared = self.is_cpp && is_flat && self.below(4) == 0;
        let comparison = if is_compared {
            format!("auto operator<=>(const T{number} &) const = default;\n")
        } else {
            String::new()
        };
        writeln!(self.header, "struct T{number} {{{declared}\n{comparison}}};\nstatic void print{number}(const struct T{number} *v) {{ {printed} }}").unwrap();
        self.aggregates.push((number, members.clone()));
        let journey = self.journey(number, &members);
        writeln!(self.body, "{{ {journey} }}").unwrap();
        for _ in 0..2 {
            let [one, other] = [(); 2].map(|()| self.list(self.aggregates.len() - 1));
            let (ty, print) = (format!("struct T{number}"), format!("print{number}"));
            let both = format!("{ty} a = {one}, b = {other};");
            let (first, member) = (&members[0].0, members[self.below(members.len())].0.clone());
            let names: Vec<String> =
                (0..members.len()).map(|position| format!("n{position}")).collect();
            let code = match (self.below(24), self.is_cpp) {
                _ if is_compared => format!("{both} printf(\"%d \", a < b);"),
                (0, _) => format!("{both} memcpy(&a, &b, offsetof({ty}, {member})); {print}(&a);"),
                (1, _) => format!(
                    "{both} memset(&a.{member}, 0, (char *)(&a + 1) - (char *)&a.{member}); {print}(&a);"
                ),
                (2, _) if is_flat => {
                    format!("{both} printf(\"%g \", (double)*(__typeof__(a.{first}) *)&a);")
                }
                (3, _) => format!(
                    "\n#define MADE{number} {}\n{ty} a = MADE{number}; {print}(&a);\n#undef MADE{number}\n",
                    one.replace('\n', "")
                ),
                (4..=9, _) => {
                    format!("{ty} a[] = {{{one}, {other}}}; {print}(&a[0]); {print}(&a[1]);")
                }
                (10..=14, false) => format!("{print}(&({ty}){one});"),
                (10..=12, true) => format!("auto a = Sink<T{number}>().take({one}); {print}(&a);"),
                (13..=15, true) if is_flat => format!(
                    "auto [{}] = T{number}{one}; printf(\"%g %g \", (double)n0, (double)n2);",
                    names.join(", ")
                ),
                (16, true) => {
                    format!("auto a = []() -> T{number} {{ return {one}; }}(); {print}(&a);")
                }
                _ => format!("{both} {print}(&a); {print}(&b);"),
            };
            writeln!(self.body, "{{ {code} }}").unwrap();
        }
    }
}

pub fn seeds() -> std::ops::Range<u32> {
    let given = std::env::var("PADSCAN_SEEDS").unwrap_or("1..4".to_owned());
    let (first, end) = given.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn assert_random_programs_print_the_same(is_cpp: bool) {
    let (mut patched, mut skipped) = (0, 0);
    for seed in seeds() {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
        let header =
            [PRELUDE, HELPERS, CPP_PRELUDE, CPP_HELPERS][..if is_cpp { 4 } else { 2 }].concat();
        let mut generator =
            Generator { random, is_cpp, aggregates: Vec::new(), header, body: String::new() };
        for number in 0..TYPES {
            if is_cpp && generator.below(3) == 0 {
                generator.add_class(number)
            } else {
                generator.add_aggregate(number)
            }
        }
        let (name, compiler) =
            if is_cpp { ("main.cpp", "g++ -std=c++20 -Werror=reorder") } else { ("main.c", "gcc") };
        let folder = Folder::new();
        folder.write("types.h", &generator.header);
        folder.write(
            name,
            format!("#include \"types.h\"\nint main(void) {{\n{}}}\n", generator.body),
        );
        println!("seed {seed}");
        let report = patch_and_compare(&folder, &format!("{compiler} -g {name} -o app"));
        patched +=
            each(&report["edits"], "status").iter().filter(|&&status| status == "patched").count();
        skipped +=
            each(&report["edits"], "status").iter().filter(|&&status| status == "skipped").count();
    }
    println!("{patched} patched, {skipped} skipped");
    assert!(2 * patched > skipped);
}

#[test]
#[ignore = "needs gcc and libclang"]
fn in_c() {
    assert_random_programs_print_the_same(false);
}

#[test]
#[ignore = "needs g++ and libclang"]
fn in_cpp() {
    assert_random_programs_print_the_same(true);
}
