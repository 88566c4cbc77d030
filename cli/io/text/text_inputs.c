#include "io/text/text_inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/queries.h"
#include "report/describe.h"
#include "report/messages.h"

#ifdef WICK_HAS_LLM

char *text_model_folder(const arguments *given) {
  const char *slash = strrchr(given->model, '/');
  return format_text("%.*s", slash ? (int)(slash - given->model) + 1 : 1,
                     slash ? given->model : ".");
}

wick_status text_load_tokenizer(const arguments *given, wick_tokenizer **tokenizer,
                                wick_error *error) {
  if (given->tokenizer)
    return wick_tokenizer_load(&(wick_source){.path = given->tokenizer}, tokenizer, error);
  char *folder = text_model_folder(given);
  wick_status status = wick_tokenizer_load(&(wick_source){.path = folder}, tokenizer, error);
  free(folder);
  if (status == WICK_OK) return WICK_OK;
  size_t size = strlen(error->message);
  snprintf(error->message + size, sizeof error->message - size,
           "; name a tokenizer with --tokenizer");
  return status;
}

static bool is_ids(const wick_value *value) {
  return value->kind == WICK_KIND_TENSOR && (value->rank == 1 || value->rank == 2) &&
         (value->dtype == WICK_INT64 || value->dtype == WICK_INT32) && value->sizes[0] > 0 &&
         value->sizes[value->rank - 1] > 0;
}

static const wick_value *find_ids(const wick_method *method) {
  for (size_t i = 0; i < method->input_count; i++) {
    if (is_ids(&method->inputs[i])) return &method->inputs[i];
  }
  return NULL;
}

static bool has_shape_of(const wick_value *x, const wick_value *ids) {
  return x->kind == WICK_KIND_TENSOR && x->rank == ids->rank &&
         memcmp(x->sizes, ids->sizes, x->rank * sizeof *x->sizes) == 0;
}

bool text_method_fits(const wick_method *method) {
  const wick_value *ids = find_ids(method);
  bool fits = ids && method->input_count <= TEXT_ROLE_COUNT;
  for (size_t i = 0; fits && i < method->input_count; i++)
    fits = has_shape_of(&method->inputs[i], ids);
  return fits;
}

bool text_method_check(const wick_method *method, const text_roles *named) {
  const wick_value *ids = find_ids(method), *end = method->inputs + method->input_count;
  REQUIRE(ids,
          "--text needs an input of int64 or int32 ids, of shape [batch, length] or "
          "[length], but %s has none",
          method->name);
  REQUIRE(method->input_count <= TEXT_ROLE_COUNT,
          "--text gives ids, a mask and token types, but %s takes %zu inputs", method->name,
          method->input_count);
  for (const wick_value *x = method->inputs; x < end; x++) {
    REQUIRE(has_shape_of(x, ids),
            "input %zu of %s is %s, but --text gives only tensors of the shape of the ids, %s",
            (size_t)(x - method->inputs), method->name, describe_value(x).text,
            describe_value(ids).text);
  }
  REQUIRE(!named->count || named->count == method->input_count,
          "--text-inputs names %zu input%s, but %s takes %zu", named->count, plural(named->count),
          method->name, method->input_count);
  for (size_t i = 0; i < named->count; i++) {
    REQUIRE(named->at[i] != TEXT_IDS || is_ids(&method->inputs[i]),
            "input %zu of %s is %s, which cannot hold ids", i, method->name,
            describe_value(&method->inputs[i]).text);
  }
  return true;
}

text_shape text_shape_find(input_shape *first) {
  size_t last = first->wanted->rank - 1;
  text_shape shape = {.rank = last + 1,
                      .rows = last > 0 ? first->wanted->sizes[0] : 1,
                      .bound = (size_t)first->wanted->sizes[last]};
  if (shape.rows > 1 && input_shape_shrinks(first, 1)) shape.rows = 1;
  shape.is_fixed = !input_shape_shrinks(first, 1U << last);
  return shape;
}

wick_status text_count_tokens(const wick_tokenizer *tokenizer, const wick_text texts[2],
                              size_t flags, size_t *count, wick_error *error) {
  wick_encode_options options = {.size = sizeof options,
                                 .flags = flags,
                                 .truncation = WICK_TRUNCATE_NEVER,
                                 .padding = WICK_PAD_NEVER};
  wick_encoding *encoding = NULL;
  wick_status status =
      wick_tokenizer_encode(tokenizer, texts, texts + 1, 1, &options, &encoding, error);
  *count = encoding ? encoding->length : 0;
  wick_encoding_free(encoding);
  return status;
}

wick_status text_encode(const wick_tokenizer *tokenizer, const wick_text texts[2], size_t flags,
                        text_shape shape, wick_encoding **encoding, wick_error *error) {
  wick_encode_options options = {.size = sizeof options,
                                 .flags = flags,
                                 .max_length = shape.bound,
                                 .truncation = WICK_TRUNCATE_LONGEST_FIRST,
                                 .padding = shape.is_fixed ? WICK_PAD_MAX_LENGTH : WICK_PAD_NEVER};
  return wick_tokenizer_encode(tokenizer, texts, texts + 1, 1, &options, encoding, error);
}

void text_inputs_fill(const wick_method *method, text_shape shape, const text_roles *roles,
                      const wick_encoding *encoding, inputs *out) {
  size_t skipped = 2 - shape.rank;
  // A fixed batch repeats the text.
  const int64_t sizes[] = {shape.rows, (int64_t)encoding->length}, strides[] = {0, 1};
  for (size_t i = 0; i < roles->count; i++) {
    wick_value rows = encoding->inputs[roles->at[i]];
    rows.rank = shape.rank;
    rows.sizes = sizes + skipped;
    rows.strides = strides + skipped;
    out->arrays[i] = array_copy(&rows, method->inputs[i].dtype);
    out->values[i] = array_value(&out->arrays[i]);
  }
}

static bool encode(const arguments *given, const wick_tokenizer *tokenizer, text_shape shape,
                   wick_encoding **encoding) {
  wick_text texts[2] = {{0}};
  for (size_t i = 0; i < given->text_count; i++)
    texts[i] = (wick_text){given->texts[i], strlen(given->texts[i])};
  size_t flags = given->answer.flags & WICK_ANSWER_CONTROL_TOKENS ? WICK_ENCODE_CONTROL_TOKENS : 0;
  size_t length = 0;
  wick_error error;
  if (!succeeded(text_count_tokens(tokenizer, texts, flags, &length, &error), &error)) return false;
  REQUIRE(length > 0, "the text has no tokens");
  REQUIRE(length <= shape.bound || given->truncates,
          "the text has %zu tokens, but the model takes at most %zu; cut it with --truncate",
          length, shape.bound);
  return succeeded(text_encode(tokenizer, texts, flags, shape, encoding, &error), &error);
}

static void warn_of_unmasked_padding(const wick_encoding *encoding, const text_roles *roles) {
  if (!text_roles_have(roles, TEXT_MASK) &&
      (!encoding->mask[0] || !encoding->mask[encoding->length - 1]))
    report("warning: the text is padded to %zu tokens, but the model takes no mask",
           encoding->length);
}

static bool fill(const arguments *given, const wick_tokenizer *tokenizer, input_shape *first,
                 const wick_method *method, wick_encoding **encoding, inputs *out) {
  text_shape shape = text_shape_find(first);
  if (!encode(given, tokenizer, shape, encoding)) return false;
  const int64_t sizes[] = {shape.rows, (int64_t)(*encoding)->length};
  text_roles roles = given->text_roles;
  if (!roles.count &&
      !text_roles_find(first, sizes + 2 - shape.rank, wick_tokenizer_size(tokenizer), &roles))
    return false;
  warn_of_unmasked_padding(*encoding, &roles);
  text_inputs_fill(method, shape, &roles, *encoding, out);
  return true;
}

bool text_inputs_read(const arguments *given, input_shape *first, inputs *out) {
  const wick_method *method = first->method;
  wick_tokenizer *tokenizer = NULL;
  wick_encoding *encoding = NULL;
  wick_error error;
  bool is_read = text_method_check(method, &given->text_roles) &&
                 succeeded(text_load_tokenizer(given, &tokenizer, &error), &error) &&
                 fill(given, tokenizer, first, method, &encoding, out);
  wick_encoding_free(encoding);
  wick_tokenizer_close(tokenizer);
  return is_read;
}

#else

bool text_inputs_read(const arguments *given, input_shape *first, inputs *out) {
  (void)given, (void)first, (void)out;
  return FAIL(WICK_HOST_WITHOUT_TEXT);
}

#endif
