// Enums whose size the compiler chooses, and some whose size it does not.
#include <stdint.h>

enum Byte { off, full = 255 };
enum SignedByte { low = -128, high = 127 };
enum Short { below = -1, above = 128 };
enum Word { far = 65536 };
enum Fixed : uint8_t { fixed };
enum FixedWord : uint32_t { fixed_word };
enum class Scoped : short { scoped };

struct WithByte { Byte value; char level; } with_byte;
struct WithSignedByte { SignedByte value[3]; char level; } with_signed_byte;
struct WithShort { Short value; char level; } with_short;
struct WithWord { Word value; char level; } with_word;
struct WithFixed { Fixed a; Scoped b; FixedWord c; } with_fixed;
struct WithWideChar { char level; wchar_t letter; long number; } with_wide_char;
