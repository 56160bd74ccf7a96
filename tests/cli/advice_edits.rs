//! Edits beyond reordering. Each size is checked against a compiler's, after the edit.

use serde_json::{Value, json};

use crate::support::*;

fn recorded() -> Folder {
    Folder::with(&["testbins/advice/prebuilt"])
}

#[track_caller]
fn only_fix(entry: &Value) -> &Value {
    let [fix] = list(&entry["fixes"]) else { panic!("{}", entry["fixes"]) };
    fix
}

#[test]
fn each_edit_gives_the_size_that_the_edited_source_compiled_to() {
    let folder = recorded();
    for toolchain in ["gcc", "clang", "msvc"] {
        let before = folder.types(&format!("members-{toolchain}.o"));
        let after = folder.types(&format!("members-{toolchain}-after.o"));
        for (name, kind, subjects) in [
            ("Pixel", "narrow_enum", json!(["colour", "shape"])),
            ("Recipe", "narrow_enum", json!(["unit"])),
            ("Options", "pack_bools", json!(["verbose", "quiet"])),
            ("Edge", "combined", json!(["mark", "ready", "loaded"])),
            ("Filter", "split_optional", json!(["low", "high"])),
            ("Entry", "shrink_member", json!(["key"])),
        ] {
            let fix = only_fix(&before[name]);
            let said = (text(&fix["kind"]), &fix["subjects"], &fix["size"]);
            assert_eq!(said, (kind, &subjects, &after[name]["size"]), "{toolchain}: {name}");
        }
        for name in ["Coded", "Signals"] {
            assert!(optional_list(&before[name], "fixes").is_empty(), "{toolchain}: {name}");
        }
    }
    let ran = folder.padscan("suggest members-gcc.o Edge Pixel").exits(0);
    ran.prints(&["two threads", "enum Shape to int8_t", "enum Mark to uint8_t"]);
}

#[test]
fn an_edit_of_the_users_own_is_sized() {
    let folder = recorded();
    let after = folder.types("members-gcc-after.o");
    let asked =
        |edits: &str| folder.json(&format!("suggest members-gcc.o {edits}"))["types"].take();
    let types =
        asked("--what-if Edge.mark=uint8_t --what-if Edge.ready=:1 --what-if Edge.loaded=bool:1");
    let fix = &types[0]["fixes"][0];
    assert_eq!((text(&fix["kind"]), &fix["size"]), ("what_if", &after["Edge"]["size"]));
    let types = asked("--what-if Options.all=gone");
    assert_eq!(types[0]["fixes"][0]["size"], after["Options"]["size"]);
    assert_eq!(list(&types[0]["fixes"][0]["order"]).len(), 6);
    folder
        .padscan("suggest members-gcc.o --what-if Coded.flag=short")
        .exits(0)
        .prints(&["still 16"]);

    for (edit, cause) in [
        ("Edge.wieght=int", "Its members are: rule, weight"),
        ("Egde.deps=int", "Did you mean Edge"),
        ("Edge.deps=uint24_t", "`uint24_t` is not a type"),
        ("Edge.deps=:33", "width 33"),
        ("Key.id=Entry", "would hold itself"),
    ] {
        folder.padscan(&format!("suggest members-gcc.o --what-if {edit}")).refuses(&[cause]);
    }
}

fn future<'a>(types: &'a Types, function: &str) -> &'a Value {
    &types[&format!("futures::{function}::{{async_fn_env#0}}")]
}

#[test]
fn boxing_the_awaited_futures_gives_the_size_that_rustc_gave() {
    let folder = recorded();
    let (before, after) = (folder.types("futures-rustc.o"), folder.types("futures-rustc-after.o"));
    let serve = future(&before, "serve");
    let fix = only_fix(serve);
    assert_eq!(
        (text(&fix["kind"]), &fix["size"]),
        ("box_future", &future(&after, "serve")["size"])
    );
    assert!(text(&fix["detail"]).contains("futures.rs:31, futures.rs:33"), "{fix}");
    assert_eq!(each(&serve["future"]["chain"], "member"), ["__awaitee", "buffer"]);
    assert_eq!(serve["future"]["stored_twice"][0]["member"], "request");
    let ran = folder.padscan("show futures-rustc.o 'futures::serve::*'").exits(0);
    ran.prints(&["buffer: [u8; 4000]", "request of futures::read", "Box::pin"]);
    folder
        .padscan("futures-rustc.o --only futures")
        .exits(0)
        .prints(&["its largest local is buffer"]);
}

/// A struct for each choice of members from a small set, with its own enum.
fn structs() -> impl Iterator<Item = Vec<(&'static str, String)>> {
    const TYPES: [&str; 9] = [
        "bool",
        "bool",
        "bool",
        "E",
        "int",
        "short",
        "void *",
        "std::optional<int>",
        "std::optional<double>",
    ];
    (1..=60u64).map(|seed| {
        let digits =
            std::iter::successors(Some(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)), |rest| {
                Some(rest / 9)
            });
        let member = |(digit, number)| (TYPES[(digit % 9) as usize], format!("m{number}"));
        digits.zip(0..4 + seed % 8).map(member).collect()
    })
}

/// The source of a struct with `fix` made as it is printed, in a namespace of its own.
fn edited(scope: &str, members: &[(&str, String)], fix: &Value) -> String {
    let edits = optional_list(fix, "edits");
    let edit_of =
        |name: &str| edits.iter().find(|edit| list(&edit["subjects"]).contains(&json!(name)));
    let declare = |name: &str| {
        let Some((ty, _)) = members.iter().find(|(_, own)| own == name) else {
            return format!("bool {name};");
        };
        match edit_of(name).map(|edit| text(&edit["kind"])) {
            Some("pack_bools") => format!("{ty} {name} : 1;"),
            Some("split_optional") => format!("{}::value_type {name};", ty),
            _ => format!("{ty} {name};"),
        }
    };
    let order: Vec<&str> = match fix["order"].as_array() {
        Some(order) => order.iter().map(text).collect(),
        None => members.iter().map(|(_, name)| name.as_str()).collect(),
    };
    let base =
        if edits.iter().any(|edit| edit["kind"] == "narrow_enum") { ": unsigned char" } else { "" };
    let body: String = order.into_iter().map(declare).collect();
    format!("namespace {scope} {{ enum class E {base} {{ a, b }}; struct S {{ {body} }} s; }}\n")
}

#[test]
#[ignore = "needs compilers"]
fn every_printed_edit_compiles_to_its_size() {
    let optional = "#if __has_include(<optional>)\n#include <optional>\n#else\nnamespace std { template \
        <class T> struct optional { using value_type = T; union { char none; T value; }; bool has; }; }\n#endif\n";
    for toolchain in ["gcc", "clang", "msvc64"] {
        let folder = Folder::new();
        let compiled = |source: String| {
            folder
                .write("a.cpp", format!("{optional}{source}"))
                .build(toolchain, "a.cpp", "", "a.dll");
            folder.types("a.dll")
        };
        let plain =
            structs().zip(0..).map(|(members, at)| edited(&format!("n{at}"), &members, &json!({})));
        let before = compiled(plain.collect());
        let (mut source, mut promised) = (String::new(), Vec::new());
        for (members, at) in structs().zip(0..) {
            for fix in optional_list(&before[&format!("n{at}::S")], "fixes") {
                if !optional_list(fix, "edits").is_empty() {
                    source += &edited(&format!("f{}", promised.len()), &members, fix);
                    promised.push(fix);
                }
            }
        }
        let after = compiled(source);
        for kind in ["narrow_enum", "pack_bools", "split_optional", "combined"] {
            assert!(promised.iter().any(|fix| fix["kind"] == kind), "{toolchain}: no {kind}");
        }
        for (fix, at) in promised.iter().zip(0..) {
            assert_eq!(after[&format!("f{at}::S")]["size"], fix["size"], "{toolchain}: {fix}");
        }
    }
}
