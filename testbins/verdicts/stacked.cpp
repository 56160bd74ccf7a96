// The cheapest explanation of each type by itself leaves the last of its namespace with none.

#ifdef _MSC_VER
namespace aligned_and_packed {
struct Mixed { virtual void f() {} unsigned long a; char b[2]; int c[3]; int d; long long e; __declspec(align(16)) long long g[5]; };
struct alignas(32) Line : Mixed { int a[2]; unsigned char b : 3; short : 0; int c : 16; };
struct Shared { char a; double b[2]; };
#pragma pack(push, 4)
struct Holder : virtual Shared { short a; Line b; short c : 7; short d; long long e; } holder;
#pragma pack(pop)
}

namespace reserved_and_displaced {
struct Base { virtual void f() {} long long a; };
struct Middle : Base { int a; };
#pragma vtordisp(push, 2)
struct Padded : Base, virtual Middle { void *a; short : 6; };
#pragma vtordisp(pop)
struct Last : Middle, Padded { int a; } last;
}
#else
namespace reserved_tail {
struct Empty {};
struct Reserved : virtual Empty { long long : 7; };
struct Last : Reserved { int a; Reserved b; float c; } last;
}

namespace weak_alignas {
struct Wide { long double a; };
struct __attribute__((aligned(2))) Weak : virtual Wide { long a; };
struct Last : virtual Weak { long a[2]; } last;
}

namespace packed_base {
#pragma pack(push, 4)
struct Packed { virtual void f() {} long a[2]; short b; short c : 5; long d; };
#pragma pack(pop)
struct Middle : Packed { long long a; Packed b; long long : 18; [[no_unique_address]] Packed c; };
struct alignas(32) Last : Middle { char a : 5; unsigned long b : 54; } last;
}
#endif
