// From an output to a Python object.
#include "module.h"

static PyObject *scaled_tuple(const int64_t *numbers, size_t count, size_t scale) {
  PyObject *tuple = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0; tuple && i < count; i++) {
    PyObject *number = PyLong_FromLongLong(numbers[i] * (int64_t)scale);
    if (!number || PyTuple_SetItem(tuple, (Py_ssize_t)i, number) != 0) Py_CLEAR(tuple);
  }
  return tuple;
}

PyObject *wick_py_describe(const wick_value *value) {
  switch (value->kind) {
    case WICK_KIND_TENSOR:
      return Py_BuildValue(
          "iNN", value->dtype, scaled_tuple(value->sizes, value->rank, 1),
          scaled_tuple(value->strides, value->rank, wick_dtype_size(value->dtype)));
    case WICK_KIND_INT: return PyLong_FromLongLong(value->integer);
    case WICK_KIND_DOUBLE: return PyFloat_FromDouble(value->real);
    case WICK_KIND_BOOL: return PyBool_FromLong(value->integer != 0);
    case WICK_KIND_STRING:
      return PyUnicode_DecodeUTF8(value->string, (Py_ssize_t)strlen(value->string), "replace");
    default: Py_RETURN_NONE;
  }
}

// Both sides are dense and have the same strides.
static bool fill_array(PyObject *array, const void *data) {
  enum { LONG_COPY_BYTES = 1 << 20 };
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES | PyBUF_WRITABLE) != 0) return false;
  PyThreadState *thread = view.len >= LONG_COPY_BYTES ? PyEval_SaveThread() : NULL;
  if (view.len > 0) memcpy(view.buf, data, (size_t)view.len);
  if (thread) PyEval_RestoreThread(thread);
  PyBuffer_Release(&view);
  return true;
}

PyObject *wick_py_copy(const wick_value *value, PyObject *allocate) {
  PyObject *description = wick_py_describe(value);
  if (!description || value->kind != WICK_KIND_TENSOR) return description;
  PyObject *array = PyObject_CallObject(allocate, description);
  Py_DECREF(description);
  if (array && !fill_array(array, value->data)) Py_CLEAR(array);
  return array;
}

PyObject *wick_py_outputs(const wick_session *session, PyObject *allocate,
                          const wick_py_inputs *buffers) {
  PyObject *outputs = PyList_New(0);
  for (size_t i = 0; outputs; i++) {
    const wick_value *value = wick_session_output(session, i);
    if (!value) break;
    bool has_buffer = buffers && i < buffers->count &&
                      (buffers->values[i].data || buffers->values[i].kind == WICK_KIND_BOOL);
    if (!wick_py_append(outputs, has_buffer ? Py_NewRef(Py_None) : wick_py_copy(value, allocate)))
      Py_CLEAR(outputs);
  }
  return outputs;
}
