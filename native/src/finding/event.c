#include "finding/event.h"

#include "base/bits.h"
#include "finding/scripted.h"
#include "heap/canary.h"
#include "heap/pool_chunk.h"
#include "os/check.h"
#include "os/invocation.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/thread_table.h"
#include "run/journal.h"
#include "trace/module.h"

#include <string.h>

enum {
    /* The count is padded to this width, so that it can be rewritten in place. */
    COUNT_WIDTH = 20
};

static const char *const HOLDER_NAMES[] = {"global", "global", "global",
                                           "heap",   "stack",  "register"};

static uint64_t used_modules[(MAX_MODULES + 1) / WORD_BITS];

static void add_frame(struct text *text, uint16_t module, uintptr_t address) {
    bits_set(used_modules, module);
    if (module == NO_MODULE)
        text_add(text, "[null,%u]", address);
    else
        text_add(text, "[%u,%u]", (uint64_t)module, address - module_get(module)->bias);
}

static void add_thread(struct text *text, uint32_t thread) {
    text_add(text, thread ? ",\"thread\":%u" : ",\"thread\":null", (uint64_t)thread);
    const char *name = thread_table_name(thread);
    if (name)
        text_add(text, ",\"thread_name\":%q", name);
}

static void add_stack(struct text *text, const char *name, struct moment moment,
                      const char *entry) {
    if (!moment.stack && !entry)
        return;
    const struct stack *stack = stack_get(moment.stack);
    text_separate(text);
    text_add(text, "%q:{\"entry\":%q,\"serial\":%u", name,
             entry ? entry : entry_names[stack->entry], moment.serial);
    add_thread(text, moment.thread);
    text_add(text, ",\"frames\":[");
    for (size_t i = 0; i < stack->depth; i++) {
        const struct site *site = site_get(stack->frames[i]);
        text_separate(text);
        add_frame(text, site->module, site->address & ~SITE_UNLOADED);
    }
    text_add(text, "]}");
}

static void add_modules(struct text *text) {
    text_add(text, ",\"modules\":{");
    for (size_t id = NO_MODULE;
         (id = bits_find(used_modules, id + 1, MAX_MODULES, true)) < MAX_MODULES;) {
        const struct module *module = module_get(id);
        journal_vouch(module->path);
        text_separate(text);
        text_add(text, "\"%u\":{\"path\":%q,\"build_id\":%q}", id, module->path,
                 *module->build_id ? module->build_id : NULL);
    }
    text_add(text, "}");
    memset(used_modules, 0, sizeof used_modules);
}

/* Opens a JSON object's members with where `address` lies in `object`. */
static void add_place(struct text *text, const struct object *object, uintptr_t address) {
    text_separate(text);
    text_add(text, "\"size\":%u,\"offset\":%d", object->size, (int64_t)(address - object->address));
}

/* What the CLI needs to find the variable in the debug information. */
static void add_holders_place(struct text *text, const struct holder *holder) {
    if (holder->thread_pointer) {
        uintptr_t inside = (uintptr_t)symbols_executable()->l_ld;
        text_add(text, ",\"thread_local\":{\"offset\":%d,\"executable\":",
                 (int64_t)(holder->address - holder->thread_pointer));
        add_frame(text, module_of(inside), inside);
        text_add(text, "}");
    }
    if (holder->kind == HOLDER_STACK)
        text_add(text, ",\"slot\":%u", holder->address);
    text_add(text, ",\"calls\":[");
    for (size_t i = 0; i < holder->call_count; i++) {
        const struct holder_call *call = &holder->calls[i];
        text_separate(text);
        text_add(text, "{\"sp\":%u,\"fp\":%u,\"cfa\":%u,\"frame\":", call->sp, call->fp, call->cfa);
        add_frame(text, site_get(call->site)->module, site_get(call->site)->address);
        text_add(text, "}");
    }
    text_add(text, "]");
}

static void add_holder(struct text *text, const struct holder *holder) {
    text_separate(text);
    text_add(text, "{\"kind\":%q,\"points_to\":%u", HOLDER_NAMES[holder->kind], holder->points_to);
    if (holder->kind == HOLDER_GLOBAL) {
        text_add(text, ",\"frame\":");
        add_frame(text, module_of(holder->address), holder->address);
    } else if (holder->kind == HOLDER_MAPPING) {
        text_add(text, ",\"address\":%u", holder->address);
    } else if (holder->kind == HOLDER_HEAP) {
        add_place(text, &holder->owner, holder->address);
        add_stack(text, "alloc", holder->owner.allocation, NULL);
    } else {
        add_thread(text, holder->thread);
        add_holders_place(text, holder);
    }
    if (holder->register_name)
        text_add(text, ",\"name\":%q", holder->register_name);
    text_add(text, "}");
}

static void add_holders(struct text *text, const struct holders *holders) {
    text_add(text, ",\"holders_total\":%u,\"holders\":[", holders->total);
    for (size_t i = 0; i < holders->count; i++)
        add_holder(text, &holders->list[i]);
    text_add(text, "]");
}

static void add_stale_write(struct text *text, uintptr_t written) {
    struct object stale;
    if (!heap_could_be_stale_write(written, &stale))
        return;
    text_add(text, ",\"stale_write_to\":{");
    if (stale.address) {
        text_add(text, "\"size\":%u", stale.size);
        add_stack(text, "alloc", stale.allocation, NULL);
        add_stack(text, "free", stale.release, NULL);
    }
    text_add(text, "}");
}

static void add_objects(struct text *text, const struct finding *finding) {
    const struct object *object = &finding->object;
    /* The plain heap forgets the size of what is freed. */
    if (object->address && (object->record || object->release.stack || !object->freed)) {
        text_add(text, ",\"object\":{\"address\":%u", object->address);
        add_place(text, object, finding->address);
        const struct pool_chunk *chunk = pool_chunk_of(object->address, object->allocation.serial);
        if (chunk)
            text_add(text, ",\"pool\":%u", chunk->pool);
        text_add(text, "}");
    } else {
        text_add(text, ",\"object\":null");
    }
    if (finding->overrun_of.address) {
        text_add(text, ",\"overrun_of\":{");
        add_place(text, &finding->overrun_of,
                  finding->overrun_address ? finding->overrun_address : finding->address);
        add_stack(text, "alloc", finding->overrun_of.allocation, NULL);
        text_add(text, "}");
    }
    if (finding->noticed && finding->kind == FINDING_HEAP_OVERFLOW)
        add_stale_write(text, finding->address);
    if (finding->signal && finding->signal->si_signo == SIGBUS &&
        finding->signal->si_code == BUS_MCEERR_AR)
        text_add(text, ",\"poisoned\":true");
}

static void add_number_or_null(struct text *text, const char *name, bool is_known, int64_t number) {
    text_separate(text);
    text_add(text, is_known ? "%q:%d" : "%q:null", name, number);
}

static void add_call(struct text *text, const struct finding *finding) {
    const struct extent_of_call *call = &finding->libc_call;
    const struct mismatch *mismatch = &finding->mismatch;
    if (call->bytes) {
        text_add(text, ",\"libc_call\":{\"system\":%s", call->is_system ? "true" : "false");
        add_number_or_null(text, "start", finding->object.address,
                           call->start - finding->object.address);
        text_add(text, call->bytes == UNKNOWN_BYTES ? "}" : ",\"bytes\":%u}", call->bytes);
    }
    if (mismatch->is_known) {
        text_add(text, ",\"mismatch\":{\"size\":%u", mismatch->size);
        add_number_or_null(text, "alignment", mismatch->alignment, mismatch->alignment);
        add_number_or_null(text, "new_alignment", mismatch->new_alignment, mismatch->new_alignment);
        text_add(text, "}");
    }
}

/* An address that no page can have comes with no fault address, so the registers must tell. */
static bool followed_canary(const struct finding *crash) {
    bool found = false;
    for (int i = 0; crash->signal->si_code == SI_KERNEL && i < REGISTER_COUNT; i++)
        found |= canary_resembles(context_registers(crash->context)[i]);
    return found;
}

static void add_if_known(struct text *text, const char *name, const char *value) {
    if (value)
        text_add(text, ",%q:%q", name, value);
}

/* The CLI decodes the width of the access from it. */
static void add_instruction(struct text *text, const ucontext_t *context) {
    text_add(text, ",\"instruction\":\"");
    uint8_t byte;
    for (size_t i = 0; i < LONGEST_INSTRUCTION && sys_try_copy(&byte, context_pc(context) + i, 1);
         i++)
        text_add(text, "%x%x", (uint64_t)byte / 16, (uint64_t)byte % 16);
    text_add(text, "\"");
}

static void format_count(char field[COUNT_WIDTH + 1], uint64_t count) {
    struct text text = {field, 0, COUNT_WIDTH};
    text_add(&text, "%u", count);
    while (text.length < COUNT_WIDTH)
        text_add(&text, " ");
}

size_t event_write_finding(const struct finding *finding, const struct holders *holders,
                           const char *core) {
    ASSERT_LOCKED();
    struct text *text = journal_begin("finding");
    char count[COUNT_WIDTH + 1];
    format_count(count, greater(finding->count, 1));
    text_add(text, ",\"count\":%s", count);
    size_t count_offset = text->length - COUNT_WIDTH;

    text_add(text, ",\"kind\":%q,\"access\":%q,\"address\":%u", kind_name(finding->kind),
             access_name(finding->access), finding->address);
    invocation_describe(text);
    add_objects(text, finding);
    add_call(text, finding);
    if (finding->from_canary)
        text_add(text, ",\"from_canary\":true");
    add_if_known(text, "region", finding->region);
    add_if_known(text, "noticed", finding->noticed);
    add_if_known(text, "leak_kind", finding->leak_kind);
    add_if_known(text, "core", core);
    if (finding->signal)
        add_instruction(text, finding->context);
    if (finding->absorbed)
        text_add(text, ",\"absorbed\":true");
    if (finding->kind == FINDING_LEAK)
        text_add(text, ",\"bytes\":%u,\"indirect_bytes\":%u", finding->bytes,
                 finding->indirect_bytes);
    scripted_describe(text, finding);
    text_add(text, ",\"stacks\":{");
    add_stack(text, "access", finding->moment, finding->call_name);
    add_stack(text, "free", finding->object.release, NULL);
    add_stack(text, "alloc", finding->object.allocation, NULL);
    text_add(text, "}");
    if (holders)
        add_holders(text, holders);
    add_modules(text);
    size_t position = journal_commit();
    return position ? position + count_offset : 0;
}

void event_update_count(size_t position, uint64_t count) {
    char field[COUNT_WIDTH + 1];
    format_count(field, count);
    if (position)
        journal_patch(position, field, COUNT_WIDTH);
}

void event_write_crash(const struct finding *crash) {
    struct moment moment = finding_moment(stack_of_fault(crash->context));
    const siginfo_t *info = crash->signal;
    struct text *text = journal_begin("crash");
    if (followed_canary(crash))
        text_add(text, ",\"from_canary\":true");
    if (info->si_code > 0) {
        add_if_known(text, "access", access_name(access_of_fault(crash->context)));
        add_instruction(text, crash->context);
    }
    text_add(text, ",\"signal\":%d", (int64_t)info->si_signo);
    /* The processor gives no address for a non-canonical one, and a sent signal has none. */
    if (info->si_code > 0 && info->si_code != SI_KERNEL && info->si_signo != SIGSYS)
        text_add(text, ",\"address\":%u", (uintptr_t)info->si_addr);
    text_add(text, ",\"stacks\":{");
    add_stack(text, "access", moment, NULL);
    text_add(text, "}");
    add_modules(text);
    journal_commit();
}
