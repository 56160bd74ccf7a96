// As hidden.c, for MinGW, whose bit-fields are Microsoft's unless a struct says otherwise.

struct Plain { char a : 3; int b : 5; short c : 4; } plain; // match
struct __attribute__((gcc_struct)) Flags { char a : 3; int b : 5; short c : 4; } flags; // assumed gcc_struct:Flags
