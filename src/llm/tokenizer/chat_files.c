#include "llm/tokenizer/chat_files.h"

#include <float.h>
#include <math.h>

#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/vocabulary.h"

static wick_status keep_template(wick_arena *arena, const json_t *source, wick_bytes *kept,
                                 wick_error *error) {
  if (!json_string_length(source)) return WICK_OK;
  *kept = wick_bytes_keep(arena, wick_json_text(source));
  WICK_CHECK_MEMORY(error, kept->data);
  return WICK_OK;
}

static const json_t *named_template(const json_t *templates, const char *name) {
  const json_t *found = json_object_get(templates, name);
  for (size_t i = 0; i < json_array_size(templates); i++) {
    const json_t *entry = json_array_get(templates, i);
    if (wick_json_field_is(entry, "name", name)) found = json_object_get(entry, "template");
  }
  return found;
}

wick_status wick_chat_files_read_templates(wick_chat_files *self, wick_arena *arena,
                                           const json_t *config, wick_error *error) {
  const json_t *templates = json_object_get(config, "chat_template");
  const json_t *usual =
      json_is_string(templates) ? templates : named_template(templates, "default");
  WICK_TRY(keep_template(arena, usual, &self->chat_template, error));
  return keep_template(arena, named_template(templates, "tool_use"), &self->tool_template, error);
}

// A token is its name, or an object with the name as its content.
static wick_status list_special_tokens(json_t *names, json_t *object, const char *suffix,
                                       wick_error *error) {
  const char *key = NULL;
  json_t *token = NULL;
  json_object_foreach(object, key, token) {
    json_t *name = json_is_object(token) ? json_object_get(token, "content") : token;
    if (!wick_bytes_end_with(wick_bytes_of(key), wick_bytes_of(suffix))) continue;
    if (!json_is_string(name) && !json_is_null(name)) continue;
    WICK_CHECK_MEMORY(error, json_object_set(names, key, name) == 0);
  }
  return WICK_OK;
}

wick_status wick_chat_files_read_special_tokens(wick_chat_files *self, json_t *config,
                                                wick_error *error) {
  // The other classes have tokens of their own, which the config need not repeat.
  self->lists_all_special_tokens =
      wick_json_field_is(config, "tokenizer_class", "PreTrainedTokenizerFast") ||
      wick_json_field_is(config, "tokenizer_class", "TokenizersBackend");
  json_t *controls = json_object_get(config, "chat_control_tokens");
  if (json_is_array(controls)) self->control_tokens = json_incref(controls);
  json_t *names = self->special_tokens = json_object();
  WICK_CHECK_MEMORY(error, names);
  WICK_TRY(list_special_tokens(names, config, "_token", error));
  json_t *specific = json_object_get(config, "model_specific_special_tokens");
  WICK_TRY(list_special_tokens(names, specific, "", error));
  return list_special_tokens(names, json_object_get(config, "extra_special_tokens"), "", error);
}

// Leaves `*value` as it is if the setting is missing or null.
static wick_status read_setting(const json_t *config, const char *key, double least, double most,
                                double *value, wick_error *error) {
  const json_t *setting = json_object_get(config, key);
  if (wick_json_is_absent(setting)) return WICK_OK;
  *value = json_number_value(setting);
  WICK_CHECK(error, json_is_number(setting) && *value >= least && *value <= most, WICK_BAD_FILE,
             "%s must be a number from %.0f to %.0f", key, least, most);
  return WICK_OK;
}

static wick_status read_ends(wick_generation_config *self, const json_t *ends, wick_error *error) {
  if (wick_json_is_absent(ends)) return WICK_OK;
  size_t count = json_is_array(ends) ? json_array_size(ends) : 1;
  WICK_CHECK(error, count <= WICK_MOST_ENDS, WICK_UNSUPPORTED, "eos_token_id has more than %d ids",
             WICK_MOST_ENDS);
  for (size_t i = 0; i < count; i++) {
    const json_t *end = json_is_array(ends) ? json_array_get(ends, i) : ends;
    double id = json_number_value(end);
    WICK_CHECK(error, json_is_number(end) && id == floor(id) && fabs(id) <= INT32_MAX,
               WICK_BAD_FILE, "eos_token_id must be an id or a list of ids");
    self->ends[self->end_count++] = (int32_t)id;
  }
  return WICK_OK;
}

wick_status wick_generation_config_read(wick_generation_config *self, const json_t *config,
                                        wick_error *error) {
  enum { USUAL_TOP_K = 50 };  // of transformers
  WICK_TRY(read_ends(self, json_object_get(config, "eos_token_id"), error));
  const json_t *samples = json_object_get(config, "do_sample");
  WICK_CHECK(error, wick_json_is_absent(samples) || json_is_boolean(samples), WICK_BAD_FILE,
             "do_sample must be true or false");
  self->temperature = self->top_p = 1;
  self->top_k = json_is_true(samples) ? USUAL_TOP_K : 0;
  WICK_TRY(read_setting(config, "repetition_penalty", 0, 1e6, &self->repetition_penalty, error));
  WICK_TRY(read_setting(config, "temperature", 0, 1e6, &self->temperature, error));
  WICK_TRY(read_setting(config, "top_k", -1, INT32_MAX, &self->top_k, error));
  WICK_TRY(read_setting(config, "top_p", 0, 1, &self->top_p, error));
  WICK_TRY(read_setting(config, "min_p", 0, 1, &self->min_p, error));
  self->samples = json_is_true(samples) && self->temperature > 0;
  self->top_k = fmax(self->top_k, 0);
  self->top_p = fmax(self->top_p, DBL_MIN);  // 0 keeps the best token alone
  return WICK_OK;
}
