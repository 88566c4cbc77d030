// The native side of training/Parameters.java and SGD.java.
#include <stdlib.h>
#include <string.h>
#include <wick/train.h>

#include "bridge.h"

NATIVE(jint, training_Parameters_resultCount, jlong model, jbyteArray method_name) {
  const char *name = borrow_bytes(env, method_name);
  size_t count = 0;
  if (name) wick_model_parameter_count(object_of(model), name, &count);
  return_bytes(env, method_name, name);
  return (jint)count;
}

NATIVE(jlong, training_Parameters_openList, jlong model, jlong session, jbyteArray method_name) {
  const char *name = borrow_bytes(env, method_name);
  if (!name) return 0;
  size_t count = wick_model_parameter_count(object_of(model), name, NULL);
  wick_named_tensor *list = wick_jni_allocate(env, (count + 1) * sizeof *list);
  wick_error error;
  if (list && count &&
      !wick_jni_check(env, wick_session_parameters(object_of(session), name, list, count, &error),
                      &error)) {
    free(list);
    list = NULL;
  }
  return_bytes(env, method_name, name);
  return handle_of(list);
}

NATIVE(void, training_Parameters_closeList, jlong list) { free(object_of(list)); }

static const wick_value *value_at(const void *list, size_t index) {
  const wick_named_tensor *tensor = (const wick_named_tensor *)list + index;
  return tensor->name ? &tensor->value : NULL;
}

NATIVE(jlongArray, training_Parameters_describe, jlong list) {
  return wick_jni_describe(env, value_at, object_of(list));
}

NATIVE(jbyteArray, training_Parameters_nameAt, jlong list, jint index) {
  const wick_named_tensor *tensors = object_of(list);
  return wick_jni_string(env, tensors[index].name);
}

NATIVE(void, training_Parameters_write, jlong list, jobjectArray buffers) {
  for (jsize i = 0; value_at(object_of(list), (size_t)i); i++) {
    jobject buffer = (*env)->GetObjectArrayElement(env, buffers, i);
    wick_jni_copy(env, value_at(object_of(list), (size_t)i), buffer, false);
    (*env)->DeleteLocalRef(env, buffer);
  }
}

// The names are C strings in a row. They are kept behind the list, and `values` keeps the sizes.
typedef struct named_tensors {
  wick_value *values;
  wick_named_tensor *list;
  size_t count;
} named_tensors;

static named_tensors read_named(JNIEnv *env, jbyteArray names, jlongArray words,
                                jobjectArray buffers) {
  named_tensors self = {NULL, NULL, 0};
  jsize bytes = (*env)->GetArrayLength(env, names);
  self.values = wick_jni_read_values(env, words, buffers, NULL, &self.count);
  if (!self.values) return self;
  self.list = wick_jni_allocate(env, (self.count + 1) * sizeof *self.list + (size_t)bytes);
  if (!self.list) return self;
  char *name = (char *)(self.list + self.count);
  (*env)->GetByteArrayRegion(env, names, 0, bytes, (jbyte *)name);
  for (size_t i = 0; i < self.count; i++, name += strlen(name) + 1)
    self.list[i] = (wick_named_tensor){name, self.values[i]};
  return self;
}

static void free_named(named_tensors self) {
  free(self.list);
  free(self.values);
}

NATIVE(jlong, training_SGD_openSgd, jbyteArray names, jlongArray words, jobjectArray buffers) {
  named_tensors weights = read_named(env, names, words, buffers);
  wick_sgd *sgd = NULL;
  wick_error error;
  if (weights.list)
    wick_jni_check(env, wick_sgd_open(weights.list, weights.count, NULL, &sgd, &error), &error);
  free_named(weights);
  return handle_of(sgd);
}

NATIVE(void, training_SGD_closeSgd, jlong sgd) { wick_sgd_close(object_of(sgd)); }

NATIVE(void, training_SGD_stepSgd, jlong sgd, jdoubleArray settings, jbyteArray names,
       jlongArray words, jobjectArray buffers) {
  jdouble given[5];
  (*env)->GetDoubleArrayRegion(env, settings, 0, 5, given);
  wick_sgd_options options = {.size = sizeof options,
                              .learning_rate = given[0],
                              .momentum = given[1],
                              .dampening = given[2],
                              .weight_decay = given[3],
                              .nesterov = given[4] != 0};
  named_tensors gradients = read_named(env, names, words, buffers);
  if (gradients.list) {
    wick_error error;
    wick_status status =
        wick_sgd_step(object_of(sgd), &options, gradients.list, gradients.count, &error);
    wick_jni_check(env, status, &error);
  }
  free_named(gradients);
}
