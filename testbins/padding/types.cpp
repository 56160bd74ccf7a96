// Types whose padding gcc itself marks, with __builtin_clear_padding. Built with -DRECORD, it is a
// program that prints each type's name and, for each bit, 1 for data and 0 for padding.
struct Tight { int a, b; };
struct Holes { char a; int b; char c; double d; short e; };
struct Nested { char a; Holes inner; char b; };
// gcc 12 clears the wrong bytes after an array of more than 64, so this one is no longer.
struct Elements { char a; Holes two[2]; short b; };
struct Bits { unsigned a : 3, b : 7; char c; unsigned long d : 40; unsigned e : 30; };
struct UnnamedBits { char a; int : 12; int b : 3; int : 0; char c; };
struct __attribute__((packed)) Packed { char a; int b; unsigned c : 5; };
struct Aligned { char a; alignas(32) char b; };
union Alternatives { char five[5]; int whole; };
struct Anonymous { char a; union { int b; char c[6]; }; struct { char d; long e; }; };
struct Empty {};
struct HoldsEmpty { Empty a; int b; };
struct EmptyBase : Empty { int a; char b; };
struct PodBase : Holes { char f; };
struct NonPod { NonPod() {} long a; char b; };
struct InTail : NonPod { short c; };
struct Dynamic { virtual void f() {} char a; int b; char c; };
struct TwoBases : Dynamic, NonPod { int d; };

#define TYPES(X) X(Tight) X(Holes) X(Nested) X(Elements) X(Bits) X(UnnamedBits) X(Packed) \
    X(Aligned) X(Alternatives) X(Anonymous) X(Empty) X(HoldsEmpty) X(EmptyBase) X(PodBase) \
    X(NonPod) X(InTail) X(Dynamic) X(TwoBases)

#ifdef RECORD
#include <cstdio>
#include <cstring>

template <class T> void record(const char *name) {
    T object;
    auto *bytes = reinterpret_cast<unsigned char *>(&object);
    std::memset(bytes, 0xff, sizeof object);
    __builtin_clear_padding(&object);
    std::printf("%s ", name);
    for (unsigned bit = 0; bit < 8 * sizeof object; bit++)
        std::putchar('0' + (bytes[bit / 8] >> bit % 8 & 1));
    std::putchar('\n');
}

#define PRINT(T) record<T>(#T);
int main() { TYPES(PRINT) }
#else
#define DEFINE(T) T the_##T;
TYPES(DEFINE)
#endif
