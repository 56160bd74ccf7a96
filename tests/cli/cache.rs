//! The cache changes how long an answer takes, and never the answer.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;

use crate::support::*;

impl Folder {
    /// Zeros at its end make a file large enough to be cached.
    fn enlarge(&self, name: &str) -> &Self {
        File::options().write(true).open(self.path(name)).unwrap().set_len(5 << 20).unwrap();
        self
    }

    /// Replaces some text in a file, which keeps its inode, its size and its modification time.
    #[track_caller]
    fn rewrite(&self, name: &str, old: &str, new: &str) {
        let (mut bytes, before) = (self.bytes(name), self.path(name).metadata().unwrap());
        let places: Vec<usize> = memchr::memmem::find_iter(&bytes, old).collect();
        assert!(!places.is_empty(), "no {old} in {name}");
        places.iter().for_each(|&at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
        self.write(name, bytes);
        set_modified(self.path(name), before.modified().unwrap());
    }

    fn cached_files(&self) -> Vec<PathBuf> {
        let entries = self.path("cache/types").read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// The exit status and all the output.
    fn answer(&self, arguments: &str) -> (Option<i32>, String, String) {
        let Ran { status, out, err, .. } = self.padscan(arguments);
        (status, out, err)
    }

    /// Whether the command answers without reading debug info.
    #[track_caller]
    fn is_recalled(&self, arguments: &str) -> bool {
        let ran = self.padscan(&format!("{arguments} --timings")).warns(&["recall"]);
        !ran.err.lines().any(|line| line.trim_start().starts_with("read "))
    }
}

fn set_modified(path: PathBuf, time: SystemTime) {
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn shop() -> Folder {
    let folder = Folder::new();
    folder.write("app", fs::read(project("testbins/prebuilt/shop-gcc.so")).unwrap()).enlarge("app");
    folder
}

#[test]
fn output_is_the_same_cold_warm_and_without_the_cache_on_any_number_of_threads() {
    let inputs = [
        ("testbins/prebuilt", "shop-gcc.so", "Crate"),
        ("testbins/prebuilt", "shop-msvc64.dll", "Crate"),
        ("testbins/prebuilt", "wire.btf", "*"),
        ("testbins/advice/prebuilt", "futures-rustc.o", "*"),
        ("testbins/answers", "clang-x86_64-linux-gnu.o", "*1"),
    ];
    inputs.par_iter().for_each(|(source, file, name)| {
        let folder = Folder::with(&[source]);
        folder.enlarge(file);
        for command in [
            "FILE",
            "FILE --all --format json",
            "FILE --format html",
            "show FILE NAME --users",
            "list FILE --sort saves",
            "suggest FILE --allocator jemalloc",
            "verify FILE --format json",
            "statics FILE",
            "predict FILE --target i686-linux-gnu",
            "diff FILE FILE",
        ] {
            let command = command.replace("FILE", file).replace("NAME", name);
            let wanted = folder.answer(&format!("{command} --no-cache"));
            assert!(!wanted.1.is_empty() || wanted.2.contains(file), "{command}: {wanted:?}");
            for [cold, warm] in [[1, 2], [2, 16], [16, 1]] {
                folder.cached_files().iter().for_each(|path| fs::remove_file(path).unwrap());
                for jobs in [cold, warm] {
                    let found = folder.answer(&format!("{command} --jobs {jobs}"));
                    assert!(found == wanted, "{command} --jobs {jobs}");
                }
            }
            assert!(folder.is_recalled(&command), "{command}");
        }
    });
}

#[test]
fn an_audit_answers_later_questions_unless_they_name_an_enum_or_a_typedef() {
    for file in ["tasks.o", "tasks.obj", "tasks.btf"] {
        let folder = Folder::with(&["testbins/lookup"]);
        folder.enlarge(file);
        let all = folder.json(&format!("show {file} '*' --all --no-cache"));
        let records = each(&all["types"], "name").into_iter().filter(|name| !name.contains('('));
        let mut questions: Vec<String> =
            records.map(|name| format!("show {file} {name}")).collect();
        questions.extend([format!("list {file}"), format!("suggest {file} --cache-line 128")]);
        assert!(!folder.is_recalled(file));
        for question in &questions {
            assert!(folder.is_recalled(question), "{question}");
        }
        let others = ["mask_t", "pid_type", "state_t", "tagged", "tsak"]
            .map(|name| format!("show {file} {name}"));
        for question in others.iter().chain(&others).chain(&questions) {
            let wanted = folder.answer(&format!("{question} --no-cache"));
            assert_eq!(folder.answer(question), wanted, "{question}");
        }
    }
}

#[test]
fn the_weights_from_one_set_of_options_do_not_serve_another() {
    let folder = Folder::with(&["testbins/advice/prebuilt"]);
    folder.enlarge("classes-gcc.o");
    let mut answers = std::collections::BTreeSet::new();
    for options in ["", "--target i686-linux-gnu", "--allocator none", "--cache-line 128"] {
        let command = format!("classes-gcc.o members-gcc.o --format json {options}");
        let wanted = folder.answer(&format!("{command} --no-cache"));
        assert!(
            folder.answer(&command) == wanted && folder.answer(&command) == wanted,
            "{options}"
        );
        assert!(answers.insert(wanted), "{options}");
    }
    // Each has its weights, and --target also has its own scan.
    assert_eq!(folder.cached_files().len(), 6);
}

/// Changes `changed` behind the cache's back: its text, then its presence, and then back again.
fn assert_change_is_noticed(folder: &Folder, input: &str, changed: &str, [old, new]: [&str; 2]) {
    let command = format!("{input} --all --format json");
    let answer = || {
        let wanted = folder.answer(&format!("{command} --no-cache"));
        assert!(folder.answer(&command) == wanted, "{input} after a change to {changed}");
        wanted
    };
    let first = answer();
    assert!(first.0 == Some(0) && folder.is_recalled(&command), "{input}: {}", first.2);
    folder.rewrite(changed, old, new);
    let rewritten = answer();
    fs::rename(folder.path(changed), folder.path("aside")).unwrap();
    let missing = answer();
    fs::rename(folder.path("aside"), folder.path(changed)).unwrap();
    assert!(first != rewritten && rewritten != missing && answer() == rewritten, "{changed}");
}

#[test]
fn a_change_to_any_file_that_was_read_is_noticed() {
    let (member, base) = (["count", "cOUNT"], "testbins/inputs/built");
    assert_change_is_noticed(&shop(), "app", "app", member);

    let folder = shop();
    folder.write("app.debug", folder.bytes("app")).rewrite("app", ".debug_", ".other_");
    assert_change_is_noticed(&folder, "app", "app.debug", member);

    let folder = Folder::with(&["testbins/prebuilt"]);
    let input = "shop-msvc64.dll";
    assert_change_is_noticed(folder.enlarge(input), input, "shop-msvc64.pdb", member);

    let folder = shop();
    folder.write("build/inner/app", folder.bytes("app"));
    folder.write("build/packet.o", fs::read(project(base).join("packet.o")).unwrap());
    assert_change_is_noticed(&folder, "build", "build/packet.o", ["second", "sECOND"]);

    let folder = Folder::with(&[base]);
    let input = "module.btf --debug-file base.btf";
    assert_change_is_noticed(
        folder.enlarge("module.btf"),
        input,
        "base.btf",
        ["previous", "pREVIOUS"],
    );

    let folder = Folder::with(&["testbins/dwarf"]);
    assert_change_is_noticed(
        folder.enlarge("modules.o"),
        "modules.o",
        "Pair.pcm",
        ["second", "sECOND"],
    );
}

#[test]
#[ignore = "needs g++, dwz, dwp and rustc"]
fn a_change_to_split_or_shared_debug_info_or_to_a_source_is_noticed() {
    let build = "g++ -O2 -g -w -shared -fPIC shop.cpp -o app";
    for (script, changed) in [
        (format!("{build} -gsplit-dwarf"), "app-shop.dwo"),
        (format!("{build} -gsplit-dwarf -gdwarf-4; dwp -e app; rm *.dwo"), "app.dwp"),
        (format!("{build}; cp app twin; dwz -m shared.dwz app twin"), "shared.dwz"),
    ] {
        let folder = Folder::with(&["testbins/src"]);
        folder.sh(&script);
        assert_change_is_noticed(folder.enlarge("app"), "app", changed, ["count", "cOUNT"]);
    }
    // No compiler records the line of a Rust type, so padscan looks for it in the source.
    let folder = Folder::new();
    let source =
        "// one\npub struct Own(u8, u32);\n#[no_mangle]\npub fn get(own: &Own) -> u8 { own.0 }";
    folder.write("own.rs", source).build("rustc", "own.rs", "", "app");
    assert_change_is_noticed(folder.enlarge("app"), "app", "own.rs", ["// one", "\n\n\n\n\n\n"]);
}

#[test]
fn a_debug_file_that_appears_in_an_earlier_place_is_noticed() {
    let folder = shop();
    folder.write(".debug/app.debug", folder.bytes("app")).rewrite("app", ".debug_", ".other_");
    folder.padscan("show app Crate").exits(0).prints(&["count"]);
    assert!(folder.is_recalled("show app Crate"));
    folder.write("app.debug", folder.bytes(".debug/app.debug"));
    folder.rewrite("app.debug", "count", "cOUNT");
    folder.padscan("show app Crate").exits(0).prints(&["cOUNT"]);
}

#[test]
fn another_build_of_padscan_reads_the_input_again() {
    let folder = shop();
    folder.padscan("app").exits(0);
    let copy = folder.path("padscan").with_extension(std::env::consts::EXE_EXTENSION);
    fs::copy(PADSCAN, &copy).unwrap();
    let run = || folder.command(copy.to_str().unwrap()).args(["app", "--timings"]).output().ok();
    // Linux refuses to run the copy while another test's child still has it open for writing.
    let output = std::iter::repeat_with(run).take(10_000).flatten().next().unwrap();
    Ran::new("the copy", output).exits(0).warns(&["read "]);
}

#[test]
fn a_damaged_entry_is_ignored_and_replaced() {
    let (folder, command) = (shop(), "app --all --format json");
    let wanted = folder.answer(command);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for round in 0..40 {
        for path in folder.cached_files() {
            let mut bytes = fs::read(&path).unwrap();
            let at = random.next_u64() as usize % bytes.len();
            match round % 5 {
                0 => bytes[at] ^= 1 << (random.next_u32() % 8),
                1 => bytes.truncate(at),
                2 => random.fill_bytes(&mut bytes[at..]),
                3 => bytes.insert(at, 0),
                _ => bytes.clear(),
            }
            fs::write(path, bytes).unwrap();
        }
        assert!(folder.answer(command) == wanted, "round {round}");
        assert!(folder.is_recalled(command), "round {round}");
    }
}

#[test]
fn the_entry_of_another_input_is_not_taken() {
    let (folder, other) = (shop(), shop());
    folder.rewrite("app", "count", "cOUNT");
    let [own, foreign] = [&folder, &other].map(|one| {
        one.padscan("show app Crate").exits(0);
        one.cached_files().remove(0)
    });
    fs::copy(foreign, own).unwrap();
    folder.padscan("show app Crate").exits(0).prints(&["cOUNT"]);
}

#[test]
fn runs_at_the_same_time_agree() {
    let (folder, command) = (shop(), "app --all --format json");
    let wanted = folder.answer(&format!("{command} --no-cache"));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..3).for_each(|_| assert!(folder.answer(command) == wanted)));
        }
    });
    assert!(folder.is_recalled(command));
    assert!(folder.cached_files().iter().all(|path| path.extension().unwrap() == "padscan-cache"));
}

#[test]
fn small_inputs_and_no_cache_leave_the_cache_alone() {
    let folder = Folder::prebuilt();
    folder.padscan("shop-gcc.so").exits(0);
    folder.enlarge("shop-gcc.so").padscan("shop-gcc.so --no-cache").exits(0);
    assert!(!folder.path("cache").exists());
    folder.padscan("shop-gcc.so").exits(0);
    folder.padscan("shop-gcc.so --no-cache --timings").exits(0).warns(&["read "]);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_source_file_is_not_cached() {
    let folder = Folder::new();
    folder.write("big.c", format!("struct A {{ char c; int i; }} a;{}", " ".repeat(5 << 20)));
    folder.padscan("show big.c A").exits(0);
    assert!(!folder.path("cache").exists());
}

#[test]
fn the_entries_that_were_used_longest_ago_go_first() {
    let (folder, days_ago) =
        (shop(), |days: u64| SystemTime::now() - Duration::from_secs(days * 86_400));
    folder.padscan("show app Crate").exits(0);
    set_modified(folder.cached_files().remove(0), days_ago(9));
    assert!(folder.is_recalled("show app Crate"));
    let files = [
        ("newer.padscan-cache", 1200 << 20, 1, true),
        ("older.padscan-cache", 1200 << 20, 2, false),
        ("killed.padscan-partial", 1, 1, false),
        ("running.padscan-partial", 1, 0, true),
        ("notes.txt", 1, 3, true),
    ];
    let path = |name| folder.path("cache/types").join(name);
    for (name, bytes, days, _) in files {
        File::create(path(name)).unwrap().set_len(bytes).unwrap();
        set_modified(path(name), days_ago(days));
    }
    folder.padscan("verify app").exits(0);
    for (name, .., stays) in files {
        assert_eq!(path(name).exists(), stays, "{name}");
    }
    assert!(folder.is_recalled("show app Crate") && folder.is_recalled("verify app"));
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let folder = shop();
    let wanted = folder.answer("app --no-cache");
    folder.write("cache", "a file where the folder should be");
    assert_eq!(folder.answer("app"), wanted);
    fs::remove_file(folder.path("cache")).unwrap();
    if cfg!(unix) {
        // The limit on the size of a file stands in for a full disk.
        assert_eq!(folder.sh("ulimit -f 1; $PADSCAN app 2>&1"), wanted.2 + &wanted.1);
        assert!(!folder.is_recalled("app"));
        assert!(
            folder.cached_files().iter().all(|path| path.extension().unwrap() == "padscan-cache")
        );
    }
}

#[test]
#[cfg(unix)]
fn only_the_user_can_read_an_entry_and_one_that_others_can_write_is_not_trusted() {
    use std::os::unix::fs::PermissionsExt;
    let folder = shop();
    folder.sh("umask 0; $PADSCAN show app Crate");
    let entry = folder.cached_files().remove(0);
    let mode = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([&folder.path("cache/types"), &entry].map(mode), [0o700, 0o600]);
    fs::set_permissions(&entry, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!folder.is_recalled("show app Crate"));
    assert_eq!(mode(&entry), 0o600);
}
