#include "module.h"

#include "devtools/summary.h"
#include "host/queries.h"

PyObject *wick_py_error;

static PyObject *dtype_names(void) {
  enum { DTYPE_LIMIT = 128 };  // PyTorch numbers them in an int8
  PyObject *names = PyList_New(0);
  for (wick_dtype dtype = 0; names && dtype < DTYPE_LIMIT; dtype++) {
    if (!wick_py_append(names, Py_BuildValue("z", wick_dtype_name(dtype)))) Py_CLEAR(names);
  }
  return names;
}

static void report_operator(void *list, const char *name, const char *signature, size_t outputs) {
  if (!PyErr_Occurred())
    wick_py_append(list, Py_BuildValue("ssn", name, signature, (Py_ssize_t)outputs));
}

static PyObject *list_operators(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  PyObject *list = PyList_New(0);
  if (list) wick_host_operators(report_operator, list);
  if (PyErr_Occurred()) Py_CLEAR(list);
  return list;
}

static PyObject *count_cpus(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyLong_FromSize_t(wick_host_default_threads());
}

static PyObject *list_cpu_choices(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && wick_cpu_choice(i); i++) {
    if (!wick_py_append(list, PyUnicode_FromString(wick_cpu_choice(i)))) Py_CLEAR(list);
  }
  return list;
}

static PyObject *describe_declared(wick_value_summaries declared) {
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < declared.count; i++) {
    const wick_value_summary *each = &declared.at[i];
    PyObject *entry =
        Py_BuildValue("NO", wick_py_describe(&each->value), each->is_planned ? Py_True : Py_False);
    if (!wick_py_append(list, entry)) Py_CLEAR(list);
  }
  return list;
}

static PyObject *list_declarations(PyObject *module, PyObject *from) {
  (void)module;
  wick_source source;
  if (PyObject_TypeCheck(from, &wick_py_program_type)) {
    source = wick_host_model_file(wick_py_model(from));
  } else if (!wick_py_read_source(from, &source)) {
    return NULL;
  }
  wick_error error;
  const wick_summary *summary = NULL;
  if (!wick_py_succeeded(wick_summary_open(&source, &(wick_options){0}, &summary, &error), &error))
    return NULL;
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < summary->method_count; i++) {
    const wick_method_summary *method = &summary->methods[i];
    PyObject *entry =
        Py_BuildValue("yNNN", method->name, describe_declared(method->inputs),
                      describe_declared(method->outputs), describe_declared(method->attributes));
    if (!wick_py_append(list, entry)) Py_CLEAR(list);
  }
  wick_summary_close(summary);
  return list;
}

static bool fill_module(PyObject *module) {
  wick_py_error = PyErr_NewExceptionWithDoc("wick.Error", "A file or an input that Wick refuses.",
                                            PyExc_RuntimeError, NULL);
  PyObject *names = wick_py_error ? dtype_names() : NULL;
  bool filled = names && PyModule_AddObjectRef(module, "DTYPE_NAMES", names) == 0 &&
                PyModule_AddObjectRef(module, "Error", wick_py_error) == 0 &&
                PyModule_AddStringConstant(module, "VERSION", WICK_VERSION) == 0 &&
                PyModule_AddType(module, &wick_py_caller_type) == 0 &&
                PyModule_AddType(module, &wick_py_conversation_type) == 0 &&
                PyModule_AddType(module, &wick_py_gpu_type) == 0 &&
                PyModule_AddType(module, &wick_py_program_type) == 0 &&
                PyModule_AddType(module, &wick_py_session_type) == 0 &&
                PyModule_AddType(module, &wick_py_tokenizer_type) == 0 &&
                PyModule_AddType(module, &wick_py_transcriber_type) == 0 &&
                wick_py_add_training(module);
  Py_XDECREF(names);
  return filled;
}

PyMODINIT_FUNC PyInit__core(void) {
  static PyMethodDef functions[] = {{"operators", list_operators, METH_NOARGS, NULL},
                                    {"cpu_count", count_cpus, METH_NOARGS, NULL},
                                    {"cpu_choices", list_cpu_choices, METH_NOARGS, NULL},
                                    {"gpus", wick_py_gpus, METH_NOARGS, NULL},
                                    {"declarations", list_declarations, METH_O, NULL},
                                    {"read_audio", wick_py_read_audio, METH_VARARGS, NULL},
                                    {NULL, NULL, 0, NULL}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "wick._core", .m_size = -1,
                                   .m_methods = functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill_module(module)) Py_CLEAR(module);
  return module;
}
