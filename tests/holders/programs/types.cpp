// Objects whose type has to be told in different ways. Each is used after it was freed.
#include <cstdlib>
#include <memory>
#include <vector>

#define APART __attribute__((noinline))

volatile long sink;

namespace shop {
struct Item {
    long price = 1, count = 2;
};

struct Shape {
    virtual ~Shape() = default;
};

struct Circle : Shape {
    long radius = 3;
};

struct Basket : Shape {
    Item *item = new Item;
    ~Basket() override {
        delete item;
        sink++;
    }
};
} // namespace shop

using shop::Item;

APART void use(const void *object, long offset) {
    sink = *(const volatile long *)((const char *)object + offset);
}

APART void *opaque(void *pointer) {
    __asm__ volatile("" : "+r"(pointer));
    return pointer;
}

APART void by_new() {
    void *item = opaque(new Item);
    ::operator delete(item);
    use(item, 8);
}

APART void by_container() {
    std::vector<Item> items(3);
    void *first = opaque(items.data());
    items.resize(100);
    use(first, 24);
}

APART void by_deleter() {
    auto owner = std::make_unique<Item>();
    void *item = opaque(owner.get());
    owner.reset();
    use(item, 0);
}

APART void by_destructor() {
    void *circle = opaque(std::make_unique<shop::Circle>().release());
    delete static_cast<shop::Shape *>(circle);
    use(circle, 8);
}

APART void member_of_deleted() {
    auto *basket = static_cast<shop::Basket *>(opaque(new shop::Basket));
    void *item = basket->item;
    delete basket;
    use(item, 8);
}

APART void too_big_for_its_pointer() {
    void *raw = opaque(std::malloc(sizeof(Item) + 8));
    auto *item = static_cast<Item *>(raw);
    std::free(item);
    use(item, 8);
}

int main() {
    by_new();
    by_container();
    by_deleter();
    by_destructor();
    member_of_deleted();
    too_big_for_its_pointer();
}
