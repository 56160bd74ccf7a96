//! Boxes in Rust: a rare variant, an `Option` that is mostly empty, and an awaited future.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const BUILD: &str = "rustc -g --edition 2021 main.rs -o app";

/// `./app` makes clients and tasks that are nearly all small, and `./app fill` makes half of them
/// large. `uses` runs on each `client`, and adds to `sum`.
fn program(items: &str, uses: &str) -> String {
    format!(
        "#![allow(unused)]
use std::future::Future;
use std::pin::Pin;
use std::task::{{Context, Waker}};
#[derive(Clone, Debug, PartialEq)]
struct Big {{ bytes: [u8; 200], name: String, n: u64 }}
impl Big {{
    fn new(n: u64) -> Self {{ Big {{ bytes: [n as u8; 200], name: n.to_string(), n }} }}
    fn bump(&mut self) {{ self.n += 1; }}
    fn end(self) -> u64 {{ self.n }}
}}
fn size<T>(_: &T) -> u64 {{ std::mem::size_of::<T>() as u64 }}
fn read(big: &Big) -> u64 {{ big.n }}
#[derive(Clone, Debug, PartialEq)]
enum State {{ Idle, Small(u32), Large(Big), Named {{ code: u16, big: Big }}, Maybe {{ held: Option<Big> }} }}
#[derive(Clone, Debug, PartialEq)]
struct Client {{ id: u64, state: State, extra: Option<Big> }}
{items}
fn visit(mut client: Client, total: &mut u64) -> Client {{
    let (id, mut sum) = (client.id, 0u64);
    {uses}
    *total = total.wrapping_mul(31).wrapping_add(sum);
    client
}}
async fn pause() {{
    let mut is_ready = false;
    let poll = |_: &mut Context| match std::mem::replace(&mut is_ready, true) {{
        true => std::task::Poll::Ready(()),
        false => std::task::Poll::Pending,
    }};
    std::future::poll_fn(poll).await
}}
async fn rare(id: u64) -> u64 {{
    let buffer = [id as u8; 1000];
    pause().await;
    buffer.iter().map(|&byte| u64::from(byte)).sum()
}}
async fn session(id: u64, is_rare: bool) -> u64 {{
    if is_rare {{
        return rare(id).await;
    }}
    pause().await;
    id
}}
fn main() {{
    let period = if std::env::args().count() > 1 {{ 4 }} else {{ 1000 }};
    let (mut clients, mut total) = (Vec::with_capacity(10_000), 0);
    let mut tasks: Vec<Pin<Box<dyn Future<Output = u64>>>> = Vec::new();
    let mut context = Context::from_waker(Waker::noop());
    for id in 0..10_000 {{
        let state = match id % period {{
            0 => State::Large(Big::new(id)),
            1 => State::Named {{ code: 7, big: Big::new(id) }},
            2 if id % 8 == 2 => State::Maybe {{ held: Some(Big::new(id)) }},
            2 => State::Maybe {{ held: None }},
            _ => State::Small(id as u32),
        }};
        let extra = (id % period < 2).then(|| Big::new(id + 1));
        clients.push(visit(Client {{ id, state, extra }}, &mut total));
        tasks.push(Box::pin(session(id, id % period == 0)));
        assert!(tasks[id as usize].as_mut().poll(&mut context).is_pending());
    }}
    println!(\"{{total}} {{:?}} {{:?}}\", &clients[..2], tasks[0].as_mut().poll(&mut context));
    std::process::exit(0)
}}
"
    )
}

/// A built program, with a census of it in `census.json`.
fn counted(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("main.rs", source).sh(BUILD);
    folder.sh("$PADSCAN heap --format json -- ./app > census.json");
    folder
}

fn boxed(folder: &Folder, names: &str) -> Value {
    fix(folder, &format!("app {names} --census census.json --build '{BUILD}'"))
}

#[test]
#[ignore = "needs rustc"]
fn a_variant_an_option_and_a_future_are_boxed_and_measured() {
    let folder = Folder::new();
    let uses = "if let State::Large(big) = &client.state { sum += big.n; }
    sum += client.extra.as_ref().map_or(0, read);";
    folder.write("main.rs", program("", uses)).sh(BUILD);
    let report = fix(&folder, &format!("app --build '{BUILD}' --measure ./app"));
    let source = folder.text("main.rs");
    for expected in [
        "Large(Box<Big>), Named { code: u16, big: Box<Big> }, Maybe { held: Option<Box<Big>> }",
        "extra: Option<Box<Big>>",
        "State::Large(Box::new(Big::new(id)))",
        "if let State::Large(big) = &client.state { sum += big.n; }",
        "client.extra.as_deref().map_or(0, read)",
        "return Box::pin(rare(id)).await;",
    ] {
        assert!(source.contains(expected), "no {expected} after {report:#}");
    }
    let costs = &report["measured"];
    let freed = number(&costs["before"]["live_bytes"]) - number(&costs["after"]["live_bytes"]);
    let promised: u64 = list(&report["edits"]).iter().map(|own| number(&own["saves_bytes"])).sum();
    assert!(freed.abs_diff(promised) < freed / 10, "{freed} were freed: {report:#}");
}

#[test]
#[ignore = "needs rustc"]
fn a_vector_that_has_no_spare_capacity_is_a_question() {
    let folder = counted(
        "struct Row { exact: Vec<u8>, roomy: Vec<u8> }
fn main() {
    let roomy = || { let mut row = Vec::with_capacity(100); row.push(1); row };
    let rows: Vec<Row> = (0..9000).map(|_| Row { exact: vec![1; 40], roomy: roomy() }).collect();
    std::process::exit((rows[0].exact.len() - 40 * rows[0].roomy.len()) as i32)
}",
    );
    let census: Value = serde_json::from_str(&folder.text("census.json")).unwrap();
    let savings = list(&census["heap"]["savings"]).iter();
    let found: Vec<_> = savings.filter(|saving| saving["kind"] == "never_grows").collect();
    let facts =
        |saving: &Value| ["member", "safe", "new_size"].map(|field| saving[field].to_string());
    assert_eq!(Vec::from_iter(found.into_iter().map(facts)), [["\"exact\"", "false", "40"]]);
}

#[test]
#[ignore = "needs rustc"]
fn a_box_that_is_not_shown_to_be_safe_is_not_made() {
    let hidden = "#[cfg(windows)] fn on_windows() -> State { State::Large(Big::new(1)) }";
    let raw = "fn tag(state: &State) -> u8 { unsafe { *(state as *const State).cast() } }";
    let constant =
        "const NONE: State = State::Large(Big { bytes: [0; 200], name: String::new(), n: 0 });";
    let borrowed = "fn lend(client: &mut Client) -> &mut Option<Big> { &mut client.extra }";
    for (items, name, cause) in [
        (hidden, "main::State", "unproven"),
        (raw, "main::State", "unproven"),
        (constant, "main::State", "lasting_use"),
        (borrowed, "main::Client", "lasting_use"),
    ] {
        let folder = counted(&program(items, ""));
        assert_eq!(fate(&boxed(&folder, ""), name), cause, "{items}");
        assert!(folder.text("main.rs").contains(items), "{items}");
    }
    let folder = counted(&program(hidden, ""));
    assert_eq!(fate(&fix(&folder, "app --census census.json"), "main::State"), "needs_build");
    let report = boxed(&folder, "State");
    assert_eq!(fate(&report, "main::State"), "patched");
    assert_eq!(each(&edit(&report, "main::State")["unchecked"], "file"), ["main.rs"]);
}

#[test]
#[ignore = "needs rustc"]
fn a_published_library_s_enum_is_public() {
    let folder = counted(&program("", "").replace("enum State", "pub enum State"));
    folder.write("Cargo.toml", "[package]\nname = \"app\"\n[lib]\npath = \"main.rs\"\n");
    assert_eq!(fate(&boxed(&folder, ""), "main::State"), "public");
}

/// `size` is generic, so its result shows whether a use that was left alone now sees a box.
const USES: [&str; 37] = [
    "if let State::Large(big) = &client.state { sum += big.n + read(big) + size(big); }",
    "if let State::Large(ref big) = client.state { sum += big.clone().end(); }",
    "if let State::Large(big) = &mut client.state { big.bump(); big.bytes[0] = 1; }",
    "if let State::Large(ref mut big) = client.state { *big = Big::new(big.n * 2); }",
    "if let State::Large(big) = client.state.clone() { sum += size(&big) + big.end(); }",
    "if let State::Large(Big { n, .. }) = &client.state { sum += n; }",
    "if let State::Large(Big { ref mut n, .. }) = client.state { *n += 3; }",
    "if let State::Named { big, .. } = &client.state { sum += size(big) + big.name.len() as u64; }",
    "if let State::Named { code, big: Big { n, .. } } = &client.state { sum += n + *code as u64; }",
    "match &client.state { State::Large(big) | State::Named { big, .. } => sum += read(big), _ => {} }",
    "match &client.state { State::Large(big) if big.n % 3 == 0 => sum += 1, State::Large(_) => sum += 2, _ => {} }",
    "match &client.state { State::Large(Big { n, .. }) | State::Named { big: Big { n, .. }, .. } => sum += n, _ => {} }",
    "client.state = match client.state { State::Large(big) => State::Named { code: 1, big }, other => other };",
    "client.state = match client.state { State::Named { big, .. } => State::Large(big), other => other };",
    "sum += matches!(client.state, State::Large(_) | State::Named { .. }) as u64;",
    "sum += matches!(&client.state, State::Large(Big { n: 0..=4000, .. })) as u64;",
    "sum += matches!(&client.state, State::Named { big, .. } if big.n > 9 && size(big) > 8) as u64;",
    "sum += matches!(client.state, State::Large(Big { n, bytes, .. }) if n > 9 && size(&bytes) > 8) as u64;",
    "if let State::Maybe { held } = &client.state { if let Some(big) = held { sum += size(big); } }",
    "if let State::Maybe { held: Some(big) } = &mut client.state { big.bump(); }",
    "if let State::Maybe { held } = &client.state { sum += size(held); }",
    "if let State::Maybe { held } = client.state.clone() { client.state = State::Maybe { held }; }",
    "sum += (client.state == State::Large(Big::new(id))) as u64;",
    "sum += Some(Big::new(id)).map(State::Large).map_or(0, |state| format!(\"{state:?}\").len() as u64);",
    "sum += vec![State::Large(Big::new(id)), State::Idle].len() as u64;",
    "if let Some(big) = &client.extra { sum += big.n + size(big); }",
    "if let Some(big) = &mut client.extra { big.bump(); }",
    "if let Some(big) = client.extra.take() { sum += size(&big); client.extra = Some(big); }",
    "match client.extra { Some(Big { n, .. }) => sum += n, None => sum += 1 }",
    "sum += client.extra.as_ref().map_or(0, size);",
    "sum += client.extra.clone().map_or(0, Big::end);",
    "sum += client.extra.is_some() as u64 + client.extra.iter().map(read).sum::<u64>();",
    "if client.extra.is_some() { sum += client.extra.replace(Big::new(5)).map_or(0, Big::end); }",
    "if client.extra.is_some() { client.extra.get_or_insert_with(|| Big::new(9)).bump(); }",
    "sum += (client.extra == Some(Big::new(id + 1))) as u64;",
    "{ let Client { extra, .. } = &client; sum += extra.as_ref().map_or(0, read); }",
    "client = Client { extra: client.extra.filter(|big| size(big) > 8), ..client };",
];

#[test]
#[ignore = "needs rustc"]
fn random_programs_print_the_same_also_when_the_rare_cases_are_common() {
    for seed in random::seeds() {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
        let uses: Vec<&str> =
            (0..12).map(|_| USES[random.next_u32() as usize % USES.len()]).collect();
        let folder = counted(&program("", &uses.join("\n    ")));
        let before = folder.sh("./app; ./app fill");
        // The types are named, since `Big` has a destructor whose moment some of the uses could move.
        let report = boxed(&folder, "State Client '*session*'");
        let patch = text(&report["patch"]);
        assert_eq!(folder.sh("./app; ./app fill"), before, "seed {seed}\n{patch}");
        for part in ["Large(Box<Big>)", "Option<Box<Big>>", "Box::pin(rare"] {
            assert!(patch.contains(part), "seed {seed}: no {part} in {report:#}");
        }
    }
}
