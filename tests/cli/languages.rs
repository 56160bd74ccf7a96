//! Rust and Go are judged by their own rules.

use crate::support::*;

#[test]
#[cfg(target_os = "linux")]
fn a_rust_enum_shows_the_variant_that_sets_its_size() {
    let folder = Folder::with(&["testbins/cases"]);
    let mut rustc = folder.command("rustc");
    rustc.args(["-g", "-O", "--crate-type=cdylib", "rust-enum-variants.rs", "-o", "enums.dll"]);
    Ran::new("rustc", rustc.output().unwrap()).exits(0);
    folder
        .padscan("show enums.dll Message")
        .exits(0)
        .prints(&["variant Frame", "sets the enum's size"]);
    folder.padscan("show enums.dll Link").exits(0).prints(&["niche"]);
    let listed = folder.json("enums.dll");
    assert_eq!(each(&listed["types"], "name"), ["rust_enum_variants::Message"]);
}

#[test]
#[ignore = "needs compilers"]
fn a_go_struct_compiles_to_its_advised_size() {
    let folder = Folder::new();
    let build = |declaration: &str| {
        let main =
            "var job Job\nfunc main() { println(unsafe.Sizeof(job)); keep = &job }\nvar keep *Job";
        folder
            .write("main.go", format!("package main\nimport \"unsafe\"\n{declaration}\n{main}\n"));
        folder
            .sh("GOCACHE=$PWD/cache go build -o app main.go; ./app 2>&1")
            .trim()
            .parse::<u64>()
            .unwrap()
    };
    let size =
        build("type Job struct {\ndone bool\nname string\nurgent bool\nids []int\nend struct{}\n}");
    let report = folder.json("suggest app");
    assert_eq!(each(&report["types"], "name"), ["main.Job"]);
    let entry = &report["types"][0];
    assert_eq!(entry["size"], size);
    let lines: Vec<_> = list(&entry["advice"]["declaration"]["new"]).iter().map(text).collect();
    assert_eq!(entry["advice"]["size"], build(&lines.join("\n")));
    folder.padscan("verify app --all --strict").exits(0);
}
