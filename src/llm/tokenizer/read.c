// Finds a tokenizer's files, tells their kind, and completes what the readers leave.
#include <float.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file_copy.h"
#include "llm/tokenizer/read_json.h"

bool wick_is_turn_marker(wick_bytes name) {
  static const char *const markers[] = {
      "<|im_start|>",      "<|im_sep|>", "<|im_end|>",      "<|start_header_id|>",
      "<|end_header_id|>", "<|eot_id|>", "<start_of_turn>", "<end_of_turn>",
      "<|system|>",        "<|user|>",   "<|assistant|>",   "<|end|>"};
  for (size_t i = 0; i < WICK_COUNT(markers); i++) {
    if (wick_bytes_equal(name, wick_bytes_of(markers[i]))) return true;
  }
  return false;
}

wick_status wick_token_set_text(wick_tokenizer *self, wick_token *token, const wick_buffer *text,
                                wick_error *error) {
  WICK_CHECK_MEMORY(error, !text->has_failed);
  if (wick_bytes_equal(token->text, wick_buffer_bytes(text))) return WICK_OK;
  token->text = wick_bytes_keep(self->arena, wick_buffer_bytes(text));
  WICK_CHECK_MEMORY(error, token->text.data);
  return WICK_OK;
}

// Each line of a vocab.txt is a token, and one of them is the unknown token.
static bool is_wordpiece_list(wick_bytes file, const wick_settings *settings) {
  if (settings->file_name && !strcmp(settings->file_name, "vocab.txt")) return true;
  size_t at = wick_bytes_find(file, 0, wick_bytes_of("[UNK]"));
  return at != SIZE_MAX && file.data[0] != '\n' && (!at || strchr("\r\n", file.data[at - 1])) &&
         !memchr(file.data, 0, file.size);
}

static wick_status read_by_kind(wick_tokenizer *self, wick_bytes file,
                                const wick_settings *settings, wick_error *error) {
  size_t start = wick_bytes_skip(file, 0, " \t\r\n");
  WICK_CHECK(error, start < file.size, WICK_BAD_FILE, "the file is empty");
  if (file.data[start] == '{') return wick_tokenizer_from_json(self, file, error);
  WICK_CHECK(error, !wick_bytes_start_with(file, wick_bytes_of("version https://git-lfs")),
             WICK_BAD_FILE, "this is a Git LFS pointer; run git lfs pull to get the tokenizer");
  size_t name_end = wick_bytes_skip(file, start, WICK_BASE64_DIGITS "=");
  size_t rank = wick_bytes_skip(file, name_end, " \t");
  if (start < name_end && name_end < rank && rank < wick_bytes_skip(file, rank, "0123456789"))
    return wick_tokenizer_from_tiktoken(self, file, settings, error);
  WICK_CHECK(error, !wick_bytes_start_with(file, wick_bytes_of("\xFF\xFE")), WICK_BAD_FILE,
             "the file is in UTF-16; save it as UTF-8");
  if (is_wordpiece_list(file, settings))
    return wick_tokenizer_from_wordpieces(self, file, settings, error);
  // That format begins with a count of 32 bits, and a .pte file has its name next.
  bool is_llama2c = file.size > 8 && file.data[3] == 0 && file.data[4] != 'E';
  WICK_CHECK(error, !is_llama2c, WICK_UNSUPPORTED,
             "this looks like a llama2.c tokenizer, which is not supported; use the "
             "tokenizer.model that it was made from");
  WICK_CHECK(
      error, file.data[0] == '\n', WICK_BAD_FILE,
      "this is not a tokenizer.json, a tiktoken file or a SentencePiece model, nor a vocab.txt");
  WICK_TRY(wick_tokenizer_from_sentencepiece(self, file, error));
  return wick_sentencepiece_follow_class(self, settings, error);
}

// Reads a file, and notes its digest.
static wick_status copy_noted(wick_tokenizer *self, const char *path, wick_bytes *file,
                              wick_error *error) {
  wick_file_note *note = WICK_NEW(self->arena, wick_file_note, 1);
  const char *kept = (const char *)wick_bytes_keep(self->arena, wick_bytes_of(path)).data;
  WICK_CHECK_MEMORY(error, note && kept);
  WICK_TRY(wick_file_copy(path, (wick_copy_request){0}, file, error));
  *note = (wick_file_note){kept, wick_digest(0, *file), self->facts.files};
  self->facts.files = note;
  return WICK_OK;
}

// Sets `*path` to that of a file in the folder, or to NULL if there is no such file.
static wick_status find_file(wick_tokenizer *self, wick_bytes folder, const char *name,
                             const char **path, wick_error *error) {
  char *joined = WICK_NEW(self->arena, char, folder.size + strlen(name) + 2);
  WICK_CHECK_MEMORY(error, joined);
  memcpy(joined, folder.data, folder.size);
  if (folder.size && joined[folder.size - 1] != '/') joined[folder.size++] = '/';
  memcpy(joined + folder.size, name, strlen(name) + 1);
  struct stat found;
  *path = stat(joined, &found) == 0 ? joined : NULL;
  return WICK_OK;
}

static bool is_separator(uint8_t c) {
#ifdef _WIN32
  if (c == '\\') return true;
#endif
  return c == '/';
}

// Leaves `*object` NULL if the folder has no such file.
static wick_status read_object(wick_tokenizer *self, wick_bytes folder, const char *name,
                               json_t **object, wick_error *error) {
  const char *path = NULL;
  WICK_TRY(find_file(self, folder, name, &path, error));
  if (!path) return WICK_OK;
  wick_bytes file;
  WICK_TRY(copy_noted(self, path, &file, error));
  // model_max_length is often a whole number of 31 digits.
  wick_status status =
      wick_json_parse(wick_without_bom(file), JSON_DECODE_INT_AS_REAL, object, error);
  wick_file_copy_free(file);
  if (status == WICK_OK && !json_is_object(*object))
    status = WICK_FAIL(error, WICK_BAD_FILE, "it is not a JSON object");
  if (status != WICK_OK) wick_error_prefix(error, "%s", path);
  return status;
}

static wick_status read_settings(wick_tokenizer *self, wick_bytes folder, wick_settings *settings,
                                 wick_error *error) {
  // It may name the tokenizer's class. Python also writes Infinity there, which is no JSON.
  wick_status status = read_object(self, folder, "config.json", &settings->model_config, NULL);
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  WICK_TRY(read_object(self, folder, "tokenizer_config.json", &settings->config, error));
  // transformers reads the two older files only if the config does not list the added tokens.
  if (json_object_get(settings->config, "added_tokens_decoder")) return WICK_OK;
  WICK_TRY(read_object(self, folder, "added_tokens.json", &settings->added_tokens, error));
  if (!settings->config) settings->config = json_object();
  WICK_CHECK_MEMORY(error, settings->config);
  json_t *special_tokens = NULL;
  status = read_object(self, folder, "special_tokens_map.json", &special_tokens, error);
  if (status == WICK_OK && special_tokens && json_object_update(settings->config, special_tokens))
    status = WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  json_decref(special_tokens);
  return status;
}

// Leaves `*source` as it is if the folder has no such file.
static wick_status read_template(wick_tokenizer *self, wick_bytes folder, const char *name,
                                 wick_bytes *source, wick_error *error) {
  const char *path = NULL;
  WICK_TRY(find_file(self, folder, name, &path, error));
  if (!path) return WICK_OK;
  wick_bytes file;
  WICK_TRY(copy_noted(self, path, &file, error));
  *source = wick_bytes_keep(self->arena, wick_without_bom(file));
  wick_file_copy_free(file);
  WICK_CHECK_MEMORY(error, source->data);
  return WICK_OK;
}

// As in transformers, template files take the place of all templates in the config.
static wick_status read_templates(wick_tokenizer *self, wick_bytes folder, const json_t *config,
                                  wick_error *error) {
  wick_chat_files *chat = &self->chat;
  WICK_TRY(read_template(self, folder, "chat_template.jinja", &chat->chat_template, error));
  WICK_TRY(read_template(self, folder, "additional_chat_templates/default.jinja",
                         &chat->chat_template, error));
  if (!chat->chat_template.data)
    WICK_TRY(wick_chat_files_read_templates(chat, self->arena, config, error));
  if (!chat->chat_template.data) {  // a processor's, in the folders of multimodal models
    json_t *object = NULL;
    wick_status status = read_object(self, folder, "chat_template.json", &object, &chat->problem);
    if (status == WICK_OK)
      status = wick_chat_files_read_templates(chat, self->arena, object, error);
    json_decref(object);
    WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  }
  return read_template(self, folder, "additional_chat_templates/tool_use.jinja",
                       &chat->tool_template, error);
}

static wick_status read_generation_config(wick_tokenizer *self, wick_bytes folder,
                                          wick_error *error) {
  wick_generation_config *config = &self->chat.generation;
  json_t *object = NULL;
  wick_status status =
      read_object(self, folder, "generation_config.json", &object, &config->problem);
  if (status == WICK_OK && object) {
    status = wick_generation_config_read(config, object, &config->problem);
    if (status != WICK_OK) wick_error_prefix(&config->problem, "%s", self->facts.files->path);
  }
  json_decref(object);
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  return WICK_OK;
}

static wick_bytes folder_of(const char *path) {
  wick_bytes folder = wick_bytes_of(path);
  while (folder.size && !is_separator(folder.data[folder.size - 1])) folder.size--;
  return folder;
}

// Sets `*path` to the file that was given, or to the tokenizer in the folder that was.
static wick_status find_tokenizer(wick_tokenizer *self, const char *given, const char **path,
                                  wick_error *error) {
  static const char *const names[] = {"tokenizer.json", "tokenizer.model", "spiece.model",
                                      "sentencepiece.bpe.model", "vocab.txt"};
  struct stat found;
  *path = stat(given, &found) == 0 && (found.st_mode & S_IFMT) == S_IFDIR ? NULL : given;
  for (size_t i = 0; i < WICK_COUNT(names) && !*path; i++)
    WICK_TRY(find_file(self, wick_bytes_of(given), names[i], path, error));
  WICK_CHECK(error, *path, WICK_IO_ERROR,
             "%.800s holds no tokenizer.json or tokenizer.model, and no spiece.model, "
             "sentencepiece.bpe.model or vocab.txt",
             given);
  return WICK_OK;
}

static wick_status read_configured(wick_tokenizer *self, wick_bytes file,
                                   const wick_settings *settings, wick_error *error) {
  WICK_TRY(read_by_kind(self, wick_without_bom(file), settings, error));
  return wick_settings_apply(self, settings, error);
}

static wick_status read_files(wick_tokenizer *self, const char *given, wick_settings *settings,
                              wick_error *error) {
  const char *path = NULL;
  WICK_TRY(find_tokenizer(self, given, &path, error));
  wick_bytes folder = folder_of(path), file;
  settings->file_name = path + folder.size;
  WICK_TRY(read_settings(self, folder, settings, error));
  WICK_TRY(copy_noted(self, path, &file, error));
  wick_status status = read_configured(self, file, settings, error);
  wick_file_copy_free(file);
  if (status != WICK_OK) wick_error_prefix(error, "%s", path);
  WICK_TRY(status);
  WICK_TRY(wick_chat_files_read_special_tokens(&self->chat, settings->config, error));
  self->chat.cleans_spaces =
      self->model != WICK_MODEL_BPE &&
      wick_json_flag(settings->config, "clean_up_tokenization_spaces", false);
  WICK_TRY(read_templates(self, folder, settings->config, error));
  return read_generation_config(self, folder, error);
}

// The name by which a normalised added token is found.
static wick_status normalize_name(wick_tokenizer *self, wick_bytes *name, wick_error *error) {
  if (self->kind != WICK_TOKENIZER_JSON || !self->normalizer_count) return WICK_OK;
  wick_buffer text = {0};
  wick_status status = wick_text_normalize(self, *name, &text, error);
  *name = wick_bytes_keep(self->arena, wick_buffer_bytes(&text));
  wick_buffer_free(&text);
  WICK_TRY(status);
  WICK_CHECK_MEMORY(error, name->data);
  return WICK_OK;
}

// Takes the tokens that have one of the flags `wanted` and none of `unwanted`.
static wick_status build_trie(wick_tokenizer *self, wick_trie *trie, unsigned wanted,
                              unsigned unwanted, wick_error *error) {
  wick_buffer entries = {0};
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    const wick_token *token = &self->vocabulary.tokens[id];
    if (!(token->flags & wanted) || token->flags & unwanted) continue;
    wick_bytes name = token->name;
    wick_status status =
        trie == &self->normalized_tokens ? normalize_name(self, &name, error) : WICK_OK;
    if (status != WICK_OK) {
      wick_error_prefix(error, "added token %d", (int)id);
      wick_buffer_free(&entries);
      return status;
    }
    WICK_BUFFER_PUSH(&entries, &((wick_trie_entry){name.data, (uint32_t)name.size, id}));
  }
  WICK_CHECK_MEMORY(error, wick_trie_build(trie, self->arena, &entries));
  return WICK_OK;
}

static void list_low_codes(wick_tokenizer *self) {
  for (int code = 0; code < WICK_BYTE_CODES; code++) {
    bool is_byte = code < 0x80 || self->kind == WICK_TOKENIZER_TIKTOKEN;
    uint8_t name[] = {(uint8_t)(is_byte ? code : 0xC0 | code >> 6),
                      (uint8_t)(0x80 | (code & 0x3F))};
    self->low_code_ids[code] =
        wick_vocabulary_piece(&self->vocabulary, (wick_bytes){name, is_byte ? 1 : 2});
  }
}

static wick_status complete_tokenizer(wick_tokenizer *self, wick_error *error) {
  enum { UNKNOWN_PENALTY = 10 };
  size_t longest = 0;
  double lowest_score = DBL_MAX;
  WICK_TRY(build_trie(self, &self->normalized_tokens, WICK_TOKEN_NORMALIZED, 0, error));
  WICK_TRY(build_trie(self, &self->raw_tokens, WICK_TOKEN_RAW, 0, error));
  WICK_TRY(build_trie(self, &self->mixed_tokens, WICK_TOKEN_RAW | WICK_TOKEN_CONTROL, 0, error));
  WICK_TRY(build_trie(self, &self->unnormalized_names, WICK_TOKEN_NORMALIZED, 0, error));
  if (self->model != WICK_MODEL_BPE)
    WICK_TRY(build_trie(self, &self->pieces, WICK_TOKEN_PIECE, WICK_TOKEN_CONTROL, error));
  WICK_TRY(wick_tokens_set_texts(self, error));
  list_low_codes(self);
  for (int byte = 0; byte < 256; byte++) {
    if (wick_token_is_control(self, self->byte_ids[byte])) self->byte_ids[byte] = -1;
  }
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    const wick_token *token = &self->vocabulary.tokens[id];
    if (token->flags & WICK_TOKEN_PIECE && token->score < lowest_score) lowest_score = token->score;
    if (token->text.size > longest) longest = token->text.size;
  }
  self->unknown_score = lowest_score - UNKNOWN_PENALTY;
  self->facts.vocabulary_size = self->vocabulary.size;
  WICK_CHECK(error, self->facts.vocabulary_size, WICK_BAD_FILE, "the vocabulary is empty");
  // Each byte may become U+FFFD, and so may those held from before.
  self->facts.decoded_room = 3 * longest + 3;
  return WICK_OK;
}

static wick_status read_source(wick_arena *arena, const wick_source *source, wick_tokenizer **out,
                               wick_error *error) {
  wick_tokenizer *self = *out = WICK_NEW(arena, wick_tokenizer, 1);
  WICK_CHECK_MEMORY(error, self);
  self->arena = arena;
  self->facts.bos = self->facts.eos = self->layout.pad = self->unknown = -1;
  self->layout.truncation = WICK_TRUNCATE_LONGEST_FIRST;
  wick_frame_each_text(self, -1, -1);
  for (int byte = 0; byte < 256; byte++) self->byte_ids[byte] = -1;
  wick_bytes bytes = {source->bytes, source->byte_count};
  wick_settings settings = {0};
  wick_status status = source->path ? read_files(self, source->path, &settings, error)
                                    : read_configured(self, bytes, &settings, error);
  json_decref(settings.config);
  json_decref(settings.added_tokens);
  json_decref(settings.model_config);
  WICK_TRY(status);
  return complete_tokenizer(self, error);
}

wick_status wick_tokenizer_load(const wick_source *source, wick_tokenizer **tokenizer,
                                wick_error *error) {
  WICK_CHECK(error, tokenizer, WICK_BAD_ARGUMENT, "the place for the tokenizer is NULL");
  *tokenizer = NULL;
  WICK_CHECK(error, source && (source->path || source->bytes), WICK_BAD_ARGUMENT,
             "the tokenizer's source has neither a path nor bytes");
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_status status = read_source(arena, source, tokenizer, error);
  if (status == WICK_OK) return WICK_OK;
  if (!*tokenizer) wick_arena_free(arena);
  wick_tokenizer_close(*tokenizer);
  *tokenizer = NULL;
  return status;
}

void wick_tokenizer_close(wick_tokenizer *tokenizer) {
  if (!tokenizer) return;
  for (size_t i = 0; i < tokenizer->step_count; i++)
    wick_pattern_free(&tokenizer->steps[i].pattern);
  json_decref(tokenizer->chat.special_tokens);
  json_decref(tokenizer->chat.control_tokens);
  wick_arena_free(tokenizer->arena);
}

const wick_tokenizer_facts *wick_tokenizer_about(const wick_tokenizer *tokenizer) {
  return &tokenizer->facts;
}

const wick_chat_files *wick_tokenizer_chat_files(const wick_tokenizer *tokenizer) {
  return &tokenizer->chat;
}

const wick_tokenizer_layout *wick_tokenizer_input_layout(const wick_tokenizer *tokenizer) {
  return &tokenizer->layout;
}
