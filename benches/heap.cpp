// Builds a heap of as many blocks as its argument says, prints a line, and waits for its input to
// end. Each quarter of the blocks is of one kind: tree nodes, objects, strings and polymorphic items.
#include <unistd.h>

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

int main(int, char **argv) {
    std::mt19937_64 random(1);
    std::vector<Order *> all;
    for (long id = 0; id < atol(argv[1]) / 4; id++) {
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
