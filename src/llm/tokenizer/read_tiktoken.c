// A tiktoken file: a token in base 64 and its rank on each line. Its pattern and its control tokens
// are in its model's code, so only the files of known models can be read.
#include <stdio.h>

#include "llm/tokenizer/read_json.h"

#define CONTRACTIONS "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define NON_WORDS(ends) \
  "|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[" ends "]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

// The token <|name|>, or if there is a count, as many of <|namereserved_special_token_N|>.
typedef struct control_run {
  const char *name;
  int first, count;
} control_run;

// clang-format off
static const control_run llama3_controls[] = {
    {.name = "begin_of_text"}, {.name = "end_of_text"}, {"", 0, 2},
    {.name = "finetune_right_pad_id"}, {.name = "step_id"}, {.name = "start_header_id"},
    {.name = "end_header_id"}, {.name = "eom_id"}, {.name = "eot_id"}, {.name = "python_tag"},
    {"", 2, 245}, {0}};

static const control_run llama4_controls[] = {
    {.name = "begin_of_text"}, {.name = "end_of_text"}, {.name = "fim_prefix"},
    {.name = "fim_middle"}, {.name = "fim_suffix"}, {.name = "header_start"},
    {.name = "header_end"}, {.name = "eom"}, {.name = "eot"}, {.name = "step"},
    {"text_post_train_", 0, 6}, {.name = "python_start"}, {.name = "python_end"},
    {.name = "finetune_right_pad"}, {"text_post_train_", 8, 61}, {.name = "image_start"},
    {.name = "image_end"}, {"vision_", 0, 2}, {.name = "tile_x_separator"},
    {.name = "tile_y_separator"}, {"vision_", 2, 4}, {.name = "image"}, {"vision_", 6, 1},
    {.name = "patch"}, {"vision_", 7, 1041}, {"reasoning_", 0, 8},
    {.name = "reasoning_thinking_start"}, {.name = "reasoning_thinking_end"}, {"", 0, 904}, {0}};
// clang-format on

// A file is known by the number of its tokens and by the last of them.
typedef struct known_file {
  int32_t count;
  const char *last_token, *pattern;
  const control_run *controls;
} known_file;

static const known_file known_files[] = {
    {128000, "\xE9\x94\xA6", CONTRACTIONS "|" LEAD "\\p{L}+" NON_WORDS("\\r\\n"), llama3_controls},
    {200000, "(ge",
     LEAD UPPER "*" LOWER "+" CONTRACTIONS "?|" LEAD UPPER "+" LOWER "*" CONTRACTIONS
                "?" NON_WORDS("\\r\\n/"),
     llama4_controls}};

static bool is_blank(uint8_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Empty at the end of the file.
static wick_bytes next_word(wick_bytes file, size_t *at) {
  while (*at < file.size && is_blank(file.data[*at])) ++*at;
  size_t begin = *at;
  while (*at < file.size && !is_blank(file.data[*at])) ++*at;
  return wick_bytes_part(file, begin, *at);
}

// -1 if it is no number.
static int64_t parse_rank(wick_bytes word) {
  int64_t rank = word.size ? 0 : -1;
  for (size_t i = 0; i < word.size; i++) {
    if (word.data[i] < '0' || word.data[i] > '9') return -1;
    rank = wick_size_add(wick_size_mul(rank, 10), word.data[i] - '0');
  }
  return rank;
}

static wick_status add_ranks(wick_tokenizer *self, wick_bytes file, size_t count,
                             wick_error *error) {
  uint8_t name[WICK_MAX_TOKEN_BYTES + 2];
  for (size_t entry = 0, at = 0; entry < count; entry++) {
    size_t size = wick_base64_decode(next_word(file, &at), name, sizeof name);
    int64_t rank = parse_rank(next_word(file, &at));
    WICK_CHECK(error, size && rank >= 0, WICK_BAD_FILE,
               "entry %zu of the tiktoken file is not a token in base 64 and a rank", entry + 1);
    WICK_CHECK(error, rank < (int64_t)count, WICK_BAD_FILE,
               "the tiktoken file has %zu entries, so none can have rank %" PRId64, count, rank);
    WICK_TRY(wick_vocabulary_add(&self->vocabulary, (wick_bytes){name, size}, rank,
                                 WICK_TOKEN_PIECE, error));
    self->vocabulary.tokens[rank].rank = (uint32_t)rank;
  }
  for (int byte = 0; byte < 256; byte++) {
    name[0] = (uint8_t)byte;
    WICK_CHECK(error, wick_vocabulary_find(&self->vocabulary, (wick_bytes){name, 1}) >= 0,
               WICK_BAD_FILE, "the tiktoken file has no token for the byte 0x%02X", byte);
  }
  return WICK_OK;
}

// Later models of a family rename reserved tokens, which their configs then list.
static wick_status add_control(wick_tokenizer *self, const json_t *listed, const char *usual,
                               wick_error *error) {
  char key[16];
  snprintf(key, sizeof key, "%d", (int)self->vocabulary.size);
  wick_bytes name = wick_json_field(json_object_get(listed, key), "content");
  unsigned flags = name.size ? 0 : WICK_SPECIAL_FLAGS;
  if (!name.size) name = wick_bytes_of(usual);
  return wick_vocabulary_append(&self->vocabulary, name, flags, error);
}

static wick_status add_controls(wick_tokenizer *self, const control_run *run, const json_t *listed,
                                wick_error *error) {
  for (; run->name; run++) {
    for (int i = 0; i < run->count || !i; i++) {
      char name[64];
      if (run->count) {
        snprintf(name, sizeof name, "<|%sreserved_special_token_%d|>", run->name, run->first + i);
      } else {
        snprintf(name, sizeof name, "<|%s|>", run->name);
      }
      WICK_TRY(add_control(self, listed, name, error));
    }
  }
  return WICK_OK;
}

wick_status wick_tokenizer_from_tiktoken(wick_tokenizer *self, wick_bytes file,
                                         const wick_settings *settings, wick_error *error) {
  size_t words = 0;
  for (size_t at = 0; next_word(file, &at).size;) words++;
  size_t count = (words + 1) / 2;
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, count, error));
  WICK_TRY(add_ranks(self, file, count, error));
  const known_file *known = NULL;
  for (size_t i = 0; i < WICK_COUNT(known_files); i++) {
    int32_t last =
        wick_vocabulary_find(&self->vocabulary, wick_bytes_of(known_files[i].last_token));
    if (self->vocabulary.size == known_files[i].count && last == known_files[i].count - 1)
      known = &known_files[i];
  }
  WICK_CHECK(
      error, known, WICK_UNSUPPORTED,
      "this tiktoken file of %zu tokens is not Llama 3's or Llama 4's, and does not hold its "
      "pattern and control tokens; use the model's tokenizer.json",
      count);
  WICK_TRY(add_controls(self, known->controls,
                        json_object_get(settings->config, "added_tokens_decoder"), error));
  self->kind = WICK_TOKENIZER_TIKTOKEN;
  self->takes_whole_words = true;
  self->facts.bos = known->count;
  self->facts.eos = known->count + 1;
  self->steps[self->step_count++].kind = WICK_TEXT_SPLIT;
  return wick_pattern_compile(wick_bytes_of(known->pattern), &self->steps[0].pattern, error);
}
