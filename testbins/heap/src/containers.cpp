// One type for each way in which the C++ libraries keep objects.
#include <array>
#include <cstdint>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "hold.h"

#define PLAIN(name) struct name { char tag; double value; }
PLAIN(InVector); PLAIN(InNested); PLAIN(InList); PLAIN(InForwardList); PLAIN(InDeque); PLAIN(InMap);
PLAIN(InHashMap); PLAIN(InOptional); PLAIN(InVariant); PLAIN(InArray); PLAIN(Shared); PLAIN(Adopted);
PLAIN(Expired); PLAIN(InFrame); PLAIN(PerThread); PLAIN(BehindVirtualBase); PLAIN(Freed);
struct alignas(64) Aligned { char tag; };
struct InSet { short key; bool operator<(const InSet &other) const { return key < other.key; } };
struct Counted { std::string name; };

struct Animal { virtual ~Animal() = default; bool is_tame = true; };
struct Cat : Animal { double lives = 9; };
struct Dog : Animal { double tricks = 2; };
struct Swimmer { virtual ~Swimmer() = default; int strokes = 0; };
struct Duck : Animal, Swimmer {};
struct Stray : Animal { double days[6] = {}; };
struct Keeper { std::unique_ptr<BehindVirtualBase> kept{new BehindVirtualBase}; };
struct Left : virtual Keeper { int left = 0; };
struct Right : virtual Keeper { int right = 0; };
struct Diamond : Left, Right {};

// Each member but the first invites one kind of saving.
struct Visit {
    double time;
    int64_t minutes;
    std::unique_ptr<Cat> companion;
    std::vector<int> complaints;
    std::vector<InVector> stops;
    std::string gate = "the hunter2 gate, on the north side";
};

struct Zoo {
    std::vector<std::unique_ptr<Visit>> visits;
    std::vector<std::vector<InNested>> nested;
    std::list<InList> list;
    std::forward_list<InForwardList> forward_list;
    std::deque<InDeque> deque;
    std::map<char, InMap> map;
    std::set<InSet> set;
    std::unordered_map<std::string, InHashMap> hash_map;
    std::vector<std::optional<InOptional>> optionals;
    std::vector<std::variant<long, InVariant, std::string>> variants;
    std::unique_ptr<std::array<InArray, 7>> array;
    std::vector<std::shared_ptr<Shared>> shared;
    std::shared_ptr<Adopted> adopted;
    std::weak_ptr<Expired> expired;
    std::vector<Aligned> aligned;
    std::unique_ptr<Counted[]> counted;
    std::vector<std::unique_ptr<Animal>> animals;
    std::vector<std::unique_ptr<Swimmer>> swimmers;
    std::unique_ptr<Diamond> diamond;
    std::vector<bool> bits;
    std::vector<Freed *> dangling;
};

Zoo *zoo;
thread_local std::vector<PerThread> per_thread;

int main(int argc, char **argv) {
    zoo = new Zoo;
    for (int i = 0; i < 200; i++) {
        zoo->visits.emplace_back(new Visit{0.5, i % 90});
        zoo->visits.back()->stops.reserve(8);
        zoo->visits.back()->stops.resize(2);
    }
    zoo->nested.assign(5, std::vector<InNested>(3));
    zoo->list.resize(11);
    zoo->forward_list.resize(12);
    zoo->deque.resize(700);
    zoo->deque.erase(zoo->deque.begin(), zoo->deque.begin() + 45);
    for (short i = 0; i < 13; i++) zoo->map[i], zoo->set.insert({i}), zoo->hash_map[std::string(i * 3, 'k')];
    zoo->optionals.resize(9);
    zoo->optionals.resize(14, InOptional{});
    zoo->variants = {1L, InVariant{}, std::string(40, 'v'), InVariant{}};
    zoo->array = std::make_unique<std::array<InArray, 7>>();
    for (int i = 0; i < 6; i++) zoo->shared.insert(zoo->shared.end(), 2, std::make_shared<Shared>());
    zoo->adopted.reset(new Adopted);
    zoo->expired = std::make_shared<Expired>();
    zoo->aligned.resize(3);
    zoo->counted.reset(new Counted[4]);
    for (int i = 0; i < 17; i++) zoo->animals.emplace_back(i < 10 ? (Animal *)new Cat : new Dog);
    for (int i = 0; i < 8; i++) zoo->swimmers.emplace_back(new Duck);
    KEEP(new Stray);
    zoo->diamond.reset(new Diamond);
    zoo->bits.resize(1000);
    per_thread.resize(18);
    std::vector<InFrame> in_frame(19);
    KEEP(&in_frame);
    for (int i = 0; i < 20; i++) zoo->dangling.push_back(new Freed);
    printf(R"({"Zoo": 1, "Visit": 200, "InVector": 400, "InNested": 15, "InList": 11, "InForwardList": 12, )"
           R"("InDeque": 655, "InMap": 13, "InSet": 13, "InHashMap": 13, "InOptional": 5, "InVariant": 2, )"
           R"("InArray": 7, "Shared": 6, "Adopted": 1, "Expired": 0, "Aligned": 3, "Counted": 4, "Cat": 10, )"
           R"("Dog": 7, "Duck": 8, "Stray": 1, "Animal": 0, "Diamond": 1, "BehindVirtualBase": 1, )"
           R"("PerThread": 18, "InFrame": 19, "Freed": 0})" "\n");
    for (Freed *freed : zoo->dangling) delete freed;
    HOLD(argc, argv);
    KEEP(&in_frame);
}
