// The caller is worker 0. Each worker starts on its own stretch of the tasks, so that it meets the
// same rows from one layer to the next, and then helps with the others'. The caller waits only for
// workers that joined the job, so one that is asleep or has lost its CPU delays nobody.
#include "base/pool.h"

#include <string.h>

#include "base/sync.h"

#if WICK_HAS_SYSTEM

enum { SPIN_NANOSECONDS = 300000, SPINS_PER_YIELD = 256 };

// The gate counts the workers inside the job in its low bits, and the jobs above the open bit.
enum { GATE_INSIDE = 0xFFF, GATE_OPEN = 0x1000, GATE_NEXT_JOB = 0x2000 };

typedef struct pool_worker {
  _Alignas(WICK_ALIGNMENT) wick_thread thread;
  // Tasks not yet taken: the owner takes from the front (low half), the others from the back.
  wick_atomic tasks;
  wick_pool *pool;
} pool_worker;

struct wick_pool {
  _Alignas(WICK_ALIGNMENT) wick_atomic gate;
  wick_atomic stopping;
  wick_task *task;
  void *job;
  _Alignas(WICK_ALIGNMENT) wick_atomic sleepers;
  size_t count, started;  // `started` counts the caller, and is 0 before the first job
  int64_t process;
  wick_monitor dormitory;
  pool_worker workers[];
};

static void relax(unsigned spins) {
  if (spins % SPINS_PER_YIELD == 0) wick_thread_yield();
  wick_thread_pause();
}

static bool take_task(pool_worker *from, bool is_owner, size_t *task) {
  unsigned tasks = wick_atomic_read(&from->tasks);
  for (;;) {
    unsigned front = tasks & 0xFFFF, back = tasks >> 16;
    if (front == back) return false;
    *task = is_owner ? front : back - 1;
    if (wick_atomic_replace(&from->tasks, &tasks, is_owner ? tasks + 1 : tasks - 0x10000))
      return true;
  }
}

static void work(wick_pool *pool, size_t worker) {
  for (size_t i = 0, task = 0; i < pool->count; i++) {
    pool_worker *from = &pool->workers[(worker + i) % pool->count];
    while (take_task(from, i == 0, &task)) pool->task(pool->job, task, worker);
  }
}

static bool has_news(wick_pool *pool, unsigned last_job) {
  return wick_atomic_read(&pool->gate) / GATE_NEXT_JOB != last_job ||
         wick_atomic_read(&pool->stopping);
}

static void await_news(wick_pool *pool, unsigned last_job) {
  int64_t deadline = 0;
  for (unsigned spins = 1; !has_news(pool, last_job); spins++) {
    relax(spins);
    if (spins % SPINS_PER_YIELD != 0) continue;
    int64_t now = wick_platform_nanoseconds();
    if (deadline == 0) deadline = now + SPIN_NANOSECONDS;
    if (now < deadline) continue;
    wick_monitor_lock(&pool->dormitory);
    wick_atomic_add(&pool->sleepers, 1);
    while (!has_news(pool, last_job)) wick_monitor_wait(&pool->dormitory);
    wick_atomic_add(&pool->sleepers, -1);
    wick_monitor_unlock(&pool->dormitory);
  }
}

static void worker_main(wick_thread *thread) {
  pool_worker *self = (pool_worker *)thread;
  wick_pool *pool = self->pool;
  for (unsigned last_job = 0; !wick_atomic_read(&pool->stopping);) {
    await_news(pool, last_job);
    unsigned gate = wick_atomic_read(&pool->gate);
    while ((gate & GATE_OPEN) && !wick_atomic_replace(&pool->gate, &gate, gate + 1)) {
    }
    last_job = gate / GATE_NEXT_JOB;
    if (!(gate & GATE_OPEN)) continue;
    work(pool, (size_t)(self - pool->workers));
    wick_atomic_add(&pool->gate, -1);
  }
}

static void start_threads(wick_pool *pool) {
  pool->process = wick_process();
  pool->started = 1;
  wick_atomic_prepare(&pool->sleepers, 0);
  wick_monitor_open(&pool->dormitory);
  for (; pool->started < pool->count; pool->started++) {
    pool_worker *worker = &pool->workers[pool->started];
    worker->pool = pool;
    worker->thread.main = worker_main;
    if (!wick_thread_start(&worker->thread)) break;
  }
}

static void wake_sleepers(wick_pool *pool) {
  if (wick_atomic_read(&pool->sleepers) == 0) return;
  wick_monitor_lock(&pool->dormitory);
  wick_monitor_wake_all(&pool->dormitory);
  wick_monitor_unlock(&pool->dormitory);
}

// wick_parallel makes far fewer than the 65,535 tasks that a worker's range can hold.
static void run_job(void *context, wick_task *task, void *job, size_t task_count) {
  wick_pool *pool = context;
  if (pool->started == 0) start_threads(pool);
  for (size_t i = 0; i < pool->count; i++) {
    size_t front = task_count * i / pool->count, back = task_count * (i + 1) / pool->count;
    wick_atomic_prepare(&pool->workers[i].tasks, (unsigned)(back << 16 | front));
  }
  pool->task = task;
  pool->job = job;
  wick_atomic_add(&pool->gate, GATE_NEXT_JOB + GATE_OPEN);
  wake_sleepers(pool);
  work(pool, 0);
  unsigned gate = wick_atomic_add(&pool->gate, -GATE_OPEN);
  for (unsigned spins = 1; gate & GATE_INSIDE; spins++) {
    relax(spins);
    gate = wick_atomic_read(&pool->gate);
  }
}

// A child process has none of its parent's threads.
static void forget_threads_after_fork(void *context) {
  wick_pool *pool = context;
  if (pool->started && pool->process != wick_process()) pool->started = 0;
}

wick_pool *wick_pool_open(wick_arena *arena, size_t workers, wick_thread_hook *hook) {
  size_t size = sizeof(wick_pool) + workers * sizeof(pool_worker);
  wick_pool *pool = wick_arena_data(arena, (int64_t)size);
  if (!pool) return NULL;
  memset(pool, 0, size);
  pool->count = workers;
  *hook = (wick_thread_hook){.size = sizeof *hook,
                             .context = pool,
                             .workers = workers,
                             .run = run_job,
                             .begin = forget_threads_after_fork};
  return pool;
}

void wick_pool_close(wick_pool *pool) {
  forget_threads_after_fork(pool);
  if (pool->started == 0) return;
  wick_atomic_add(&pool->stopping, 1);
  wake_sleepers(pool);
  for (size_t i = 1; i < pool->started; i++) wick_thread_join(&pool->workers[i].thread);
  wick_monitor_close(&pool->dormitory);
}

#endif
