/* The descriptor: a table of names that says where the runtime's tables are and how they are laid
 * out, so that the GDB extension needs no debug information and has no layout of its own.
 *
 * Moving or widening a field needs no change here. Raise the version, and the extension's, when a
 * name goes or changes its meaning. */
#include "finding/debug.h"
#include "finding/debug_notice.h"
#include "finding/scripted.h"
#include "heap/aliased/view.h"
#include "heap/large/large.h"
#include "heap/plain/plain.h"
#include "heap/saved_contents.h"
#include "heap/sparse/cell.h"
#include "os/thread.h"
#include "os/thread_table.h"
#include "run/coverage.h"
#include "run/journal.h"
#include "run/options.h"
#include "trace/module.h"

enum {
    DESCRIPTOR_VERSION = 1
};

struct item {
    char name[48];
    /* A constant; or an offset or an address, with the size of what is there. */
    uint64_t value, size;
};

struct descriptor {
    char magic[24];
    uint64_t version;
    /* Up to one with an empty name. */
    struct item items[256];
};

/* clang-format off */
#define VALUE(name, value) {name, value, 0}
#define GLOBAL(name, variable) {name, (uintptr_t)&(variable), sizeof(variable)}
#define STRUCT(type) {#type, 0, sizeof(struct type)}
#define FIELD_AS(type, name, member) \
    {#type "." name, offsetof(struct type, member), sizeof(__typeof__(((struct type *)0)->member))}
#define FIELD(type, member) FIELD_AS(type, #member, member)
#define FINDING_FIELD(member) FIELD_AS(debug_finding, #member, finding.member)
#define REGION(name, id) VALUE("region:" name, REGION_##id)
#define WORD(name, id) VALUE("journal:" name, JOURNAL_WORD_##id)
#define SHAPE(name, field) {"shape:" name, SHAPE_##field##_SHIFT, SHAPE_##field##_BITS}
#define ENTRY(id, name) VALUE("entry:" name, ENTRY_##id),
#define NOTICE(id, name) VALUE("notice:" name, NOTICE_##id),

EXPORT struct descriptor dangzero_descriptor = {"dangzero descriptor", DESCRIPTOR_VERSION, {
    VALUE("granule", GRANULE),
    GLOBAL("allocation_serial", allocation_serial),
    GLOBAL("running_test", running_test),
    GLOBAL("sample", options.sample),

    GLOBAL("regions", regions), STRUCT(region), FIELD(region, base), FIELD(region, used),
    REGION("aliases", ALIASES), REGION("spans", SPANS), REGION("plain", PLAIN),
    REGION("large", LARGE), REGION("spare", SPARE), REGION("records", RECORDS),
    REGION("views", VIEWS), REGION("plain_spans", PLAIN_SPANS),
    REGION("plain_states", PLAIN_STATES), REGION("large_units", LARGE_UNITS),
    REGION("large_objects", LARGE_OBJECTS), REGION("sites", SITES), REGION("stacks", STACKS),
    REGION("modules", MODULES),

    STRUCT(record), FIELD(record, shape), FIELD(record, allocated), FIELD(record, freed),
    SHAPE("state", STATE), SHAPE("start", START), SHAPE("size", SIZE),
    SHAPE("alloc_thread", ALLOC_THREAD), SHAPE("free_thread", FREE_THREAD),
    VALUE("record:live", RECORD_LIVE), VALUE("record:freed", RECORD_FREED),
    VALUE("record:tail", RECORD_TAIL), VALUE("moment_stack_bits", MOMENT_STACK_BITS),

    VALUE("view_bytes", VIEW_BYTES),
    STRUCT(view), FIELD_AS(view, "span", memory.span), FIELD(view, reach), FIELD(view, state),
    VALUE("view:owned", VIEW_OWNED), VALUE("view:idle", VIEW_IDLE),

    GLOBAL("large_count", large_count), VALUE("large_unit", LARGE_UNIT),
    STRUCT(large), FIELD(large, record), FIELD(large, address), FIELD(large, size),

    VALUE("plain_span_bytes", PLAIN_SPAN_BYTES), VALUE("plain_max_slots", PLAIN_MAX_SLOTS),
    STRUCT(plain_span), FIELD(plain_span, slot_size), FIELD(plain_span, frontier),
    VALUE("slot:max_slack", SLOT_MAX_SLACK), VALUE("slot:freed", SLOT_FREED),
    VALUE("slot:quarantined", SLOT_QUARANTINED),

    REGION("sparse", SPARSE), REGION("tracts", SPARSE_TRACTS), REGION("cells", SPARSE_CELLS),
    VALUE("cell_bytes", CELL_BYTES), VALUE("tract_cells", TRACT_CELLS),
    STRUCT(tract), FIELD(tract, run_cells), FIELD(tract, first),
    STRUCT(cell), FIELD(cell, allocated), FIELD(cell, freed), FIELD(cell, size),
    FIELD(cell, granules), FIELD(cell, alloc_thread), FIELD(cell, free_thread), FIELD(cell, state),
    VALUE("cell:live", CELL_LIVE), VALUE("cell:freed", CELL_FREED),

    VALUE("stack_unit", STACK_UNIT), VALUE("entry_count", ENTRY_COUNT), ENTRIES(ENTRY)
    STRUCT(stack), FIELD(stack, entry), FIELD(stack, depth), FIELD_AS(stack, "frame", frames[0]),
    VALUE("kept_with_script", KEPT_WITH_SCRIPT),
    STRUCT(site), FIELD(site, address), FIELD(site, module), VALUE("site_unloaded", SITE_UNLOADED),
    STRUCT(module), FIELD(module, bias), FIELD(module, path), FIELD(module, build_id),

    REGION("saved_contents", SAVED_CONTENTS), GLOBAL("contents_are_wanted", contents_are_wanted),
    GLOBAL("contents_next_position", contents_next_position),
    VALUE("contents_ring_bytes", CONTENTS_RING_BYTES),
    VALUE("contents_max_saved", CONTENTS_MAX_SAVED),
    FIELD(contents, directory), FIELD(contents, ring),
    STRUCT(saved), FIELD(saved, serial), FIELD(saved, size),

    REGION("threads", THREADS), STRUCT(thread_entry), FIELD(thread_entry, tid),
    FIELD(thread_entry, inherited), FIELD(thread_entry, own), FIELD(thread_entry, signal_stack),
    FIELD(thread_entry, signal_stack_size),

    GLOBAL("state", debug_state), STRUCT(debug_state), FIELD(debug_state, stops_at_frees),
    FIELD(debug_state, watched), FIELD(debug_state, lineage), FIELD(debug_state, mode),
    FIELD(debug_state, finding_count), FIELD(debug_state, findings),

    STRUCT(debug_finding), FIELD(debug_finding, thread), FIELD(debug_finding, pc),
    FIELD(debug_finding, sp), FIELD(debug_finding, call_name), FIELD(debug_finding, region),
    FIELD(debug_finding, noticed), FINDING_FIELD(kind), FINDING_FIELD(access),
    FINDING_FIELD(address), FINDING_FIELD(object), FINDING_FIELD(overrun_of),
    FINDING_FIELD(moment), FINDING_FIELD(absorbed), FINDING_FIELD(overrun_address),
    FINDING_FIELD(libc_call), FINDING_FIELD(mismatch), FINDING_FIELD(from_canary),
    STRUCT(extent_of_call), FIELD(extent_of_call, start), FIELD(extent_of_call, bytes),
    STRUCT(mismatch), FIELD(mismatch, is_known), FIELD(mismatch, size), FIELD(mismatch, alignment),
    FIELD(mismatch, new_alignment),
    STRUCT(object), FIELD(object, address), FIELD(object, size), FIELD(object, freed),
    FIELD(object, record), FIELD(object, allocation), FIELD(object, release),
    STRUCT(moment), FIELD(moment, stack), FIELD(moment, thread), FIELD(moment, serial),
#define KIND(id, name, ...) VALUE("kind:" name, FINDING_##id),
#define ACCESS(id, name) VALUE("access:" name, ACCESS_##id),
#include "schema/kinds.def"

    STRUCT(notice), FIELD(notice, kind), FIELD(notice, stack), FIELD(notice, address),
    FIELD(notice, serial), FIELD(notice, answered), NOTICES(NOTICE)

    GLOBAL("journal", journal_words), WORD("debuggee", DEBUGGEE), WORD("summoner", SUMMONER),
    WORD("rerun_alloc", RERUN_ALLOCATION), WORD("rerun_free", RERUN_FREE),
    WORD("rerun_lineage", RERUN_LINEAGE), WORD("used", USED),
}};
/* clang-format on */
