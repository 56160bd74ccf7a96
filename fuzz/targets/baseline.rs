#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    padscan::fuzz::compare_with_baseline(bytes);
});
