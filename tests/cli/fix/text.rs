//! The files: their bytes, their place, and whether they still match the binary.

use super::*;

const SOURCE: &str = "initialisers.c";

fn patched(change: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let folder = fixture(SOURCE);
    folder.write(SOURCE, change(&folder.bytes(SOURCE)));
    fix(&folder, "initialisers.c.o --write");
    folder.bytes(SOURCE)
}

fn replaced(text: &[u8], old: u8, new: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == old).collect::<Vec<_>>().join(new)
}

type Resaving = fn(&[u8]) -> Vec<u8>;

const SAVED_AS: [Resaving; 4] = [
    |text| replaced(text, b'\n', b"\r\n"),
    |text| [b"\xEF\xBB\xBF", text].concat(),
    |text| text.trim_ascii_end().to_vec(),
    // Latin-1, in a comment that moves.
    |text| {
        let text = String::from_utf8(text.to_vec()).unwrap();
        replaced(text.replace("its member", "its m~mber").as_bytes(), b'~', b"\xE9")
    },
];

#[test]
#[ignore = "needs libclang"]
fn line_ends_and_encodings_stay_as_they_are() {
    let plain = patched(<[u8]>::to_vec);
    assert_ne!(plain, fixture(SOURCE).bytes(SOURCE));
    for save in SAVED_AS {
        assert_eq!(patched(save), save(&plain));
    }
}

#[test]
fn a_declaration_that_is_moved_without_libclang_keeps_its_line_ends() {
    let patched = |save: Resaving| {
        let folder = fixture("layout.c");
        folder.write("layout.c", save(&folder.bytes("layout.c")));
        without_libclang(&folder, "layout.c.o Optional --write");
        folder.bytes("layout.c")
    };
    let plain = patched(<[u8]>::to_vec);
    assert_ne!(plain, fixture("layout.c").bytes("layout.c"));
    SAVED_AS.into_iter().for_each(|save| assert_eq!(patched(save), save(&plain)));
}

#[test]
#[ignore = "needs libclang"]
fn a_piped_diff_keeps_the_line_ends() {
    let folder = fixture(SOURCE);
    folder.write(SOURCE, SAVED_AS[0](&folder.bytes(SOURCE)));
    assert!(folder.padscan("fix initialisers.c.o").out.contains("\n struct Point {\r\n"));
}

#[test]
#[ignore = "needs git"]
fn git_applies_the_diff() {
    for save in SAVED_AS {
        let (folder, path) = (fixture(SOURCE), "the root/a folder/initialisers.c");
        folder.write(path, save(&folder.bytes(SOURCE)));
        folder.sh(r#""$PADSCAN" fix initialisers.c.o --source-root 'the root' > diff; cd 'the root'; git apply ../diff"#);
        assert_eq!(folder.bytes(path), patched(save));
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_source_that_has_changed_is_refused() {
    for (old, new) in [
        ("short layer;", "short layer; int added;"),
        ("short layer;", "long layer;"),
        ("short layer;", "short *layer;"),
        ("short layer;", "short layer[2];"),
        ("short layer;", "short depth;"),
        ("short layer;", "\nshort layer;"),
    ] {
        let folder = fixture(SOURCE);
        let changed = folder.text(SOURCE).replace(old, new);
        folder.write(SOURCE, &changed);
        assert_eq!(
            fate(&fix(&folder, "initialisers.c.o Point --write"), "Point"),
            "stale",
            "{new}"
        );
        assert_eq!(folder.text(SOURCE), changed);
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_second_run_before_a_build_changes_nothing() {
    let folder = fixture(SOURCE);
    fix(&folder, "initialisers.c.o --write");
    assert_eq!(fix(&folder, "initialisers.c.o --write")["patch"], "");
}

#[test]
#[cfg(unix)]
fn nothing_outside_the_root_is_written_even_through_a_link() {
    let folder = fixture(SOURCE);
    folder.write("root/other.c", "");
    std::os::unix::fs::symlink(folder.path(SOURCE), folder.path("root").join(SOURCE)).unwrap();
    let report = fix(&folder, "initialisers.c.o --source-root root --write");
    assert_eq!(report["patch"], "");
    assert_eq!(folder.text(SOURCE), fixture(SOURCE).text(SOURCE));
    folder.padscan("fix initialisers.c.o --source-root absent").refuses(&["absent"]);
}

#[test]
#[ignore = "needs gcc and libclang"]
fn no_member_is_lost_where_all_share_a_line() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "struct Line { char a; /* b */ char b; char c, d; /* e */ long e; char f; short g; char h;\n} line;\nint main(void) {}\n",
    );
    patch_and_compare(&folder, "gcc -g a.c -o app");
    assert_eq!(member_names(&folder.types("app")["Line"]).len(), 8);
}

#[test]
fn a_generated_file_is_left_alone() {
    let folder = fixture(SOURCE);
    folder.write(SOURCE, format!("/* Generated. Do not edit. */{}", folder.text(SOURCE)));
    assert_eq!(fate(&fix(&folder, "initialisers.c.o"), "Point"), "not_editable");
}

#[test]
#[ignore = "needs libclang"]
fn a_file_that_the_binary_does_not_hold_is_rewritten_too() {
    let folder = fixture(SOURCE);
    folder.write(
        "test/extra.c",
        "#include \"../initialisers.c\"\nstruct Point extra = {'e', 1.25, 2};\n",
    );
    fix(&folder, "initialisers.c.o Point --write");
    let mut members = [("char tag;", "'e'"), ("double x;", "1.25"), ("short layer;", "2")];
    members.sort_by_key(|(declaration, _)| folder.text(SOURCE).find(declaration).unwrap());
    let values = members.map(|(_, value)| value).join(", ");
    assert_ne!(values, "'e', 1.25, 2");
    assert_eq!(
        folder.text("test/extra.c"),
        format!("#include \"../initialisers.c\"\nstruct Point extra = {{{values}}};\n")
    );
}

#[test]
#[ignore = "needs libclang"]
fn the_configuration_keeps_types_and_members() {
    let folder = fixture(SOURCE);
    folder.write("padscan.toml", "[fix]\nkeep = ['Path', 'Computed.k2', 'InAnotherBinary']\n");
    let report = fix(&folder, "initialisers.c.o");
    let fates = ["Path", "Point", "Computed", "Split"].map(|name| fate(&report, name));
    assert_eq!(fates, ["kept", "kept", "kept", "patched"]);
    folder.write("padscan.toml", "[fix]\nkeep = ['Point.lair']\n");
    folder.padscan("fix initialisers.c.o").refuses(&["padscan.toml", "no member `lair`"]);
}

#[test]
#[ignore = "needs libclang"]
fn counts_choose_the_first_edits() {
    let folder = fixture(SOURCE);
    for name in ["Split", "Computed"] {
        folder.write("counts.csv", format!("{name},1000\nMade,5000\n"));
        let report = fix(&folder, "initialisers.c.o --counts counts.csv --top 1");
        let patched = list(&report["edits"]).iter().filter(|edit| edit["status"] == "patched");
        assert_eq!(patched.map(|edit| text(&edit["type"])).collect::<Vec<_>>(), [name]);
    }
}

#[test]
#[ignore = "needs libclang"]
fn source_that_is_nested_without_end_or_is_no_source_does_no_harm() {
    let folder = fixture(SOURCE);
    let [open, close, call, end] = ["{", "}", "SAME(", ")"].map(|text| text.repeat(500));
    folder.write("deep.c", format!("#include \"{SOURCE}\"\nother y = {open}1, 2{close};\n"));
    folder.write(
        "noise.c",
        [b"Split {\n#else\n#define (\n", &folder.bytes("initialisers.c.o")[..]].concat(),
    );
    assert_eq!(fate(&fix(&folder, "initialisers.c.o"), "Computed"), "patched");
    folder.write(
        "deep.c",
        format!("#include \"{SOURCE}\"\n#define SAME(x) x\nint x = {call}1{end};\n"),
    );
    assert_eq!(fate(&fix(&folder, "initialisers.c.o"), "Computed"), "patched");
    let sum = vec!["1"; 20_000].join(" + ");
    folder.write(
        SOURCE,
        format!("{}\nint sum(int x) {{ return x + {sum}; }}\n", folder.text(SOURCE)),
    );
    assert_eq!(fate(&fix(&folder, "initialisers.c.o"), "Computed"), "unproven");
}

#[test]
#[ignore = "needs libclang"]
fn a_skip_is_listed_with_its_line() {
    let folder = fixture("addresses.c");
    let line =
        folder.text("addresses.c").lines().position(|line| line.contains("fwrite")).unwrap() + 1;
    let skip = format!("skipped Stored: addresses.c:{line}: its bytes are read or written");
    folder.padscan("fix addresses.c.o").exits(0).prints(&["+++ b/addresses.c"]).warns(&[&skip]);
}
