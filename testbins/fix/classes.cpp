// Constructors, destructors and comparisons, which all go in member order.
extern "C" int printf(const char *, ...);

// expect shop::Item patched
namespace shop {
class Item {
public:
    Item(int id, double price);
    Item() : sold_(true), price_(1), id_(2), stock_(3) {}
    void print() const { printf("%d %g %d %ld %d\n", sold_, price_, id_, stock_, grade); }

private:
    bool sold_;
    double price_;  // before tax
    int id_;
    long stock_ = 10;

public:
    char grade = 'b';
};

Item::Item(int id, double price)
    : sold_(false),
      price_(price),
      id_(id) {}
}

// expect Chained reads_member
struct Chained {
    char seed;
    long grown;
    char last;
    explicit Chained(char value) : seed(value), grown(seed * 2), last(grown + 1) {}
};

struct Noisy {
    char name;
    explicit Noisy(char given) : name(given) { printf("make %c\n", name); }
    ~Noisy() { printf("drop %c\n", name); }
};
struct Loud {
    long name = 0;
    ~Loud() { printf("drop loud\n"); }
};

// expect Scoped lifetimes
struct Scoped {
    Noisy lock{'l'};
    Loud owner;
    Noisy worker{'w'};
};

// expect Around patched
struct Around {
    Noisy opened{'o'};
    Loud held;
    bool is_open = true;
    Loud closed;
    int uses = 1;
};

// expect Options patched
struct Options {
    bool verbose = false;
    double timeout = 2.5;
    int retries = 3;
};

// expect Box<double> patched
template <class T> struct Box {
    char full;
    T value;
    char locked;
};

// expect Mixed patched
struct Base { int id; };
struct Mixed : Base { double share; short rank; };

static Options defaults() { return {true, 1.5, 4}; }
static void print(const Options &options) { printf("%d %g %d\n", options.verbose, options.timeout, options.retries); }

int main() {
    shop::Item(7, 2.5).print();
    shop::Item().print();
    Chained chained(4);
    printf("%d %ld %d\n", chained.seed, chained.grown, chained.last);
    Scoped scoped;
    Around around;
    print(defaults());
    print({.verbose = true, .timeout = 9, .retries = 1});
    print(Options{true, 7});
    auto [verbose, timeout, retries] = defaults();
    printf("%d %g %d\n", verbose, timeout, retries);
    Box<double> box{1, 2, 3};
    Mixed mixed{{1}, 2.5, 3};
    printf("%d %g %d %d %g %d\n", box.full, box.value, box.locked, mixed.id, mixed.share, mixed.rank);
}
