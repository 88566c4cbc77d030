// A tokenizer. It never changes, so threads need no lock.
#include "module.h"

#ifdef WICK_HAS_LLM
#include "wick/llm.h"

// Bytes or ids. Less is done sooner than another thread would give the GIL back.
enum { LONG_WORK = 2048 };

typedef struct tokenizer {
  PyObject base;
  wick_tokenizer *loaded;
} tokenizer;

const wick_tokenizer *wick_py_tokenizer(PyObject *object) { return ((tokenizer *)object)->loaded; }

static PyThreadState *begin_work(size_t size) {
  return size >= LONG_WORK ? PyEval_SaveThread() : NULL;
}

static bool end_work(PyThreadState *thread, wick_status status, const wick_error *error) {
  if (thread) PyEval_RestoreThread(thread);
  return wick_py_succeeded(status, error);
}

static PyObject *tokenizer_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *pair = NULL;
  wick_source source;
  if (!PyArg_ParseTuple(args, "O", &pair) || !wick_py_read_source(pair, &source)) return NULL;
  tokenizer *self = (tokenizer *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  wick_error error;
  PyThreadState *thread = PyEval_SaveThread();
  if (!end_work(thread, wick_tokenizer_load(&source, &self->loaded, &error), &error))
    Py_CLEAR(self);
  return (PyObject *)self;
}

static void tokenizer_dealloc(PyObject *self) {
  wick_tokenizer_close(((tokenizer *)self)->loaded);
  Py_TYPE(self)->tp_free(self);
}

// `index` is -1 outside a batch.
static bool read_text(PyObject *object, const char *kind, Py_ssize_t index, wick_text *text) {
  Py_ssize_t size = 0;
  bool is_str = PyUnicode_Check(object);
  text->data = is_str ? PyUnicode_AsUTF8AndSize(object, &size) : NULL;
  text->size = (size_t)size;
  if (text->data || (is_str && !PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)))
    return text->data != NULL;
  char name[40];
  snprintf(name, sizeof name, index < 0 ? "the %s" : "%s %zd", kind, index);
  if (!is_str) {
    PyErr_Format(PyExc_TypeError, "%s must be a str, not %s", name, Py_TYPE(object)->tp_name);
    return false;
  }
  PyErr_Clear();
  Py_ssize_t at = 0;
  while (!Py_UNICODE_IS_SURROGATE(PyUnicode_ReadChar(object, at))) at++;
  PyErr_Format(wick_py_error, "%s has a lone surrogate at index %zd, which is no character", name,
               at);
  return false;
}

static PyObject *list_ids(const wick_encoding *encoding) {
  PyObject *list = PyList_New((Py_ssize_t)encoding->length);
  for (size_t i = 0; list && i < encoding->length; i++) {
    PyObject *id = PyLong_FromLong(encoding->ids[i]);
    if (!id || PyList_SetItem(list, (Py_ssize_t)i, id) != 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject *copy_arrays(const wick_encoding *encoding) {
  Py_ssize_t bytes = (Py_ssize_t)(encoding->count * encoding->length * sizeof(int32_t));
  return Py_BuildValue("n(y#y#y#)", (Py_ssize_t)encoding->length, encoding->ids, bytes,
                       encoding->mask, bytes, encoding->type_ids, bytes);
}

static PyObject *encode(PyObject *self, PyObject *args, bool is_batch) {
  PyObject *texts = NULL, *pairs = NULL;
  wick_encode_options options = {.size = sizeof options};
  Py_ssize_t flags = 0, max_length = 0, pad_multiple = 0;
  if (!PyArg_ParseTuple(args, "O!O!|nnnziiii", &PyTuple_Type, &texts, &PyTuple_Type, &pairs, &flags,
                        &max_length, &pad_multiple, &options.pad_token, &options.truncation,
                        &options.padding, &options.truncation_side, &options.padding_side))
    return NULL;
  options.flags = (size_t)flags;
  options.max_length = (size_t)max_length;
  options.pad_multiple = (size_t)pad_multiple;
  Py_ssize_t count = is_batch ? PyTuple_Size(texts) : 1;
  wick_text *read = PyMem_Calloc(2 * (size_t)count + 1, sizeof *read);
  if (!read) return PyErr_NoMemory();
  bool is_read = true;
  size_t work = 0;
  for (Py_ssize_t i = 0; is_read && i < count; i++) {
    PyObject *text = PyTuple_GetItem(texts, i), *pair = text ? PyTuple_GetItem(pairs, i) : NULL;
    is_read = pair && read_text(text, "text", is_batch ? i : -1, &read[i]) &&
              (pair == Py_None || read_text(pair, "pair", is_batch ? i : -1, &read[count + i]));
    work += read[i].size + read[count + i].size + 1;
  }
  PyObject *result = NULL;
  if (is_read) {
    wick_encoding *encoding = NULL;
    wick_error error;
    PyThreadState *thread = begin_work(work);
    wick_status status = wick_tokenizer_encode(wick_py_tokenizer(self), read, read + count,
                                               (size_t)count, &options, &encoding, &error);
    if (end_work(thread, status, &error))
      result = is_batch ? copy_arrays(encoding) : list_ids(encoding);
    wick_encoding_free(encoding);
  }
  PyMem_Free(read);
  return result;
}

static PyObject *tokenizer_encode(PyObject *self, PyObject *args) {
  return encode(self, args, false);
}

static PyObject *tokenizer_encode_batch(PyObject *self, PyObject *args) {
  return encode(self, args, true);
}

static bool read_id(PyObject *self, PyObject *item, int32_t *id) {
  if (!PyIndex_Check(item)) {
    PyErr_Format(PyExc_TypeError, "decode takes one flat list of integer ids, but it holds a %s",
                 Py_TYPE(item)->tp_name);
    return false;
  }
  Py_ssize_t number = PyNumber_AsSsize_t(item, NULL);
  *id = (int32_t)number;
  if (*id == number) return number != -1 || !PyErr_Occurred();
  PyErr_Format(wick_py_error, "the id %S is outside the vocabulary of %zu", item,
               wick_tokenizer_size(wick_py_tokenizer(self)));
  return false;
}

static PyObject *decode(PyObject *self, const int32_t *ids, size_t count, size_t flags) {
  wick_text text;
  wick_error error;
  PyThreadState *thread = begin_work(count);
  wick_status status =
      wick_tokenizer_decode(wick_py_tokenizer(self), ids, count, flags, &text, &error);
  if (!end_work(thread, status, &error)) return NULL;
  PyObject *result = PyUnicode_FromStringAndSize(text.data, (Py_ssize_t)text.size);
  wick_text_free(text);
  return result;
}

static PyObject *tokenizer_decode(PyObject *self, PyObject *args) {
  PyObject *list = NULL;
  int skips_special = 0;
  if (!PyArg_ParseTuple(args, "O!p", &PyList_Type, &list, &skips_special)) return NULL;
  PyObject *items = PyList_AsTuple(list);  // an item's __index__ could change the list
  if (!items) return NULL;
  Py_ssize_t count = PyTuple_Size(items);
  int32_t *ids = PyMem_Calloc((size_t)count + 1, sizeof *ids);
  bool is_read = ids || PyErr_NoMemory();
  for (Py_ssize_t i = 0; ids && is_read && i < count; i++)
    is_read = read_id(self, PyTuple_GetItem(items, i), &ids[i]);
  size_t flags = skips_special ? 0 : WICK_DECODE_SPECIAL_TOKENS;
  PyObject *result = is_read ? decode(self, ids, (size_t)count, flags) : NULL;
  PyMem_Free(ids);
  Py_DECREF(items);
  return result;
}

static PyObject *tokenizer_size(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyLong_FromSize_t(wick_tokenizer_size(wick_py_tokenizer(self)));
}

static PyObject *tokenizer_find(PyObject *self, PyObject *bytes) {
  const char *name = PyBytes_AsString(bytes);
  if (!name) return NULL;
  wick_text whole = {name, (size_t)PyBytes_Size(bytes)};
  return PyLong_FromLong(wick_tokenizer_find(wick_py_tokenizer(self), whole));
}

static PyObject *tokenizer_name(PyObject *self, PyObject *number) {
  int id = 0;
  if (!PyArg_Parse(number, "i", &id)) return NULL;
  wick_text name = wick_tokenizer_name(wick_py_tokenizer(self), id);
  return Py_BuildValue("y#", name.data, (Py_ssize_t)name.size);
}

static PyObject *tokenizer_files(PyObject *self, PyObject *unused) {
  (void)unused;
  PyObject *list = PyList_New(0);
  const char *path = NULL;
  uint64_t digest = 0;
  for (size_t i = 0; list && (path = wick_tokenizer_file(wick_py_tokenizer(self), i, &digest));
       i++) {
    if (!wick_py_append(list, Py_BuildValue("yK", path, (unsigned long long)digest)))
      Py_CLEAR(list);
  }
  return list;
}

static PyMethodDef tokenizer_functions[] = {
    {"encode", tokenizer_encode, METH_VARARGS, NULL},
    {"encode_batch", tokenizer_encode_batch, METH_VARARGS, NULL},
    {"decode", tokenizer_decode, METH_VARARGS, NULL},
    {"size", tokenizer_size, METH_NOARGS, NULL},
    {"find", tokenizer_find, METH_O, NULL},
    {"name", tokenizer_name, METH_O, NULL},
    {"files", tokenizer_files, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_tokenizer_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Tokenizer",
    .tp_basicsize = sizeof(tokenizer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = tokenizer_new,
    .tp_dealloc = tokenizer_dealloc,
    .tp_methods = tokenizer_functions,
};

#else

#include "host/queries.h"

PyObject *wick_py_refuse_text(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)type, (void)args, (void)keywords;
  return PyErr_Format(wick_py_error, WICK_HOST_WITHOUT_TEXT);
}

PyTypeObject wick_py_tokenizer_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Tokenizer",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = wick_py_refuse_text,
};

#endif
