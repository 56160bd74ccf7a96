// Static data of each kind. With TIGHT, Slot has the order that padscan advises.
struct Slot {
#ifdef TIGHT
    char used;
    char kind;
    int key;
#else
    char used;
    int key;
    char kind;
#endif
};

struct Slot pool[100];
struct Slot first = {.key = 1};
const struct Slot defaults[4] = {{.key = 2}};
char flag = 1;
long long ticks;
struct Slot dropped[50];
#ifdef THREADS
_Thread_local struct Slot current = {.key = 3};
_Thread_local int depth;
#endif

struct Slot *next(int at) {
    static struct Slot recent[3];
#ifdef THREADS
    if (depth++) return &current;
#endif
    ticks += flag++ + defaults[at].key;
    return at < 0 ? &first : at < 3 ? &recent[at] : &pool[at];
}
