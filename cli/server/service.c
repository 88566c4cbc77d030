#ifdef WICK_HAS_LLM

#include "server/service.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "commands/runner.h"
#include "host/queries.h"
#include "io/text/text_inputs.h"
#include "report/messages.h"

const char *model_kind_name(model_kind kind) {
  return kind == LANGUAGE_MODEL ? "a language model"
         : kind == TEXT_ENCODER ? "a text encoder"
                                : "a speech model";
}

size_t service_context(const service *self) {
  return self->kind == TEXT_ENCODER ? self->encoder.shape.bound
                                    : wick_llm_context(self->scheduler.places->llm);
}

static char *name_model(const arguments *given) {
  const char *slash = strrchr(given->model, '/'), *file = slash ? slash + 1 : given->model;
  size_t size = strlen(file);
  if (size > 4 && strcmp(file + size - 4, ".pte") == 0) size -= 4;
  char *name = given->name ? format_text("%s", given->name) : format_text("%.*s", (int)size, file);
  wick_host_sanitize(name);
  return name;
}

static bool check(wick_status status, const wick_error *error) {
  return status != WICK_CANCELLED && succeeded(status, error);
}

static wick_options options_for(const place *user, wick_options options) {
  options.cancel_context = (void *)user;
  return options;
}

static bool load(const char *path, wick_options options, wick_model **model) {
  wick_error error;
  return !path ||
         check(wick_model_load(&(wick_source){.path = path}, &options, model, &error), &error);
}

// The .ptd files are the model's.
static bool load_models(const arguments *given, wick_options options, service *self) {
  if (!load(given->model, options, &self->model)) return false;
  options.data_count = 0;
  return load(given->draft, options, &self->draft) && load(given->mel, options, &self->mel);
}

static wick_status open_place(const arguments *given, wick_options shared, const service *self,
                              place *out, wick_error *error) {
  wick_options options = options_for(out, shared);
  if (self->kind == TEXT_ENCODER)
    return wick_session_open(self->model, &options, &out->session, error);
  if (self->kind == LANGUAGE_MODEL) {
    wick_llm_options choice = {
        sizeof choice, given->llm_method, (size_t)given->context,
        WICK_LLM_REPEATABLE | (given->never_guesses ? WICK_LLM_NO_SPECULATION : 0), self->draft};
    return wick_llm_open_with(self->model, self->tokenizer, &options, &choice, &out->llm, error);
  }
  char *folder = text_model_folder(given);
  wick_speech_options choice = {sizeof choice, folder, self->mel};
  wick_status status =
      wick_speech_open(self->model, self->tokenizer, &options, &choice, &out->speech, error);
  free(folder);
  return status;
}

// What is wrong with the model comes before what is wrong with its tokenizer.
static bool find_kind(const arguments *given, wick_options options, service *self) {
  wick_error error, unread;
  wick_status loaded = text_load_tokenizer(given, &self->tokenizer, &unread);
  self->kind = wick_speech_accepts(self->model) ? SPEECH_MODEL : LANGUAGE_MODEL;
  if (self->kind == SPEECH_MODEL) return succeeded(loaded, &unread);
  wick_status status = open_place(given, options, self, self->scheduler.places, &error);
  if (status == WICK_OK) return succeeded(loaded, &unread);
  const wick_method *method =
      runner_find_method(self->model, given->llm_method ? given->llm_method : "forward");
  if (status == WICK_CANCELLED) return false;
  REQUIRE(method && encoder_accepts(self->model, method), "%s: %s%s", given->model, error.message,
          strstr(error.message, "not a language model")
              ? "; nor is it a text encoder or a Whisper model"
              : "");
  self->kind = TEXT_ENCODER;
  return succeeded(loaded, &unread) &&
         encoder_open(given, input_shape_of(self->model, options, method, 0), self->tokenizer,
                      &self->encoder);
}

static bool check_flags(const arguments *given, model_kind kind) {
  REQUIRE(kind == LANGUAGE_MODEL || !(given->draft || given->context || given->never_guesses ||
                                      given->answer.chat_format),
          "--draft, --context, --no-speculation and --chat-format need a language model, but %s is "
          "%s",
          given->model, model_kind_name(kind));
  REQUIRE(kind == SPEECH_MODEL || !given->mel, "--mel needs a speech model, but %s is %s",
          given->model, model_kind_name(kind));
  REQUIRE(kind != SPEECH_MODEL || !given->llm_method, "a speech model takes no --method");
  return true;
}

// So that a wrong name stops the server, and not each chat.
static bool check_chat_format(const service *self) {
  wick_answer_options options = {.size = sizeof options, .chat_format = self->chat_format};
  wick_error error;
  return !self->chat_format ||
         check(wick_llm_chat(self->scheduler.places->llm, &(wick_message){"user", "."}, 1, &options,
                             &error),
               &error);
}

bool service_open(const arguments *given, const atomic_bool *is_stopping, service *self) {
  *self = (service){
      .name = name_model(given), .created = time(NULL), .chat_format = given->answer.chat_format};
  scheduler_open(&self->scheduler, given->parallel, given->queue, is_stopping);
  wick_error error;
  if (!check(wick_shared_pool_open(given->threads, &self->pool, &error), &error)) return false;
  wick_options options = runner_options(given);
  options.threads = 1;
  options.thread_hook = wick_shared_pool_hook(self->pool);
  options.should_cancel = place_should_cancel;
  place *places = self->scheduler.places;
  options = options_for(places, options);
  if (!load_models(given, options, self) || !find_kind(given, options, self) ||
      !check_flags(given, self->kind))
    return false;
  for (size_t i = places->llm ? 1 : 0; i < given->parallel; i++) {
    if (!check(open_place(given, options, self, &places[i], &error), &error)) return false;
  }
  return check_chat_format(self);
}

void service_close(service *self) {
  for (size_t i = 0; i < self->scheduler.place_count; i++) {
    wick_llm_close(self->scheduler.places[i].llm);
    wick_speech_close(self->scheduler.places[i].speech);
    wick_session_close(self->scheduler.places[i].session);
  }
  wick_tokenizer_close(self->tokenizer);
  wick_model_close(self->mel);
  wick_model_close(self->draft);
  wick_model_close(self->model);
  wick_shared_pool_close(self->pool);
  scheduler_close(&self->scheduler);
  free(self->name);
}

#endif
