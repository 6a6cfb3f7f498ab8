/* A program without a C++ library loads builds of operators.cpp, each into a scope of its own. */
#include "../testing.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL);
        CHECK(library);
        void *object = ((void *(*)(void))dlsym(library, "make"))();
        ((void (*)(void *))dlsym(library, "destroy"))(object);
        ((void (*)(bool))dlsym(library, "work"))(is(argv[1], "wrongly"));
        CHECK(dlclose(library) == 0);
    }
    return 0;
}
