// Compiled twice, with and without CHANGED. Each type keeps its name, its line and its offsets.
#ifdef CHANGED
#define EITHER(plain, changed) changed
#else
#define EITHER(plain, changed) plain
#endif
#define USED(type) __attribute__((used)) static type used_##type

struct Left;
struct Right;
enum Color { Red };
typedef long Number;

// Two types each.
struct TwoScalars { char tag; EITHER(long, double) value; }; USED(TwoScalars);
struct TwoWidths { EITHER(long, long long) value; }; USED(TwoWidths);
struct TwoSigns { EITHER(int, unsigned) value; }; USED(TwoSigns);
struct TwoQualifiers { EITHER(, volatile) int value; }; USED(TwoQualifiers);
struct TwoEnums { EITHER(Color, unsigned) value; }; USED(TwoEnums);
struct TwoPointees { EITHER(Left, Right) *value; }; USED(TwoPointees);
struct TwoCallbacks { void (*call)(EITHER(int, float)); }; USED(TwoCallbacks);
struct TwoAlignments { long first; EITHER(, alignas(8)) int value; }; USED(TwoAlignments);
struct TwoPods { EITHER(, TwoPods() {}) long id; char tag; }; USED(TwoPods);
struct TwoVtables { virtual void EITHER(open, close)() {} virtual void EITHER(close, open)() {} }; USED(TwoVtables);
struct TwoHolders { TwoScalars held; }; USED(TwoHolders);

// One type each.
struct OneSpelling { EITHER(long, Number) value; }; USED(OneSpelling);
struct OneWithMethods { EITHER(, int get();) int value; }; USED(OneWithMethods);
struct OneWithC { OneWithC() {} struct Left *next; bool flag; }; USED(OneWithC);

// Only the changed unit shows the constructor that makes OneBase non-POD.
struct OneBase { OneBase() = default; template <class T> OneBase(T) {} long id; char tag; };
struct OneDerived : OneBase { long mass; char kind; }; USED(OneDerived);
struct Better : OneBase { char kind; long mass; };
static_assert(sizeof(OneDerived) == 32 && sizeof(Better) == 24, "");
EITHER(, OneBase made(1);)
