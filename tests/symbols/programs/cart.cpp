// Reads a deleted object from three inlined calls deep.
#define INLINED inline __attribute__((always_inline))
#define APART __attribute__((noinline))

namespace shop {

struct Cart {
    long discount;
    volatile int items;

    INLINED int total(int price) const {
        return items * price; /* USE */
    }
};

namespace {
INLINED int with_tax(const Cart *cart) {
    return cart->total(3) + 1; /* TOTAL */
}
} // namespace

template <typename Result> APART Result checkout(const Cart *cart) {
    auto twice = [cart]() __attribute__((always_inline)) {
        return with_tax(cart) * 2; /* TAX */
    };
    return twice() + 1; /* TWICE */
}

Cart *volatile recent[4];
volatile int calls;

APART void open() {
    recent[2] = new Cart(); /* ALLOC */
    calls = 1;
}

static APART void close() {
    delete recent[2]; /* FREE */
    calls = 2;
}

} // namespace shop

int main() {
    shop::open();
    shop::close();
    return shop::checkout<long>(shop::recent[2]) == 12345; /* CHECKOUT */
}
