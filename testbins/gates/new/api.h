struct Point { int x; int y; };
struct Buffer {
    void *data;
    long position;
    long size;
    struct Point origin;
};
struct Context;
long fill(struct Buffer *buffer, struct Context *context);
