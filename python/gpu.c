// An open GPU, and the list of those that there are.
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

static PyObject *describe(const wick_vulkan_info *info) {
  return Py_BuildValue("nssKz", (Py_ssize_t)info->index, info->name, info->type,
                       (unsigned long long)info->memory_bytes, info->obstacle);
}

static PyObject *gpu_about(PyObject *object, PyObject *unused) {
  (void)unused;
  return describe(wick_vulkan_about(((gpu *)object)->handle));
}

static PyObject *gpu_is_usable(PyObject *object, PyObject *unused) {
  (void)unused;
  return PyBool_FromLong(wick_vulkan_check(((gpu *)object)->handle, NULL) == WICK_OK);
}

static PyObject *gpu_pipeline_cache(PyObject *object, PyObject *unused) {
  (void)unused;
  void *bytes = NULL;
  size_t count = 0;
  wick_error error;
  wick_status status = wick_vulkan_pipeline_cache(((gpu *)object)->handle, &bytes, &count, &error);
  PyObject *copy = wick_py_succeeded(status, &error)
                       ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)count)
                       : NULL;
  free(bytes);
  return copy;
}

static PyMethodDef gpu_functions[] = {{"about", gpu_about, METH_NOARGS, NULL},
                                      {"is_usable", gpu_is_usable, METH_NOARGS, NULL},
                                      {"pipeline_cache", gpu_pipeline_cache, METH_NOARGS, NULL},
                                      {NULL, NULL, 0, NULL}};

PyObject *wick_py_gpus(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  enum { MOST_DEVICES = 64 };
  wick_vulkan_info found[MOST_DEVICES];
  size_t count = 0;
  wick_vulkan_list(found, MOST_DEVICES, &count, NULL);
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < count && i < MOST_DEVICES; i++) {
    if (!wick_py_append(list, describe(&found[i]))) Py_CLEAR(list);
  }
  return list;
}

#else

static PyMethodDef gpu_functions[] = {{NULL, NULL, 0, NULL}};

PyObject *wick_py_gpus(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyList_New(0);
}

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
    .tp_methods = gpu_functions,
};
