// Opening and closing a wick_speech, and beginning and reading its transcripts.

#include "host/audio/audio.h"
#include "llm/speech/methods.h"
#include "llm/speech/state.h"
#include "runtime/model.h"
#include "runtime/options.h"
#include "runtime/session.h"

enum { LEAST_BINS = 8, MOST_BINS = 512, LEAST_FRAMES = 1000, MOST_FRAMES = 12000 };

int wick_speech_accepts(const wick_model *model) {
  const wick_method *encoder = model ? wick_method_named(model, "encoder") : NULL;
  if (!encoder || encoder->input_count != 1 || !wick_method_named(model, "text_decoder"))
    return false;
  const wick_value *input = encoder->inputs;
  return input->kind == WICK_KIND_TENSOR && wick_dtype_is_float(input->dtype) && input->rank == 3 &&
         input->sizes[0] == 1 && input->sizes[1] >= LEAST_BINS && input->sizes[1] <= MOST_BINS &&
         input->sizes[2] >= LEAST_FRAMES && input->sizes[2] <= MOST_FRAMES;
}

static wick_status open_mel(wick_speech *self, const wick_model *mel, const wick_options *given,
                            wick_error *error) {
  wick_mel *front_end = &self->spectrogram.mel;
  if (!mel) {
    WICK_CHECK_MEMORY(
        error, wick_mel_open(front_end, self->config.shape, self->network.model->isa, self->arena));
    return WICK_OK;
  }
  wick_options options;
  WICK_TRY(wick_options_read(given, &options, error));
  const wick_thread_hook *hook = &self->network.session->cpu.threads.hook;
  options.buffer = NULL;
  options.buffer_size = 0;
  options.threads = 1;
  options.thread_hook = hook->run ? hook : NULL;
  return wick_mel_open_model(front_end, self->config.shape, mel, &options, self->arena, error);
}

static wick_status fill_speech(wick_speech *self, const wick_model *model,
                               const wick_options *options, const wick_speech_options *given,
                               wick_error *error) {
  if (given)
    WICK_TRY(wick_check_size(given, given->size, sizeof *given, "wick_speech_options", error));
  WICK_CHECK(
      error, wick_speech_accepts(model), WICK_UNSUPPORTED,
      "this is not a speech model: it needs the methods encoder, which takes features of shape "
      "[1, bins, frames], and text_decoder, as optimum-executorch exports Whisper");
  WICK_CHECK(error, self->tokenizer, WICK_BAD_ARGUMENT, "a speech model needs its tokenizer");
  WICK_TRY(wick_network_open(&self->network, model, options, &(wick_llm_options){0}, self->arena,
                             error));
  WICK_CHECK(error,
             self->network.encoder && self->network.has_cache &&
                 self->network.vocabulary <= WICK_MAX_TOKENS,
             WICK_UNSUPPORTED, "the model's decoder is not Whisper's");
  const int64_t *sizes = self->network.encoder->inputs->sizes;
  self->config.shape = (wick_feature_shape){.bins = sizes[1], .frames = sizes[2]};
  self->config.vocabulary = (int32_t)self->network.vocabulary;
  WICK_TRY(wick_speech_config_read(&self->config, self->tokenizer, given ? given->folder : NULL,
                                   self->arena, error));
  WICK_TRY(open_mel(self, given ? given->mel : NULL, options, error));
  WICK_CHECK_MEMORY(error, wick_spectrogram_open(&self->spectrogram, self->arena) &&
                               wick_activity_open(&self->activity, sizes[2], self->arena));
  return wick_speech_decoder_open(&self->decoder, &self->config, &self->network, self->arena,
                                  error);
}

wick_status wick_speech_open(const wick_model *model, const wick_tokenizer *tokenizer,
                             const wick_options *options, const wick_speech_options *speech_options,
                             wick_speech **speech, wick_error *error) {
  WICK_CHECK(error, speech, WICK_BAD_ARGUMENT, "the place for the wick_speech is NULL");
  *speech = NULL;
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the model is NULL");
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_speech *self = WICK_NEW(arena, wick_speech, 1);
  if (!self) {
    wick_arena_free(arena);
    return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  }
  self->arena = arena;
  self->tokenizer = tokenizer;
  self->transcript.text = "";
  atomic_init(&self->is_cancelled, false);
  wick_status status = fill_speech(self, model, options, speech_options, error);
  if (status != WICK_OK) wick_speech_close(self);
  *speech = status == WICK_OK ? self : NULL;
  return status;
}

void wick_speech_close(wick_speech *self) {
  if (!self) return;
  wick_segments_free(&self->segments);
  wick_tokens_free(&self->task.prompt);
  wick_spectrogram_begin(&self->spectrogram, NULL);
  wick_speech_config_free(&self->config);
  wick_session_close(self->spectrogram.mel.session);  // which runs on the network's threads
  wick_session_close(self->network.session);
  wick_arena_free(self->arena);
}

// As in transformers, it has one space before it and none after.
static wick_status read_prompt(const wick_speech *self, const char *text, wick_tokens *tokens,
                               wick_error *error) {
  enum { MOST_PROMPT_BYTES = 1 << 20 };
  wick_bytes prompt = wick_bytes_of(text + strspn(text, " \t\r\n"));
  while (prompt.size && strchr(" \t\r\n", prompt.data[prompt.size - 1])) prompt.size--;
  if (prompt.size == 0) return WICK_OK;
  WICK_CHECK(error, prompt.size <= MOST_PROMPT_BYTES, WICK_BAD_ARGUMENT,
             "the prompt is above the limit of 1 MiB");
  wick_buffer spaced = {0};
  wick_buffer_append(&spaced, wick_bytes_of(" "));
  wick_buffer_append(&spaced, prompt);
  wick_status status = spaced.has_failed
                           ? WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory")
                           : wick_text_encode(self->tokenizer, (const char *)spaced.data,
                                              spaced.size, 0, tokens, error);
  wick_buffer_free(&spaced);
  if (status != WICK_OK) wick_error_prefix(error, "the prompt");
  WICK_TRY(status);
  for (size_t i = 0; i < tokens->count; i++) {
    WICK_CHECK(error, tokens->items[i] < self->config.end, WICK_BAD_ARGUMENT,
               "the prompt holds %.*s, which is no text to the model",
               WICK_SHOWN(wick_token_name(self->tokenizer, tokens->items[i])));
  }
  return WICK_OK;
}

static wick_status read_task(const wick_speech *self, const wick_transcribe_options *options,
                             wick_speech_task *task, wick_error *error) {
  const wick_speech_config *config = &self->config;
  WICK_TRY(
      wick_check_size(options, options->size, sizeof *options, "wick_transcribe_options", error));
  WICK_CHECK(error, options->flags <= (WICK_TRANSCRIBE_TRANSLATE | WICK_TRANSCRIBE_TIMESTAMPS),
             WICK_UNSUPPORTED, "the flags 0x%zx are unknown", options->flags);
  WICK_TRY(wick_sampling_check(&(wick_answer_options){.temperature = options->temperature}, error));
  WICK_CHECK(error, options->max_seconds >= 0, WICK_BAD_ARGUMENT,
             "max_seconds is %g, but must be at least 0", options->max_seconds);
  *task = (wick_speech_task){
      .language = config->language,
      .translates = config->translates || options->flags & WICK_TRANSCRIBE_TRANSLATE,
      .has_timestamps = config->has_timestamps || options->flags & WICK_TRANSCRIBE_TIMESTAMPS,
      .temperature = options->temperature,
      .seed = options->seed};
  WICK_CHECK(error, !task->translates || config->language_count > 0, WICK_BAD_ARGUMENT,
             "the model knows only English, so it cannot translate");
  if (options->language && !strcmp(options->language, "auto")) {
    task->language = NULL;
  } else if (options->language) {
    WICK_TRY(wick_speech_config_language(config, options->language, &task->language, error));
  }
  return options->prompt ? read_prompt(self, options->prompt, &task->prompt, error) : WICK_OK;
}

// Takes over `audio`.
static wick_status begin(wick_speech *self, wick_audio *audio,
                         const wick_transcribe_options *options, wick_error *error) {
  static const wick_transcribe_options defaults = {.size = sizeof defaults};
  if (!options) options = &defaults;
  wick_speech_task task = {0};
  wick_status status = read_task(self, options, &task, error);
  if (status == WICK_OK)
    status = wick_check_seconds(wick_audio_seconds(audio), options->max_seconds, error);
  if (status != WICK_OK) {
    wick_tokens_free(&task.prompt);
    wick_audio_close(audio);
    return status;
  }
  wick_tokens_free(&self->task.prompt);
  wick_segments_free(&self->segments);
  wick_spectrogram_begin(&self->spectrogram, audio);
  self->stage = WICK_SPEECH_LISTENING;
  self->task = task;
  self->asked_language = task.language;
  self->max_seconds = options->max_seconds;
  self->seek = 0;
  self->segments =
      (wick_segments){.is_translation = task.translates, .temperature = task.temperature};
  self->transcript = (wick_transcript){.text = "", .seconds = wick_audio_seconds(audio)};
  atomic_store(&self->is_cancelled, false);
  return WICK_OK;
}

wick_status wick_speech_transcribe(wick_speech *self, const wick_source *source,
                                   const wick_transcribe_options *options, wick_error *error) {
  WICK_CHECK_SPEECH(self, error);
  wick_audio *audio = NULL;
  WICK_TRY(wick_audio_open(source, (size_t)self->config.shape.rate, &audio, error));
  return begin(self, audio, options, error);
}

wick_status wick_speech_transcribe_samples(wick_speech *self, const float *samples, size_t count,
                                           size_t rate, const wick_transcribe_options *options,
                                           wick_error *error) {
  WICK_CHECK_SPEECH(self, error);
  size_t own_rate = (size_t)self->config.shape.rate;
  wick_audio *audio = NULL;
  WICK_TRY(
      wick_audio_open_samples(samples, count, rate ? rate : own_rate, own_rate, &audio, error));
  return begin(self, audio, options, error);
}

void wick_speech_cancel(wick_speech *self) {
  if (self) atomic_store(&self->is_cancelled, true);
}

const wick_segment *wick_speech_segment(const wick_speech *self, size_t index) {
  return self && index < self->segments.count ? &self->segments.entries[index]->segment : NULL;
}

wick_status wick_speech_format(const wick_speech *self, wick_transcript_format format,
                               wick_text *text, wick_error *error) {
  WICK_CHECK(error, text, WICK_BAD_ARGUMENT, "the place for the text is NULL");
  *text = (wick_text){0};
  WICK_CHECK_SPEECH(self, error);
  wick_buffer out = {0};
  wick_status status =
      wick_segments_format(&self->segments, &self->transcript, format, &out, error);
  if (status == WICK_OK) {
    *text = (wick_text){(const char *)out.data, out.size - 1};
  } else {
    wick_buffer_free(&out);
  }
  return status;
}
