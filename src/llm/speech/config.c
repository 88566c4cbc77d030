#include "llm/speech/config.h"

#include <stdio.h>
#include <strings.h>

#include "llm/speech/languages.h"

// OpenAI's English-only models have one token fewer than the smallest multilingual ones.
enum { ENGLISH_ONLY_VOCABULARY = 51864 };

typedef struct reader {
  wick_speech_config *config;
  const wick_tokenizer *tokenizer;
  wick_arena *arena;
  wick_bytes folders[2];
  bool has_suppressed;
} reader;

// As in transformers, an id that the model lacks suppresses nothing.
static wick_status read_tokens(const reader *self, const json_t *object, const char *key,
                               wick_tokens *tokens, wick_error *error) {
  const json_t *list = json_object_get(object, key);
  WICK_CHECK(error, wick_json_is_absent(list) || json_is_array(list), WICK_BAD_FILE,
             "%s is not a list", key);
  tokens->count = 0;
  for (size_t i = 0; i < json_array_size(list); i++) {
    WICK_CHECK(error, json_is_number(json_array_get(list, i)), WICK_BAD_FILE,
               "%s holds what is no token id", key);
    double id = json_number_value(json_array_get(list, i));
    if (id >= 0 && id < self->config->vocabulary)
      WICK_CHECK_MEMORY(error, wick_tokens_push(tokens, (int32_t)id));
  }
  return WICK_OK;
}

static wick_status read_suppressed(reader *self, const json_t *object, wick_error *error) {
  self->has_suppressed = true;
  WICK_TRY(read_tokens(self, object, "suppress_tokens", &self->config->suppressed, error));
  return read_tokens(self, object, "begin_suppress_tokens", &self->config->suppressed_first, error);
}

static wick_status check_token(const reader *self, const json_t *object, const char *key,
                               int32_t token, wick_error *error) {
  const json_t *stated = json_object_get(object, key);
  WICK_CHECK(
      error, !json_is_number(stated) || json_number_value(stated) == token, WICK_BAD_ARGUMENT,
      "%s is %g, but the tokenizer has %.*s at %d; one is another model's", key,
      json_number_value(stated), WICK_SHOWN(wick_token_name(self->tokenizer, token)), (int)token);
  return WICK_OK;
}

wick_status wick_feature_shape_read(wick_feature_shape *shape, const json_t *object,
                                    wick_error *error) {
  enum { MOST_FFT = 4096 };
  int64_t bins = shape->bins;
  WICK_TRY(wick_config_integer(object, "feature_size", 1, INT32_MAX, &bins, error));
  WICK_CHECK(error, bins == shape->bins, WICK_BAD_ARGUMENT,
             "feature_size is %" PRId64 ", but the model takes %" PRId64 " mel bins", bins,
             shape->bins);
  WICK_TRY(wick_config_integer(object, "sampling_rate", 8000, 192000, &shape->rate, error));
  WICK_TRY(wick_config_integer(object, "n_fft", 16, MOST_FFT, &shape->fft, error));
  WICK_TRY(wick_config_integer(object, "hop_length", 16, MOST_FFT, &shape->hop, error));
  WICK_CHECK(error, shape->hop <= shape->fft && shape->fft <= 8 * shape->hop, WICK_UNSUPPORTED,
             "n_fft is not 1 to 8 times hop_length");
  return WICK_OK;
}

static wick_status read_preprocessor(void *context, json_t *object, wick_error *error) {
  return wick_feature_shape_read(&((reader *)context)->config->shape, object, error);
}

static wick_status read_model(void *context, json_t *object, wick_error *error) {
  reader *self = context;
  int64_t positions = (int64_t)self->config->positions;
  WICK_TRY(wick_config_integer(object, "max_target_positions", 1, INT32_MAX, &positions, error));
  self->config->positions = (size_t)positions;
  if (!json_object_get(object, "suppress_tokens")) return WICK_OK;
  return read_suppressed(self, object, error);
}

// Older configs give a language or a task as [position, token] in forced_decoder_ids.
static void read_forced(wick_speech_config *config, const json_t *forced) {
  for (size_t i = 0; i < json_array_size(forced); i++) {
    double token = json_number_value(json_array_get(json_array_get(forced, i), 1));
    config->translates |= config->language_count && token == config->translate;
    for (size_t j = 0; j < config->language_count; j++) {
      if (token == config->languages[j].token) config->language = &config->languages[j];
    }
  }
}

// Its tokens lie between <|startoftranscript|> and <|translate|>, even if it knows only English.
static wick_status list_languages(reader *self, const json_t *listed, wick_error *error) {
  wick_speech_config *config = self->config;
  config->languages =
      WICK_NEW(self->arena, wick_language, (size_t)(config->translate - config->start));
  config->language_count = 0;
  WICK_CHECK_MEMORY(error, config->languages);
  for (int32_t token = config->start + 1; token < config->translate; token++) {
    wick_language *language = &config->languages[config->language_count];
    const char *name = (const char *)wick_token_name(self->tokenizer, token).data;
    if (!name || sscanf(name, "<|%15[a-zA-Z0-9_-]|>", language->code) != 1) continue;
    language->token = token;
    config->language_count += !json_is_object(listed) || json_object_get(listed, name);
  }
  return WICK_OK;
}

static wick_status read_generation(void *context, json_t *object, wick_error *error) {
  reader *self = context;
  wick_speech_config *config = self->config;
  WICK_TRY(check_token(self, object, "decoder_start_token_id", config->start, error));
  WICK_TRY(check_token(self, object, "no_timestamps_token_id", config->no_timestamps, error));
  WICK_TRY(read_suppressed(self, object, error));
  int64_t latest = WICK_MAX_TOKENS;
  WICK_TRY(wick_config_integer(object, "max_initial_timestamp_index", 0, WICK_MAX_TOKENS, &latest,
                               error));
  config->latest_first_timestamp = config->first_timestamp + (int32_t)latest;
  config->has_timestamps = wick_json_flag(object, "return_timestamps", false);

  const json_t *listed = json_object_get(object, "lang_to_id");
  WICK_TRY(list_languages(self, listed, error));
  if (!wick_json_flag(object, "is_multilingual",
                      json_is_object(listed) || config->vocabulary != ENGLISH_ONLY_VOCABULARY))
    config->language_count = 0;
  const char *language = json_string_value(json_object_get(object, "language"));
  if (!language && wick_json_is_absent(json_object_get(object, "task")))
    read_forced(config, json_object_get(object, "forced_decoder_ids"));
  config->translates |= config->language_count && wick_json_field_is(object, "task", "translate");
  return language ? wick_speech_config_language(config, language, &config->language, error)
                  : WICK_OK;
}

// Reads the file of the first folder that has it, if any does.
static wick_status read_file(reader *self, const char *name, wick_config_reader *read,
                             wick_error *error) {
  bool is_found = false;
  for (size_t i = 0; !is_found && i < WICK_COUNT(self->folders); i++)
    WICK_TRY(wick_config_read(self->folders[i], name, read, self, &is_found, error));
  return WICK_OK;
}

static wick_status find_control_tokens(wick_speech_config *config, const wick_tokenizer *tokenizer,
                                       wick_error *error) {
  const struct {
    const char *name;
    int32_t *token;
  } wanted[] = {
      {"<|endoftext|>", &config->end},        {"<|startoftranscript|>", &config->start},
      {"<|translate|>", &config->translate},  {"<|transcribe|>", &config->transcribe},
      {"<|startofprev|>", &config->previous}, {"<|notimestamps|>", &config->no_timestamps}};
  for (size_t i = 0; i < WICK_COUNT(wanted); i++) {
    *wanted[i].token = wick_token_find(tokenizer, wick_bytes_of(wanted[i].name));
    WICK_CHECK(error, *wanted[i].token > (i ? *wanted[i - 1].token : 0), WICK_BAD_ARGUMENT,
               "the tokenizer is not Whisper's: it %s %s",
               *wanted[i].token < 0 ? "has no" : "misplaces", wanted[i].name);
  }
  config->no_speech = config->no_timestamps - 1;  // whose name differs from model to model
  config->first_timestamp = config->no_timestamps + 1;
  // Older tokenizers end before the timestamps, of which a full window has 1,501.
  int32_t size = wick_tokenizer_about(tokenizer)->vocabulary_size;
  if (size == config->first_timestamp) size += 1501;
  WICK_CHECK(error, size == config->vocabulary, WICK_BAD_ARGUMENT,
             "the tokenizer does not fit the model: it has a vocabulary of %d tokens, and the "
             "model one of %d",
             (int)size, (int)config->vocabulary);
  return WICK_OK;
}

// Keeps the first token of `text`, if that is its only one or `may_be_longer`.
static wick_status push_spelled(const reader *self, const char *text, size_t size,
                                bool may_be_longer, wick_tokens *tokens, wick_error *error) {
  size_t before = tokens->count;
  WICK_TRY(wick_text_encode(self->tokenizer, text, size, 0, tokens, error));
  size_t added = tokens->count - before;
  tokens->count = before + (added == 1 || (added > 1 && may_be_longer));
  return WICK_OK;
}

// Each of a list's words has a space before it, and is taken with and without that.
static wick_status push_words(const reader *self, const char *list, bool may_be_longer,
                              wick_error *error) {
  for (size_t size = 0; *list; list += size + 1) {
    size = strcspn(list + 1, " ");
    WICK_TRY(push_spelled(self, list, size + 1, may_be_longer, &self->config->suppressed, error));
    WICK_TRY(push_spelled(self, list + 1, size, may_be_longer, &self->config->suppressed, error));
  }
  return WICK_OK;
}

// What the configs of OpenAI's models list: the symbols with which captions note music and noise.
static wick_status suppress_usual_tokens(const reader *self, wick_error *error) {
  wick_speech_config *config = self->config;
  WICK_TRY(push_words(self,
                      " \" # ( ) * + / : ; < = > @ [ \\ ] ^ _ ` { | } ~ 「 」 『 』 << >> <<< >>>"
                      " -- --- -( -[ (' (\" (( )) ((( ))) [[ ]] {{ }} ♪♪ ♪♪♪",
                      false, error));
  WICK_TRY(push_words(self, " ♩ ♪ ♫ ♬ ♭ ♮ ♯", true, error));
  WICK_TRY(push_spelled(self, " -", 2, true, &config->suppressed, error));
  WICK_TRY(push_spelled(self, " '", 2, true, &config->suppressed, error));
  WICK_CHECK_MEMORY(error, wick_tokens_push(&config->suppressed, config->start));
  for (int32_t token = config->translate; token < config->no_timestamps; token++)
    WICK_CHECK_MEMORY(error, wick_tokens_push(&config->suppressed, token));
  WICK_TRY(push_spelled(self, " ", 1, true, &config->suppressed_first, error));
  WICK_CHECK_MEMORY(error, wick_tokens_push(&config->suppressed_first, config->end));
  return WICK_OK;
}

wick_status wick_speech_config_read(wick_speech_config *config, const wick_tokenizer *tokenizer,
                                    const char *folder, wick_arena *arena, wick_error *error) {
  reader self = {config, tokenizer, arena,
                 .folders = {folder ? wick_bytes_of(folder) : (wick_bytes){0},
                             wick_tokenizer_folder(tokenizer)}};
  WICK_TRY(find_control_tokens(config, tokenizer, error));
  config->shape = (wick_feature_shape){config->shape.bins, config->shape.frames, 16000, 160, 400};
  config->positions = 448;
  config->latest_first_timestamp = config->first_timestamp + 50;
  if (config->vocabulary != ENGLISH_ONLY_VOCABULARY) WICK_TRY(list_languages(&self, NULL, error));
  WICK_TRY(read_file(&self, "preprocessor_config.json", read_preprocessor, error));
  WICK_TRY(read_file(&self, "config.json", read_model, error));
  WICK_TRY(read_file(&self, "generation_config.json", read_generation, error));
  return self.has_suppressed ? WICK_OK : suppress_usual_tokens(&self, error);
}

void wick_speech_config_free(wick_speech_config *config) {
  wick_tokens_free(&config->suppressed);
  wick_tokens_free(&config->suppressed_first);
}

static const wick_language *find_code(const wick_speech_config *config, const char *code,
                                      size_t size) {
  for (size_t i = 0; i < config->language_count; i++) {
    const wick_language *language = &config->languages[i];
    if (strlen(language->code) == size && !strncasecmp(language->code, code, size)) return language;
  }
  return NULL;
}

wick_status wick_speech_config_language(const wick_speech_config *config, const char *name,
                                        const wick_language **language, wick_error *error) {
  const char *code = wick_language_code(name);
  if (!code) code = strncmp(name, "<|", 2) ? name : name + 2;
  size_t size = strcspn(code, "-_|");
  *language = find_code(config, code, strcspn(code, "|"));
  if (!*language) *language = find_code(config, code, size);
  if (config->language_count == 0) {
    WICK_CHECK(error, size == 2 && !strncasecmp(code, "en", 2), WICK_BAD_ARGUMENT,
               "the language is \"%.80s\", but the model knows only English", name);
    return WICK_OK;
  }
  if (*language) return WICK_OK;
  char codes[800] = "";
  for (size_t i = 0, at = 0; i < config->language_count && at < sizeof codes; i++)
    at += (size_t)snprintf(codes + at, sizeof codes - at, " %s", config->languages[i].code);
  return WICK_FAIL(error, WICK_BAD_ARGUMENT,
                   "the model has no language \"%.80s\"; give an English name, or one of%s", name,
                   codes);
}
