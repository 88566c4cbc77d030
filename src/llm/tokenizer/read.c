// Finds a tokenizer's files, tells their kind, and completes what the readers leave.
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file_copy.h"
#include "llm/tokenizer/parts.h"

typedef wick_status file_reader(wick_tokenizer *self, wick_bytes file, wick_error *error);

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

static wick_bytes without_bom(wick_bytes file) {
  if (!file.size) return wick_bytes_of("");
  bool has_bom = wick_bytes_start_with(file, wick_bytes_of("\xEF\xBB\xBF"));
  return wick_bytes_part(file, has_bom ? 3 : 0, file.size);
}

static size_t skip_bytes(wick_bytes text, size_t at, const char *set) {
  while (at < text.size && text.data[at] && strchr(set, text.data[at])) at++;
  return at;
}

static wick_status read_by_kind(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  size_t start = skip_bytes(file, 0, " \t\r\n");
  WICK_CHECK(error, start < file.size, WICK_BAD_FILE, "the file is empty");
  if (file.data[start] == '{') return wick_tokenizer_from_json(self, file, error);
  WICK_CHECK(error, !wick_bytes_start_with(file, wick_bytes_of("version https://git-lfs")),
             WICK_BAD_FILE, "this is a Git LFS pointer; run git lfs pull to get the tokenizer");
  size_t name_end = skip_bytes(file, start, WICK_BASE64_DIGITS "=");
  size_t rank = skip_bytes(file, name_end, " \t");
  if (start < name_end && name_end < rank && rank < skip_bytes(file, rank, "0123456789")) {
    return wick_tokenizer_from_tiktoken(self, file, error);
  }
  WICK_CHECK(error, !wick_bytes_start_with(file, wick_bytes_of("\xFF\xFE")), WICK_BAD_FILE,
             "the file is in UTF-16; save it as UTF-8");
  // That format begins with a count of 32 bits, and a .pte file has its name next.
  bool is_llama2c = file.size > 8 && file.data[3] == 0 && file.data[4] != 'E';
  WICK_CHECK(error, !is_llama2c, WICK_UNSUPPORTED,
             "this looks like a llama2.c tokenizer, which is not supported; use the "
             "tokenizer.model that it was made from");
  WICK_CHECK(error, file.data[0] == '\n', WICK_BAD_FILE,
             "this is not a tokenizer.json, a tiktoken file or a SentencePiece model");
  return wick_tokenizer_from_sentencepiece(self, file, error);
}

static wick_status read_template(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  wick_buffer text = {0};
  wick_buffer_replace(&text, file, wick_bytes_of("\r\n"), wick_bytes_of("\n"));
  self->facts.chat_template =
      text.has_failed ? NULL
                      : (const char *)wick_bytes_keep(self->arena, wick_buffer_bytes(&text)).data;
  wick_buffer_free(&text);
  WICK_CHECK_MEMORY(error, self->facts.chat_template);
  return WICK_OK;
}

static wick_status read_path(wick_tokenizer *self, const char *path, file_reader *reader,
                             wick_error *error) {
  wick_file_note *note = WICK_NEW(self->arena, wick_file_note, 1);
  const char *kept = (const char *)wick_bytes_keep(self->arena, wick_bytes_of(path)).data;
  WICK_CHECK_MEMORY(error, note && kept);
  wick_bytes file;
  WICK_TRY(wick_file_copy(path, (wick_copy_request){0}, &file, error));
  *note = (wick_file_note){kept, wick_digest(0, file), self->facts.files};
  self->facts.files = note;
  wick_status status = reader(self, without_bom(file), error);
  wick_file_copy_free(file);
  if (status != WICK_OK) wick_error_prefix(error, "%s", path);
  return status;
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

static wick_status read_files(wick_tokenizer *self, const char *given, wick_error *error) {
  wick_bytes folder = wick_bytes_of(given);
  const char *path = given;
  struct stat found;
  if (stat(given, &found) == 0 && (found.st_mode & S_IFMT) == S_IFDIR) {
    WICK_TRY(find_file(self, folder, "tokenizer.json", &path, error));
    if (!path) WICK_TRY(find_file(self, folder, "tokenizer.model", &path, error));
    WICK_CHECK(error, path, WICK_IO_ERROR, "%.800s holds no tokenizer.json or tokenizer.model",
               given);
  } else {
    while (folder.size && !is_separator(folder.data[folder.size - 1])) folder.size--;
  }
  WICK_TRY(read_path(self, path, read_by_kind, error));
  WICK_TRY(find_file(self, folder, "tokenizer_config.json", &path, error));
  if (path) WICK_TRY(read_path(self, path, wick_tokenizer_configure, error));
  WICK_TRY(find_file(self, folder, "chat_template.jinja", &path, error));
  return path ? read_path(self, path, read_template, error) : WICK_OK;
}

// Adds the normalised added tokens to their trie, and counts the bytes of their names there.
static wick_status list_normalized(wick_tokenizer *self, wick_trie *trie, size_t *bytes,
                                   wick_error *error) {
  wick_buffer name = {0};
  wick_status status = WICK_OK;
  for (int32_t id = 0; id < self->vocabulary.size && status == WICK_OK; id++) {
    const wick_token *token = &self->vocabulary.tokens[id];
    if (!(token->flags & WICK_TOKEN_NORMALIZED)) continue;
    name.size = 0;
    if (self->kind == WICK_TOKENIZER_JSON) {
      status = wick_text_normalize(self, token->name, &name, error);
    } else {
      wick_buffer_append(&name, token->name);
    }
    if (name.has_failed) status = WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
    if (status != WICK_OK) wick_error_prefix(error, "added token %d", (int)id);
    if (trie) wick_trie_add(trie, wick_buffer_bytes(&name), id);
    *bytes += name.size;
  }
  wick_buffer_free(&name);
  return status;
}

static wick_status list_added(wick_tokenizer *self, wick_trie *trie, unsigned flags,
                              wick_error *error) {
  const wick_token *tokens = self->vocabulary.tokens;
  size_t bytes = 0;
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    if (tokens[id].flags & flags) bytes += tokens[id].name.size;
  }
  WICK_CHECK_MEMORY(error, wick_trie_init(trie, self->arena, bytes));
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    if (tokens[id].flags & flags) wick_trie_add(trie, tokens[id].name, id);
  }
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
  size_t bytes = 0, longest = 0;
  WICK_TRY(list_normalized(self, NULL, &bytes, error));
  WICK_CHECK_MEMORY(error, wick_trie_init(&self->normalized_tokens, self->arena, bytes));
  WICK_TRY(list_normalized(self, &self->normalized_tokens, &bytes, error));
  WICK_TRY(list_added(self, &self->raw_tokens, WICK_TOKEN_RAW, error));
  WICK_TRY(list_added(self, &self->mixed_tokens, WICK_TOKEN_RAW | WICK_TOKEN_CONTROL, error));
  list_low_codes(self);
  for (int byte = 0; byte < 256; byte++) {
    if (wick_token_is_control(self, self->byte_ids[byte])) self->byte_ids[byte] = -1;
  }
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    const wick_token *token = &self->vocabulary.tokens[id];
    if (token->name.data) self->facts.vocabulary_size = id + 1;
    if (token->text.size > longest) longest = token->text.size;
  }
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
  wick_frame_each_text(self, -1, -1);
  for (int byte = 0; byte < 256; byte++) self->byte_ids[byte] = -1;
  wick_bytes bytes = {source->bytes, source->byte_count};
  WICK_TRY(source->path ? read_files(self, source->path, error)
                        : read_by_kind(self, without_bom(bytes), error));
  return complete_tokenizer(self, error);
}

wick_status wick_tokenizer_read(const wick_source *source, wick_tokenizer **tokenizer,
                                wick_error *error) {
  *tokenizer = NULL;
  WICK_CHECK(error, source && (source->path || source->bytes), WICK_BAD_ARGUMENT,
             "the tokenizer's source has neither a path nor bytes");
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_status status = read_source(arena, source, tokenizer, error);
  if (status == WICK_OK) return WICK_OK;
  if (!*tokenizer) wick_arena_free(arena);
  wick_tokenizer_free(*tokenizer);
  *tokenizer = NULL;
  return status;
}

void wick_tokenizer_free(wick_tokenizer *tokenizer) {
  if (!tokenizer) return;
  for (size_t i = 0; i < tokenizer->step_count; i++) {
    wick_pattern_free(&tokenizer->steps[i].pattern);
  }
  wick_arena_free(tokenizer->arena);
}

const wick_tokenizer_facts *wick_tokenizer_about(const wick_tokenizer *tokenizer) {
  return &tokenizer->facts;
}

const wick_tokenizer_layout *wick_tokenizer_input_layout(const wick_tokenizer *tokenizer) {
  return &tokenizer->layout;
}
