/* A freed object that a variable of each sort still points to. */
#include <stdlib.h>

#define APART __attribute__((noinline))

typedef struct {
    long id;
    unsigned flags : 3;
    char name[16];
} job;

struct request {
    long number;
    job *work;
    long spare[3];
};

job *volatile grid[2][3];
volatile struct {
    int kind;
    union {
        long number;
        job *pointer;
    };
} tagged;
__thread job *volatile per_thread[2];
volatile long sink;

APART static void remember(job *work) {
    static job *volatile last;
    last = grid[1][2] = tagged.pointer = per_thread[1] = work;
}

APART static void *make(size_t size) {
    void *object = calloc(1, size);
    sink++;
    return object;
}

APART void run(volatile struct request by_value) {
    sink = (unsigned char)by_value.work->name[2]; /* USE */
}

/* Leaves its caller's registers alone. */
APART void dispatch(job *work) {
    volatile struct request request = {1, work};
    run(request);
    sink += request.number;
}

int main(void) {
    job *in_register = make(sizeof *in_register); /* ALLOC */
    remember(in_register);
    free(in_register); /* FREE */
    dispatch(in_register);
    remember(in_register);
    return 0;
}
