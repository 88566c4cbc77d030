// Texts as a model's input: framed by special tokens, truncated, and padded into a batch.
#include <stdlib.h>

#include "llm/tokenizer/tokenizer.h"
#include "runtime/options.h"

enum { MOST_PADDED_LENGTH = 1 << 24, MOST_BATCH_IDS = 1 << 28 };
enum { IDS, MASK, TYPE_IDS, ARRAY_COUNT };

// The caller's options, with the defaults of the tokenizer's files filled in.
typedef struct plan {
  const wick_tokenizer *tokenizer;
  const wick_tokenizer_layout *layout;
  size_t flags;
  wick_truncation truncation;
  size_t max_length;  // SIZE_MAX if there is none
  bool pads, pads_left, truncates_left;
  size_t padded_length, pad_multiple;
  int32_t pad;
} plan;

// Where a row's texts lie among the ids of all texts.
typedef struct row {
  const wick_frame *frame;
  wick_span first, second;
  size_t length;  // with the special tokens
} row;

static size_t size_of(wick_span span) { return span.end - span.begin; }
static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

// The mask hides padding, so where the files name no pad token, the customary ones serve.
static int32_t default_pad(const wick_tokenizer *tokenizer) {
  int32_t id = wick_tokenizer_input_layout(tokenizer)->pad;
  if (id < 0) id = wick_control_token(tokenizer, "[PAD]");
  if (id < 0) id = wick_control_token(tokenizer, "<pad>");
  if (id < 0) id = wick_tokenizer_about(tokenizer)->eos;
  return id < 0 ? 0 : id;
}

static wick_status check_options(const wick_encode_options *options, wick_error *error) {
  WICK_TRY(wick_check_size(options, options->size, sizeof *options, "wick_encode_options", error));
  WICK_CHECK(error,
             options->flags < 2 * (size_t)WICK_ENCODE_INT64 &&
                 (uint32_t)options->truncation <= WICK_TRUNCATE_ONLY_SECOND &&
                 (uint32_t)options->padding <= WICK_PAD_MAX_LENGTH &&
                 (uint32_t)options->truncation_side <= WICK_SIDE_LEFT &&
                 (uint32_t)options->padding_side <= WICK_SIDE_LEFT,
             WICK_BAD_ARGUMENT,
             "wick_encode_options has an unknown flag, truncation, padding or side");
  return WICK_OK;
}

static wick_status plan_truncation(plan *self, const wick_encode_options *options,
                                   wick_error *error) {
  const wick_tokenizer_layout *layout = self->layout;
  size_t length = options->max_length;
  if (!length &&
      (options->truncation > WICK_TRUNCATE_NEVER || options->padding == WICK_PAD_MAX_LENGTH)) {
    length =
        (size_t)(layout->model_max_length ? layout->model_max_length : layout->truncated_length);
    WICK_CHECK(error, length, WICK_BAD_ARGUMENT,
               "the tokenizer's files state no length to truncate or pad to; give max_length");
  }
  if (!length && !options->truncation) length = (size_t)layout->truncated_length;
  self->max_length = length ? length : SIZE_MAX;
  self->truncation = options->truncation ? options->truncation : layout->truncation;
  self->truncates_left = options->truncation_side ? options->truncation_side == WICK_SIDE_LEFT
                                                  : layout->truncates_left;
  return WICK_OK;
}

static wick_status plan_padding(plan *self, const wick_encode_options *options, size_t count,
                                wick_error *error) {
  const wick_tokenizer_layout *layout = self->layout;
  self->pads = options->padding != WICK_PAD_NEVER &&
               (options->padding || layout->pads || options->pad_multiple || count > 1);
  if (!self->pads) return WICK_OK;
  self->pads_left =
      options->padding_side ? options->padding_side == WICK_SIDE_LEFT : layout->pads_left;
  self->pad_multiple = options->pad_multiple;
  if (options->padding == WICK_PAD_MAX_LENGTH) self->padded_length = self->max_length;
  if (options->padding == WICK_PAD_AS_STORED) {
    self->padded_length = (size_t)layout->padded_length;
    if (options->max_length) self->padded_length = smaller(self->padded_length, self->max_length);
    if (!self->pad_multiple) self->pad_multiple = (size_t)layout->pad_multiple;
  }
  size_t asked = larger(self->padded_length, self->pad_multiple);
  WICK_CHECK(error, asked <= MOST_PADDED_LENGTH, WICK_BAD_ARGUMENT,
             "padding to %zu ids is above the limit of %d", asked, MOST_PADDED_LENGTH);
  self->pad = options->pad_token
                  ? wick_token_find(self->tokenizer, wick_bytes_of(options->pad_token))
                  : default_pad(self->tokenizer);
  WICK_CHECK(error, self->pad >= 0, WICK_BAD_ARGUMENT,
             "the pad token \"%.80s\" is not in the vocabulary", options->pad_token);
  return WICK_OK;
}

static void shorten(const plan *self, wick_span *span, size_t kept) {
  if (self->truncates_left) {
    span->begin = span->end - kept;
  } else {
    span->end = span->begin + kept;
  }
}

// The shorter text keeps up to half of the room. An odd id goes to the longer, or to the second.
static void share_room(const plan *self, row *item, size_t room) {
  bool is_first_longer = size_of(item->first) > size_of(item->second);
  wick_span *shorter = is_first_longer ? &item->second : &item->first;
  shorten(self, shorter, smaller(size_of(*shorter), room / 2));
  shorten(self, is_first_longer ? &item->first : &item->second, room - size_of(*shorter));
}

static wick_status truncate_row(const plan *self, row *item, wick_error *error) {
  if (item->length <= self->max_length) return WICK_OK;
  WICK_CHECK(error, self->truncation != WICK_TRUNCATE_NEVER, WICK_BAD_ARGUMENT,
             "the text has %zu tokens, but at most %zu fit", item->length, self->max_length);
  size_t special = item->length - size_of(item->first) - size_of(item->second);
  WICK_CHECK(error, special <= self->max_length, WICK_BAD_ARGUMENT,
             "a length of %zu has no room for the %zu special tokens", self->max_length, special);
  size_t excess = item->length - self->max_length;
  item->length = self->max_length;
  if (self->truncation == WICK_TRUNCATE_LONGEST_FIRST || special == self->max_length) {
    share_room(self, item, self->max_length - special);
    return WICK_OK;
  }
  bool is_first = self->truncation == WICK_TRUNCATE_ONLY_FIRST;
  wick_span *cut = is_first ? &item->first : &item->second;
  WICK_CHECK(error, size_of(*cut) > excess, WICK_BAD_ARGUMENT,
             "only the %s text may be truncated, but it has %zu tokens and %zu must go",
             is_first ? "first" : "second", size_of(*cut), excess);
  shorten(self, cut, size_of(*cut) - excess);
  return WICK_OK;
}

static wick_status encode_text(const plan *self, wick_text text, wick_tokens *ids, wick_span *span,
                               wick_error *error) {
  WICK_CHECK(error, text.data || !text.size, WICK_BAD_ARGUMENT, "the text is NULL");
  unsigned flags = self->flags & WICK_ENCODE_CONTROL_TOKENS ? WICK_ENCODING_CONTROL : 0;
  span->begin = ids->count;
  WICK_TRY(wick_text_encode(self->tokenizer, text.data, text.size, flags, ids, error));
  span->end = ids->count;
  return WICK_OK;
}

static bool adds_special(const plan *self) {
  return !(self->flags & WICK_ENCODE_NO_SPECIAL_TOKENS);
}

static wick_status encode_row(const plan *self, wick_text text, wick_text pair, wick_tokens *ids,
                              row *item, wick_error *error) {
  *item = (row){.frame = pair.data ? &self->layout->pair : &self->layout->single};
  WICK_CHECK(error, item->frame->count, WICK_UNSUPPORTED,
             "the tokenizer's template for pairs does not hold each text once");
  WICK_TRY(encode_text(self, text, ids, &item->first, error));
  if (pair.data) WICK_TRY(encode_text(self, pair, ids, &item->second, error));
  item->length = size_of(item->first) + size_of(item->second);
  for (size_t i = 0; adds_special(self) && i < item->frame->count; i++)
    item->length += item->frame->items[i].id >= 0;
  return truncate_row(self, item, error);
}

static void repeat(int32_t *to, size_t count, int32_t value) {
  for (size_t i = 0; i < count; i++) to[i] = value;
}

// `out` is the row's ids. Its mask and its types each lie `stride` further on.
static void write_row(const plan *self, const row *item, const int32_t *ids, size_t length,
                      int32_t *out, size_t stride) {
  size_t padding = length - item->length;
  int32_t *padded = self->pads_left ? out : out + item->length;
  repeat(padded, padding, self->pad);
  repeat(padded + MASK * stride, padding, 0);
  repeat(padded + TYPE_IDS * stride, padding, self->layout->pad_type);
  if (self->pads_left) out += padding;
  repeat(out + MASK * stride, item->length, 1);
  for (size_t i = 0; i < item->frame->count; i++) {
    wick_frame_item part = item->frame->items[i];
    wick_span text = part.id == WICK_FRAME_FIRST ? item->first : item->second;
    size_t count = part.id >= 0 ? adds_special(self) : size_of(text);
    if (count) memcpy(out, part.id >= 0 ? &part.id : ids + text.begin, count * sizeof *out);
    repeat(out + TYPE_IDS * stride, count, part.type);
    out += count;
  }
}

static wick_status batch_length(const plan *self, const row *rows, size_t count, size_t *length,
                                wick_error *error) {
  *length = self->padded_length;
  for (size_t i = 0; i < count; i++) {
    WICK_CHECK(error, self->pads || rows[i].length == rows->length, WICK_BAD_ARGUMENT,
               "text 0 has %zu tokens and text %zu has %zu, so the batch needs padding",
               rows->length, i, rows[i].length);
    *length = larger(*length, rows[i].length);
  }
  if (self->pad_multiple && *length % self->pad_multiple)
    *length += self->pad_multiple - *length % self->pad_multiple;
  WICK_CHECK(error, *length <= MOST_BATCH_IDS / larger(count, 1), WICK_BAD_ARGUMENT,
             "a batch of %zu by %zu ids is above the limit of %d", count, *length, MOST_BATCH_IDS);
  return WICK_OK;
}

typedef struct block {
  wick_encoding encoding;
  int64_t sizes[2];
  int64_t wide[];  // the three arrays as int64, if that is asked for, and then as int32
} block;

static wick_status write_batch(const plan *self, const row *rows, size_t count, const int32_t *ids,
                               wick_encoding **encoding, wick_error *error) {
  size_t length = 0;
  WICK_TRY(batch_length(self, rows, count, &length, error));
  bool is_wide = self->flags & WICK_ENCODE_INT64;
  size_t stride = count * length, all = ARRAY_COUNT * stride;
  uint64_t bytes = sizeof(block) + (uint64_t)all * (sizeof(int32_t) + is_wide * sizeof(int64_t));
  block *out = bytes == (size_t)bytes ? malloc((size_t)bytes) : NULL;
  WICK_CHECK_MEMORY(error, out);
  int32_t *narrow = (int32_t *)(out->wide + (is_wide ? all : 0));
  for (size_t i = 0; i < count; i++)
    write_row(self, &rows[i], ids, length, narrow + i * length, stride);
  for (size_t i = 0; is_wide && i < all; i++) out->wide[i] = narrow[i];
  out->sizes[0] = (int64_t)count;
  out->sizes[1] = (int64_t)length;
  out->encoding = (wick_encoding){.count = count,
                                  .length = length,
                                  .ids = narrow,
                                  .mask = narrow + MASK * stride,
                                  .type_ids = narrow + TYPE_IDS * stride};
  for (size_t i = 0; i < ARRAY_COUNT; i++) {
    out->encoding.inputs[i] =
        (wick_value){.dtype = is_wide ? WICK_INT64 : WICK_INT32,
                     .rank = 2,
                     .sizes = out->sizes,
                     .data = is_wide ? (void *)(out->wide + i * stride) : narrow + i * stride};
  }
  *encoding = &out->encoding;
  return WICK_OK;
}

wick_status wick_tokenizer_encode(const wick_tokenizer *tokenizer, const wick_text *texts,
                                  const wick_text *pairs, size_t count,
                                  const wick_encode_options *options, wick_encoding **encoding,
                                  wick_error *error) {
  static const wick_encode_options defaults = {.size = sizeof defaults};
  WICK_CHECK(error, encoding, WICK_BAD_ARGUMENT, "the place for the encoding is NULL");
  *encoding = NULL;
  WICK_CHECK(error, tokenizer, WICK_BAD_ARGUMENT, "the tokenizer is NULL");
  WICK_CHECK(error, texts || !count, WICK_BAD_ARGUMENT, "the texts are NULL");
  if (!options) options = &defaults;
  WICK_TRY(check_options(options, error));
  plan self = {tokenizer, wick_tokenizer_input_layout(tokenizer), .flags = options->flags};
  WICK_TRY(plan_truncation(&self, options, error));
  WICK_TRY(plan_padding(&self, options, count, error));

  row *rows = count < SIZE_MAX / sizeof *rows ? malloc((count + 1) * sizeof *rows) : NULL;
  WICK_CHECK_MEMORY(error, rows);
  wick_tokens ids = {0};
  wick_status status = WICK_OK;
  for (size_t i = 0; i < count && status == WICK_OK; i++) {
    status = encode_row(&self, texts[i], pairs ? pairs[i] : (wick_text){0}, &ids, &rows[i], error);
    if (status != WICK_OK && count > 1) wick_error_prefix(error, "text %zu", i);
  }
  if (status == WICK_OK) status = write_batch(&self, rows, count, ids.items, encoding, error);
  wick_tokens_free(&ids);
  free(rows);
  return status;
}

void wick_encoding_free(wick_encoding *encoding) { free(encoding); }
