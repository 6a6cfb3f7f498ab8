/* Heap errors in the manner of CWE-122, 124, 126, 127 and 762: each sink, on each side of an object
 * from each allocator, and each way to make an object with each way to release it.
 *
 *   catalogue twins    runs the correct twin of every case
 *   catalogue judged   runs every case, for Valgrind, and prints its name and number of errors
 *   catalogue forked   runs the cases named on stdin, each in a child, and prints name and pid
 *   catalogue list     prints each case: name, access, object's size, first offset outside it */
#include <functional>
#include <new>
#include <string>
#include <unordered_map>
#include <valgrind/valgrind.h>
#include <vector>

#include "sinks.h"

enum contents {
    BYTES,
    STRING,
    WIDE_STRING,
    DIGITS,
    EMPTY
};

/* A fortified build believes this size, and so calls the _chk functions, which then let the bug
 * pass. */
static NOINLINE __attribute__((alloc_size(2))) char *claimed(char *p, size_t size) {
    kept = size;
    return opaque(p);
}

#define X(name, access, holds, expression)                                                         \
    static NOINLINE void sink_##name(char *start, size_t n) {                                      \
        char *p = claimed(start, 2 * MOST);                                                        \
        kept = (long)(expression);                                                                 \
    }
DIRECT_SINKS(X)
LIBC_SINKS(X)
#undef X

static const struct sink {
    const char *name, *access;
    contents holds;
    void (*touch)(char *, size_t);
} direct_sinks[] =
    {
#define X(name, access, holds, expression) {#name, #access, holds, sink_##name},
        DIRECT_SINKS(X)},
  libc_sinks[] = {LIBC_SINKS(X)};
#undef X

constexpr auto ALIGNED = std::align_val_t(64), WIDER = std::align_val_t(128);

struct allocator {
    const char *name;
    size_t size;
    void *(*make)(size_t);
    void (*release)(void *);
};

static void delete_array(void *p) {
    delete[](char *) p;
}

/* With and without padding, on one page and on several. */
static const allocator allocators[] = {
    {"malloc", 40, malloc, free},
    {"calloc", 48, [](size_t n) { return calloc(n, 1); }, free},
    {"realloc", 200, [](size_t n) { return realloc(opaque(malloc(8)), n); }, free},
    {"aligned", 128, [](size_t n) { return aligned_alloc(64, n); }, free},
    {"new[]", 4096, [](size_t n) -> void * { return new char[n]; }, delete_array},
    {"large", 128 * KIB + 16, malloc, free},
};

/* How many bytes a case touches before its object, and after it. */
static const struct side {
    const char *name;
    size_t before, after;
} near_sides[] = {{"twin", 0, 0}, {"after", 0, 8}, {"before", 8, 0}},
  far_sides[] = {{"far-after", 0, 40}, {"far-before", 40, 0}};

static void fill(char *object, size_t size, contents holds, bool terminated) {
    if (holds == WIDE_STRING)
        wmemset((wchar_t *)object, L'x', size / WIDE);
    else
        memset(object, holds == DIGITS ? '0' : holds == EMPTY ? 0 : 'x', size);
    size_t unit = holds == WIDE_STRING ? WIDE : 1;
    if (holds != BYTES && terminated)
        memset(object + size - unit, 0, unit);
}

static void overrun(const sink &sink, const side &side, const allocator &allocator) {
    char *object = opaque(allocator.make(allocator.size));
    fill(object, allocator.size, sink.holds, !side.after);
    sink.touch(object - side.before, side.before + allocator.size + side.after);
    allocator.release(object);
}

struct base {
    long id;
};

struct derived : base {
    char path[64];
};

/* Those with the same `family` belong together. */
static const struct maker {
    const char *name, *family;
    void *(*make)();
} makers[] = {
    {"malloc", "c", [] { return malloc(sizeof(derived)); }},
    {"calloc", "c", [] { return calloc(1, sizeof(derived)); }},
    {"strndup", "c", []() -> void * { return strndup(letters, sizeof(derived) - 1); }},
    {"new", "one", []() -> void * { return new derived; }},
    {"new-nothrow", "one", []() -> void * { return new (std::nothrow) derived; }},
    {"new[]", "array", []() -> void * { return new derived[1]; }},
    {"new-aligned", "aligned", [] { return operator new(sizeof(derived), ALIGNED); }},
};

static const struct releaser {
    const char *name, *family;
    void (*release)(void *);
} releasers[] = {
    {"free", "c", [](void *p) { free(p); }},
    {"realloc", "c", [](void *p) { free(opaque(realloc(p, 200))); }},
    {"delete", "one", [](void *p) { delete (derived *)p; }},
    {"delete-unsized", "one", [](void *p) { operator delete(p); }},
    {"delete-base", "none", [](void *p) { delete (base *)p; }},
    {"delete[]", "array", [](void *p) { delete[](derived *) p; }},
    {"delete-aligned", "aligned", [](void *p) { operator delete(p, ALIGNED); }},
    {"delete-wider", "none", [](void *p) { operator delete(p, WIDER); }},
};

struct entry {
    std::string name;
    bool is_twin;
    const char *access;
    size_t size;
    long offset;
    std::function<void()> run;
};

static std::vector<entry> entries;

template <class Sinks, class Sides>
static void add_overruns(const char *group, const Sinks &sinks, const Sides &sides) {
    for (const sink &sink : sinks)
        for (const side &side : sides)
            for (const allocator &allocator : allocators)
                entries.push_back(
                    {std::string(group) + "/" + sink.name + "/" + side.name + "/" + allocator.name,
                     !side.before && !side.after, sink.access, allocator.size,
                     side.before ? -(long)side.before : (long)allocator.size,
                     [&] { overrun(sink, side, allocator); }});
}

static void add_mismatches() {
    for (const maker &maker : makers)
        for (const releaser &releaser : releasers) {
            bool is_twin = is(maker.family, releaser.family);
            entries.push_back({std::string("release/") + releaser.name +
                                   (is_twin ? "/twin/" : "/wrong/") + maker.name,
                               is_twin, "free", sizeof(derived), 0,
                               [&] { releaser.release(maker.make()); }});
        }
}

static void run_forked() {
    std::unordered_map<std::string, const entry *> by_name;
    for (const entry &entry : entries)
        by_name[entry.name] = &entry;
    for (char name[100]; scanf("%99s", name) == 1;) {
        pid_t child = fork();
        if (child == 0) {
            by_name.at(name)->run();
            _exit(0);
        }
        CHECK(waitpid(child, NULL, 0) == child);
        dprintf(STDOUT_FILENO, "%s %d\n", name, child);
    }
}

int main(int, char **argv) {
    open_sinks();
    add_overruns("direct", direct_sinks, near_sides);
    add_overruns("direct", direct_sinks, far_sides);
    add_overruns("libc", libc_sinks, near_sides);
    add_mismatches();
    if (is(argv[1], "forked"))
        run_forked();
    for (const entry &entry : entries) {
        const char *name = entry.name.c_str();
        unsigned errors = VALGRIND_COUNT_ERRORS;
        if (is(argv[1], "list"))
            printf("%s %s %zu %ld\n", name, entry.access, entry.size, entry.offset);
        if (is(argv[1], "judged") || (is(argv[1], "twins") && entry.is_twin)) {
            entry.run();
            printf("%s %u\n", name, VALGRIND_COUNT_ERRORS - errors);
        }
    }
    return 0;
}
