//! A compile database supplies flags and a target, and never makes anything run.

use serde_json::json;

use crate::support::*;

const SOURCE: &str = "#ifdef WIDE
    struct S { char tag; long long value; };
    #else
    struct S { char tag; long value; void *next; };
    #endif";

fn with_command(folder: &Folder, command: &str) {
    let entry = json!([{"directory": folder.path(""), "file": "a.c", "command": command}]);
    folder.write("compile_commands.json", entry.to_string());
}

#[test]
#[ignore = "needs compilers"]
fn no_flag_loads_code_or_writes_a_file() {
    let folder = Folder::new();
    let marker = folder.path("marker").display().to_string();
    let plugin = format!(
        "#include <fcntl.h>\nint plugin_is_GPL_compatible; int plugin_init(void) {{ return 0; }}
         __attribute__((constructor)) static void mark(void) {{ creat(\"{marker}\", 0600); }}"
    );
    folder.write("a.c", SOURCE).write("plugin.c", plugin).write("more", "x -fplugin=./plugin.so");
    folder.write("as", format!("#!/bin/sh\ntouch {marker}\n"));
    folder.sh("gcc -shared -fPIC plugin.c -o plugin.so; chmod +x as
               gcc -I@more -c a.c 2>/dev/null || true; rm marker");
    for (compiler, flags) in [
        ("gcc", "-I@more"),
        ("gcc", "-D@more"),
        ("gcc", "@more"),
        ("gcc", "-Wp,-I,@more -Wp,-MD,marker"),
        ("gcc", "-I -std=c++17 -I -fplugin=./plugin.so"),
        ("gcc", "-B./ -wrapper ./as -MD -MF marker -fdump-tree-original=marker"),
        ("clang$V", "-mllvm=-print-after-all -mllvm=-ir-dump-directory=marker"),
        ("clang$V", "-Xclang -load -Xclang ./plugin.so -fpass-plugin=./plugin.so"),
    ] {
        with_command(&folder, &format!("./as {flags} -c a.c"));
        assert_eq!(folder.types(&format!("a.c --cc {compiler}"))["S"]["size"], 24, "{flags}");
        assert!(!folder.path("marker").exists(), "{flags}");
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_flag_that_bears_on_layout_is_applied_or_named() {
    let folder = Folder::new();
    folder.write("a.c", SOURCE).write("defines.rsp", "-DWIDE").write("wide.h", "#define WIDE");
    for flag in ["-Wp,-DWIDE", "@defines.rsp", "--include=wide.h", "--define-macro WIDE"] {
        with_command(&folder, &format!("ccache gcc {flag} -c a.c"));
        assert_eq!(folder.types("a.c")["S"]["size"], 16, "{flag}");
    }
    with_command(&folder, "gcc -Wall -fplugin=randomize.so @absent.rsp -c a.c");
    folder.padscan("a.c").exits(0).prints(&["left out", ": -fplugin=randomize.so @absent.rsp"]);
    with_command(&folder, "gcc '-DWIDE -c a.c");
    folder.padscan("a.c").refuses(&["compile_commands.json", "unclosed quote"]);
}

#[test]
#[ignore = "needs compilers"]
fn a_cross_entry_is_never_answered_for_the_host() {
    let folder = Folder::new();
    folder.write("a.c", SOURCE);
    with_command(&folder, "/opt/bin/arm-linux-gnueabihf-gcc -mthumb -c a.c");
    folder.padscan("a.c").refuses(&["for arm-linux-gnueabihf", "--cc arm-linux-gnueabihf-gcc"]);
    for compiler in ["arm-linux-gnueabihf-gcc", "clang$V"] {
        assert_eq!(folder.types(&format!("a.c --cc {compiler}"))["S"]["size"], 12);
    }
    folder.padscan("a.c --cc s390x-linux-gnu-gcc").exits(0).prints(&["another target", "-mthumb"]);
    with_command(&folder, r"C:\VC\bin\Hostx64\x64\cl.exe /nologo /Zp2 /c a.c");
    for compiler in ["clang-cl$V", "clang$V"] {
        let found = &folder.types(&format!("a.c --cc {compiler}"))["S"];
        assert_eq!((&found["size"], &found["verdict"]["status"]), (&json!(14), &json!("match")));
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_precompiled_header_is_not_loaded() {
    let folder = Folder::new();
    folder.write("a.c", "#include \"s.h\"").write("s.h", "struct S { char old[3]; };");
    folder.sh("gcc -g -fno-eliminate-unused-debug-types s.h");
    folder.write("s.h", "struct S { char now[5]; };");
    assert_eq!(folder.types("a.c")["S"]["size"], 5);
}
