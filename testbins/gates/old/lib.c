#include "api.h"

struct Context { int level; int flags; };
struct Legacy { char a; long b; char c; };
struct Window { long start; long end; };
struct Matcher { struct Window window; int depth; };
struct Entry { long key; long value; };
struct Bucket { char is_full; struct Entry entry; char hash; };
struct Table { struct Bucket buckets[4]; };
struct Relabelled { char a; long b; char c; };
struct Gone { int handle; };

long fill(struct Buffer *buffer, struct Context *context) { return buffer->size + context->level; }
