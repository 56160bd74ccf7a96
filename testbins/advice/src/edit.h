// Each source is built twice: as it is, and with -DAFTER, which makes the edits that are advised.
#ifdef AFTER
#define EDIT(before, after) after
#else
#define EDIT(before, after) before
#endif
