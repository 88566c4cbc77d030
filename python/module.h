// The extension wick._core. What its functions take and give is in wick/_core.pyi.
#ifndef WICK_PYTHON_MODULE_H
#define WICK_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#include "wick/op.h"
#include "wick/train.h"

enum { WICK_PY_MAX_RANK = 64 };  // NumPy's limit; the runtime reports its own, lower one

extern PyObject *wick_py_error;  // wick.Error
extern PyTypeObject wick_py_program_type, wick_py_caller_type, wick_py_conversation_type,
    wick_py_gpu_type, wick_py_session_type, wick_py_tokenizer_type, wick_py_transcriber_type;

// Raises the message if `status` is a failure.
static inline bool wick_py_succeeded(wick_status status, const wick_error *error) {
  if (status != WICK_OK) PyErr_Format(wick_py_error, "%s", error->message);
  return status == WICK_OK;
}

// Lets Ctrl-C, or an event, cancel the loads and runs of the options that it is attached to.
typedef struct wick_py_watch {
  PyThreadState *thread;  // NULL while the GIL is held
  PyObject *cancel;
  double next_look;
} wick_py_watch;

void wick_py_watch_attach(wick_py_watch *self, wick_options *options);

// These release the GIL and take it back. `cancel` is None or has `is_set`. A failure is raised.
void wick_py_watch_begin(wick_py_watch *self, PyObject *cancel);
bool wick_py_watch_end(wick_py_watch *self, wick_status status, const wick_error *error);

// Reads (path, True) or (contents, False), which must outlive `source`. False with an exception
// set.
bool wick_py_read_source(PyObject *pair, wick_source *source);

wick_gpu *wick_py_gpu(PyObject *object);  // NULL for any other object
const wick_model *wick_py_model(PyObject *program);
wick_session *wick_py_session(PyObject *object);
const struct wick_tokenizer *wick_py_tokenizer(PyObject *object);

bool wick_py_add_training(PyObject *module);

PyObject *wick_py_gpus(PyObject *module, PyObject *unused);
PyObject *wick_py_read_audio(PyObject *module, PyObject *args);

// The constructor of the types for text, in a build that lacks its libraries.
PyObject *wick_py_refuse_text(PyTypeObject *type, PyObject *args, PyObject *keywords);

// What keeps one input's memory in place during a run. It starts zeroed.
typedef struct wick_py_input {
  Py_buffer view;
  void *copy;
  int64_t sizes[WICK_PY_MAX_RANK], strides[WICK_PY_MAX_RANK];
} wick_py_input;

// These two return false with an exception set. `object` must outlive `value`.
bool wick_py_read_input(PyObject *object, size_t index, wick_py_input *input, wick_value *value);
bool wick_py_read_dlpack(PyObject *capsule, size_t index, wick_value *value);
void wick_py_release_input(wick_py_input *input);

typedef struct wick_py_inputs {
  wick_py_input *held;
  wick_value *values;
  size_t count;
} wick_py_inputs;

// Reads each item of a tuple. Release them after a failure too.
bool wick_py_read_inputs(PyObject *tuple, wick_py_inputs *inputs);
void wick_py_release_inputs(wick_py_inputs *inputs);

// Opens a tuple of paths, and gives lists for wick_options, to be freed with PyMem_Free. NULL with
// an exception set.
const wick_operator *const **wick_py_open_libraries(PyObject *paths);

// A scalar as itself, and a tensor as (dtype, shape, strides in bytes).
PyObject *wick_py_describe(const wick_value *value);

// A tensor is copied to what `allocate` makes of its description.
PyObject *wick_py_copy(const wick_value *value, PyObject *allocate);

// A list of copies of the last run's outputs, with None for each that went to one of `buffers`,
// which may be NULL.
PyObject *wick_py_outputs(const wick_session *session, PyObject *allocate,
                          const wick_py_inputs *buffers);

// The arguments of `run` in _core.pyi.
typedef struct wick_py_run {
  const char *method;
  wick_py_inputs inputs, buffers;
  bool has_seed;
  uint64_t seed;
  PyObject *cancel;
} wick_py_run;

// False with an exception set. Release it after a failure too.
bool wick_py_read_run(PyObject *args, wick_py_run *run);
void wick_py_release_run(wick_py_run *run);

// Appends `item`, which may be NULL after a failure, and gives up the reference to it.
static inline bool wick_py_append(PyObject *list, PyObject *item) {
  bool appended = item && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return appended;
}

#endif
