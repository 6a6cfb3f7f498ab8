/* Code that lies in no module frees an object twice. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(void) {
    /* push rax; call *rsi; pop rdx; ret */
    static const char code[] = "\x50\xff\xd6\x5a\xc3";
    void *(*call)(void *, void *) = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(call, code, sizeof code);
    void *object = call((void *)24, malloc);
    call(object, free);
    call(object, free);
}
