//! Cores that are cut, corrupt, or no cores at all.

use super::{Census, recorded};

/// The places of a parcel's chunk header in the core: its size with a flag, and then its zone.
fn parcel_headers(core: &[u8]) -> Vec<usize> {
    let is_header =
        |&at: &usize| core[at..at + 8] == 0x41u64.to_le_bytes() && core[at + 24] == b'A';
    (8..core.len() - 32).step_by(16).filter(is_header).collect()
}

#[test]
fn what_is_no_core_is_refused() {
    let folder = recorded("idioms");
    folder.padscan("heap idioms").refuses(&["idioms", "not a core dump", "put `--` before it"]);
    folder.padscan("heap idioms.c").refuses(&["idioms.c", "not an ELF core dump"]);
    folder.padscan("heap absent").refuses(&["absent", "no such file"]);
    folder.write("empty", "").padscan("heap empty").refuses(&["empty"]);
    folder.padscan("heap").refuses(&["--pid"]);
    folder.padscan("heap core --pid 1").refuses(&["cannot be used with"]);
    folder.padscan("heap core --format sarif").refuses(&["text, json"]);
}

#[test]
fn a_cut_core_is_refused_or_called_partial() {
    let folder = recorded("idioms");
    let (core, mut partial) = (folder.bytes("core"), 0);
    for length in (1..12).map(|part| core.len() * part / 12).chain([40, 700, 3000]) {
        let ran = folder.write("cut", &core[..length]).padscan("heap cut idioms");
        if ran.status == Some(0) {
            ran.prints(&["this report is partial"]).warns(&["cut short"]);
            partial += 1;
        } else {
            ran.refuses(&["cut"]);
        }
    }
    assert!(partial > 0);
}

#[test]
fn the_walk_goes_on_after_a_corrupt_chunk_and_says_so() {
    let folder = recorded("idioms");
    let mut core = folder.bytes("core");
    let at = parcel_headers(&core)[0];
    core[at..at + 8].fill(0xff);
    folder.write("core", core).padscan("heap core").exits(0).warns(&["could be walked"]);
    let census = Census::of(&folder, "core");
    assert_eq!((census.objects("parcel"), census.objects("route")), (999, 60));
}

#[test]
fn a_cycle_of_pointers_is_counted_once() {
    let folder = recorded("idioms");
    let mut core = folder.bytes("core");
    let headers = parcel_headers(&core);
    // The end of the list gets the link of a parcel in its middle.
    core.copy_within(headers[500] + 16..headers[500] + 24, headers[0] + 16);
    assert_eq!(Census::of(folder.write("core", core), "core").objects("parcel"), 1000);
}

#[test]
fn scrambled_words_never_crash() {
    let mut state = 1u64;
    let mut random = move |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    for (name, rounds) in [("idioms", 30), ("libstdcxx", 4), ("libcxx", 4)] {
        let folder = recorded(name);
        let core = folder.bytes("core");
        let used: Vec<usize> =
            (0..core.len() - 8).step_by(8).filter(|&at| core[at..at + 8] != [0; 8]).collect();
        let mut reports = 0;
        for _ in 0..rounds {
            let mut scrambled = core.clone();
            for _ in 0..100 {
                let (from, to) = (
                    used[random(used.len())],
                    used[used.len() / 20..][random(used.len() * 9 / 10)],
                );
                scrambled.copy_within(from..from + 8, to);
                scrambled[to + random(8)] ^= random(2) as u8 * 0xf0;
            }
            let ran =
                folder.write("scrambled", scrambled).padscan(&format!("heap scrambled {name}"));
            assert!(matches!(ran.status, Some(0 | 2)), "{ran:?}");
            reports += usize::from(ran.status == Some(0));
        }
        assert!(reports > rounds / 2, "{name}");
    }
}
