// sync.h says what each of these is.
#ifndef WICK_BASE_SYNC_POSIX_H
#define WICK_BASE_SYNC_POSIX_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

typedef atomic_uint wick_atomic;

static inline unsigned wick_atomic_read(wick_atomic *x) { return atomic_load(x); }
static inline void wick_atomic_prepare(wick_atomic *x, unsigned value) {
  atomic_store_explicit(x, value, memory_order_relaxed);
}
static inline unsigned wick_atomic_add(wick_atomic *x, int step) {
  return atomic_fetch_add(x, (unsigned)step);
}
static inline bool wick_atomic_replace(wick_atomic *x, unsigned *seen, unsigned value) {
  return atomic_compare_exchange_weak(x, seen, value);
}

typedef struct wick_thread {
  void (*main)(struct wick_thread *self);
  pthread_t handle;
} wick_thread;

static inline void *wick_thread_enter(void *thread) {
  ((wick_thread *)thread)->main(thread);
  return NULL;
}

// Signals are the application's to handle, on its own threads. But a fault goes to the thread that
// made it, and if blocked there, ends the process without the application's handler.
static inline bool wick_thread_start(wick_thread *thread) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < WICK_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  bool has_started = pthread_create(&thread->handle, NULL, wick_thread_enter, thread) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

static inline void wick_thread_join(wick_thread *thread) { pthread_join(thread->handle, NULL); }
static inline void wick_thread_yield(void) { sched_yield(); }

static inline void wick_thread_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

typedef struct wick_monitor {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
} wick_monitor;

static inline void wick_monitor_open(wick_monitor *self) {
  *self = (wick_monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}
static inline void wick_monitor_close(wick_monitor *self) {
  pthread_cond_destroy(&self->condition);
  pthread_mutex_destroy(&self->mutex);
}
static inline void wick_monitor_lock(wick_monitor *self) { pthread_mutex_lock(&self->mutex); }
static inline void wick_monitor_unlock(wick_monitor *self) { pthread_mutex_unlock(&self->mutex); }
static inline void wick_monitor_wait(wick_monitor *self) {
  pthread_cond_wait(&self->condition, &self->mutex);
}
static inline void wick_monitor_wake_all(wick_monitor *self) {
  pthread_cond_broadcast(&self->condition);
}

static inline int64_t wick_process(void) { return getpid(); }

#endif
