//! Whose a type is, where Rust and Go types are declared, and what their users are told.

use crate::support::*;

const LOOSE: &str = "{ char a; double b; char c; }";

fn own_types(folder: &Folder, file: &str) -> String {
    each(&folder.json(file)["types"], "name").join(" ")
}

#[test]
#[ignore = "needs gcc"]
fn a_header_that_an_import_leads_to_is_a_dependencys() {
    let folder = Folder::new();
    folder.sh("mkdir -p prefix/include/engine repo/app/third_party/zip repo/common");
    folder
        .write("prefix/include/engine/types.h", format!("struct Object {LOOSE};"))
        .write("prefix/include/engine/api.h", "#include \"types.h\"\nint ready(struct Object *);")
        .write("repo/app/third_party/zip/zip.h", format!("struct Zip {LOOSE};"))
        .write("repo/common/list.h", format!("struct List {LOOSE};"))
        .write(
            "repo/app/main.c",
            r#"#include <engine/api.h>
               #include "third_party/zip/zip.h"
               #include "../common/list.h"
               struct Zip zip; struct List list; struct Object object;
               int main(void) { return ready(&object); }"#,
        );
    folder.sh("echo 'int ready() { return 0; }' | gcc -shared -fPIC -xc - -o prefix/libother.so
               cd repo/app && gcc -g -I../../prefix/include main.c -L../../prefix -lother -o app");
    assert_eq!(own_types(&folder, "repo/app/app"), "List");
    assert_eq!(folder.types("repo/app/app")["Object"]["origin"], "system");
}

#[test]
#[ignore = "needs clang"]
fn a_class_whose_functions_are_imported_is_a_dependencys() {
    let folder = Folder::new();
    folder.sh("mkdir sdk app");
    folder.write(
        "sdk/canvas.h",
        "namespace gfx { struct Canvas { char a; double b; char c; void draw(); }; }",
    );
    folder.write(
        "app/a.cpp",
        "#include <canvas.h>\nvoid paint() { gfx::Canvas canvas; canvas.draw(); }",
    );
    folder.sh("cd app && clang++$V -g -shared -fPIC -I../sdk a.cpp -o a.so");
    assert_eq!(folder.types("app/a.so")["gfx::Canvas"]["origin"], "system");
}

/// A program with a module that has no function, and a dependency that is wholly inlined.
fn rust_project() -> Folder {
    let (folder, registry) = (Folder::new(), "home/.cargo/registry/src/index/wire-1.0.0");
    folder.sh(&format!("mkdir -p {registry} app/src"));
    let loose = "{ pub a: u8, pub b: u64, pub c: u8 }";
    folder
        .write(
            &format!("{registry}/lib.rs"),
            format!(
                "#[repr(C)] pub struct Header {loose}
                 #[inline] pub fn kind(h: &Header) -> u8 {{ std::hint::black_box(h).a }}"
            ),
        )
        .write("app/src/shapes.rs", format!("// The struct Span.\n#[repr(C)]\npub struct Span {loose}"))
        .write(
            "app/src/main.rs",
            "mod shapes;
             #[repr(C)] pub struct Node { tag: u8, name: String, id: u64 }
             fn main() {
                 let (span, node) = (shapes::Span { a: 1, b: 2, c: 3 }, None::<Node>);
                 std::hint::black_box((&span, &node, wire::kind(&wire::Header { a: 1, b: 2, c: 3 })));
             }",
        );
    folder.sh(&format!(
        "flags='-g -O --edition 2021 -A warnings'; cd app
         rustc $flags --crate-name wire --crate-type rlib $PWD/../{registry}/lib.rs
         rustc $flags src/main.rs --extern wire=libwire.rlib"
    ));
    folder
}

#[test]
#[cfg_attr(windows, ignore = "needs bash, and a rustc that writes DWARF")]
fn a_rust_type_has_its_crate_its_file_and_its_line() {
    let folder = rust_project();
    let types = folder.types("app/main");
    assert_eq!(types["wire::Header"]["origin"], "system");
    let place =
        |name: &str| (text(&types[name]["source"]["file"]), number(&types[name]["source"]["line"]));
    assert_eq!(
        ["main::Node", "main::shapes::Span"].map(place),
        [("src/main.rs", 2), ("src/shapes.rs", 3)]
    );
    assert_eq!(own_types(&folder, "app/main --path src/shapes.rs"), "main::shapes::Span");
    folder.padscan("app/main --format sarif").prints(&["src/shapes.rs"]);

    // Without the source, a type still has the file of its module's functions.
    folder.sh("rm -r app/src");
    assert_eq!(folder.types("app/main")["main::Node"]["source"]["file"], "src/main.rs");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash, and a rustc that writes DWARF")]
fn what_if_takes_the_spellings_of_rust() {
    let folder = Folder::new();
    let spellings = [
        "Box<str>",
        "Option<Box<Node>>",
        "&'static [u8]",
        "[u16; 3]",
        "Option<u32>",
        "Option<std::num::NonZeroU16>",
        "Vec<u8>",
        "std::sync::Arc<dyn Send>",
        "*mut u8",
    ];
    let size_with =
        |ty| format!("{{ #[repr(C)] struct S(u8, {ty}); println!(\"{{}}\", size_of::<S>()); }}");
    let source = format!(
        "#[repr(C)] pub struct Node {{ tag: u8, name: u128 }}
         fn main() {{ let node = Node {{ tag: 1, name: 2 }}; std::hint::black_box(&node); {} }}",
        spellings.map(size_with).concat()
    );
    let sizes = folder.write("a.rs", source).sh("rustc -g --edition 2021 -A warnings a.rs && ./a");
    for (spelling, size) in spellings.iter().zip(sizes.lines()) {
        let report = folder.json(&format!("suggest a Node --what-if \"Node.name={spelling}\""));
        let asked = list(&report["types"][0]["fixes"]).iter().find(|fix| fix["kind"] == "what_if");
        assert_eq!(asked.unwrap()["size"].to_string(), size, "{spelling}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash, and a rustc that writes DWARF")]
fn a_rust_binary_without_types_is_told_about_cargo() {
    let folder = Folder::new();
    folder.write("a.rs", "fn main() {}").sh("rustc -O -C strip=debuginfo a.rs");
    folder.padscan("a").refuses(&["`debug = true`", "Cargo"]);
}

#[test]
#[ignore = "needs Go"]
fn a_go_type_has_its_line_and_its_advice_compiles() {
    let folder = Folder::new();
    let span = "type Span struct {\nok bool\nBase\n*sync.Mutex\ndone bool\nnext map[string]*Span\nConfig Config\nz bool\n}";
    folder.write("go.mod", "module example.com/app\ngo 1.18\n").write(
        "main.go",
        "package main\ntype Base struct{ x int64 }\ntype Config struct{ y int64 }
         type Pair[T any] struct { a bool; v T; b bool }
         var span Span\nvar pair Pair[int64]\nfunc main() { println(&span, &pair, span.x) }",
    );
    folder.write("span.go", format!("package main\nimport \"sync\"\n{span}\n"));
    folder.sh("go build -o app && go build -ldflags='-s -w' -o bare");
    let entry = &folder.json("suggest app Span")["types"][0];
    assert!(text(&entry["source"]["file"]).ends_with("/span.go") && entry["source"]["line"] == 3);
    let lines: Vec<&str> = list(&entry["advice"]["declaration"]["new"]).iter().map(text).collect();
    assert!(lines.contains(&"    Config Config"), "{lines:?}");
    folder.write("span.go", format!("package main\nimport \"sync\"\n{}\n", lines.join("\n")));
    folder.sh("go build -o tight");
    assert_eq!(folder.types("tight")["main.Span"]["size"], entry["advice"]["size"]);
    folder.padscan("suggest app Pair").exits(0).prints(&["main.Pair[int64]"]);
    folder.padscan("bare").refuses(&["-ldflags"]);
}
