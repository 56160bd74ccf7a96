#include "entry.h"
struct Pair { Entry first, second; };
