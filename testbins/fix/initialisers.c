/* Initialisers that go by position. Each `expect` gives a type's status, or the cause of its skip. */
#include <stdio.h>

// expect Point patched
struct Point {
    char tag; /* trails its member */
    /* leads its member */
    double x;
    short layer;
};

// expect Path patched
typedef struct {
    char closed;
    struct Point ends[2];
    char style;
    const char *name;
    int width;
} Path;

// expect Split patched
struct Split {
    char low, high;
    long first, *second;
    int count;
};

// expect Made macro_initialiser
struct Made { char m1; double m2; char m3; };
#define MADE(value) { 'm', value, 'n' }

// expect Elided elided_braces
struct Elided { char e1; long e2; char e3; };

// expect Counted side_effects
struct Counted { char c1; long long c2; char c3; };

// expect Computed patched
struct Computed { short k1; double k2; short k3; };

#define KILO(n) n * 1000
#define ORIGIN { 0 }

static struct Point corner = { 'c', 1.5, 7 };
static struct Point partial = { 'p', 2.5 };
static struct Point mixed = { .x = 3.5, 9 };
static struct Point zero = ORIGIN;
static Path paths[] = {
    { 1, { { 'a', 1, 2 }, { 'b', 3, 4 } }, 's', "first", KILO(2) },
    [2] = {
        0,                 /* closed */
        { [1] = { 'z', 5, 6 } }, /* ends */
        'd',               /* style */
        "third",           /* name */
        3                  /* width */
    },
};
static struct Made made = MADE(2.0);
static struct Elided elided[] = { 'a', 1, 'b', 'c', 2, 'd' };

static int next(void) { static int calls; return ++calls; }
static int twice(int value) { int sum = value; sum += value; return sum; }
static void show(struct Point point) { printf("%d %g %d\n", point.tag, point.x, point.layer); }
static struct Point make(int n) { return (struct Point){ 'm', n, -n }; }

int main(void) {
    long cell = 5;
    struct Split split = { 1, 2, 3, &cell, 4 };
    struct Counted counted = { next(), next(), next() };
    struct Computed computed = { twice(1), twice(2), twice(3) };
    show(corner), show(partial), show(mixed), show(zero), show(make(8));
    show((struct Point[]){ { 1, 2, 3 }, { 4, 5, 6 } }[1]);
    for (int i = 0; i < 3; i += 2) {
        printf("%d %d %s %d\n", paths[i].closed, paths[i].style, paths[i].name, paths[i].width);
        show(paths[i].ends[0]), show(paths[i].ends[1]);
    }
    printf("%d %d %ld %ld %d\n", split.low, split.high, split.first, *split.second, split.count);
    printf("%d %g %d\n", made.m1, made.m2, made.m3);
    printf("%d %ld %d\n", elided[1].e1, elided[1].e2, elided[1].e3);
    printf("%d %lld %d\n", counted.c1, counted.c2, counted.c3);
    printf("%d %g %d\n", computed.k1, computed.k2, computed.k3);
}
