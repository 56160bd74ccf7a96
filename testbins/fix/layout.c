/* Members that stay where they are, and text that must survive a move. */
#include <stdio.h>

// expect Optional patched
struct Optional {
    char first;
#ifdef TRACING
    const char *trace;
#endif
    double value;
#ifndef SMALL
    long large;
#endif
    char last;
};

#define HEADER char type; char marked

// expect Object patched
struct Object {
    HEADER;
    void *payload;
    int references;
};

// expect Wire kept
/* padscan: keep */
struct Wire { char version; struct Part { char p1; int p2; char p3; } part; long body; char check; };
// expect Part kept

// expect Pinned patched
struct Pinned {
    char hot; /* padscan: keep */
    double total;
    char warm;
    double mean;
    char cold;
};

// expect Documented patched
struct Documented {
	/** Whether it is on. */
	_Bool enabled;

	/**
	 * When it started.
	 */
	long started __attribute__((unused));

	// Two lines
	// of comment.
	unsigned char retries;	///< at most three
};

// expect Flags patched
struct Flags {
    unsigned ready : 1;
    void *owner;
    union { int number; float ratio; };
    void (*callback)(int, char);
    unsigned done : 1;
};

int main(void) {
    struct Optional optional = { .first = 1, .value = 2, .large = 3, .last = 4 };
    struct Object object = { 1, 2, NULL, 3 };
    struct Wire wire = { 1, { 2, 3, 4 }, 5, 6 };
    struct Pinned pinned = { 1, 2, 3, 4, 5 };
    struct Documented documented = { 1, 2, 3 };
    struct Flags flags = { 1, NULL, { 7 }, NULL, 0 };
    printf("%d %d %d %d\n", optional.first, optional.last, object.marked, object.references);
    printf("%d %d %d %d\n", wire.part.p3, wire.check, pinned.warm, pinned.cold);
    printf("%d %d %d %d %d\n", documented.enabled, documented.retries, flags.ready, flags.number, flags.done);
}
