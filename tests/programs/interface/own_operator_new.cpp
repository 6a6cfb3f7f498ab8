// The program replaces two of the operators, and the C++ runtime's others must go through them.
#include "../testing.h"

#include <new>
#include <string>

constexpr size_t header = 16;
static int calls;

void *operator new(size_t size) {
    calls++;
    return opaque(malloc(size + header)) + header;
}

void operator delete(void *object) noexcept {
    if (object != nullptr) {
        free(opaque(object) - header);
    }
}

int main() {
    delete[] opaque(new char[10]);
    delete opaque(new (std::nothrow) char);
    delete new std::string(100, 'x');
    printf("%d\n", calls);
    return 0;
}
