/* One use of a struct after another. Each `expect` gives the fate of a type.
   There is no #include, so that the recorded facts are small and the same on every machine. */
typedef __SIZE_TYPE__ size_t;
void *malloc(size_t), *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
void free(void *), qsort(void *, size_t, size_t, int (*)(const void *, const void *));
long write(int, const void *, size_t);
void library_keep(const void *);
#define PADDED(name) struct name { char name##1; long name##2; char name##3; }

struct node { void *item; struct node *next; };
struct list { struct node *first; };
static void push(struct list *list, void *item) {
    struct node *node = malloc(sizeof *node);
    node->item = item;
    node->next = list->first;
    list->first = node;
}
static void *top(struct list *list) { return list->first->item; }

// expect Listed patched
struct Listed { char l1; long l2; char l3; };
// expect Sent raw_bytes
struct Sent { char s1; long s2; char s3; };
void two_lists_share_their_code(void) {
    struct list listed = {0}, sent = {0};
    push(&listed, malloc(sizeof(struct Listed)));
    push(&sent, (struct Sent *)malloc(sizeof(struct Sent)));
    ((struct Listed *)top(&listed))->l2 = 1;
    write(1, top(&sent), 24);
}

// expect Sorted patched
struct Sorted { char o1; long o2; char o3; };
static int by_key(const void *one, const void *other) {
    return ((const struct Sorted *)one)->o1 - ((const struct Sorted *)other)->o1;
}
static void *clear(void *memory, size_t size) { return memset(memory, 0, size); }
void whole_objects(struct Sorted *all, size_t count) {
    qsort(all, count, sizeof *all, by_key);
    memcpy(all, all + 1, sizeof *all);
    free(clear(all, count * sizeof *all));
}

struct allocator { void *(*get)(size_t); void (*put)(void *); };
static struct allocator chosen = { malloc, free };
// expect Allocated patched
struct Allocated { char a1; long a2; char a3; };
void an_allocator_behind_a_pointer(void) {
    struct Allocated *object = chosen.get(sizeof *object);
    char *text = chosen.get(8);
    write(1, text, 8);
    chosen.put(object);
    chosen.put(text);
}

// expect Kept unproven
struct Kept { char k1; struct Reached *k2; char k3; };
// expect Reached unproven
struct Reached { char r1; long r2; char r3; } reached;
void a_library(struct Kept *kept) { library_keep(kept); }

// expect Numbered raw_bytes
struct Numbered { char n1; long n2; char n3; };
static size_t address;
void through_an_integer(struct Numbered *object) { address = (size_t)object; }
void and_back(void) { write(1, (void *)address, 24); }

// expect Punned reinterpreted
struct Punned { char p1; long p2; char p3; };
struct Words { long words[3]; };
long a_cast(struct Punned *object) { return ((struct Words *)object)->words[1]; }

// expect Sized asserted_layout
struct Sized { char z1; long z2; char z3; };
void a_literal_size(struct Sized *object) { memset(object, 0, 24); }

// expect Headed first_member
struct Headed { char kind; long h2; int h3; short h4; };
char the_first_member(struct Headed *object) { return *(char *)object; }

// expect Stretched open_end
struct Stretched { int t1; long t2; char text[4]; };
struct Stretched *a_longer_array(void) { return malloc(sizeof(struct Stretched) + 32); }

// expect Vector aligned_load
struct Vector { char v1; long v2; float lanes[4]; char v3; };
typedef float four __attribute__((vector_size(16)));
float an_aligned_load(struct Vector *object) { return (*(four *)object->lanes)[0]; }

// expect Flags separate_bit_fields
struct Flags { unsigned pushed : 4; long total; unsigned popped : 4; } flags;

// expect Left patched
struct Left { char e1; long e2; char e3; };
struct Either { int which; union { struct Left left; double right; } as; };
double a_tagged_union(struct Either *either, int which) {
    if (which) either->as.left.e2 = 1; else either->as.right = 2;
    return either->which ? either->as.left.e2 : either->as.right;
}

// expect Asked patched
struct Asked { char as1; long as2; char as3; };
struct Choice { int which; union { struct Asked asked; double other; } as; };
static int is_asked(const struct Choice *choice) { return choice->which; }
static long asked_value(const struct Choice *choice) { return choice->as.asked.as2; }
long a_caller_reads_the_tag(struct Choice *choice) { return is_asked(choice) ? asked_value(choice) : 0; }
void store_one(struct Choice *choice) { choice->as.asked.as2 = 1; }
void store_the_other(struct Choice *choice) { choice->as.other = 1; }

// expect Blind unproven
struct Blind { char bl1; long bl2; char bl3; };
struct Ignored { int which; union { struct Blind blind; short half; } as; };
void store_both(struct Ignored *object) { object->as.half = 1; object->as.blind.bl1 = 2; }
short no_tag_is_read(struct Ignored *object) { return object->as.half; }

// expect Viewed union
struct Viewed { char w1; long w2; char w3; };
union View { struct Viewed parts; long words[3]; };
long an_overlay(union View *view) { view->parts.w2 = 1; return view->words[1]; }

// expect Traced patched
struct Traced { char c1; long c2; char c3; };
// expect Dumped unproven
struct Dumped { char d1; long d2; char d3; };
// expect Optional conditional_initialiser
struct Optional { char i1; long i2; char i3; } optional;
#define UNUSED(x) ((void)(x))
void code_that_is_off(struct Traced *traced, struct Dumped *dumped) {
#ifdef TRACE
    trace("%ld", traced->c2);
    UNUSED(traced);
    dump(dumped);
    struct Optional other = { 1, 2, 3 };
#endif
}

// expect Row unproven
struct Row { char row1; long row2; char row3; } rows[] = {
    { 1, 2, 3 },
#ifdef TRACE
    { 4, 5, 6 },
#endif
};

// expect Assembled unproven
struct Assembled { char y1; long y2; char y3; };
void assembly(struct Assembled *object) { __asm__("nop" : : "r"(object)); }

// expect Aliased unproven
struct Aliased { char j1; long j2; char j3; } aliased;
extern char aliased_bytes[24] __attribute__((alias("aliased")));

// expect Cleaned unproven
struct Cleaned { char f1; long f2; char f3; };
void a_cleanup(void) { struct Cleaned object __attribute__((cleanup(library_keep))); }

// expect Called raw_bytes
struct Called { char q1; long q2; char q3; } called;
static void send(void *bytes) { write(1, bytes, 24); }
void a_function_as_a_number(void) { ((void (*)(void *))(size_t)send)(&called); }

// expect Payload raw_bytes
struct Payload { char pay1; long pay2; char pay3; };
struct Packet { long length; char data[64]; };
void inside_an_array(struct Packet *packet, struct Payload *payload) {
    memcpy(packet->data, payload, sizeof *payload);
    write(1, packet, sizeof *packet);
}

// expect Trailing raw_bytes
struct Trailing { char tr1; long tr2; char tr3; };
struct Header { long count; };
void behind_a_header(struct Header *header) {
    ((struct Trailing *)(header + 1))->tr2 = 1;
    write(1, header, 32);
}

// expect Twice macro_initialiser
struct Twice { char tw1; long tw2; char tw3; };
#define BY_NAME_AND_BY_POSITION {{ .tw1 = 1, .tw2 = 2, .tw3 = 3 }, { 1, 2, 3 }}
struct Twice twice[] = BY_NAME_AND_BY_POSITION;

// expect Numbers macro_initialiser
struct Numbers { char nu1; long nu2; char nu3; } numbers = { __COUNTER__, __COUNTER__, __COUNTER__ };

// expect Made macro_made_type
PADDED(Made) made;

// expect Reserved unnamed_bit_field
struct Reserved { char u1; long u2; char u3; int : 4; } reserved;

// expect Pinned pinned
struct Pinned {
#ifndef SMALL
    char x1;
#endif
    long x2;
#ifndef SMALL
    char x3;
#endif
} pinned;

// expect Unsplit unsplittable
struct Unsplit { enum Mode { OFF, ON } m1, *m2, m3; } unsplit;

// expect Commented comment_on_order
/* Do not reorder. */
struct Commented { char b1; long b2; char b3; } commented;

// expect Directed unparsed
struct Directed {
    char g1;
#undef NOTHING
    long g2;
    char g3;
} directed;

int main(void) { return 0; }
