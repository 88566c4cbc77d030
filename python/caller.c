// Calls operators by name. An object serves one thread at a time.
#include "module.h"

typedef struct caller {
  PyObject base;
  PyObject *allocate;
  wick_caller *handle;
  wick_py_watch watch;
} caller;

// The values of one call, and what keeps their memory in place.
typedef struct value_store {
  wick_py_input *inputs;
  wick_value *values;
  size_t used;
} value_store;

static PyObject *caller_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *libraries = NULL, *allocate = NULL;
  Py_ssize_t threads = 0;
  if (!PyArg_ParseTuple(args, "nO!O", &threads, &PyTuple_Type, &libraries, &allocate)) return NULL;
  caller *self = (caller *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->allocate = Py_NewRef(allocate);
  wick_options options = {.size = sizeof options,
                          .threads = (size_t)threads,
                          .op_lists = wick_py_open_libraries(libraries)};
  wick_py_watch_attach(&self->watch, &options);
  wick_error error;
  if (!options.op_lists ||
      !wick_py_succeeded(wick_caller_open(&options, &self->handle, &error), &error))
    Py_CLEAR(self);
  PyMem_Free((void *)options.op_lists);
  return (PyObject *)self;
}

static void caller_dealloc(PyObject *object) {
  caller *self = (caller *)object;
  wick_caller_close(self->handle);
  Py_DECREF(self->allocate);
  Py_TYPE(object)->tp_free(object);
}

// Room for a list's items, and for those of the lists among them.
static bool open_store(value_store *store, PyObject *list) {
  size_t count = (size_t)PyList_GET_SIZE(list);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); i++) {
    PyObject *item = PyList_GET_ITEM(list, i);
    if (PyList_Check(item)) count += (size_t)PyList_GET_SIZE(item);
  }
  store->inputs = PyMem_Calloc(count, sizeof *store->inputs);
  store->values = PyMem_Calloc(count, sizeof *store->values);
  return (store->inputs && store->values) || PyErr_NoMemory();
}

static void close_store(value_store *store) {
  for (size_t i = 0; i < store->used; i++) wick_py_release_input(&store->inputs[i]);
  PyMem_Free(store->inputs);
  PyMem_Free(store->values);
}

// The list's own items come first in the store.
static bool fill_store(value_store *store, PyObject *list) {
  if (!open_store(store, list)) return false;
  size_t count = store->used = (size_t)PyList_GET_SIZE(list);
  bool is_read = true;
  for (size_t i = 0; is_read && i < count; i++) {
    PyObject *arg = PyList_GET_ITEM(list, (Py_ssize_t)i);
    if (!PyList_Check(arg)) {
      is_read = wick_py_read_input(arg, i, &store->inputs[i], &store->values[i]);
      continue;
    }
    store->values[i] = (wick_value){.kind = WICK_KIND_LIST,
                                    .integer = PyList_GET_SIZE(arg),
                                    .data = store->values + store->used};
    for (Py_ssize_t item = 0; is_read && item < PyList_GET_SIZE(arg); item++, store->used++) {
      is_read = wick_py_read_input(PyList_GET_ITEM(arg, item), i, &store->inputs[store->used],
                                   &store->values[store->used]);
    }
  }
  return is_read;
}

// Each output as a scalar, or as an (array, dtype) that is still to be filled.
static PyObject *allocate_outputs(const caller *self) {
  PyObject *outputs = PyList_New(0);
  for (size_t i = 0; outputs; i++) {
    const wick_value *value = wick_caller_output(self->handle, i);
    if (!value) break;
    PyObject *output = wick_py_describe(value);
    if (output && value->kind == WICK_KIND_TENSOR) {
      PyObject *array = PyObject_CallObject(self->allocate, output);
      Py_SETREF(output, Py_BuildValue("Ni", array, value->dtype));
    }
    if (!wick_py_append(outputs, output)) Py_CLEAR(outputs);
  }
  return outputs;
}

// Learns the shapes first, so that the operator writes straight to the new arrays.
static PyObject *call(caller *self, const char *name, const wick_value *args, size_t count,
                      value_store *dtypes) {
  wick_error error;
  wick_status status =
      wick_caller_shape(self->handle, name, args, count, dtypes->values, dtypes->used, &error);
  PyObject *outputs = wick_py_succeeded(status, &error) ? allocate_outputs(self) : NULL;
  value_store buffers = {0};
  bool is_done = outputs && fill_store(&buffers, outputs);
  if (is_done) {
    wick_py_watch_begin(&self->watch, Py_None);
    status = wick_caller_run(self->handle, name, args, count, buffers.values, buffers.used, &error);
    is_done = wick_py_watch_end(&self->watch, status, &error);
  }
  close_store(&buffers);
  if (!is_done) Py_CLEAR(outputs);
  return outputs;
}

static PyObject *caller_call(PyObject *object, PyObject *arguments) {
  caller *self = (caller *)object;
  const char *name = NULL;
  PyObject *list = NULL, *codes = NULL, *seed = NULL, *outputs = NULL;
  if (!PyArg_ParseTuple(arguments, "sO!O!O", &name, &PyList_Type, &list, &PyList_Type, &codes,
                        &seed))
    return NULL;
  if (seed != Py_None) wick_caller_seed(self->handle, PyLong_AsUnsignedLongLongMask(seed));
  value_store args = {0}, dtypes = {0};
  if (!PyErr_Occurred() && fill_store(&args, list) && fill_store(&dtypes, codes)) {
    for (size_t i = 0; i < dtypes.used; i++) {
      wick_value *code = &dtypes.values[i];
      if (code->kind == WICK_KIND_INT) *code = (wick_value){.dtype = (wick_dtype)code->integer};
    }
    outputs = call(self, name, args.values, (size_t)PyList_GET_SIZE(list), &dtypes);
  }
  close_store(&args);
  close_store(&dtypes);
  return outputs;
}

static PyMethodDef caller_functions[] = {{"call", caller_call, METH_VARARGS, NULL},
                                         {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_caller_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Caller",
    .tp_basicsize = sizeof(caller),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = caller_new,
    .tp_dealloc = caller_dealloc,
    .tp_methods = caller_functions,
};
