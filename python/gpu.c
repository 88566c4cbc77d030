// An open GPU.
#include "host/queries.h"
#include "module.h"
#include "wick/vulkan.h"

typedef struct gpu {
  PyObject base;
  wick_gpu *handle;
} gpu;

wick_gpu *wick_py_gpu(PyObject *object) {
  return PyObject_TypeCheck(object, &wick_py_gpu_type) ? ((gpu *)object)->handle : NULL;
}

#ifdef WICK_HAS_VULKAN

static PyObject *gpu_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  wick_vulkan_options options = {.size = sizeof options};
  Py_ssize_t cache_bytes = 0;
  unsigned long long memory_limit = 0;
  if (!PyArg_ParseTuple(args, "sy#K", &options.device, &options.pipeline_cache, &cache_bytes,
                        &memory_limit))
    return NULL;
  options.pipeline_cache_bytes = (size_t)cache_bytes;
  options.memory_limit = memory_limit;
  gpu *self = (gpu *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  wick_error error;
  PyThreadState *thread = PyEval_SaveThread();
  wick_status status = wick_vulkan_open(&options, &self->handle, &error);
  PyEval_RestoreThread(thread);
  if (!wick_py_succeeded(status, &error)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void gpu_dealloc(PyObject *object) {
  wick_vulkan_close(((gpu *)object)->handle);
  Py_TYPE(object)->tp_free(object);
}

#else

static PyObject *gpu_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)type, (void)args, (void)keywords;
  return PyErr_Format(wick_py_error, "%s", WICK_HOST_WITHOUT_VULKAN);
}

static void gpu_dealloc(PyObject *object) { Py_TYPE(object)->tp_free(object); }

#endif

PyTypeObject wick_py_gpu_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Gpu",
    .tp_basicsize = sizeof(gpu),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = gpu_new,
    .tp_dealloc = gpu_dealloc,
};
