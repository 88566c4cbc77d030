// The native side of extension/llm/Conversation.java.
#include <stdlib.h>
#include <wick/llm.h>

#include "bridge.h"

enum { NOT_YET = -1, ENDED = -2 };

NATIVE(jlong, extension_llm_Conversation_openLlm, jlong model, jlong tokenizer) {
  wick_llm *llm = NULL;
  wick_error error;
  wick_status status = wick_llm_open(object_of(model), object_of(tokenizer), NULL, &llm, &error);
  wick_jni_check(env, status, &error);
  return handle_of(llm);
}

NATIVE(void, extension_llm_Conversation_closeLlm, jlong llm) { wick_llm_close(object_of(llm)); }

NATIVE(jlong, extension_llm_Conversation_constant, jlong model, jbyteArray method_name) {
  const char *name = borrow_bytes(env, method_name);
  const wick_method *method = name ? wick_jni_method(object_of(model), name) : NULL;
  return_bytes(env, method_name, name);
  bool is_number = method && method->output_count > 0 && method->outputs->kind == WICK_KIND_INT;
  return is_number ? method->outputs->integer : 0;
}

NATIVE(jintArray, extension_llm_Conversation_tokensOf, jlong tokenizer, jbyteArray prompt) {
  size_t size = (size_t)(*env)->GetArrayLength(env, prompt);
  wick_text text = {borrow_bytes(env, prompt), size};
  if (!text.data) return NULL;
  wick_encode_options options = {
      .size = sizeof options,
      .flags = WICK_ENCODE_NO_SPECIAL_TOKENS | WICK_ENCODE_CONTROL_TOKENS,
      .truncation = WICK_TRUNCATE_NEVER,
      .padding = WICK_PAD_NEVER};
  wick_encoding *encoding = NULL;
  wick_error error;
  wick_status status =
      wick_tokenizer_encode(object_of(tokenizer), &text, NULL, 1, &options, &encoding, &error);
  return_bytes(env, prompt, text.data);
  if (!wick_jni_check(env, status, &error)) return NULL;
  jsize count = (jsize)encoding->length;
  jintArray tokens = (*env)->NewIntArray(env, count);
  if (tokens && count) (*env)->SetIntArrayRegion(env, tokens, 0, count, encoding->ids);
  wick_encoding_free(encoding);
  return tokens;
}

NATIVE(jint, extension_llm_Conversation_markToken, jlong tokenizer, jboolean is_bos) {
  return (is_bos ? wick_tokenizer_bos : wick_tokenizer_eos)(object_of(tokenizer));
}

NATIVE(jbyteArray, extension_llm_Conversation_bytesOf, jlong tokenizer, jint token) {
  wick_text bytes = wick_tokenizer_bytes(object_of(tokenizer), token);
  return wick_jni_bytes(env, bytes.data, bytes.size);
}

NATIVE(jint, extension_llm_Conversation_context, jlong llm) {
  return (jint)wick_llm_context(object_of(llm));
}

NATIVE(jint, extension_llm_Conversation_length, jlong llm) {
  size_t count = 0;
  wick_llm_tokens(object_of(llm), &count);
  return (jint)count;
}

NATIVE(void, extension_llm_Conversation_rewind, jlong llm, jint length) {
  wick_error error;
  wick_jni_check(env, wick_llm_rewind(object_of(llm), (size_t)length, &error), &error);
}

NATIVE(void, extension_llm_Conversation_addMedia, jlong llm, jint medium, jlongArray words,
       jobjectArray buffers) {
  size_t count = 0;
  wick_value *input = wick_jni_read_values(env, words, buffers, NULL, &count);
  wick_error error;
  if (input) wick_jni_check(env, wick_llm_add_media(object_of(llm), medium, input, &error), &error);
  free(input);
}

// ExecuTorch's sampler has a temperature and a top-p of 0.9, whatever the model's files ask for.
NATIVE(void, extension_llm_Conversation_begin, jlong llm, jintArray prompt, jint most,
       jfloat temperature, jlong seed) {
  bool draws = temperature > 0;
  wick_answer_options options = {
      .size = sizeof options,
      .max_tokens = (size_t)most,
      .repetition_penalty = 1,
      .temperature = draws ? temperature : 0,
      .top_p = draws ? 0.9 : 0,
      .seed = (uint64_t)seed,
      .sampling = draws ? WICK_SAMPLING_NO_TOP_K | WICK_SAMPLING_NO_MIN_P : WICK_SAMPLING_GREEDY};
  size_t count = (size_t)(*env)->GetArrayLength(env, prompt);
  jint *tokens = (*env)->GetIntArrayElements(env, prompt, NULL);
  if (!tokens) return;
  wick_error error;
  wick_status status = wick_llm_continue(object_of(llm), tokens, count, &options, &error);
  (*env)->ReleaseIntArrayElements(env, prompt, tokens, JNI_ABORT);
  wick_jni_check(env, status, &error);
}

NATIVE(jint, extension_llm_Conversation_next, jlong llm, jint so_far) {
  const wick_answer *answer = NULL;
  wick_error error;
  if (!wick_jni_check(env, wick_llm_next(object_of(llm), &answer, &error), &error)) return ENDED;
  if (answer->token_count > (size_t)so_far) return answer->tokens[so_far];
  return answer->end ? ENDED : NOT_YET;
}
