// The model of a tokenizer.json: BPE, WordPiece or Unigram.
#include <math.h>

#include "llm/tokenizer/read_json.h"

enum { MOST_UNUSED_IDS = 1 << 16 };

static wick_status read_vocabulary(wick_tokenizer *self, json_t *vocab, wick_error *error) {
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
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, (size_t)size, error));
  json_object_foreach(vocab, name, value) {
    WICK_TRY(wick_vocabulary_add(&self->vocabulary, wick_bytes_of(name), json_integer_value(value),
                                 WICK_TOKEN_PIECE, error));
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

static wick_status check_unknown(const wick_tokenizer *self, wick_bytes name, wick_error *error) {
  WICK_CHECK(error, self->unknown >= 0, WICK_BAD_FILE,
             "the unk_token \"%.*s\" is not in the vocabulary", WICK_SHOWN(name));
  return WICK_OK;
}

static void read_byte_fallback(wick_tokenizer *self, const json_t *model) {
  if (!wick_json_flag(model, "byte_fallback", false)) return;
  for (int32_t id = 0; id < self->vocabulary.size; id++) {
    int byte = wick_fallback_byte(self->vocabulary.tokens[id].name);
    if (byte >= 0) self->byte_ids[byte] = id;
  }
}

static wick_status read_bpe(wick_tokenizer *self, const json_t *model, wick_error *error) {
  json_t *vocab = json_object_get(model, "vocab");
  const json_t *merges = json_object_get(model, "merges");
  WICK_CHECK(error, json_number_value(json_object_get(model, "dropout")) == 0, WICK_UNSUPPORTED,
             "BPE dropout is not supported");
  static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
  for (size_t i = 0; i < WICK_COUNT(affixes); i++) {
    WICK_CHECK(error, !wick_json_field(model, affixes[i]).size, WICK_UNSUPPORTED,
               "BPE with %s is not supported", affixes[i]);
  }
  WICK_CHECK(error, json_is_object(vocab) && json_is_array(merges), WICK_BAD_FILE,
             "the model needs an object vocab and a list of merges");
  self->fuses_unknown = wick_json_flag(model, "fuse_unk", false);
  self->takes_whole_words = wick_json_flag(model, "ignore_merges", false);
  WICK_TRY(read_vocabulary(self, vocab, error));
  WICK_TRY(read_merges(self, merges, error));
  read_byte_fallback(self, model);
  wick_bytes unknown = wick_json_field(model, "unk_token");
  if (!unknown.size) return WICK_OK;
  self->unknown = wick_vocabulary_find(&self->vocabulary, unknown);
  return spells_bytes(self) ? WICK_OK : check_unknown(self, unknown, error);
}

static wick_status read_wordpiece(wick_tokenizer *self, const json_t *model, wick_error *error) {
  json_t *vocab = json_object_get(model, "vocab");
  const json_t *longest = json_object_get(model, "max_input_chars_per_word");
  wick_bytes prefix = wick_json_field(model, "continuing_subword_prefix");
  WICK_CHECK(error,
             json_is_object(vocab) && json_is_integer(longest) && json_integer_value(longest) >= 0,
             WICK_BAD_FILE,
             "a WordPiece model needs an object vocab and a count max_input_chars_per_word");
  WICK_TRY(wick_step_text_keep(self, &prefix, error));
  self->model = WICK_MODEL_WORDPIECE;
  self->subword_prefix = prefix;
  self->longest_word = (size_t)wick_min(json_integer_value(longest), INT32_MAX);
  WICK_TRY(read_vocabulary(self, vocab, error));
  wick_bytes unknown = wick_json_field(model, "unk_token");
  self->unknown = wick_vocabulary_find(&self->vocabulary, unknown);
  return check_unknown(self, unknown, error);
}

// The place after the string that begins at `at`, in valid JSON.
static size_t skip_string(wick_bytes file, size_t at) {
  for (at++; at < file.size && file.data[at] != '"'; at++) at += file.data[at] == '\\';
  return at + 1;
}

// The place of the list under the first key "vocab" that has one.
static size_t find_vocab_list(wick_bytes file) {
  for (size_t at = 0; (at = wick_bytes_find(file, at, wick_bytes_of("\""))) != SIZE_MAX;) {
    bool is_vocab =
        wick_bytes_start_with(wick_bytes_part(file, at, file.size), wick_bytes_of("\"vocab\""));
    at = wick_bytes_skip(file, skip_string(file, at), " \t\r\n:");
    if (is_vocab && at < file.size && file.data[at] == '[') return at;
  }
  return file.size;
}

// The tokenizers package reads a number as its digits over a power of ten, which rounds twice. That
// last bit decides between cuts such as "00 0" and "0 00", so the next score at `*at` is read again
// in that way. `exact` is what Jansson made of it.
static double reread_score(wick_bytes file, size_t *at, double exact) {
  size_t name = wick_bytes_find(file, *at, wick_bytes_of("\""));
  if (name == SIZE_MAX) return exact;
  *at = wick_bytes_skip(file, skip_string(file, name), " \t\r\n,-");
  uint64_t digits = 0;
  double divisor = 1;
  for (bool is_fraction = false; *at < file.size; ++*at) {
    unsigned digit = file.data[*at] - (unsigned)'0';
    if (file.data[*at] == '.') {
      is_fraction = true;
      continue;
    }
    if (digit > 9 || digits > (UINT64_MAX - digit) / 10) break;
    digits = digits * 10 + digit;
    if (is_fraction) divisor *= 10;
  }
  double score = copysign((double)digits / divisor, exact);
  return fabs(score - exact) <= fabs(exact) * 1e-15 ? score : exact;  // unless it has an exponent
}

static wick_status read_unigram(wick_tokenizer *self, const json_t *model, wick_bytes file,
                                wick_error *error) {
  const json_t *vocab = json_object_get(model, "vocab"),
               *unknown = json_object_get(model, "unk_id");
  WICK_CHECK(error, json_is_array(vocab), WICK_BAD_FILE, "a Unigram model needs a list vocab");
  size_t count = json_array_size(vocab), at = find_vocab_list(file);
  self->model = WICK_MODEL_UNIGRAM;
  WICK_TRY(wick_vocabulary_init(&self->vocabulary, self->arena, count, error));
  for (size_t id = 0; id < count; id++) {
    const json_t *name = json_array_get(json_array_get(vocab, id), 0);
    const json_t *score = json_array_get(json_array_get(vocab, id), 1);
    WICK_CHECK(error, json_is_string(name) && json_is_number(score), WICK_BAD_FILE,
               "token %zu of the vocabulary is not a name and a score", id);
    WICK_TRY(
        wick_vocabulary_append(&self->vocabulary, wick_json_text(name), WICK_TOKEN_PIECE, error));
    self->vocabulary.tokens[id].score = reread_score(file, &at, json_number_value(score));
  }
  read_byte_fallback(self, model);
  if (wick_json_is_absent(unknown)) return WICK_OK;
  int64_t id = json_is_integer(unknown) ? json_integer_value(unknown) : -1;
  WICK_CHECK(error, id >= 0 && id < (int64_t)count, WICK_BAD_FILE,
             "the unk_id is not in the vocabulary");
  self->unknown = (int32_t)id;
  return WICK_OK;
}

wick_status wick_json_read_model(wick_tokenizer *self, const json_t *model, wick_bytes file,
                                 wick_error *error) {
  wick_bytes type = wick_json_field(model, "type");
  if (!type.size) {  // as in the oldest files
    type = wick_bytes_of(json_object_get(model, "merges")                     ? "BPE"
                         : json_is_array(json_object_get(model, "vocab"))     ? "Unigram"
                         : json_object_get(model, "max_input_chars_per_word") ? "WordPiece"
                                                                              : "WordLevel");
  }
  if (wick_bytes_equal(type, wick_bytes_of("BPE"))) return read_bpe(self, model, error);
  if (wick_bytes_equal(type, wick_bytes_of("WordPiece"))) return read_wordpiece(self, model, error);
  WICK_CHECK(error, wick_bytes_equal(type, wick_bytes_of("Unigram")), WICK_UNSUPPORTED,
             "%.*s tokenizers are not supported, only BPE, WordPiece and Unigram",
             WICK_SHOWN(type));
  return read_unigram(self, model, file, error);
}
