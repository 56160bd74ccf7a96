//! The pictures: the page's data, the page in two browsers, and the terminal's widths.

use serde_json::Value;

use crate::reports::hostile;
use crate::support::*;

/// The JSON that a page holds under an id.
fn embedded(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!("id=\"{id}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The sheet of a type in a small report.
fn sheet(page: &str, name: &str) -> Value {
    let index = embedded(page, "index");
    let position = each(&index["items"], "name").iter().position(|known| *known == name);
    embedded(page, "sheets-0")[position.unwrap()].take()
}

/// The name and the mark of each marked slot on one side of a change.
fn marks(sheet: &Value, side: usize) -> Vec<(&str, &str)> {
    let slots = list(&sheet["change"]["sides"][side]["slots"]).iter();
    slots.filter_map(|slot| Some((text(&slot["name"]), slot["mark"].as_str()?))).collect()
}

#[test]
fn the_cells_of_each_lane_cover_it_once() {
    let folder = Folder::prebuilt();
    for file in ["shop-gcc.so", "shop-msvc32.pdb", "wire.so", "wire.btf"] {
        let page = folder.padscan(&format!("{file} --all --format html")).exits(0).out;
        for sheet in list(&embedded(&page, "sheets-0")) {
            let lanes = list(&sheet["layout"]["lanes"]);
            assert_eq!(lanes[0]["end"], sheet["layout"]["size"]);
            for lane in lanes {
                let reached = list(&lane["cells"]).iter().fold(&lane["start"], |reached, cell| {
                    assert_eq!(&cell[0], reached, "{file}: {sheet}");
                    &cell[1]
                });
                assert_eq!(reached, &lane["end"], "{file}: {sheet}");
            }
        }
    }
}

#[test]
fn a_page_of_one_type_has_the_types_inside_it() {
    let page = Folder::prebuilt().padscan("show shop-gcc.so shop::Crate --format html").out;
    let index = embedded(&page, "index");
    assert_eq!(each(&index["items"], "name"), ["shop::Crate", "shop::Item"]);
    let has_figures = |item: usize| index["items"][item]["figures"] != Value::Null;
    assert!(has_figures(0) && !has_figures(1));
    let rows = &sheet(&page, "shop::Crate")["layout"]["rows"];
    assert_eq!(rows[0]["link"], index["items"][1]["number"]);
}

#[test]
fn both_sides_of_a_change_are_marked() {
    let folder = Folder::prebuilt();
    let page = |command: &str| folder.padscan(&format!("{command} --format html")).out;
    let advised = sheet(&page("shop-gcc.so"), "shop::Crate");
    assert!(marks(&advised, 0).len() == 1 && marks(&advised, 0) == marks(&advised, 1));
    assert_eq!(advised["change"]["sides"][1]["size"], 32 * 8);
    for command in
        ["predict shop-gcc.so Item --target i686-linux-gnu", "diff shop-gcc.so shop-i686.so"]
    {
        assert_eq!(marks(&sheet(&page(command), "shop::Item"), 1), [("vptr", "resized")]);
    }
}

#[test]
fn a_renamed_member_is_joined_to_its_old_self() {
    let page = hostile().padscan("diff shop-clang.so hostile.so --format html").out;
    assert!(marks(&sheet(&page, "shop::Order"), 0).contains(&("quantity", "renamed")));
}

#[test]
fn an_svg_fills_each_line_and_keeps_names_as_text() {
    let folder = hostile();
    let svg = folder.padscan("show hostile.so shop::Crate --format svg").exits(0).out;
    let width = |rectangle: &str| -> f64 {
        rectangle.split_once("width=\"").unwrap().1.split_once('"').unwrap().0.parse().unwrap()
    };
    let drawn: f64 = svg.lines().filter(|line| line.starts_with("<rect class")).map(width).sum();
    assert_eq!(drawn, 5.0 * 832.0, "40 bytes are five lines");
    let svg = folder.padscan("show hostile.so '*' --format svg").prints(&["&lt;img&gt;"]).out;
    assert!(!svg.contains("<img") && !svg.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn an_svg_names_the_bases_and_the_sizes_of_the_holes() {
    let ran = Folder::prebuilt().padscan("show shop-gcc.so shop::Crate --format svg");
    ran.exits(0).prints(&[">vptr · Item</text>", "<text class=\"hole\"", " bytes</text>"]);
}

#[test]
fn a_hint_in_markdown_is_a_code_span() {
    let ran = Folder::prebuilt().padscan("shop-gcc.so --format markdown");
    assert!(!ran.prints(&[" `padscan suggest shop-gcc.so "]).out.contains("\\`"));
}

#[test]
fn piped_text_is_at_most_120_columns_wide() {
    let folder = Folder::prebuilt();
    let targets = "aarch64-linux-gnu i686-linux-gnu s390x-linux-gnu x86_64-pc-windows-msvc \
        i686-pc-windows-msvc arm-linux-gnueabihf riscv64-linux-gnu";
    let predict = format!("predict shop-gcc.so --target {}", targets.replace(' ', " --target "));
    for command in
        ["shop-gcc.so", "show shop-gcc.so '*'", "diff shop-gcc.so shop-i686.so", &predict]
    {
        let out = folder.padscan(command).prints(&["shop::"]).out;
        assert!(out.lines().all(|line| line.chars().count() <= 120), "{out}");
    }
}

/// Builds the sources in `testbins/page`, each also as `grown-` with a member more.
fn hard_shapes(folder: &Folder) {
    folder.sh(&format!(
        "cp '{}'/* .
         gcc -g -shared -fPIC kernel.c driver.c -o kernel.so
         gcc -g -shared -fPIC -DGROWN driver.c kernel.c -o grown-kernel.so
         g++ -g -std=c++17 -c classes.cpp -o classes.o
         g++ -g -std=c++17 -c -DGROWN classes.cpp -o grown-classes.o",
        project("testbins/page").display()
    ));
}

#[test]
#[ignore = "needs compilers"]
fn large_types_and_unions_fit_80_columns() {
    let folder = Folder::new();
    hard_shapes(&folder);
    let screen = |command: &str| {
        let screen = folder.sh(&format!(
            "NO_COLOR=1 script -qc 'stty cols 80 rows 24; $PADSCAN {command}' /dev/null </dev/null"
        ));
        assert!(screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
        screen
    };
    assert!(screen("show kernel.so task").contains(" bits"));
    // One alternative is a single member, whose map would only repeat its row.
    assert_eq!(screen("show kernel.so attributes").matches("  as ").count(), 20);
    assert_eq!(screen("show kernel.so attributes --all").matches("  as ").count(), 21);
    assert!(screen("kernel.so").contains("page"));
    let diff = screen("diff classes.o grown-classes.o");
    assert!(diff.contains("‹Reader›") && diff.contains("‹Writer›"), "{diff}");
}

fn works_in(browser: &str) {
    let folder = hostile();
    hard_shapes(&folder);
    folder.sh("rustc -g --edition 2021 --crate-type=lib --emit=obj enums.rs -o enums.o");
    let reports = [
        ("kernel", "kernel.so"),
        ("grown", "grown-kernel.so"),
        ("classes", "classes.o"),
        ("enums", "enums.o --all"),
        ("windows", "shop-msvc32.pdb"),
        ("hostile", "hostile.so"),
        ("kernel-diff", "diff kernel.so grown-kernel.so"),
        ("classes-diff", "diff classes.o grown-classes.o"),
        ("predict", "predict kernel.so task --target i686-linux-gnu"),
        ("check", "check kernel.so --max-size task=8"),
        ("passed", "check kernel.so --max-size task=9999"),
        ("verify", "verify kernel.so"),
        ("statics", "statics kernel.so"),
        ("own-enums", "enums.o --type enums::*"),
    ];
    for (name, command) in reports {
        let made = |format: &str| folder.padscan(&format!("{command} --format {format}")).out;
        folder.write(&format!("{name}.html"), made("html"));
    }
    for (name, command) in [reports[0], reports[2], reports[3], reports[4]] {
        let json = folder.padscan(&format!("list {command} --format json")).exits(0).out;
        folder.write(&format!("{name}.json"), json);
    }
    let census = crate::heap::recorded("idioms");
    for format in ["html", "json"] {
        let report = census.padscan(&format!("heap core --format {format}")).exits(0).out;
        folder.write(&format!("heap.{format}"), report);
    }
    let script = project("tests/web/page.test.js");
    let output = folder.command("node").arg(script).env("BROWSER", browser).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
}

#[test]
#[ignore = "needs compilers, npm ci in tests/web, and Chromium"]
fn the_page_works_in_chromium() {
    works_in("chromium");
}

#[test]
#[ignore = "needs compilers, npm ci in tests/web, and Firefox"]
fn the_page_works_in_firefox() {
    works_in("firefox");
}

#[test]
fn a_census_pictures_the_edit_that_its_headline_names() {
    let folder = crate::heap::recorded("libstdcxx");
    let (report, page) = (folder.json("heap core"), folder.padscan("heap core --format html").out);
    let mut savings = list(&report["heap"]["savings"]).iter();
    let saving = savings.find(|saving| optional(saving, "edits").is_some()).unwrap();
    let sheet = sheet(&page, text(&saving["type"]));
    assert_eq!(sheet["change"]["sides"][1]["size"], number(&saving["new_size"]) * 8);
    let edited = text(&saving["edits"][0]["member"]["name"]);
    assert!(
        marks(&sheet, 0).iter().any(|&(name, mark)| name == edited && mark != "moved"),
        "{saving}"
    );
}
