//! Ways for an address to travel as `void *`, and things to do with it at the end, for random programs.
//!
//! In each text, `@` stands for the address so far, `$` for a number that makes names unique, and `TYPE`
//! for the struct.

pub const HELPERS: &str = "#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
typedef void *Handle;
typedef unsigned char Byte;
#define OPAQUE(x) ((Handle)(x))
#define BYTE_AT(x, n) (((const Byte *)(x))[n])
struct Node { struct Node *next; void *item; };
union Word { void *pointer; uintptr_t number; };
static Handle same(Handle given) { return given; }
static void put(void **slot, void *given) { *slot = given; }
static void *deeper(void *given, int depth) { return depth ? deeper(given, depth - 1) : given; }
static struct Node *push(struct Node *next, void *item) {
    struct Node *node = (struct Node *)malloc(sizeof *node);
    node->next = next;
    node->item = item;
    return node;
}
static void *second(int first, ...) {
    va_list rest;
    va_start(rest, first);
    void *found = va_arg(rest, void *);
    va_end(rest);
    return found;
}
static void *apply(void *(*function)(void *), void *given) { return function(given); }
static unsigned hash(const void *data, size_t size) {
    unsigned sum = 0;
    for (size_t at = 0; at < size; at++) sum = sum * 31 + BYTE_AT(data, at);
    return sum;
}
static void wipe(void *memory, size_t size) { memset(memory, 0, size); }
";

pub const CPP_HELPERS: &str = "template <class T> void *erased(T *given) { return given; }
template <class T, int N> struct Cell { T value; Cell(T given, int) : value(given) {} T &get() { return value; } };
template <class F> void *through(F function, void *given) { return function(given); }
template <class T> struct Passer { virtual void *pass(void *) = 0; };
template <class T> struct Plain : Passer<T> { void *pass(void *given) override { return given; } };
";

/// Each gives `p$` the address.
pub const ROUTES: [&str; 16] = [
    "Handle p$ = same(OPAQUE(@));",
    "void *p$; put(&p$, @);",
    "void *p$ = deeper(@, 2);",
    "static void *slot$; slot$ = @; void *p$ = slot$;",
    "void *p$ = push(push(0, @), 0)->next->item;",
    "struct Node n$ = {0, @}, m$ = n$; void *p$ = m$.item;",
    "void *p$ = second(0, @);",
    "void *p$ = apply(same, @);",
    "uintptr_t n$ = (uintptr_t)@ | 1; void *p$ = (void *)(n$ & ~(uintptr_t)1);",
    "void *all$[] = {0, @}; void *p$ = all$[1];",
    "void *q$ = @, *p$; memcpy(&p$, &q$, sizeof p$);",
    "void *p$ = calls >= 0 ? @ : (void *)0;",
    "void *p$ = (TYPE *)@;",
    "struct { union Word word; } u$; u$.word.pointer = @; void *p$ = (void *)u$.word.number;",
    "void **heap$ = (void **)malloc(sizeof *heap$); *heap$ = @; void *p$ = ((void **)same(heap$))[0];",
    "char line$[32]; void *p$; sprintf(line$, \"%p\", @); sscanf(line$, \"%p\", &p$);",
];

pub const CPP_ROUTES: [&str; 8] = [
    "void *p$ = erased(static_cast<TYPE *>(@));",
    "void *p$ = Cell<void *, $ + 1>{@, 0}.get();",
    "void *p$ = through([](void *given) { return given; }, @);",
    "void *p$ = through([](auto given) { return given; }, @);",
    "void *p$ = [&] { return @; }();",
    "void *q$ = nullptr; auto &r$ = q$; r$ = @; void *p$ = q$;",
    "Plain<TYPE> o$; Passer<TYPE> &b$ = o$; void *p$ = b$.pass(@);",
    "auto [n$, p$] = Node{nullptr, @};",
];

/// What these print is the same in any order. The struct is printed after each.
pub const HARMLESS: [&str; 5] = [
    "",
    "wipe(@, sizeof(TYPE));",
    "{ static TYPE copy; memcpy(&copy, @, sizeof copy); memcpy(@, &copy, sizeof copy); }",
    "{ TYPE copy = *(TYPE *)@; *(TYPE *)@ = copy; }",
    "printf(\"%d \", @ == (void *)0);",
];

pub const DEPENDENT: [&str; 8] = [
    "printf(\"%u \", hash(@, sizeof(TYPE)));",
    "printf(\"%d \", BYTE_AT(@, 2));",
    "fwrite(@, sizeof(TYPE), 1, stdout);",
    "wipe(@, 2);",
    "wipe(@, sizeof(short));",
    "{ struct View$ { Byte v[3]; }; printf(\"%d \", ((struct View$ *)@)->v[2]); }",
    "{ Byte copy[3]; memcpy(copy, @, sizeof copy); printf(\"%d \", copy[1] + copy[2]); }",
    "{ short half; memcpy(&half, @, sizeof half); printf(\"%d \", half); }",
];
