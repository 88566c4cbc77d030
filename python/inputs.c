// From a Python object to an input.
#include "module.h"

static bool is_in_whole_elements(const Py_buffer *view) {
  bool is_whole = (uintptr_t)view->buf % (size_t)view->itemsize == 0;
  for (int d = 0; d < view->ndim; d++) is_whole &= view->strides[d] % view->itemsize == 0;
  return is_whole;
}

// The dtype comes apart from the array, since a buffer's format cannot name those of ml_dtypes.
static bool read_array(PyObject *pair, wick_py_input *input, wick_value *value) {
  PyObject *array = NULL;
  Py_buffer *view = &input->view;
  int dtype = 0;
  if (!PyArg_ParseTuple(pair, "Oi", &array, &dtype)) return false;
  if (PyObject_GetBuffer(array, view, PyBUF_STRIDES) != 0) return false;
  for (int d = 0; d < view->ndim; d++) {
    input->sizes[d] = view->shape[d];
    input->strides[d] = view->strides[d] / view->itemsize;
  }
  *value = (wick_value){.dtype = dtype, .rank = (size_t)view->ndim, .sizes = input->sizes};
  if (is_in_whole_elements(view)) {
    value->data = view->buf;
    value->strides = input->strides;
    return true;
  }
  value->data = input->copy = PyMem_Malloc((size_t)view->len);
  if (!input->copy) PyErr_NoMemory();
  return input->copy && PyBuffer_ToContiguous(input->copy, view, view->len, 'C') == 0;
}

static bool read_integer(PyObject *object, size_t index, wick_value *value) {
  int overflow = 0;
  value->kind = PyBool_Check(object) ? WICK_KIND_BOOL : WICK_KIND_INT;
  value->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow) PyErr_Format(wick_py_error, "input %zu does not fit in 64 bits", index);
  return !overflow;
}

bool wick_py_read_input(PyObject *object, size_t index, wick_py_input *input, wick_value *value) {
  if (PyTuple_Check(object)) return read_array(object, input, value);
  if (PyCapsule_CheckExact(object)) return wick_py_read_dlpack(object, index, value);
  if (PyLong_Check(object)) return read_integer(object, index, value);
  if (PyFloat_Check(object)) {
    *value = (wick_value){.kind = WICK_KIND_DOUBLE, .real = PyFloat_AsDouble(object)};
    return true;
  }
  value->kind = object == Py_None ? WICK_KIND_NONE : WICK_KIND_STRING;
  return object == Py_None || PyArg_Parse(object, "s", &value->string);
}

void wick_py_release_input(wick_py_input *input) {
  PyBuffer_Release(&input->view);
  PyMem_Free(input->copy);
}

bool wick_py_read_inputs(PyObject *tuple, wick_py_inputs *inputs) {
  size_t count = (size_t)PyTuple_Size(tuple);
  *inputs = (wick_py_inputs){.held = PyMem_Calloc(count, sizeof *inputs->held),
                             .values = PyMem_Calloc(count, sizeof *inputs->values),
                             .count = count};
  bool is_read = inputs->held && inputs->values;
  if (!is_read) PyErr_NoMemory();
  for (size_t i = 0; is_read && i < count; i++) {
    is_read = wick_py_read_input(PyTuple_GetItem(tuple, (Py_ssize_t)i), i, &inputs->held[i],
                                 &inputs->values[i]);
  }
  return is_read;
}

void wick_py_release_inputs(wick_py_inputs *inputs) {
  for (size_t i = 0; inputs->held && i < inputs->count; i++)
    wick_py_release_input(&inputs->held[i]);
  PyMem_Free(inputs->held);
  PyMem_Free(inputs->values);
}

bool wick_py_read_run(PyObject *args, wick_py_run *run) {
  PyObject *inputs = NULL, *seed = Py_None, *buffers = NULL;
  *run = (wick_py_run){.cancel = Py_None};
  if (!PyArg_ParseTuple(args, "sO!|OOO!", &run->method, &PyTuple_Type, &inputs, &seed, &run->cancel,
                        &PyTuple_Type, &buffers))
    return false;
  run->has_seed = seed != Py_None;
  if (run->has_seed) run->seed = PyLong_AsUnsignedLongLongMask(seed);
  return !PyErr_Occurred() && wick_py_read_inputs(inputs, &run->inputs) &&
         (!buffers || PyTuple_Size(buffers) == 0 || wick_py_read_inputs(buffers, &run->buffers));
}

void wick_py_release_run(wick_py_run *run) {
  wick_py_release_inputs(&run->inputs);
  wick_py_release_inputs(&run->buffers);
}
