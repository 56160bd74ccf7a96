// Plain C, for the formats that hold nothing else.

typedef unsigned long long u64;
enum colour { RED, GREEN };

struct header {
    char version;
    u64 length;
    unsigned urgent : 1;
    unsigned hops : 7;
    enum colour colour;
    short port;
};

struct message {
    char kind;
    struct header header;
    union {
        int code;
        char text[6];
    };
    char last;
} message;
