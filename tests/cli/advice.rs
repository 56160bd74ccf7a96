//! Advice is applied to the source as it is printed, and the compiler must agree with each size.

use serde_json::Value;

use crate::support::*;

struct Project {
    folder: Folder,
    toolchain: &'static str,
    file: &'static str,
    source: String,
}

impl Project {
    fn new(toolchain: &'static str, file: &'static str, source: &str) -> Self {
        let folder = Folder::new();
        folder.write(file, source).build(toolchain, file, "", "app.dll");
        Self { folder, toolchain, file, source: source.to_owned() }
    }

    fn suggest(&self, arguments: &str) -> Value {
        self.folder.json(&format!("suggest app.dll {arguments}"))["types"][0].take()
    }

    fn edited(&self, old: &str, new: &str) -> Self {
        assert!(self.source.contains(old), "{old}");
        Self::new(self.toolchain, self.file, &self.source.replace(old, new))
    }

    /// Pastes the advised declaration over the line that declares the type.
    fn advised(&self, entry: &Value) -> Self {
        let old = self.source.lines().nth(number(&entry["source"]["line"]) as usize - 1).unwrap();
        let new: Vec<_> = list(&entry["advice"]["declaration"]["new"]).iter().map(text).collect();
        self.edited(old, &new.join("\n"))
    }

    /// `promise` is a piece of advice or a fix for `name`.
    fn keeps(&self, name: &str, promise: &Value, knock_on: &[&str]) {
        let types = self.folder.types("app.dll");
        assert_eq!(types[name]["size"], promise["size"], "{promise}");
        let resized = optional_list(promise, "knock_on");
        let mut listed: Vec<_> = resized.iter().map(|other| text(&other["name"])).collect();
        listed.sort_unstable();
        assert_eq!(listed, knock_on);
        for other in resized {
            assert_eq!(types[text(&other["name"])]["size"], other["new_size"], "{other}");
        }
    }
}

fn fix<'a>(entry: &'a Value, kind: &str) -> &'a Value {
    let found = list(&entry["fixes"]).iter().find(|fix| fix["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} fix for {entry}"))
}

#[test]
#[ignore = "needs compilers"]
fn the_pasted_declaration_shrinks_the_type_and_all_that_hold_it() {
    let source = "struct Ring;
        class Cell { char a; public: void (*call)(int, char *); protected: short s[3][1]; union { int i; float f; }; Ring *(*rings)[2]; unsigned flag : 1; alignas(16) double d; char z; };
        struct Row { Cell cells[3]; } row;
        struct Sheet : Row { char c; } sheet;";
    for toolchain in ["gcc", "clang", "i686"] {
        let project = Project::new(toolchain, "a.cpp", source);
        let entry = project.suggest("Cell");
        project.advised(&entry).keeps("Cell", &entry["advice"], &["Row", "Sheet"]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn fixed_members_stay_and_false_sharing_is_ranked_apart() {
    let source = "
        struct packet { char a; long n; char b; long body[]; };
        struct hot { char cold; _Alignas(64) long counter; };
        struct packet *packet; struct hot hot;";
    let project = Project::new("gcc", "a.c", source);
    let entry = project.suggest("packet");
    assert_eq!(entry["advice"]["order"][3], "body");
    project.advised(&entry).keeps("packet", &entry["advice"], &[]);
    let entry = project.suggest("hot");
    assert!(each(&entry["advice"]["risks"], "kind").contains(&"false_sharing"));
    project.advised(&entry).keeps("hot", &entry["advice"], &[]);
    assert_eq!(each(&project.folder.json("app.dll")["types"], "name"), ["packet", "hot"]);
}

#[test]
#[ignore = "needs compilers"]
fn bases_are_reordered_where_that_helps() {
    let source = "struct A { char a; }; struct B { double b; }; struct C { char c; };
        struct All : A, B, C { int n; };
        All all;";
    for toolchain in ["gcc", "msvc64"] {
        let project = Project::new(toolchain, "a.cpp", source);
        let entry = project.suggest("All");
        assert_eq!(list(&entry["advice"]["base_order"]).len(), 3);
        project.advised(&entry).keeps("All", &entry["advice"], &[]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn one_order_serves_every_instance_of_a_template_and_every_target() {
    let source = "template <class T> struct Pair { char a; T value; char b; };
        Pair<long> wide; Pair<short> narrow; Pair<char> tight;
        struct Mixed { int n; long long wide; void *pointer; };
        Mixed mixed;";
    let project = Project::new("gcc", "a.cpp", source);
    let report = project.folder.json("suggest app.dll");
    let [wide, narrow] = list(&report["types"]) else { panic!("{report}") };
    assert_eq!(wide["advice"]["order"], narrow["advice"]["order"]);
    assert_eq!(wide["advice"]["other_instances"], 2);

    let entry = project.suggest("Mixed --target arm-linux-gnueabihf");
    let promise = fix(&entry, "other_targets");
    let declare = |name| {
        ["int n;", "long long wide;", "void *pointer;"]
            .into_iter()
            .find(|line| line.ends_with(&format!("{}{}", text(name), ';')))
            .unwrap()
    };
    let members: String = list(&promise["order"]).iter().map(declare).collect();
    let edited = source.replace("int n; long long wide; void *pointer;", &members);
    Project::new("gcc", "a.cpp", &edited).keeps("Mixed", promise, &[]);
    let on_arm = Project::new("arm", "a.cpp", &edited).folder.types("app.dll");
    assert_eq!(on_arm["Mixed"]["size"], promise["targets"][0]["new_size"]);
}

#[test]
#[ignore = "needs compilers"]
fn each_other_fix_compiles_to_its_size() {
    let holder = "struct Holder { T two[2]; } holder;";
    #[rustfmt::skip]
    let fixes = [
        ("gcc", "no_unique_address", "struct E {}; struct T { E e; long n; };", "E e;", "[[no_unique_address]] E e;"),
        ("clang", "no_unique_address", "struct P { P() {} long n; char c; }; struct T { P p; char c; };", "P p;", "[[no_unique_address]] P p;"),
        ("msvc64", "no_unique_address", "struct E {}; struct T { E e; double n; };", "E e;", "[[msvc::no_unique_address]] E e;"),
        ("msvc64", "empty_bases", "struct E {}; struct F {}; struct T : E, F { int n; };", "struct T", "struct __declspec(empty_bases) T"),
        ("gcc", "non_pod_base", "struct P { long n; char c; }; struct T : P { char d; };", "long n;", "P() {} long n;"),
        ("msvc32", "bit_field_types", "struct T { char a : 1; unsigned b : 12; char c : 1; };", "char a : 1; unsigned b : 12; char c", "short a : 1; unsigned short b : 12; short c"),
    ];
    for (toolchain, kind, source, old, new) in fixes {
        let project = Project::new(toolchain, "a.cpp", &format!("{source}\n{holder}"));
        let entry = project.suggest("T");
        assert!(number(&fix(&entry, kind)["size"]) < number(&entry["size"]));
        project.edited(old, new).keeps("T", fix(&entry, kind), &["Holder"]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_base_can_free_its_tail_and_keep_its_size() {
    let source =
        "struct Base { Base() {} char c; long n; }; struct Derived : Base { int more; } derived;";
    let project = Project::new("gcc", "a.cpp", source);
    let entry = project.suggest("Base");
    assert_eq!(fix(&entry, "free_tail")["order"], serde_json::json!(["n", "c"]));
    let edited = project.edited("char c; long n;", "long n; char c;");
    edited.keeps("Base", fix(&entry, "free_tail"), &["Derived"]);
}

#[test]
#[ignore = "needs compilers"]
fn boxing_a_rust_variant_gives_its_size() {
    let source = "pub enum Event { Quit, Key(u32), Move(u64), Frame([u64; 32]) } #[no_mangle] pub fn keep(_: &Event) {}";
    let project = Project::new("rustc", "a.rs", source);
    let entry = project.suggest("a::Event");
    project.edited("[u64; 32]", "Box<[u64; 32]>").keeps(
        "a::Event",
        fix(&entry, "box_variant"),
        &[],
    );
}

#[test]
#[ignore = "needs compilers"]
fn globals_count_and_shared_lines_are_listed_on_request() {
    let source = "#include <pthread.h>\n#include <stdatomic.h>
        struct few { char a; long double n; char b; } few;
        struct many { char a; int n; char b; } many[100];
        struct queue { atomic_int head; char gap[28]; pthread_mutex_t lock; } queue;";
    let project = Project::new("gcc", "a.c", source);
    let first = &project.folder.json("app.dll")["types"][0];
    assert!(first["name"] == "many" && first["advice"]["total_bytes"] == 400, "{first}");
    let ran = project.folder.padscan("app.dll --cache-report").exits(0);
    ran.prints(&["share cache line 0: head, lock", "on two cache lines: lock"]);
}
