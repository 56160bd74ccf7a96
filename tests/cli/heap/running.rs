//! Processes that the tests start.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::Census;
use crate::support::*;

/// A program that has built its heap, and waits for its input to end.
struct Waiting {
    child: Child,
    truth: String,
}

impl Waiting {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut truth = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut truth).unwrap();
        // The line is printed before the last blocks are freed.
        let waiting = Self { child, truth };
        while !waiting.is_in_state('S') {
            std::thread::yield_now();
        }
        waiting
    }

    /// The letter is the one that `ps` shows.
    fn is_in_state(&self, letter: char) -> bool {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        stat.contains(&format!(") {letter} "))
    }

    fn of(folder: &Folder, program: &str) -> Self {
        Self::start(&mut Command::new(folder.path(program)))
    }

    fn census(&self, folder: &Folder) -> Census {
        Census::of(folder, &format!("--pid {}", self.child.id()))
    }

    #[track_caller]
    fn assert_goes_on(mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success());
    }
}

fn sources() -> Folder {
    Folder::with(&["testbins/heap/src"])
}

#[test]
#[ignore = "needs permission to trace"]
fn a_rust_process_is_counted_exactly_and_goes_on() {
    let folder = sources();
    for flags in ["-O", "-C opt-level=0"] {
        folder.sh(&format!("rustc --edition 2021 -g {flags} containers.rs"));
        let waiting = Waiting::of(&folder, "containers");
        let census = waiting.census(&folder);
        census.assert_exact(&waiting.truth);
        assert_eq!(census.saving("narrow", "containers::Visit", Some("minutes")), 0);
        assert_eq!(census.saving("always_null", "containers::Visit", Some("companion")), 100 * 8);
        waiting.assert_goes_on();
    }
}

#[test]
#[ignore = "needs compilers"]
fn other_builds_of_the_c_program_are_counted_exactly() {
    let folder = sources();
    folder.write("padscan.toml", folder.text("hints.toml"));
    for (build, afterwards) in [
        ("clang$V -O2 -gdwarf-4", ""),
        ("gcc -O0 -static", ""),
        ("gcc -O0 -flto -gz", ""),
        ("clang$V -O2 -gsplit-dwarf -gdwarf-4", ""),
        ("clang$V -O2 -gsplit-dwarf", "llvm-dwp$V -e program -o program.dwp; rm *.dwo"),
    ] {
        folder.sh(&format!("{build} idioms.c -g -w -o program; {afterwards}"));
        let waiting = Waiting::of(&folder, "program");
        assert_eq!(waiting.census(&folder).misses(&waiting.truth), [].into(), "{build}");
        waiting.assert_goes_on();
    }
}

#[test]
#[ignore = "needs compilers"]
fn instances_of_a_template_stay_apart_when_their_names_lack_the_arguments() {
    let folder = Folder::new();
    folder.write(
        "fruit.cpp",
        "#include <cstdio>\n#include <vector>
         struct Apple { char a; long b; char c; };
         struct Pear { char a; long b; char c; long d; char e; };
         std::vector<Apple> apples(10000);
         std::vector<Pear> pears(20000);
         int main() { std::puts(\"ready\"); std::fflush(stdout); std::getchar(); }",
    );
    folder.sh("clang++$V -g -gsimple-template-names fruit.cpp -o fruit");
    let waiting = Waiting::of(&folder, "fruit");
    let census = waiting.census(&folder);
    assert_eq!(["Apple", "Pear"].map(|name| census.objects(name)), [10000, 20000]);
    waiting.assert_goes_on();
}

#[test]
#[ignore = "needs gcc and gdb"]
fn a_core_from_gcore_is_read_even_without_its_libc() {
    let folder = sources();
    folder.sh("gcc -O2 -g idioms.c -o idioms; cp hints.toml padscan.toml");
    folder.sh("cp \"$(gcc -print-file-name=libc.so.6)\" .");
    let waiting =
        Waiting::start(Command::new(folder.path("idioms")).env("LD_LIBRARY_PATH", folder.path("")));
    folder.sh(&format!("gcore {0} && mv core.{0} core", waiting.child.id()));
    let truth = waiting.truth.clone();
    waiting.assert_goes_on();
    Census::of(&folder, "core").assert_exact(&truth);
    std::fs::remove_file(folder.path("libc.so.6")).unwrap();
    Census::of(&folder, "core").assert_exact(&truth);
    folder.padscan("heap core").exits(0).warns(&["libc.so.6", "not here"]);
}

#[test]
#[ignore = "needs gcc and the allocators"]
fn a_process_is_counted_exactly_under_each_allocator_and_its_resident_size_is_the_kernels() {
    let folder = sources();
    folder.sh("gcc -O2 -g idioms.c -o idioms; cp hints.toml padscan.toml");
    for (allocator, library) in [
        ("glibc", ""),
        ("jemalloc", "libjemalloc.so.2"),
        ("tcmalloc", "libtcmalloc_minimal.so.4"),
        ("mimalloc", "libmimalloc.so.2"),
    ] {
        let waiting =
            Waiting::start(Command::new(folder.path("idioms")).env("LD_PRELOAD", library));
        let census = waiting.census(&folder);
        assert_eq!(census.0["heap"]["allocator"], allocator);
        assert_eq!(census.misses(&waiting.truth), [].into(), "{allocator}");
        let kibibytes = folder
            .sh(&format!("awk '/^Rss/ {{ print $2 }}' /proc/{}/smaps_rollup", waiting.child.id()));
        let resident = number(&census.0["heap"]["resident_bytes"]) >> 10;
        assert!(resident.abs_diff(kibibytes.trim().parse().unwrap()) <= 64, "{allocator}");
        waiting.assert_goes_on();
    }
}

#[test]
#[ignore = "needs go"]
fn a_go_process_is_counted_exactly() {
    let folder = sources();
    folder.sh("go build garden.go");
    let waiting = Waiting::of(&folder, "garden");
    super::allocators::assert_garden(&waiting.census(&folder), &waiting.truth);
    waiting.assert_goes_on();
}

#[test]
#[ignore = "needs compilers"]
fn unusual_builds_and_modules_are_counted_exactly() {
    let folder = Folder::new();
    let plugin = "#include <stdlib.h>
        struct NAME { char tag; struct NAME *next; };
        static __thread struct NAME *head;
        void fill(void) { for (int i = 0; i < 300; i++) { struct NAME *new = malloc(sizeof *new); new->next = head, head = new; } }";
    let host = "#include <cstdio>\n#include <dlfcn.h>\n#include <list>\n#include <vector>
        struct alignas(128) Aligned { long value; };
        struct Listed { char tag; long value; };
        std::vector<Aligned *> aligned;
        std::list<Listed> listed(500);
        int main() {
            for (int i = 0; i < 700; i++) aligned.push_back(new Aligned), new char[24 + i % 5 * 16];
            void *first = dlopen(\"./first.so\", RTLD_NOW), *second = dlopen(\"./second.so\", RTLD_NOW);
            dlclose(first);
            ((void (*)())dlsym(second, \"fill\"))();
            std::puts(\"ready\"); std::fflush(stdout); std::getchar();
        }";
    folder.write("plugin.c", plugin).write("host.cpp", host);
    folder.sh(
        "for name in first second; do gcc -g -shared -fPIC -DNAME=$name plugin.c -o $name.so; done",
    );
    folder.sh("g++ -std=c++17 -g -D_GLIBCXX_DEBUG host.cpp -o host");
    let waiting = Waiting::start(&mut folder.command("./host"));
    std::fs::remove_file(folder.path("host")).unwrap();
    let census = waiting.census(&folder);
    assert_eq!(["Aligned", "Listed", "second"].map(|name| census.objects(name)), [700, 500, 300]);
    assert_eq!(census.0["heap"]["program"], "host");
    waiting.assert_goes_on();
}

/// Its memory takes long enough to copy that the test sees it stopped.
const LARGE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct large { char bytes[1 << 29]; } *large;
int main(void) {
    large = memset(malloc(sizeof *large), 1, sizeof *large);
    puts("built");
    fflush(stdout);
    return getchar() != EOF;
}"#;

#[test]
#[ignore = "needs gcc and permission to trace"]
fn a_process_goes_on_if_padscan_is_ended_while_it_is_stopped() {
    let folder = Folder::new();
    folder.write("large.c", LARGE).sh("gcc -g large.c -o large");
    for signal in ["TERM", "KILL"] {
        let waiting = Waiting::of(&folder, "large");
        let pid = waiting.child.id().to_string();
        let mut padscan = folder.command(PADSCAN).args(["heap", "--pid", &pid]).spawn().unwrap();
        while !waiting.is_in_state('t') {
            assert!(padscan.try_wait().unwrap().is_none(), "the process was never stopped");
        }
        folder.sh(&format!("kill -{signal} {}", padscan.id()));
        assert!(!padscan.wait().unwrap().success());
        waiting.assert_goes_on();
    }
}

const GROWS_AND_SHRINKS: &str = r#"
struct cell { struct cell *next; char bytes[200]; } *cells;
int main(void) {
    for (int i = 0; i < 20000; i++) { struct cell *c = calloc(1, sizeof *c); c->next = cells; cells = c; }
    puts("its own output");
    fflush(stdout);
    await_sample(usleep);
    while (cells) { struct cell *c = cells; cells = c->next; free(c); }
    return 3;
}"#;

#[test]
#[ignore = "needs gcc"]
fn a_command_is_reported_near_its_peak() {
    let folder = Folder::new();
    folder
        .write("peak.c", [super::commands::PRELUDE, GROWS_AND_SHRINKS].concat())
        .sh("gcc -O2 -g peak.c -o peak");
    for command in ["./peak", "sh -c './peak; exit $?'"] {
        let ran = folder
            .padscan(&format!("heap --format json -- {command}"))
            .exits(0)
            .warns(&["its own output"]);
        let report = ran.json();
        assert_eq!(report["types"][0]["live"]["objects"], 20_000);
        assert_eq!(report["inputs"][0]["notes"][0], "the command exited with status 3");
    }
}

#[test]
#[ignore = "needs gcc"]
fn edits_that_shrink_the_same_blocks_are_not_added_up() {
    let source = "#include <stdlib.h>
        struct place { long row, column; };
        struct token { struct token *next; struct place place; void *unused, *a, *b, *c, *d; } *tokens;
        int main(void) {
            for (int i = 0; i < 5000; i++) {
                struct token *token = calloc(1, sizeof *token);
                *token = (struct token){tokens, {i, i % 80}};
                tokens = token;
            }
        }";
    let folder = Folder::new();
    folder.write("tokens.c", source).sh("gcc -g tokens.c -o tokens");
    let report = folder.padscan("heap --format json -- ./tokens").exits(0).json();
    let savings = list(&report["heap"]["savings"]);
    assert!(savings.iter().any(|saving| saving["type"] == "place"));
    let best: Vec<_> = savings.iter().filter(|saving| saving["alternative"] == false).collect();
    assert_eq!(best.iter().map(|saving| text(&saving["type"])).collect::<Vec<_>>(), ["token"]);
}

#[test]
fn a_process_or_a_command_that_is_not_there_is_named() {
    let folder = Folder::new();
    folder.padscan("heap --pid 2147483647").refuses(&["process 2147483647", "no such process"]);
    folder.padscan("heap -- ./absent").refuses(&["./absent", "cannot be run"]);
}

#[test]
#[ignore = "needs g++"]
fn a_large_heap_with_shared_buffers_is_counted_alike_on_any_number_of_threads() {
    let source = "#include <cstdio>\n#include <cstring>\n#include <vector>
        struct Early { char *name; long id; };
        struct Late { long id; char *name; };
        std::vector<Early *> early;
        std::vector<Late *> late;
        int main() {
            for (long id = 0; id < 40000; id++) early.push_back(new Early{strdup(\"one name for all\"), id});
            for (long id = 0; id < 40000; id++) late.push_back(new Late{id, early[id]->name});
            std::puts(\"ready\"); std::fflush(stdout); std::getchar();
        }";
    let folder = Folder::new();
    folder.write("shared.cpp", source).sh("g++ -g shared.cpp -o shared");
    let waiting = Waiting::of(&folder, "shared");
    let on = |threads| Census::of(&folder, &format!("--pid {} -j{threads}", waiting.child.id()));
    let (one, many) = (on(1), on(8));
    assert_eq!(one.0["types"], many.0["types"]);
    let owned = |name| number(&many.live(name)["owned_bytes"]);
    assert!((40_000 * 24..41_000 * 24).contains(&(owned("Early") + owned("Late"))));
    waiting.assert_goes_on();
}
