//! The causes that take a whole project to show. `src/patch/c/tests.rs` has those of single uses.

use super::*;

const RECORD: &str = "struct Rec { char a; long b; char c; };\n";
const MAIN: &str = "#include \"rec.h\"\nstruct Rec rec;\nint main(void) { return rec.a; }\n";

/// Builds `main.c`, with `rec.h` and the other files beside it.
fn project_with(files: &[(&str, &str)], build: &str) -> Folder {
    let folder = Folder::new();
    folder.write("rec.h", RECORD).write("main.c", MAIN);
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    folder.sh(build);
    folder
}

#[test]
fn without_libclang_a_type_is_unproven_and_the_reason_says_what_to_install() {
    let folder = fixture("layout.c");
    let report = without_libclang(&folder, "layout.c.o --write");
    for name in ["Optional", "Object", "Flags"] {
        assert_eq!(fate(&report, name), "unproven");
        assert!(text(&edit(&report, name)["reason"]).contains("apt install"), "{name}");
    }
    assert_eq!(folder.text("layout.c"), fixture("layout.c").text("layout.c"));
    let report = without_libclang(&folder, "layout.c.o Optional Flags");
    assert_eq!(
        ["Optional", "Flags"].map(|name| fate(&report, name)),
        ["patched", "untyped_initialiser"]
    );
    assert_eq!(each(&edit(&report, "Optional")["unchecked"], "file"), ["layout.c"]);
}

#[test]
#[ignore = "needs gcc and libclang"]
fn another_file_can_hold_a_type_in_place() {
    let by_position = "#include \"rec.h\"\nstruct Rec other = {1, 2, 3};\n";
    let generated = format!("/* Generated. Do not edit. */\n{by_position}");
    let unparsable = format!("#include <absent.h>\n{by_position}");
    let saving = "#include <stdio.h>\n#include \"rec.h\"\nint main(void) { static struct Rec r; fwrite(&r, sizeof r, 1, stdout); }\n";
    for (name, source, cause) in [
        ("tool.c", by_position, "patched"),
        (".hidden/tool.c", by_position, "patched"),
        ("table.c", &generated, "uneditable_initialiser"),
        ("tool.c", &unparsable, "untyped_initialiser"),
        ("table.c.in", by_position, "untyped_initialiser"),
        ("tool.c", saving, "raw_bytes"),
        ("copy.c", RECORD, "duplicate"),
        ("start.S", "movq rec+8(%rip), %rax\n", "unproven"),
    ] {
        let folder = project_with(&[(name, source)], "gcc -g main.c -o app");
        assert_eq!(fate(&fix(&folder, "app --write"), "Rec"), cause, "{name}: {source}");
        assert_eq!(folder.text(name) != source, cause == "patched", "{name}");
    }
}

#[test]
#[ignore = "needs gcc and libclang"]
fn an_address_is_followed_out_of_the_process_and_back() {
    let trips = [
        "write(ends[1], &sent, sizeof sent); read(ends[0], &back, sizeof back);",
        "put(ends[1], &sent, sizeof sent); read(ends[0], &back, sizeof back);",
        "struct Letter out = {1, sent}, in; put(ends[1], &out, sizeof out);
         read(ends[0], &in, sizeof in); back = in.address;",
        "sprintf(line, \"%p\", sent); sscanf(line, \"%p\", &back);",
        "sprintf(line, \"%lx\", (unsigned long)sent); back = (void *)strtoul(line, 0, 16);",
    ];
    for (position, trip) in trips.into_iter().enumerate() {
        let fate_after = |usage: &str| {
            let main = format!(
                "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include \"rec.h\"
struct Letter {{ long kind; void *address; }};
static void put(int to, const void *bytes, size_t size) {{ write(to, bytes, size); }}
struct Rec rec;
int main(void) {{ int ends[2]; char line[32]; void *sent = &rec, *back; pipe(ends); {trip} {usage} }}\n"
            );
            let folder = project_with(&[("main.c", &main)], "gcc -g main.c -o app");
            fate(&fix(&folder, "app"), "Rec").to_owned()
        };
        assert_eq!(fate_after("return ((char *)back)[16];"), "raw_bytes", "{trip}");
        // A number from a library could be any address.
        let typed = if position == 4 { "unproven" } else { "patched" };
        assert_eq!(fate_after("return ((struct Rec *)back)->c;"), typed, "{trip}");
    }
}

#[test]
#[ignore = "needs gcc and libclang"]
fn the_code_under_an_openmp_pragma_is_read() {
    let main = "#include \"rec.h\"\nstruct Rec rec;\nint main(void) {\n#pragma omp parallel
rec.a = ((char *)&rec)[16];\n}\n";
    let folder = project_with(&[("main.c", main)], "gcc -g -fopenmp main.c -o app");
    assert_eq!(fate(&fix(&folder, "app --cc 'gcc -fopenmp'"), "Rec"), "raw_bytes");
}

#[test]
#[ignore = "needs g++ and libclang"]
fn an_address_is_followed_through_a_stream() {
    for (trip, cause) in [
        ("line << sent; line >> back;", "raw_bytes"),
        (
            "line.write((char *)&sent, sizeof sent); line.read((char *)&back, sizeof back);",
            "raw_bytes",
        ),
        ("line << sent;", "patched"),
    ] {
        let main = format!(
            "#include <sstream>\n#include \"rec.h\"\nRec rec;\nchar text[20];
int main() {{ std::stringstream line; void *sent = &rec, *back = text; {trip} return ((char *)back)[16]; }}\n"
        );
        let folder = project_with(&[("main.cpp", &main)], "rm main.c; g++ -g main.cpp -o app");
        assert_eq!(fate(&fix(&folder, "app"), "Rec"), cause, "{trip}");
    }
}

#[test]
#[ignore = "needs g++ and libclang"]
fn a_template_s_virtual_method_is_followed_into_the_unit_that_instantiates_it() {
    let header = "struct Sink { virtual char take(void *) = 0; };
template <int N> struct Sized : Sink { char take(void *) override; };\n";
    let main = "#include \"rec.h\"\n#include \"sink.h\"\nRec rec;
int main() { Sink *sink = new Sized<16>; return sink->take(&rec); }\n";
    for (value, cause) in [("((char *)given)[N]", "raw_bytes"), ("((Rec *)given)->c", "patched")] {
        let library = format!(
            "#include \"rec.h\"\n#include \"sink.h\"
template <int N> char Sized<N>::take(void *given) {{ return {value}; }}\ntemplate struct Sized<16>;\n"
        );
        let files = [("main.cpp", main), ("sink.h", header), ("sink.cpp", &library)];
        let folder = project_with(&files, "rm main.c; g++ -g main.cpp sink.cpp -o app");
        assert_eq!(fate(&fix(&folder, "app"), "Rec"), cause, "{value}");
    }
}

#[test]
#[ignore = "needs g++ and libclang"]
fn a_list_that_only_tests_a_type_is_seen() {
    for (test, cause) in [
        ("template <class T> concept Fits = requires { T{1, 100000, 3}; };", "unproven"),
        ("template <class T> concept Fits = requires(long n) { T{'a', n}; };", "unproven"),
        (
            "template <class T, class = decltype(T{1, 100000})> constexpr bool Fits = true;",
            "unproven",
        ),
        ("template <class T> concept Fits = requires(T) { Rec{1, 100000}; };", "positional_use"),
        ("template <class T> concept Fits = requires(T one) { T{}; one.b; };", "patched"),
    ] {
        let main =
            "#include \"rec.h\"\n#include \"fits.h\"\nRec rec;\nint main() { return Fits<Rec>; }\n";
        let files = [("main.cpp", main), ("fits.h", test)];
        let folder = project_with(&files, "rm main.c; g++ -std=c++20 -g main.cpp -o app");
        assert_eq!(fate(&fix(&folder, "app"), "Rec"), cause, "{test}");
    }
}

#[test]
#[ignore = "needs gcc and libclang"]
fn in_code_that_does_not_parse_only_a_possible_macro_is_taken_for_a_list() {
    for (value, cause) in [
        ("FIRST", "unproven"),
        ("FIRST(1)", "unproven"),
        ("source->first()", "patched"),
        ("all.end() - 1", "patched"),
    ] {
        let source = format!(
            "#include <absent.h>\n#include \"rec.h\"\nvoid use() {{ struct Rec one = {value}; }}\n"
        );
        let folder = project_with(&[("tool.c", &source)], "gcc -g main.c -o app");
        assert_eq!(fate(&fix(&folder, "app"), "Rec"), cause, "{value}");
    }
}

#[test]
#[ignore = "needs gcc and libclang"]
fn a_unit_that_does_not_parse_is_named_until_its_flags_are_given() {
    let main = format!("{MAIN}int limit = LIMIT;\n");
    let folder = project_with(&[("main.c", &main)], "gcc -g -DLIMIT=1 main.c -o app");
    let report = fix(&folder, "app");
    assert_eq!(fate(&report, "Rec"), "unproven");
    assert!(text(&edit(&report, "Rec")["reason"]).contains("main.c could not be analysed"));
    assert_eq!(fate(&fix(&folder, "app --cc 'gcc -DLIMIT=1'"), "Rec"), "patched");
    folder.write(
        "compile_commands.json",
        r#"[{"directory": ".", "file": "main.c", "command": "cc -DLIMIT=1 main.c"}]"#,
    );
    assert_eq!(fate(&fix(&folder, "app"), "Rec"), "patched");
}

#[test]
#[ignore = "needs gcc and libclang"]
fn a_guessed_header_does_not_hide_the_one_in_a_given_folder() {
    let header = "#include \"options.h\"\nstruct Rec { char a; long b[SLOTS]; char c; };\n";
    let files = [
        ("rec.h", header),
        ("port/options.h", "#define SLOTS 1\n"),
        ("port/board/options.h", "#define SLOTS 2\n"),
    ];
    let folder = project_with(&files, "gcc -g -Iport/board main.c -o app");
    assert_eq!(fate(&fix(&folder, "app --cc 'gcc -Iport/board'"), "Rec"), "patched");
}

#[test]
#[ignore = "needs gcc and libclang"]
fn a_program_s_exports_make_public_only_what_its_plugins_include() {
    let host = "#include <dlfcn.h>\n#include \"rec.h\"\n#include \"api.h\"\nstruct Rec rec;\nstruct Api api;
int main(void) { return !dlsym(dlopen(\"./plugin.so\", RTLD_NOW), \"start\"); }\n";
    let files = [("main.c", host), ("api.h", "struct Api { int d; void *e; int f; };\n")];
    let folder = project_with(&files, "gcc -g -rdynamic main.c -o app -ldl");
    let fates = || {
        let report = fix(&folder, "app");
        ["Rec", "Api"].map(|name| fate(&report, name).to_owned())
    };
    assert_eq!(fates(), ["public", "public"]);
    folder.write(
        "plugin.c",
        "#include \"api.h\"\nextern struct Api api;\nint start(void) { return api.f; }\n",
    );
    assert_eq!(fates(), ["patched", "public"]);
}

#[test]
#[ignore = "needs g++ and libclang"]
fn the_binary_can_hold_a_type_in_place() {
    let folder = Folder::new();
    folder.write(
        "main.cpp",
        "struct Tight { long t1; char t2; } tight;
#pragma pack(push, 4)
struct Packed { char p1; long p2; char p3; } packed;
#pragma pack(pop)
struct Lined { char l1; alignas(64) char l2; char l3[8]; } lined;
struct Long { char kind; long id; char g; long more; char h; } longer;
struct Short { char kind; long id; char g; long more; float j; } shorter;
struct Small { char s; };
struct Wide { long w; };
struct Based : Small, Wide { char own; } based;
int main() {}
",
    );
    folder.sh("g++ -g main.cpp -o app; mkdir empty");
    let report = fix(&folder, "app");
    let fates = ["Packed", "Lined", "Short", "Based"].map(|name| fate(&report, name));
    assert_eq!(fates, ["packed", "cache_line", "common_header", "base_order"]);
    assert_eq!(fate(&fix(&folder, "app Tight"), "Tight"), "no_advice");
    folder.sh("mv main.cpp main.txt");
    assert_eq!(fate(&fix(&folder, "app --source-root empty"), "Lined"), "not_found");
}

#[test]
#[ignore = "needs gcc and libclang"]
fn of_two_layouts_of_one_declaration_only_one_is_patched() {
    let header =
        "struct Rec {\n char a;\n long b;\n#ifdef MORE\n long more;\n#endif\n char c;\n};\n";
    let other = "#define MORE\n#include \"rec.h\"\nstruct Rec larger;\n";
    let folder =
        project_with(&[("rec.h", header), ("other.c", other)], "gcc -g main.c other.c -o app");
    let report = fix(&folder, "app");
    let causes: Vec<&str> =
        list(&report["edits"]).iter().filter_map(|edit| edit["cause"].as_str()).collect();
    assert_eq!(causes, ["several_layouts"]);
}

#[test]
#[ignore = "needs g++ and libclang"]
fn a_type_stays_as_it_is_if_its_holder_would_grow() {
    // With `e` first, `inner` could no longer share its address with the base.
    let source = "struct Empty {};
struct Inner {
    int a;
    Empty e;
    char b[7];
    long c;
    int d;  // must be last
};
struct Holder : Empty { alignas(32) Inner inner; } holder;
";
    let folder = Folder::new();
    folder.write("main.cpp", source).sh("g++ -g -c main.cpp");
    assert_eq!(fate(&fix(&folder, "main.o"), "Inner"), "holder_grows");
}
