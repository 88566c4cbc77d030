// The built-in thread pool as a hook, for sessions that take turns on one set of threads.
#ifndef WICK_HOST_SHARED_POOL_H
#define WICK_HOST_SHARED_POOL_H

#include "wick/wick.h"

typedef struct wick_shared_pool wick_shared_pool;

// `threads` is as in wick_options. No two runs on the hook may overlap, but any thread may make
// one.
wick_status wick_shared_pool_open(size_t threads, wick_shared_pool **pool, wick_error *error);

// NULL if the calling thread is to work alone.
const wick_thread_hook *wick_shared_pool_hook(const wick_shared_pool *pool);

// Close what uses its hook first. NULL is ignored.
void wick_shared_pool_close(wick_shared_pool *pool);

#endif
