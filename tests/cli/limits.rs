//! Extreme input is either cheap or refused.

use object::{Object, ObjectSection};

use crate::support::*;

fn built(toolchain: &str, file: &str, source: &str) -> Folder {
    let folder = Folder::new();
    folder.write(file, source).build(toolchain, file, "", "app.dll");
    folder
}

#[test]
fn a_section_that_claims_to_be_huge_is_refused() {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-s390x.so");
    let file = object::File::parse(&*bytes).unwrap();
    let header = file.section_by_name(".debug_info").unwrap().file_range().unwrap().0 as usize;
    bytes[header + 8..header + 16].copy_from_slice(&(1u64 << 40).to_be_bytes());
    folder.write("bomb.so", bytes).padscan("bomb.so").refuses(&["bomb.so", "limit of 16 GiB"]);
}

#[test]
fn a_type_that_holds_itself_is_refused() {
    // Raw BTF: one struct `s` of 4 bytes, whose member `s` has type 1, which is that struct.
    let words = [0x0001_eb9f_u32, 24, 0, 24, 24, 4, 1, 4 << 24 | 1, 4, 1, 1, 0, 0x7300];
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Folder::new().write("cycle.btf", bytes).padscan("cycle.btf").refuses(&["cycle.btf", "itself"]);
}

#[test]
#[ignore = "needs compilers"]
fn a_billion_elements_are_accounted_for_by_multiplying() {
    let source = "struct Cell { char a; int b; }; struct Tag {};
        struct Grid : Tag { char c; Cell cells[1000000000]; Tag tags[1000000000]; }; Grid *grid;
        int use() { return grid->c; }";
    for toolchain in ["gcc", "msvc64"] {
        let folder = built(toolchain, "big.cpp", source);
        assert_eq!(folder.types("app.dll")["Grid"]["bits"]["data"], 8 * 5_000_000_001_u64);
        folder.padscan("show app.dll Grid").exits(0).prints(&["Verdict: match"]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn nesting_is_read_up_to_its_limit() {
    let nested = |depth: usize| {
        let level = |at| format!("struct s{} {{ char c; struct s{at} inner; }};", at + 1);
        let levels: String = (0..depth).map(level).collect();
        built("gcc", "deep.c", &format!("struct s0 {{ int n; }}; {levels} struct s{depth} top;"))
    };
    assert_eq!(nested(1000).types("app.dll")["s1000"]["size"], 4004);
    nested(3000).padscan("app.dll").refuses(&["app.dll", "1024"]);
}

#[test]
#[ignore = "needs compilers"]
fn repeated_diamonds_are_refused() {
    let level = |at| {
        format!(
            "struct L{at} : D{at} {{}}; struct R{at} : D{at} {{}}; struct D{} : L{at}, R{at} {{}};",
            at + 1
        )
    };
    let levels: String = (0..15).map(level).collect();
    let folder =
        built("clang", "diamonds.cpp", &format!("struct D0 {{ int n; }}; {levels} D15 top;"));
    folder.padscan("app.dll").refuses(&["app.dll", "D15", "subobjects"]);
}

#[test]
#[ignore = "needs compilers"]
fn a_struct_with_thousands_of_members_is_read_whole_and_solved() {
    let members: String = (0..3000).map(|at| format!("char c{at}; long long n{at};")).collect();
    for toolchain in ["gcc", "msvc64"] {
        let folder = built(toolchain, "wide.c", &format!("struct wide {{ {members} }} wide;"));
        let entry = &folder.types("app.dll")["wide"];
        assert_eq!(list(&entry["parts"]).len(), 6000);
        assert!(entry["advice"]["size"] == 27_000 && entry["advice"]["optimal"] == true);
    }
}
