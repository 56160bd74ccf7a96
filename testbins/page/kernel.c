/* The shapes that make a kernel's types hard to draw. GROWN gives a second build to compare. */

#define TEN(make, prefix) make(prefix##0) make(prefix##1) make(prefix##2) make(prefix##3) make(prefix##4) \
    make(prefix##5) make(prefix##6) make(prefix##7) make(prefix##8) make(prefix##9)

struct page { char flags; long count; char order; };
struct list { struct list *next, *previous; };
struct irq_info { int line; } first_irq;
struct controller { struct irq_info info; } controller;

#define HOLDER(name) struct page_##name { char tag; struct page page; char more; long a; char b; long c; char d; } name;
TEN(HOLDER, holder1) TEN(HOLDER, holder2) TEN(HOLDER, holder3) TEN(HOLDER, holder4) TEN(HOLDER, holder5)

#define COMMAND(name) struct { int name##_key; long name##_value; };
union attributes { TEN(COMMAND, map) TEN(COMMAND, program) char raw[100]; } attributes;

#define COUNTER(name) long name;
struct task {
    char state;
    TEN(COUNTER, a) TEN(COUNTER, b) TEN(COUNTER, c) TEN(COUNTER, d) TEN(COUNTER, e)
    unsigned in_exec : 1, in_wait : 1, policy : 3, frozen : 1, level : 7;
    struct list tasks;
    struct page *stack;
    struct page pages[4];
    char name[4096];
    union { struct { short low, high; }; int both; };
#ifdef GROWN
    long added;
#endif
    TEN(COUNTER, f) TEN(COUNTER, g) TEN(COUNTER, h) TEN(COUNTER, i) TEN(COUNTER, j)
    char exiting;
} task;

struct message { long length; char kind; short text[]; } message;
typedef struct { int locked; } spinlock_t;
struct queue { spinlock_t head_lock, tail_lock; char filler[52]; int straddler[2]; };
typedef struct queue queue_t;
queue_t queue;
