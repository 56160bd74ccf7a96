//! What one language or one flag does to DWARF.

use serde_json::{Value, json};

use crate::support::*;

fn fixtures() -> Folder {
    Folder::with(&["testbins/dwarf"])
}

fn of_parts(entry: &Value, field: &str) -> Value {
    list(&entry["parts"]).iter().map(|part| part[field].clone()).collect()
}

#[test]
fn a_transparent_union_is_no_padding() {
    let types = fixtures().types("extensions.o");
    assert_eq!(types["Argument"]["bits"]["unknown"], 64);
}

#[test]
fn a_bit_field_starts_its_union_though_gcc_for_superh_counts_from_before_it() {
    let narrow = &fixtures().types("union-sh4.o")["Narrow"];
    assert_eq!(of_parts(narrow, "bit_offset"), json!([0, 0]));
    assert_eq!(narrow["verdict"]["status"], "match");
}

#[test]
fn a_struct_of_variable_size_is_named_as_left_out() {
    fixtures()
        .padscan("extensions.o --all --format json")
        .exits(0)
        .prints(&["Frame", "no fixed size"]);
}

#[test]
fn fortran_counts_from_one() {
    let types = fixtures().types("bounds.o");
    let grid = &types["grid"];
    assert_eq!(of_parts(grid, "bit_size"), json!([3 * 32, 5 * 32, 4 * 32, 64, null]));
    assert_eq!(
        (&grid["bits"]["own_padding"], &grid["verdict"]["status"]),
        (&json!(0), &json!("unpredicted"))
    );
}

#[test]
fn instance_variables_lie_where_their_symbols_say() {
    let types = fixtures().types("classes.o");
    assert_eq!(of_parts(&types["Node"], "bit_offset"), json!([0, 72, 128, 192, 195, 208]));
    assert_eq!(types["Node"]["bits"]["data"], 64 + 8 + 8 + 64 + 10 + 8);
    assert_eq!(types["Node"]["verdict"]["status"], "unpredicted");
}

#[test]
fn a_class_without_such_symbols_is_left_out() {
    fixtures().padscan("classes-gnustep.o").refuses(&["instance variables"]);
}

#[test]
fn a_module_supplies_its_types_and_a_missing_one_is_named() {
    let folder = fixtures();
    let holder = &folder.types("modules.o")["Holder"];
    assert_eq!(
        (&holder["verdict"]["status"], &holder["advice"]["size"]),
        (&json!("match"), &json!(56))
    );

    folder.write("Entry.pcm", folder.bytes("Pair.pcm"));
    assert_eq!(folder.types("modules.o")["Holder"]["verdict"]["status"], "incomplete");
    folder
        .padscan("modules.o --format json")
        .exits(0)
        .prints(&["from another build: 1", "Entry.pcm"]);
}

#[test]
#[ignore = "needs go"]
fn go_aligns_its_atomics_and_hides_its_shapes() {
    let folder = Folder::new();
    folder.write(
        "main.go",
        r#"package main
        import ("sync/atomic"; "unsafe")
        type Meter struct { on bool; hits atomic.Uint64; off bool }
        type Box[T any] struct { first bool; value T; last bool }
        type Loop *Loop
        type Odd struct { loop Loop }
        var (meter Meter; box Box[int32]; odd Odd)
        var _ [24]byte = [unsafe.Sizeof(meter)]byte{}
        //go:noinline
        func get[T any](box *Box[T]) T { return box.value }
        func main() { println(&meter, get(&box), &odd) }"#,
    );
    folder.sh("GOARCH=386 GOCACHE=${GOCACHE:-$PWD/cache} go build -o app main.go");
    let report = folder.json("app");
    assert_eq!(each(&report["types"], "name"), ["main.Meter", "main.Box[int32]"]);
    let meter = &report["types"][0];
    assert_eq!((&meter["align"], &meter["verdict"]["status"]), (&json!(8), &json!("match")));
}

#[test]
#[ignore = "needs compilers"]
fn an_empty_array_takes_no_room_where_size_t_has_16_bits() {
    let folder = Folder::new();
    let source = "struct Frame { char kind; int length; char payload[0]; } frame;
                  static_assert(sizeof frame == 3, \"\");";
    folder.write("a.cpp", source).sh("avr-g++ -std=gnu++11 -gdwarf-4 -c a.cpp");
    let frame = &folder.types("a.o")["Frame"];
    assert!(frame["parts"][2]["bit_size"] == 0 && frame["verdict"]["status"] == "match", "{frame}");
}
