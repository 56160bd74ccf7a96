// The uses that only C++ has. As in uses.c, there is no #include.
extern "C" long write(int, const void *, unsigned long);

template <class T> struct Owner {
    T *object = new T;
    T *get() const { return object; }
    ~Owner() { delete object; }
};
template <class T> void save(const Owner<T> &owner) { write(1, owner.get(), sizeof(T)); }

// expect Owned patched
struct Owned { char o1; long o2; char o3; };
// expect Saved raw_bytes
struct Saved { char s1; long s2; char s3; };
long templates() {
    Owner<Owned> owned;
    save(Owner<Saved>());
    return owned.get()->o2;
}

template <class T, int Length> struct View {
    View(const T *start, int) : start(start) {}
    const T *start;
};
// expect Viewed raw_bytes
struct Viewed { char w1; long w2; char w3; };
char a_constructor_with_a_constant(Viewed &object) {
    return View<char, 1 + 2>{reinterpret_cast<const char *>(&object), 3}.start[16];
}

struct Sink { virtual void take(const void *) = 0; };
struct File : Sink { void take(const void *bytes) override { write(1, bytes, 24); } } file;
// expect Taken raw_bytes
struct Taken { char t1; long t2; char t3; };
void a_virtual_call(Sink &sink, Taken &object) { sink.take(&object); }

// expect Captured raw_bytes
struct Captured { char c1; long c2; char c3; };
void a_lambda(Captured &object) {
    auto send = [](const void *bytes) { write(1, bytes, 24); };
    send(&object);
}

// expect First positional_use
struct First { char f1; long f2; char f3; };
struct Second { long g1, g2, g3; };
template <class T> T one_list_for_two_types() { return {1, 2, 3}; }
long lists() { return one_list_for_two_types<First>().f2 + one_list_for_two_types<Second>().g2; }

struct Counter { int next() { return ++count; } int count = 0; };
// expect Counted side_effects
struct Counted {
    Counted(Counter &counter) : n1(counter.next()), n2(counter.next()), n3(counter.next()) {}
    char n1; long n2; char n3;
};
// expect Computed patched
struct Computed {
    static int twice(int value) { return 2 * value; }
    Computed(int value) : m1(twice(value)), m2(twice(value)), m3(twice(value)) {}
    char m1; long m2; char m3;
};
long constructors(Counter &counter) { return Counted(counter).n2 + Computed(1).m2; }

// expect Cast reinterpreted
struct Cast { char b1; long b2; char b3; };
long a_bit_cast(Cast object) { return __builtin_bit_cast(Second, object).g2; }

// expect Inherited elided_braces
struct Inherited { char i1; long i2; char i3; };
struct Heir : Inherited { int own; } heir{1, 2, 3, 4};

// expect Declared positional_use
struct Declared { char l1; long l2; char l3; };
decltype(Declared{1, 100000, 3}) *declared;

struct Converter { int count; operator char() { return ++count; } operator long() { return ++count; } };
// expect Converted side_effects
struct Converted { char v1; long v2; char v3; };
Converted conversions(Converter &from) { return {from, from, from}; }

int limit;
// expect Defaulted default_value
struct Defaulted { char d1; long d2 = limit; char d3 = limit; };
Defaulted a_short_list() { return {1}; }

// expect Pooled patched
struct Pooled { char po1; long po2; char po3; };
// expect Drained raw_bytes
struct Drained { char dr1; long dr2; char dr3; };
struct Pool { virtual void put(Pooled *) = 0; virtual char peek(void *) = 0; };
template <int N> struct SizedPool : Pool {
    Pooled own;
    void put(Pooled *given) override { own = *given; }
    char peek(void *bytes) override { return static_cast<char *>(bytes)[N]; }
};
char the_virtual_methods_of_a_template(Pooled *pooled, Drained *drained) {
    Pool *pool = new SizedPool<16>;
    pool->put(pooled);
    return pool->peek(drained);
}

// expect Wrapped patched
class Wrapped {
#ifndef SWIG
public:
    long value() const { return wr2; }
#endif
private:
    char wr1; long wr2; char wr3;
} wrapped;

// expect Opened unparsed
class Opened {
#ifdef TESTING
public:
#endif
    char op1; long op2; char op3;
} opened;

// expect Curious patched
template <class T> struct Inner {};
template <class T> struct Recurring : Inner<T> {};
struct Curious : Recurring<Curious> { char cu1; long cu2; char cu3; } curious;
struct Hollow : Recurring<Hollow> {} hollow;
long a_class_that_is_its_base_s_argument() { return curious.cu2 + sizeof hollow + (&hollow != nullptr); }

// expect Handed raw_bytes
struct Handed { char ha1; long ha2; char ha3; } handed;
struct Peeker { char seen; Peeker(void *bytes) : seen(static_cast<char *>(bytes)[16]) {} };
struct Follower : Peeker { using Peeker::Peeker; };
char an_inherited_constructor() { return Follower(&handed).seen; }

// expect Bound raw_bytes
struct Bound { char bo1; long bo2; char bo3; } bound;
char last_byte(void *bytes) { return static_cast<char *>(bytes)[16]; }
template <char (*Function)(void *)> char through(void *given) { return Function(given); }
char a_function_as_a_template_s_argument() { return through<last_byte>(&bound); }

// expect Needing needs_declaration
struct Needing {
    char e1;
    long e2;
    decltype(e2) e3;
    decltype(e1) e4[sizeof e3 / 8];
    decltype(e1) first() const;
    decltype(e4) *last();
} needing;

int main() {}
