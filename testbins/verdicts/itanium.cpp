// As hidden.c, for what C++ hides under the Itanium ABI.

struct Empty {} empty; // match
struct Overlaps { [[no_unique_address]] Empty a; int b; } overlaps; // assumed no_unique_address:a
struct HoldsOverlaps { Overlaps a; char b; } holds_overlaps; // match

struct Initialised { int a = 0; char b; } initialised; // assumed non_pod:Initialised
struct ReusesTail : Initialised { char c; } reuses_tail; // match

// clang does not record that the constructor is defaulted, which leaves the class POD.
struct Defaulted { Defaulted() = default; int a; char b; } defaulted; // assumed pod:Defaulted
struct LeavesTail : Defaulted { char c; } leaves_tail; // match
