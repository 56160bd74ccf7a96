struct Point { int x; int y; };
struct Buffer { void *data; long size; long position; struct Point origin; };
struct Context;
long fill(struct Buffer *buffer, struct Context *context);
