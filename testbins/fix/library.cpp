// Uses through the standard library and templates, whose types only a compiler can tell.
#include <array>
#include <compare>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

// expect Row patched
struct Row {
    char flag;
    std::string name;
    int count;
};

// expect Version comparison
struct Version {
    char major;
    long minor;
    char patch;
    auto operator<=>(const Version &) const = default;
};

// expect Emplaced positional_use
struct Emplaced { short e1; long e2; short e3; };

// expect Generic patched
struct Generic { char g1; double g2; char g3; };
template <class T> T make() { return {1, 2, 3}; }

// expect Dumped raw_bytes
struct Dumped { char d1; int d2; char d3; };
template <class T> void dump(const T &value) { std::fwrite(&value, sizeof value, 1, stdout); }

// expect Borrower patched
struct Borrower {
    bool is_set;
    std::string text;
    const char *start;
    bool is_read;
    std::unique_ptr<int> cell;
    explicit Borrower(std::string given)
        : is_set(true), text(std::move(given)), start(text.c_str()), is_read(false), cell(new int(4)) {}
};

static void print(const Row &row) { std::printf("%d %s %d\n", row.flag, row.name.c_str(), row.count); }

int main() {
    std::vector<Row> rows = {{1, "one", 10}, {2, "two", 20}};
    rows.push_back({3, "three", 30});
    rows.insert(rows.begin(), {4, "four", 40});
    std::map<int, Row> by_id{{5, {5, "five", 50}}};
    by_id[6] = {6, "six", 60};
    std::array<Row, 1> fixed{{{7, "seven", 70}}};
    for (const auto &[flag, name, count] : rows) std::printf("%d %s %d\n", flag, name.c_str(), count);
    for (const auto &[id, row] : by_id) print(row);
    print(fixed[0]);

    std::printf("%d\n", Version{1, 2, 3} < Version{1, 3, 2});
    std::vector<Emplaced> emplaced;
    emplaced.emplace_back(short(1), 2, short(3));
    std::printf("%d %ld %d\n", emplaced[0].e1, emplaced[0].e2, emplaced[0].e3);
    Generic generic = make<Generic>();
    std::printf("%d %g %d\n", generic.g1, generic.g2, generic.g3);
    static Dumped dumped{'a', 0x62626262, 'c'};
    dump(dumped);
    Borrower borrower("borrowed");
    std::printf("%d %s %d %d\n", borrower.is_set, borrower.start, borrower.is_read, *borrower.cell);
}
