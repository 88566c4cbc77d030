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
  PyObject *steps;                 // the list of the answer under way, or NULL
  size_t token_count, call_count;  // that it has been told of
  PyObject *hook;                  // borrowed, while `next` runs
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
  return !PyErr_Occurred() && wick_py_succeeded(status, error);  // a hook may have raised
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

// The hook gets copies, since it may keep what it is given.
static wick_status call_hook(void *user, const int32_t *tokens, size_t token_count, float *logits,
                             size_t logit_count) {
  PyGILState_STATE lock = PyGILState_Ensure();
  Py_ssize_t size = (Py_ssize_t)(logit_count * sizeof *logits);
  PyObject *result =
      PyObject_CallFunction(((conversation *)user)->hook, "y#y#", tokens,
                            (Py_ssize_t)(token_count * sizeof *tokens), logits, size);
  bool is_done = result && PyBytes_Size(result) == size;
  if (is_done) memcpy(logits, PyBytes_AsString(result), (size_t)size);
  Py_XDECREF(result);
  PyGILState_Release(lock);
  return is_done ? WICK_OK : WICK_BAD_ARGUMENT;
}

// Sets the options that control the answer. They point into the tuple.
static bool read_control(conversation *self, PyObject *tuple, wick_answer_options *options) {
  const char *biases = NULL;
  Py_ssize_t bias_bytes = 0, top_logprobs = 0, tool_choice = 0;
  int has_hook = 0;
  if (!PyArg_ParseTuple(tuple, "y#ddpO&nnO&", &biases, &bias_bytes, &options->presence_penalty,
                        &options->frequency_penalty, &has_hook, read_optional_text,
                        &options->schema, &top_logprobs, &tool_choice, read_optional_text,
                        &options->tool_name))
    return false;
  options->biases = (const wick_logit_bias *)biases;
  options->bias_count = (size_t)bias_bytes / sizeof *options->biases;
  options->hook = has_hook ? call_hook : NULL;
  options->hook_user = self;
  options->top_logprobs = (size_t)top_logprobs;
  options->tool_choice = (size_t)tool_choice;
  return true;
}

static PyObject *conversation_begin(PyObject *object, PyObject *args, PyObject *keywords) {
  static char *names[] = {
      "steps",     "max_tokens", "repetition_penalty", "temperature", "top_k",       "top_p",
      "min_p",     "seed",       "sampling",           "stops",       "chat_format", "flags",
      "tokens",    "control",    "messages",           "message",     "text",        "tools",
      "variables", NULL};
  conversation *self = (conversation *)object;
  PyObject *steps = NULL, *stops = NULL, *control = NULL;
  prompt given = {0};
  wick_answer_options options = {.size = sizeof options};
  Py_ssize_t max_tokens = 0, sampling = 0, flags = 0;
  unsigned long long top_k = 0, seed = 0;
  if (!PyArg_ParseTupleAndKeywords(
          args, keywords, "O!nddKddKnO!zny*O!|O&O&O&O&O&", names, &PyList_Type, &steps, &max_tokens,
          &options.repetition_penalty, &options.temperature, &top_k, &options.top_p, &options.min_p,
          &seed, &sampling, &PyTuple_Type, &stops, &options.chat_format, &flags, &given.tokens,
          &PyTuple_Type, &control, read_optional_text, &given.messages, read_optional_text,
          &given.message, read_optional_text, &given.text, read_optional_text, &options.tools,
          read_optional_text, &options.variables))
    return NULL;
  const char **stop_texts = read_control(self, control, &options) ? read_texts(stops) : NULL;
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
    self->token_count = self->call_count = 0;
    Py_XSETREF(self->steps, Py_NewRef(steps));
  }
  PyMem_Free((void *)stop_texts);
  PyBuffer_Release(&given.tokens);
  return has_begun ? Py_NewRef(Py_None) : NULL;
}

// The last token's row, as (token, log-probability, bytes), or no items.
static PyObject *list_logprobs(const conversation *self, const wick_answer *answer,
                               bool has_token) {
  const wick_tokenizer *tokenizer = Py_IS_TYPE(self->tokenizer, &wick_py_tokenizer_type)
                                        ? wick_py_tokenizer(self->tokenizer)
                                        : NULL;
  size_t width = has_token && answer->logprobs ? 1 + answer->top_logprobs : 0;
  PyObject *row = PyList_New(0);
  for (size_t i = 0; row && i < width; i++) {
    wick_logprob each = answer->logprobs[(answer->token_count - 1) * width + i];
    wick_text text = wick_tokenizer_bytes(tokenizer, each.token);
    if (!wick_py_append(row, Py_BuildValue("ify#", (int)each.token, (double)each.logprob, text.data,
                                           (Py_ssize_t)text.size)))
      Py_CLEAR(row);
  }
  return row;
}

static PyObject *list_new_calls(conversation *self, const wick_answer *answer) {
  PyObject *calls = PyList_New(0);
  while (calls && self->call_count < answer->tool_call_count) {
    wick_tool_call call = answer->tool_calls[self->call_count++];
    if (!wick_py_append(calls, Py_BuildValue("ss", call.name, call.arguments))) Py_CLEAR(calls);
  }
  return calls;
}

// The step goes to the list here, so that a KeyboardInterrupt on return cannot lose it.
static PyObject *conversation_next(PyObject *object, PyObject *args) {
  conversation *self = (conversation *)object;
  PyObject *steps = NULL, *hook = NULL;
  if (!PyArg_ParseTuple(args, "OO", &steps, &hook)) return NULL;
  if (steps != self->steps) Py_RETURN_FALSE;
  const wick_answer *answer = NULL;
  wick_error error;
  PyThreadState *thread = enter(self);
  if (!thread) return NULL;
  self->hook = hook;
  if (!leave(self, thread, wick_llm_next(self->llm, &answer, &error), &error)) {
    Py_CLEAR(self->steps);
    return NULL;
  }
  long token = answer->token_count > self->token_count ? answer->tokens[self->token_count++] : -1;
  self->is_busy = true;  // making objects may run finalizers, and so other threads
  PyObject *logprobs = list_logprobs(self, answer, token >= 0);
  PyObject *calls = logprobs ? list_new_calls(self, answer) : NULL;
  bool is_noted = wick_py_append(
      steps, Py_BuildValue("s#linnddnnNN", answer->text, (Py_ssize_t)answer->text_size, token,
                           (int)answer->end, (Py_ssize_t)answer->prompt_tokens,
                           (Py_ssize_t)answer->reused_tokens, answer->prefill_seconds,
                           answer->decode_seconds, (Py_ssize_t)answer->guessed_tokens,
                           (Py_ssize_t)answer->accepted_tokens, logprobs, calls));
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
    {"next", conversation_next, METH_VARARGS, NULL},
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
