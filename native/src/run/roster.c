#include "run/roster.h"

#include "os/process.h"
#include "os/sys.h"
#include "run/journal.h"

#include <string.h>
#include <sys/auxv.h>

struct seat {
    /* 0 while it is vacant. */
    _Atomic uint64_t word;
    char name[JOURNAL_SEAT_BYTES - sizeof(uint64_t)];
};

#define PID_MASK (((uint64_t)1 << JOURNAL_SEAT_PID_BITS) - 1)
#define SIGNAL_MASK ((uint64_t)UINT8_MAX << JOURNAL_SEAT_SIGNAL_SHIFT)
#define HASH_MASK (~(uint64_t)0 << JOURNAL_SEAT_HASH_SHIFT)
#define FLAG(name) ((uint64_t)JOURNAL_SEAT_##name << JOURNAL_SEAT_FLAGS_SHIFT)

static struct seat *own_seat;
static uint64_t own_flags;
static bool signed_in;

static struct seat *seats(void) {
    return (struct seat *)((char *)journal_words + JOURNAL_HEADER_BYTES);
}

static struct seat *seats_end(void) {
    return seats() + lesser(journal_words[JOURNAL_WORD_SEATS_USED], journal_seat_count);
}

static void write_name(struct seat *seat, const char *name) {
    size_t length = strnlen(name, sizeof seat->name - 1);
    memcpy(seat->name, name, length);
    seat->name[length] = '\0';
}

static bool replace(struct seat *seat, uint64_t expected, uint64_t word) {
    return atomic_compare_exchange_strong(&seat->word, &expected, word);
}

/* The lowest vacant one, so that few are ever touched. NULL if there is none. */
static struct seat *take_seat(uint64_t word, const char *name) {
    for (size_t index = 0; index < journal_seat_count; index++) {
        struct seat *seat = &seats()[index];
        uint64_t used = journal_words[JOURNAL_WORD_SEATS_USED];
        if (index == used && index >= JOURNAL_BACKED_SEATS && !journal_has_blocks(seat, seat + 1))
            break;
        if (index == used)
            atomic_compare_exchange_strong(&journal_words[JOURNAL_WORD_SEATS_USED], &used,
                                           used + 1);
        if (!seat->word && replace(seat, 0, word)) {
            write_name(seat, name);
            return seat;
        }
    }
    return NULL;
}

/* Of the file's own name, as libc may have looked it up in PATH. */
static uint64_t hash_of(const char *path) {
    const char *slash = strrchr(path, '/');
    uint64_t hash = 0;
    for (const char *at = slash ? slash + 1 : path; *at; at++)
        hash = hash_mix(hash, (unsigned char)*at);
    return hash & HASH_MASK;
}

/* Gives `word` to the first seat whose bits under `mask` are `wanted`, if there is one. */
static struct seat *take_over(uint64_t mask, uint64_t wanted, uint64_t word) {
    for (struct seat *seat = seats(); seat < seats_end(); seat++)
        for (uint64_t seen; ((seen = seat->word) & mask) == wanted;)
            if (replace(seat, seen, word ? word | (seen & FLAG(MAIN)) : 0))
                return seat;
    return NULL;
}

/* A spawned program may start before its parent knows its pid, or in another namespace of pids.
 * Those of one name can stand for each other. */
static struct seat *take_over_spawned(uint64_t hash, uint64_t word) {
    uint64_t spawned = FLAG(EXPECTED) | FLAG(SPAWNED);
    return take_over(spawned | HASH_MASK, spawned | hash, word);
}

static void count_down(enum journal_layout counter) {
    uint64_t count = journal_words[counter];
    while (count && !atomic_compare_exchange_weak(&journal_words[counter], &count, count - 1))
        continue;
}

static uint64_t own_word(void) {
    return FLAG(RUNNING) | own_flags | ((uint64_t)process.pid & PID_MASK);
}

void roster_sign_in_again(void) {
    own_seat = take_seat(own_word(), process.summary);
    if (!own_seat)
        journal_add(JOURNAL_WORD_UNSEATED, 1);
    signed_in = true;
}

void roster_sign_in_program(void) {
    own_seat = take_over(FLAG(EXPECTED) | PID_MASK, FLAG(EXPECTED) | process.pid, own_word());
    if (!own_seat)
        own_seat = take_over_spawned(hash_of((const char *)getauxval(AT_EXECFN)), own_word());
    if (own_seat) {
        own_flags = own_seat->word & FLAG(MAIN);
        write_name(own_seat, process.summary);
        signed_in = true;
        return;
    }
    count_down(JOURNAL_WORD_UNSEATED_STARTS);
    own_flags = journal_words[JOURNAL_WORD_PROCESSES] ? 0 : FLAG(MAIN);
    roster_sign_in_again();
}

void roster_sign_in_child(void) {
    own_flags &= FLAG(SANDBOXED);
    roster_sign_in_again();
}

bool roster_is_signed_in(void) {
    return signed_in;
}

void roster_sign_off(void) {
    if (!signed_in || !process_owns_memory())
        return;
    signed_in = false;
    if (own_seat)
        own_seat->word = 0;
    else
        count_down(JOURNAL_WORD_UNSEATED);
}

void roster_explain(enum journal_layout flag) {
    if (!signed_in || !process_owns_memory())
        return;
    own_flags |= (uint64_t)flag << JOURNAL_SEAT_FLAGS_SHIFT;
    if (own_seat)
        own_seat->word |= own_flags;
}

struct announcement roster_announce(const char *path, bool replaces_caller, bool is_vetted) {
    uint64_t word = FLAG(EXPECTED) | (is_vetted ? FLAG(VETTED) : 0) | hash_of(path);
    if (!replaces_caller)
        word |= FLAG(SPAWNED);
    else if (process_owns_memory())
        word |= (own_flags & FLAG(MAIN)) | ((uint64_t)process.pid & PID_MASK);
    else
        word |= (uint64_t)sys(SYS_getpid) & PID_MASK;
    struct seat *seat = take_seat(word, *path ? path : "a program");
    if (!seat)
        journal_add(JOURNAL_WORD_UNSEATED_STARTS, 1);
    return (struct announcement){seat, word, true};
}

void roster_started(struct announcement announcement, long pid) {
    if (announcement.seat)
        replace(announcement.seat, announcement.word, announcement.word | (pid & PID_MASK));
}

void roster_withdraw(struct announcement announcement) {
    if (announcement.is_made && !announcement.seat)
        count_down(JOURNAL_WORD_UNSEATED_STARTS);
    else if (announcement.seat && !replace(announcement.seat, announcement.word, 0))
        take_over_spawned(announcement.word & HASH_MASK, 0);
}

void roster_note_signalled(long pid) {
    uint64_t starting = FLAG(VETTED) | (uint64_t)pid;
    for (struct seat *seat = seats(); seat < seats_end(); seat++) {
        uint64_t word = seat->word;
        if ((word & (FLAG(VETTED) | PID_MASK)) == starting)
            replace(seat, word, word | FLAG(SIGNALLED));
    }
}

void roster_note_death(long pid, int signal) {
    bool was_stopped_from_outside = !(signal_bit(signal) & OWN_DOING_SIGNALS);
    for (struct seat *seat = seats(); seat < seats_end(); seat++) {
        uint64_t word = seat->word, died = word | (uint64_t)signal << JOURNAL_SEAT_SIGNAL_SHIFT;
        if ((word & (SIGNAL_MASK | PID_MASK)) == (uint64_t)pid)
            replace(seat, word, word & FLAG(VETTED) && was_stopped_from_outside ? 0 : died);
    }
}
