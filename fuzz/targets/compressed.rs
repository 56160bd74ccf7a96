#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    padscan::fuzz::compress_and_compare(bytes);
});
