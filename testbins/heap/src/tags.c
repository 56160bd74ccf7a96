/* The ways in which servers and interpreters hide their types. tags.toml has the hints for them. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "hold.h"

/* A string's pointer is to its letters, and its header stands before them. */
struct __attribute__((packed)) text_header { uint8_t length, room, flags; char letters[]; };
struct value { long id, weight, born, seen, extra; };
struct entry { char *key; union { void *pointer; long number; } as; struct entry *next; };
/* A pointer to one of these has its second bit set. */
struct bare_entry { char *key; struct entry *next; };
struct table { struct entry **buckets[2]; signed char bits[2]; } *table;

enum event_kind { CLICK, SCROLL };
struct event { enum event_kind kind; void *data; struct event *next; } *events;
struct click { struct event *source; long x, y, time; };
struct scroll { long by; struct event *source; long x, y, time, window, device, serial; };

/* These lie in an arena, and each points to its class. */
struct class { const char *name; } pair_class, number_class, row_class;
struct object { struct class *class; };
struct pair { struct object base; struct object *first, *rest; };
struct number { struct object base; long value; };
struct row { struct object base; long count; struct object *items[]; };
struct object *root;
static char *arena;

/* Slots follow an index whose size varies. */
struct slot { struct leaf *leaf; long hash; };
struct leaf { long words[6]; };
struct index { long index_bytes, used; char bytes[]; } *lookup;

struct boxed { long words[9]; };
uintptr_t handles[20];
struct unused { void *data; } *unused;

/* A type reaches the debug info only if something uses it. */
struct { struct text_header *a; struct value *b; struct bare_entry *c; struct click *d; struct scroll *e;
         struct pair *f; struct number *g; struct row *h; struct slot *i; struct boxed *j; } described;

#define NEW(type) ((struct type *)calloc(1, sizeof(struct type)))

static char *new_key(void) {
    struct text_header *header = calloc(1, sizeof *header + 30);
    return memset(header->letters, 'k', header->length = 29);
}

static void *cut(struct class *class, size_t bytes) {
    struct object *object = (struct object *)arena;
    arena += bytes, object->class = class;
    return object;
}

int main(int argc, char **argv) {
    table = NEW(table);
    for (int which = 0; which < 2; which++) {
        int count = 1 << (table->bits[which] = 4 + which);
        table->buckets[which] = calloc(count, sizeof(void *));
        for (int i = 0; i < count; i++) {
            struct entry *entry = NEW(entry);
            struct bare_entry *bare = NEW(bare_entry);
            entry->key = new_key(), bare->key = new_key(), bare->next = entry;
            if (i % 2) entry->as.pointer = NEW(value); else entry->as.number = i;
            table->buckets[which][i] = (struct entry *)((uintptr_t)bare | 2);
        }
    }
    for (int i = 0; i < 100; i++) {
        struct event *event = NEW(event);
        *event = (struct event){i % 2, i % 2 ? (void *)NEW(scroll) : (void *)NEW(click), events};
        if (i % 2) ((struct scroll *)event->data)->source = event; else ((struct click *)event->data)->source = event;
        events = event;
    }
    arena = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 40; i++) {
        struct pair *pair = cut(&pair_class, sizeof *pair);
        pair->rest = root, root = &pair->base;
        if (i < 10) {
            struct row *row = cut(&row_class, sizeof *row + 5 * sizeof(void *));
            while (row->count < 5) row->items[row->count++] = cut(&number_class, sizeof(struct number));
            pair->first = &row->base;
        } else if (i < 20) {
            pair->first = cut(&number_class, sizeof(struct number));
        }
    }
    lookup = calloc(1, sizeof *lookup + 32 + 16 * sizeof(struct slot));
    for (lookup->index_bytes = 32; lookup->used < 12; lookup->used++)
        ((struct slot *)(lookup->bytes + 32))[lookup->used].leaf = NEW(leaf);
    for (int i = 0; i < 20; i++) handles[i] = (uintptr_t)NEW(boxed) | 0xfff8ul << 48;

    puts("{\"text_header\": 96, \"value\": 24, \"entry\": 48, \"bare_entry\": 48, \"event\": 100, \"click\": 50, "
         "\"scroll\": 50, \"pair\": 40, \"number\": 60, \"row\": 10, \"object\": 0, \"slot\": 12, \"leaf\": 12, "
         "\"boxed\": 20}");
    HOLD(argc, argv);
}
