//! What counts as a change of layout.

use serde_json::Value;

use crate::support::*;

fn changes(old: &str, new: &str) -> Value {
    let folder = Folder::new();
    folder.write("a.cpp", old).build("gcc", "a.cpp", "", "old.so");
    folder.write("a.cpp", new).build("gcc", "a.cpp", "", "new.so");
    folder.padscan("diff old.so new.so --format json").exits(1).json()["changes"].take()
}

#[test]
fn gcc_and_clang_agree() {
    let folder = Folder::prebuilt();
    folder.padscan("diff shop-gcc.so shop-clang.so").exits(0).prints(&["no layout changed"]);
    folder.write("saved.json", folder.padscan("shop-gcc.so --all --format json").out);
    folder.padscan("diff saved.json shop-clang.so").exits(0);
    let ran = folder.padscan("diff saved.json shop-i686.so --format markdown").exits(1);
    ran.prints(&["| `shop::Crate` | 40 → 28 | 14 → 6 | 1 |"]);
}

#[test]
#[ignore = "needs compilers"]
fn spelling_source_lines_and_build_folders_are_no_change() {
    let source = "#include <array>\n#include <functional>\n#include <map>\n#include <string>\n#include <vector>
        enum class Colour { red, green };
        template <class T, unsigned long N, Colour C, bool B, char K> struct Box { T items[N]; };
        namespace { struct Hidden { short unsigned s; long long unsigned u; }; }
        struct Spelled {
            unsigned long a; long long b; short c; const char *const *d; void (*e)(long, ...);
            long Spelled::*f; Box<unsigned long, 3, Colour::green, true, 'k'> g; Hidden h;
            std::vector<std::string> i; std::map<long, short> j; std::array<char, 3> k;
            std::function<void(long)> l; signed char m; __int128 n; _Complex float o;
            struct { long x; } p; enum { one } q; volatile unsigned r : 3; decltype(nullptr) s;
            virtual ~Spelled() {} virtual operator unsigned long() const { return 0; }
        } spelled;";
    let folder = Folder::new();
    folder.write("one/a.cpp", source).write("two/a.cpp", format!("\n\n{source}"));
    folder.sh("(cd one; g++ -g -w -c $PWD/a.cpp); (cd two; clang++$V -g -w -c $PWD/a.cpp)");
    folder.padscan("diff one/a.o two/a.o").exits(0);
    folder.padscan("check two/a.o --write-baseline saved.json").exits(0);
    folder.padscan("check one/a.o --baseline saved.json --frozen").exits(0);
}

#[test]
#[ignore = "needs compilers"]
fn growth_names_its_root_cause() {
    let source = "struct In { long a; long b; }; struct Mid { In in; }; struct Out : Mid { int n; } out; struct Gone {} gone;";
    let found =
        changes(source, &source.replace("long b;", "long b; char c;").replace("Gone", "Fresh"));
    assert_eq!(each(&found, "name"), ["In", "Mid", "Out", "Fresh", "Gone"]);
    assert_eq!(each(&found, "change"), ["changed", "changed", "changed", "added", "removed"]);
    assert!(found[0]["old_size"] == 16 && found[0]["new_size"] == 24);
    assert_eq!(each(&found[0]["members"], "name"), ["c"]);
    assert_eq!(found[2]["caused_by"], serde_json::json!(["In"]));
}

#[test]
#[ignore = "needs compilers"]
fn a_change_at_the_same_size_is_found() {
    let source =
        "struct S { virtual void f() {} virtual void g() {} int a; int b; unsigned c : 3; } s;";
    for (old, new, kinds) in [
        ("int a; int b;", "int b; int a;", &["moved", "moved"][..]),
        ("int a;", "float a;", &["retyped"]),
        ("c : 3", "c : 4", &["resized"]),
    ] {
        assert_eq!(
            each(&changes(source, &source.replace(old, new))[0]["members"], "change"),
            kinds
        );
    }
    let found = changes(source, &source.replace("f() {} virtual void g", "g() {} virtual void f"));
    assert_eq!(each(&found[0]["vtable"], "new"), ["g", "f"]);
}
