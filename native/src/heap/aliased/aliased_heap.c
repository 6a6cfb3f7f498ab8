/* heap.h's questions, for objects in views. */
#include "arch/arch.h"
#include "heap/aliased/alias.h"
#include "heap/aliased/guarded.h"
#include "heap/aliased/reopening.h"
#include "heap/reading.h"

static bool read_alias(uintptr_t page, struct object *object) {
    uint64_t shape = record_shape(record_at(page));
    object->address = page + SHAPE_GET(shape, START) * GRANULE;
    object->size = SHAPE_GET(shape, SIZE);
    object->bytes = canonical_of(object->address);
    object->has_canary = alias_has_canary(view_at(page), object->address, object->size);
    object->has_front_canary = alias_has_front_canary(object->address);
    return heap_read_record(record_at(page), shape, object);
}

static bool find(uintptr_t address, struct object *object) {
    return read_alias(alias_first_page(address), object) ||
           read_alias(alias_first_page(guarded_page_of(address)), object);
}

static void each_live_in_view(const struct view *view, object_visitor *visit, void *context) {
    struct object object;
    for (size_t page = 0; page < view->reach; page++) {
        uintptr_t address = view_page(&view->memory, page);
        if (SHAPE_GET(record_shape(record_at(address)), STATE) == RECORD_LIVE &&
            read_alias(address, &object) && !object.freed)
            visit(&object, context);
    }
}

static void each_live(object_visitor *visit, void *context) {
    for (size_t index = 0; index < view_count; index++)
        if (view_is_mapped(view_get(index)))
            each_live_in_view(view_get(index), visit, context);
}

/* The part of the write that lies in one view reaches every view of the same span. */
static void each_touched_in_span(uintptr_t start, uintptr_t end, object_visitor *visit,
                                 void *context) {
    uintptr_t low = canonical_of(start), high = low + (end - start);
    struct object object;
    for (size_t index = 0; index < view_count; index++) {
        const struct view *view = view_get(index);
        if (!view_is_mapped(view) || view->span != view_at(start)->span)
            continue;
        for (size_t page = page_in_view(start); page <= page_in_view(end - 1); page++)
            if (read_alias(alias_first_page(view_page(&view->memory, page)), &object) &&
                !object.freed && object.bytes - GRANULE < high &&
                round_down(object.bytes + object.size, GRANULE) + GRANULE > low)
                visit(&object, context);
    }
}

static void each_touched(uintptr_t address, size_t size, object_visitor *visit, void *context) {
    for (uintptr_t end = address + lesser(size, ALIASES_LIMIT), stop;
         address < end && region_holds(REGION_ALIASES, address); address = stop) {
        stop = lesser(end, round_down(address, VIEW_BYTES) + VIEW_BYTES);
        each_touched_in_span(address, stop, visit, context);
    }
}

static void read_object(const struct object *object, words_visitor *visit, void *context) {
    read_words(object->bytes, object->bytes + object->size,
               &(struct reading){visit, context, false});
}

static void read_span(size_t index, words_visitor *visit, void *context) {
    const uintptr_t *words = (const uintptr_t *)span_address(index);
    size_t granule_words = GRANULE / sizeof *words;
    for (struct run run = {0}; bits_next_run(span_bits(index), SPAN_GRANULES, &run);)
        visit(words + run.start * granule_words, words + run.end * granule_words, context);
}

static void read_all(words_visitor *visit, void *context) {
    for (size_t index = 0; index < span_count; index++)
        read_span(index, visit, context);
}

/* A pointer into any page of an object keeps all of them. */
static void sweep_long_objects(struct view *view, const uint64_t *marked) {
    for (size_t page = 0; (page = bits_find(view->dead, page, VIEW_PAGES, true)) < VIEW_PAGES;) {
        size_t end =
            page + shape_pages(view, record_shape(record_at(view_page(&view->memory, page))));
        if (bits_find(marked, page, end, true) == end) {
            bits_fill(view->dead, page, page + 1, false);
            bits_fill(view->stale, page, end, true);
            view->cleared++;
        }
        page = end;
    }
}

static void sweep_view(struct view *view, const uint8_t *marks) {
    uint64_t marked[VIEW_WORDS];
    for (size_t word = 0; word < VIEW_WORDS; word++)
        marked[word] = pack_flags(marks + word * WORD_BITS);
    /* The pointer just past a guarded object's end is on its guard. */
    for (size_t word = 0; view->tier > TIER_EMPTY && word < VIEW_WORDS; word++) {
        uint64_t next = word + 1 < VIEW_WORDS ? marked[word + 1] & view->guards[word + 1] : 0;
        marked[word] |= (marked[word] & view->guards[word]) >> 1 | next << (WORD_BITS - 1);
    }
    if (backend->has_borders)
        reopening_adjust_marks(view, marked);
    if (view->tier >= TIER_MEDIUM) {
        sweep_long_objects(view, marked);
        return;
    }
    for (size_t word = 0; word < VIEW_WORDS; word++) {
        uint64_t cleared = view->dead[word] & ~marked[word];
        view->dead[word] &= ~cleared;
        view->stale[word] |= cleared;
        view->cleared += __builtin_popcountll(cleared);
    }
}

static void sweep(const uint8_t *marks) {
    for (size_t index = 0; index < view_count; index++)
        if (view_get(index)->state != VIEW_VACANT)
            sweep_view(view_get(index), marks + index * VIEW_PAGES);
}

static void note_tampering(uintptr_t start, size_t size) {
    for (uintptr_t at = round_down(start, VIEW_BYTES);
         at < start + size && region_holds(REGION_ALIASES, at); at += VIEW_BYTES)
        view_at(at)->tampered = true;
}

const struct heap aliased_heap = {
    .find = find,
    .each_live = each_live,
    .read = read_object,
    .read_all = read_all,
    .each_touched = each_touched,
    .could_be_stale_write = reopening_could_explain,
    .sweep = sweep,
    .region = REGION_ALIASES,
    .mark_shift = __builtin_ctzll(PAGE),
    .note_tampering = note_tampering,
};
