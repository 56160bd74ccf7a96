//! Which of the smallest orders `fix` writes.

use super::*;

#[test]
#[ignore = "needs libclang"]
fn a_departure_from_the_suggested_order_names_its_reason() {
    for (source, name, reason) in [
        ("initialisers.c", "Point", None),
        (
            "initialisers.c",
            "Split",
            Some("initialisers.c:24: a pointer and its count stay together"),
        ),
        ("addresses.c", "Stretched", Some("addresses.c:104: its last member may run past its end")),
        (
            "classes.cpp",
            "shop::Item",
            Some("classes.cpp:13: the members under one access label stay together"),
        ),
    ] {
        let folder = fixture(source);
        let report = fix(&folder, &format!("{source}.o"));
        assert_eq!(edit(&report, name)["order_changed_by"].as_str(), reason, "{name}");
        folder.padscan(&format!("fix {source}.o")).warns(reason.as_slice());
    }
}

#[test]
#[ignore = "needs gcc"]
fn members_that_belong_together_stay_together_unless_that_costs_a_byte() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "struct Counted {
    int id;
    char *items;
    int item_count;
    long stamp;
} counted;
struct Grouped {
    int id;
    long stamp;

    /* The window. */
    long start;
    int width;
    long end;
} grouped;
struct Costly {
    char *keys;
    int key_count;
    char *values;
    int value_count;
    char *names;
    int name_count;
} costly;
int main(void) { return 0; }
",
    );
    let report = patch_and_compare(&folder, "gcc -g a.c -o app");
    let sizes = ["Counted", "Grouped", "Costly"].map(|name| &edit(&report, name)["new_size"]);
    assert_eq!(sizes, [24, 32, 40]);
    let types = folder.types("app");
    let order = |name: &str| member_names(&types[name]).join(" ");
    assert!(order("Counted").contains("items item_count"), "{}", order("Counted"));
    let is_in_window = |name: &&str| ["start", "width", "end"].contains(name);
    let grouped = member_names(&types["Grouped"]);
    assert!(grouped.windows(3).any(|three| three.iter().all(is_in_window)), "{grouped:?}");
    let pairs = ["keys key_count", "values value_count", "names name_count"];
    assert_eq!(pairs.iter().filter(|pair| order("Costly").contains(**pair)).count(), 2);
}
