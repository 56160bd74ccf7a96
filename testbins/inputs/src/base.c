struct list { void *next, *previous; } list;
