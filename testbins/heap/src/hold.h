/* What the C and the C++ program share. Each builds a heap, prints its true counts as JSON, and
 * waits until its input ends. With the argument `dump`, it dumps core instead. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Keeps the optimiser from deleting an allocation, or the variable that leads to it. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* A macro, so that the core's innermost frame is main's and needs no libc to unwind. */
#define HOLD(argc, argv)                                                                           \
    do {                                                                                           \
        char byte;                                                                                 \
        fflush(stdout);                                                                            \
        if (argc > 1 && strcmp(argv[1], "dump") == 0) __asm__ volatile(TRAP : : : "memory");       \
        while (read(0, &byte, 1) > 0) {}                                                           \
    } while (0)

#ifdef __aarch64__
#define TRAP "udf 0"
#else
#define TRAP "ud2"
#endif
