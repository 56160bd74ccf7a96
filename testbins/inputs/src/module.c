struct list { void *next, *previous; };
struct Device { char a; struct list all; char b; } device;
_Static_assert(sizeof device == 32, "");
