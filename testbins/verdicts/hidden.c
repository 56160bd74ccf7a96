// Each struct hides one fact from its debug info, and the comment after it says what padscan must
// make of that: the verdict, and each assumption as KIND:SUBJECT.

struct Plain { char a; int b; } plain; // match
struct __attribute__((packed)) Packed { char a; int b; } packed; // assumed packed:Packed
struct HoldsPacked { char a; struct Packed b; } holds_packed; // match
struct PackedMember { char a; int b __attribute__((packed)); long c; } packed_member; // assumed packed:b

#pragma pack(push, 2)
struct Pragma { char a; int b; } pragma; // assumed packed:Pragma
#pragma pack(pop)

// Only the struct that holds it shows that it is packed.
struct __attribute__((packed)) Even { int a; int b; } even; // assumed packed:Even
struct HoldsEven { char a; struct Even b; long c; } holds_even; // match
struct AlsoHoldsEven { char a; struct Even b; long c; } also_holds_even; // match

struct Reserved { unsigned a : 1, : 7, b : 24; } reserved; // assumed unnamed_bit_field:b
struct ZeroWidth { char a : 3; int : 0; char b : 3; } zero_width; // assumed unnamed_bit_field:b
struct ReservedTail { char a; int : 16; } reserved_tail; // assumed unnamed_bit_field:ReservedTail
struct Anonymous { int a; struct { char b : 1, : 3, c : 4; }; } anonymous; // assumed unnamed_bit_field:c

// DWARF records these.
struct __attribute__((aligned(32))) Aligned { char a; } aligned; // match
struct AlignedMember { char a; _Alignas(16) char b; } aligned_member; // match

// Each kind of evidence for packing, alone.
struct __attribute__((packed)) Unrounded { int a; char b; } unrounded; // assumed packed:Unrounded
struct __attribute__((packed)) Crossing { char a; int b : 30, c : 26; } crossing; // assumed packed:Crossing
struct __attribute__((packed)) Shifted { char a; int b; char c[3]; } shifted; // assumed packed:Shifted
struct TwoPacked { char a; int b __attribute__((packed)); short c __attribute__((packed)); long d; } two_packed; // assumed packed:b packed:c

#pragma pack(push, 4)
struct Mild { long a; int b; long c; int d; } mild; // assumed packed:Mild
#pragma pack(pop)
struct HoldsMild { char a; struct Mild b; long d; } holds_mild; // match

struct ReservedWords { int a; int : 32, : 32, : 32; int b; } reserved_words; // assumed unnamed_bit_field:b
struct ReservedFirst { unsigned : 4, a : 4; } reserved_first; // assumed unnamed_bit_field:a
struct TwoGaps { unsigned a : 1, : 2, b : 1, : 3, c : 1; } two_gaps; // assumed unnamed_bit_field:b unnamed_bit_field:c
union ReservedUnion { char a; int : 24; } reserved_union; // assumed unnamed_bit_field:ReservedUnion
struct __attribute__((packed)) PackedGap { char a; int b; char : 8; char c; } packed_gap; // assumed packed:PackedGap unnamed_bit_field:c

struct __attribute__((ms_struct)) Microsoft { char a : 3; int b : 5; short c : 4; } microsoft; // assumed ms_struct:Microsoft
