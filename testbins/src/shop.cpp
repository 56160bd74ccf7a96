// A small program with the usual kinds of waste. It needs no library, so any target can build it.

namespace shop {

class Item {
    int id;
    double mass;
    char grade;

public:
    virtual void use() {}
    virtual int price() { return id; }
};

class Crate : public Item {
    int count;
    char kind;

public:
    void use() override {}
    virtual void stack() {}
};

struct Address {
    bool verified;
    const char *street;
    short floor;
    const char *city;
    int postcode;
};

struct Order {
    char state;
    long long number;
    bool gift;
    Address to;
    int quantity;
};

template <class T> struct Slot {
    bool used;
    T value;
    bool locked;
};

struct Shelf {
    Slot<double> prices[4];
    Slot<int> stock;
};

typedef struct {
    unsigned char sealed : 1;
    unsigned zone : 10;
    union {
        int barcode;
        struct {
            short aisle;
            short bay;
        };
    };
} label_t;

struct Party {
    virtual void greet() {}
    int account;
};
struct Buyer : virtual Party { int orders; };
struct Seller : virtual Party { int sales; };
struct Trader : Buyer, Seller { char rating; };

struct Point { int x, y; };

Crate crate;
Order order;
Shelf shelf;
label_t label;
Trader trader;
Point point;

}
