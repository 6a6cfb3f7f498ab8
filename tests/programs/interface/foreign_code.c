/* malloc is called from generated code, which has no unwind rules and a wild frame pointer. */
#include "../testing.h"

typedef void *trampoline(size_t size, void *(*allocate)(size_t), uintptr_t frame_pointer);

static const unsigned char code[] = {
    0x55,             /* push %rbp */
    0x48, 0x89, 0xd5, /* mov %rdx, %rbp */
    0xff, 0xd6,       /* call *%rsi */
    0x5d,             /* pop %rbp */
    0xc3,             /* ret */
};

int main(void) {
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    const uintptr_t frame_pointers[] = {0, 8, 0x7ffffffff000, UINTPTR_MAX};
    for (size_t i = 0; i < COUNT(frame_pointers); i++) {
        free(((trampoline *)page)(24, malloc, frame_pointers[i]));
    }
    return 0;
}
