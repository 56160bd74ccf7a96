// A diamond, a base with no definition, a library's type, and long names that differ in one place.
#include <utility>

#ifdef GROWN
#define ALIGNMENT 64
#else
#define ALIGNMENT 4
#endif

struct Top { virtual ~Top() {} int top; };
struct Left : virtual Top { char left; };
struct Right : virtual Top { double right; };
struct Diamond : Left, Right { short bottom; } diamond;

struct Elsewhere { virtual void defined_elsewhere(); long inside[3]; };
struct Incomplete : Elsewhere { int own; virtual void here(); };
void Incomplete::here() {}

struct Paired { std::pair<char, long> pair; } paired;

// It grows for two reasons.
struct Counter {
    int hits;
#ifdef GROWN
    int misses;
#endif
};
struct Cache {
    Counter counter;
#ifdef GROWN
    virtual void flush() {}
#endif
} cache;
struct alignas(ALIGNMENT) Shard { Counter counter; } shard;

namespace storage::replication {
template <class Key, class Value, class Allocator> struct OrderedMapOfSnapshots {
    Key key;
#ifdef GROWN
    Value added;
#endif
};
struct PlacementGroupIdentifier { int id; };
struct Reader {};
struct Writer {};
template <class Role> using Map = OrderedMapOfSnapshots<PlacementGroupIdentifier, std::pair<Role *, long>, Reader>;
Map<Reader> readers;
Map<Writer> writers;
}

struct Packet { union { int mark; short ports[2]; }; union { int hash; char bytes[4]; }; } packet;
