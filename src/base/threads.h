// Splitting work among the caller's threads or the built-in pool.
#ifndef WICK_BASE_THREADS_H
#define WICK_BASE_THREADS_H

#include "base/cancel.h"
#include "base/common.h"
#include "base/memory.h"

#define WICK_MAX_WORKERS 256

typedef struct wick_threads {
  wick_thread_hook hook;
  struct wick_pool *pool;  // NULL with the caller's hook, or with one worker
  wick_cancel *cancel;     // NULL if the caller never cancels
} wick_threads;

// What `threads = 0` stands for. It needs WICK_HAS_SYSTEM.
size_t wick_threads_default_count(void);

wick_status wick_threads_open(wick_threads *threads, const wick_options *options, wick_arena *arena,
                              wick_error *error);
void wick_threads_close(wick_threads *threads);

// These surround each load or run.
void wick_threads_begin(const wick_threads *threads);
void wick_threads_end(const wick_threads *threads);

typedef void wick_range_fn(const void *job, int64_t begin, int64_t end, size_t worker);

// Calls `fn` on ranges that cover 0 to `count`. `item_cycles` is a rough cost, which keeps small
// jobs on the calling thread. Where the ranges end must not change any result, so each runs in the
// caller's floating-point mode.
//
// Once a run is cancelled, the rest of this job and the step's later jobs are left out, and this
// returns false. A step must heed that before it takes an address or a count from a job's results.
bool wick_parallel(const wick_threads *threads, int64_t count, int64_t item_cycles,
                   wick_range_fn *fn, const void *job);

#endif
