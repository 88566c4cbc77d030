// The native side of internal/Transcriber.java.
#include <wick/speech.h>

#include "bridge.h"

NATIVE(jlong, internal_Transcriber_openSpeech, jlong model, jlong tokenizer, jlong mel) {
  wick_speech_options options = {.size = sizeof options, .mel = object_of(mel)};
  wick_speech *speech = NULL;
  wick_error error;
  wick_status status =
      wick_speech_open(object_of(model), object_of(tokenizer), NULL, &options, &speech, &error);
  wick_jni_check(env, status, &error);
  return handle_of(speech);
}

NATIVE(void, internal_Transcriber_closeSpeech, jlong speech) {
  wick_speech_close(object_of(speech));
}

NATIVE(void, internal_Transcriber_begin, jlong speech, jbyteArray path, jfloat temperature,
       jlong seed) {
  wick_source audio = {.path = borrow_bytes(env, path)};
  if (!audio.path) return;
  wick_transcribe_options options = {
      .size = sizeof options, .temperature = temperature, .seed = (uint64_t)seed};
  wick_error error;
  wick_jni_check(env, wick_speech_transcribe(object_of(speech), &audio, &options, &error), &error);
  return_bytes(env, path, audio.path);
}

NATIVE(jlong, internal_Transcriber_next, jlong speech) {
  const wick_transcript *transcript = NULL;
  wick_error error;
  wick_jni_check(env, wick_speech_next(object_of(speech), &transcript, &error), &error);
  return handle_of(transcript);
}

NATIVE(jboolean, internal_Transcriber_isDone, jlong handle) {
  const wick_transcript *transcript = object_of(handle);
  return transcript->is_done != 0;
}

NATIVE(jbyteArray, internal_Transcriber_language, jlong handle) {
  const wick_transcript *transcript = object_of(handle);
  return wick_jni_string(env, transcript->language ? transcript->language : "nospeech");
}

NATIVE(jbyteArray, internal_Transcriber_segment, jlong speech, jint index) {
  const wick_segment *segment = wick_speech_segment(object_of(speech), (size_t)index);
  return segment ? wick_jni_string(env, segment->text) : NULL;
}
