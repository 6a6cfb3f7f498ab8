/* A thread-safe slab for the pool tests. */
#pragma once

#include "../../programs/testing.h"

#include <dangzero.h>

struct slab {
    size_t size;
    void **free_list;
    pthread_mutex_t lock;
};

static inline void slab_push(struct slab *slab, void **chunk) {
    pthread_mutex_lock(&slab->lock);
    *chunk = slab->free_list;
    slab->free_list = chunk;
    pthread_mutex_unlock(&slab->lock);
}

static inline void **slab_pop(struct slab *slab) {
    pthread_mutex_lock(&slab->lock);
    void **chunk = slab->free_list;
    if (chunk != NULL) {
        slab->free_list = *chunk;
    }
    pthread_mutex_unlock(&slab->lock);
    return chunk ? chunk : calloc(1, slab->size);
}

static inline char *slab_alloc(struct slab *slab) {
    return dangzero_pool_alloc(slab, slab_pop(slab), slab->size);
}

static inline void slab_free(struct slab *slab, void *object) {
    void **chunk = dangzero_pool_free(slab, object);
    if (chunk != NULL) {
        slab_push(slab, chunk);
    }
}
