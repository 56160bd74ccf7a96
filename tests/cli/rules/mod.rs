//! The rules of each target and compiler, on the objects in testbins/rules and testbins/answers.

use serde_json::{Value, json};

use crate::support::*;

fn objects() -> Folder {
    Folder::with(&["testbins/rules"])
}

fn target_of(folder: &Folder, file: &str) -> Value {
    folder.json(&format!("{file} --all"))["inputs"][0]["target"].clone()
}

#[track_caller]
fn assert_predicts(folder: &Folder, read: &str, triple: &str, compiled: &str) -> Types {
    let predicted = folder.types(&format!("predict {read} --target {triple}"));
    let compiled = folder.types(compiled);
    let own: Vec<_> = compiled.0.iter().filter(|(name, _)| name.starts_with("With")).collect();
    assert_eq!(own.len(), 6);
    for (name, entry) in own {
        assert_eq!(predicted[name]["size"], entry["size"], "{name} from {read} on {triple}");
    }
    predicted
}

#[test]
fn an_object_names_its_target() {
    let folder = Folder::with(&["testbins/answers"]);
    for (file, target) in [
        ("gcc-arm.o", "arm-linux-gnueabihf"),
        ("gcc-cortex-m.o", "thumbv7m-none-eabi"),
        ("gcc-armeb-bare.o", "armeb-none-eabi"),
        ("clang-powerpc64-unknown-freebsd.o", "powerpc64-linux-musl"),
        ("clang-armv7k-apple-watchos.o", "armv7k-apple-watchos"),
        ("clang-mips64el-linux-gnuabin32.o", "mips64el-linux-gnuabin32"),
    ] {
        assert_eq!(target_of(&folder, file), target);
    }
}

#[test]
fn the_types_tell_apart_two_targets_whose_files_look_alike() {
    let folder = objects();
    for (file, target) in [
        ("wide-android.o", "armv7-linux-androideabi"),
        ("wide-softfp.o", "arm-linux-gnueabihf"),
        ("wide-armhf.o", "arm-linux-gnueabihf"),
        ("wide-emscripten.o", "wasm32-unknown-emscripten"),
        ("wide-wasm.o", "wasm32-unknown-unknown"),
    ] {
        assert_eq!(target_of(&folder, file), target, "{file}");
        folder.padscan(&format!("verify {file} --strict")).exits(0);
    }
    // The best order ends at 34, which Android rounds up to the 48 that the type already takes.
    assert_eq!(optional(&folder.types("wide-android.o")["Particle"], "advice"), None);
    assert_eq!(folder.types("wide-armhf.o")["Particle"]["advice"]["size"], 40);
    let notes = |file| folder.json(file)["inputs"][0]["notes"].to_string();
    assert!(notes("wide-android.o").contains("assuming armv7-linux-androideabi"));
    assert!(!notes("wide-softfp.o").contains("assuming"));
}

#[test]
fn an_enum_takes_the_size_that_the_other_target_gives_it() {
    let folder = objects();
    assert_predicts(&folder, "enums-x86_64.o", "arm-none-eabi", "enums-bare-arm.o");
    assert_predicts(&folder, "enums-x86_64.o", "hexagon", "enums-hexagon.o");
    assert_predicts(&folder, "enums-hexagon.o", "x86_64-linux-gnu", "enums-x86_64.o");
    let types = assert_predicts(&folder, "enums-bare-arm.o", "x86_64-linux-gnu", "enums-x86_64.o");
    assert_eq!(each(&types["WithByte"]["assumes"], "kind"), ["enum_size"]);
    assert!(optional_list(&types["WithFixed"], "assumes").is_empty());
}

#[test]
fn a_prediction_keeps_the_layout_flags_and_names_them() {
    let types = assert_predicts(&objects(), "flags-x86_64.o", "i686-linux-gnu", "flags-i686.o");
    let flags = each(&types["WithWord"]["assumes"], "subject");
    assert_eq!(flags, ["-fpack-struct=2", "-fshort-enums", "-fshort-wchar"]);
}

#[test]
fn the_rules_follow_the_version_of_the_compiler() {
    let folder = objects();
    for (file, advised) in [("defaulted-gcc12.o", json!(24)), ("defaulted-gcc16.o", Value::Null)] {
        let derived = &folder.types(file)["Derived"];
        assert_eq!(derived["verdict"]["status"], "match");
        assert_eq!(derived["advice"]["size"], advised, "{file}");
    }
}

#[test]
fn a_compiler_that_is_newer_than_the_rules_is_said_to_be_unchecked() {
    let (folder, signature) = (objects(), b"GNU C++20 16");
    let mut object = folder.bytes("defaulted-gcc16.o");
    let at = object.windows(signature.len()).position(|bytes| bytes == signature).unwrap();
    object[at + signature.len() - 1] = b'9';
    folder.write("newer.o", object);
    let notes = |file| folder.json(file)["inputs"][0]["notes"].to_string();
    assert!(notes("newer.o").contains("gcc 19 is newer"));
    assert!(!notes("defaulted-gcc16.o").contains("newer"));
}

#[test]
fn a_vtable_is_read_in_words_of_the_target() {
    let folder = objects();
    for (file, bit_offset) in [("virtual-msp430.o", 32), ("virtual-mingw-arm64.o", 128)] {
        let whole = &folder.types(file)["Whole"];
        let shared = part(whole, "Shared").unwrap();
        assert_eq!(whole["verdict"]["status"], "match");
        assert_eq!(shared["offset_from"], "vtable");
        assert_eq!(shared["bit_offset"], bit_offset);
    }
}

#[test]
#[ignore = "needs compilers"]
fn the_triple_in_a_compiler_command_names_the_system() {
    let android = "wide.c --cc 'clang$V --target=i686-linux-android21'";
    assert_eq!(target_of(&objects(), android), "i686-linux-android");
}
