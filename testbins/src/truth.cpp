// Makes the compiler state its own sizes and offsets, as lines in its assembly output.

#include "shop.cpp"

#define FACT(type, subject, value) \
    __asm__ volatile("\n.ascii \"TRUTH " #type " " subject " %c0\"" ::"i"((int)(value)))
#define SIZE(type) FACT(type, "size", sizeof(type)); FACT(type, "align", alignof(type))
#define AT(type, member) FACT(type, #member, __builtin_offsetof(type, member))

void truth() {
    SIZE(shop::Item); AT(shop::Item, id); AT(shop::Item, mass); AT(shop::Item, grade);
    SIZE(shop::Crate); AT(shop::Crate, mass); AT(shop::Crate, count); AT(shop::Crate, kind);
    SIZE(shop::Address); AT(shop::Address, street); AT(shop::Address, floor); AT(shop::Address, postcode);
    SIZE(shop::Order); AT(shop::Order, number); AT(shop::Order, to); AT(shop::Order, quantity);
    SIZE(shop::Slot<double>); AT(shop::Slot<double>, value); AT(shop::Slot<double>, locked);
    SIZE(shop::Shelf); AT(shop::Shelf, stock);
    SIZE(shop::label_t); AT(shop::label_t, barcode); AT(shop::label_t, bay);
    SIZE(shop::Buyer); AT(shop::Buyer, orders);
    SIZE(shop::Trader); AT(shop::Trader, sales); AT(shop::Trader, rating);
    SIZE(shop::Point); AT(shop::Point, y);
}
