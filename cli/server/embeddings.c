// /v1/embeddings. Each text runs alone, so its vector does not depend on the others.
#ifdef WICK_HAS_LLM

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "server/bounds.h"
#include "server/endpoints.h"
#include "server/job.h"

typedef struct embeddings {
  job job;
  const service *served;
  json_t *texts;
  bool wants_base64;
  size_t done, tokens;
  float *vector;
} embeddings;

static void release(job *base) {
  embeddings *self = (embeddings *)base;
  json_decref(self->texts);
  free(self->vector);
  free(self);
}

// Of little-endian float32.
static json_t *as_base64(const float *vector, size_t width) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  buffer text = {0};
  uint32_t held = 0, bit_count = 0;
  for (size_t i = 0; i < width * sizeof *vector; i++) {
    uint32_t word = 0;
    memcpy(&word, &vector[i / sizeof word], sizeof word);
    held = (held & 0xFF) << 8 | (word >> 8 * (i % sizeof word) & 0xFF);
    for (bit_count += 8; bit_count >= 6; bit_count -= 6)
      buffer_append(&text, &digits[held >> (bit_count - 6) & 63], 1);
  }
  if (bit_count) buffer_append(&text, &digits[held << (6 - bit_count) & 63], 1);
  while (text.size % 4) buffer_append_text(&text, "=");
  json_t *string = json_string(buffer_text(&text));
  buffer_free(&text);
  return string;
}

static json_t *as_list(const float *vector, size_t width) {
  json_t *list = json_array();
  for (size_t i = 0; i < width; i++) json_array_append_new(list, json_real(vector[i]));
  return list;
}

static wick_status embed_text(embeddings *self, const char *text, wick_error *error) {
  const encoder *model = &self->served->encoder;
  wick_encoding *encoding = NULL;
  wick_status status = text_encode(self->served->tokenizer, (wick_text[2]){{text, strlen(text)}}, 0,
                                   model->shape, &encoding, error);
  if (status == WICK_OK)
    status = encoder_run(model, self->job.place->session, encoding, self->vector, error);
  wick_encoding_free(encoding);
  return status;
}

static wick_status embed_ids(embeddings *self, const json_t *list, wick_error *error) {
  const encoder *model = &self->served->encoder;
  size_t count = json_array_size(list), length = model->shape.is_fixed ? model->shape.bound : count;
  int32_t *rows = allocate_zeroed(TEXT_ROLE_COUNT * length, sizeof *rows),
          *ids = token_ids_of(list);
  for (size_t i = 0; i < count; i++) rows[i] = ids[i], rows[TEXT_MASK * length + i] = 1;
  wick_encoding text = {.count = 1, .length = length, .mask = rows + TEXT_MASK * length};
  for (size_t role = 0; role < TEXT_ROLE_COUNT; role++)
    text.inputs[role] = (wick_value){.dtype = WICK_INT32, .data = rows + role * length};
  wick_status status = encoder_run(model, self->job.place->session, &text, self->vector, error);
  free(ids);
  free(rows);
  return status;
}

// The items are written as they come, since they would take ten times the memory as JSON values.
static bool step(job *base) {
  embeddings *self = (embeddings *)base;
  reply *out = base->reply;
  const json_t *item = json_array_get(self->texts, self->done);
  wick_error error;
  wick_status status =
      text_of(item) ? embed_text(self, text_of(item), &error) : embed_ids(self, item, &error);
  if (!reply_check(out, status, &error)) return false;
  size_t width = self->served->encoder.width;
  for (size_t i = 0; i < width; i++) {
    if (!isfinite(self->vector[i]))
      return REFUSE(out, HTTP_FAILED, NULL, NULL, "the model gave a number that is not finite");
  }
  if (self->done == 0) {
    json_int_t tokens = (json_int_t)self->tokens;
    reply_json(out,
               json_pack("{s:s, s:s, s:{s:I, s:I}}", "object", "list", "model", self->served->name,
                         "usage", "prompt_tokens", tokens, "total_tokens", tokens));
    out->body.size--;  // opens the object again
  }
  buffer_append_text(&out->body, self->done ? "," : ",\"data\":[");
  json_t *vector = (self->wants_base64 ? as_base64 : as_list)(self->vector, width);
  buffer_append_json(&out->body, json_pack("{s:s, s:I, s:o}", "object", "embedding", "index",
                                           (json_int_t)self->done, "embedding", vector));
  if (++self->done < json_array_size(self->texts)) return true;
  buffer_append_text(&out->body, "]}");
  return false;
}

static bool check_ids(const embeddings *self, size_t index, const json_t *list) {
  const encoder *model = &self->served->encoder;
  reply *out = self->job.reply;
  size_t vocabulary = wick_tokenizer_size(self->served->tokenizer);
  for (size_t i = 0; i < json_array_size(list); i++) {
    size_t id = (size_t)json_integer_value(json_array_get(list, i));
    EXPECT(out, id < vocabulary, "input",
           "input %zu has token %zu, outside this model's vocabulary of %zu; send text instead",
           index, id, vocabulary);
  }
  EXPECT(out,
         !model->shape.is_fixed || json_array_size(list) >= model->shape.bound ||
             text_roles_have(&model->roles, TEXT_MASK),
         "input", "the model takes no mask, so a list of ids must have all %zu",
         model->shape.bound);
  return true;
}

// All are checked before the first runs.
static bool count_tokens(embeddings *self) {
  reply *out = self->job.reply;
  size_t bound = self->served->encoder.shape.bound;
  for (size_t i = 0; i < json_array_size(self->texts); i++) {
    const json_t *item = json_array_get(self->texts, i);
    wick_text text[2] = {{text_of(item), json_string_length(item)}};
    size_t count = json_array_size(item);
    wick_error error;
    if (!text->data && !check_ids(self, i, item)) return false;
    if (text->size &&
        !reply_check(out, text_count_tokens(self->served->tokenizer, text, 0, &count, &error),
                     &error))
      return false;
    EXPECT(out, count > 0, "input", "input %zu is empty", i);
    if (count > bound) {
      return REFUSE(out, HTTP_BAD_REQUEST, "input", "context_length_exceeded",
                    "input %zu has %zu tokens, but the model takes at most %zu", i, count, bound);
    }
    self->tokens += count;
  }
  return true;
}

static bool read_parameters(embeddings *self, parameters given) {
  static const parameter_rule rules[] = {{"model", NULL},      {"input", NULL},
                                         {"dimensions", NULL}, {"encoding_format", NULL},
                                         {"user", NULL},       {NULL, NULL}};
  const char *format = "float";
  int64_t width = (int64_t)self->served->encoder.width, dimensions = width;
  if (!parameters_check(given, rules, NULL) ||
      !parameter_texts(given, "input", MAX_EMBEDDINGS, service_context(self->served),
                       &self->texts) ||
      !parameter_text(given, "encoding_format", &format) ||
      !parameter_integer(given, "dimensions", 1, INT32_MAX, &dimensions))
    return false;
  self->wants_base64 = strcmp(format, "base64") == 0;
  EXPECT(given.reply, self->wants_base64 || strcmp(format, "float") == 0, "encoding_format",
         "encoding_format must be float or base64");
  EXPECT(given.reply, dimensions == width, "dimensions",
         "dimensions is supported only as %d, which the model gives", (int)width);
  return true;
}

void answer_embeddings(service *served, const request *asked, parameters given) {
  embeddings *self = allocate_zeroed(1, sizeof *self);
  *self = (embeddings){.job = {step, release, given.reply, NULL},
                       .served = served,
                       .vector = allocate_zeroed(served->encoder.width, sizeof(float))};
  if (read_parameters(self, given))
    self->job.place =
        scheduler_enter(&served->scheduler, &asked->client, &(buffer){0}, given.reply);
  (self->job.place && count_tokens(self) ? job_start : job_free)(&self->job);
}

#endif
