// One type for each kind of order and of fix that C++ classes get.
#include "edit.h"

#ifdef _MSC_VER
#define OVERLAPPING [[msvc::no_unique_address]]
#define EMPTY_BASES __declspec(empty_bases)
#else
#define OVERLAPPING [[no_unique_address]]
#define EMPTY_BASES
#endif

struct Cell {
    EDIT(char mark; double value; short row; void *owner; int column;,
         char mark; short row; int column; double value; void *owner;)
};
struct Row { Cell cells[3]; } row;

struct Small { char small; };
struct Wide { double wide; };
struct Tiny { char tiny; };
#ifdef AFTER
struct Bases : Wide, Small, Tiny { int count; } bases;
#else
struct Bases : Small, Wide, Tiny { int count; } bases;
#endif

template <class T> struct Pair { EDIT(char key; T value; char state;, char key; char state; T value;) };
Pair<long long> wide_pair;
Pair<short> narrow_pair;
Pair<char> tight_pair;

struct Empty {};
struct Other {};
struct Overlapping { EDIT(, OVERLAPPING) Empty allocator; double length; };
struct Overlappings { Overlapping both[2]; } overlappings;

struct EDIT(, EMPTY_BASES) Policies : Empty, Other { int policy; } policies;

struct Pod { EDIT(, Pod() {}) double weight; char grade; };
struct OnPod : Pod { char shelf; } on_pod;

struct Lender { Lender() {} EDIT(char kind; double mass;, double mass; char kind;) };
struct Borrower : Lender { int stock; } borrower;

struct Units {
    EDIT(char, short) low : 1;
    EDIT(unsigned, unsigned short) middle : 12;
    EDIT(char, short) high : 1;
} units;

// It has no hole on x86-64, where a pointer has 8 bytes, but two on 32-bit ARM.
struct Portable {
    EDIT(void *left; long long total; void *right;, void *left; void *right; long long total;)
} portable;

struct Hot { EDIT(char cold; alignas(64) int counter;, alignas(64) int counter; char cold;) } hot;

struct Packet {
    EDIT(char version; int length; char flags;, char version; char flags; int length;)
    int reserved;
    char spoken_for;
    int body[0];
} packet;

// Each of these has no advice, for a reason of its own.
struct Elsewhere { virtual ~Elsewhere(); };
struct OnElsewhere : Elsewhere { ~OnElsewhere(); char first; long long wide; char last; };
OnElsewhere::~OnElsewhere() {}
struct Register { unsigned low : 3, : 9, high : 4; char mode; } control;
struct Reserving { char first; long long reserved; char last; } reserving;
struct Wrapping { struct { char first; long long wide; char last; }; } wrapping;

// In CodeView, its anonymous struct leaves no trace but the tail padding.
struct Flattened { struct { double mass; char unit; }; char grade; int count; char kind; } flattened;

struct Stretchy : Small { EDIT(int digest; char name[1];, char name[1]; int digest;) } stretchy;
