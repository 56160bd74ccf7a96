// Types to look things up in. With -DRECORD it prints the compiler's offset and size of some paths.

typedef unsigned int flags_t;
typedef flags_t mask_t;
typedef int (*handler_t)(mask_t, void *);
enum pid_type { PID_NONE = -1, PID_THREAD, PID_GROUP = 300 };
typedef enum { IDLE, BUSY } state_t;

struct link { struct link *next, *previous; };
struct average { unsigned long long load_sum; unsigned short period; };
struct entity { char active; struct link queue; struct average avg; };

struct __attribute__((packed)) frame { char tag; int length; short port; };
#pragma pack(push, 2)
struct record { char kind; long long stamp; };
#pragma pack(pop)
struct registers { unsigned ready : 1, : 7, error : 1; unsigned : 0; unsigned data; };
struct line { char first; _Alignas(32) char second; };

struct task {
    state_t state;
    mask_t mask;
    enum pid_type pid_type;
    unsigned sleeps : 1, priority : 5, nice : 9;
    struct entity se;
    struct link children[3];
    short grid[2][3];
    union {
        long number;
        struct { char low, high; };
    };
    struct { int soft, hard; } limits;
    struct task *parent, **peers;
    struct opaque *private_data;
    handler_t handler;
    struct frame frame;
    struct record record;
    struct registers registers;
    struct line line;
} task;

struct group { struct task *leader; int count; struct average averages[]; } *group;

struct Handle { long id, owner; } tagged;
typedef struct Slot { int index; } Handle;
Handle aliased;

#ifdef KERNEL
// As in Linux: a tag that is a keyword in C++, and one struct both with and without a name.
struct class { struct class *class; void (*release)(struct class *); } class;
#define GROUP(name, members) union { struct { members }; struct { members } name; }
struct grouped { char first; GROUP(both, int x; int y;); } grouped;
typedef struct { _Alignas(4) char bytes[4]; } capsule_t;
struct firmware { capsule_t **capsules; } firmware;
#endif

#ifdef RECORD
#include <stddef.h>
#include <stdio.h>
#define PATH(type, path) \
    printf(#type " " #path " %zu %zu\n", offsetof(struct type, path), sizeof(((struct type *)0)->path))

int main(void) {
    PATH(task, mask);
    PATH(task, se.queue.previous);
    PATH(task, se.avg.load_sum);
    PATH(task, se.avg.period);
    PATH(task, children[2].next);
    PATH(task, grid[1][2]);
    PATH(task, number);
    PATH(task, high);
    PATH(task, limits.hard);
    PATH(task, frame.length);
    PATH(task, line.second);
    PATH(group, averages[40].period);
}
#endif
