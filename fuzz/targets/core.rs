#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    padscan::fuzz::survey_core(bytes);
});
