//! Source files and headers as input, and what is read from ordinary C++.

use crate::support::*;

#[test]
#[ignore = "needs compilers"]
fn a_header_keeps_its_unused_types() {
    let folder = Folder::new();
    folder.write("shapes.h", "class Circle { char c; double r; public: virtual ~Circle(); };");
    folder.write("-plain.h", "struct plain { char c; long n; };");
    for (arguments, size) in [
        ("shapes.h Circle", 24),
        ("shapes.h Circle --cc clang$V", 24),
        ("shapes.h Circle --cc 'clang-cl$V'", 24),
        ("./-plain.h plain --cc i686-linux-gnu-gcc", 8),
    ] {
        assert_eq!(folder.json(&format!("show {arguments}"))["types"][0]["size"], size);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}

#[test]
#[ignore = "needs compilers"]
fn a_compilation_database_supplies_flags_and_never_a_program() {
    let folder = Folder::new();
    folder.write("include/count.h", "#define COUNT (2 * HALF)");
    folder.write("src/a.c", "#include <count.h>\nstruct table { int rows[COUNT]; };");
    folder.padscan("src/a.c").refuses(&["src/a.c", "count.h", "compile_commands.json"]);
    let command = "./absent-cc -I../include -DHALF=5 -fplugin=absent.so -c ../src/a.c -o a.o";
    let entry = serde_json::json!([{"directory": folder.path("build"), "file": "../src/a.c", "command": command}]);
    folder.write("build/compile_commands.json", entry.to_string());
    assert_eq!(folder.types("src/a.c")["table"]["size"], 40);
}

#[test]
#[ignore = "needs compilers"]
fn library_types_fold_away_and_local_types_are_found() {
    let source = "#include <map>\n#include <memory>\n#include <string>
        struct User { bool on; std::string name; bool off; std::unique_ptr<int> p; std::map<int, int> m; } user;
        int count(void *raw) { struct Local { char a; long b; char c; }; return ((Local *)raw)->c; }";
    for toolchain in ["gcc", "clang", "mingw"] {
        let folder = Folder::new();
        folder.write("a.cpp", source).build(toolchain, "a.cpp", "", "app.dll");
        let report = folder.json("app.dll");
        let mut names = each(&report["types"], "name");
        names.sort_unstable();
        assert!(names.len() == 2 && names[0] == "User" && names[1].ends_with("Local"), "{names:?}");
        assert!(number(&report["summary"]["folded"]) > 20);
        folder.padscan("verify app.dll --all").exits(0);
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_base_is_resolved_from_another_unit_and_rival_layouts_are_both_kept() {
    let folder = Folder::new();
    let host = "struct Host { virtual ~Host(); long state; };";
    folder.write("a.cpp", format!("{host} Host::~Host() {{}} struct Twin {{ int n; }} one;"));
    folder.write(
        "b.cpp",
        format!("{host} struct Plugin : Host {{ long own; }} p; struct Twin {{ long n; }} two;"),
    );
    folder.sh("g++ -g -shared -fPIC a.cpp b.cpp -o app");
    assert_eq!(folder.types("app")["Plugin"]["verdict"]["status"], "match");
    let ran = folder.padscan("show app Twin --format json").warns(&["one-definition rule: Twin"]);
    assert_eq!(list(&ran.json()["types"]).len(), 2);
}

#[test]
#[ignore = "needs compilers"]
fn coroutine_frames_and_closures_cost_no_type_and_are_no_mismatch() {
    let source = "#include <coroutine>
        struct Task { struct promise_type {
            Task get_return_object() { return {}; } void return_void() {} void unhandled_exception() {}
            std::suspend_never initial_suspend() { return {}; } std::suspend_never final_suspend() noexcept { return {}; }
        }; };
        struct Job { char a; long b; char c; };
        Task run(Job job) { co_await std::suspend_always{}; }
        template <class... T> auto later(T... all) { return [&] { return (all + ...); }; }
        auto closure = later(1, 2, 3);";
    for (toolchain, flags) in [("gcc", ""), ("clang", ""), ("clang", "-O0 -fdebug-types-section")] {
        let folder = Folder::new();
        folder.write("a.cpp", source).build(toolchain, "a.cpp", flags, "app");
        assert_eq!(folder.types("app")["Job"]["size"], 24);
        folder.padscan("verify app --all").exits(0);
    }
}

#[test]
#[ignore = "needs compilers"]
fn one_huge_compressed_unit_reads_alike_on_any_number_of_threads() {
    let folder = Folder::new();
    let structs = (1..=9000).map(|at| format!("struct s{at} {{ char c[{at}]; }} *v{at};\n"));
    folder.write("a.c", structs.collect::<String>()).build("gcc", "a.c", "-gz", "app");
    let [one, many] =
        [1, 3].map(|jobs| folder.padscan(&format!("app --all --format json -j {jobs}")));
    assert!(many.out.contains(r#""name":"s9000""#) && one.exits(0).out == many.out);
}
