// In C++20, gcc 12 to 15 reuse the tail of a base with a defaulted constructor. gcc 16 does not.
struct Base { Base() = default; long n; char c; };
struct Derived : Base { long q; char r; } derived;
