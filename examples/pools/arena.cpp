// An arena that is reset after each request, and a cache that outlives the request.
//
//   c++ -g -I"$(dangzero --include-dir)" arena.cpp -o arena && dangzero run ./arena
#include <dangzero.h>

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <new>

class Arena {
  public:
    Arena() = default;
    Arena(const Arena &) = delete;
    Arena &operator=(const Arena &) = delete;
    ~Arena() {
        reset();
    }

    void *allocate(std::size_t size) {
        std::size_t start = (used_ + kAlignment - 1) / kAlignment * kAlignment;
        if (size > sizeof memory_ - start)
            throw std::bad_alloc();
        used_ = start + size;
        return dangzero_pool_alloc(this, memory_ + start, size);
    }

    void reset() {
        dangzero_pool_free_all(this);
        used_ = 0;
    }

  private:
    static constexpr std::size_t kAlignment = alignof(std::max_align_t);
    alignas(kAlignment) char memory_[4096];
    std::size_t used_ = 0;
};

static const char *first_path;

// The fix: copy what must outlive the request out of the arena.
static void handle(Arena &arena, const char *request) {
    std::size_t size = std::strlen(request) + 1;
    void *path = arena.allocate(size); /* ALLOC */
    std::memcpy(path, request, size);
    if (first_path == nullptr)
        first_path = static_cast<const char *>(path);
}

int main() try {
    Arena arena;
    handle(arena, "/index.html");
    arena.reset(); /* FREE */
    handle(arena, "/logout");
    std::printf("first request: %s\n", first_path); /* USE */
} catch (const std::bad_alloc &) {
    return 1;
}
