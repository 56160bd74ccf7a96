// With -gmodules, Pair is described in Pair.pcm, and Entry in the module that it imports.
#include "pair.h"
struct Holder { char before; struct Pair pair; char after; } holder;
struct Better { struct Pair pair; char before, after; };
_Static_assert(sizeof(struct Holder) == 64 && sizeof(struct Better) == 56, "");
