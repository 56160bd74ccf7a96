// Where gcc and clang lay one source out differently. docs/conform.md gives the reasons.

#define PACKED __attribute__((packed))
struct Empty {};
struct alignas(8) Wide {};
struct Tail { Tail() {} int n; char c; };

// gcc: AfterDefaulted | size=8 verdict=match
// clang: AfterDefaulted | size=12 verdict=match/assumed
struct Defaulted { Defaulted() = default; int n; char c; };
struct AfterDefaulted : Defaulted { char d; } after_defaulted;

// gcc: AfterAttribute | size=8 verdict=match/assumed
// clang: AfterAttribute | size=12 verdict=match
struct Attribute { [[no_unique_address]] Empty e; int n; char c; };
struct AfterAttribute : Attribute { char d; } after_attribute;

// gcc: Reference | size=16 verdict=match
// clang: Reference | size=9 verdict=assumed
struct PACKED Reference { char c; int &r; };
char first(Reference *it) { return it->c; }

// gcc: Array | size=12 verdict=match
// clang: Array | size=9 verdict=assumed
struct PACKED Array { char c; Tail t[1]; } array;

// gcc: Last | size=6 verdict=assumed
// clang: Last | size=9 verdict=assumed
struct Last { char c; [[no_unique_address]] Tail t PACKED; } last;

// gcc: Clash | Second@8 verdict=match/assumed
// clang: Clash | Second@1 verdict=assumed
#pragma pack(push, 1)
struct Second : Wide { int n; };
struct Clash : Wide, Second {} clash;
#pragma pack(pop)

// gcc: Overlap | c@1 verdict=mismatch
// clang: Overlap | c@2 verdict=assumed
struct Bits { Bits() {} int a : 7, b : 2; };
struct Overlap { [[no_unique_address]] Bits b; char c; } overlap;

// gcc: NearlyEmpty | size=16 verdict=match
// clang: NearlyEmpty | size=32 verdict=match
struct alignas(16) Wider {};
struct Dynamic : Wider { virtual void f() {} };
struct NearlyEmpty : virtual Dynamic {} nearly_empty;

// i686: Vector | size=12 verdict=match
struct Vector { char c; int __attribute__((vector_size(8))) v; } vector;

// mingw: PackedBits | size=5 verdict=assumed
// mingw: UnionBits | size=1 verdict=assumed
// mingw: BitsThenEmpty | size=1 verdict=assumed
// mingw: BitsThenBase | size=24 verdict=match
struct PACKED PackedBits { char c; int b : 3; } packed_bits;
union PACKED UnionBits { char c; int b : 3; } union_bits;
struct PACKED BitsThenEmpty { int b : 3; [[no_unique_address]] Empty e; } bits_then_empty;
struct Three { char c[3]; };
struct BitsThenBase : virtual Three { int b : 3; } bits_then_base;
