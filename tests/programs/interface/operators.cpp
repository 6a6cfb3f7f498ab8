// Every form of new and delete, and what happens when new fails.
#include "../testing.h"

#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

namespace {

struct alignas(256) Aligned {
    char bytes[300];
};

volatile size_t too_much = 1UL << 60;

void give_up() {
    puts("new handler");
    std::set_new_handler(nullptr);
}

} // namespace

int main() {
    auto aligned = std::make_unique<Aligned[]>(3);
    CHECK(reinterpret_cast<uintptr_t>(opaque(aligned.get())) % alignof(Aligned) == 0);
    CHECK(opaque(new (std::nothrow) char[too_much]) == nullptr);

    std::set_new_handler(give_up);
    try {
        opaque(new char[too_much]);
    } catch (const std::bad_alloc &error) {
        puts(error.what());
    }

    std::map<int, std::shared_ptr<std::string>> names;
    for (int i = 0; i < 1000; i++) {
        try {
            throw std::runtime_error(std::string(i, 'e'));
        } catch (const std::exception &error) {
            names[i % 10] = std::make_shared<std::string>(error.what());
        }
    }
    printf("%zu\n", names[9]->size());
    return 0;
}
