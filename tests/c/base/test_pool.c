#include <fenv.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#ifdef _WIN32
#define alarm(seconds) ((void)0)
#else
#include <sys/wait.h>
#endif

#include "base/cpu.h"
#include "base/float_mode.h"
#include "base/threads.h"
#include "support/fixture.h"

enum { MOST_ITEMS = 300, EXPENSIVE = 100000 };

typedef struct team {
  wick_arena *arena;
  wick_threads threads;
} team;

static team team_open(size_t workers) {
  team self = {0};
  wick_options options = {.threads = workers};
  assert_ok(wick_arena_open(&options, &self.arena, &error));
  assert_ok(wick_threads_open(&self.threads, &options, self.arena, &error));
  return self;
}

static void team_close(team *self) {
  wick_threads_close(&self->threads);
  wick_arena_free(self->arena);
}

typedef struct tally {
  size_t workers;
  int visits[MOST_ITEMS];  // not atomic: the pool must order these writes itself
  atomic_int is_busy[WICK_MAX_WORKERS], has_clash;
} tally;

static void visit(const void *job, int64_t begin, int64_t end, size_t worker) {
  tally *self = (tally *)job;
  if (worker >= self->workers || atomic_exchange(&self->is_busy[worker], true))
    self->has_clash = true;
  for (int64_t i = begin; i < end; i++) self->visits[i]++;
  self->is_busy[worker] = false;
}

static bool visits_each_once(const wick_threads *threads, int64_t count, int64_t cycles) {
  tally self = {.workers = threads->hook.workers};
  wick_parallel(threads, count, cycles, visit, &self);
  for (int64_t i = 0; i < MOST_ITEMS; i++) {
    if (self.visits[i] != (i < count)) return false;
  }
  return !self.has_clash;
}

TEST(every_item_is_visited_once_under_stress) {
  static const size_t counts[] = {1, 2, 3, 8, WICK_MAX_WORKERS};
  for (size_t i = 0; i < WICK_COUNT(counts); i++) {
    team self = team_open(counts[i]);
    for (size_t job = 0; job < 8000 / counts[i]; job++) {
      assert_true(visits_each_once(&self.threads, random_between(0, MOST_ITEMS),
                                   (int64_t)1 << random_between(0, 16)));
    }
    team_close(&self);
  }
}

typedef struct meeting {
  atomic_int arrived, faults;
  int expected;
  float sum;     // as the caller rounds it
  bool flushes;  // as the caller does
} meeting;

static float inexact_sum(void) {
  volatile float one = 1, little = 1e-10F;
  return one + little;
}

static bool flushes_subnormals(void) {
  volatile float tiny = 1e-20F, square = tiny * tiny;
  return square == 0;
}

// Returns only once every worker is inside, or never if one fails to come.
static void meet(const void *job, int64_t begin, int64_t end, size_t worker) {
  meeting *self = (meeting *)job;
#ifdef _WIN32
  (void)worker;
#else
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (worker > 0 && !sigismember(&blocked, SIGINT)) self->faults++;
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
  for (size_t i = 0; i < WICK_COUNT(crashes); i++)
    self->faults += sigismember(&blocked, crashes[i]);
#endif
  self->faults += inexact_sum() != self->sum || flushes_subnormals() != self->flushes;
  self->arrived += (int)(end - begin);
  while (self->arrived < self->expected) usleep(100);
}

static bool all_take_part(const wick_threads *threads) {
  meeting self = {.expected = (int)threads->hook.workers,
                  .sum = inexact_sum(),
                  .flushes = flushes_subnormals()};
  alarm(120);  // turns a hang into a failure
  wick_threads_begin(threads);
  wick_parallel(threads, self.expected, EXPENSIVE, meet, &self);
  wick_threads_end(threads);
  alarm(0);
  return self.faults == 0;
}

TEST(sleeping_workers_wake_and_take_no_signals_but_crashes) {
  team self = team_open(4);
  for (int i = 0; i < 10; i++) {
    assert_true(all_take_part(&self.threads));
    usleep(2000);
  }
  team_close(&self);
}

TEST(workers_flush_subnormals_when_the_caller_does) {
#if defined(__x86_64__) || defined(__aarch64__) || defined(__ARM_FP)
  wick_float_mode flushing = WICK_X86 ? 1 << 15 : 1 << 24;
  team self = team_open(3);
  for (int i = 0; i < 4; i++) {
    wick_float_mode_swap(i % 2 ? WICK_FLOAT_MODE_IEEE : flushing);
    assert_true(flushes_subnormals() == (i % 2 == 0));
    assert_true(all_take_part(&self.threads));
  }
  team_close(&self);
#else
  skip();
#endif
}

#ifdef FE_UPWARD
TEST(workers_round_as_the_caller_does_at_each_job) {
  team self = team_open(3);
  for (int i = 0; i < 4; i++) {
    fesetround(i % 2 ? FE_TONEAREST : FE_UPWARD);
    assert_true((inexact_sum() > 1) == (i % 2 == 0));
    assert_true(all_take_part(&self.threads));
  }
  team_close(&self);
}

// Stands for a thread of the application's that rounds upward.
static void run_upward(void *context, wick_task *task, void *job, size_t task_count) {
  (void)context;
  fesetround(FE_UPWARD);
  for (size_t i = 0; i < task_count; i++) task(job, i, 0);
  assert_true(inexact_sum() > 1);
  fesetround(FE_TONEAREST);
}

static void store_sums(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  for (int64_t i = begin; i < end; i++) ((float *)job)[i] = inexact_sum();
}

TEST(a_hooks_threads_get_the_callers_mode_and_then_their_own) {
  float sums[2] = {0};
  assert_int_equal(wick_float_mode_get(), WICK_FLOAT_MODE_IEEE);
  wick_parallel(&(wick_threads){.hook = {.workers = 2, .run = run_upward}}, 2, EXPENSIVE,
                store_sums, sums);
  assert_true(sums[0] == 1 && sums[1] == 1);
}
#endif

static void check_fork(bool child_works) {
#if NO_THREADS_AFTER_FORK
  (void)child_works;
  skip();
#else
  team self = team_open(3);
  assert_true(all_take_part(&self.threads));
  pid_t child = fork();
  if (child == 0) {
    bool is_right = !child_works || all_take_part(&self.threads);
    alarm(120);
    team_close(&self);
    _exit(!is_right);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_true(all_take_part(&self.threads));
  team_close(&self);
#endif
}

TEST(a_forked_child_gets_workers_of_its_own) { check_fork(true); }
TEST(a_forked_child_may_close_without_working) { check_fork(false); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_item_is_visited_once_under_stress),
      cmocka_unit_test(sleeping_workers_wake_and_take_no_signals_but_crashes),
      cmocka_unit_test(workers_flush_subnormals_when_the_caller_does),
#ifdef FE_UPWARD
      cmocka_unit_test(workers_round_as_the_caller_does_at_each_job),
      cmocka_unit_test(a_hooks_threads_get_the_callers_mode_and_then_their_own),
#endif
      cmocka_unit_test(a_forked_child_gets_workers_of_its_own),
      cmocka_unit_test(a_forked_child_may_close_without_working),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
