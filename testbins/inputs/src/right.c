struct Right;
struct Link { struct Right *to; } right;
