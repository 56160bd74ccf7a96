//! What the debug info leaves out is unknown: it is neither padding nor a reason to give up.

use serde_json::Value;

use crate::support::*;

fn padding_bytes(entry: &Value) -> u64 {
    let kinds = ["own_padding", "inherited_padding", "nested_padding"];
    kinds.iter().map(|kind| number(&entry["bits"][kind])).sum::<u64>() / 8
}

const MATRIX: &str = "struct Matrix { Matrix(); virtual void turn(); double cell[7]; };";

#[test]
#[ignore = "needs clang"]
fn an_undefined_member_of_an_anonymous_union_is_not_padding() {
    let folder = Folder::new();
    let maybe = "struct Maybe { Maybe() {} union { char none; Matrix value; }; bool set; } maybe;";
    folder.write("a.cpp", format!("{MATRIX}{maybe}"));
    folder.sh("clang++$V --target=x86_64-pc-windows-msvc -g -gcodeview -fno-standalone-debug -c a.cpp -o a.obj");
    let types = folder.types("a.obj");
    assert_eq!(
        (padding_bytes(&types["Maybe"]), number(&types["Maybe"]["bits"]["unknown"])),
        (7, 64 * 8)
    );
    let hole = &folder.json("show a.obj Maybe")["types"][0]["parts"][0]["holes"][0];
    assert_eq!((number(&hole["bit_size"]), &hole["unknown"]), (63 * 8, &Value::Bool(true)));
}

#[test]
#[cfg_attr(windows, ignore = "needs bash, and a rustc that writes DWARF")]
fn a_shadowed_local_of_a_future_is_not_padding() {
    let folder = Folder::new();
    folder.write(
        "a.rs",
        "async fn job() -> u8 {
             let buf = [1u8; 1000]; let first = &buf; let buf = [2u8; 1000];
             std::future::pending::<()>().await;
             first[3] + buf[4]
         }
         fn main() { let job: Box<dyn Future<Output = u8>> = Box::new(job()); std::hint::black_box(&job); }",
    );
    folder.sh("rustc -g --edition 2024 a.rs");
    let entry = &folder.json("show a a::job")["types"][0];
    assert!(number(&entry["size"]) > 2000 && padding_bytes(entry) < 8, "{}", entry["bits"]);
}

#[test]
#[ignore = "needs gcc"]
fn an_undefined_member_stays_in_place_while_the_rest_is_advised_and_declared() {
    let folder = Folder::new();
    let members = [
        ("a", "char"),
        ("b", "long"),
        ("c", "char"),
        ("d", "long"),
        ("e", "char"),
        ("matrix", "Matrix"),
        ("last", "long"),
    ];
    let source = |order: &[&str]| {
        let declare = |name: &&str| {
            format!("{} {name};", members.iter().find(|(own, _)| own == name).unwrap().1)
        };
        let body: String = order.iter().map(declare).collect();
        format!(
            "{MATRIX} struct Body {{ {body} }} body; struct World {{ Body body; int id; }} world;"
        )
    };
    folder.write("a.cpp", source(&members.map(|(name, _)| name))).build("gcc", "a.cpp", "", "a.so");
    let entry = &folder.json("suggest a.so Body")["types"][0];
    assert_eq!(entry["verdict"]["status"], "incomplete");
    let order: Vec<&str> = list(&entry["advice"]["order"]).iter().map(text).collect();
    assert_eq!(order[5..], ["matrix", "last"]);
    assert_eq!(each(&entry["advice"]["assumes"], "subject"), ["matrix"]);
    folder.write("b.cpp", source(&order)).build("gcc", "b.cpp", "", "b.so");
    assert_eq!(folder.types("b.so")["Body"]["size"], entry["advice"]["size"]);
    assert_eq!(entry["advice"]["size"], 96);

    let header = folder.padscan("show a.so World --declaration").exits(0).out;
    folder.write("c.cpp", format!("{header}\nstatic_assert(sizeof(World) == 120);"));
    folder.sh("g++ -fsyntax-only c.cpp");
}

#[test]
fn raw_btf_of_another_word_size_or_byte_order_is_refused() {
    let folder = Folder::with(&["testbins/lookup"]);
    folder.padscan("tasks.btf --target x86_64-linux-gnu").exits(0);
    folder
        .padscan("tasks.btf --target i686-linux-gnu")
        .refuses(&["`long` has 8 bytes", "--target x86_64"]);
    folder
        .padscan("tasks.btf --target s390x-linux-gnu")
        .refuses(&["little-endian", "--target x86_64"]);
}

#[test]
#[ignore = "needs gcc and clang"]
fn unnamed_structs_in_files_of_one_name_stay_apart() {
    let folder = Folder::new();
    folder.sh("for part in net disk; do
                   mkdir $part; echo \"struct { char a; int b; char c; } $part;\" > $part/state.c
               done");
    for compiler in ["gcc", "gcc -gdwarf-4", "clang$V"] {
        folder.sh(&format!(
            "{compiler} -g -shared -fPIC net/state.c disk/state.c -o whole.so
             for part in net disk; do (cd $part && {compiler} -g -c -fPIC state.c); done
             gcc -shared net/state.o disk/state.o -o recursive.so"
        ));
        for file in ["whole.so", "recursive.so"] {
            let report = folder.json(&format!("{file} --all"));
            let mut names = each(&report["types"], "name");
            names.sort_unstable();
            assert_eq!(names, ["(type of disk)", "(type of net)"], "{compiler}: {file}");
        }
    }
}
