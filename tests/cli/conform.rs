//! A fixed sample of random types through each compiler. docs/conform.md has the full run.

use crate::support::*;

#[test]
#[ignore = "needs compilers"]
fn each_compiler_follows_the_rules() {
    let gcc = "gcc i686-linux-gnu-gcc aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc \
        s390x-linux-gnu-gcc x86_64-w64-mingw32-gcc-win32 clang$V clang-cl$V";
    let clang = "riscv64-linux-gnu wasm32 arm64-apple-macos11 x86_64-pc-windows-msvc \
        i686-pc-windows-msvc aarch64-pc-windows-msvc";
    let clang = clang.split(' ').map(|triple| format!("clang$V --target={triple}"));
    for compiler in gcc.split(' ').map(str::to_owned).chain(clang) {
        let ran = Folder::new().padscan(&format!("conform --cc '{compiler}' --count 400"));
        ran.exits(0).prints(&["agree on 400 types"]);
    }
}

#[test]
#[ignore = "needs compilers"]
fn a_hidden_flag_is_caught_with_a_small_reproducer() {
    for command in
        ["gcc -mms-bitfields", "gcc -fpack-struct=4", "i686-linux-gnu-gcc -malign-double"]
    {
        let folder = Folder::new();
        folder.write("cc", format!("#!/bin/sh\nexec {command} \"$@\" -gno-record-gcc-switches\n"));
        folder.sh("chmod +x cc");
        let ran = folder.padscan("conform --cc ./cc --count 300 --format json").exits(1);
        let tally: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        let source = text(&tally["reproducers"][0]["source"]);
        assert!((1..=8).contains(&source.lines().count()), "{command}:\n{source}");
    }
}

#[test]
fn a_missing_compiler_is_refused() {
    Folder::new().padscan("conform --cc no-such-cc").refuses(&["no-such-cc", "cannot be started"]);
}

#[test]
#[ignore = "needs compilers"]
fn a_failing_compiler_is_quoted() {
    Folder::new().padscan("conform --cc 'gcc -fno-such-flag'").refuses(&["unrecognized"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_compiler_with_an_old_default_is_asked_for_a_newer_standard() {
    let folder = Folder::new();
    folder.write("old-g++", "#!/bin/sh\nexec g++ -std=gnu++98 \"$@\"").sh("chmod +x old-g++");
    let ran = folder.padscan("conform --cc ./old-g++ --count 20");
    ran.exits(0).prints(&["vtable", "agree on 20 types"]);
}
