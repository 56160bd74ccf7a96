// Only these layouts show whether an object is for Android, or for Emscripten.
typedef float Vector __attribute__((vector_size(16)));

struct Particle { Vector position; char alive; double age; char kind; double mass; } particle;
#ifdef TELLING
struct Lanes { char tag; Vector value; } lanes;
struct Wide { char tag; long double value; } wide;
#endif
