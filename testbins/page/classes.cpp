// A diamond, a base with no definition, a library's type, and long names that differ in one place.
#include <utility>

struct Top { virtual ~Top() {} int top; };
struct Left : virtual Top { char left; };
struct Right : virtual Top { double right; };
struct Diamond : Left, Right { short bottom; } diamond;

struct Elsewhere { virtual void defined_elsewhere(); long inside[3]; };
struct Incomplete : Elsewhere { int own; virtual void here(); };
void Incomplete::here() {}

struct Paired { std::pair<char, long> pair; } paired;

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
