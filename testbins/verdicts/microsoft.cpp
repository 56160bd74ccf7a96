// As hidden.c, for what CodeView leaves out.

struct A {} a; // match
struct B {} b; // match
struct TwoEmptyBases : A, B { int n; } two_empty_bases; // match
struct __declspec(empty_bases) Squeezed : A, B { int n; } squeezed; // assumed empty_bases:Squeezed

struct alignas(16) Aligned { char c; } aligned; // assumed aligned:Aligned
struct AlignedMember { char c; alignas(16) int n; } aligned_member; // assumed aligned:n

struct Base { virtual void f() {} } base; // match
#pragma vtordisp(push, 2)
struct Displaced : virtual Base { int n; } displaced; // assumed vtordisp:Displaced
#pragma vtordisp(pop)
