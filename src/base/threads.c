#include "base/threads.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/platform.h"
#include "base/pool.h"

// A hand-over costs some hundreds of cycles, and moves the data to another core's cache besides.
// Several tasks for each worker let a fast one take over from a slow one, which pays only for
// longer ones.
enum { SMALLEST_TASK_CYCLES = 4000, SMALLEST_EXTRA_TASK_CYCLES = 16000 };
enum { TASKS_PER_WORKER = 16, ROUND_CYCLES = 1 << 27 };

#if WICK_HAS_SYSTEM
size_t wick_threads_default_count(void) {
  return (size_t)wick_min((int64_t)wick_platform_cpu_count(), WICK_MAX_WORKERS);
}
#endif

wick_status wick_threads_open(wick_threads *threads, const wick_options *options, wick_arena *arena,
                              wick_error *error) {
  *threads = (wick_threads){.hook.workers = 1};
  if (options->should_cancel) {
    threads->cancel = WICK_NEW(arena, wick_cancel, 1);
    if (!threads->cancel) return wick_memory_failure(arena->memory, error);
    *threads->cancel = (wick_cancel){.should_cancel = options->should_cancel,
                                     .context = options->cancel_context,
                                     .round_cycles = ROUND_CYCLES};
  }
  if (options->thread_hook) {
    threads->hook = *options->thread_hook;
    return WICK_OK;
  }
#if WICK_HAS_SYSTEM
  size_t workers = options->threads ? options->threads : wick_threads_default_count();
  if (workers == 1) return WICK_OK;
  threads->pool = wick_pool_open(arena, workers, &threads->hook);
  return threads->pool ? WICK_OK : wick_memory_failure(arena->memory, error);
#else
  return WICK_OK;
#endif
}

void wick_threads_close(wick_threads *threads) {
#if WICK_HAS_SYSTEM
  if (threads->pool) wick_pool_close(threads->pool);
#endif
  threads->pool = NULL;
}

void wick_threads_begin(const wick_threads *threads) {
  if (threads->cancel) threads->cancel->is_cancelled = false;
  if (threads->hook.begin) threads->hook.begin(threads->hook.context);
}

void wick_threads_end(const wick_threads *threads) {
  if (threads->hook.end) threads->hook.end(threads->hook.context);
}

typedef struct split_job {
  wick_range_fn *fn;
  const void *job;
  int64_t first, count, tasks;
  wick_float_mode mode;  // the caller's
} split_job;

static int64_t task_start(const split_job *split, int64_t task) {
  return split->first + split->count / split->tasks * task +
         split->count % split->tasks * task / split->tasks;
}

static void run_range(void *job, size_t task, size_t worker) {
  const split_job *split = job;
  wick_float_mode own = WICK_DEVICE ? 0 : wick_float_mode_swap(split->mode);
  split->fn(split->job, task_start(split, (int64_t)task), task_start(split, (int64_t)task + 1),
            worker);
  if (!WICK_DEVICE) wick_float_mode_swap(own);  // the thread may be the application's
}

static void run_round(const wick_threads *threads, split_job *split, int64_t item_cycles) {
  int64_t workers = (int64_t)threads->hook.workers;
  int64_t cycles = wick_size_mul(split->count, item_cycles);
  int64_t tasks = wick_min(cycles / SMALLEST_EXTRA_TASK_CYCLES, workers * TASKS_PER_WORKER);
  tasks = wick_max(tasks, wick_min(cycles / SMALLEST_TASK_CYCLES, workers));
  if (tasks > workers) tasks -= tasks % workers;
  split->tasks = wick_min(tasks, split->count);
  if (workers == 1 || split->tasks < 2) {
    split->fn(split->job, split->first, split->first + split->count, 0);
  } else {
    if (!WICK_DEVICE) split->mode = wick_float_mode_get();
    threads->hook.run(threads->hook.context, run_range, split, (size_t)split->tasks);
  }
}

bool wick_parallel(const wick_threads *threads, int64_t count, int64_t item_cycles,
                   wick_range_fn *fn, const void *job) {
  wick_cancel *cancel =
      !WICK_DEVICE && threads->cancel && threads->cancel->may_cut_jobs ? threads->cancel : NULL;
  int64_t cycles = wick_max(item_cycles, 1), round = count;
  if (cancel) round = wick_max(cancel->round_cycles / cycles, 1) * (int64_t)threads->hook.workers;
  for (int64_t first = 0; first < count; first += round) {
    if (cancel && (first ? wick_cancel_poll(cancel) : cancel->is_cancelled)) return false;
    run_round(threads, &(split_job){fn, job, first, wick_min(round, count - first), 1, 0}, cycles);
  }
  return true;
}
