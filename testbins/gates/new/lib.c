// The next version of ../old: Buffer and Context swap members, Window doubles under a new name,
// Entry grows, Relabelled renames a member, Sparse is new, and Fresh stands where Gone stood.
#include "api.h"

struct Context { int flags; int level; };
struct Legacy { char a; long b; char c; };
struct Range { long start; long end; long low; long high; };
struct Matcher { struct Range window; int depth; };
struct Entry {
    long key;
    long value;
    long expiry;
};
struct Bucket { char is_full; struct Entry entry; char hash; };
struct Table { struct Bucket buckets[4]; };
struct Relabelled { char first; long b; char c; };
struct Fresh { double weight; double height; };
struct Sparse { char a; long b; char c; long d; char e; };

long fill(struct Buffer *buffer, struct Context *context) { return buffer->size + context->level; }
