#include <pthread.h>
#include <stdatomic.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "support/fixture.h"

enum { HOOK_WORKERS = 5 };

typedef struct hook_log {
  size_t begun, ended, jobs;
} hook_log;

static void begin(void *context) { ((hook_log *)context)->begun++; }
static void end(void *context) { ((hook_log *)context)->ended++; }

// Last task first, and each on another worker.
static void run_backwards(void *context, wick_task *task, void *job, size_t task_count) {
  hook_log *log = context;
  assert_int_equal(log->begun, log->ended + 1);
  log->jobs++;
  for (size_t i = task_count; i-- > 0;) task(job, i, (i + log->jobs) % HOOK_WORKERS);
}

TEST(the_hook_does_the_work_between_begin_and_end) {
  hook_log log = {0};
  wick_thread_hook hook = {sizeof hook, &log, HOOK_WORKERS, run_backwards, begin, end};
  wick_options options = {.size = sizeof options, .thread_hook = &hook, .threads = 1};
  runner self = runner_of(fixtures[CNN].path, &options);
  assert_true(log.begun == 1 && log.ended == 1);
  log.jobs = 0;
  assert_true(answers_right(self, &fixtures[CNN]));
  assert_true(log.begun == 2 && log.ended == 2 && log.jobs > 0);
  runner_close(self);
  wick_source bad = {.path = fixtures[CNN].answers};
  assert_int_equal(wick_model_load(&bad, &options, &self.model, NULL), WICK_BAD_FILE);
  assert_int_equal(log.begun, log.ended);
}

static void run_in_order(void *context, wick_task *task, void *job, size_t task_count) {
  (void)context;
  for (size_t i = 0; i < task_count; i++) task(job, i, 255);
}

static void check_same_bits(const fixture *which, const wick_options *options) {
  wick_options alone = {.size = sizeof alone, .threads = 1, .flags = options->flags};
  runner one = runner_of(which->path, &alone), many = runner_of(which->path, options);
  assert_true(answers_right(one, which) && answers_right(many, which));
  const wick_value *wanted = wick_session_output(one.session, 0);
  assert_memory_equal(wick_session_output(many.session, 0)->data, wanted->data,
                      count_elements(wanted) * sizeof(float));
  runner_close(one);
  runner_close(many);
}

TEST(results_do_not_depend_on_the_thread_count) {
  static const size_t counts[] = {0, 2, 3, 17};
  wick_thread_hook hook = {.size = sizeof hook, .workers = 256, .run = run_in_order};
  for (int i = 0; i < 2 * FIXTURE_COUNT; i++) {
    wick_options options = {.size = sizeof options, .flags = i % 2 ? WICK_NO_OPTIMIZE : 0};
    for (size_t c = 0; c < WICK_COUNT(counts); c++) {
      options.threads = counts[c];
      check_same_bits(&fixtures[i / 2], &options);
    }
    options.thread_hook = &hook;
    check_same_bits(&fixtures[i / 2], &options);
  }
}

typedef struct client {
  runner self;
  const fixture *which;
  bool is_right;
  pthread_t thread;
} client;

static void *serve(void *argument) {
  client *c = argument;
  wick_options options = {.size = sizeof options, .threads = 2};
  c->is_right = wick_session_open(c->self.model, &options, &c->self.session, NULL) == WICK_OK;
  for (int i = 0; c->is_right && i < 30; i++) c->is_right = answers_right(c->self, c->which);
  wick_session_close(c->self.session);
  return NULL;
}

TEST(sessions_on_threads_share_a_model) {
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    runner shared = runner_of(fixtures[i].path, NULL);
    client clients[4];
    for (size_t c = 0; c < WICK_COUNT(clients); c++) {
      clients[c] = (client){.self.model = shared.model, .which = &fixtures[i]};
      assert_int_equal(pthread_create(&clients[c].thread, NULL, serve, &clients[c]), 0);
    }
    for (size_t c = 0; c < WICK_COUNT(clients); c++) pthread_join(clients[c].thread, NULL);
    for (size_t c = 0; c < WICK_COUNT(clients); c++) assert_true(clients[c].is_right);
    runner_close(shared);
  }
}

static void *load_and_serve(void *argument) {
  client *c = argument;
  wick_options options = {.size = sizeof options, .threads = 2};
  c->is_right = true;
  for (int i = 0; c->is_right && i < 5; i++) {
    c->is_right = wick_model_load(&(wick_source){.path = c->which->path}, &options, &c->self.model,
                                  NULL) == WICK_OK;
    if (c->is_right) serve(c);
    wick_model_close(c->self.model);
  }
  return NULL;
}

TEST(threads_load_and_run_models_of_their_own) {
  client clients[2 * FIXTURE_COUNT];
  for (size_t c = 0; c < WICK_COUNT(clients); c++) {
    clients[c] = (client){.which = &fixtures[c % FIXTURE_COUNT]};
    assert_int_equal(pthread_create(&clients[c].thread, NULL, load_and_serve, &clients[c]), 0);
  }
  for (size_t c = 0; c < WICK_COUNT(clients); c++) pthread_join(clients[c].thread, NULL);
  for (size_t c = 0; c < WICK_COUNT(clients); c++) assert_true(clients[c].is_right);
}

static int is_raised(void *flag) { return atomic_load((atomic_bool *)flag); }

static void *raise_flag(void *flag) {
  atomic_store((atomic_bool *)flag, true);
  return NULL;
}

TEST(another_thread_cancels_runs) {
  atomic_bool flag = false;
  runner self = runner_of(fixtures[CNN].path, &(wick_options){.size = sizeof(wick_options),
                                                              .threads = 2,
                                                              .should_cancel = is_raised,
                                                              .cancel_context = &flag});
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, raise_flag, &flag) == 0);
  while (!atomic_load(&flag)) answers_right(self, &fixtures[CNN]);
  pthread_join(thread, NULL);
  assert_false(answers_right(self, &fixtures[CNN]));
  atomic_store(&flag, false);
  assert_true(answers_right(self, &fixtures[CNN]));
  runner_close(self);
}

TEST(a_session_survives_fork) {
#if NO_THREADS_AFTER_FORK
  skip();
#else
  runner self =
      runner_of(fixtures[CNN].path, &(wick_options){.size = sizeof(wick_options), .threads = 3});
  assert_true(answers_right(self, &fixtures[CNN]));
  pid_t child = fork();
  if (child == 0) alarm(120);  // turns a hang into a failure
  bool is_right = answers_right(self, &fixtures[CNN]);
  runner_close(self);
  if (child == 0) _exit(!is_right);
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(status == 0 && is_right);
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_hook_does_the_work_between_begin_and_end),
      cmocka_unit_test(results_do_not_depend_on_the_thread_count),
      cmocka_unit_test(sessions_on_threads_share_a_model),
      cmocka_unit_test(threads_load_and_run_models_of_their_own),
      cmocka_unit_test(another_thread_cancels_runs),
      cmocka_unit_test(a_session_survives_fork),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
