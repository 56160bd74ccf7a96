enum colour { RED = -1, GREEN = 70000 };
typedef enum { OFF, ON } state;
typedef unsigned flags;
struct Node {
    struct Node **next;
    enum colour colour;
    state state;
    volatile _Bool is_ready;
    short grid[2][3];
    flags flags;
};
const struct Node root = {0};
#ifdef _WIN32
__declspec(dllexport)
#endif
int weigh(const struct Node *node) { return node->grid[0][0]; }
