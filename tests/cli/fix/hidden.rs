//! Uses that libclang's tree hides. `testbins/fix/hidden.txt` has a program for each.

use super::*;

const PRELUDE: &str = "#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <iostream>
#endif
#define PEEK(address) printf(\"%d\", ((const char *)(address))[16])
#define SHOW(object) printf(\"%ld\", (object).b)
typedef struct Rec { char a; long b; char c; } Rec;
Rec r = {1, 2, 3};
";

fn assert_each_has_its_fate(language: &str, name: &str, compiler: &str) {
    let all = std::fs::read_to_string(project("testbins/fix/hidden.txt")).unwrap();
    let cases =
        all.split("\n== ").filter_map(|case| case.strip_prefix(language)?.strip_prefix(' '));
    let cases: Vec<(&str, &str)> = cases.map(|case| case.split_once('\n').unwrap()).collect();
    assert!(cases.len() > 10);
    for (heading, source) in cases {
        println!("{heading}");
        let folder = Folder::new();
        folder.write(name, [PRELUDE, source].concat());
        let report = patch_and_compare(&folder, &format!("{compiler} -g {name} -o app -pthread"));
        let rec = edit(&report, "Rec");
        assert!(heading.starts_with(text(&rec["status"])), "{heading}: {rec}");
    }
}

#[test]
#[ignore = "needs gcc and libclang"]
fn in_c() {
    assert_each_has_its_fate("c", "main.c", "gcc");
}

#[test]
#[ignore = "needs g++ and libclang"]
fn in_cpp() {
    assert_each_has_its_fate("c++", "main.cpp", "g++ -std=c++20");
}
