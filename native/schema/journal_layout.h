/* The journal's header, as indexes of little-endian 64-bit words.
 *
 * This is the only definition: the CLI reads the "NAME = number" lines of this
 * file. docs/journal.md describes the format. Add words; never move one. */
#pragma once

/* Beside the journal of a run by root: the files that it may read, each path ended by NUL. */
#define JOURNAL_VOUCHED_SUFFIX ".vouched"

enum journal_layout {
    JOURNAL_FORMAT = 2,
    JOURNAL_HEADER_BYTES = 8192,

    /* Written by the CLI. */
    JOURNAL_WORD_FORMAT = 0,
    JOURNAL_WORD_WATCHED = 1, /* 1 while a CLI prints events as they come */

    /* Written by the runtime. */
    JOURNAL_WORD_USED = 2,       /* bytes of events reserved after the roster */
    JOURNAL_WORD_PROCESSES = 3,  /* programs in which the runtime started */
    JOURNAL_WORD_FINDINGS = 4,   /* finding events, stored or not */
    JOURNAL_WORD_LOST = 5,       /* events that found no room */
    JOURNAL_WORD_MECHANISMS = 6, /* JOURNAL_MECHANISM_* bits */
    JOURNAL_WORD_SCANS = 7,      /* completed runs of the reclaimer */
    JOURNAL_WORD_SCAN_NS = 8,
    JOURNAL_WORD_LONGEST_PAUSE_NS = 9,
    JOURNAL_WORD_CONCURRENT_SCANS = 10, /* those that began while the other threads ran */
    JOURNAL_WORD_UNGUARDED = 15,        /* objects that --bounds left without a guard */
    JOURNAL_WORD_REOPENED = 32,         /* freed objects that were opened again while pointed to */
    JOURNAL_WORD_LEAST_REOPENED_AGE = 33, /* in later frees */

    /* The roster: seats that lie between the header and the events. Format 1 has none. */
    JOURNAL_WORD_SEATS = 24,           /* written by the CLI */
    JOURNAL_WORD_SEATS_USED = 25,      /* those from here on were never taken */
    JOURNAL_WORD_UNSEATED = 26,        /* processes that found no seat, and have not signed off */
    JOURNAL_WORD_UNSEATED_STARTS = 27, /* programs for which there was none, not yet signed in */
    JOURNAL_MAX_SEATS = 1024,
    JOURNAL_BACKED_SEATS = 64, /* the CLI gives these their disk blocks */
    JOURNAL_SEAT_BYTES = 256,  /* a word, and a name that ends in NUL */
    /* The word, from its lowest bit: a pid, the signal that killed it, flags, the name's hash. */
    JOURNAL_SEAT_PID_BITS = 22,
    JOURNAL_SEAT_SIGNAL_SHIFT = 22,
    JOURNAL_SEAT_FLAGS_SHIFT = 30,
    JOURNAL_SEAT_HASH_SHIFT = 42,
    JOURNAL_SEAT_RUNNING = 1,
    JOURNAL_SEAT_EXPECTED = 2,      /* it is kept for a program that has not signed in yet */
    JOURNAL_SEAT_SPAWNED = 4,       /* which is to have a process of its own */
    JOURNAL_SEAT_VETTED = 8,        /* and was seen to be one that we can check */
    JOURNAL_SEAT_SIGNALLED = 16,    /* and has been sent a signal that kills */
    JOURNAL_SEAT_MAIN = 32,         /* the run's first process */
    JOURNAL_SEAT_SANDBOXED = 64,    /* it installed a seccomp filter */
    JOURNAL_SEAT_INTERRUPTED = 128, /* it ended while the runtime was changing its tables */
    JOURNAL_SEAT_FINDING = 256,     /* a finding ended it, although --keep-going was given */

    /* Shared with the GDB extension. */
    JOURNAL_WORD_DEBUGGEE = 16,         /* the process that it watches */
    JOURNAL_WORD_SUMMONER = 17,         /* a process that waits for it to attach */
    JOURNAL_WORD_RERUN_ALLOCATION = 18, /* the serial number of the object to stop at */
    JOURNAL_WORD_RERUN_FREE = 19,
    JOURNAL_WORD_RERUN_LINEAGE = 20, /* three words: the process to stop in */

    /* Coverage is the sum over the stripes; threads spread over them so as
     * not to share a cache line. */
    JOURNAL_WORD_STRIPES = 512,
    JOURNAL_STRIPE_COUNT = 64,
    JOURNAL_STRIPE_WORDS = 8,
    JOURNAL_STRIPE_PROTECTED = 0,
    JOURNAL_STRIPE_UNPROTECTED = 1,
    JOURNAL_STRIPE_AT_ONCE = 2, /* with --fast: frees that were revoked before they returned */
    JOURNAL_STRIPE_QUEUED = 3,  /* and those that waited for a batch */

    /* The bounds of a process's queue under --fast, which the verdict states. */
    JOURNAL_QUEUE_OBJECTS = 262144,
    JOURNAL_QUEUE_BYTES = 33554432,
    JOURNAL_QUEUE_MILLISECONDS = 100,

    JOURNAL_MECHANISM_GUARD = 1,
    JOURNAL_MECHANISM_UFFD = 2,
    JOURNAL_MECHANISM_MPROTECT = 4,
    JOURNAL_MECHANISM_KML = 8,
};
