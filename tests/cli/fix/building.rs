//! `--build`, and what only a linked program or another compiler shows.

use super::*;

const THREE_TYPES: &str = "struct First { char a; long b; char c; } first;
struct Second { char d; double e; short f; } second;
struct Third { int g; void *h; int i; } third;
int main(void) { return 0; }
";
const BUILD: &str = "gcc -g main.c -o app";

fn built(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("main.c", source).sh(BUILD);
    folder
}

#[test]
#[ignore = "needs gcc"]
fn only_the_edit_that_fails_the_tests_is_taken_back() {
    let folder = built(THREE_TYPES);
    let report = fix(
        &folder,
        &format!("app --build '{BUILD} && grep -q \"char d; double e; short f\" main.c'"),
    );
    assert_eq!(
        ["First", "Second", "Third"].map(|name| fate(&report, name)),
        ["patched", "build_failed", "patched"]
    );
    assert_eq!(edit(&report, "Second")["status"], "reverted");
    assert_eq!(edit(&report, "First")["measured_size"], 16);
    let types = folder.types("app");
    assert_eq!(["First", "Second", "Third"].map(|name| number(&types[name]["size"])), [16, 24, 16]);
}

#[test]
#[ignore = "needs gcc"]
fn an_edit_whose_size_is_off_is_taken_back() {
    let folder = built(THREE_TYPES);
    let report = fix(&folder, &format!("app --build '{BUILD} -Dshort=__int128'"));
    assert_eq!(["First", "Second"].map(|name| fate(&report, name)), ["patched", "wrong_size"]);
    assert!(folder.text("main.c").contains("char d; double e; short f;"));
}

#[test]
#[cfg(unix)]
fn a_command_that_builds_nothing_or_always_fails_leaves_the_files_as_they_were() {
    let folder = fixture("layout.c");
    let report = fix(&folder, "layout.c.o Optional --build true");
    assert_eq!((fate(&report, "Optional"), text(&report["patch"])), ("not_rebuilt", ""));
    folder
        .padscan("fix layout.c.o Optional --build 'echo no rule; false'")
        .refuses(&["without any edit", "no rule"]);
    folder.padscan("fix layout.c.o Optional --build 'rm layout.c.o'").refuses(&["layout.c.o"]);
    assert_eq!(folder.text("layout.c"), fixture("layout.c").text("layout.c"));
}

#[test]
#[ignore = "needs gcc"]
fn a_holder_that_gains_only_with_its_member_is_patched_with_it() {
    let folder = built(
        "struct Inner { char a; int b; char c; char d[3]; int e; char f; };
struct Outer { double x; struct Inner inner; int count; double y; int last; char tail[4]; } outer;
struct Holder { double p; struct Inner held; int q; double r; int s; } holder;
struct Late { double u; int v; struct Small { char g; int h; char i; } small; double w; int z; } late;
int main(void) { return 0; }
",
    );
    assert!(optional(&folder.types("app")["Late"], "advice").is_none());
    assert_eq!(edit(&patch_and_compare(&folder, BUILD), "Late")["new_size"], 32);
}

#[test]
#[ignore = "needs gcc and g++"]
fn a_header_that_c_and_cpp_share_is_edited_once() {
    let folder = Folder::new();
    folder.write("include/shared.h", "struct Shared { char a; long b; char c; };\n");
    folder.write("one.c", "#include <shared.h>\nstruct Shared in_c = {1, 2, 3};\n");
    folder.write(
        "two.cpp",
        r#"#include <shared.h>
#include <stdio.h>
extern "C" Shared in_c;
struct Holder { Shared held; int more; } holder{{4, 5, 6}, 7};
int main() { printf("%d %d\n", in_c.c, holder.held.c); }
"#,
    );
    let report = patch_and_compare(&folder, "gcc -g -Iinclude one.c two.cpp -o app");
    assert_eq!(each(&report["edits"], "status"), ["patched"]);
}

#[test]
#[ignore = "needs gcc"]
fn public_types_and_twins_are_patched_only_when_named() {
    let folder = Folder::new();
    folder.write("api.h", "struct Api { char a; long b; char c; };\n");
    folder.write(
        "lib.c",
        "#include \"api.h\"
long get(struct Api *api) { return api->b; }
struct One { short d; double e; short f; } one;
struct Two { short d; double e; short f; } two;
struct Long { char kind; long id; char g; double h; char i; } longer;
struct Short { char kind; long id; float j; } shorter;
",
    );
    folder.sh("gcc -g -shared -fPIC lib.c -o lib.so");
    let report = fix(&folder, "lib.so");
    assert_eq!(
        ["Api", "One", "Long"].map(|name| fate(&report, name)),
        ["public", "twin", "patched"]
    );
    let report = fix(&folder, "lib.so Api One Long --write");
    assert_eq!(["Api", "One"].map(|name| fate(&report, name)), ["patched"; 2]);
    assert!(folder.text("lib.c").contains("Long { char kind; long id; "));
}

#[test]
#[ignore = "needs g++ and clang"]
fn the_other_fixes_are_made_on_request_and_measure_up() {
    let source = "struct Empty {};
struct Other {};
struct Holder { Empty policy; long value; } holder;
struct Both : Empty, Other { int only; } both;
struct Base { Base() {} char a; long b; } base;
struct Derived : Base { int c; } derived;
enum Mark { Unseen, Seen };
struct Vertex { void *data; Mark mark; bool is_dirty; int id; } vertex;
enum Code { Fine, Broken };
struct Status { void *text; Code code; short line; int file; } status = {0, Code(1000), 0, 0};
";
    let gnu = "g++ -std=c++20 -g -c main.cpp -o app.o";
    let microsoft = format!(
        "clang{} --target=x86_64-pc-windows-msvc -gcodeview -g -c main.cpp -o app.o",
        llvm_suffix()
    );
    for (kind, build, name, size) in [
        ("no-unique-address", gnu, "Holder", 8),
        ("narrow-enum", gnu, "Vertex", 16),
        ("narrow-enum", gnu, "Status", 24),
        ("free-tail", gnu, "Derived", 16),
        ("empty-bases", &microsoft, "Both", 4),
    ] {
        let folder = Folder::new();
        folder.write("main.cpp", source).sh(build);
        assert_eq!(fix(&folder, "app.o")["patch"], "");
        fix(&folder, &format!("app.o --also {kind} --build '{build}'"));
        assert_eq!(folder.types("app.o")[name]["size"], size, "{kind}");
    }
}

#[test]
#[ignore = "needs compilers"]
fn an_enum_that_another_type_holds_too_is_refused_with_its_cause() {
    let source = "enum Mark { Unseen, Seen };
struct Vertex { Mark mark; char colour; } vertex;
struct Stored { Mark mark; int id; } stored;
";
    let folder = Folder::new();
    folder.write("main.cpp", source).sh("g++ -g -c main.cpp -o app.o");
    assert_eq!(folder.types("app.o")["Vertex"]["fixes"][0]["kind"], "narrow_enum");
    let report = fix(&folder, "app.o --also narrow-enum");
    assert_eq!(edit(&report, "Vertex")["cause"], "enum_width");
    assert_eq!(report["patch"], "");
}
