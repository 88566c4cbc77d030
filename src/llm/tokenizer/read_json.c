// Hugging Face's tokenizer.json: its sections and added tokens.
#include "llm/tokenizer/read_json.h"

enum { DEEPEST_SEQUENCE = 8 };

static wick_status read_parts(const json_t *part, const char *key, const char *list_key, int depth,
                              wick_part_reader *reader, void *context, wick_error *error) {
  if (wick_json_is_absent(part)) return WICK_OK;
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
  for (size_t i = 0; i < json_array_size(list); i++)
    WICK_TRY(read_parts(json_array_get(list, i), key, list_key, depth + 1, reader, context, error));
  return WICK_OK;
}

wick_status wick_json_read_section(const json_t *root, const char *key, const char *list_key,
                                   wick_part_reader *reader, void *context, wick_error *error) {
  return read_parts(json_object_get(root, key), key, list_key, 0, reader, context, error);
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
      WICK_TRY(wick_vocabulary_add(&self->vocabulary, name, id, 0, error));
    }
    if (id >= next_id) next_id = id + 1;
    wick_token *token = &self->vocabulary.tokens[id];
    WICK_CHECK(error, !(token->flags & ~WICK_TOKEN_PIECE), WICK_BAD_FILE,
               "the added token \"%.*s\" is listed twice", WICK_SHOWN(name));
    token->flags |= (uint8_t)wick_json_token_flags(entry, wick_json_flag(entry, "special", false));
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

static wick_status read_root(wick_tokenizer *self, const json_t *root, wick_bytes file,
                             wick_error *error) {
  const json_t *model = json_object_get(root, "model"), *vocab = json_object_get(model, "vocab");
  const json_t *added = json_object_get(root, "added_tokens");
  WICK_CHECK(error, model || !json_object_get(root, "config") || !json_object_get(root, "vocab"),
             WICK_UNSUPPORTED,
             "Tekken tokenizers are not supported; use the model's tokenizer.json");
  WICK_CHECK(error, json_is_object(model), WICK_BAD_FILE,
             "this JSON file has no model, so it is not a tokenizer.json");
  WICK_CHECK(error, !added || json_is_array(added), WICK_BAD_FILE, "added_tokens is not a list");
  WICK_TRY(wick_json_read_steps(self, root, error));
  WICK_TRY(wick_json_read_model(self, model, file, error));
  WICK_TRY(
      read_added(self, added, (int32_t)(json_object_size(vocab) + json_array_size(vocab)), error));
  WICK_TRY(wick_json_read_layout(self, root, error));
  guess_ends(self);
  return wick_json_read_decoder(self, root, error);
}

wick_status wick_json_parse(wick_bytes file, size_t flags, json_t **root, wick_error *error) {
  json_error_t problem;
  *root = json_loadb((const char *)file.data, file.size, flags | JSON_ALLOW_NUL, &problem);
  // Jansson gives no reason when an allocation fails.
  WICK_CHECK_MEMORY(
      error, *root || (*problem.text && json_error_code(&problem) != json_error_out_of_memory));
  WICK_CHECK(error, *root, WICK_BAD_FILE, "bad JSON in line %d: %s", problem.line, problem.text);
  return WICK_OK;
}

wick_status wick_tokenizer_from_json(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  self->kind = WICK_TOKENIZER_JSON;
  json_t *root = NULL;
  WICK_TRY(wick_json_parse(file, JSON_REJECT_DUPLICATES, &root, error));
  wick_status status = read_root(self, root, file, error);
  json_decref(root);
  return status;
}
