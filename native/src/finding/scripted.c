#include "finding/scripted.h"

#include "os/check.h"
#include "os/sys.h"
#include "run/journal.h"
#include "trace/script/script.h"

#include <string.h>
#include <unistd.h>

char running_test[MAX_TEST_NAME];

static __thread bool is_printing;

/* The bug may have freed the environment, or a string in it. */
static size_t copy_string(char *to, size_t most, const char *from, uintptr_t *known_page) {
    size_t length = 0;
    for (; length < most && sys_readable_next((uintptr_t)&from[length], known_page) && from[length];
         length++)
        to[length] = from[length];
    to[length] = '\0';
    return length;
}

const char *scripted_test(void) {
    ASSERT_LOCKED();
    static const char VARIABLE[] = "PYTEST_CURRENT_TEST=";
    const size_t prefix = sizeof VARIABLE - 1;
    uintptr_t list_page = 0, text_page = 0;
    char start[sizeof VARIABLE];
    running_test[0] = '\0';
    for (char **entry = environ; sys_readable_next((uintptr_t)entry, &list_page) && *entry;
         entry++) {
        if (copy_string(start, prefix, *entry, &text_page) < prefix ||
            memcmp(start, VARIABLE, prefix) != 0)
            continue;
        size_t length = copy_string(running_test, MAX_TEST_NAME - 1, *entry + prefix, &text_page);
        /* pytest adds the stage, as in "test_cache.py::test_evict (call)". */
        char *stage = memrchr(running_test, ' ', length);
        if (stage && stage[1] == '(')
            *stage = '\0';
        break;
    }
    return *running_test ? running_test : NULL;
}

static void add_frames(struct text *text, const char *name, stack_id stack) {
    text_separate(text);
    text_add(text, "%q:[", name);
    const struct script_frame *frame;
    for (size_t i = 0; (frame = script_frame_at(stack, i)); i++) {
        const char *file = frame->text + strlen(frame->text) + 1;
        journal_vouch(file);
        text_separate(text);
        text_add(text, "[%q,%q,%u]", frame->text, file, (uint64_t)frame->line);
    }
    text_add(text, "]");
}

void scripted_describe(struct text *text, const struct finding *finding) {
    if (scripted_test())
        text_add(text, ",\"test\":%q", running_test);
    stack_id access = finding->moment.stack, release = finding->object.release.stack,
             allocation = finding->object.allocation.stack;
    if (!script_frame_at(access, 0) && !script_frame_at(release, 0) &&
        !script_frame_at(allocation, 0))
        return;
    text_add(text, ",\"script\":{");
    add_frames(text, "access", access);
    add_frames(text, "free", release);
    add_frames(text, "alloc", allocation);
    text_add(text, "}");
}

/* Without us, a bad free would have ended in glibc's abort, if in anything. */
static int signal_of(const struct finding *finding) {
    return finding->signal ? SIGSEGV : SIGABRT;
}

/* Through our own wrapper, which answers with what the program asked for. */
static sighandler_t handler_of(int signal) {
    struct sigaction action = {0};
    sigaction(signal, NULL, &action);
    return action.sa_handler;
}

bool scripted_handles_crash(const struct finding *finding) {
    return script_interpreter_has((uintptr_t)handler_of(signal_of(finding)));
}

void scripted_print_crash(const struct finding *finding) {
    is_printing = true;
    sys_signal_mask(SIG_SETMASK, ALL_SIGNALS & ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS)));
    handler_of(signal_of(finding))(signal_of(finding));
}

bool scripted_is_printing(void) {
    return is_printing;
}
