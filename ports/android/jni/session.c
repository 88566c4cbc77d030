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

// ExecuTorch works in the app's buffer where the file plans no memory for an input, so that buffer
// gets the input's new value. Give the result to free().
static wick_value *output_buffers(JNIEnv *env, const wick_method *method, const wick_value *inputs,
                                  size_t count) {
  size_t output_count = method ? method->output_count : 0;
  wick_value *buffers = wick_jni_allocate(env, (output_count + 1) * sizeof *buffers);
  for (size_t i = 0; buffers && i < output_count; i++) {
    int32_t source = method->output_plans[i].input;
    if (source < 0 || (size_t)source >= count || method->input_plans[source].has_memory) continue;
    bool is_writable = inputs[source].kind == WICK_KIND_TENSOR && !inputs[source].integer;
    if (is_writable) buffers[i] = inputs[source];
  }
  return buffers;
}

NATIVE(jlongArray, internal_Session_runMethod, jlong model, jlong handle, jbyteArray method_name,
       jlongArray words, jobjectArray buffers) {
  wick_session *session = object_of(handle);
  const char *name = borrow_bytes(env, method_name);
  if (!name) return NULL;
  size_t count = 0;
  const wick_method *method = wick_jni_method(object_of(model), name);
  wick_value *inputs = wick_jni_read_values(env, words, buffers, method, &count);
  wick_value *outputs = inputs ? output_buffers(env, method, inputs, count) : NULL;
  wick_error error;
  bool has_run =
      outputs && wick_jni_check(env,
                                wick_session_run(session, name, inputs, count, outputs,
                                                 method ? method->output_count : 0, &error),
                                &error);
  return_bytes(env, method_name, name);
  free(outputs);
  free(inputs);
  return has_run ? wick_jni_describe(env, output_at, session) : NULL;
}
