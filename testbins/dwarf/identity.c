// C's view of two structs in identity.cpp.
struct OneWithC { struct Left *next; _Bool flag; } with_c;
struct OneWithMethods { int value; } with_methods;
