// The native side of NativeValues.java.
#include <stdlib.h>
#include <string.h>

#include "bridge.h"

// A value's words. Its sizes follow them.
enum { KIND, DTYPE, SCALAR, ADDRESS, RANK, HEAD };
enum { MOST_RANK = 16 };

// A Java tensor names no layout, so ExecuTorch reads its bytes in the exported one.
static void lay_out(wick_value *tensor, const wick_value *exported, int64_t *strides) {
  if (tensor->rank != exported->rank || !exported->strides) return;
  for (size_t d = 0; d < tensor->rank; d++) {
    uint64_t stride = 1;  // sizes that make it wrap are refused by the run
    for (size_t inner = 0; inner < tensor->rank; inner++) {
      if (exported->strides[inner] < exported->strides[d]) stride *= (uint64_t)tensor->sizes[inner];
    }
    strides[d] = (int64_t)stride;
  }
  tensor->strides = strides;
}

wick_value *wick_jni_read_values(JNIEnv *env, jlongArray words, jobjectArray buffers,
                                 const wick_method *method, size_t *count) {
  jsize length = (*env)->GetArrayLength(env, words);
  *count = (size_t)(*env)->GetArrayLength(env, buffers);
  size_t word_bytes = 2 * (size_t)length * sizeof(int64_t);  // the second half is for strides
  wick_value *values = wick_jni_allocate(env, (*count + 1) * sizeof *values + word_bytes);
  if (!values) return NULL;
  int64_t *word = (int64_t *)(values + *count);
  (*env)->GetLongArrayRegion(env, words, 0, length, (jlong *)word);
  for (size_t i = 0; i < *count; i++, word += HEAD + word[RANK]) {
    values[i] = (wick_value){.kind = (wick_kind)word[KIND],
                             .dtype = (wick_dtype)word[DTYPE],
                             .rank = (size_t)word[RANK],
                             .sizes = word + HEAD,
                             .integer = word[SCALAR]};
    memcpy(&values[i].real, &word[SCALAR], sizeof values[i].real);
    if (method && i < method->input_count) lay_out(&values[i], &method->inputs[i], word + length);
    jobject buffer = (*env)->GetObjectArrayElement(env, buffers, (jsize)i);
    if (!buffer) continue;
    values[i].string = values[i].data = (*env)->GetDirectBufferAddress(env, buffer);
    (*env)->DeleteLocalRef(env, buffer);
  }
  return values;
}

static size_t rank_of(const wick_value *value) {
  return value->kind == WICK_KIND_TENSOR ? value->rank : 0;
}

jlongArray wick_jni_describe(JNIEnv *env, wick_jni_value_at *value_at, const void *list) {
  size_t count = 0, length = 0;
  for (; value_at(list, count); count++) length += HEAD + rank_of(value_at(list, count));
  jlongArray words = (*env)->NewLongArray(env, (jsize)length);
  jsize at = 0;
  for (size_t i = 0; words && i < count; i++) {
    const wick_value *value = value_at(list, i);
    jlong word[HEAD + MOST_RANK] = {value->kind, value->dtype, value->integer, handle_of(value),
                                    (jlong)rank_of(value)};
    if (value->kind == WICK_KIND_DOUBLE) memcpy(&word[SCALAR], &value->real, sizeof value->real);
    for (size_t d = 0; d < rank_of(value); d++) word[HEAD + d] = value->sizes[d];
    (*env)->SetLongArrayRegion(env, words, at, (jsize)(HEAD + word[RANK]), word);
    at += (jsize)(HEAD + word[RANK]);
  }
  return words;
}

typedef struct copying {
  const wick_value *tensor;
  size_t dense, run_bytes;  // the dimensions from `dense` on are one run
  char *next;               // in the buffer
  bool fills_buffer;
} copying;

static void copy_runs(copying *self, size_t d, char *run) {
  if (d == self->dense) {
    memcpy(self->fills_buffer ? self->next : run, self->fills_buffer ? run : self->next,
           self->run_bytes);
    self->next += self->run_bytes;
    return;
  }
  int64_t step = self->tensor->strides[d] * (int64_t)wick_dtype_size(self->tensor->dtype);
  for (int64_t i = 0; i < self->tensor->sizes[d]; i++) copy_runs(self, d + 1, run + i * step);
}

void wick_jni_copy(JNIEnv *env, const wick_value *tensor, jobject buffer, bool fills_buffer) {
  if ((*env)->GetDirectBufferCapacity(env, buffer) <= 0) return;
  size_t dense = tensor->rank;
  int64_t run = 1;
  for (; dense > 0; run *= tensor->sizes[--dense]) {
    if (tensor->strides && tensor->sizes[dense - 1] != 1 && tensor->strides[dense - 1] != run)
      break;
  }
  copying self = {tensor, dense, (size_t)run * wick_dtype_size(tensor->dtype),
                  (*env)->GetDirectBufferAddress(env, buffer), fills_buffer};
  copy_runs(&self, 0, tensor->data);
}

NATIVE(void, NativeValues_copyElements, jlong address, jobject buffer, jboolean row_major) {
  wick_value tensor = *(const wick_value *)object_of(address);
  if (!row_major) tensor.strides = NULL;  // it is dense, so its bytes are taken as they lie
  wick_jni_copy(env, &tensor, buffer, true);
}

NATIVE(jbyteArray, NativeValues_stringOf, jlong address) {
  const wick_value *value = object_of(address);
  return wick_jni_string(env, value->string);
}
