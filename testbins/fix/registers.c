// Structs whose offsets a device fixes. `rebuild` links this with TIMER0 at an absolute address.
typedef volatile unsigned reg32;

struct Uart { volatile char control; reg32 data; volatile char state; } *uart;
struct Dma {
    volatile char mode;
    union { reg32 word; volatile char bytes[4]; };
    volatile char done;
    struct Uart ports[2];
} *dma;

struct Channel { char mode; unsigned compare; char flags; };
struct Timer { char control; unsigned count; char state; struct Channel channels[2]; };
extern struct Timer TIMER0;

struct Counter { volatile int value; };
struct Shared { volatile char is_done; long total; struct Counter users; } shared;

int tick(void) { return TIMER0.count; }
