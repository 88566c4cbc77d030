// What the native methods share. The Java classes check the arguments and keep the handles alive.
#ifndef WICK_ANDROID_BRIDGE_H
#define WICK_ANDROID_BRIDGE_H

#include <jni.h>
#include <stdbool.h>
#include <wick/wick.h>

// Begins a static native method. Java passes the class after `env`, which none of them needs.
#define NATIVE(type, name, ...)                              \
  JNIEXPORT type JNICALL Java_org_pytorch_executorch_##name( \
      __attribute__((unused)) JNIEnv *env, __attribute__((unused)) jclass owner, __VA_ARGS__)

static inline jlong handle_of(const void *object) { return (jlong)(intptr_t)object; }
static inline void *object_of(jlong handle) { return (void *)(intptr_t)handle; }

// The exception is thrown when the native method returns. Until then it may only release things.
void wick_jni_throw(JNIEnv *env, wick_status status, const char *message);

// Whether `status` is WICK_OK. Otherwise it throws `error`.
bool wick_jni_check(JNIEnv *env, wick_status status, const wick_error *error);

// These give NULL with an exception pending.
void *wick_jni_allocate(JNIEnv *env, size_t bytes);  // zeroed
jbyteArray wick_jni_bytes(JNIEnv *env, const char *data, size_t size);
jbyteArray wick_jni_string(JNIEnv *env, const char *text);

static inline const char *borrow_bytes(JNIEnv *env, jbyteArray array) {
  return (const char *)(*env)->GetByteArrayElements(env, array, NULL);
}

static inline void return_bytes(JNIEnv *env, jbyteArray array, const char *bytes) {
  if (bytes) (*env)->ReleaseByteArrayElements(env, array, (jbyte *)bytes, JNI_ABORT);
}

// The method of that name, or NULL.
const wick_method *wick_jni_method(const wick_model *model, const char *name);

// Reads a NativeValues. Its tensors point into their buffers. They lie as the inputs of `method`
// were exported, or row-major if that is NULL. Give the result to free().
wick_value *wick_jni_read_values(JNIEnv *env, jlongArray words, jobjectArray buffers,
                                 const wick_method *method, size_t *count);

// Gives a list's values in order, then NULL.
typedef const wick_value *wick_jni_value_at(const void *list, size_t index);

// The words that NativeValues reads. They hold the values' addresses.
jlongArray wick_jni_describe(JNIEnv *env, wick_jni_value_at *value_at, const void *list);

// Copies between a tensor of any layout and a row-major buffer of its size.
void wick_jni_copy(JNIEnv *env, const wick_value *tensor, jobject buffer, bool fills_buffer);

#endif
