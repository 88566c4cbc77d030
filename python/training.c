// A session's named tensors, SGD, and .ptd files. Tensors come as a tuple of names and one of
// inputs.
#include "module.h"

#include <errno.h>

#include "host/atomic_file.h"
#include "host/state_outputs.h"

// Appends (name, description, memory). A file's name for a tensor need not be UTF-8.
static void append_view(void *list, const wick_named_tensor *tensor, int is_state) {
  static char nothing;
  const wick_value *value = &tensor->value;
  if (PyErr_Occurred()) return;
  size_t bytes = wick_dtype_size(value->dtype);
  for (size_t i = 0; i < value->rank; i++) bytes *= (size_t)value->sizes[i];
  const char *name = tensor->name ? tensor->name : "";
  wick_py_append(list, Py_BuildValue("yNN", name, wick_py_describe(value),
                                     PyMemoryView_FromMemory(bytes ? (char *)value->data : &nothing,
                                                             (Py_ssize_t)bytes,
                                                             is_state ? PyBUF_WRITE : PyBUF_READ)));
}

static void append_state(void *list, const wick_named_tensor *tensor, int is_state) {
  if (is_state) append_view(list, tensor, is_state);
  if (!is_state && !PyErr_Occurred()) PyList_Append(list, Py_None);
}

static PyObject *finish_list(PyObject *list, wick_status status, const wick_error *error) {
  if (PyErr_Occurred() || !wick_py_succeeded(status, error)) Py_CLEAR(list);
  return list;
}

static PyObject *list_attributes(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *session = NULL;
  const char *method = NULL, *name = NULL;
  if (!PyArg_ParseTuple(args, "O!sz", &wick_py_session_type, &session, &method, &name)) return NULL;
  PyObject *list = PyList_New(0);
  if (!list) return NULL;
  wick_error error;
  return finish_list(
      list,
      wick_session_attributes(wick_py_session(session), method, name, append_view, list, &error),
      &error);
}

static PyObject *list_state_outputs(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *session = NULL;
  const char *method = NULL;
  if (!PyArg_ParseTuple(args, "O!s", &wick_py_session_type, &session, &method)) return NULL;
  PyObject *list = PyList_New(0);
  if (!list) return NULL;
  wick_error error;
  return finish_list(
      list, wick_host_state_outputs(wick_py_session(session), method, append_state, list, &error),
      &error);
}

static PyObject *count_parameters(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *program = NULL;
  const char *method = NULL;
  if (!PyArg_ParseTuple(args, "O!s", &wick_py_program_type, &program, &method)) return NULL;
  size_t results = 0, count = wick_model_parameter_count(wick_py_model(program), method, &results);
  return Py_BuildValue("nn", (Py_ssize_t)count, (Py_ssize_t)results);
}

static PyObject *list_parameters(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *session = NULL;
  const char *method = NULL;
  Py_ssize_t count = 0;
  if (!PyArg_ParseTuple(args, "O!sn", &wick_py_session_type, &session, &method, &count))
    return NULL;
  wick_named_tensor *parameters = PyMem_Calloc((size_t)count, sizeof *parameters);
  if (!parameters) return PyErr_NoMemory();
  wick_error error;
  wick_status status =
      wick_session_parameters(wick_py_session(session), method, parameters, (size_t)count, &error);
  PyObject *list = PyList_New(0);
  for (Py_ssize_t i = 0; status == WICK_OK && i < count; i++) append_view(list, &parameters[i], 1);
  PyMem_Free(parameters);
  return finish_list(list, status, &error);
}

typedef struct named_tensors {
  wick_py_inputs inputs;
  wick_named_tensor *at;
} named_tensors;

// Both tuples must outlive the result, which is to be released after a failure too.
static bool read_tensors(PyObject *names, PyObject *values, named_tensors *tensors) {
  if (!wick_py_read_inputs(values, &tensors->inputs)) return false;
  tensors->at = PyMem_Calloc(tensors->inputs.count, sizeof *tensors->at);
  if (!tensors->at) return PyErr_NoMemory();
  for (size_t i = 0; i < tensors->inputs.count; i++) {
    PyObject *name = PyTuple_GetItem(names, (Py_ssize_t)i);
    if (!name || !PyArg_Parse(name, "s", &tensors->at[i].name)) return false;
    tensors->at[i].value = tensors->inputs.values[i];
  }
  return true;
}

static void release_tensors(named_tensors *tensors) {
  wick_py_release_inputs(&tensors->inputs);
  PyMem_Free(tensors->at);
}

static int write_bytes(void *stream, const void *bytes, size_t count) {
  return fwrite(bytes, 1, count, stream) != count;
}

// Gives 0 or an errno.
static int save_file(const char *path, const named_tensors *tensors, wick_status *status,
                     wick_error *error) {
  wick_atomic_file file;
  int problem = wick_atomic_file_open(&file, path);
  if (!problem)
    *status =
        wick_ptd_write(tensors->at, tensors->inputs.count, 64, write_bytes, file.stream, error);
  if (!problem && (*status == WICK_OK || *status == WICK_IO_ERROR))
    problem = wick_atomic_file_finish(&file);
  if (!problem && *status == WICK_OK) problem = wick_atomic_file_commit(&file);
  wick_atomic_file_close(&file);
  return problem;
}

static PyObject *save_ptd(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *names = NULL, *values = NULL;
  const char *path = NULL;
  if (!PyArg_ParseTuple(args, "yO!O!", &path, &PyTuple_Type, &names, &PyTuple_Type, &values))
    return NULL;
  named_tensors tensors = {0};
  if (read_tensors(names, values, &tensors)) {
    wick_error error;
    wick_status status = WICK_OK;
    PyThreadState *thread = PyEval_SaveThread();
    int problem = save_file(path, &tensors, &status, &error);
    PyEval_RestoreThread(thread);
    errno = problem;
    if (problem) PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    if (!problem) wick_py_succeeded(status, &error);
  }
  release_tensors(&tensors);
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

typedef struct optimizer {
  PyObject base;
  PyObject *values;  // which own the parameters' elements
  wick_sgd *handle;
} optimizer;

static PyObject *optimizer_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *names = NULL, *values = NULL;
  if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &names, &PyTuple_Type, &values)) return NULL;
  optimizer *self = (optimizer *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->values = Py_NewRef(values);
  named_tensors tensors = {0};
  wick_error error;
  if (!read_tensors(names, values, &tensors) ||
      !wick_py_succeeded(
          wick_sgd_open(tensors.at, tensors.inputs.count, NULL, &self->handle, &error), &error))
    Py_CLEAR(self);
  release_tensors(&tensors);
  return (PyObject *)self;
}

static void optimizer_dealloc(PyObject *object) {
  optimizer *self = (optimizer *)object;
  wick_sgd_close(self->handle);
  Py_DECREF(self->values);
  Py_TYPE(object)->tp_free(object);
}

// It keeps the GIL, so steps never overlap.
static PyObject *optimizer_step(PyObject *object, PyObject *args) {
  PyObject *names = NULL, *values = NULL;
  wick_sgd_options options = {.size = sizeof options};
  int nesterov = 0;
  if (!PyArg_ParseTuple(args, "O!O!ddddp", &PyTuple_Type, &names, &PyTuple_Type, &values,
                        &options.learning_rate, &options.momentum, &options.dampening,
                        &options.weight_decay, &nesterov))
    return NULL;
  options.nesterov = nesterov;
  named_tensors tensors = {0};
  wick_error error;
  bool has_stepped = read_tensors(names, values, &tensors) &&
                     wick_py_succeeded(wick_sgd_step(((optimizer *)object)->handle, &options,
                                                     tensors.at, tensors.inputs.count, &error),
                                       &error);
  release_tensors(&tensors);
  return has_stepped ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef optimizer_functions[] = {{"step", optimizer_step, METH_VARARGS, NULL},
                                            {NULL, NULL, 0, NULL}};

static PyTypeObject optimizer_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Sgd",
    .tp_basicsize = sizeof(optimizer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = optimizer_new,
    .tp_dealloc = optimizer_dealloc,
    .tp_methods = optimizer_functions,
};

bool wick_py_add_training(PyObject *module) {
  static PyMethodDef functions[] = {{"attributes", list_attributes, METH_VARARGS, NULL},
                                    {"state_outputs", list_state_outputs, METH_VARARGS, NULL},
                                    {"parameter_count", count_parameters, METH_VARARGS, NULL},
                                    {"parameters", list_parameters, METH_VARARGS, NULL},
                                    {"save_ptd", save_ptd, METH_VARARGS, NULL},
                                    {NULL, NULL, 0, NULL}};
  return PyModule_AddFunctions(module, functions) == 0 &&
         PyModule_AddType(module, &optimizer_type) == 0;
}
