//! `--measure` and `--census`: the edits that a real heap asks for.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const BUILD: &str = "g++ -std=c++17 -g main.cpp -o app";

/// `./app` makes tasks that are nearly all empty, and `./app fill` gives each of them some values.
fn program(members: &str, methods: &str, fill: &str, uses: &str) -> String {
    format!(
        "#include <algorithm>
#include <cstdio>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>
enum State {{ Idle, Busy, Done }};
enum Colour {{ Red, Green }};
template <class C> long total(const C &all) {{ long sum = 0; for (auto one : all) sum += one; return sum; }}
struct Task {{
    explicit Task(int id) : id(id) {{}}
    {methods}
    int id;
    {members}
}};
struct Unused {{ char a; long b; char c; }} unused;
std::vector<Task> &tasks = *new std::vector<Task>;
int main(int count, char **) {{
    long sum = 0;
    tasks.reserve(20000);
    for (int id = 0; id < 20000; id++) {{
        Task task(id);
        if (id % (count > 1 ? 2 : 1000) == 0) {{ {fill} }}
        {uses}
        tasks.push_back(task);
    }}
    printf(\"%ld\\n\", sum);
}}
"
    )
}

fn measured(source: &str, build: &str) -> (Folder, Value) {
    let folder = Folder::new();
    folder.write("main.cpp", source).sh(BUILD);
    let report = fix(&folder, &format!("app --build '{build}' --measure ./app"));
    (folder, report)
}

fn waiting(methods: &str, uses: &str) -> String {
    program(
        "std::list<int> waits;\n    std::map<int, int> notes;",
        methods,
        "task.waits.push_back(id); task.notes[1] = 2;",
        uses,
    )
}

#[test]
#[ignore = "needs g++ and libclang"]
fn the_edits_that_have_weight_are_made_and_measured() {
    let (folder, report) =
        measured(&waiting("", "sum += total(task.waits) + task.notes.size();"), BUILD);
    assert_eq!(each(&report["edits"], "type"), ["Task"]);
    let (task, costs) = (edit(&report, "Task"), &report["measured"]);
    assert_eq!(task["measured_size"], 24);
    let freed = number(&costs["before"]["live_bytes"]) - number(&costs["after"]["live_bytes"]);
    assert!(freed.abs_diff(number(&task["saves_bytes"])) < freed / 20, "{report:#}");
    assert!(folder.text("main.cpp").contains("total(task.waits.get()) + task.notes.get().size()"));
}

#[test]
#[ignore = "needs g++ and libclang"]
fn an_edit_that_does_not_hold_on_the_workload_is_taken_back() {
    for (uses, cause) in [
        ("sum += sizeof task;", "output_changed"),
        ("task.waits = {}; task.notes = {};", "no_saving"),
    ] {
        let source = waiting("", uses);
        let (folder, report) = measured(&source, BUILD);
        assert_eq!((fate(&report, "Task"), folder.text("main.cpp")), (cause, source));
    }
}

#[test]
#[ignore = "needs g++ and libclang"]
fn a_saved_census_chooses_the_edits_and_a_lasting_reference_refuses_them() {
    let folder = Folder::new();
    let references = "const std::list<int> &all() const { return waits; } auto first() { return notes.begin(); }";
    let search = "template <class K> bool has(K key) { return std::find(waits.begin(), waits.end(), key) != waits.end(); } auto first() { return notes.begin(); }";
    for (methods, expected) in [(search, "patched"), (references, "lasting_use")] {
        folder.write("main.cpp", waiting(methods, "")).sh(BUILD);
        folder.sh("$PADSCAN heap --format json -- ./app > census.json");
        let report = fix(&folder, "app --census census.json");
        assert_eq!(fate(&report, "Task"), expected);
        assert!(number(&edit(&report, "Task")["saves_bytes"]) > 300_000);
    }
    folder.padscan("fix app --census main.cpp").refuses(&["main.cpp", "heap --format json"]);
}

#[test]
#[ignore = "needs g++ and libclang"]
fn nothing_is_built_if_nothing_has_weight() {
    let (folder, report) = measured(&program("", "", "", ""), "touch built");
    assert!(text(&report["warnings"][0]).contains("nothing is built"));
    assert!(!folder.path("built").exists());
}

/// A member, the code that fills it, and uses of it. `M` stands for the member of `task`.
const MEMBERS: [(&str, &str, &[&str]); 7] = [
    (
        "std::vector<int>",
        "M.push_back(id); M.insert(M.end(), 7);",
        &[
            "sum += total(M);",
            "for (int &one : M) sum += ++one;",
            "if (!M.empty()) sum += M[0] + M.back();",
            "std::sort(M.begin(), M.end());",
            "if (id % 3 == 0) M.clear();",
        ],
    ),
    (
        "std::list<int>",
        "M.push_front(id); M.emplace_back(3);",
        &[
            "sum += total(M);",
            "M.remove(3); sum += M.size();",
            "{ auto copy = M; copy.push_back(1); sum += total(copy) + total(M); }",
        ],
    ),
    (
        "std::map<int, int>",
        "M[id % 5] = id; M.emplace(9, 1);",
        &[
            "sum += M.count(9);",
            "{ auto found = M.find(9); if (found != M.end()) sum += found->second++; }",
            "M.erase(9); sum += M.size();",
        ],
    ),
    (
        "std::string",
        "M = \"a name that is too long to lie inline\"; M += char('a' + id % 26);",
        &["sum += M.length() + M.c_str()[0];", "sum += M == \"x\";", "sum += (M + \"y\").size();"],
    ),
    (
        "std::optional<std::string>",
        "M = \"text\";",
        &[
            "if (M) sum += M->size();",
            "sum += M.value_or(\"no\").size();",
            "if (id % 3 == 0) M.reset();",
        ],
    ),
    (
        "State",
        "M = id % 3 ? Busy : Done;",
        &["sum += M == Done;", "switch (M) { case Busy: sum += 2; break; default: break; }"],
    ),
    ("Colour", "M = Green;", &["sum += M == Green;"]),
];
const WHOLE_USES: [&str; 3] = [
    "{ Task copy = task; task = Task(id); task = copy; }",
    "{ Task moved = std::move(task); task = std::move(moved); }",
    "{ Task other(1); std::swap(task, other); std::swap(task, other); }",
];

#[test]
#[ignore = "needs g++ and libclang"]
fn random_programs_print_the_same_also_when_their_members_are_filled() {
    let mut changes = String::new();
    for seed in random::seeds() {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let (mut members, mut fill, mut uses) = (String::new(), String::new(), String::new());
        for (number, (ty, filling, own)) in MEMBERS.iter().enumerate() {
            let named = |code: &str| code.replace('M', &format!("task.m{number}"));
            write!(members, "{ty} m{number}{{}};\n    ").unwrap();
            fill += &named(filling);
            for _ in 0..3 {
                writeln!(
                    uses,
                    "{}",
                    if below(5) == 0 {
                        WHOLE_USES[below(3)].to_owned()
                    } else {
                        named(own[below(own.len())])
                    }
                )
                .unwrap();
            }
        }
        // The members are filled in a method, so that the reads in `main` are on their own.
        let method = format!("void fill() {{ Task &task = *this; {fill} }}");
        let folder = Folder::new();
        folder.write("main.cpp", program(&members, &method, "task.fill();", &uses));
        let before = folder.sh(&format!("{BUILD}; ./app; ./app fill"));
        folder.sh("$PADSCAN heap --format json -- ./app > census.json");
        let report = fix(&folder, "app --census census.json --write");
        let after =
            folder.sh(&format!("{BUILD} -fsanitize=address -Wall -Werror; ./app; ./app fill"));
        assert_eq!(after, before, "seed {seed}\n{}", text(&report["patch"]));
        changes += &edit(&report, "Task")["changes"].to_string();
    }
    assert!(
        changes.contains("behind a pointer") && changes.contains("narrow the enum"),
        "{changes}"
    );
}
