//! Small programs around one struct `T`, with the verdict that each must get.

use super::*;

const PRELUDE: &str = r#"package main

import (
	"demo/store"
	"example.test/wire"
	. "structs"
	counter "sync/atomic"
	raw "unsafe"
	"expvar"
	"io"
	"os"
	"sort"
)

type T struct { a bool; n int64; c bool }
var t T
"#;
const STORE: &str = "package store
func Keep(value any) {}
func Count(n int64) int64 { return n }
type Box struct { Value interface{} }
func (b *Box) Put(values ...any) {}
";

const PROVEN: &[&str] = &[
    "func f() { u := t; p := &u; p.n++; println(p, t == u) }",
    "func f() { store.Keep(t.n); wire.Pack(t.a); store.Count(t.n) }",
    "func f() { all := append([]T{{}}, t); copy(all, all[1:]); for _, u := range all { store.Keep(u.n) } }",
    "func f() { m := map[T][]*T{{}: {{}}}; u, ok := m[t]; delete(m, t); store.Keep(ok && u[0].a) }",
    "func f(c chan T) { c <- t; select { case u, ok := <-c: println(u.n, ok); case c <- t: } }",
    "func g() (T, error) { return t, nil }\nfunc f() error { u, err := g(); t = u; return err }",
    "type H struct { *T; io.Writer }\nfunc f(h H) { store.Keep(h.n); h.Write(nil); store.Keep(h.Writer) }",
    "func (u *T) get() *T { return u }\nfunc f() { g := (*T).get; store.Keep(g(t.get()).n) }",
    "func f() { t := 1; store.Keep(t) }",
    "func f() { store := func(T) {}; store(t) }",
    "func f(x any) { switch t := x.(type) { case int, nil: store.Keep(t) } }",
    "func f(all []T) { sort.Search(len(all), func(i int) bool { return all[i].a }) }",
    "type U T\nfunc f() { u := U(t); t = T(u); _ = (*U)(&t) }",
    "type A = T\nfunc g(...A) {}\nfunc f() { g(t, t); g([]T{t}...) }",
    "type I interface { get() T }\ntype S int\nfunc (S) get() T { return t }\nvar i I = S(0)\nvar u = i.get()",
    "var table = []func(T) T{func(u T) T { return u }}\nfunc f(i int) { t = table[i](t) }",
    "func f() { var p *T = new(T); *p = t; q := make([]T, 1); q[0] = *p; p = nil }",
    "func f() { for i := 0; i < 2; i++ { if u := t; u.a { continue } else { defer func(T) {}(u) } } }",
    "func f() { var n int32; _ = raw.Pointer(&n); _ = &t.n }",
    "func Marshal(T) {}\nfunc f() { Marshal(t) }",
    "func f(each func(func(int, T) bool)) { for i, u := range each { store.Keep(i); t = u } }",
    "func f() (u T, err error) { file, err := os.Open(\"\"); u.a = file != nil; return }",
];

const UNPROVEN: &[&str] = &[
    "func f() { store.Keep(t) }",
    "func f() { wire.Free(&t) }",
    "func f() { new(store.Box).Put(1, t) }",
    "var b = store.Box{t}",
    "var b = []*store.Box{{Value: &t}}",
    "var b = wire.Message{Body: t}",
    "var b = wire.List{{t}}",
    "var m = map[any]int{t: 1}",
    "func f(m map[any]int) { m[t]++ }",
    "func f(m map[int]any) { m[0] = t }",
    "func f(c chan any) { select { case c <- t: } }",
    "func f(c chan T) { var x any; x, _ = <-c; _ = x }",
    "func f(all []T) { var x any; for _, x = range all {}; _ = x }",
    "func f() any { return t }",
    "func g() (int, T) { return 0, t }\nfunc f() (int, any) { return g() }",
    "func g() (int, T) { return 0, t }\nfunc h(int, any) {}\nfunc f() { h(g()) }",
    "func f() (x any) { x, y := t, 1; _ = y; return }",
    "func f(all []any) { all = append(all, t) }",
    "func f() { panic(t) }",
    "func f() { _ = interface{}(t) }",
    "type H struct { inner map[string][]*T }\nfunc f(h H) { store.Keep(h) }",
    "type H struct { T }\nfunc f(h H) { store.Keep(h.T) }",
    "type U T\nfunc f() { store.Keep(U{}) }",
    "func id[E any](e E) E { return e }\nvar u = id(t)",
    "func first[E any](all []E) {}\nfunc f() { first([]T{}) }",
    "func zero[E any]() (e E) { return }\nvar u = zero[T]()",
    "func id[E any](e E) {}\nvar g func(T) = id",
    "type List[E any] struct { items []E }\nvar l List[*T]",
    "var p counter.Pointer[T]",
    "func g[P *T]() {}",
    "func f() { _ = raw.Pointer(&t) }",
    "func f(p raw.Pointer) { _ = (*T)(p) }",
    "func f() { _ = raw.Slice(&t.a, 9) }",
    "func g(p *bool) { _ = raw.Pointer(p) }\nfunc f() { g(&t.a) }",
    "type P = raw.Pointer\nfunc f() { _ = P(&t.n) }",
    "var size [raw.Sizeof(t)]byte",
    "const offset = raw.Offsetof(t.n)",
    "type H struct { _ HostLayout; inner T }",
    "func sum(*T) int64",
    "//go:linkname t other.t",
    "func f() { wire.Handle(func(T) {}) }",
    "type S int\nfunc (S) Get() T { return t }\nfunc f() { wire.Use(S(0)) }",
    "type K int\nconst ( one K = iota; two )\nfunc (K) get() T { return t }\nfunc f() { store.Keep(two.get()) }",
    "func f(x any) { switch u := x.(type) { case nil: case *T: store.Keep(u) } }",
    "type H struct { wire.Base; E }\ntype E struct { D }\ntype D int\nfunc (D) Put(T) {}\nfunc f(h H) { h.Put(t) }",
    "func put(T) {}\nfunc put(any) {}\nfunc f() { put(t) }",
    "func f() { t ?? 1 }",
    "func f(each func(func(T) bool)) { for u := range each { store.Keep(u) } }",
];

/// The reasons why `T` is unproven, and the number of its leading fields that atomics hold in place.
fn verdict(code: &str, assembly: &str) -> (Vec<String>, usize) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("store")).unwrap();
    let main = format!("{PRELUDE}{code}\n");
    for (name, text) in [
        ("go.mod", "module demo\n"),
        ("main.go", &main),
        ("store/store.go", STORE),
        ("a.s", assembly),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let sources = Sources::read(folder.path()).unwrap();
    let trees = by_name::parse_all(&sources, FileKind::Go, Grammar::Go);
    let tables = GoTables {
        files: Vec::new(),
        types_in_interfaces: Vec::new(),
        calls_methods_by_reflection: false,
    };
    let packages = Packages::new(&sources, &trees, &tables);
    let (types, facts) = check(&packages, &tables);
    let spec = types.type_specs().find(|spec| spec.field_text("name") == "T").unwrap();
    let id = types.declared_at(spec.field("type").unwrap()).unwrap();
    let doubts = Reach::new(&sources, &types, &facts, false).doubts(id);
    let atomics = Atomics::new(&types, &facts);
    let leading = atomics.leading.get(&id).map_or(0, |&(count, _)| count);
    let held = if atomics.sized.contains_key(&id) { types.all[id].fields.len() } else { leading };
    (doubts.into_iter().map(|(_, reason)| reason).collect(), held)
}

#[test]
fn a_struct_that_keeps_its_type_is_proven() {
    let doubted = PROVEN.iter().map(|code| (code, verdict(code, "").0));
    let wrong: Vec<_> = doubted.filter(|(_, doubts)| !doubts.is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_struct_with_an_exit_is_unproven() {
    let wrong: Vec<_> = UNPROVEN.iter().filter(|code| verdict(code, "").0.is_empty()).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(verdict("", "MOVQ ·t+8(SB), AX").0, ["it is named in the package's assembly"]);
}

#[test]
fn code_that_nests_too_deeply_is_not_trusted() {
    let code = format!("var u = {}t{}", "(".repeat(5000), ")".repeat(5000));
    assert!(verdict(&code, "").0[0].contains("could not be analysed"));
}

#[test]
fn whatever_places_an_atomic_word_stays() {
    for (code, held) in [
        ("func f() { t.n++; _ = &t.n }", 0),
        ("func f() { counter.AddInt64(&t.n, 1) }", 2),
        ("func f() { counter.AddUint64((*uint64)(raw.Pointer(&t.n)), 1) }", 2),
        ("func add(p *int64) { counter.AddInt64(p, 1) }\nfunc f() { add(&t.n) }", 2),
        ("var add func(*int64, int64) int64 = counter.AddInt64\nfunc f() { add(&t.n, 1) }", 2),
        ("var all = []func(*int64) int64{counter.LoadInt64}\nvar n = all[0](&t.n)", 2),
        ("var load any = counter.LoadInt64\nvar n = load.(func(*int64) int64)(&t.n)", 2),
        ("type H struct { t T; n expvar.Int }\nfunc f(h *H) { h.n.Add(1) }", 3),
        ("func f() { wire.Add(&t.n) }", 2),
        ("func f(all []T) { counter.AddInt64(&all[1].n, 1) }", 3),
        ("type H struct { t T; n int64 }\nfunc f(h *H) { counter.LoadInt64(&h.n) }", 3),
        ("type H struct { n int64; t T }\nfunc f(h *H) { counter.LoadInt64(&h.n) }", 0),
        (
            "type N int64\nfunc (n *N) add() { counter.AddInt64((*int64)(n), 1) }\ntype H struct { t T; n N }\nfunc f(h *H) { h.n.add() }",
            3,
        ),
    ] {
        assert_eq!(verdict(code, "").1, held, "{code}");
    }
}
