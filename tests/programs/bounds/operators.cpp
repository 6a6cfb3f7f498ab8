/* Objects that pass rightly between this program, the C++ library and a library of its own, however
 * each of them is built; and then, if asked, one that is released wrongly.
 *
 * With -DLIBRARY this is that library, and with -DREPLACES it has operators of its own. */
#include "../testing.h"

#include <dlfcn.h>
#include <new>
#include <string>

struct item {
    long value[3];
};

#ifdef REPLACES
static int replaced_calls;

void *operator new(size_t size) {
    replaced_calls++;
    return malloc(size);
}

void operator delete(void *object) noexcept {
    free(object);
}
#endif

static int handler_calls;

static void handle() {
    if (++handler_calls == 2)
        std::set_new_handler(nullptr);
}

static void use_every_operator() {
    delete (item *)opaque(new item);
    delete[](item *) opaque(new item[3]);
    delete (item *)opaque(new (std::nothrow) item);
    operator delete (opaque(operator new(0)), size_t{0});
    operator delete(opaque(operator new(100, std::align_val_t(256))), 100, std::align_val_t(256));
    std::string grown(100, 'x');
    grown.append(1000, 'y').reserve(5000);
    std::set_new_handler(handle);
    try {
        opaque(operator new((size_t)1 << 60));
    } catch (const std::bad_alloc &) {
        printf("bad_alloc after %d calls of the handler\n", handler_calls);
    }
    CHECK(!opaque(operator new[]((size_t)1 << 60, std::nothrow)));
#ifdef REPLACES
    printf("%d calls of the replacement\n", replaced_calls);
#endif
}

static void release_wrongly() {
    item *items = new item[1];    /* ALLOC */
    delete (item *)opaque(items); /* USE */
    puts("went on");
}

#ifdef LIBRARY
extern "C" {
item *make() {
    return new item;
}

void destroy(item *object) {
    operator delete(object);
}

void work(bool wrongly) {
    use_every_operator();
    if (wrongly)
        release_wrongly();
}
}
#else
int main(int argc, char **argv) {
    use_every_operator();
    if (argc > 2) {
        void *library = dlopen(argv[2], RTLD_NOW | (argc > 3 ? RTLD_DEEPBIND : 0));
        CHECK(library);
        delete ((item * (*)()) dlsym(library, "make"))();
        ((void (*)(item *))dlsym(library, "destroy"))(new item);
        ((void (*)(bool))dlsym(library, "work"))(false);
    }
    if (is(argv[1], "wrongly"))
        release_wrongly();
    return 0;
}
#endif
