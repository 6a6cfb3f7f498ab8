#include "finding/streams.h"

#include "finding/finding.h"

#include <stdio.h>

/* From glibc's libio/libio.h. */
enum {
    HAS_USERS_BUFFER = 0x1,
    IS_READ_ONLY = 0x8
};

extern FILE *_IO_list_all;
void _IO_list_lock(void);
void _IO_list_unlock(void);

static bool is_freed(const void *address) {
    struct object object;
    return heap_find((uintptr_t)address, &object) && object.freed;
}

/* Nothing touches a buffer that holds nothing. A read into it has failed already, or never came. */
static bool uses_freed_buffer(const FILE *stream) {
    bool has_output = stream->_IO_write_ptr > stream->_IO_write_base;
    bool has_failed_to_read = stream->_flags & IS_READ_ONLY && stream->_flags & _IO_ERR_SEEN;
    return stream->_flags & HAS_USERS_BUFFER && stream->_fileno >= 0 &&
           (has_output || has_failed_to_read) && is_freed(stream->_IO_buf_base);
}

void streams_check(uintptr_t stream, const char *name, struct call call) {
    const FILE *found = (const FILE *)stream;
    /* A FILE that is itself freed faults in libc, where the report shows it better. */
    if (found && (is_freed(found) || !uses_freed_buffer(found)))
        return;
    uintptr_t buffer = found ? (uintptr_t)found->_IO_buf_base : 0;
    if (!found) {
        _IO_list_lock();
        for (found = _IO_list_all; found && !buffer; found = found->_chain)
            buffer = uses_freed_buffer(found) ? (uintptr_t)found->_IO_buf_base : 0;
        _IO_list_unlock();
    }
    if (buffer)
        finding_check_argument(buffer, name, call);
}
