// As hidden.c, for what C++ hides under the Itanium ABI.

struct Empty {} empty; // match
struct Overlaps { [[no_unique_address]] Empty a; int b; } overlaps; // assumed no_unique_address:a
struct HoldsOverlaps { Overlaps a; char b; } holds_overlaps; // match

struct Initialised { int a = 0; char b; } initialised; // assumed non_pod:Initialised
struct ReusesTail : Initialised { char c; } reuses_tail; // match

// clang does not record that the constructor is defaulted, which leaves the class POD.
struct Defaulted { Defaulted() = default; int a; char b; } defaulted; // assumed pod:Defaulted
struct LeavesTail : Defaulted { char c; } leaves_tail; // match

struct Built { Built(int); int a; char b; } *built; // match
struct Lends { [[no_unique_address]] Built a; char b; } *lends; // assumed no_unique_address:a
struct Trails { int a; [[no_unique_address]] Empty b; } trails; // assumed no_unique_address:b

// Only its user shows that the class is empty, as in std::tuple.
struct Head { [[no_unique_address]] Empty a; } head; // assumed no_unique_address:a
struct Tuple : Head { long b; } tuple; // match

// A class is POD only if all that it holds is.
struct Inner { Inner() = default; int a; } inner; // assumed pod:Inner
struct Outer { Inner a; char b; } outer; // match
struct LeavesOuterTail : Outer { char c; } leaves_outer_tail; // match

struct Counter { int a = 0; char b; } counter; // assumed non_pod:Counter
struct LendsCounter { [[no_unique_address]] Counter a; char b; } lends_counter; // assumed no_unique_address:a

struct Padded { Padded(int); int a; char b; char : 8; } *padded; // assumed unnamed_bit_field:Padded
struct Byte { char a; } byte; // match
struct AfterPadded : Padded, Byte {} *after_padded; // match

struct Word { int b; } word; // match
#pragma pack(push, 1)
struct PackedBases : Byte, Word { char c[2]; int d; } packed_bases; // assumed packed:PackedBases
struct PackedVirtual : virtual Word { char c; } packed_virtual; // assumed packed:PackedVirtual
#pragma pack(pop)
struct GapBeforeVirtual : virtual Byte { char c; int : 16; } gap_before_virtual; // assumed unnamed_bit_field:GapBeforeVirtual

struct Unproven { Unproven() {} int a; char b; } unproven; // match

struct Narrow { int *__ptr32 a; int b; } narrow; // assumed ptr32:a
struct EndsNarrow { int a; int *__ptr32 b; } ends_narrow; // assumed ptr32:b
