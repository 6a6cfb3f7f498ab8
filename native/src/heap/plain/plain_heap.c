/* heap.h's questions, for objects in slots. */
#include "heap/plain/plain.h"
#include "heap/plain/quarantine.h"
#include "heap/reading.h"
#include "os/maps.h"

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

static bool find(uintptr_t address, struct object *object) {
    return read_slot(plain_slot_at(address), object);
}

static void each_live_in_span(size_t index, object_visitor *visit, void *context) {
    const struct plain_span *span = plain_span_get(index);
    struct object object;
    for (size_t number = 0; number < span->frontier; number++) {
        struct slot slot = {plain_span_address(index) + number * span->slot_size,
                            plain_states(index) + number, span};
        if (slot_is_live(*slot.state) && read_slot(slot, &object) && !object.freed)
            visit(&object, context);
    }
}

static void each_live(object_visitor *visit, void *context) {
    for (size_t index = 0; index < plain_span_count; index++)
        each_live_in_span(index, visit, context);
}

static void read_object(const struct object *object, words_visitor *visit, void *context) {
    struct reading reading = {visit, context, plain_slot_at(object->address).span->tampered};
    read_words(object->bytes, object->bytes + object->size, &reading);
}

static void read_span(size_t index, words_visitor *visit, void *context) {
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

static void read_all(words_visitor *visit, void *context) {
    for (size_t index = 0; index < plain_span_count; index++)
        read_span(index, visit, context);
}

static void note_tampering(uintptr_t start, size_t size) {
    for (size_t at = round_down(start, PLAIN_SPAN_BYTES);
         at < start + size && region_holds(REGION_PLAIN, at); at += PLAIN_SPAN_BYTES)
        ((struct plain_span *)plain_slot_at(at).span)->tampered = true;
}

const struct heap plain_heap = {
    .find = find,
    .each_live = each_live,
    .read = read_object,
    .read_all = read_all,
    .sweep = quarantine_sweep,
    .region = REGION_PLAIN,
    .mark_shift = __builtin_ctzll(GRANULE),
    .note_tampering = note_tampering,
    .is_watchable = true,
};
