// Runs a decoder's plan on the names of tokens: on each at load, for streaming, and on a whole
// list.
#include "llm/tokenizer/parts.h"

typedef struct name_decoder {
  const wick_tokenizer *tokenizer;
  wick_buffer normalized, text, spare;
} name_decoder;

static void name_decoder_free(name_decoder *self) {
  wick_buffer_free(&self->normalized);
  wick_buffer_free(&self->text);
  wick_buffer_free(&self->spare);
}

// An added token stands for the text that it matches.
static wick_status name_of(name_decoder *self, const wick_token *token, wick_bytes *name,
                           wick_error *error) {
  *name = token->name;
  if (!(token->flags & WICK_TOKEN_NORMALIZED)) return WICK_OK;
  self->normalized.size = 0;
  WICK_TRY(wick_text_normalize(self->tokenizer, token->name, &self->normalized, error));
  *name = wick_buffer_bytes(&self->normalized);
  return WICK_OK;
}

// The tokenizers package does this within each token, with the space before it.
static void clean_up(name_decoder *self) {
  static const char *const changes[][2] = {{" .", "."},     {" ?", "?"},           {" !", "!"},
                                           {" ,", ","},     {" ' ", "'"},          {" n't", "n't"},
                                           {" 'm", "'m"},   {" do not", " don't"}, {" 's", "'s"},
                                           {" 've", "'ve"}, {" 're", "'re"}};
  for (size_t i = 0; i < WICK_COUNT(changes); i++) {
    wick_bytes from = wick_bytes_of(changes[i][0]);
    if (wick_bytes_find(wick_buffer_bytes(&self->text), 0, from) == SIZE_MAX) continue;
    wick_buffer old = self->text;
    self->text = self->spare;
    self->text.size = 0;
    wick_buffer_replace(&self->text, wick_buffer_bytes(&old), from, wick_bytes_of(changes[i][1]));
    self->text.has_failed |= old.has_failed;
    self->spare = old;
  }
}

// Sets `self->text`, and returns whether that is the byte of a fallback token.
static bool decode_name(name_decoder *self, wick_bytes name, bool is_first) {
  const wick_decoder_plan *plan = &self->tokenizer->decoding;
  wick_buffer *text = &self->text;
  text->size = 0;
  int byte = plan->has_fallback ? wick_fallback_byte(name) : -1;
  if (byte >= 0) {
    WICK_BUFFER_PUSH(text, &(uint8_t){(uint8_t)byte});
  } else if (plan->unspells) {
    wick_bytes_unspell(name, text);
  } else if (plan->mark.size) {
    wick_buffer_replace(text, name, plan->mark,
                        wick_bytes_of(is_first && plan->drops_marks ? "" : " "));
  } else {
    bool follows = plan->adds_spaces && !is_first;
    bool joins = follows && plan->joiner.data && wick_bytes_start_with(name, plan->joiner);
    if (follows && !joins) wick_buffer_append(text, wick_bytes_of(" "));
    wick_buffer_append(text, wick_bytes_part(name, joins ? plan->joiner.size : 0, name.size));
    if (plan->cleans_up) clean_up(self);
  }
  return byte >= 0;
}

static wick_status set_text(wick_tokenizer *self, name_decoder *names, wick_token *token,
                            wick_error *error) {
  const wick_decoder_plan *plan = &self->decoding;
  wick_bytes name = token->name;
  if (!(token->flags & WICK_TOKEN_CONTROL)) WICK_TRY(name_of(names, token, &name, error));
  // An added token is not spelled in bytes.
  if (plan->unspells &&
      (token->flags & (WICK_TOKEN_PIECE | WICK_TOKEN_CONTROL)) != WICK_TOKEN_PIECE) {
    names->text.size = 0;
    wick_buffer_append(&names->text, name);
  } else {
    decode_name(names, name, false);
  }
  token->indent = (plan->drops_space || plan->adds_spaces) &&
                  wick_bytes_start_with(wick_buffer_bytes(&names->text), wick_bytes_of(" "));
  for (; plan->drops_marks && wick_bytes_start_with(name, plan->mark); token->indent++)
    name = wick_bytes_part(name, plan->mark.size, name.size);
  return wick_token_set_text(self, token, &names->text, error);
}

wick_status wick_tokens_set_texts(wick_tokenizer *self, wick_error *error) {
  name_decoder names = {.tokenizer = self};
  wick_status status = WICK_OK;
  for (int32_t id = 0; self->decoding.exists && id < self->vocabulary.size && status == WICK_OK;
       id++) {
    wick_token *token = &self->vocabulary.tokens[id];
    if (token->name.data) status = set_text(self, &names, token, error);
  }
  name_decoder_free(&names);
  return status;
}

// If a run of fallback bytes at the end is not UTF-8, each of them becomes U+FFFD.
static void close_byte_run(wick_buffer *bytes, size_t count) {
  if (!count || bytes->has_failed) return;
  wick_bytes run = {bytes->data + bytes->size - count, count};
  if (wick_utf8_check(run, "", NULL) != WICK_OK)
    memset(bytes->data + bytes->size - count, 0xFF, count);
}

static wick_status join_names(name_decoder *self, const int32_t *ids, size_t count,
                              bool keeps_special, wick_buffer *bytes, wick_error *error) {
  size_t run_size = 0;
  bool is_first = true;
  for (size_t i = 0; i < count; i++) {
    if (!wick_token_name(self->tokenizer, ids[i]).data) continue;
    const wick_token *token = &self->tokenizer->vocabulary.tokens[ids[i]];
    wick_bytes name;
    WICK_TRY(name_of(self, token, &name, error));
    // The tokenizers package knows a special token by its name, and so not once that is normalised.
    if (token->flags & WICK_TOKEN_SPECIAL && !keeps_special && wick_bytes_equal(name, token->name))
      continue;
    bool is_byte = decode_name(self, name, is_first);
    if (!is_byte) close_byte_run(bytes, run_size);
    run_size = is_byte ? run_size + 1 : 0;
    is_first = false;
    wick_buffer_append(bytes, wick_buffer_bytes(&self->text));
    WICK_CHECK_MEMORY(error, !self->text.has_failed && !bytes->has_failed);
  }
  close_byte_run(bytes, run_size);
  return WICK_OK;
}

// Takes a little at a time, since each byte needs room for three.
static void append_as_utf8(wick_bytes bytes, wick_buffer *text) {
  enum { CHUNK = 1024 };
  wick_decoder decoder = {0};
  for (size_t at = 0; at < bytes.size; at += CHUNK) {
    bool is_last = bytes.size - at <= CHUNK;
    char *end = wick_buffer_reserve(text, 3 * CHUNK + 9);
    if (!end) return;
    size_t size = wick_decoder_push_bytes(
        &decoder, wick_bytes_part(bytes, at, is_last ? bytes.size : at + CHUNK), end);
    text->size += size + (is_last ? wick_decoder_end(&decoder, end + size) : 0);
  }
}

static wick_status decode_stream(const wick_tokenizer *tokenizer, const int32_t *ids, size_t count,
                                 bool keeps_special, wick_buffer *text, wick_error *error) {
  unsigned flags = WICK_DECODING_START | (keeps_special ? WICK_DECODING_CONTROL : 0);
  wick_decoder decoder = wick_decoder_begin(tokenizer, flags);
  for (size_t i = 0; i <= count; i++) {
    char *end = wick_buffer_reserve(text, tokenizer->facts.decoded_room);
    WICK_CHECK_MEMORY(error, end);
    text->size +=
        i < count ? wick_decoder_push(&decoder, ids[i], end) : wick_decoder_end(&decoder, end);
  }
  return WICK_OK;
}

wick_status wick_tokens_decode(const wick_tokenizer *tokenizer, const int32_t *ids, size_t count,
                               bool keeps_special, wick_buffer *text, wick_error *error) {
  if (!tokenizer->decoding.exists)
    return decode_stream(tokenizer, ids, count, keeps_special, text, error);
  name_decoder names = {.tokenizer = tokenizer};
  wick_buffer bytes = {0};
  wick_status status = join_names(&names, ids, count, keeps_special, &bytes, error);
  wick_bytes all = wick_buffer_bytes(&bytes);
  size_t indent = tokenizer->decoding.drops_space && wick_bytes_start_with(all, wick_bytes_of(" "));
  if (status == WICK_OK) append_as_utf8(wick_bytes_part(all, indent, all.size), text);
  name_decoder_free(&names);
  wick_buffer_free(&bytes);
  WICK_TRY(status);
  WICK_CHECK_MEMORY(error, !text->has_failed);
  return WICK_OK;
}
