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

#pragma vtordisp(push, 0)
struct Undisplaced : virtual Base { Undisplaced() {} void f() override {} } undisplaced; // assumed vtordisp:Undisplaced
#pragma vtordisp(pop)

// Only its holder shows that it is aligned.
struct alignas(16) Line { char c[16]; } line; // assumed aligned:Line
struct Byte { char a; } byte; // match
struct HoldsLine : Byte, Line {} holds_line; // match

struct __declspec(empty_bases) BothEmpty : A, B {} both_empty; // assumed empty_bases:BothEmpty

struct Shifted { virtual void f() {} alignas(16) int n; } shifted; // assumed aligned:n
struct Overlaps { [[msvc::no_unique_address]] A a; int n; } overlaps; // match

#pragma pack(push, 2)
struct Packed { char a; int b; } packed; // assumed packed:Packed
struct PackedUnion { char a; union { int b; char c; }; } packed_union; // assumed packed:PackedUnion
#pragma pack(pop)

struct Reserved { unsigned a : 1, : 7, b : 24; } reserved; // assumed unnamed_bit_field:b
struct NewUnit { unsigned a : 1, : 0, b : 1; } new_unit; // assumed unnamed_bit_field:b
struct LateUnit { char a : 1; int : 32, : 32, : 5, b : 1; } late_unit; // assumed unnamed_bit_field:b
