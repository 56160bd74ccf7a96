// Prints the largest request of each size class up to 64 KiB, which is also its usable size.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    // No block is freed, since a reused one can be larger than its class.
    for (size_t request = 1; request <= 65536; request++) {
        size_t usable = malloc_usable_size(malloc(request));
        // A class that some requests skip would be printed wrongly.
        if (malloc_usable_size(malloc(usable)) != usable)
            return 1;
        printf(" %zu", usable);
        request = usable;
    }
    puts("");
}
