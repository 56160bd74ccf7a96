// Types that gcc describes only in part.
typedef union { int *number; char *text; } Argument __attribute__((transparent_union));
_Static_assert(sizeof(Argument) == 8, "");
int use(void *);

int fill(Argument count) {
    struct Frame { char tag; int data[*count.number]; char last; } frame;
    return use(&frame);
}
