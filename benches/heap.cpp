// The processes that benches/heap measures. Each prints a line when it is ready, and runs until its
// input ends.
//
//   orders BLOCKS   A quarter each of tree nodes, objects, strings and polymorphic items.
//   pause BYTES     One large block. For each line of input, it prints the longest time for which it
//                   has stood still, and the time of one process_vm_readv of the block.
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

struct Item { virtual ~Item() = default; long weight = 1; double price = 2, tax = 3, rebate = 4; };
struct Order { bool is_paid; std::string note; Order *related; std::unique_ptr<Item> item; long amount; void *audit; };

std::map<long, Order *> orders;

static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static void measure_pauses(size_t bytes) {
    iovec block{memset(malloc(bytes), 1, bytes), bytes};
    for (char byte;;) {
        puts("ready");
        fflush(stdout);
        double longest = 0;
        pollfd input{0, POLLIN, 0};
        for (double last = now(); poll(&input, 1, 1) == 0; last = now()) longest = std::max(longest, now() - last);
        if (read(0, &byte, 1) <= 0) _exit(0);
        iovec copy{memset(malloc(bytes), 1, bytes), bytes};
        double start = now();
        if (process_vm_readv(getpid(), &copy, 1, &block, 1, 0) != ssize_t(bytes)) _exit(1);
        printf("%f %f\n", longest, now() - start);
        free(copy.iov_base);
    }
}

int main(int, char **argv) {
    if (strcmp(argv[1], "pause") == 0) measure_pauses(atol(argv[2]));
    std::mt19937_64 random(1);
    std::vector<Order *> all;
    for (long id = 0; id < atol(argv[2]) / 4; id++) {
        // A pointer to any earlier order makes the walk miss the cache, as a real graph does.
        Order *related = id ? all[random() % id] : nullptr;
        all.push_back(new Order{false, "the note of order " + std::to_string(id), related, std::make_unique<Item>(), id % 100});
        orders.emplace_hint(orders.end(), id, all.back());
    }
    all = std::vector<Order *>();
    puts("built");
    fflush(stdout);
    for (char byte; read(0, &byte, 1) > 0;) {}
    _exit(0);
}
