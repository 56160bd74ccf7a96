// Each of these structs hides one kind of fact twenty times.

#define FIVE(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4)
#define TWENTY(M) FIVE(M, 1) FIVE(M, 2) FIVE(M, 3) FIVE(M, 4)

#define WORD(n) unsigned enable##n : 1, : 7, mode##n : 24;
struct Registers { virtual void f() {} TWENTY(WORD) } registers;

#ifdef _MSC_VER
#define LINE(n) alignas(16) char a##n;
struct Lines { char first; TWENTY(LINE) } lines;
#else
#define UNALIGNED(n) char a##n; int b##n __attribute__((packed)); long c##n;
struct Unaligned { TWENTY(UNALIGNED) } unaligned;

struct Part { Part(int); int a; char b; };
#define TAIL(n) [[no_unique_address]] Part a##n; char b##n;
struct Tails { TWENTY(TAIL) } *tails;

template <int> struct Tag {};
#define TAG(n) int a##n; [[no_unique_address]] Tag<n> b##n;
struct Tags { TWENTY(TAG) } tags;
#endif
