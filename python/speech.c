// Speech to text.
#include "module.h"

#ifdef WICK_HAS_LLM
#include "wick/speech.h"

// The GIL guards `is_busy`, which keeps other threads out while one has released the GIL.
typedef struct transcriber {
  PyObject base;
  PyObject *parts;  // the arguments, which hold the models and the tokenizer
  wick_speech *speech;
  wick_py_watch watch;
  Py_buffer audio;
  bool is_busy;
} transcriber;

static bool check_idle(const transcriber *self) {
  if (self->is_busy) PyErr_SetString(wick_py_error, "the Transcriber is in use");
  return !self->is_busy;
}

static void enter(transcriber *self, PyObject *cancel) {
  self->is_busy = true;
  wick_py_watch_begin(&self->watch, cancel);
}

// Ctrl-C also ends a wait for a pipe, and then comes before that failure.
static bool leave(transcriber *self, wick_status status, const wick_error *error) {
  bool is_fine = wick_py_watch_end(&self->watch, WICK_OK, error);
  self->is_busy = false;
  return is_fine && (status == WICK_OK || PyErr_CheckSignals() == 0) &&
         wick_py_succeeded(status, error);
}

static int read_optional_text(PyObject *object, void *text) {
  return object == Py_None || PyArg_Parse(object, "y", text);
}

static PyObject *transcriber_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *program = NULL, *tokenizer = NULL, *mel = NULL;
  Py_ssize_t threads = 0;
  wick_speech_options choice = {.size = sizeof choice};
  if (!PyArg_ParseTuple(args, "O!OOO&n", &wick_py_program_type, &program, &tokenizer, &mel,
                        read_optional_text, &choice.folder, &threads))
    return NULL;
  transcriber *self = (transcriber *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->parts = Py_NewRef(args);
  if (Py_IS_TYPE(mel, &wick_py_program_type)) choice.mel = wick_py_model(mel);
  const wick_model *model = wick_py_model(program);
  const wick_tokenizer *loaded =
      Py_IS_TYPE(tokenizer, &wick_py_tokenizer_type) ? wick_py_tokenizer(tokenizer) : NULL;
  wick_options options = {.size = sizeof options, .threads = (size_t)threads};
  wick_py_watch_attach(&self->watch, &options);
  wick_error error;
  enter(self, Py_None);
  if (!leave(self, wick_speech_open(model, loaded, &options, &choice, &self->speech, &error),
             &error))
    Py_CLEAR(self);
  return (PyObject *)self;
}

static void transcriber_dealloc(PyObject *object) {
  transcriber *self = (transcriber *)object;
  wick_speech_close(self->speech);
  PyBuffer_Release(&self->audio);
  Py_DECREF(self->parts);
  Py_TYPE(object)->tp_free(object);
}

static PyObject *transcriber_begin(PyObject *object, PyObject *args) {
  transcriber *self = (transcriber *)object;
  wick_transcribe_options options = {.size = sizeof options};
  Py_buffer audio;
  int is_path = 0;
  Py_ssize_t rate = 0, flags = 0;
  unsigned long long seed = 0;
  if (!check_idle(self) ||
      !PyArg_ParseTuple(args, "y*pnnO&O&dK", &audio, &is_path, &rate, &flags, read_optional_text,
                        &options.language, read_optional_text, &options.prompt,
                        &options.temperature, &seed))
    return NULL;
  options.flags = (size_t)flags;
  options.seed = seed;
  wick_source source = {is_path ? audio.buf : NULL, audio.buf, (size_t)audio.len};
  wick_error error;
  enter(self, Py_None);
  wick_status status = rate < 0 ? wick_speech_transcribe(self->speech, &source, &options, &error)
                                : wick_speech_transcribe_samples(self->speech, audio.buf,
                                                                 source.byte_count / sizeof(float),
                                                                 (size_t)rate, &options, &error);
  bool has_begun = leave(self, status, &error);
  Py_buffer unused = status == WICK_OK ? self->audio : audio;
  if (status == WICK_OK) self->audio = audio;
  PyBuffer_Release(&unused);
  return has_begun ? Py_NewRef(Py_None) : NULL;
}

static PyObject *transcriber_next(PyObject *object, PyObject *cancel) {
  transcriber *self = (transcriber *)object;
  if (!check_idle(self)) return NULL;
  const wick_transcript *transcript = NULL;
  wick_error error;
  enter(self, cancel);
  if (!leave(self, wick_speech_next(self->speech, &transcript, &error), &error)) return NULL;
  if (transcript->is_done) PyBuffer_Release(&self->audio);
  return Py_BuildValue("Nnddz", PyBool_FromLong(transcript->is_done),
                       (Py_ssize_t)transcript->segment_count, transcript->done_seconds,
                       transcript->seconds, transcript->language);
}

static PyObject *transcriber_segment(PyObject *object, PyObject *number) {
  const transcriber *self = (transcriber *)object;
  size_t index = PyLong_AsSize_t(number);
  if (PyErr_Occurred() || !check_idle(self)) return NULL;
  const wick_segment *segment = wick_speech_segment(self->speech, index);
  if (!segment) return PyErr_Format(PyExc_IndexError, "there is no segment %zu", index);
  return Py_BuildValue("ddsy#dd", segment->start, segment->end, segment->text, segment->tokens,
                       (Py_ssize_t)(segment->token_count * sizeof *segment->tokens),
                       segment->avg_logprob, segment->no_speech_prob);
}

static PyObject *transcriber_format(PyObject *object, PyObject *number) {
  const transcriber *self = (transcriber *)object;
  wick_transcript_format format = 0;
  wick_text text;
  wick_error error;
  if (!PyArg_Parse(number, "i", &format) || !check_idle(self) ||
      !wick_py_succeeded(wick_speech_format(self->speech, format, &text, &error), &error))
    return NULL;
  PyObject *result = PyUnicode_FromStringAndSize(text.data, (Py_ssize_t)text.size);
  wick_text_free(text);
  return result;
}

static PyMethodDef transcriber_functions[] = {{"begin", transcriber_begin, METH_VARARGS, NULL},
                                              {"next", transcriber_next, METH_O, NULL},
                                              {"segment", transcriber_segment, METH_O, NULL},
                                              {"format", transcriber_format, METH_O, NULL},
                                              {NULL, NULL, 0, NULL}};

PyTypeObject wick_py_transcriber_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Transcriber",
    .tp_basicsize = sizeof(transcriber),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = transcriber_new,
    .tp_dealloc = transcriber_dealloc,
    .tp_methods = transcriber_functions,
};

#else

PyTypeObject wick_py_transcriber_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "wick._core.Transcriber",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = wick_py_refuse_text,
};

#endif
