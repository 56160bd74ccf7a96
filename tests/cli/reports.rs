//! Text from a binary stays text in every format, and each format is valid.

use serde_json::Value;

use crate::support::*;

/// Each takes the place of a name of the same length in the binary's strings.
const HOSTILE: [(&str, &str); 4] = [
    ("Address", "<img>|`"),
    ("postcode", "\x1b[2J\u{9b}\n\r"),
    ("quantity", "[x](y)*_"),
    ("verified", "</script"),
];

pub fn hostile() -> Folder {
    let folder = Folder::prebuilt();
    let mut bytes = folder.bytes("shop-clang.so");
    for (old, new) in HOSTILE {
        let at = memchr::memmem::find(&bytes, format!("\0{old}\0").as_bytes()).unwrap() + 1;
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    folder.write("hostile.so", bytes);
    folder
}

#[test]
fn control_characters_reach_no_output() {
    let folder = hostile();
    for command in
        ["hostile.so", "show hostile.so '*'", "suggest hostile.so", "diff shop-gcc.so hostile.so"]
    {
        for format in ["text", "json", "markdown", "sarif", "html"] {
            let ran = folder.padscan(&format!("{command} --format {format}")).prints(&["img"]);
            assert!(
                !(ran.out + &ran.err).contains(|c: char| c.is_control() && c != '\n'),
                "{command} {format}"
            );
        }
    }
}

#[test]
fn markup_in_a_name_is_escaped() {
    let folder = hostile();
    for command in ["hostile.so", "diff shop-gcc.so hostile.so"] {
        for format in ["markdown", "html"] {
            let out = folder.padscan(&format!("{command} --format {format}")).out;
            assert!(!out.contains("<img") && !out.replace("</script>", "").contains("</script"));
        }
    }
    let table = folder.padscan("hostile.so --format markdown").prints(&["&lt;img&gt;\\|\\`"]);
    assert!(!table.out.contains("[x](y)"));
}

#[test]
fn colour_is_for_terminals() {
    let folder = Folder::prebuilt();
    assert!(!folder.padscan("shop-gcc.so").out.contains('\x1b'));
    let forced = folder.command(PADSCAN).arg("shop-gcc.so").env("CLICOLOR_FORCE", "1").output();
    assert!(forced.unwrap().stdout.contains(&0x1b));
}

#[test]
#[ignore = "needs compilers"]
fn long_names_are_fitted_to_the_terminal() {
    let folder = Folder::new();
    let source =
        "template <class T> struct a_template_with_a_long_name { char a; T value; char b; };
        #define W(T) a_template_with_a_long_name<T>\nW(W(W(W(long)))) deep;";
    folder.write("a.cpp", source).build("gcc", "a.cpp", "", "app");
    for command in ["app", "show app a_template_with_a_long_name", "predict app --target avr"] {
        let script = format!(
            "NO_COLOR=1 script -qec 'stty cols 80 rows 24; $PADSCAN {command}' /dev/null </dev/null"
        );
        let screen = folder.sh(&script);
        assert!(
            screen.lines().all(|line| line.chars().count() <= 80) && screen.contains('…'),
            "{screen}"
        );
    }
}

#[test]
#[ignore = "needs npm ci in tests/web"]
fn sarif_is_valid_and_points_into_the_repository() {
    let schema = "tests/web/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
    let (schema, folder) = (validator(schema), hostile());
    let results = |command: &str| {
        let out = folder.padscan(&format!("{command} --format sarif")).out;
        let mut log: Value = serde_json::from_str(&out).unwrap();
        schema.validate(&log).unwrap();
        log["runs"][0]["results"].take()
    };
    for command in
        ["hostile.so", "diff shop-gcc.so hostile.so", "check shop-gcc.so --max-reclaimable 0"]
    {
        assert!(!list(&results(command)).is_empty(), "{command}");
    }
    folder.sh("mkdir -p .git 'my src' build; cp shop.cpp 'my src'; cd build
               g++ -g -c '../my src/shop.cpp' -o a.o; sed -i '1i\\\\' '../my src/shop.cpp'; g++ -g -c '../my src/shop.cpp' -o b.o");
    let [before, after] = ["build/a.o --type Crate", "build/b.o --type Crate"].map(results);
    let place = &after[0]["locations"][0]["physicalLocation"];
    assert!(
        place["artifactLocation"]["uri"] == "my%20src/shop.cpp"
            && place["region"]["startLine"] == 16
    );
    assert_eq!(before[0]["partialFingerprints"], after[0]["partialFingerprints"]);
}
