// The vtable has the virtual base's offset, in a word of the target's size.
struct Interface { virtual void run() {} };
struct Shared : virtual Interface { char c; };
struct Whole : virtual Shared { int Whole::*member; } whole;
