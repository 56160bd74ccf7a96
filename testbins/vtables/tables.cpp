// Classes with several tables. `rebuild` records what clang says of them.
struct A { virtual void a() {} virtual ~A() {} int x; };
struct B { virtual void b(int) {} virtual void b(float) {} virtual B *self() { return this; } int y; };
struct V { virtual void v() {} virtual void w() {} int z; };
struct D : A, B, virtual V {
    D();
    void b(int) override {}
    D *self() override { return this; }
    void v() override {}
    virtual void d() {}
};
D::D() {}
struct E : virtual D { E(); void w() override {} };
E::E() {}
