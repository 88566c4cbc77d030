// Reads a whole recording.
#include "module.h"

#include "wick/speech.h"

static bool regain_gil(PyThreadState *thread, wick_status status, const wick_error *error) {
  PyEval_RestoreThread(thread);
  return PyErr_CheckSignals() == 0 && wick_py_succeeded(status, error);
}

static bool read_all(wick_audio *audio, PyObject *samples) {
  enum { PIECE = 1 << 18 };
  for (size_t count = PIECE; count == PIECE;) {
    Py_ssize_t size = PyByteArray_GET_SIZE(samples);
    if (PyByteArray_Resize(samples, size + (Py_ssize_t)(PIECE * sizeof(float))) != 0) return false;
    void *end = PyByteArray_AS_STRING(samples) + size;
    wick_error error;
    PyThreadState *thread = PyEval_SaveThread();
    if (!regain_gil(thread, wick_audio_read(audio, end, PIECE, &count, &error), &error) ||
        PyByteArray_Resize(samples, size + (Py_ssize_t)(count * sizeof(float))) != 0)
      return false;
  }
  return true;
}

PyObject *wick_py_read_audio(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *pair = NULL;
  Py_ssize_t rate = 0;
  wick_source source;
  if (!PyArg_ParseTuple(args, "On", &pair, &rate) || !wick_py_read_source(pair, &source))
    return NULL;
  wick_audio *audio = NULL;
  wick_error error;
  PyThreadState *thread = PyEval_SaveThread();
  bool is_open = regain_gil(thread, wick_audio_open(&source, (size_t)rate, &audio, &error), &error);
  PyObject *samples = is_open ? PyByteArray_FromStringAndSize(NULL, 0) : NULL;
  if (samples && !read_all(audio, samples)) Py_CLEAR(samples);
  wick_audio_close(audio);
  return samples;
}
