// Errors, text and files: the native side of internal/Native.java.
#include "bridge.h"

#include <stdlib.h>
#include <string.h>
#ifdef WICK_HAS_LLM
#include <wick/llm.h>
#endif

void *wick_jni_allocate(JNIEnv *env, size_t bytes) {
  void *block = calloc(1, bytes);
  if (!block) wick_jni_throw(env, WICK_OUT_OF_MEMORY, "out of memory");
  return block;
}

jbyteArray wick_jni_bytes(JNIEnv *env, const char *data, size_t size) {
  jbyteArray array = (*env)->NewByteArray(env, (jsize)size);
  if (array && size) (*env)->SetByteArrayRegion(env, array, 0, (jsize)size, (const jbyte *)data);
  return array;
}

jbyteArray wick_jni_string(JNIEnv *env, const char *text) {
  return wick_jni_bytes(env, text, strlen(text));
}

void wick_jni_throw(JNIEnv *env, wick_status status, const char *message) {
  jclass helper = (*env)->FindClass(env, "org/pytorch/executorch/internal/Native");
  if (!helper) return;
  jmethodID make = (*env)->GetStaticMethodID(env, helper, "failure", "(I[B)Ljava/lang/Throwable;");
  jbyteArray text = make ? wick_jni_string(env, message) : NULL;
  if (!text) return;
  jobject failure = (*env)->CallStaticObjectMethod(env, helper, make, (jint)status, text);
  if (!(*env)->ExceptionCheck(env)) (*env)->Throw(env, failure);
}

bool wick_jni_check(JNIEnv *env, wick_status status, const wick_error *error) {
  if (status != WICK_OK) wick_jni_throw(env, status, error->message);
  return status == WICK_OK;
}

const wick_method *wick_jni_method(const wick_model *model, const char *name) {
  for (size_t i = 0;; i++) {
    const wick_method *method = wick_model_method(model, i);
    if (!method || strcmp(method->name, name) == 0) return method;
  }
}

NATIVE(jlong, internal_Native_loadFiles, jbyteArray paths, jint data_count, jboolean maps,
       jint threads) {
  const char *text = borrow_bytes(env, paths), *path = text;
  if (!text) return 0;
  wick_model *model = NULL;
  wick_source *files = wick_jni_allocate(env, ((size_t)data_count + 1) * sizeof *files);
  if (files) {
    for (jint i = 0; i <= data_count; i++, path += strlen(path) + 1) files[i].path = path;
    wick_options options = {.size = sizeof options,
                            .threads = (size_t)threads,
                            .data = files + 1,
                            .data_count = (size_t)data_count,
                            .flags = maps ? WICK_MMAP : 0};
    wick_error error;
    wick_jni_check(env, wick_model_load(files, &options, &model, &error), &error);
  }
  free(files);
  return_bytes(env, paths, text);
  return handle_of(model);
}

NATIVE(void, internal_Native_closeModel, jlong model) { wick_model_close(object_of(model)); }

#ifdef WICK_HAS_LLM
NATIVE(jlong, internal_Native_loadTokenizer, jbyteArray path) {
  wick_source source = {.path = borrow_bytes(env, path)};
  if (!source.path) return 0;
  wick_tokenizer *tokenizer = NULL;
  wick_error error;
  wick_jni_check(env, wick_tokenizer_load(&source, &tokenizer, &error), &error);
  return_bytes(env, path, source.path);
  return handle_of(tokenizer);
}

NATIVE(void, internal_Native_closeTokenizer, jlong tokenizer) {
  wick_tokenizer_close(object_of(tokenizer));
}
#else
// Text and speech load their tokenizer first, so they reach none of their other native methods.
NATIVE(jlong, internal_Native_loadTokenizer, jbyteArray path) {
  (void)path;
  wick_jni_throw(env, WICK_UNSUPPORTED,
                 "this build has no text generation, which needs Jansson, PCRE2 and utf8proc");
  return 0;
}

NATIVE(void, internal_Native_closeTokenizer, jlong tokenizer) { (void)tokenizer; }
#endif
