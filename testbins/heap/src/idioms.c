/* The ways in which C programs keep objects. */
#include <stdint.h>
#include <stdlib.h>

#include "hold.h"

#define NEW(T) ((struct T *)calloc(1, sizeof(struct T)))

/* Typed pointers tell these two apart, though their sizes are equal. */
struct parcel { char fragile; struct parcel *next; char zone; int64_t grams; void *insurer; short bay; };
struct route { struct route *left, *right; struct parcel *first; char *name; double cost, hours; };
/* An array whose length and capacity stand beside its pointer. */
struct stop { char kind; double minutes; char side; };
struct timetable { struct stop *stops; size_t count, capacity; };
/* A flexible array, in a hash table's chains. */
struct label { struct label *chain; uint32_t length; char text[]; };
/* An intrusive list. */
struct link { struct link *next, *previous; };
struct driver { uint64_t id; struct link link; double rating; };
/* A common header. Only its tag tells a van from a bike, and only a hint knows that. */
enum vehicle_kind { VAN = 1, BIKE, LORRY };
struct vehicle { struct vehicle *next; enum vehicle_kind kind; };
struct van { struct vehicle vehicle; double load, fuel, miles; };
struct bike { struct vehicle vehicle; double gears, pace, miles; };
struct lorry { struct vehicle vehicle; double axles[9]; };
/* Behind a `void *`, and in a union. */
struct manifest { uint64_t lines[15]; };
struct photo { uint64_t pixels[5]; };
struct signature { uint64_t strokes[5]; };
struct proof { int kind; union { struct photo *photo; struct signature *signature; } as; struct proof *next; };
/* Cut from a pool. */
struct scan { struct scan *earlier; int64_t time; };
struct pool { struct pool *older; size_t used; char bytes[4000]; };
struct per_thread { double figures[7]; };
struct in_frame { struct in_frame *next; double figures[12]; };
struct freed { struct freed *next; double figures[20]; };

struct parcel *parcels;
struct route *routes;
struct timetable timetable;
struct label **labels;
struct link drivers = {&drivers, &drivers};
struct vehicle *fleet;
struct { void *handles[12]; } depot;
struct manifest *template_manifest;
struct proof *proofs;
struct pool *pool;
struct scan *scans;
struct freed *dangling[20];
_Thread_local struct per_thread *per_thread;

static void add_route(int number) {
    struct route *route = NEW(route), **place = &routes;
    *route = (struct route){NULL, NULL, parcels, strdup("hunter2 is the way to the depot"), number * 37 % 101, 1};
    while (*place) place = route->cost < (*place)->cost ? &(*place)->left : &(*place)->right;
    *place = route;
}

static void add_vehicle(enum vehicle_kind kind) {
    struct van *van = kind == VAN ? NEW(van) : NULL;
    struct bike *bike = kind == BIKE ? NEW(bike) : NULL;
    struct lorry *lorry = kind == LORRY ? NEW(lorry) : NULL;
    struct vehicle *vehicle = van ? &van->vehicle : bike ? &bike->vehicle : &lorry->vehicle;
    *vehicle = (struct vehicle){fleet, kind};
    fleet = vehicle;
}

static void add_scan(int64_t time) {
    if (!pool || pool->used + sizeof(struct scan) > sizeof pool->bytes) {
        struct pool *older = pool;
        (pool = NEW(pool))->older = older;
    }
    struct scan *scan = (struct scan *)(pool->bytes + pool->used);
    pool->used += sizeof *scan;
    *scan = (struct scan){scans, time};
    scans = scan;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 1000; i++) {
        struct parcel *parcel = NEW(parcel);
        *parcel = (struct parcel){i % 2, parcels, 'A', 5 + i % 96, NULL, i};
        parcels = parcel;
    }
    for (int i = 0; i < 60; i++) add_route(i);
    timetable = (struct timetable){malloc(200 * sizeof(struct stop)), 0, 200};
    while (timetable.count < 50) timetable.stops[timetable.count++] = (struct stop){'s', 1.5, 'l'};
    labels = calloc(16, sizeof *labels);
    for (uint32_t length = 1; length <= 70; length++) {
        struct label *label = malloc(sizeof *label + length);
        *label = (struct label){labels[length % 16], length};
        memset(label->text, 'x', length);
        labels[length % 16] = label;
    }
    for (int i = 0; i < 30; i++) {
        struct driver *driver = NEW(driver);
        *driver = (struct driver){i, {drivers.next, &drivers}, 4.5};
        drivers.next = drivers.next->previous = &driver->link;
    }
    for (int i = 0; i < 45; i++) add_vehicle(i < 20 ? VAN : i < 35 ? BIKE : LORRY);
    for (int i = 0; i < 12; i++) depot.handles[i] = NEW(manifest);
    for (int i = 0; i < 24; i++) {
        struct proof *proof = NEW(proof);
        *proof = (struct proof){i % 3 == 0, {NULL}, proofs};
        if (proof->kind) proof->as.signature = NEW(signature);
        else proof->as.photo = NEW(photo);
        proofs = proof;
    }
    for (int i = 0; i < 400; i++) add_scan(i);
    per_thread = NEW(per_thread);
    struct in_frame *volatile in_frame = NULL;
    for (int i = 0; i < 9; i++) {
        struct in_frame *added = NEW(in_frame);
        added->next = in_frame;
        in_frame = added;
    }
    for (int i = 0; i < 20; i++) dangling[i] = NEW(freed);
    printf("{\"parcel\": 1000, \"route\": 60, \"stop\": 50, \"label\": 70, \"driver\": 30, \"van\": 20, "
           "\"bike\": 15, \"lorry\": 10, \"manifest\": 12, \"proof\": 24, \"photo\": 16, \"signature\": 8, "
           "\"scan\": 400, \"pool\": 2, \"per_thread\": 1, \"in_frame\": 9, \"freed\": 0}\n");
    for (int i = 0; i < 20; i++) free(dangling[i]);
    HOLD(argc, argv);
    KEEP(in_frame);
    return 0;
}
