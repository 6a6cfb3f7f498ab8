/* The journal's header, as indexes of little-endian 64-bit words.
 *
 * This is the only definition: the CLI reads the "NAME = number" lines of this
 * file. docs/journal.md describes the format. Add words; never move one. */
#pragma once

enum journal_layout {
    JOURNAL_FORMAT = 1,
    JOURNAL_HEADER_BYTES = 8192,

    /* Written by the CLI. */
    JOURNAL_WORD_FORMAT = 0,
    JOURNAL_WORD_WATCHED = 1, /* 1 while a CLI prints events as they come */

    /* Written by the runtime. */
    JOURNAL_WORD_USED = 2,       /* bytes of events reserved after the header */
    JOURNAL_WORD_PROCESSES = 3,  /* programs in which the runtime started */
    JOURNAL_WORD_FINDINGS = 4,   /* finding events, stored or not */
    JOURNAL_WORD_LOST = 5,       /* events that found no room */
    JOURNAL_WORD_MECHANISMS = 6, /* JOURNAL_MECHANISM_* bits */
    JOURNAL_WORD_SCANS = 7,      /* completed runs of the reclaimer */
    JOURNAL_WORD_SCAN_NS = 8,
    JOURNAL_WORD_LONGEST_PAUSE_NS = 9,
    JOURNAL_WORD_CONCURRENT_SCANS = 10, /* those that began while the other threads ran */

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

    JOURNAL_MECHANISM_GUARD = 1,
    JOURNAL_MECHANISM_UFFD = 2,
    JOURNAL_MECHANISM_MPROTECT = 4,
    JOURNAL_MECHANISM_KML = 8,
};
