// A tiktoken file: on each line a token in base 64 and its rank, which is also its id. It holds
// neither a pattern nor control tokens, so these are Llama 3's, as in ExecuTorch's runner.
#include <stdio.h>

#include "llm/tokenizer/parts.h"

enum { LLAMA_CONTROL_COUNT = 256 };

static const char llama_pattern[] =
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}|"
    " ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

// The others are reserved, and numbered in order.
static const char *const llama_control_names[LLAMA_CONTROL_COUNT] = {
    [0] = "<|begin_of_text|>", [1] = "<|end_of_text|>",     [4] = "<|finetune_right_pad_id|>",
    [5] = "<|step_id|>",       [6] = "<|start_header_id|>", [7] = "<|end_header_id|>",
    [8] = "<|eom_id|>",        [9] = "<|eot_id|>",          [10] = "<|python_tag|>"};

static bool is_blank(uint8_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Empty at the end of the file.
static wick_bytes next_word(wick_bytes file, size_t *at) {
  while (*at < file.size && is_blank(file.data[*at])) ++*at;
  size_t begin = *at;
  while (*at < file.size && !is_blank(file.data[*at])) ++*at;
  return wick_bytes_part(file, begin, *at);
}

// Returns the size, or 0 if the word is not base 64 or too long.
static size_t decode_base64(wick_bytes word, uint8_t *out, size_t room) {
  static const char digits[] = WICK_BASE64_DIGITS;
  if (word.size % 4 || word.size / 4 * 3 > room) return 0;
  for (int i = 0; i < 2 && word.data[word.size - 1] == '='; i++) word.size--;
  size_t size = 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < word.size; i++) {
    const char *digit = memchr(digits, word.data[i], sizeof digits - 1);
    if (!digit) return 0;
    bits = bits << 6 | (uint32_t)(digit - digits);
    if (i % 4) out[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
  }
  return size;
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
    size_t size = decode_base64(next_word(file, &at), name, sizeof name);
    int64_t rank = parse_rank(next_word(file, &at));
    WICK_CHECK(error, size && rank >= 0, WICK_BAD_FILE,
               "entry %zu of the tiktoken file is not a token in base 64 and a rank", entry + 1);
    WICK_CHECK(error, rank < (int64_t)count, WICK_BAD_FILE,
               "the tiktoken file has %zu entries, so none can have rank %" PRId64, count, rank);
    WICK_TRY(wick_vocabulary_add(&self->vocabulary, self->arena, (wick_bytes){name, size}, rank,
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

wick_status wick_tokenizer_from_tiktoken(wick_tokenizer *self, wick_bytes file, wick_error *error) {
  size_t words = 0;
  for (size_t at = 0; next_word(file, &at).size;) words++;
  size_t count = (words + 1) / 2;
  WICK_TRY(
      wick_vocabulary_init(&self->vocabulary, self->arena, count + LLAMA_CONTROL_COUNT, error));
  WICK_TRY(add_ranks(self, file, count, error));
  for (int i = 0, reserved_count = 0; i < LLAMA_CONTROL_COUNT; i++) {
    char reserved[48];
    const char *name = llama_control_names[i];
    if (!name)
      snprintf(reserved, sizeof reserved, "<|reserved_special_token_%d|>", reserved_count++);
    WICK_TRY(wick_vocabulary_add(&self->vocabulary, self->arena,
                                 wick_bytes_of(name ? name : reserved), (int64_t)count + i,
                                 WICK_TOKEN_CONTROL | WICK_TOKEN_RAW, error));
  }
  self->kind = WICK_TOKENIZER_TIKTOKEN;
  self->takes_whole_words = true;
  self->facts.bos = (int32_t)count;
  self->facts.eos = (int32_t)count + 1;
  wick_frame_each_text(self, self->facts.bos, -1);
  self->steps[self->step_count++].kind = WICK_TEXT_SPLIT;
  return wick_pattern_compile(wick_bytes_of(llama_pattern), &self->steps[0].pattern, error);
}
