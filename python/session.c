// One session that its owner keeps, also with what ExecuTorch's Python API shows of it. An object
// serves one thread at a time.
#include "devtools/bundle.h"
#include "devtools/etdump.h"
#include "module.h"

typedef struct session {
  PyObject base;
  PyObject *program, *allocate;
  wick_session *handle;
  wick_py_watch watch;
  wick_etdump *record;  // NULL unless runs are recorded
} session;

static PyObject *session_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *program = NULL, *allocate = NULL;
  Py_ssize_t threads = 0, memory_limit = 0;
  if (!PyArg_ParseTuple(args, "O!nO|n", &wick_py_program_type, &program, &threads, &allocate,
                        &memory_limit))
    return NULL;
  session *self = (session *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->program = Py_NewRef(program);
  self->allocate = Py_NewRef(allocate);
  wick_options options = {
      .size = sizeof options, .threads = (size_t)threads, .memory_limit = (size_t)memory_limit};
  wick_py_watch_attach(&self->watch, &options);
  wick_error error;
  wick_status status = wick_session_open(wick_py_model(program), &options, &self->handle, &error);
  if (!wick_py_succeeded(status, &error)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void session_dealloc(PyObject *object) {
  session *self = (session *)object;
  wick_etdump_close(self->record);
  wick_session_close(self->handle);
  Py_DECREF(self->program);
  Py_DECREF(self->allocate);
  Py_TYPE(object)->tp_free(object);
}

// A session that is recorded takes no buffers.
static bool run_values(session *self, const char *method, const wick_value *values, size_t count,
                       const wick_py_inputs *buffers, PyObject *cancel) {
  wick_error error;
  wick_py_watch_begin(&self->watch, cancel);
  wick_status status = self->record ? wick_etdump_run(self->record, method, values, count, &error)
                                    : wick_session_run(self->handle, method, values, count,
                                                       buffers->values, buffers->count, &error);
  return wick_py_watch_end(&self->watch, status, &error);
}

static PyObject *session_run(PyObject *object, PyObject *args) {
  session *self = (session *)object;
  wick_py_run run;
  PyObject *outputs = NULL;
  if (wick_py_read_run(args, &run)) {
    if (run.has_seed) wick_session_seed(self->handle, run.seed);
    if (run_values(self, run.method, run.inputs.values, run.inputs.count, &run.buffers, run.cancel))
      outputs = wick_py_outputs(self->handle, self->allocate, &run.buffers);
  }
  wick_py_release_run(&run);
  return outputs;
}

static PyObject *session_state(PyObject *object, PyObject *args) {
  session *self = (session *)object;
  const char *method = NULL, *name = NULL;
  wick_value state;
  wick_error error;
  bool is_found =
      PyArg_ParseTuple(args, "ss", &method, &name) &&
      wick_py_succeeded(wick_session_state(self->handle, method, name, &state, &error), &error);
  return is_found ? wick_py_copy(&state, self->allocate) : NULL;
}

static PyObject *session_set_state(PyObject *object, PyObject *args) {
  const char *method = NULL, *name = NULL;
  PyObject *given = NULL;
  if (!PyArg_ParseTuple(args, "ssO", &method, &name, &given)) return NULL;
  wick_py_input input = {.copy = NULL};
  wick_value value = {.kind = WICK_KIND_TENSOR};
  wick_error error;
  bool is_set = wick_py_read_input(given, 0, &input, &value) &&
                wick_py_succeeded(wick_session_set_state(((session *)object)->handle, method, name,
                                                         &value, &error),
                                  &error);
  wick_py_release_input(&input);
  return is_set ? Py_NewRef(Py_None) : NULL;
}

static PyObject *session_dynamic_sizes(PyObject *object, PyObject *args) {
  const char *method = NULL;
  Py_ssize_t inputs = 0, outputs = 0;
  if (!PyArg_ParseTuple(args, "snn", &method, &inputs, &outputs)) return NULL;
  uint32_t *axes = PyMem_Calloc((size_t)(inputs + outputs), sizeof *axes);
  if (!axes) return PyErr_NoMemory();
  wick_error error;
  wick_status status =
      wick_session_dynamic_sizes(((session *)object)->handle, method, axes, axes + inputs, &error);
  PyObject *list = wick_py_succeeded(status, &error) ? PyList_New(0) : NULL;
  for (Py_ssize_t i = 0; list && i < inputs + outputs; i++) {
    if (!wick_py_append(list, PyLong_FromUnsignedLong(axes[i]))) Py_CLEAR(list);
  }
  PyMem_Free(axes);
  return list;
}

static PyObject *session_hold(PyObject *object, PyObject *args) {
  const char *method = NULL;
  Py_ssize_t index = 0;
  PyObject *given = NULL;
  if (!PyArg_ParseTuple(args, "snO", &method, &index, &given)) return NULL;
  wick_py_input input = {.copy = NULL};
  wick_value value = {.kind = WICK_KIND_TENSOR};
  wick_error error;
  bool is_held =
      (given == Py_None || wick_py_read_input(given, (size_t)index, &input, &value)) &&
      wick_py_succeeded(wick_session_hold(((session *)object)->handle, method, (size_t)index,
                                          given == Py_None ? NULL : &value, &error),
                        &error);
  wick_py_release_input(&input);
  return is_held ? Py_NewRef(Py_None) : NULL;
}

static PyObject *session_reset(PyObject *object, PyObject *unused) {
  (void)unused;
  wick_session_reset(((session *)object)->handle);
  Py_RETURN_NONE;
}

static bool pass_case(session *self, const wick_test_case *test, wick_tolerance tolerance) {
  wick_case_result result;
  wick_error error;
  return run_values(self, test->method, test->inputs, test->input_count, &(wick_py_inputs){0},
                    Py_None) &&
         wick_py_succeeded(wick_case_verify(test, self->handle, tolerance, &result, &error),
                           &error);
}

static PyObject *session_verify(PyObject *object, PyObject *args) {
  session *self = (session *)object;
  const char *method = NULL;
  Py_ssize_t index = 0;
  wick_tolerance tolerance;
  if (!PyArg_ParseTuple(args, "sndd", &method, &index, &tolerance.relative, &tolerance.absolute))
    return NULL;
  wick_bundle bundle;
  wick_error error;
  PyObject *outputs = NULL;
  if (wick_py_succeeded(wick_bundle_open(wick_py_model(self->program), &bundle, &error), &error)) {
    const wick_test_case *test = wick_bundle_find(&bundle, method, (size_t)index);
    if (!test) PyErr_Format(wick_py_error, "the bundle has no case %zd for %s", index, method);
    if (test && pass_case(self, test, tolerance))
      outputs = wick_py_outputs(self->handle, self->allocate, NULL);
  }
  wick_bundle_close(&bundle);
  return outputs;
}

wick_session *wick_py_session(PyObject *object) { return ((session *)object)->handle; }

static PyObject *session_record(PyObject *object, PyObject *args) {
  session *self = (session *)object;
  long long load_nanoseconds = 0;
  Py_ssize_t debug_bytes = 0;
  if (!PyArg_ParseTuple(args, "Ln", &load_nanoseconds, &debug_bytes)) return NULL;
  wick_etdump_close(self->record);
  wick_error error;
  wick_status status =
      wick_etdump_open(self->handle, load_nanoseconds, (size_t)debug_bytes, &self->record, &error);
  return wick_py_succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *session_etdump(PyObject *object, PyObject *unused) {
  (void)unused;
  wick_etdump *record = ((session *)object)->record;
  if (!record)
    return PyErr_Format(wick_py_error, "there is no ETDump; load with enable_etdump=True");
  wick_etdump_files files;
  wick_error error;
  if (!wick_py_succeeded(wick_etdump_finish(record, &files, &error), &error)) return NULL;
  return Py_BuildValue(
      "NN", PyBytes_FromStringAndSize(files.profile, (Py_ssize_t)files.profile_bytes),
      PyBytes_FromStringAndSize(files.debug_buffer, (Py_ssize_t)files.debug_bytes));
}

static PyMethodDef session_functions[] = {
    {"run", session_run, METH_VARARGS, NULL},
    {"hold", session_hold, METH_VARARGS, NULL},
    {"state", session_state, METH_VARARGS, NULL},
    {"set_state", session_set_state, METH_VARARGS, NULL},
    {"dynamic_sizes", session_dynamic_sizes, METH_VARARGS, NULL},
    {"reset", session_reset, METH_NOARGS, NULL},
    {"verify", session_verify, METH_VARARGS, NULL},
    {"record", session_record, METH_VARARGS, NULL},
    {"etdump", session_etdump, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_session_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Session",
    .tp_basicsize = sizeof(session),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = session_new,
    .tp_dealloc = session_dealloc,
    .tp_methods = session_functions,
};
