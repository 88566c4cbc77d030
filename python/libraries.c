// Shared libraries of operators.
#include "host/queries.h"
#include "module.h"

const wick_operator *const **wick_py_open_libraries(PyObject *paths) {
  Py_ssize_t count = PyTuple_Size(paths);
  const wick_operator *const **lists = PyMem_Calloc((size_t)count + 1, sizeof *lists);
  bool is_open = lists || PyErr_NoMemory();
  for (Py_ssize_t i = 0; lists && is_open && i < count; i++) {
    const char *path = PyBytes_AsString(PyTuple_GetItem(paths, i));
    wick_error error;
    is_open = path && wick_py_succeeded(wick_host_open_library(path, &lists[i], &error), &error);
  }
  if (is_open) return lists;
  PyMem_Free((void *)lists);
  return NULL;
}
