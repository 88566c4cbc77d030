// The native side of internal/Session.java.
#include <stdio.h>
#include <stdlib.h>

#include "bridge.h"

NATIVE(jlong, internal_Session_openSession, jlong model, jint threads) {
  wick_options options = {.size = sizeof options, .threads = (size_t)threads};
  wick_session *session = NULL;
  wick_error error;
  wick_jni_check(env, wick_session_open(object_of(model), &options, &session, &error), &error);
  return handle_of(session);
}

NATIVE(void, internal_Session_closeSession, jlong session) {
  wick_session_close(object_of(session));
}

NATIVE(jbyteArray, internal_Session_methodName, jlong model, jint index) {
  const wick_method *method = wick_model_method(object_of(model), (size_t)index);
  return method ? wick_jni_string(env, method->name) : NULL;
}

NATIVE(jbyteArray, internal_Session_backendName, jlong model, jint index, jint backend) {
  const wick_method *method = wick_model_method(object_of(model), (size_t)index);
  if ((size_t)backend >= method->backend_count) return NULL;
  return wick_jni_string(env, method->backends[backend]);
}

static const wick_value *input_at(const void *list, size_t index) {
  const wick_method *method = list;
  return index < method->input_count ? &method->inputs[index] : NULL;
}

static const wick_value *output_at(const void *session, size_t index) {
  return wick_session_output(session, index);
}

NATIVE(jlongArray, internal_Session_inputsOf, jlong model, jbyteArray method_name) {
  const char *name = borrow_bytes(env, method_name);
  if (!name) return NULL;
  const wick_method *method = wick_jni_method(object_of(model), name);
  wick_error missing = {.status = WICK_BAD_ARGUMENT};
  if (!method)
    snprintf(missing.message, sizeof missing.message, "the model has no method %.200s", name);
  return_bytes(env, method_name, name);
  const wick_error *problem = method ? method->refusal : &missing;
  if (!problem) return wick_jni_describe(env, input_at, method);
  wick_jni_throw(env, problem->status, problem->message);
  return NULL;
}

NATIVE(jlongArray, internal_Session_runMethod, jlong model, jlong handle, jbyteArray method_name,
       jlongArray words, jobjectArray buffers) {
  wick_session *session = object_of(handle);
  const char *name = borrow_bytes(env, method_name);
  if (!name) return NULL;
  size_t count = 0;
  wick_value *inputs =
      wick_jni_read_values(env, words, buffers, wick_jni_method(object_of(model), name), &count);
  wick_error error;
  bool has_run =
      inputs &&
      wick_jni_check(env, wick_session_run(session, name, inputs, count, NULL, 0, &error), &error);
  return_bytes(env, method_name, name);
  free(inputs);
  return has_run ? wick_jni_describe(env, output_at, session) : NULL;
}
