/* Types that a later padscan reads better. Each baseline here is a released padscan's, and is never rewritten. */
struct Node;
struct Levels { struct Node *volatile start[2]; const char *const names[2][3]; } levels;
typedef union { int *number; char *text; } Argument __attribute__((transparent_union));
int take(Argument argument) { return *argument.number; }
struct Sample { LEVEL level; } sample;
