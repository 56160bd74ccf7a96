/* Code that depends on where members lie. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// expect Context patched
struct Context {
    char stage;
    long window;
    char uses;
    long history;
    char flush;
    char *buffer;
    char busy;
};
static void copy_settings(struct Context *to, const struct Context *from) {
    memcpy(to, from, (size_t)((const char *)&from->buffer - (const char *)from));
}

// expect Cleared boundary
struct Cleared { char kept; long scratch; char dirty; };

// expect Spanned address_run
struct Spanned { char s1; int s2; short s3; };

// expect Tagged patched
struct Tagged { char kind; double amount; char unit; double scale; short places; };
static char kind_of(const void *object) { return *(const char *)object; }

// expect Linked patched
struct Link { int order; };
struct Linked { struct Link link; double weight; int extra; };

// expect Stored raw_bytes
struct Stored { char f1; int f2; char f3; };

// expect Inside raw_bytes
struct Inside { char i1; short i2; char i3; };
struct Hashed { struct Inside inside; };
static unsigned hash(const void *data, size_t size) {
    const unsigned char *bytes = data;
    unsigned sum = 0;
    while (size--) sum = sum * 31 + *bytes++;
    return sum;
}

// expect Overlaid union
struct Overlaid { char o1; float o2; char o3; };
union Overlay { struct Overlaid parts; unsigned char bytes[12]; };

// expect Stretched patched
struct Stretched { short length; double stamp; char text[4]; };

// expect Asserted asserted_layout
struct Asserted { char a1; double a2; char a3; };
_Static_assert(sizeof(struct Asserted) == 24, "shared with another program");

// expect Owner patched
struct Owner { char before; long hook; char after; };
#define OWNER_OF(pointer) ((struct Owner *)((char *)(pointer) - offsetof(struct Owner, hook)))

// expect Shortened raw_bytes
struct Shortened { char t1; long t2; char t3; char scratch[8]; };

// expect Walked address_run
struct Walked { char w1; long w2; char w3; };

// expect Aliased raw_bytes
struct Aliased { char v1; long v2; char v3; };

// expect Deduced patched
struct Deduced { char d1; short d2; long d3; char d4; };

int main(void) {
    struct Context from = { 1, 2, 3, 4, 5, "from", 6 }, to = { .buffer = "to" };
    copy_settings(&to, &from);
    printf("%d %ld %d %ld %d %s %d\n", to.stage, to.window, to.uses, to.history, to.flush, to.buffer, to.busy);

    struct Cleared cleared = { 1, 2, 3 };
    memset((char *)&cleared + offsetof(struct Cleared, scratch), 0, sizeof cleared - offsetof(struct Cleared, scratch));
    printf("%d %ld %d\n", cleared.kept, cleared.scratch, cleared.dirty);

    struct Spanned spanned = { 1, 2, 3 };
    memset(&spanned.s1, 0, 8);
    printf("%d %d %d\n", spanned.s1, spanned.s2, spanned.s3);

    struct Tagged tagged = { 't', 1, 'u', 2, 3 };
    void *objects[] = { &tagged };
    printf("%c\n", kind_of(objects[0]));

    struct Linked linked = { { 4 }, 5, 6 };
    printf("%d\n", ((struct Link *)&linked)->order);

    static struct Stored stored = { 'a', 0x62626262, 'c' };
    fwrite(&stored, sizeof stored, 1, stdout);

    static struct Hashed hashed = { { 1, 2, 3 } };
    printf("%u\n", hash(&hashed, sizeof hashed));

    static union Overlay overlay = { { 1, 2, 3 } };
    printf("%d\n", overlay.bytes[8]);

    struct Stretched *stretched = calloc(1, sizeof *stretched + 32);
    stretched->stamp = 1;
    strcpy(stretched->text, getenv("PATH") ? "a long piece of text" : "");
    printf("%g %d\n", stretched->stamp, stretched->length);

    struct Asserted asserted = { 1, 2, 3 };
    struct Owner owner = { 7, 8, 9 };
    printf("%d %d\n", asserted.a3, OWNER_OF(&owner.hook)->after);

    struct Shortened whole = { 1, 2, 3, "" }, part = { 0 };
    memcpy(&part, &whole, sizeof whole - sizeof whole.scratch);
    printf("%d\n", part.t3);

    struct Walked walked = { 1, 2, 3 };
    long *cursor = &walked.w2;
    printf("%d\n", *(char *)(cursor + 1));

    struct Aliased aliased = { 1, 2, 3 };
    void *untyped = &aliased;
    unsigned char *bytes = untyped;
    printf("%d\n", bytes[16]);

    struct Deduced deduced = { 1, 2, 3, 4 };
    printf("%d\n", *(__typeof__(deduced.d1) *)&deduced);
}
