#include "io/text/text_inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/queries.h"
#include "report/describe.h"
#include "report/messages.h"

#ifdef WICK_HAS_LLM

wick_status text_load_tokenizer(const arguments *given, wick_tokenizer **tokenizer,
                                wick_error *error) {
  if (given->tokenizer)
    return wick_tokenizer_load(&(wick_source){.path = given->tokenizer}, tokenizer, error);
  const char *slash = strrchr(given->model, '/');
  char *folder =
      format_text("%.*s", slash ? (int)(slash - given->model) + 1 : 1, slash ? given->model : ".");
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

static bool check_method(const wick_method *method, const text_roles *named) {
  const wick_value *ids = method->inputs, *end = ids + method->input_count;
  while (ids < end && !is_ids(ids)) ids++;
  REQUIRE(ids < end,
          "--text needs an input of int64 or int32 ids, of shape [batch, length] or "
          "[length], but %s has none",
          method->name);
  REQUIRE(method->input_count <= TEXT_ROLE_COUNT,
          "--text gives ids, a mask and token types, but %s takes %zu inputs", method->name,
          method->input_count);
  for (const wick_value *x = method->inputs; x < end; x++) {
    REQUIRE(x->kind == WICK_KIND_TENSOR && x->rank == ids->rank &&
                memcmp(x->sizes, ids->sizes, x->rank * sizeof *x->sizes) == 0,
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

static bool encode(const arguments *given, const wick_tokenizer *tokenizer, size_t bound,
                   bool is_fixed, wick_encoding **encoding) {
  wick_text texts[2] = {{0}};
  for (size_t i = 0; i < given->text_count; i++)
    texts[i] = (wick_text){given->texts[i], strlen(given->texts[i])};
  wick_encode_options options = {
      .size = sizeof options,
      .flags = given->answer.flags & WICK_ANSWER_CONTROL_TOKENS ? WICK_ENCODE_CONTROL_TOKENS : 0,
      .truncation = WICK_TRUNCATE_NEVER,
      .padding = WICK_PAD_NEVER};
  wick_error error;
  if (!succeeded(wick_tokenizer_encode(tokenizer, texts, texts + 1, 1, &options, encoding, &error),
                 &error))
    return false;
  size_t length = (*encoding)->length;
  REQUIRE(length > 0, "the text has no tokens");
  REQUIRE(length <= bound || given->truncates,
          "the text has %zu tokens, but the model takes at most %zu; cut it with --truncate",
          length, bound);
  wick_encoding_free(*encoding);
  options.max_length = bound;
  options.truncation = WICK_TRUNCATE_LONGEST_FIRST;
  options.padding = is_fixed ? WICK_PAD_MAX_LENGTH : WICK_PAD_NEVER;
  return succeeded(
      wick_tokenizer_encode(tokenizer, texts, texts + 1, 1, &options, encoding, &error), &error);
}

static void warn_of_unmasked_padding(const wick_encoding *encoding, const text_roles *roles) {
  for (size_t i = 0; i < roles->count; i++) {
    if (roles->at[i] == TEXT_MASK) return;
  }
  if (!encoding->mask[0] || !encoding->mask[encoding->length - 1])
    report("warning: the text is padded to %zu tokens, but the model takes no mask",
           encoding->length);
}

static bool fill(const arguments *given, const wick_tokenizer *tokenizer, input_shape *first,
                 const wick_method *method, wick_encoding **encoding, inputs *out) {
  size_t last = first->wanted->rank - 1;
  int64_t sizes[] = {first->wanted->sizes[0], first->wanted->sizes[last]};
  if (last > 0 && sizes[0] > 1 && input_shape_shrinks(first, 1, false)) sizes[0] = 1;
  bool is_fixed = !input_shape_shrinks(first, 1U << last, last > 0 && sizes[0] == 1);
  if (!encode(given, tokenizer, (size_t)sizes[last], is_fixed, encoding)) return false;
  sizes[last] = (int64_t)(*encoding)->length;
  text_roles roles = given->text_roles;
  if (!roles.count && !text_roles_find(first, sizes, wick_tokenizer_size(tokenizer), &roles))
    return false;
  warn_of_unmasked_padding(*encoding, &roles);
  for (size_t i = 0; i < roles.count; i++) {
    wick_value rows = (*encoding)->inputs[roles.at[i]];
    rows.rank = last + 1;
    rows.sizes = sizes;
    rows.strides = (const int64_t[]){last > 0 ? 0 : 1, 1};  // a fixed batch repeats the text
    out->arrays[i] = array_copy(&rows, method->inputs[i].dtype);
    out->values[i] = array_value(&out->arrays[i]);
  }
  return true;
}

bool text_inputs_read(const arguments *given, input_shape *first, inputs *out) {
  const wick_method *method = wick_model_method(first->model, first->method);
  wick_tokenizer *tokenizer = NULL;
  wick_encoding *encoding = NULL;
  wick_error error;
  bool is_read = check_method(method, &given->text_roles) &&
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
