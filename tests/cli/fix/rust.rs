//! Rust: the causes that `structs.rs` does not give.

use super::*;

const SOURCE: &str = "
struct Own<T>(T);
impl<T> Drop for Own<T> { fn drop(&mut self) {} }
#[repr(C)] struct Tail { a: Own<u8>, b: Own<u64>, c: [u8; 1] }
#[repr(C)] struct Unsized<T: ?Sized> { x: Own<u8>, y: Own<u64>, z: std::mem::ManuallyDrop<T> }
#[repr(C)] struct Plain { d: u8, e: u64, f: u8 }
fn main() {
    let all: Option<&(Tail, Unsized<u8>, Plain)> = None;
    std::hint::black_box(&all);
}
";

#[test]
#[ignore = "needs rustc"]
fn naming_a_struct_does_not_override_what_its_declaration_shows() {
    let folder = Folder::new();
    folder.write("a.rs", SOURCE).sh("rustc -g -A warnings a.rs -o app");
    let report = fix(&folder, "app Tail Unsized Plain");
    // Moving the last field is the only saving that the order of the drops would allow.
    assert_eq!(
        ["a::Tail", "a::Unsized<u8>", "a::Plain"].map(|name| fate(&report, name)),
        ["open_end", "lifetimes", "patched"]
    );
    for (old, new, cause) in [
        ("e: u64", "e: i64", "stale"),
        ("#[repr(C)] struct Plain", "struct Plain", "stale"),
        ("struct Plain", "#[wire::format] struct Plain", "fields_in_order"),
        ("e: u64,", "e: u64 ?,", "unparsed"),
    ] {
        folder.write("a.rs", SOURCE.replace(old, new));
        assert_eq!(fate(&fix(&folder, "app Plain"), "a::Plain"), cause, "{new}");
    }
}
