// Where gcc and clang lay one source out differently. docs/conform.md gives the reasons.

// gcc: odd_atomic | size=4 verdict=match
// clang: odd_atomic | size=8 verdict=match
struct three { char c[3]; };
struct odd_atomic { char c; _Atomic struct three t; } odd_atomic;

// i686: held_atomic | size=12 verdict=match
struct counter { _Atomic long long n; };
struct held_atomic { char c; struct counter t; } held_atomic;
