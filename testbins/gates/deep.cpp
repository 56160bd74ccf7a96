// Seventy levels of bases, and as many of anonymous members.

template <int N> struct Level : Level<N - 1> {};
template <> struct Level<0> { int value; };
Level<70> level;

#define SEVEN(x) struct { struct { struct { struct { struct { struct { struct { x }; }; }; }; }; }; };
#define MANY(x) SEVEN(SEVEN(SEVEN(SEVEN(SEVEN(x)))))
struct Nested { MANY(MANY(int value;)) } nested;
