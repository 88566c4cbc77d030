// Hugging Face's tokenizer.json: its model, added tokens and post-processor. Also the
// tokenizer_config.json that goes with any kind of tokenizer.
#include "llm/tokenizer/read_json.h"

enum { DEEPEST_SEQUENCE = 8, MOST_UNUSED_IDS = 1 << 16 };

static wick_status read_parts(const json_t *part, const char *key, const char *list_key, int depth,
                              wick_part_reader *reader, void *context, wick_error *error) {
  if (!part || json_is_null(part)) return WICK_OK;
  wick_bytes type = wick_json_field(part, "type");
  WICK_CHECK(error, type.size, WICK_BAD_FILE, "the %s has no type", key);
  if (!wick_json_field_is(part, "type", "Sequence")) {
    wick_status status = reader(context, part, error);
    if (status != WICK_OK) wick_error_prefix(error, "%s %.*s", key, WICK_SHOWN(type));
    return status;
  }
  const json_t *list = json_object_get(part, list_key);
  WICK_CHECK(error, json_is_array(list), WICK_BAD_FILE, "a Sequence has no list of %s", list_key);
  WICK_CHECK(error, depth < DEEPEST_SEQUENCE, WICK_UNSUPPORTED,
             "the %s nests more than %d sequences", key, DEEPEST_SEQUENCE);
  for (size_t i = 0; i < json_array_size(list); i++) {
    WICK_TRY(read_parts(json_array_get(list, i), key, list_key, depth + 1, reader, context, error));
  }
  return WICK_OK;
}

wick_status wick_json_read_section(const json_t *root, const char *key, const char *list_key,
                                   wick_part_reader *reader, void *context, wick_error *error) {
  return read_parts(json_object_get(root, key), key, list_key, 0, reader, context, error);
}

static wick_status check_model(const json_t *root, const json_t *model, wick_error *error) {
  WICK_CHECK(error, model || !json_object_get(root, "config") || !json_object_get(root, "vocab"),
             WICK_UNSUPPORTED,
             "Tekken tokenizers are not supported; use the model's tokenizer.json");
  WICK_CHECK(error, json_is_object(model), WICK_BAD_FILE,
             "this JSON file has no model, so it is not a tokenizer.json");
  wick_bytes type = wick_json_field(model, "type");
  if (!type.size) {  // as in the oldest files
    type = wick_bytes_of(json_object_get(model, "merges")                 ? "BPE"
                         : json_is_array(json_object_get(model, "vocab")) ? "Unigram"
                                                                          : "WordPiece");
  }
  WICK_CHECK(error, wick_bytes_equal(type, wick_bytes_of("BPE")), WICK_UNSUPPORTED,
             "%.*s tokenizers are not supported, only BPE", WICK_SHOWN(type));
  WICK_CHECK(error, json_number_value(json_object_get(model, "dropout")) == 0, WICK_UNSUPPORTED,
             "BPE dropout is not supported");
  static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
  for (size_t i = 0; i < WICK_COUNT(affixes); i++) {
    WICK_CHECK(error, !wick_json_field(model, affixes[i]).size, WICK_UNSUPPORTED,
               "BPE with %s is not supported", affixes[i]);
  }
  WICK_CHECK(error,
             json_is_object(json_object_get(model, "vocab")) &&
                 json_is_array(json_object_get(model, "merges")),
             WICK_BAD_FILE, "the model needs an object vocab and a list of merges");
  return WICK_OK;
}

static wick_status read_vocabulary(wick_tokenizer *self, json_t *vocab, size_t added_count,
                                   wick_error *error) {
  const char *name = NULL;
  json_t *value = NULL;
  int64_t count = (int64_t)json_object_size(vocab), size = count;
  json_object_foreach(vocab, name, value) {
    int64_t id = json_is_integer(value) ? json_integer_value(value) : -1;
    WICK_CHECK(error, id >= 0 && id < count + MOST_UNUSED_IDS, WICK_BAD_FILE,
               "the id of the token \"%.80s\" is not a whole number from 0 to %" PRId64, name,
               count + MOST_UNUSED_IDS - 1);
    size = wick_max(size, id + 1);
  }
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, (size_t)size + added_count, error));
  json_object_foreach(vocab, name, value) {
    WICK_TRY(wick_vocabulary_add(&self->vocabulary, self->arena, wick_bytes_of(name),
                                 json_integer_value(value), WICK_TOKEN_PIECE, error));
  }
  return WICK_OK;
}

// As in the tokenizers package, the ids in the list do not count: new tokens follow the vocabulary.
static wick_status read_added(wick_tokenizer *self, const json_t *list, int32_t next_id,
                              wick_error *error) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *entry = json_array_get(list, i);
    wick_bytes name = wick_json_field(entry, "content");
    WICK_CHECK(error, name.size, WICK_BAD_FILE, "added token %zu has no content", i + 1);
    int32_t id = wick_vocabulary_find(&self->vocabulary, name);
    if (id < 0) {
      id = next_id;
      WICK_TRY(wick_vocabulary_add(&self->vocabulary, self->arena, name, id, 0, error));
    }
    if (id >= next_id) next_id = id + 1;
    wick_token *token = &self->vocabulary.tokens[id];
    WICK_CHECK(error, !(token->flags & ~WICK_TOKEN_PIECE), WICK_BAD_FILE,
               "the added token \"%.*s\" is listed twice", WICK_SHOWN(name));
    bool is_special = wick_json_flag(entry, "special", false);
    token->flags |= (is_special || wick_is_turn_marker(name) ? WICK_TOKEN_CONTROL : 0) |
                    (wick_json_flag(entry, "normalized", !is_special) ? WICK_TOKEN_NORMALIZED
                                                                      : WICK_TOKEN_RAW) |
                    (wick_json_flag(entry, "lstrip", false) ? WICK_TOKEN_LSTRIP : 0) |
                    (wick_json_flag(entry, "rstrip", false) ? WICK_TOKEN_RSTRIP : 0) |
                    (wick_json_flag(entry, "single_word", false) ? WICK_TOKEN_SINGLE_WORD : 0);
  }
  return WICK_OK;
}

// A merge is a list of two names, or in older files one string with a space between them.
static bool split_merge(const json_t *merge, wick_bytes *left, wick_bytes *right) {
  *left = wick_json_text(json_array_get(merge, 0));
  *right = wick_json_text(json_array_get(merge, 1));
  if (json_is_array(merge)) return json_array_size(merge) == 2;
  wick_bytes both = wick_json_text(merge), space = wick_bytes_of(" ");
  size_t at = wick_bytes_find(both, 0, space);
  if (at == SIZE_MAX) return false;
  *left = wick_bytes_part(both, 0, at);
  *right = wick_bytes_part(both, at + 1, both.size);
  return wick_bytes_find(*right, 0, space) == SIZE_MAX;
}

static wick_status read_merges(wick_tokenizer *self, const json_t *merges, wick_error *error) {
  size_t count = json_array_size(merges);
  self->merge_results = count <= INT32_MAX ? WICK_NEW(self->arena, int32_t, count) : NULL;
  WICK_CHECK_MEMORY(error,
                    self->merge_results && wick_table_init(&self->merge_ranks, self->arena, count));
  uint8_t joined[2 * WICK_MAX_TOKEN_BYTES];
  for (size_t rank = 0; rank < count; rank++) {
    const json_t *merge = json_array_get(merges, rank);
    if (wick_bytes_start_with(wick_json_text(merge), wick_bytes_of("#version"))) continue;
    wick_bytes left, right;
    WICK_CHECK(error, split_merge(merge, &left, &right) && left.size && right.size, WICK_BAD_FILE,
               "merge %zu is not a pair of tokens", rank + 1);
    int32_t left_id = wick_vocabulary_find(&self->vocabulary, left);
    int32_t right_id = wick_vocabulary_find(&self->vocabulary, right), result = -1;
    if (left_id >= 0 && right_id >= 0) {
      memcpy(joined, left.data, left.size);
      memcpy(joined + left.size, right.data, right.size);
      result =
          wick_vocabulary_find(&self->vocabulary, (wick_bytes){joined, left.size + right.size});
    }
    WICK_CHECK(error, result >= 0, WICK_BAD_FILE,
               "the merge of \"%.*s\" and \"%.*s\" needs a token that is not in the vocabulary",
               WICK_SHOWN(left), WICK_SHOWN(right));
    self->merge_results[rank] = result;
    wick_table_set(&self->merge_ranks, wick_merge_key(self, left_id, right_id), (int32_t)rank);
  }
  return WICK_OK;
}

static bool spells_bytes(const wick_tokenizer *self) {
  return self->step_count && self->steps[self->step_count - 1].kind == WICK_TEXT_SPELL_BYTES;
}

static wick_status read_unknowns(wick_tokenizer *self, const json_t *model, wick_error *error) {
  wick_bytes unknown = wick_json_field(model, "unk_token");
  if (unknown.size) self->unknown = wick_vocabulary_find(&self->vocabulary, unknown);
  WICK_CHECK(error, !unknown.size || self->unknown >= 0 || spells_bytes(self), WICK_BAD_FILE,
             "the unk_token \"%.*s\" is not in the vocabulary", WICK_SHOWN(unknown));
  self->fuses_unknown = wick_json_flag(model, "fuse_unk", false);
  if (!wick_json_flag(model, "byte_fallback", false)) return WICK_OK;
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    int byte = wick_fallback_byte(self->vocabulary.tokens[id].name);
    if (byte >= 0) self->byte_ids[byte] = id;
  }
  return WICK_OK;
}

// The file does not say which tokens these are, though a tokenizer_config.json may.
static void guess_ends(wick_tokenizer *self) {
  static const char *const names[][2] = {{"<|begin_of_text|>", "<|end_of_text|>"},
                                         {"<bos>", "<eos>"},
                                         {NULL, "<|endoftext|>"},
                                         {"<s>", "</s>"}};
  wick_tokenizer_facts *facts = &self->facts;
  if (self->layout.single.items[0].id >= 0) facts->bos = self->layout.single.items[0].id;
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    if (facts->bos < 0 && names[i][0]) facts->bos = wick_control_token(self, names[i][0]);
    if (facts->eos < 0) facts->eos = wick_control_token(self, names[i][1]);
  }
}

static wick_status read_root(wick_tokenizer *self, const json_t *root, wick_error *error) {
  const json_t *model = json_object_get(root, "model");
  const json_t *added = json_object_get(root, "added_tokens");
  json_t *vocab = json_object_get(model, "vocab");
  WICK_TRY(check_model(root, model, error));
  WICK_CHECK(error, !added || json_is_array(added), WICK_BAD_FILE, "added_tokens is not a list");
  WICK_TRY(wick_json_read_steps(self, root, error));
  WICK_TRY(read_vocabulary(self, vocab, json_array_size(added), error));
  WICK_TRY(read_merges(self, json_object_get(model, "merges"), error));
  WICK_TRY(read_unknowns(self, model, error));
  WICK_TRY(read_added(self, added, (int32_t)json_object_size(vocab), error));
  WICK_TRY(wick_json_read_layout(self, root, error));
  self->takes_whole_words = wick_json_flag(model, "ignore_merges", false);
  guess_ends(self);
  return wick_json_read_decoder(self, root, error);
}

typedef wick_status root_reader(wick_tokenizer *self, const json_t *root, wick_error *error);

static wick_status parse_and_read(wick_tokenizer *self, wick_bytes file, size_t flags,
                                  root_reader *reader, wick_error *error) {
  json_error_t problem;
  json_t *root = json_loadb((const char *)file.data, file.size, flags | JSON_ALLOW_NUL, &problem);
  // Jansson gives no reason when an allocation fails.
  WICK_CHECK_MEMORY(
      error, root || (*problem.text && json_error_code(&problem) != json_error_out_of_memory));
  WICK_CHECK(error, root, WICK_BAD_FILE, "bad JSON in line %d: %s", problem.line, problem.text);
  wick_status status = reader(self, root, error);
  json_decref(root);
  return status;
}

wick_status wick_tokenizer_from_json(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  self->kind = WICK_TOKENIZER_JSON;
  return parse_and_read(self, file, JSON_REJECT_DUPLICATES, read_root, error);
}

// A name that the vocabulary lacks changes nothing.
static void configure_end(wick_tokenizer *self, const json_t *entry, int32_t *end) {
  wick_bytes name =
      json_is_object(entry) ? wick_json_field(entry, "content") : wick_json_text(entry);
  int32_t id = name.size ? wick_vocabulary_find(&self->vocabulary, name) : -1;
  if (id < 0) return;
  *end = id;
  wick_token *token = &self->vocabulary.tokens[id];
  token->text = token->name;
  token->indent = 0;
  token->flags |= WICK_TOKEN_CONTROL | (token->flags & WICK_TOKEN_NORMALIZED ? 0 : WICK_TOKEN_RAW);
}

static wick_status read_config(wick_tokenizer *self, const json_t *root, wick_error *error) {
  configure_end(self, json_object_get(root, "bos_token"), &self->facts.bos);
  configure_end(self, json_object_get(root, "eos_token"), &self->facts.eos);
  if (self->kind != WICK_TOKENIZER_JSON) {  // which has its post-processor
    bool adds_bos = self->facts.bos >= 0 && wick_json_flag(root, "add_bos_token", true);
    wick_frame_each_text(self, adds_bos ? self->facts.bos : -1, -1);
  }
  wick_tokenizer_layout *layout = &self->layout;
  configure_end(self, json_object_get(root, "pad_token"), &layout->pad);
  double length = json_number_value(json_object_get(root, "model_max_length"));
  if (length >= 1 && length <= INT32_MAX) layout->model_max_length = (int32_t)length;
  layout->pads_left |= wick_json_field_is(root, "padding_side", "left");
  layout->truncates_left |= wick_json_field_is(root, "truncation_side", "left");
  const json_t *templates = json_object_get(root, "chat_template");
  wick_bytes text = wick_json_text(templates);
  for (size_t i = 0; i < json_array_size(templates); i++) {
    const json_t *entry = json_array_get(templates, i);
    if (wick_json_field_is(entry, "name", "default")) text = wick_json_field(entry, "template");
  }
  if (!text.size) return WICK_OK;
  self->facts.chat_template = (const char *)wick_bytes_keep(self->arena, text).data;
  WICK_CHECK_MEMORY(error, self->facts.chat_template);
  return WICK_OK;
}

wick_status wick_tokenizer_configure(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  // model_max_length is often a whole number of 31 digits.
  return parse_and_read(self, file, JSON_DECODE_INT_AS_REAL, read_config, error);
}
