// One type for each kind of edit to members.
#include "edit.h"

#if __has_include(<optional>)
#include <optional>
#else
namespace std {
template <class T> struct optional { union { char none; T value; }; bool engaged; };
}
#endif

enum class Colour EDIT(, : unsigned char) { red, green, blue };
enum class Shape EDIT(, : signed char) { none = -1, dot = 100 };
enum class Code { first, last = 70000 };
struct Pixel { void *owner; int depth; Colour colour; Shape shape; } pixel;
struct Coded { void *owner; Code code; char flag; } coded;

// The narrower enum reaches the member's own type too.
enum class Unit EDIT(, : unsigned char) { gram, litre };
struct Amount { Unit unit; char digits[3]; };
struct Recipe { Amount amounts[2]; Unit unit; } recipe;

struct Options {
    void *owner;
    int level;
    bool verbose EDIT(, : 1);
    bool quiet EDIT(, : 1);
    bool force;
    bool dry;
    bool all;
} options;

// Neither the enum nor the flags gain anything alone.
enum class Mark EDIT(, : unsigned char) { none, seen, done };
struct Edge {
    void *rule;
    long long weight;
    int deps;
    Mark mark;
    bool ready EDIT(, : 1);
    bool loaded EDIT(, : 1);
    bool missing;
    bool generated;
} edge;

struct Filter {
    EDIT(std::optional<double> low; std::optional<double> high;,
         double low; double high; bool has_low; bool has_high;)
} filter;

struct Key { EDIT(char kind; int id; char shard;, char kind; char shard; int id;) };
// No order helps it, and neither does a smaller key, but both together do.
struct Entry { EDIT(Key key; int hits; double score; char state;, Key key; int hits; char state; double score;) } entry;

// Two threads may write these, so they stay apart.
struct Signals { void *owner; int level; volatile bool a, b, c, d, e; } signals;
