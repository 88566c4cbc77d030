// A loaded model, and a session for each run that overlaps another.
#include "host/queries.h"
#include "module.h"

typedef struct pooled_session {
  wick_session *session;
  wick_py_watch watch;
  uint64_t last_run;  // the count of the program's runs when it was last used
  struct pooled_session *next;
} pooled_session;

// The GIL guards `idle`, `runs` and `seed`. With no lock of its own, a program is sound after any
// fork.
typedef struct program {
  PyObject base;
  PyObject *sources, *allocate;
  wick_model *model;
  size_t threads, memory_limit;
  pooled_session *idle;  // the last one used comes first
  uint64_t runs;
  uint64_t seed;  // of the next run
} program;

const wick_model *wick_py_model(PyObject *self) { return ((program *)self)->model; }

bool wick_py_read_source(PyObject *pair, wick_source *source) {
  Py_ssize_t byte_count = 0;
  int is_path = 0;
  const char *bytes = NULL;
  if (!PyArg_ParseTuple(pair, "y#p", &bytes, &byte_count, &is_path)) return false;
  *source = is_path ? (wick_source){.path = bytes}
                    : (wick_source){.bytes = bytes, .byte_count = (size_t)byte_count};
  return true;
}

static bool load_model(program *self, size_t flags, bool keeps_attributes, wick_gpu *gpu,
                       const wick_operator *const *const *op_lists) {
  size_t count = (size_t)PyTuple_Size(self->sources);
  wick_source *sources = PyMem_Calloc(count + 1, sizeof *sources);
  bool loaded = sources != NULL;
  if (!loaded) PyErr_NoMemory();
  for (size_t i = 0; loaded && i < count; i++) {
    loaded = wick_py_read_source(PyTuple_GetItem(self->sources, (Py_ssize_t)i), &sources[i]);
  }
  if (loaded) {
    wick_options options = {.size = sizeof options,
                            .threads = self->threads,
                            .data = sources + 1,
                            .data_count = count > 0 ? count - 1 : 0,
                            .flags = flags,
                            .op_lists = op_lists,
                            .gpu = gpu,
                            .memory_limit = self->memory_limit};
    wick_error error;
    wick_py_watch watch;
    wick_py_watch_attach(&watch, &options);
    wick_py_watch_begin(&watch, Py_None);
    wick_status status = (keeps_attributes ? wick_model_load_with_attributes : wick_model_load)(
        sources, &options, &self->model, &error);
    loaded = wick_py_watch_end(&watch, status, &error);
  }
  PyMem_Free(sources);
  return loaded;
}

static PyObject *program_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *sources = NULL, *libraries = NULL, *allocate = NULL, *gpu = NULL;
  Py_ssize_t threads = 0, memory_limit = 0;
  int optimize = 0, maps = 0, keeps_attributes = 0, is_half = 0;
  if (!PyArg_ParseTuple(args, "O!npO!OnpppO", &PyTuple_Type, &sources, &threads, &optimize,
                        &PyTuple_Type, &libraries, &allocate, &memory_limit, &maps,
                        &keeps_attributes, &is_half, &gpu)) {
    return NULL;
  }
  program *self = (program *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->sources = Py_NewRef(sources);
  self->allocate = Py_NewRef(allocate);
  self->threads = (size_t)threads;
  self->memory_limit = (size_t)memory_limit;
  const wick_operator *const **op_lists = wick_py_open_libraries(libraries);
  size_t flags = (optimize ? 0 : WICK_NO_OPTIMIZE) | (maps ? WICK_MMAP : 0) |
                 (is_half ? WICK_HALF_PRECISION : 0);
  if (!op_lists || !load_model(self, flags, keeps_attributes, wick_py_gpu(gpu), op_lists))
    Py_CLEAR(self);
  PyMem_Free((void *)op_lists);
  return (PyObject *)self;
}

static void close_sessions(pooled_session **list) {
  while (*list) {
    pooled_session *closed = *list;
    *list = closed->next;
    wick_session_close(closed->session);
    PyMem_Free(closed);
  }
}

static void program_dealloc(PyObject *object) {
  program *self = (program *)object;
  close_sessions(&self->idle);
  wick_model_close(self->model);
  Py_DECREF(self->sources);
  Py_DECREF(self->allocate);
  Py_TYPE(object)->tp_free(object);
}

static pooled_session *take_session(program *self) {
  pooled_session *taken = self->idle;
  if (taken) {
    self->idle = taken->next;
    return taken;
  }
  taken = PyMem_Malloc(sizeof *taken);
  if (!taken) {
    PyErr_NoMemory();
    return NULL;
  }
  wick_options options = {
      .size = sizeof options, .threads = self->threads, .memory_limit = self->memory_limit};
  wick_py_watch_attach(&taken->watch, &options);
  wick_error error;
  if (wick_py_succeeded(wick_session_open(self->model, &options, &taken->session, &error),
                        &error)) {
    return taken;
  }
  PyMem_Free(taken);
  return NULL;
}

// A session gives memory back only as it runs, so one that is no longer used is closed.
// The more are idle, the longer each may wait for its turn.
static void return_session(program *self, pooled_session *used) {
  enum { IDLE_RUNS = 32 };
  used->last_run = ++self->runs;
  used->next = self->idle;
  self->idle = used;
  pooled_session **rest = &used->next;
  for (uint64_t wait = IDLE_RUNS; *rest && self->runs - (*rest)->last_run <= wait;
       wait += IDLE_RUNS)
    rest = &(*rest)->next;
  close_sessions(rest);
}

// Runs draw from one sequence, whichever session each gets. Any step with a full period will do.
static uint64_t take_seed(program *self) {
  uint64_t seed = self->seed;
  self->seed += UINT64_C(0x9E3779B97F4A7C15);
  return seed;
}

static void report_step(void *steps, const wick_step_info *step) {
  PyGILState_STATE held = PyGILState_Ensure();
  if (!PyErr_Occurred())
    wick_py_append(steps,
                   PyUnicode_FromFormat("%s%s", step->op, step->is_on_gpu ? " on the GPU" : ""));
  PyGILState_Release(held);
}

static PyObject *run_values(program *self, const wick_py_run *run, PyObject *steps) {
  if (run->has_seed) self->seed = run->seed;
  pooled_session *taken = take_session(self);
  if (!taken) return NULL;
  wick_session_seed(taken->session, take_seed(self));
  wick_session_profile(taken->session, steps ? report_step : NULL, steps);
  wick_error error;
  wick_py_watch_begin(&taken->watch, run->cancel);
  wick_status status =
      wick_session_run(taken->session, run->method, run->inputs.values, run->inputs.count,
                       run->buffers.values, run->buffers.count, &error);
  PyObject *result = NULL;
  if (wick_py_watch_end(&taken->watch, status, &error) && !PyErr_Occurred())
    result =
        steps ? Py_NewRef(steps) : wick_py_outputs(taken->session, self->allocate, &run->buffers);
  return_session(self, taken);
  return result;
}

static PyObject *run_objects(program *self, PyObject *args, PyObject *steps) {
  wick_py_run run;
  PyObject *result = wick_py_read_run(args, &run) ? run_values(self, &run, steps) : NULL;
  wick_py_release_run(&run);
  return result;
}

static PyObject *program_run(PyObject *self, PyObject *args) {
  return run_objects((program *)self, args, NULL);
}

static PyObject *program_steps(PyObject *self, PyObject *args) {
  PyObject *steps = PyList_New(0);
  PyObject *result = steps ? run_objects((program *)self, args, steps) : NULL;
  Py_XDECREF(steps);
  return result;
}

static PyObject *describe_values(const wick_value *values, size_t count) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < count; i++) {
    if (!wick_py_append(list, wick_py_describe(&values[i]))) Py_CLEAR(list);
  }
  return list;
}

static PyObject *list_names(const char *const *names, size_t count) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < count; i++) {
    if (!wick_py_append(list, PyBytes_FromString(names[i]))) Py_CLEAR(list);
  }
  return list;
}

static PyObject *program_methods(PyObject *self, PyObject *unused) {
  (void)unused;
  PyObject *methods = PyList_New(0);
  for (size_t i = 0; methods; i++) {
    const wick_method *method = wick_model_method(((program *)self)->model, i);
    if (!method) break;
    PyObject *entry =
        Py_BuildValue("yNNNz", method->name, describe_values(method->inputs, method->input_count),
                      describe_values(method->outputs, method->output_count),
                      list_names(method->state_names, method->state_count),
                      method->refusal ? method->refusal->message : NULL);
    if (!wick_py_append(methods, entry)) Py_CLEAR(methods);
  }
  return methods;
}

static PyObject *program_isa(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyUnicode_FromString(wick_model_cpu(((program *)self)->model));
}

static PyObject *program_has_state(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyBool_FromLong(wick_model_has_state(((program *)self)->model));
}

static PyObject *program_digest(PyObject *self, PyObject *args) {
  Py_ssize_t index = 0;
  if (!PyArg_ParseTuple(args, "n", &index)) return NULL;
  uint64_t digest = 0;
  PyThreadState *thread = PyEval_SaveThread();
  bool exists = wick_host_digest(((program *)self)->model, (size_t)index, &digest);
  PyEval_RestoreThread(thread);
  return exists ? PyLong_FromUnsignedLongLong(digest)
                : PyErr_Format(PyExc_IndexError, "the model has no file %zd", index);
}

static PyObject *program_reset(PyObject *self, PyObject *unused) {
  (void)unused;
  for (pooled_session *idle = ((program *)self)->idle; idle; idle = idle->next)
    wick_session_reset(idle->session);
  Py_RETURN_NONE;
}

static PyMethodDef program_functions[] = {{"run", program_run, METH_VARARGS, NULL},
                                          {"steps", program_steps, METH_VARARGS, NULL},
                                          {"methods", program_methods, METH_NOARGS, NULL},
                                          {"isa", program_isa, METH_NOARGS, NULL},
                                          {"has_state", program_has_state, METH_NOARGS, NULL},
                                          {"digest", program_digest, METH_VARARGS, NULL},
                                          {"reset", program_reset, METH_NOARGS, NULL},
                                          {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_program_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Program",
    .tp_basicsize = sizeof(program),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = program_new,
    .tp_dealloc = program_dealloc,
    .tp_methods = program_functions,
};
