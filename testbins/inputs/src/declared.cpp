enum class Mode : char;
struct Switch { Mode mode; int count; char level; } the_switch;
struct Reordered { int count; Mode mode; char level; };
static_assert(sizeof(Switch) == 12 && sizeof(Reordered) == 8, "");
