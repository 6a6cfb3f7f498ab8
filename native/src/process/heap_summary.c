#include "process/heap_summary.h"

#include "finding/finding.h"
#include "mode/mode.h"
#include "os/lock.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/tasks.h"
#include "run/journal.h"
#include "run/options.h"

static struct mode counted;
static _Atomic uint64_t allocations, allocated_bytes;
static __thread bool is_resizing;

static struct { uint64_t bytes, blocks, groups; } totals[LEAK_KIND_COUNT];

static void *count(void *object, size_t size) {
    if (object && !is_resizing) {
        atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&allocated_bytes, size, memory_order_relaxed);
    }
    return object;
}

static void *allocate(size_t size, size_t alignment, struct call call) {
    return count(counted.allocate(size, alignment, call), size);
}

/* A mode may resize by allocating. */
static void *resize(uintptr_t address, size_t size, struct call call) {
    is_resizing = true;
    void *object = counted.resize(address, size, call);
    is_resizing = false;
    return count(object, size);
}

void heap_summary_start(void) {
    if (!options.loss_records)
        return;
    counted = mode;
    mode.allocate = allocate;
    mode.resize = resize;
}

static bool is_caller_or_gone(int tid) {
    return tid == sys(SYS_gettid) || !tasks_runs_program(tid);
}

static void call_if_loaded(const char *name) {
    void (*function)(void) = symbols_next(name);
    if (function)
        function();
}

void heap_summary_release_libraries(void) {
    if (!options.loss_records)
        return;
    runtime_lock();
    bool is_alone = tasks_each(is_caller_or_gone);
    runtime_unlock();
    if (!is_alone)
        return;
    call_if_loaded("_ZN9__gnu_cxx9__freeresEv");
    call_if_loaded("__libc_freeres");
    leaks_libraries_have_released = true;
}

void heap_summary_add(const struct leak *leak) {
    totals[leak->kind].bytes += leak->bytes;
    totals[leak->kind].blocks += leak->count;
    totals[leak->kind].groups++;
    if (leak->kind != LEAK_DEFINITE && !(options.loss_records >> leak->kind & 1))
        return;
    finding_report(&(struct finding){
        .kind = FINDING_LEAK,
        .leak_kind = leak->kind == LEAK_DEFINITE ? NULL : leak_kind_names[leak->kind],
        .address = leak->example.address,
        .object = leak->example,
        .count = leak->count,
        .bytes = leak->bytes,
        .indirect_bytes = leak->indirect_bytes});
}

void heap_summary_write(void) {
    if (!options.loss_records)
        return;
    struct text *event = journal_begin("heap");
    text_add(event, ",\"allocated\":{\"bytes\":%u,\"blocks\":%u},\"kinds\":{",
             (uint64_t)allocated_bytes, (uint64_t)allocations);
    for (enum leak_kind kind = 0; kind < LEAK_KIND_COUNT; kind++) {
        text_separate(event);
        text_add(event, "%q:{\"bytes\":%u,\"blocks\":%u,\"groups\":%u}", leak_kind_names[kind],
                 totals[kind].bytes, totals[kind].blocks, totals[kind].groups);
    }
    text_add(event, "}");
    journal_commit();
}
