/* Leaves dead blocks in every kind of cache that an allocator has, and lists the live ones.
 *
 * Three threads allocate blocks of many sizes and free some of their own. Then each frees some of
 * another's, and one exits. The JSON gives the address of a table outside the heap, with an address
 * and a size for each block. The size of a freed block is zero. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "hold.h"

enum { THREADS = 3, EACH = 1500, KEPT = 700, FREED = 300, LEAKED = 25 };
static struct row { size_t address, size; } *table;
static pthread_barrier_t barrier;

struct kept { char tag; struct kept *next; long value; char mark; } *kept;
struct freed { long words[7]; } *dangling[FREED];
struct holder { size_t hidden; } holder;

static void release(struct row *row) {
    if (row->size) free((void *)row->address);
    row->size = 0;
}

static void *churn(void *number) {
    size_t own = (size_t)number, other = (own + 1) % THREADS;
    for (size_t i = 0; i < EACH; i++) {
        struct row *row = &table[own * EACH + i];
        row->size = i == 7 ? 300000 : i % 250 == 9 ? 17000 + i : 1 + i * 37 % (i % 8 ? 160 : 1500);
        row->address = (size_t)memset(malloc(row->size), 0, row->size);
        if (i % 3 == 2) release(row - 2);
    }
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < EACH; i += 4) release(&table[other * EACH + i]);
    pthread_barrier_wait(&barrier);
    while (own == 2) pause();
    return NULL;
}

int main(int argc, char **argv) {
    table = mmap(NULL, THREADS * EACH * sizeof *table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < KEPT; i++) {
        struct kept *node = calloc(1, sizeof *node);
        node->next = kept, kept = node;
    }
    holder.hidden = (size_t)calloc(1, 5000) | 1;
    for (int i = 0; i < LEAKED; i++) KEEP(calloc(1, 3000));
    for (int i = 0; i < FREED; i++) dangling[i] = calloc(1, sizeof *dangling[i]);

    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 1; i < THREADS; i++) pthread_create(&threads[i], &small, churn, (void *)i);
    churn(0);
    pthread_join(threads[1], NULL);

    size_t live = KEPT + 1 + LEAKED;
    for (int i = 0; i < THREADS * EACH; i++) live += table[i].size > 0;
    printf("{\"table\": %zu, \"rows\": %d, \"live\": %zu}\n", (size_t)table, THREADS * EACH, live);
    for (int i = 0; i < FREED; i++) free(dangling[i]);
    HOLD(argc, argv);
}
