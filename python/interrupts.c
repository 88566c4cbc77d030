// While Wick works without the GIL, it takes it back now and then, to see Ctrl-C and `cancel`.
#include <time.h>

#include "module.h"

// Another thread may keep the GIL for 5 ms each time.
#define SECONDS_BETWEEN_LOOKS 0.1

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Also true if that raises an exception.
static bool is_set(PyObject *event) {
  PyObject *answer = PyObject_CallMethod(event, "is_set", NULL);
  bool is_true = !answer || PyObject_IsTrue(answer) != 0;
  Py_XDECREF(answer);
  return is_true;
}

static int should_cancel(void *context) {
  wick_py_watch *self = context;
  if (!self->thread || seconds_now() < self->next_look) return false;
  PyEval_RestoreThread(self->thread);
  bool cancels = PyErr_CheckSignals() != 0 || (self->cancel && is_set(self->cancel));
  self->thread = PyEval_SaveThread();
  self->next_look = seconds_now() + SECONDS_BETWEEN_LOOKS;
  return cancels;
}

void wick_py_watch_attach(wick_py_watch *self, wick_options *options) {
  *self = (wick_py_watch){0};
  options->should_cancel = should_cancel;
  options->cancel_context = self;
}

void wick_py_watch_begin(wick_py_watch *self, PyObject *cancel) {
  self->cancel = cancel == Py_None ? NULL : cancel;
  self->next_look = self->cancel ? 0 : seconds_now() + SECONDS_BETWEEN_LOOKS;
  self->thread = PyEval_SaveThread();
}

bool wick_py_watch_end(wick_py_watch *self, wick_status status, const wick_error *error) {
  PyEval_RestoreThread(self->thread);
  self->thread = NULL;
  return !PyErr_Occurred() && wick_py_succeeded(status, error);
}
