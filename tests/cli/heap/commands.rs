//! A command runs under `heap` as it does alone, and is sampled at its peak.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::Census;
use crate::support::*;

pub const PRELUDE: &str = "#define _GNU_SOURCE
#include <errno.h>\n#include <pthread.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>
#include <string.h>\n#include <sys/epoll.h>\n#include <sys/mman.h>\n#include <sys/resource.h>
#include <unistd.h>
struct node { char tag; struct node *next; long value; } *head;
void grow(long count) {
    while (count--) { struct node *node = calloc(1, sizeof *node); node->next = head; head = node; }
}
long waits(void) { struct rusage usage; getrusage(RUSAGE_SELF, &usage); return usage.ru_nvcsw; }
/* Naps until padscan has taken a sample. A nap is one wait, and the stop for a sample is another. */
void await_sample(int (*nap)(useconds_t)) {
    for (long seen = waits(), left = 3000; left--; seen++) {
        if (nap(20000) != 0) exit(3);
        long now = waits();
        if (now > seen + 1) return;
        seen = now - 1;
    }
    exit(4);
}\n";

fn built(flags: &str, source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("app.c", format!("{PRELUDE}{source}"));
    folder.sh(&format!("gcc -g -pthread {flags} app.c -o app"));
    folder
}

/// The program must exit with 0, which is how it says that nothing disturbed it.
#[track_caller]
fn census(folder: &Folder, command: &str) -> Census {
    let census = Census::checked(
        folder.padscan(&format!("heap --format json -- {command}")).exits(0).json(),
    );
    assert!(optional_list(&census.0["inputs"][0], "notes").is_empty(), "{}", census.0["inputs"]);
    census
}

#[test]
#[ignore = "needs gcc"]
fn the_last_objects_count_however_the_process_ends() {
    for source in [
        "int main(void) { grow(30000); }",
        "void *work(void *unused) { usleep(20000); grow(30000); return 0; }
         int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_exit(0); }",
        "void *work(void *unused) { grow(30000); exit(0); }
         int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pause(); }",
        "void *work(void *path) { grow(9000); execl(path, path, \"again\", NULL); abort(); }
         int main(int count, char **words) {
             pthread_t thread;
             if (count > 1) return grow(30000), 0;
             pthread_create(&thread, 0, work, words[0]);
             pause();
         }",
    ] {
        let folder = built("", source);
        for command in ["./app", "sh -c './app; exit $?'"] {
            let objects = census(&folder, command).objects("node");
            assert!((29_800..=30_000).contains(&objects), "{objects}: {command}: {source}");
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_stopped_command_stays_stopped() {
    let source = "int main(void) {
        pid_t self = getpid();
        grow(10000);
        await_sample(usleep);
        if (fork() == 0) {
            usleep(300000);
            fclose(fopen(\"woken\", \"w\"));
            while (getppid() == self) kill(self, SIGCONT), usleep(20000);
            return 0;
        }
        raise(SIGSTOP);
        return access(\"woken\", F_OK);
    }";
    assert_eq!(census(&built("", source), "./app").objects("node"), 10000);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs gcc"]
fn a_sample_makes_no_call_fail() {
    let source = "int events;
    int poll_events(useconds_t time) { return epoll_wait(events, &(struct epoll_event){0}, 1, time / 1000); }
    int main(void) {
        events = epoll_create1(0);
        grow(10000);
        await_sample(poll_events);
        if (fork() == 0) return usleep(50000);
        return poll_events(200000) != 0;
    }";
    assert_eq!(census(&built("", source), "./app").objects("node"), 10000);
}

#[test]
#[ignore = "needs gcc"]
fn a_sanitiser_build_runs_and_what_its_variables_reach_is_counted() {
    let folder = built("-fsanitize=address", "int main(void) { grow(10000); }");
    // This allocator is not walked, so a sample during the last page weighs as much as a later one.
    let nodes = census(&folder, "./app").objects("node");
    assert!((9800..=10000).contains(&nodes), "{nodes}");
}

#[test]
#[ignore = "needs gcc"]
fn a_reserved_block_is_seen_full_and_an_arena_is_a_figure() {
    let source = "struct { struct node *items; size_t length, capacity; } list;
    int main(void) {
        memset(mmap(0, 1L << 34, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), 1, 8 << 20);
        list.items = malloc((list.capacity = 400000) * sizeof *list.items);
        await_sample(usleep);
        while (list.length < list.capacity) list.items[list.length++] = (struct node){1, 0, 2};
        await_sample(usleep);
        free(list.items);
    }";
    let census = census(&built("", source), "./app");
    assert_eq!(census.objects("node"), 400_000);
    let other = &census.0["heap"]["memory"][2];
    assert_eq!((text(&other["kind"]), number(&other["bytes"]) >> 20), ("other_anonymous", 8));
}

#[test]
#[ignore = "needs gcc"]
fn a_list_whose_head_the_optimiser_has_dropped_is_typed_and_marked() {
    let source = "int main(void) {
        struct node *first = 0;
        for (long i = 0; i < 60000; i++) {
            struct node *node = calloc(1, sizeof *node);
            node->next = first, first = node;
            if (i == 30000) await_sample(usleep);
        }
        return first->next->value;
    }";
    let census = census(&built("-O1", source), "./app");
    assert_eq!((census.objects("node"), number(&census.live("node")["inferred"])), (60000, 60000));
}

#[test]
#[ignore = "needs gcc"]
fn ctrl_c_on_a_server_prints_the_report() {
    let folder = built(
        "",
        "int main(void) { grow(5000); printf(\"%d\\n\", getpid()); fflush(stdout); pause(); }",
    );
    let mut padscan = folder.command(PADSCAN);
    let padscan =
        padscan.args(["heap", "--", "./app"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut padscan, mut server) = (padscan.spawn().unwrap(), String::new());
    BufReader::new(padscan.stderr.as_mut().unwrap()).read_line(&mut server).unwrap();
    folder.sh(&format!("kill -INT {} {server}", padscan.id()));
    Ran::new("heap", padscan.wait_with_output().unwrap())
        .exits(0)
        .prints(&["5,000 24 node", "died of signal"]);
}
