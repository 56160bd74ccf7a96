#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"Microsoft C/C++") || bytes.starts_with(b"\x64\x86") {
        padscan::fuzz::read_and_report(bytes);
    }
});
