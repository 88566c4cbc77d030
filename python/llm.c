// A conversation with a language model.
#include "module.h"

#ifdef WICK_HAS_LLM
#include "wick/llm.h"

// The GIL guards `is_busy`, which keeps other threads out while one has released the GIL.
typedef struct conversation {
  PyObject base;
  PyObject *program, *tokenizer, *draft;
  wick_llm *llm;
  bool is_busy;
  PyObject *steps;     // the list of the answer under way, or NULL
  size_t token_count;  // that it has been told of
} conversation;

static bool check_idle(const conversation *self) {
  if (self->is_busy) PyErr_SetString(wick_py_error, "the LLM is in use on another thread");
  return !self->is_busy;
}

// NULL with an exception set.
static PyThreadState *enter(conversation *self) {
  if (!check_idle(self)) return NULL;
  self->is_busy = true;
  return PyEval_SaveThread();
}

static bool leave(conversation *self, PyThreadState *thread, wick_status status,
                  const wick_error *error) {
  PyEval_RestoreThread(thread);
  self->is_busy = false;
  return wick_py_succeeded(status, error);
}

static PyObject *conversation_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *program = NULL, *tokenizer = NULL, *draft = NULL;
  Py_ssize_t threads = 0, context = 0;
  int speculates = 0;
  const char *method = NULL;
  if (!PyArg_ParseTuple(args, "O!OnznpO", &wick_py_program_type, &program, &tokenizer, &threads,
                        &method, &context, &speculates, &draft))
    return NULL;
  conversation *self = (conversation *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->program = Py_NewRef(program);
  self->tokenizer = Py_NewRef(tokenizer);
  self->draft = Py_NewRef(draft);
  const wick_model *model = wick_py_model(program);
  const wick_tokenizer *loaded =
      Py_IS_TYPE(tokenizer, &wick_py_tokenizer_type) ? wick_py_tokenizer(tokenizer) : NULL;
  wick_options options = {.size = sizeof options, .threads = (size_t)threads};
  wick_llm_options choice = {
      sizeof choice, method, (size_t)context, speculates ? 0 : WICK_LLM_NO_SPECULATION,
      Py_IS_TYPE(draft, &wick_py_program_type) ? wick_py_model(draft) : NULL};
  wick_error error;
  PyThreadState *thread = enter(self);
  wick_status status = wick_llm_open_with(model, loaded, &options, &choice, &self->llm, &error);
  if (!leave(self, thread, status, &error)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void conversation_dealloc(PyObject *object) {
  conversation *self = (conversation *)object;
  wick_llm_close(self->llm);
  Py_DECREF(self->tokenizer);
  Py_DECREF(self->draft);
  Py_XDECREF(self->steps);
  Py_DECREF(self->program);
  Py_TYPE(object)->tp_free(object);
}

// The texts of a tuple of bytes, to be freed with PyMem_Free. NULL with an exception set.
static const char **read_texts(PyObject *tuple) {
  Py_ssize_t count = PyTuple_Size(tuple);
  const char **texts = PyMem_Calloc((size_t)count + 1, sizeof *texts);
  bool is_read = texts || PyErr_NoMemory();
  for (Py_ssize_t i = 0; texts && is_read && i < count; i++)
    is_read = PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &texts[i]);
  if (is_read) return texts;
  PyMem_Free((void *)texts);
  return NULL;
}

// The prompt is a JSON list of messages, or else a user's message, or else a text, or else tokens.
typedef struct prompt {
  const char *messages, *message, *text;
  Py_buffer tokens;
} prompt;

static wick_status begin(wick_llm *llm, const prompt *given, const wick_answer_options *options,
                         wick_error *error) {
  if (given->messages) return wick_llm_chat_json(llm, given->messages, options, error);
  if (given->message)
    return wick_llm_chat(llm, &(wick_message){"user", given->message}, 1, options, error);
  if (given->text) return wick_llm_generate(llm, given->text, options, error);
  size_t count = (size_t)given->tokens.len / sizeof(int32_t);
  return wick_llm_generate_tokens(llm, given->tokens.buf, count, options, error);
}

static int read_optional_text(PyObject *object, void *text) {
  return object == Py_None || PyArg_Parse(object, "y", text);
}

static PyObject *conversation_begin(PyObject *object, PyObject *args, PyObject *keywords) {
  static char *names[] = {"steps",       "max_tokens",  "repetition_penalty",
                          "temperature", "top_k",       "top_p",
                          "min_p",       "seed",        "sampling",
                          "stops",       "chat_format", "flags",
                          "tokens",      "messages",    "message",
                          "text",        "tools",       "variables",
                          NULL};
  conversation *self = (conversation *)object;
  PyObject *steps = NULL, *stops = NULL;
  prompt given = {0};
  wick_answer_options options = {.size = sizeof options};
  Py_ssize_t max_tokens = 0, sampling = 0, flags = 0;
  unsigned long long top_k = 0, seed = 0;
  if (!PyArg_ParseTupleAndKeywords(
          args, keywords, "O!nddKddKnO!zny*|O&O&O&O&O&", names, &PyList_Type, &steps, &max_tokens,
          &options.repetition_penalty, &options.temperature, &top_k, &options.top_p, &options.min_p,
          &seed, &sampling, &PyTuple_Type, &stops, &options.chat_format, &flags, &given.tokens,
          read_optional_text, &given.messages, read_optional_text, &given.message,
          read_optional_text, &given.text, read_optional_text, &options.tools, read_optional_text,
          &options.variables))
    return NULL;
  const char **stop_texts = read_texts(stops);
  options.max_tokens = (size_t)max_tokens;
  options.top_k = top_k;
  options.seed = seed;
  options.sampling = (size_t)sampling;
  options.stops = stop_texts;
  options.stop_count = (size_t)PyTuple_Size(stops);
  options.flags = (size_t)flags;
  wick_error error;
  PyThreadState *thread = stop_texts ? enter(self) : NULL;
  bool has_begun =
      thread && leave(self, thread, begin(self->llm, &given, &options, &error), &error);
  if (has_begun) {
    self->token_count = 0;
    Py_XSETREF(self->steps, Py_NewRef(steps));
  }
  PyMem_Free((void *)stop_texts);
  PyBuffer_Release(&given.tokens);
  return has_begun ? Py_NewRef(Py_None) : NULL;
}

// The step goes to the list here, so that a KeyboardInterrupt on return cannot lose it.
static PyObject *conversation_next(PyObject *object, PyObject *steps) {
  conversation *self = (conversation *)object;
  if (steps != self->steps) Py_RETURN_FALSE;
  const wick_answer *answer = NULL;
  wick_error error;
  PyThreadState *thread = enter(self);
  if (!thread) return NULL;
  if (!leave(self, thread, wick_llm_next(self->llm, &answer, &error), &error)) {
    Py_CLEAR(self->steps);
    return NULL;
  }
  long token = answer->token_count > self->token_count ? answer->tokens[self->token_count++] : -1;
  self->is_busy = true;  // making objects may run finalizers, and so other threads
  bool is_noted = wick_py_append(
      steps, Py_BuildValue("s#linnddnn", answer->text, (Py_ssize_t)answer->text_size, token,
                           (int)answer->end, (Py_ssize_t)answer->prompt_tokens,
                           (Py_ssize_t)answer->reused_tokens, answer->prefill_seconds,
                           answer->decode_seconds, (Py_ssize_t)answer->guessed_tokens,
                           (Py_ssize_t)answer->accepted_tokens));
  self->is_busy = false;
  return is_noted ? Py_NewRef(Py_True) : NULL;
}

static PyObject *conversation_cancel(PyObject *self, PyObject *unused) {
  (void)unused;
  wick_llm_cancel(((conversation *)self)->llm);
  Py_RETURN_NONE;
}

static PyObject *conversation_context(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyLong_FromSize_t(wick_llm_context(((conversation *)self)->llm));
}

static PyObject *conversation_tokens(PyObject *object, PyObject *unused) {
  (void)unused;
  const conversation *self = (conversation *)object;
  if (!check_idle(self)) return NULL;
  size_t count = 0;
  const int32_t *tokens = wick_llm_tokens(self->llm, &count);
  return PyBytes_FromStringAndSize((const char *)tokens, (Py_ssize_t)(count * sizeof *tokens));
}

static PyObject *conversation_rewind(PyObject *object, PyObject *position) {
  conversation *self = (conversation *)object;
  size_t count = PyLong_AsSize_t(position);
  wick_error error;
  if (PyErr_Occurred() || !check_idle(self) ||
      !wick_py_succeeded(wick_llm_rewind(self->llm, count, &error), &error))
    return NULL;
  Py_CLEAR(self->steps);
  Py_RETURN_NONE;
}

static PyObject *conversation_save(PyObject *object, PyObject *path) {
  conversation *self = (conversation *)object;
  const char *name = PyBytes_AsString(path);
  wick_error error;
  PyThreadState *thread = name ? enter(self) : NULL;
  if (!thread || !leave(self, thread, wick_llm_save(self->llm, name, &error), &error)) return NULL;
  Py_RETURN_NONE;
}

static PyObject *conversation_restore(PyObject *object, PyObject *pair) {
  conversation *self = (conversation *)object;
  wick_source source;
  wick_error error;
  PyThreadState *thread = wick_py_read_source(pair, &source) ? enter(self) : NULL;
  if (!thread || !leave(self, thread, wick_llm_restore(self->llm, &source, &error), &error))
    return NULL;
  Py_CLEAR(self->steps);
  Py_RETURN_NONE;
}

static PyMethodDef conversation_functions[] = {
    {"begin", (PyCFunction)(void (*)(void))conversation_begin, METH_VARARGS | METH_KEYWORDS, NULL},
    {"next", conversation_next, METH_O, NULL},
    {"cancel", conversation_cancel, METH_NOARGS, NULL},
    {"context", conversation_context, METH_NOARGS, NULL},
    {"tokens", conversation_tokens, METH_NOARGS, NULL},
    {"rewind", conversation_rewind, METH_O, NULL},
    {"save", conversation_save, METH_O, NULL},
    {"restore", conversation_restore, METH_O, NULL},
    {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_conversation_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Conversation",
    .tp_basicsize = sizeof(conversation),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = conversation_new,
    .tp_dealloc = conversation_dealloc,
    .tp_methods = conversation_functions,
};

#else

PyTypeObject wick_py_conversation_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Conversation",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = wick_py_refuse_text,
};

#endif
