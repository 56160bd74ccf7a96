//! Futures, closures, unsized tails and packing, as the rustc at hand describes them.
#![cfg(target_os = "linux")]

use crate::support::*;

fn types_of(source: &str, flags: &[&str]) -> Types {
    let folder = Folder::new();
    folder.write("app.rs", source);
    let mut rustc = folder.command("rustc");
    rustc.args(["-g", "--edition=2021", "-Awarnings", "--crate-type=lib", "--emit=obj", "app.rs"]);
    Ran::new("rustc", rustc.args(flags).output().unwrap()).exits(0);
    folder.types("app.o")
}

const FUTURES: &str = "
    async fn inner() { std::future::ready(()).await }
    async fn outer(count: u32) {
        inner().await;
        std::hint::black_box(count);
    }
    pub struct Server<T>(T);
    impl<T> Server<T> { async fn run(&self) { inner().await } }
    impl Clone for Server<u8> { fn clone(&self) -> Self { let copy = || self.0; Server(copy()) } }
    pub fn sizes() -> usize { size_of_val(&outer(1)) + size_of_val(&Server(1u8).clone().run()) }";

#[test]
fn a_future_is_the_users_and_its_states_have_names() {
    let types = types_of(FUTURES, &[]);
    let outer = &types["app::outer"];
    assert_eq!(
        (text(&outer["name"]), text(&outer["origin"])),
        ("app::outer::{async_fn_env#0}", "user")
    );
    assert_eq!(outer["source"]["line"], 3);
    let states = list(&outer["parts"]).iter().filter(|part| part["kind"] == "variant");
    let mut names: Vec<&str> = states.map(|state| text(&state["name"])).collect();
    names.sort_unstable();
    assert_eq!(names, ["Panicked", "Returned", "Suspend0", "Unresumed"]);

    // The argument is stored twice: as it was passed, and as a local.
    let copies = list(&part(outer, "Suspend0").unwrap()["parts"])
        .iter()
        .filter(|local| local["name"] == "count");
    let offsets: Vec<u64> = copies.map(|copy| number(&copy["bit_offset"])).collect();
    assert!(matches!(offsets[..], [one, other] if one != other), "{offsets:?}");
}

#[test]
fn a_method_s_future_is_named_after_its_type() {
    for flags in [&[][..], &["-Csymbol-mangling-version=v0"]] {
        let types = types_of(FUTURES, flags);
        for name in [
            "app::Server::run::{async_fn_env#0}<u8>",
            "app::<Server as Clone>::clone::{closure_env#0}",
        ] {
            assert_eq!((text(&types[name]["name"]), text(&types[name]["origin"])), (name, "user"));
        }
    }
}

#[test]
fn an_unsized_tail_takes_no_bytes() {
    let source = "
        #[repr(C)] pub struct Packet { kind: u8, length: u32, flag: u8, sum: u32, body: [u8] }
        #[repr(C)] pub struct Framed { mark: u8, packet: Packet }
        #[repr(C)] pub struct Path { count: u32, points: [Point] }
        #[repr(C)] pub struct Point { x: u8, y: u8 }
        #[no_mangle] pub fn keep(_: &Framed, _: Box<Path>, _: &[Point]) {}";
    let types = types_of(source, &[]);
    for (owner, member, ty, bits) in [
        ("Packet", "body", "[u8]", 0),
        ("Framed", "packet", "app::Packet", 128),
        ("Path", "points", "[app::Point]", 0),
        ("Point", "y", "u8", 8),
    ] {
        let tail = part(&types[&format!("app::{owner}")], member).unwrap();
        assert_eq!((text(&tail["type"]), number(&tail["bit_size"])), (ty, bits));
    }
    assert_eq!(list(&types["app::Packet"]["advice"]["order"]).last().unwrap(), "body");
}

#[test]
fn advice_keeps_the_packing() {
    let source = "
        #[repr(C, packed(2))] pub struct Loose { first: u8, value: u64, last: u8 }
        #[repr(C, packed(2))] struct Better { value: u64, first: u8, last: u8 }
        const _: () = assert!(size_of::<Loose>() == 12 && size_of::<Better>() == 10);
        #[no_mangle] pub fn keep(_: &Loose) {}";
    assert_eq!(types_of(source, &[])["app::Loose"]["advice"]["size"], 10);
}
