//! One source, shipped in every way, has the layouts that its compiler states.

use rayon::prelude::*;

use crate::support::*;

const PRELUDE: &str = r#"
so() { "$@" -O2 -g -w -shared -fPIC shop.cpp other.cpp -o app; }
objects() { "$@" -O2 -g -w -c shop.cpp other.cpp; }
detach() { objcopy --only-keep-debug app app.dbg; strip app; }
build_id() { readelf -n app | sed -n 's/.*Build ID: //p'; }
moved() { mkdir old; cp *.cpp old; (cd old; eval "$1"); mv old new; }
dylib() {
    objects clang++$V --target=$1-apple-macos11
    ld64.lld$V -arch $1 -platform_version macos 11.0 11.0 -dylib -undefined dynamic_lookup shop.o other.o -o $2
}
codeview() { objects clang++$V --target=$1-pc-windows-msvc -gcodeview -fno-rtti; }
dll() { codeview $1; LINK_DLL shop.o other.o /out:app.dll; }
sed '1i#line 1 "shop.cpp"
/^[A-Za-z_]* [a-z]*;$/s/;/2;/' shop.cpp > other.cpp
"#;

const GCC: &str = "g++";
const APPLE: &str = "clang++$V --target=arm64-apple-macos11";
const MSVC: &str = "clang++$V --target=x86_64-pc-windows-msvc";

/// The compiler that states the truth, the script that ships it, and padscan's arguments.
#[rustfmt::skip]
const WAYS: &[(&str, &str, &str)] = &[
    (GCC, "so g++ -gdwarf-2", "app"),
    (GCC, "so g++ -gdwarf-3 -gstrict-dwarf", "app"),
    (GCC, "so g++ -gdwarf64", "app"),
    (GCC, "so g++ -gz", "app"),
    (GCC, "so g++; objcopy --compress-debug-sections=zlib-gnu app", "app"),
    (GCC, "so g++; objcopy --compress-debug-sections=zstd app", "app"),
    (GCC, "so g++ -gdwarf-4 -fdebug-types-section", "app"),
    (GCC, "so g++ -gdwarf-5 -fdebug-types-section", "app"),
    (GCC, "so clang++$V -gdwarf-5 -fdebug-types-section", "app"),
    (GCC, "so g++ -flto", "app"),
    (GCC, "so clang++$V -flto -fuse-ld=lld", "app"),
    (GCC, "so clang++$V -flto=thin -fuse-ld=lld", "app"),
    (GCC, "so clang++$V -gsimple-template-names", "app"),
    // Separate debug info.
    (GCC, "so g++; detach", "app.dbg"),
    (GCC, "so g++; detach", "app --debug-file app.dbg"),
    (GCC, "so g++ -Wl,--build-id=none; detach; objcopy --add-gnu-debuglink=app.dbg app", "app"),
    (GCC, "so g++; detach; objcopy --add-gnu-debuglink=app.dbg app; mkdir .debug; mv app.dbg .debug", "app"),
    (GCC, "so g++; detach; id=$(build_id); install -D app.dbg d/.build-id/${id:0:2}/${id:2}.debug", "app --debug-dir d"),
    (GCC, "so g++; detach; install -D app.dbg cache/debuginfod_client/$(build_id)/debuginfo", "app"),
    (GCC, "so g++; dwz app", "app"),
    (GCC, "so g++; cp app twin; dwz -m shared.dwz app twin", "app"),
    (GCC, "so g++; cp app twin; dwz -5 -m shared.dwz app twin", "app"),
    (GCC, "so g++; cp app twin; dwz -m s -M /usr/lib/debug/.dwz/s app twin; install -D s d/.dwz/s; rm s", "app --debug-dir d"),
    (GCC, "so g++ -gsplit-dwarf -gdwarf-4", "app"),
    (GCC, "so g++ -gsplit-dwarf -fdebug-types-section", "app"),
    (GCC, "moved 'so g++ -gsplit-dwarf'", "new/app"),
    (GCC, "moved 'so clang++$V -gsplit-dwarf'", "new/app"),
    (GCC, "objects clang++$V -fPIC -gsplit-dwarf=single; g++ -shared *.o -o app", "app"),
    (GCC, "so g++ -gsplit-dwarf -gdwarf-4; dwp -e app; rm *.dwo", "app"),
    (GCC, "so clang++$V -gsplit-dwarf -fdebug-types-section; llvm-dwp$V *.dwo -o app.dwp; rm *.dwo", "app"),
    // Containers.
    (GCC, "objects g++", "shop.o other.o"),
    (GCC, "objects g++ -gz -fdebug-types-section", "shop.o"),
    (GCC, "objects g++ -flto", "shop.o"),
    (GCC, "objects g++; ld -r shop.o other.o -o module.ko", "module.ko"),
    (GCC, "objects g++; ar rc lib.a *.o; rm *.o", "lib.a"),
    (GCC, "objects g++; mkdir out; ar rcT out/lib.a *.o", "out/lib.a"),
    (GCC, "moved 'objects g++; so g++'", "new"),
    ("x86_64-w64-mingw32-g++-win32", "so x86_64-w64-mingw32-g++-win32", "app.exe"),
    ("x86_64-w64-mingw32-g++-win32", "objects x86_64-w64-mingw32-g++-win32", "shop.o"),
    ("clang++$V --target=wasm32", "objects clang++$V --target=wasm32; wasm-ld$V --no-entry --export-all --allow-undefined *.o -o app", "app"),
    // Apple.
    (APPLE, "dylib arm64 app", "app"),
    (APPLE, "moved 'dylib arm64 app'", "new/app"),
    (APPLE, "dylib arm64 app; dsymutil$V app; rm *.o", "app"),
    (APPLE, "dylib arm64 app; dsymutil$V app; rm *.o app", "app.dSYM"),
    (APPLE, "objects clang++$V --target=arm64-apple-macos11; llvm-libtool-darwin$V -static *.o -o lib.a", "lib.a"),
    (APPLE, "for t in arm64-apple-macos11 armv7-apple-ios9; do clang++$V --target=$t -g -w -c shop.cpp -o $t.o; done; llvm-lipo$V -create *.o -output app", "app --arch arm64"),
    // Windows.
    (MSVC, "codeview x86_64", "shop.o"),
    (MSVC, "codeview x86_64; llvm-lib$V shop.o other.o /out:app.lib", "app.lib"),
    (MSVC, "moved 'dll x86_64'; mv new/app.pdb new/APP.PDB", "new/app.dll"),
    (MSVC, "dll x86_64; mkdir symbols; mv app.pdb symbols", "app.dll --debug-dir symbols"),
    (MSVC, "dll x86_64; mv app.pdb renamed.bin", "app.dll --debug-file renamed.bin"),
    ("clang++$V --target=aarch64-pc-windows-msvc", "dll aarch64", "app.dll"),
];

fn shipped(script: &str) -> Folder {
    let folder = Folder::with(&["testbins/src"]);
    folder.sh(&(PRELUDE.replace("LINK_DLL", LINK_DLL) + script));
    folder
}

#[test]
#[ignore = "needs compilers"]
fn every_packaging_gives_the_same_layouts() {
    let fails = |(compiler, script, arguments): &&(&str, &str, &str)| {
        let attempt = || {
            let folder = shipped(script);
            let types = folder.types(arguments);
            assert_true_to(&folder.truth(compiler), &types, script);
            assert_eq!(types["shop::Order"]["source"]["line"], 32, "{script}");
            let report = folder.json(&format!("verify {arguments} --strict --type 'shop::*'"));
            assert_eq!(report["summary"]["verdicts"], serde_json::json!({"match": 13}), "{script}");
        };
        std::panic::catch_unwind(attempt).is_err()
    };
    assert_eq!(
        WAYS.par_iter().filter(fails).map(|(_, script, _)| *script).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
#[ignore = "needs compilers"]
fn an_object_for_any_target_has_its_compilers_layouts() {
    let gcc = ["i686-linux-gnu", "aarch64-linux-gnu", "arm-linux-gnueabihf", "s390x-linux-gnu"];
    let clang = "riscv64-linux-gnu riscv32-unknown-elf powerpc64le-linux-gnu powerpc64-linux-gnu \
        powerpc-linux-gnu loongarch64-linux-gnu thumbv7m-none-eabi x86_64-linux-gnux32 avr msp430 \
        wasm32 wasm64 x86_64-apple-macos11 i386-apple-macos10.13 i686-w64-mingw32";
    let clang = clang.split(' ').map(|triple| format!("clang++$V --target={triple}"));
    let compilers: Vec<String> = clang.chain(gcc.map(|triple| format!("{triple}-g++"))).collect();
    compilers.par_iter().for_each(|compiler| {
        let folder = Folder::with(&["testbins/src"]);
        folder.sh(&format!("{compiler} -O2 -g -w -c shop.cpp"));
        assert_true_to(&folder.truth(compiler), &folder.types("shop.o"), compiler);
        folder.padscan("verify shop.o --strict").exits(0).prints(&["13 match"]);
    });
}

#[test]
#[ignore = "needs compilers"]
fn btf_is_read_in_elf_and_against_a_base() {
    let folder = Folder::prebuilt();
    folder.write(
        "module.c",
        "#include \"wire.c\"\nstruct extra { char a; struct header h; char b; } extra;",
    );
    folder.sh("gcc -g -shared -fPIC module.c -o module.so
               pahole --btf_base wire.btf --btf_encode_detached=module.btf module.so
               gcc -gbtf -c module.c -o gcc.o
               clang$V --target=bpf -g -c module.c -o bpf.o; llvm-objcopy$V -R '.*debug_.*' --regex bpf.o");
    let dwarf = folder.types("module.so");
    for arguments in ["module.btf --debug-file wire.btf", "gcc.o", "bpf.o"] {
        let btf = folder.types(arguments);
        assert_eq!(btf["extra"]["bits"], dwarf["extra"]["bits"], "{arguments}");
    }
    folder.padscan("module.btf").refuses(&["module.btf", "split", "--debug-file"]);
}

#[test]
#[ignore = "needs compilers"]
fn debug_info_that_is_absent_or_from_another_build_is_refused() {
    #[rustfmt::skip]
    let ways: &[(&str, &str, &[&str])] = &[
        ("so g++; strip app", "app", &["app", "stripped", "/usr/lib/debug/.build-id/", "-dbgsym"]),
        ("g++ -g1 -c shop.cpp", "shop.o", &["shop.o", "-g1"]),
        ("objects clang++$V -flto", "shop.o", &["shop.o", "bitcode"]),
        ("so g++; detach; so g++ -Wl,--build-id=0xabcdef01; strip app", "app --debug-file app.dbg", &["app.dbg", "abcdef01", "build ID of the debug file"]),
        ("so g++ -Wl,--build-id=none; detach; objcopy --add-gnu-debuglink=app.dbg app; echo >> app.dbg", "app", &["app.dbg", "CRC"]),
        ("so g++ -gsplit-dwarf; rm *.dwo", "app", &[".dwo", "missing", "--debug-dir"]),
        ("so g++; cp app twin; dwz -m shared.dwz app twin; rm shared.dwz", "app", &["shared.dwz", "missing"]),
        ("dylib arm64 app; rm *.o", "app", &["shop.o", "dsymutil"]),
        ("dylib arm64 app", "app --arch x86_64", &["no slice for x86_64", "arm64"]),
        ("so g++ -gsplit-dwarf; rm app-other.dwo", "verify app", &["app-other.dwo", "not whole"]),
        // Opening a pipe would wait for ever.
        ("so g++ -gsplit-dwarf; for f in *.dwo; do rm $f; mkfifo $f; done", "app", &[".dwo"]),
        ("objects g++; ar rcT lib.a shop.o; rm shop.o; mkfifo shop.o", "lib.a", &["not a regular file"]),
        ("so g++; detach; objcopy --add-gnu-debuglink=app.dbg app; rm app.dbg; mkfifo app.dbg", "app", &["stripped"]),
    ];
    ways.par_iter().for_each(|(script, arguments, phrases)| {
        shipped(script).padscan(arguments).refuses(phrases);
    });
}

#[test]
#[ignore = "needs compilers"]
fn a_shared_unit_counts_even_if_nothing_imports_it() {
    let folder = Folder::new();
    let header = "#include <map>\n#include <string>\n#include <unordered_map>\n#include <vector>\n";
    for name in ["a", "b", "c"] {
        let own = format!("struct {name} {{ std::string s; std::unordered_map<int, std::string> m; std::vector<long> v; }} {name}_;
            void use_{name}(int n) {{ {name}_.m[n] = {name}_.s; {name}_.v.push_back(n); }}");
        folder.write(&format!("{name}.cpp"), header.to_owned() + &own);
    }
    folder.sh("for f in a b c; do g++ -O2 -g -flto -fPIC -c $f.cpp; done
               g++ -O2 -g -flto -shared a.o b.o -o app; g++ -O2 -g -flto -shared b.o c.o -o twin
               cp app plain; dwz -m shared.dwz app twin");
    let verdicts =
        |file| folder.json(&format!("verify {file} --all"))["summary"]["verdicts"].take();
    assert_eq!(verdicts("app"), verdicts("plain"));

    // dwz leaves imports out only in large programs, so here they become imported declarations.
    let mut bytes = folder.bytes("app");
    let imports: Vec<_> = memchr::memmem::find_iter(&bytes, b"\x3d\x00\x18\xa0\x3e").collect();
    assert!(!imports.is_empty());
    imports.into_iter().for_each(|at| bytes[at] = 0x08);
    folder.write("app", bytes);
    assert_eq!(folder.types("app")["a"]["bits"], folder.types("plain")["a"]["bits"]);
}
