#include "scan/census.h"

#include "alias/alias.h"
#include "heap/large.h"
#include "heap/plain.h"
#include "os/maps.h"
#include "os/sys.h"

bool census_tampered;

static bool read_record(struct record *record, uint64_t shape, struct object *object) {
    enum record_state state = SHAPE_GET(shape, STATE);
    object->record = record;
    object->freed = state == RECORD_FREED;
    object->allocation = moment_unpack(record->allocated, SHAPE_GET(shape, ALLOC_THREAD));
    object->release = object->freed ? moment_unpack(record->freed, SHAPE_GET(shape, FREE_THREAD))
                                    : (struct moment){0};
    return state == RECORD_LIVE || state == RECORD_FREED;
}

static bool read_alias(uintptr_t page, struct object *object) {
    uint64_t shape = record_shape(record_at(page));
    object->address = page + SHAPE_GET(shape, START) * GRANULE;
    object->size = SHAPE_GET(shape, SIZE);
    object->bytes = canonical_of(object->address);
    object->has_canary = true;
    return read_record(record_at(page), shape, object);
}

static bool read_large(struct large *large, struct object *object) {
    object->address = object->bytes = large->address;
    object->size = large->size;
    object->has_canary = large_has_canary(large);
    return read_record(&large->record, record_shape(&large->record), object);
}

static bool read_slot(struct slot slot, struct object *object) {
    uint16_t state = *slot.state;
    bool live = slot_is_live(state);
    *object = (struct object){
        .address = slot.address,
        .bytes = slot.address,
        .size = live ? slot.span->slot_size - state : 0,
        .freed = !live,
        .has_canary = !slot.span->tampered,
    };
    return live || state == SLOT_FREED || state == SLOT_QUARANTINED;
}

bool census_find(uintptr_t address, struct object *object) {
    if (region_holds(REGION_ALIASES, address))
        return read_alias(alias_first_page(address), object);
    if (region_holds(REGION_PLAIN, address))
        return read_slot(plain_slot_at(address), object);
    struct large *large = large_at(address);
    return large && read_large(large, object);
}

static void each_live_in_view(const struct view *view, object_visitor *visit, void *context) {
    struct object object;
    for (size_t page = 0; page < view->reach; page++) {
        uintptr_t address = window_page(&view->window, page);
        if (SHAPE_GET(record_shape(record_at(address)), STATE) == RECORD_LIVE &&
            read_alias(address, &object) && !object.freed)
            visit(&object, context);
    }
}

static void each_live_large(object_visitor *visit, void *context) {
    struct object object;
    for (size_t index = 1; index < large_count; index++)
        if (read_large(large_get(index), &object) && !object.freed)
            visit(&object, context);
}

static void each_live_in_plain_span(size_t index, object_visitor *visit, void *context) {
    const struct plain_span *span = plain_span_get(index);
    struct object object;
    for (size_t number = 0; number < span->frontier; number++) {
        struct slot slot = {plain_span_address(index) + number * span->slot_size,
                            plain_states(index) + number, span};
        if (slot_is_live(*slot.state) && read_slot(slot, &object) && !object.freed)
            visit(&object, context);
    }
}

void census_each_live(object_visitor *visit, void *context) {
    for (size_t index = 0; index < view_count; index++) {
        const struct view *view = view_get(index);
        if (view->state == VIEW_OWNED || view->state == VIEW_IDLE)
            each_live_in_view(view, visit, context);
    }
    each_live_large(visit, context);
    for (size_t index = 0; index < plain_span_count; index++)
        each_live_in_plain_span(index, visit, context);
}

struct reading {
    words_visitor *visit;
    void *context;
    bool doubtful;
};

static void read_words(uintptr_t start, uintptr_t end, void *context) {
    const struct reading *reading = context;
    while (start < end) {
        uintptr_t stop = reading->doubtful ? lesser(round_down(start, PAGE) + PAGE, end) : end;
        if (!reading->doubtful || sys_readable(start))
            reading->visit((const uintptr_t *)round_up(start, sizeof(uintptr_t)),
                           (const uintptr_t *)round_down(stop, sizeof(uintptr_t)),
                           reading->context);
        start = stop;
    }
}

void census_read_range(uintptr_t start, uintptr_t end, bool doubtful, words_visitor *visit,
                       void *context) {
    maps_each_touched(start, end, read_words, &(struct reading){visit, context, doubtful});
}

void census_read(const struct object *object, words_visitor *visit, void *context) {
    uintptr_t end = object->bytes + object->size;
    struct reading reading = {visit, context, census_tampered && object->bytes == object->address};
    if (region_holds(REGION_LARGE, object->bytes))
        maps_each_touched(object->bytes, end, read_words, &reading);
    else
        read_words(object->bytes, end, &reading);
}

static void read_large_object(const struct object *object, void *context) {
    const struct reading *reading = context;
    bool skip_unwritten = maps_skip_unwritten;
    maps_skip_unwritten &= !large_at(object->address)->moved;
    census_read(object, reading->visit, reading->context);
    maps_skip_unwritten = skip_unwritten;
}

static void read_span(size_t index, words_visitor *visit, void *context) {
    const uintptr_t *words = (const uintptr_t *)span_address(index);
    size_t granule_words = GRANULE / sizeof *words;
    for (struct run run = {0}; bits_next_run(span_bits(index), SPAN_GRANULES, &run);)
        visit(words + run.start * granule_words, words + run.end * granule_words, context);
}

static void read_plain_span(size_t index, words_visitor *visit, void *context) {
    const struct plain_span *span = plain_span_get(index);
    struct reading reading = {visit, context, span->tampered};
    if (maps_skip_unwritten) {
        maps_each_touched(plain_span_address(index), plain_span_address(index + 1), read_words,
                          &reading);
        return;
    }
    uint64_t live[PLAIN_MAX_SLOTS / WORD_BITS / 8];
    size_t batch = sizeof live * 8;
    /* A short slot in quarantine is zeros, and reading it costs less than going round it. */
    uint16_t last_state = plain_has_short_slots(span) ? SLOT_QUARANTINED : SLOT_MAX_SLACK;
    for (size_t first = 0; first < span->frontier; first += batch) {
        size_t count = lesser(span->frontier - first, batch);
        uintptr_t base = plain_span_address(index) + first * span->slot_size;
        for (size_t word = 0; word * WORD_BITS < count; word++)
            live[word] = plain_match(index, first + word * WORD_BITS, 1, last_state);
        for (struct run run = {0}; bits_next_run(live, count, &run);)
            read_words(base + run.start * span->slot_size, base + run.end * span->slot_size,
                       &reading);
    }
}

void census_read_all(words_visitor *visit, void *context) {
    for (size_t index = 0; index < span_count; index++)
        read_span(index, visit, context);
    each_live_large(read_large_object, &(struct reading){.visit = visit, .context = context});
    for (size_t index = 0; index < plain_span_count; index++)
        read_plain_span(index, visit, context);
}
