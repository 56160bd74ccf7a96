//! The audit's first screen.

use crate::support::*;

#[track_caller]
fn assert_fits(screen: &str) {
    assert!(screen.lines().count() <= 40, "{screen}");
    assert!(screen.lines().all(|line| line.chars().count() <= 100), "{screen}");
}

#[test]
fn it_opens_with_the_static_data_and_ends_with_one_step() {
    let ran = Folder::with(&["testbins/statics"]).padscan("board.elf").exits(0);
    let lines: Vec<&str> = ran.out.lines().collect();
    assert_eq!(lines[0], "board.elf: 1,312 bytes of static data, with 648 bytes of padding.");
    assert!(lines[1].starts_with("Reordering frees 432 bytes of it."));
    assert!(lines[lines.len() - 1].ends_with("`padscan suggest board.elf Slot`"));
}

#[test]
fn every_prebuilt_binary_fits() {
    let folder = Folder::prebuilt();
    for file in ["shop-gcc.so", "shop-clang.so", "shop-msvc64.dll", "wire.so", "wire.btf"] {
        assert_fits(&folder.padscan(file).exits(0).out);
    }
}

#[test]
#[ignore = "needs gcc"]
fn hundreds_of_long_names_fit_and_the_rest_are_one_command_away() {
    let folder = Folder::new();
    let long = "a_rather_long_name_that_says_the_same_thing_".repeat(3);
    let declare = |n: usize| {
        let storage = ["", "extern"][n % 2];
        format!(
            "struct {long}{n} {{ char {long}a{n}; long b; char {long}c; }};
             {storage} struct {long}{n} v{n}[{n} + 1]; void *use{n}(void) {{ return v{n}; }}
             struct Tight{n} {{ long a{n}; char b; }} tight{n};\n"
        )
    };
    folder.write("a.c", (0..200).map(declare).collect::<String>());
    folder.write("hide", "{ local: *; };");
    folder.build("gcc", "a.c", "-Wl,--version-script=hide", "a.so");
    let screen =
        folder.padscan("a.so").exits(0).prints(&["--only shrinkable", "--only padded"]).out;
    assert_fits(&screen);
    for (list, name) in [("shrinkable", "a.c:"), ("padded", "Tight")] {
        let listed = folder.padscan(&format!("a.so --only {list} --top 500")).exits(0).out;
        assert_eq!(listed.lines().filter(|line| line.contains(name)).count(), 200, "{listed}");
    }
}
