// Applies tokenizer_config.json, special_tokens_map.json and added_tokens.json to any kind of
// tokenizer, as transformers does.
#include <stdlib.h>

#include "llm/tokenizer/read_json.h"

enum { ADDED = WICK_TOKEN_RAW | WICK_TOKEN_NORMALIZED };

wick_bytes wick_json_token_name(const json_t *entry) {
  return json_is_object(entry) ? wick_json_field(entry, "content") : wick_json_text(entry);
}

unsigned wick_json_token_flags(const json_t *entry, bool is_special) {
  bool is_control = is_special || wick_is_turn_marker(wick_json_token_name(entry));
  return (is_special ? WICK_TOKEN_SPECIAL : 0) | (is_control ? WICK_TOKEN_CONTROL : 0) |
         (wick_json_flag(entry, "normalized", !is_special) ? WICK_TOKEN_NORMALIZED
                                                           : WICK_TOKEN_RAW) |
         (wick_json_flag(entry, "lstrip", false) ? WICK_TOKEN_LSTRIP : 0) |
         (wick_json_flag(entry, "rstrip", false) ? WICK_TOKEN_RSTRIP : 0) |
         (wick_json_flag(entry, "single_word", false) ? WICK_TOKEN_SINGLE_WORD : 0);
}

static unsigned flags_of(const wick_tokenizer *self, wick_bytes name) {
  int32_t id = wick_vocabulary_find(&self->vocabulary, name);
  return id < 0 ? 0 : self->vocabulary.tokens[id].flags;
}

// A new token follows the vocabulary, whatever id the file gives it.
static wick_status set_added(wick_tokenizer *self, wick_bytes name, unsigned flags,
                             wick_error *error) {
  wick_vocabulary *vocabulary = &self->vocabulary;
  int32_t id = wick_vocabulary_find(vocabulary, name);
  if (id < 0) {
    id = vocabulary->size;
    WICK_TRY(wick_vocabulary_append(vocabulary, name, 0, error));
  }
  wick_token *token = &vocabulary->tokens[id];
  // A letter or sign that also serves as padding, say, must still be there to spell text with.
  if (token->flags & WICK_TOKEN_PIECE && name.size == 1) flags &= ~(unsigned)WICK_TOKEN_CONTROL;
  // Only SentencePiece's own pieces are found after its normaliser, which marks the spaces.
  if (self->kind != WICK_TOKENIZER_JSON) {
    flags = (flags & ~(unsigned)ADDED) |
            (token->flags & WICK_TOKEN_NORMALIZED && !(flags & WICK_TOKEN_CONTROL)
                 ? WICK_TOKEN_NORMALIZED
                 : WICK_TOKEN_RAW);
  }
  token->flags &= WICK_TOKEN_PIECE | WICK_TOKEN_CONTROL | WICK_TOKEN_SPECIAL;
  token->flags |= (uint8_t)flags;
  if (flags & WICK_TOKEN_CONTROL) {
    token->text = token->name;
    token->indent = 0;
  }
  return WICK_OK;
}

// The special tokens that the config names, each as its entry under its name, in the order in which
// transformers adds them.
typedef struct special_names {
  json_t *roles, *extras;
  bool has_failed;
} special_names;

static bool has_name(const json_t *names, wick_bytes name) {
  return json_object_get(names, (const char *)name.data) != NULL;
}

static void note_special(special_names *specials, json_t *names, json_t *entry) {
  wick_bytes name = wick_json_token_name(entry);
  if (!name.size || has_name(names, name)) return;
  specials->has_failed |= json_object_set(names, (const char *)name.data, entry) != 0;
}

static void list_specials(json_t *config, special_names *specials) {
  static const char *const roles[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                      "pad_token", "cls_token", "mask_token"};
  for (size_t i = 0; i < WICK_COUNT(roles); i++)
    note_special(specials, specials->roles, json_object_get(config, roles[i]));
  const char *key = NULL;
  json_t *entry = NULL, *extras = json_object_get(config, "extra_special_tokens");
  json_object_foreach(config, key, entry) {
    if (wick_bytes_end_with(wick_bytes_of(key), wick_bytes_of("_token")))
      note_special(specials, specials->roles, entry);
  }
  json_object_foreach(extras, key, entry) note_special(specials, specials->roles, entry);
  if (!json_array_size(extras)) extras = json_object_get(config, "additional_special_tokens");
  for (size_t i = 0; i < json_array_size(extras); i++)
    note_special(specials, specials->extras, json_array_get(extras, i));
}

typedef struct listed_token {
  double id;
  wick_bytes name;
  const json_t *entry;  // NULL for one of added_tokens.json
} listed_token;

static int compare_listed(const void *left, const void *right) {
  const listed_token *a = left, *b = right;
  if (a->id != b->id) return a->id < b->id ? -1 : 1;
  return strcmp((const char *)a->name.data, (const char *)b->name.data);
}

static wick_status list_tokens(const wick_settings *settings, wick_buffer *list,
                               wick_error *error) {
  json_t *entry = NULL, *decoder = json_object_get(settings->config, "added_tokens_decoder");
  const char *key = NULL;
  WICK_CHECK(error, wick_json_is_absent(decoder) || json_is_object(decoder), WICK_BAD_FILE,
             "tokenizer_config.json: added_tokens_decoder is not an object");
  json_object_foreach(decoder, key, entry) {
    char *end = NULL;
    listed_token token = {(double)strtol(key, &end, 10), wick_json_field(entry, "content"), entry};
    WICK_CHECK(error, *key && !*end && token.name.size, WICK_BAD_FILE,
               "tokenizer_config.json: \"%.80s\" in added_tokens_decoder is not the id of an "
               "object with content",
               key);
    WICK_BUFFER_PUSH(list, &token);
  }
  json_object_foreach(settings->added_tokens, key, entry) {
    WICK_CHECK(error, *key && json_is_number(entry), WICK_BAD_FILE,
               "added_tokens.json: the token \"%.80s\" is empty or has no id", key);
    WICK_BUFFER_PUSH(list, &((listed_token){json_number_value(entry), wick_bytes_of(key), NULL}));
  }
  WICK_CHECK_MEMORY(error, !list->has_failed);
  if (list->size)
    qsort(list->data, list->size / sizeof(listed_token), sizeof(listed_token), compare_listed);
  return WICK_OK;
}

static wick_status add_listed(wick_tokenizer *self, const listed_token *token,
                              const special_names *specials, wick_error *error) {
  unsigned old = flags_of(self, token->name) & ~(unsigned)WICK_TOKEN_PIECE, flags = 0;
  bool has_role = has_name(specials->roles, token->name);
  if (token->entry) {
    flags = wick_json_token_flags(token->entry, wick_json_flag(token->entry, "special", false));
    if (flags == old) return WICK_OK;
  } else {
    if (old & ADDED) return WICK_OK;
    has_role |= has_name(specials->extras, token->name);
    flags = has_role ? WICK_TOKEN_RAW : WICK_TOKEN_NORMALIZED;
    if (wick_is_turn_marker(token->name)) flags |= WICK_TOKEN_CONTROL;
  }
  if (has_role) flags |= WICK_TOKEN_SPECIAL | WICK_TOKEN_CONTROL;
  return set_added(self, token->name, flags, error);
}

static wick_status add_named(wick_tokenizer *self, json_t *names, wick_error *error) {
  const char *key = NULL;
  json_t *entry = NULL;
  json_object_foreach(names, key, entry) {
    wick_bytes name = wick_json_token_name(entry);
    if (flags_of(self, name) & ADDED) continue;
    WICK_TRY(set_added(self, name, wick_json_token_flags(entry, true), error));
  }
  return WICK_OK;
}

static wick_status add_tokens(wick_tokenizer *self, const wick_settings *settings,
                              special_names *specials, wick_buffer *list, wick_error *error) {
  list_specials(settings->config, specials);
  WICK_CHECK_MEMORY(error, specials->roles && specials->extras && !specials->has_failed);
  WICK_TRY(list_tokens(settings, list, error));
  for (size_t i = 0; i < list->size / sizeof(listed_token); i++)
    WICK_TRY(add_listed(self, (const listed_token *)list->data + i, specials, error));
  WICK_TRY(add_named(self, specials->roles, error));
  return add_named(self, specials->extras, error);
}

// False if the config does not name it.
static bool set_role(wick_tokenizer *self, const json_t *config, const char *key, int32_t *role) {
  wick_bytes name = wick_json_token_name(json_object_get(config, key));
  int32_t id = name.size ? wick_vocabulary_find(&self->vocabulary, name) : -1;
  if (id >= 0) *role = id;
  return id >= 0;
}

// A user's text never begins or ends a text, even if the files leave these tokens unflagged.
static void set_end(wick_tokenizer *self, const json_t *config, const char *key, int32_t *role) {
  if (set_role(self, config, key, role)) self->vocabulary.tokens[*role].flags |= WICK_TOKEN_CONTROL;
}

static void read_layout(wick_tokenizer *self, const json_t *config) {
  wick_tokenizer_layout *layout = &self->layout;
  if (self->kind != WICK_TOKENIZER_JSON) {  // which has its post-processor
    wick_frame_each_text(self, wick_json_flag(config, "add_bos_token", true) ? self->facts.bos : -1,
                         wick_json_flag(config, "add_eos_token", false) ? self->facts.eos : -1);
  }
  set_role(self, config, "pad_token", &layout->pad);
  const json_t *limit = json_object_get(config, "model_max_length");
  double length = json_number_value(limit ? limit : json_object_get(config, "max_len"));
  if (length >= 1 && length <= INT32_MAX) layout->model_max_length = (int32_t)length;
  layout->pads_left |= wick_json_field_is(config, "padding_side", "left");
  layout->truncates_left |= wick_json_field_is(config, "truncation_side", "left");
}

wick_status wick_settings_apply(wick_tokenizer *self, const wick_settings *settings,
                                wick_error *error) {
  if (settings->config) {
    special_names specials = {.roles = json_object(), .extras = json_object()};
    wick_buffer list = {0};
    wick_status status = add_tokens(self, settings, &specials, &list, error);
    wick_buffer_free(&list);
    json_decref(specials.roles);
    json_decref(specials.extras);
    WICK_TRY(status);
  }
  set_end(self, settings->config, "bos_token", &self->facts.bos);
  set_end(self, settings->config, "eos_token", &self->facts.eos);
  read_layout(self, settings->config);
  return WICK_OK;
}
